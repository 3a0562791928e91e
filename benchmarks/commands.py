"""Whole commands, each as a multiple of the least that it could take, or of what it once took."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.csv
from harness import GEOMOB, SAMPLE_DATA, sample, seconds, show

import geomob

ROOT = SAMPLE_DATA.parent.resolve()
EARLIER_COMMIT = "d77d38b"
RECORDS_EACH = 100
PLACES = ROOT / "sample_data/italy_places.csv"
READ_AND_SORT = """
import duckdb, sys
duckdb.execute('create table t as from read_csv(?) order by "user", time', [sys.argv[1]])
"""
WRITE_NOTHING = """
import geomob, sys
zones = geomob.read_tessellation(sys.argv[1], relevance="population")
for batch in geomob.simulate_batches(zones, geomob.DensityEPR(), agents=50_000, seed=1):
    pass
"""


def write_records(path, rows):
    """Write d-EPR's visits in Italy in the order of time, as a phone company would."""
    visits = geomob.simulate(
        sample("italy_places.csv"),
        geomob.DensityEPR(),
        agents=rows // RECORDS_EACH,
        steps=RECORDS_EACH - 1,
        seed=1,
    )
    visits["time"] = visits["time"].dt.tz_localize(None).astype("datetime64[s]")
    table = pa.Table.from_pandas(visits[["user", "time", "location", "lon", "lat"]])
    pyarrow.csv.write_csv(table.sort_by("time"), path)


class Command(NamedTuple):
    """What to time, with any smaller run that compiles the same kernels."""

    arguments: list
    warm_up: list | None = None
    code: Path = ROOT
    is_cold: bool = False


def experiment(*flags):
    command = [*GEOMOB, "simulate", *flags, "--seed", "1", "-o", "map.gpkg", "--overwrite"]
    return Command([*command, "--agents", "50000"], [*command, "--agents", "200"])


PAPERS_MAP = experiment(PLACES, "--relevance", "population")


class Commands:
    """The rows of the table."""

    def __init__(self, folder, options):
        self.folder, self.options = folder, options

    def run(self, *command, code=ROOT, is_cold=False):
        """Return the seconds on the clock and on the processors."""
        environment = os.environ | {"PYTHONPATH": str(code)}
        environment.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed package has its bytecode.
        if is_cold:
            environment["NUMBA_CACHE_DIR"] = tempfile.mkdtemp(dir=self.folder)

        def work():
            done = subprocess.run(command, cwd=self.folder, env=environment, capture_output=True)
            if done.returncode:
                sys.exit(done.stderr.decode())

        before = sum(os.times()[2:4])
        return seconds(work), sum(os.times()[2:4]) - before

    def show_ratio(self, what, ours, beside, theirs, at_most):
        """Time two commands in turn, as a machine's speed drifts, and compare their medians."""
        for own in (ours, theirs):
            self.run(*(own.warm_up or own.arguments), code=own.code)
        times = [
            [self.run(*own.arguments, code=own.code, is_cold=own.is_cold) for own in (ours, theirs)]
            for _ in range(self.options.repeats)
        ]
        (our_clock, our_processor), (their_clock, their_processor) = np.median(times, axis=0)
        show(f"{what}: seconds", our_clock)
        show(f"  {beside}", their_clock)
        show("  ratio", our_clock / their_clock, at_most=at_most)
        show("  ratio of processor time", our_processor / their_processor)

    @cached_property
    def records(self):
        write_records(self.folder / "few.csv", 50_000)
        write_records(self.folder / "records.csv", self.options.rows)
        return "records.csv"

    def on_records(self, name):
        command = [*GEOMOB, name, "-o", "table.csv", "--overwrite"]
        return Command([*command, self.records], [*command, "few.csv"])

    def analyze(self):
        what = f"analyze, {self.options.rows:,} rows to a people table"
        theirs = Command([sys.executable, "-c", READ_AND_SORT, self.records])
        self.show_ratio(what, self.on_records("analyze"), "DuckDB reads and sorts them", theirs, 5)

    def paper(self):
        bare = Command([sys.executable, "-c", WRITE_NOTHING, PLACES])
        self.show_ratio("The paper's experiment to a map", PAPERS_MAP, "nothing written", bare, 2)

    def regions(self):
        ours = experiment(ROOT / "sample_data/italy_regions.shp", "--model", "s-epr")
        what = "The same with s-EPR in Italy's regions"
        self.show_ratio(what, ours, "d-EPR's map", PAPERS_MAP, 2)

    def cold(self):
        command = [*GEOMOB, "simulate", ROOT / "sample_data/tuscany.shp", "--relevance"]
        warm = Command([*command, "population", "-o", "tuscany.gpkg", "--overwrite"])
        what = "d-EPR's map of Tuscany, with a cold cache"
        self.show_ratio(what, warm._replace(is_cold=True), "with a warm one", warm, 3)

    def report(self):
        command = [*GEOMOB, "analyze", ROOT / "sample_data/simulated_calls.csv.gz", "--overwrite"]
        ours = Command([*command, "-o", "calls.gpkg", "--report", "calls.html"])
        before = ours._replace(code=self.earlier_code())
        self.show_ratio("The sample records to a map and a report", ours, "before", before, 0.5)

    def invasion(self):
        ours, theirs = map(self.on_records, ("invasion", "analyze"))
        self.show_ratio(f"invasion, {self.options.rows:,} rows", ours, "analyze", theirs, 1)

    def earlier_code(self):
        if self.options.earlier:
            return self.options.earlier.resolve()
        archive = self.folder / "earlier.zip"
        self.run("git", "-C", ROOT, "archive", "-o", archive, EARLIER_COMMIT, "geomob")
        shutil.unpack_archive(archive, self.folder / "earlier")
        return self.folder / "earlier"


def main():
    names = ["analyze", "paper", "regions", "cold", "report", "invasion"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=names, action="append", help="a row to run")
    parser.add_argument("--rows", type=int, default=5_000_000, help="records; try 20000000 too")
    parser.add_argument("--repeats", type=int, default=3, help="runs, of which the median counts")
    parser.add_argument("--earlier", type=Path, help=f"a checkout, instead of {EARLIER_COMMIT}")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="geomob-") as folder:
        commands = Commands(Path(folder), options)
        for name in options.only or names:
            getattr(commands, name)()


if __name__ == "__main__":
    main()
