"""Whole commands, each as a multiple of the least that it could take."""

import argparse
import os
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

SAMPLES = SAMPLE_DATA.resolve()
RECORDS_EACH = 100
PLACES = SAMPLES / "italy_places.csv"
WITH_REPORT = "--id", "name", "--report", "report.html"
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
    is_cold: bool = False


class Commands:
    """The rows of the table."""

    def __init__(self, folder, options):
        self.folder, self.options = folder, options

    def run(self, *command, is_cold=False):
        """Return the seconds on the clock and on the processors."""
        environment = os.environ | {"PYTHONPATH": str(SAMPLES.parent)}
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
            self.run(*(own.warm_up or own.arguments))
        times = [
            [self.run(*own.arguments, is_cold=own.is_cold) for own in (ours, theirs)]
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

    def analyze(self):
        command = [*GEOMOB, "analyze", "-o", "table.csv", "--overwrite"]
        ours = Command([*command, self.records], [*command, "few.csv"])
        theirs = Command([sys.executable, "-c", READ_AND_SORT, self.records])
        what = f"analyze, {self.options.rows:,} rows to a people table"
        self.show_ratio(what, ours, "DuckDB reads and sorts them", theirs, 3)

    def paper(self):
        command = [*GEOMOB, "simulate", PLACES, "--relevance", "population", "--seed", "1"]
        command += ["-o", "map.gpkg", "--overwrite", "--agents"]
        ours = Command([*command, "50000"], [*command, "200"])
        bare = Command([sys.executable, "-c", WRITE_NOTHING, PLACES])
        self.show_ratio("The paper's experiment to a map", ours, "nothing written", bare, 2)

    def first_run(self, what, name, *flags):
        """Time a command for 30,000 Tuscans and two days, with no compiled kernels and with all."""
        command = [*GEOMOB, name, SAMPLES / "tuscany.shp", *flags, "--relevance", "population"]
        warm = Command(
            [*command, "--agents", "30000", "--hours", "48", "-o", "m.gpkg", "--overwrite"]
        )
        self.show_ratio(what, warm._replace(is_cold=True), "a later one", warm, 3)

    def first_daily(self):
        self.first_run("A first daily run", "simulate", "--model", "daily")

    def first_what_if(self):
        self.first_run("A first what-if", "what-if", SAMPLES / "factory.toml", *WITH_REPORT)

    def first_with_roads(self):
        flags = SAMPLES / "growth.toml", "--roads", SAMPLES / "invented_roads.geojson"
        self.first_run("A first what-if with roads", "what-if", *flags, *WITH_REPORT)


def main():
    names = ["analyze", "paper", "first_daily", "first_what_if", "first_with_roads"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=names, action="append", help="a row to run")
    parser.add_argument("--rows", type=int, default=5_000_000, help="records; try 20000000 too")
    parser.add_argument("--repeats", type=int, default=3, help="runs, of which the median counts")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="geomob-") as folder:
        commands = Commands(Path(folder), options)
        for name in options.only or names:
            getattr(commands, name)()


if __name__ == "__main__":
    main()
