"""Hourly presence, flows and mixing for a million Tuscans over 28 days, against the run alone."""

import resource
import sys
import tempfile
from pathlib import Path

from harness import GEOMOB, SAMPLE_DATA, run_process, show

ZONES, HOURS = SAMPLE_DATA / "tuscany.shp", 28 * 24
RUN_ALONE = """
import sys, geomob
zones = geomob.read_tessellation(sys.argv[1], relevance="population", id="name")
for _ in geomob.simulate_batches(zones, "daily", agents=int(sys.argv[2]), hours=int(sys.argv[3])):
    pass
"""


def measure(*command):
    """Return a command's seconds, CPU seconds and peak GB."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    seconds, gigabytes = run_process(*map(str, command))
    return seconds, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, gigabytes


def counts(agents, suffix):
    with tempfile.TemporaryDirectory() as folder:
        files = [f"--{name}={folder}/{name}{suffix}" for name in ("presence", "od", "mixing")]
        cost = measure(
            *GEOMOB, "simulate", ZONES, "--relevance", "population", "--id", "name",
            "--model", "daily", "--agents", agents, "--hours", HOURS, "--every", "1h", *files,
        )  # fmt: skip
        return *cost, sum(file.stat().st_size for file in Path(folder).iterdir())


def main(agents):
    counts(100, ".parquet")  # to compile
    alone, alone_cpu, _ = measure(sys.executable, "-c", RUN_ALONE, ZONES, agents, HOURS)
    show(f"{agents:,} Tuscans for 28 days, the run alone: seconds", alone)
    show("  CPU seconds", alone_cpu)
    for suffix in (".parquet", ".csv"):
        seconds, cpu, gigabytes, size = counts(agents, suffix)
        show(f"Hourly presence, flows and mixing to {suffix}: seconds", seconds)
        show("  times the run alone", seconds / alone, at_most=3)
        show("  CPU seconds", cpu)
        show("  peak GB", gigabytes, at_most=2)
        show("  MB written", size / 1e6)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1_000_000)
