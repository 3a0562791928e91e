"""``geomob travel-times``, and the flags that read roads."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated, Any

import typer

import geomob
from geomob.cli.console import working
from geomob.cli.flags import common as o
from geomob.cli.flags import inputs
from geomob.errors import InputError, log
from geomob.io.options import ZoneReading

TRAVEL = "Roads and travel times"


@dataclass(frozen=True, kw_only=True)
class RoadFlags:
    """A file of roads and how to read it, as they were typed."""

    roads: Annotated[
        Path | None, o.option("OpenStreetMap (.osm.pbf), or lines with a speed or class.", TRAVEL)
    ] = None
    speed: Annotated[str | None, o.column("The roads' speed.", TRAVEL)] = None
    speed_unit: Annotated[
        str | None, o.choice("Of speeds and limits that state none.", "km/h mph m/s", TRAVEL)
    ] = None
    road_class: Annotated[str | None, o.column("The roads' class, such as primary.", TRAVEL)] = None
    speeds: Annotated[
        str | None, o.option('The km/h of some classes: "primary=70,track=15".', TRAVEL)
    ] = None
    oneway: Annotated[str | None, o.column("Whether a road is one-way: yes, no or -1.", TRAVEL)] = (
        None
    )
    oneway_codes: Annotated[
        str | None, o.choice("What F, T and N mean in --oneway.", "esri yes-no", TRAVEL)
    ] = None
    roads_layer: Annotated[
        str | None, o.option("The roads' layer, if the file has several.", TRAVEL)
    ] = None
    roads_where: Annotated[str | None, o.option("Pick some of the roads, in SQL.", TRAVEL)] = None
    roads_crs: Annotated[str | None, o.option("The roads' CRS, if they state none.", TRAVEL)] = None
    roads_encoding: Annotated[str | None, o.option("The encoding of the roads' text.", TRAVEL)] = (
        None
    )

    def read_roads(self) -> dict[str, Any]:
        """Read any roads, as a keyword of the library's."""
        given = o.given(**{own.name: getattr(self, own.name) for own in fields(RoadFlags)[1:]})
        if self.roads is None:
            for name in given:
                raise InputError(
                    f"`{name}` belongs to a file of `roads`. Give one, or leave it out."
                )
            return {}
        reading = {name.removeprefix("roads_"): value for name, value in given.items()}
        if self.speeds is not None:
            reading["speeds"] = _parse_speeds(self.speeds)
        with inputs.flags_of("roads", "layer", "where", "encoding"):
            return {"roads": geomob.read_roads(self.roads, **reading)}


def _parse_speeds(text: str) -> dict[str, float]:
    try:
        pairs = [entry.rsplit("=", 1) for entry in text.split(",")]
        return {name.strip(): float(kmh) for name, kmh in pairs}
    except ValueError:
        raise InputError(f'`speeds` must be like "primary=70,track=15", not {text!r}.') from None


@o.with_fields_of(RoadFlags, "road_flags")
@o.with_flags_of(ZoneReading, "reading", o.ZONES)
def travel_times(
    reading: dict[str, Any],
    zones: Annotated[Path, typer.Argument(help="Zones or places: any GIS file, or a CSV.")],
    road_flags: RoadFlags,
    output: Annotated[Path, o.output("The table: .csv or .parquet.")],
    workers: Annotated[int | None, o.option("Processes. Default: one for each core.")] = None,
    overwrite: o.Overwrite = False,
) -> None:
    """Find the minutes and kilometres by car between all zones."""
    with working():
        from geomob.roads.routes import require_few_zones
        from geomob.territory.territory import has_own_ids

        if road_flags.roads is None:
            raise InputError("Give the `roads`: an OpenStreetMap extract, or a layer of lines.")
        inputs.check_outputs(
            output, (".csv", ".parquet"), None, overwrite, [zones, road_flags.roads]
        )
        places = geomob.read_tessellation(zones, **reading)
        require_few_zones(len(places))
        if not has_own_ids(places):
            log.warning("The table names zones by their row numbers. Give `id` to use their own.")
        times = geomob.travel_times(places, workers=workers, **road_flags.read_roads())
        written = geomob.write_table(output, times, overwrite=overwrite)
        found = times.loc[times["origin"] != times["destination"], ["minutes", "km"]].dropna()
        if len(found):
            minutes, km = found.median()
            written.notes.append(
                f"The median route takes {minutes:,.1f} minutes, over {km:,.1f} km."
            )
        print(written)
