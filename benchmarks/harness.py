"""Timing, memory and the targets' table, for every benchmark."""

import os
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd

import geomob

SAMPLE_DATA = Path(__file__).parent.parent / "sample_data"
GEOMOB = [sys.executable, "-m", "geomob"]


def sample(name):
    return geomob.read_tessellation(SAMPLE_DATA / name, relevance="population")


def best_seconds(work, repeats=3):
    """Time the fastest of several runs, after one to warm up."""
    work()
    return min(seconds(work) for _ in range(repeats))


def seconds(work):
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def run_process(*command):
    """Return a command's seconds and its peak resident memory in GB."""
    # A child's peak starts from its parent's, so a small process stands between the two.
    launcher = (
        "import resource, subprocess, sys;"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    began = time.perf_counter()
    peak = subprocess.check_output([sys.executable, "-c", launcher, *map(os.fspath, command)])
    return time.perf_counter() - began, int(peak) / (1e9 if sys.platform == "darwin" else 976_562.5)


def fastmob_locations(zones):
    import fastmob

    anchors = zones.geometry.representative_point().to_crs(4326)
    table = {"tile_id": zones.index, "lat": anchors.y, "lng": anchors.x}
    return fastmob.Locations.from_tessellation(
        pd.DataFrame(table | {"relevance": zones["relevance"]})
    )


def fastmob_visits_per_second(zones, agents):
    import fastmob.models

    start, locations = pd.Timestamp("2025-01-06"), fastmob_locations(zones)
    end = start + pd.Timedelta(hours=2160)

    def run(count):
        model = fastmob.models.DensityEPR()
        return len(model.generate(start, end, locations, n_agents=count, random_state=1).df)

    run(2)
    began = time.perf_counter()
    return run(agents) / (time.perf_counter() - began)


def show(what, value, *, at_least=None, at_most=None):
    """Print a figure beside its target, if it has one."""
    verdict = ""
    if at_least is not None:
        verdict = f"{'meets' if value >= at_least else 'MISSES'} at least {at_least:g}"
    if at_most is not None:
        verdict = f"{'meets' if value <= at_most else 'MISSES'} at most {at_most:g}"
    print(f"{what:<72}{value:>14,.{0 if value >= 1000 else 2}f}  {verdict}", flush=True)


def twenty_million_visits():
    """Return d-EPR's visits in Italy, and the same under fastmob's names."""
    visits = geomob.simulate(
        sample("italy_places.csv"), geomob.DensityEPR(), agents=20_000, steps=999, seed=1
    )
    theirs = visits.rename(columns={"user": "uid", "time": "datetime", "lon": "lng"})
    theirs = theirs.assign(datetime=theirs["datetime"].dt.tz_localize(None))
    return visits, theirs[["uid", "datetime", "lat", "lng"]]
