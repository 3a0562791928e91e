"""Compile a map's kernels in a second process, while the first compiles the model's.

numba compiles in one thread at a time, but processes share what it keeps on disk.
"""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

import geopandas as gpd
import pandas as pd

from geomob.compiled import on_first_compile
from geomob.geo.projection import WGS84
from geomob.measures.population.totals import Zoned, add_tallies, tally
from geomob.records.table import check_visits
from geomob.resources import worker_count
from geomob.territory.territory import Territory


@contextmanager
def precompiling(workers: int | None) -> Iterator[None]:
    """Start the second process if anything has to be compiled. Nothing depends on its success."""
    with ExitStack() as cleanup:

        def start() -> None:
            if worker_count(workers) > 1:
                with suppress(OSError):
                    command, quiet = [sys.executable, "-P", "-m", __name__], subprocess.DEVNULL
                    process = subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet)
                    cleanup.enter_context(process)
                    cleanup.callback(process.kill)

        with on_first_compile(start):
            yield


def _compile() -> None:
    """Total one visit, as a map does."""
    place = Territory(gpd.GeoDataFrame(geometry=gpd.points_from_xy([1], [1]), crs=WGS84))
    visit = {"user": [0], "time": pd.Timestamp(0), "location": 0, "lon": 1.0, "lat": 1.0}
    counted = tally(Zoned.of(check_visits(pd.DataFrame(visit)), place), 2)
    add_tallies([counted, counted])


if __name__ == "__main__":
    _compile()
