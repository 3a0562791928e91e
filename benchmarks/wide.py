"""Time every feature through Python, the command and the plugin, and print the worst gaps first.

The inputs are generated from seeds at three sizes (features/inputs.py). Each row stands beside a
limit, and its gap is the seconds that it takes beyond that:

  python   a peer's time, or a floor. A whole job's includes reading and writing the same files
  command  the same job in Python, after starting Python with the libraries that any job needs
  plugin   the same command

A row is named as "flows radiation/tenfold/command". To time another checkout, put it on PYTHONPATH.
"""

import argparse
import logging
import shutil
import sys
import tempfile
import warnings
from contextlib import ExitStack, closing
from fnmatch import fnmatchcase
from functools import cached_property, partial
from pathlib import Path

import pandas as pd
from features.calls import CALLS
from features.inputs import SIZES, Inputs
from features.jobs import JOBS, OUTPUTS
from features.limits import DRAWING, files_alone
from features.timing import CHECKOUT, Qgis, as_command, as_program, in_python

LIBRARIES = "import geopandas, numba, pyarrow.parquet, pyogrio"
LONGEST = "simulate tuned"  # It is six whole runs.
# A command adds mostly its start to the Python, which a small input shows. So to keep a run to
# some minutes, only a few jobs go through the outer doors at the other sizes.
USUAL_ROWS = [
    *CALLS,
    *(f"{name}/{row}" for name in JOBS if name != LONGEST for row in ("*/python", "small/command")),
    f"{LONGEST}/usual/python",
    *(f"{name}/usual" for name, job in JOBS.items() if job.in_plugin),
    "tessellate",
    "analyze calls",
]


class Runner:
    def __init__(self, folder, patterns, opened):
        self.folder, self.patterns, self.opened = folder, patterns, opened
        self.inputs = {size: Inputs(folder, size) for size in SIZES}

    def wants(self, *row):
        """Match a row's feature, size and door to a pattern, which may leave out the last two."""
        return any(all(map(fnmatchcase, row, own.split("/"))) for own in self.patterns)

    @cached_property
    def start(self):
        return min(as_program(sys.executable, "-c", LIBRARIES) for _ in range(3))

    @cached_property
    def qgis(self):
        return Qgis.is_installed() and self.opened.enter_context(closing(Qgis(self.folder)))

    def rows(self):
        for name, case in [*CALLS.items(), *JOBS.items()]:
            doors = ["python", "command", "plugin"]
            doors = doors[: 2 + case.in_plugin if name in JOBS else 1]
            time, is_first = self.job if name in JOBS else self.call, True
            for size, given in self.inputs.items():
                if not (wanted := [door for door in doors if self.wants(name, size, door)]):
                    continue
                # Each door is the next one's limit, so those before the last wanted run too.
                used = doors[: doors.index(wanted[-1]) + 1]
                timed, is_first = time(case, given, is_first), False
                for door, (taken, beside, limit) in zip(used, timed, strict=False):
                    if door in wanted:
                        row = {"row": f"{name}/{size}/{door}", **taken._asdict()}
                        row |= {"limit_clock": limit.clock, "limit_processor": limit.processor}
                        yield row | {"beside": beside}

    def call(self, call, given, is_first):
        taken, result = in_python(call.prepare(given), is_first)
        work = call.limit.prepare(*([given, result] if call.limit is DRAWING else [given]))
        del result
        yield taken, call.limit.words, in_python(work)[0]

    def job(self, job, given, is_first):
        outputs = self.folder / "outputs"

        def clear():
            shutil.rmtree(outputs, ignore_errors=True)
            outputs.mkdir()

        _, files, options = spelt = job.spelt(given, outputs)
        python = in_python(partial(job.python, *files, **options), is_first, clear)[0]
        read = [own for name, own in options.items() if name not in OUTPUTS]
        read = [*files, *(own for own in read if isinstance(own, Path))]
        beside, limit = "the files alone", in_python(files_alone(read, [outputs]))[0]
        if job.limit:
            beside += f", and {job.limit.words}"
            limit = limit.plus(in_python(job.limit.prepare(given))[0])
        yield python, beside, limit
        clear()
        command = as_command(*spelt, clear)
        yield command, "Python, and its start", python.plus(self.start)
        clear()
        if self.qgis:
            yield self.qgis.run(*spelt), "the command", command


def worst_first(rows, by):
    table = pd.DataFrame(rows).set_index("row").astype({"silence": float})
    seconds, limit = table[by], table[f"limit_{by}"]
    table.insert(0, "gap", seconds - limit)
    table.insert(1, "ratio", seconds / limit)
    return table.sort_values("gap", ascending=False)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--only", nargs="+", default=USUAL_ROWS, help='rows, as "flows*/usual", or "*" for all'
    )
    parser.add_argument("--csv", type=Path, help="a file to save the rows in")
    parser.add_argument(
        "--by", choices=["clock", "processor"], default="clock", help="the seconds that rank gaps"
    )
    options = parser.parse_args()
    logging.disable()
    warnings.simplefilter("ignore")
    print(f"Timing {CHECKOUT}", file=sys.stderr)
    rows = []
    with tempfile.TemporaryDirectory(prefix="geomob-") as folder, ExitStack() as opened:
        for row in Runner(Path(folder), options.only, opened).rows():
            print(f"{row[options.by]:7.2f} s  {row['row']}", file=sys.stderr)
            rows.append(row)
            if options.csv:  # Each time, so that a run that is stopped keeps its rows.
                worst_first(rows, options.by).to_csv(options.csv, float_format="%.4f")
    if not rows:
        parser.error(f"No row matches. The features are: {', '.join([*CALLS, *JOBS])}.")
    print(worst_first(rows, options.by).to_string(float_format="{:.2f}".format, na_rep=""))


if __name__ == "__main__":
    main()
