"""The options of every command that takes records, and what they lead to."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

import geomob
from geomob.cli import options as o
from geomob.cli.inputs import flags_of

READING, PREPARING = "Reading the records", "Preparing the records"

RecordsFile = Annotated[
    Path,
    typer.Argument(help="Records: a table, a layer, GPX, a Google Timeline, a folder or a zip."),
]


@dataclass
class Reading:
    """Flags for ``read_visits``."""

    user: Annotated[str | None, o.column("Who. 'none' if all is one person's.", READING)] = None
    time: Annotated[str | None, o.column("When a visit begins, or a trip arrives.", READING)] = None
    date: Annotated[str | None, o.column("The date, if apart from the clock.", READING)] = None
    departure: Annotated[str | None, o.column("When a visit ends, or a trip leaves.", READING)] = (
        None
    )
    lon: Annotated[str | None, o.column("Longitude, in --locations if given.", READING)] = None
    lat: Annotated[str | None, o.column("Latitude, in --locations if given.", READING)] = None
    location: Annotated[str | None, o.column("The tower's or venue's id.", READING)] = None
    locations: Annotated[Path | None, o.option("A table of their coordinates.", READING)] = None
    location_id: Annotated[str | None, o.column("The ids in --locations.", READING)] = None
    coordinates: Annotated[
        str | None, o.column("A pair, or a trip's path, in each cell.", READING)
    ] = None
    origin: Annotated[
        str | None, o.column("Where a trip begins: ids, pairs, or LON,LAT.", READING)
    ] = None
    destination: Annotated[str | None, o.column("Where it ends, likewise.", READING)] = None
    order: Annotated[str | None, o.option("Within a pair: lonlat or latlon.", READING)] = None
    time_format: Annotated[
        str | None, o.option("dayfirst, monthfirst, s, ms, or like %d/%m/%Y.", READING)
    ] = None
    timezone: Annotated[str | None, o.option("Of times with none. Default: UTC.", READING)] = None
    crs: Annotated[str | None, o.option("If not degrees: EPSG:32632.", READING)] = None
    encoding: Annotated[str | None, o.option("The text's, such as cp1251.", READING)] = None
    layer: Annotated[str | None, o.option("The layer or sheet.", READING)] = None


@dataclass
class Preparing:
    """Flags for ``prepare``."""

    stops: Annotated[str | None, o.option("auto, both, stays, gaps or none.", PREPARING)] = None
    stop_minutes: Annotated[float | None, o.option("The least stop. Default: 20.", PREPARING)] = (
        None
    )
    stop_radius_km: Annotated[float | None, o.option("Of a stay. Default: 0.2.", PREPARING)] = None
    locate: Annotated[str | None, o.option("auto, zones, cluster or keep.", PREPARING)] = None
    cluster_km: Annotated[float | None, o.option("Joins stops. Default: 0.1.", PREPARING)] = None
    max_speed_kmh: Annotated[
        float | None, o.option("Drops faster jumps. Default: 500 for GPS.", PREPARING)
    ] = None
    max_gap_hours: Annotated[
        float | None, o.option("A longer silence is no stay. Default: 24.", PREPARING)
    ] = None
    filters: Annotated[str | None, o.option("The papers': calls or vehicles.", PREPARING)] = None
    min_visits: Annotated[int | None, o.option("Drops people with fewer.", PREPARING)] = None
    drop_duplicates: Annotated[
        bool, o.option("Drops repeated records.", PREPARING, "--drop-duplicates")
    ] = False


@dataclass
class Zoning:
    """Flags for ``read_tessellation``."""

    zones: Annotated[Path | None, o.option("Zones or towers to total by.", o.ZONES)] = None
    id: o.Id = None
    relevance: Annotated[str | None, o.column("Their population, or the like.", o.ZONES)] = None
    where: o.Where = None
    zones_layer: o.Layer = None
    zones_crs: o.Crs = None


@dataclass
class Records:
    """All three groups of flags."""

    reading: Reading
    preparing: Preparing
    zoning: Zoning

    def files(self) -> list[Path | None]:
        """Return the other inputs, which no output may replace."""
        return [self.reading.locations, self.zoning.zones]

    def zones(self) -> Any:
        """Read --zones, if it was given."""
        flags = self.zoning
        if flags.zones is None:
            if stray := o.given(**vars(flags)):
                raise geomob.InputError(
                    f"`{next(iter(stray))}` applies to `zones`, so give those too."
                )
            return None
        with flags_of("zones", "layer"):
            return geomob.read_tessellation(
                flags.zones,
                id=flags.id,
                relevance=flags.relevance,
                where=flags.where,
                layer=flags.zones_layer,
                crs=flags.zones_crs,
            )

    def preparation(self) -> dict[str, Any]:
        """Return the flags for ``prepare`` that were given."""
        return {
            name: value
            for name, value in o.given(**vars(self.preparing)).items()
            if value is not False
        }

    def visits(self, path: Path, zones: Any) -> Any:
        """Read and prepare the records."""
        records = geomob.read_visits(path, **o.given(**vars(self.reading)))
        return geomob.prepare(records, zones, **o.given(**vars(self.preparing)))

    def batches(self, path: Path, zones: Any, scratch: Path) -> Any:
        """As ``visits``, for a ``with`` block, and for records of any length."""
        options = o.given(**vars(self.reading), **vars(self.preparing))
        return geomob.read_visit_batches(path, zones, scratch=scratch, **options)


def with_record_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Show typer the three groups of flags in place of a command's ``flags`` parameter."""
    groups = (Reading, Preparing, Zoning)

    @wraps(command)
    def run(**given: Any) -> None:
        filled: Any = (
            group(**{f.name: given.pop(f.name) for f in fields(group)}) for group in groups
        )
        command(flags=Records(*filled), **given)

    own = [p for p in inspect.signature(command).parameters.values() if p.name != "flags"]
    shared = [p for group in groups for p in inspect.signature(group).parameters.values()]
    run.__signature__ = inspect.Signature(own + shared)  # type: ignore[attr-defined]
    run.__annotations__ = {p.name: p.annotation for p in own + shared}
    return run
