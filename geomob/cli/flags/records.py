"""The options of every command that takes records, and what they lead to."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import geomob
from geomob.cli.flags import common as o
from geomob.cli.flags.inputs import flags_of
from geomob.io.options import Reading, ZoneReading
from geomob.records.options import Preparing

if TYPE_CHECKING:
    import geopandas as gpd
    import pandas as pd

RecordsFile = Annotated[
    Path,
    typer.Argument(help="Records: a table, a layer, GPX, a Google Timeline, a folder or a zip."),
]


_ZONES = o.Flags(ZoneReading, o.ZONES, ("encoding", "lon", "lat"), "zones_", bare=("id", "where"))


@dataclass(frozen=True, kw_only=True)
class Records:
    """How to read and prepare records, and their zones."""

    reading: Annotated[dict[str, Any], o.Flags(Reading, "Reading the records")]
    preparing: Annotated[dict[str, Any], o.Flags(Preparing, "Preparing the records")]
    zones: Annotated[Path | None, o.option("Zones or towers to total by.", o.ZONES)] = None
    relevance: Annotated[
        str | None, o.column("The zones' population, or what else attracts.", o.ZONES)
    ] = None
    zone_reading: Annotated[dict[str, Any], _ZONES]

    def files(self) -> list[Path | None]:
        """Return the other inputs, which no output may replace."""
        return [self.reading.get("locations"), self.zones]

    def of_zones(self) -> dict[str, Any]:
        """Return the flags that were typed about the zones, by their own names."""
        named = {_ZONES.name_of(name): value for name, value in self.zone_reading.items()}
        return o.given(relevance=self.relevance) | named

    def refuse_zone_flags(self) -> None:
        """Refuse what was typed about zones, where there are none."""
        for name in self.of_zones():
            raise geomob.InputError(f"`{name}` applies to `zones`, so give those too.")

    def read_zones(self) -> "gpd.GeoDataFrame | None":
        """Read --zones, if it was given."""
        if self.zones is None:
            self.refuse_zone_flags()
            return None
        with flags_of("zones", "layer"):
            return geomob.read_tessellation(
                self.zones, relevance=self.relevance, **self.zone_reading
            )

    def batches(
        self, path: Path, zones: "gpd.GeoDataFrame | None", scratch: Path
    ) -> AbstractContextManager[Iterable["pd.DataFrame"]]:
        """Read and prepare records of any length, for a ``with`` block."""
        return geomob.read_visit_batches(
            path, zones, scratch=scratch, **self.reading, **self.preparing
        )


with_record_flags = o.with_fields_of(Records, "flags")
