"""The options of every command that takes records, and what they lead to."""

import inspect
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import geomob
from geomob.cli.flags import common as o
from geomob.cli.flags.inputs import flags_of
from geomob.io.options import Reading
from geomob.options import declared, picked
from geomob.records.options import Preparing

if TYPE_CHECKING:
    import geopandas as gpd
    import pandas as pd

READING, PREPARING = "Reading the records", "Preparing the records"

RecordsFile = Annotated[
    Path,
    typer.Argument(help="Records: a table, a layer, GPX, a Google Timeline, a folder or a zip."),
]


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
    preparing: dict[str, Any]  # those that were typed
    zoning: Zoning

    def files(self) -> list[Any]:
        """Return the other inputs, which no output may replace."""
        return [self.reading["locations"], self.zoning.zones]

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

    def batches(
        self, path: Path, zones: "gpd.GeoDataFrame | None", scratch: Path
    ) -> AbstractContextManager[Iterable["pd.DataFrame"]]:
        """Read and prepare records of any length, for a ``with`` block."""
        options = o.given(**self.reading, **self.preparing)
        return geomob.read_visit_batches(path, zones, scratch=scratch, **options)


def with_record_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Show typer the three groups of flags in place of a command's ``flags`` parameter."""

    def gather(**typed: Any) -> Records:
        preparing = o.given(**{name: typed[name] for name in declared(Preparing)})
        zoning = Zoning(**{name: typed[name] for name in Zoning.__annotations__})
        return Records(picked(Reading, typed), preparing, zoning)

    shared = [
        *o.flags_for(Reading, READING),
        *o.flags_for(Preparing, PREPARING),
        *inspect.signature(Zoning).parameters.values(),
    ]
    return o.in_place_of("flags", shared, gather)(command)
