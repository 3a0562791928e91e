"""``geomob what-if``."""

import math
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

import geomob
from geomob.cli.console import working
from geomob.cli.flags import common as o
from geomob.cli.flags.inputs import check_outputs
from geomob.cli.flags.models import choose_model, model_files, with_model_flags
from geomob.cli.flags.region import Inputs, with_input_flags
from geomob.cli.flags.run import RunFlags, with_run_flags
from geomob.cluster import connected
from geomob.engine.options import RunOptions
from geomob.errors import InputError
from geomob.region.options import KNOWN

_MOST_HOURLY = 48


@o.first("output report model agents hours relevance population roads seed overwrite")
@partial(with_model_flags, models=["daily"])
@with_input_flags()
@with_run_flags
@o.with_flags_of(RunOptions, "options", without=KNOWN)
def what_if(
    parameters: dict[str, object],
    run: RunFlags,
    inputs: Inputs,
    options: dict[str, Any],
    scenario: Annotated[Path, typer.Argument(help="The changes: a TOML file.")],
    output: Annotated[
        Path | None, o.output("A map (.gpkg), or a table of the zones (.csv, .parquet).")
    ] = None,
    report: o.Report = None,
    model: Annotated[str, o.option("daily, or a saved daily model.")] = "daily",
    every: Annotated[
        str | None,
        o.option(
            "The steps of the report's course. Default: 1D, or 1h for up to 48 hours.", o.OUTPUT
        ),
    ] = None,
    overwrite: o.Overwrite = False,
) -> None:
    """Compare a scenario with the baseline, for the same people."""
    with working():
        if every is not None and report is None:
            raise InputError("`every` sets the steps of the `report`. Give that too.")
        if report and every is None and options.get("hours", math.inf) <= _MOST_HOURLY:
            every = "1h"
        changes = geomob.load_scenario(scenario)
        sources = [*run.files(inputs), scenario, *changes.files(), *model_files(model)]
        check_outputs(output, (".gpkg", ".parquet", ".csv"), report, overwrite, sources)
        chosen = choose_model(model, parameters)
        zones, known = run.read(inputs, chosen)
        options |= known | o.given(every=every)
        with connected(run.scheduler) as client:
            result = geomob.what_if(zones, chosen, changes, client=client, **options)
        print(f"Simulated both futures with seed {result.seed}.", *changes.changes, sep="\n  ")
        print(*geomob.headlines(result), sep="\n")
        if output and output.suffix.lower() == ".gpkg":
            print(geomob.write_what_if(output, result, overwrite=overwrite))
        elif output:
            print(geomob.write_table(output, result.zones, overwrite=overwrite))
        if report:
            print(geomob.write_report(report, result, overwrite=overwrite))
