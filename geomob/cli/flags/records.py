"""The options of every command that takes records, and what they lead to."""

import inspect
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar, get_args

import typer

import geomob
from geomob.cli.flags import common as o
from geomob.cli.flags.inputs import flags_of
from geomob.files import AnyPath
from geomob.io.options import Reading
from geomob.options import Column

if TYPE_CHECKING:
    import geopandas as gpd
    import pandas as pd

READING, PREPARING = "Reading the records", "Preparing the records"

Group = TypeVar("Group")

RecordsFile = Annotated[
    Path,
    typer.Argument(help="Records: a table, a layer, GPX, a Google Timeline, a folder or a zip."),
]


@dataclass
class Preparing:
    """Flags for ``prepare``."""

    stops: Annotated[
        str | None, o.option("How to find stops: auto, both, stays, gaps or none.", PREPARING)
    ] = None
    stop_minutes: Annotated[
        float | None, o.option("The shortest time that counts as a stop. Default: 20.", PREPARING)
    ] = None
    stop_radius_km: Annotated[
        float | None, o.option("How far one may wander within a stay. Default: 0.2.", PREPARING)
    ] = None
    locate: Annotated[
        str | None, o.option("How to make locations: auto, zones, cluster or keep.", PREPARING)
    ] = None
    cluster_km: Annotated[
        float | None, o.option("The radius of a cluster of stops. Default: 0.1.", PREPARING)
    ] = None
    max_speed_kmh: Annotated[
        float | None,
        o.option("Drop fixes that need a higher speed. Default: 500 for GPS.", PREPARING),
    ] = None
    max_gap_hours: Annotated[
        float | None, o.option("A longer gap does not count as a stay. Default: 24.", PREPARING)
    ] = None
    filters: Annotated[
        str | None, o.option("Apply the papers' filters for calls or vehicles.", PREPARING)
    ] = None
    min_visits: Annotated[
        int | None, o.option("Drop people with fewer visits than this.", PREPARING)
    ] = None
    drop_duplicates: Annotated[
        bool, o.option("Drop repeated records.", PREPARING, "--drop-duplicates")
    ] = False


@dataclass
class Zoning:
    """Flags for ``read_tessellation``."""

    zones: Annotated[Path | None, o.option("Zones or towers to total by.", o.ZONES)] = None
    id: o.Id = None
    relevance: Annotated[
        str | None, o.column("The zones' population, or what else attracts.", o.ZONES)
    ] = None
    where: o.Where = None
    zones_layer: o.Layer = None
    zones_crs: o.Crs = None


@dataclass
class Records:
    """All three groups of flags."""

    reading: Reading
    preparing: Preparing
    zoning: Zoning

    def files(self) -> list[AnyPath | None]:
        """Return the other inputs, which no output may replace."""
        return [self.reading.locations, self.zoning.zones]

    def zones(self) -> "gpd.GeoDataFrame | None":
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

    def batches(
        self, path: Path, zones: "gpd.GeoDataFrame | None", scratch: Path
    ) -> AbstractContextManager[Iterable["pd.DataFrame"]]:
        """Read and prepare records of any length, for a ``with`` block."""
        options = o.given(**vars(self.reading), **vars(self.preparing))
        return geomob.read_visit_batches(path, zones, scratch=scratch, **options)


def with_record_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Show typer the three groups of flags in place of a command's ``flags`` parameter."""

    def gather(**typed: Any) -> Records:
        def filled(group: type[Group]) -> Group:
            return group(**{name: typed[name] for name in group.__annotations__})

        return Records(filled(Reading), filled(Preparing), filled(Zoning))

    shared = [
        *map(_as_flag, inspect.signature(Reading).parameters.values()),
        *inspect.signature(Preparing).parameters.values(),
        *inspect.signature(Zoning).parameters.values(),
    ]
    return o.in_place_of("flags", shared, gather)(command)


def _as_flag(option: inspect.Parameter) -> inspect.Parameter:
    """Describe one of the library's options of reading to typer."""
    kind, text = get_args(option.annotation)
    described = (o.column if kind == Column | None else o.option)(text, READING)
    typed = Path if kind == AnyPath | None else str
    return option.replace(annotation=Annotated[typed | None, described])
