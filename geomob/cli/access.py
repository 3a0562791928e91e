"""``geomob access``."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

import typer

from geomob.access.options import INPUTS, AccessOptions
from geomob.cli.flags import common as o
from geomob.cli.flags.region import Inputs, with_input_flags
from geomob.cli.flags.zones import ZoneFlags
from geomob.errors import InputError
from geomob.io.options import Features
from geomob.options import declared
from geomob.region.options import KNOWN

_TO = o.Flags(Features, "Reading a layer given as --to", prefix="to_")
_MODE = replace(
    declared(AccessOptions)["mode"],
    help="How people travel. Give several for a file of each. Default: transit if there is a "
    "timetable, and otherwise car.",
    flag=list[str],
    metavar="MODE",
)


@dataclass(frozen=True, kw_only=True)
class _Places(ZoneFlags):
    """Where people start, and what they want to reach."""

    zones: Annotated[Path, typer.Argument(help="Zones or places: any GIS file, or a CSV.")]
    to: Annotated[
        str | None,
        o.option(
            "What to reach: a column of the zones, such as jobs, or a file of points.",
            metavar="COLUMN|FILE",
        ),
    ] = None
    to_reading: Annotated[dict[str, Any], _TO]


@o.first("to mode within_minutes depart relevance roads transit scenario output report overwrite")
@with_input_flags(*(name for name in INPUTS if KNOWN[name].flag), heading="Columns of the zones")
@o.with_fields_of(_Places, "places")
@o.in_place_of("modes", [o.flag_of("mode", _MODE)], lambda mode: mode or [])
@o.with_flags_of(AccessOptions, "options", without=["mode"])
def access(
    places: _Places,
    inputs: Inputs,
    modes: list[str],
    options: dict[str, Any],
    scenario: Annotated[
        Path | None, o.option("Changes to compare with today: a TOML file.")
    ] = None,
    output: Annotated[
        Path | None, o.output("A map (.gpkg), or a table of the zones (.csv, .parquet).")
    ] = None,
    report: o.Report = None,
    workers: Annotated[int | None, o.option("Threads. Default: one for each core.")] = None,
    overwrite: o.Overwrite = False,
) -> None:
    """Count what each zone can reach in some minutes, and who gains from a scenario."""
    raise InputError("This command has its flags, and does not run yet.")
