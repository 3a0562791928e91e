"""``geomob travel-times``."""

from pathlib import Path
from typing import Annotated, Any

import geomob
from geomob.cli.console import working
from geomob.cli.flags import common as o
from geomob.cli.flags.inputs import check_outputs
from geomob.cli.flags.region import Inputs, with_input_flags
from geomob.errors import InputError, log
from geomob.io.options import ZoneReading
from geomob.transit.options import ModeOptions


@with_input_flags("roads", "transit")
@o.with_flags_of(ModeOptions, "options")
@o.with_flags_of(ZoneReading, "reading", o.ZONES)
def travel_times(
    reading: dict[str, Any],
    zones: o.ZonesFile,
    inputs: Inputs,
    options: dict[str, Any],
    output: Annotated[Path, o.output("The table: .csv or .parquet.")],
    relevance: Annotated[
        str | None, o.option("The zones' residents, whose traffic a car meets at --depart.")
    ] = None,
    workers: Annotated[
        int | None, o.option("Threads or processes. Default: one for each core.")
    ] = None,
    overwrite: o.Overwrite = False,
) -> None:
    """Find the minutes and kilometres between all zones, by car or by any other mode."""
    with working():
        from geomob.simulation.door_to_door import require_used, with_moment
        from geomob.territory.territory import has_own_ids

        require_used(options, inputs.given, inputs.given)
        if relevance and (options.get("mode") == "transit" or "depart" not in options):
            raise InputError("`relevance` applies only to a car that is given `depart`.")
        check_outputs(output, (".csv", ".parquet"), None, overwrite, [zones, *inputs.files])
        places = geomob.read_tessellation(zones, relevance=relevance, **reading)
        region = geomob.Region(places, transit=inputs.given.pop("transit", None))
        options = with_moment(region, options)  # Its date may be refused, so the roads come after.
        roads = inputs.read(places)[1]
        if not has_own_ids(places):
            log.warning("The table names zones by their row numbers. Give `id` to use their own.")
        times = geomob.travel_times(region, workers=workers, **roads, **options)
        written = geomob.write_table(output, times, overwrite=overwrite)
        found = times.loc[times["origin"] != times["destination"], ["minutes", "km"]].dropna()
        if len(found):
            minutes, km = found.median()
            written.notes.append(
                f"The median route takes {minutes:,.1f} minutes, over {km:,.1f} km."
            )
        print(written)
