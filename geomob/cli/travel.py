"""``geomob travel-times``."""

from pathlib import Path
from typing import Annotated, Any

import typer

import geomob
from geomob.cli.console import working
from geomob.cli.flags import common as o
from geomob.cli.flags.inputs import check_outputs
from geomob.cli.flags.region import Inputs, with_input_flags
from geomob.errors import InputError, log
from geomob.io.options import ZoneReading


@with_input_flags("roads")
@o.with_flags_of(ZoneReading, "reading", o.ZONES)
def travel_times(
    reading: dict[str, Any],
    zones: Annotated[Path, typer.Argument(help="Zones or places: any GIS file, or a CSV.")],
    inputs: Inputs,
    output: Annotated[Path, o.output("The table: .csv or .parquet.")],
    workers: Annotated[int | None, o.option("Processes. Default: one for each core.")] = None,
    overwrite: o.Overwrite = False,
) -> None:
    """Find the minutes and kilometres by car between all zones."""
    with working():
        from geomob.territory.territory import has_own_ids

        if not inputs.given:
            raise InputError("Give the `roads`: an OpenStreetMap extract, or a layer of lines.")
        check_outputs(output, (".csv", ".parquet"), None, overwrite, [zones, *inputs.files])
        places = geomob.read_tessellation(zones, **reading)
        places, roads = inputs.read(places)
        if not has_own_ids(places):
            log.warning("The table names zones by their row numbers. Give `id` to use their own.")
        times = geomob.travel_times(places, workers=workers, **roads)
        written = geomob.write_table(output, times, overwrite=overwrite)
        found = times.loc[times["origin"] != times["destination"], ["minutes", "km"]].dropna()
        if len(found):
            minutes, km = found.median()
            written.notes.append(
                f"The median route takes {minutes:,.1f} minutes, over {km:,.1f} km."
            )
        print(written)
