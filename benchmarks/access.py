"""Access beside the travel times that it counts over, and what its report adds.

python benchmarks/access.py POINTS EXTRACT "2019-05-13 14:00" FEED...

POINTS is a CSV with id, lon, lat, population and jobs.
"""

import argparse
import tempfile
from functools import partial
from pathlib import Path

from harness import GEOMOB, run_process, seconds, show

import geomob

REPEATS = 3


def fastest(*works):
    """Take turns, so that a busy moment slows them all alike. The first turn warms up."""
    turns = [[work() for work in works] for _ in range(1 + REPEATS)]
    return map(min, zip(*turns[1:], strict=True))


def in_python(given):
    points = geomob.read_tessellation(given.points, id="id", relevance="population")
    roads = geomob.read_roads(given.extract)
    by_transit = {"transit": given.feeds, "depart": given.depart}
    for mode, options in (("transit", by_transit), ("walk", {}), ("car", {})):
        options = options | {"mode": mode, "roads": roads}
        times, access = fastest(
            partial(seconds, partial(geomob.travel_times, points, **options)),
            partial(seconds, partial(geomob.accessibility, points, "jobs", **options)),
        )
        show(f"Travel times, {mode}: seconds", times)
        show("  access takes times as long", access / times, at_most=1.2)


def as_commands(given, folder):
    shared = [given.points, "--id", "id", "--roads", given.extract, "--mode", "transit"]
    shared += ["--depart", given.depart, "--overwrite"]
    shared += [word for feed in given.feeds for word in ("--transit", feed)]
    counting = ["access", *shared, "--relevance", "population", "--to", "jobs"]
    counting += ["-o", folder / "access.gpkg"]
    commands = (
        ["travel-times", *shared, "-o", folder / "times.parquet"],
        counting,
        [*counting, "--report", folder / "access.html"],
    )
    times, access, reported = fastest(
        *(lambda own=own: run_process(*GEOMOB, *own)[0] for own in commands)
    )
    show("geomob travel-times, by transit: seconds", times)
    show("  geomob access, with its map, takes times as long", access / times, at_most=1.2)
    show("  its report adds this share", reported / access - 1, at_most=0.5)
    show("  MB of that report", (folder / "access.html").stat().st_size / 1e6, at_most=10)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    for name in ("points", "extract", "depart"):
        parser.add_argument(name)
    parser.add_argument("feeds", nargs="+")
    in_python(parser.parse_args())
    with tempfile.TemporaryDirectory() as folder:
        as_commands(parser.parse_args(), Path(folder))
