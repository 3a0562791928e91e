"""The command line. A command parses, calls the library and prints; it imports late."""

import _thread
import gc
import os
import signal
import sys
import threading
import time
from pathlib import Path
from typing import Annotated

import typer

import geomob
from geomob.cli import (
    access,
    analyze,
    assign,
    calibrate,
    flows,
    plugin,
    publish,
    simulate,
    tessellate,
    travel,
    what_if,
)
from geomob.cli.console import with_flags
from geomob.errors import GeomobError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for command in (
    simulate.simulate,
    what_if.what_if,
    access.access,
    tessellate.tessellate,
    analyze.analyze,
    analyze.invasion,
    calibrate.compare,
    calibrate.fit,
    publish.publish,
    flows.flows,
    travel.travel_times,
    assign.assign,
):
    app.command(no_args_is_help=True)(command)
app.command()(plugin.qgis_plugin)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"geomob {geomob.__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Simulate and analyse human mobility, from a shapefile to a map in QGIS."""


def _stop_when_present(file: Path) -> None:
    """Wait for the QGIS plugin's Cancel, which is a file because Windows can only kill."""
    while not file.exists():
        time.sleep(0.1)
    _thread.interrupt_main(signal.SIGTERM)


def main() -> None:
    """Run a command, and report a user's mistake without a traceback."""
    # Being told to stop must tidy up just as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if stop_file := os.environ.get("GEOMOB_STOP_FILE"):
        threading.Thread(target=_stop_when_present, args=[Path(stop_file)], daemon=True).start()
    # Imports and the compiler make millions of lasting objects, which each collection would visit.
    gc.set_threshold(1_500_000)
    # Idle, BLAS's threads would spin for a tenth of a second each time, on cores that we need.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "18")
    try:
        app(prog_name="geomob")
    except (GeomobError, OSError) as error:
        sys.exit(f"Error: {with_flags(str(error))}")
    except MemoryError:
        sys.exit("Error: Memory ran out. Use fewer --workers or less data, or allow more memory.")
    finally:
        gc.freeze()  # This spares the last collection, on the way out.
