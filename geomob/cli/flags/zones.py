"""The flags that read a territory and its population."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from geomob.cli.flags import common as o
from geomob.cli.flags import inputs
from geomob.errors import InputError
from geomob.files import existing_file
from geomob.io.options import ZoneReading
from geomob.options import picked

if TYPE_CHECKING:
    import geopandas as gpd

    from geomob.settlement.counts import Counts


@dataclass(frozen=True, kw_only=True)
class ZoneFlags(inputs.PopulationFlags):
    """How to read the zones, and where their relevance is."""

    relevance: o.Relevance = None
    zone_reading: Annotated[dict[str, Any], o.Flags(ZoneReading, o.ZONES)]

    def read_zones(
        self, path: Path, amounts: dict[str, str], spread: str | None, has_homes: bool
    ) -> tuple["gpd.GeoDataFrame", "Counts | None"]:
        """Read each file once. ``amounts``, such as jobs, may stand beside the population.

        A model that ``has_homes`` can use a population within zones that have their own count.
        """
        from geomob.io.gis.layers import as_features
        from geomob.io.gis.table_features import OwnGeometryError
        from geomob.io.table import Table
        from geomob.io.tessellations import as_tessellation, with_source, zone_rows

        file, reading = existing_file(path), picked(ZoneReading, self.zone_reading)
        rows, of_population = zone_rows(file, reading), {}
        try:
            features = as_features(rows, file, reading)
        except OwnGeometryError:
            if self.population is None:
                raise
            of_population = o.given(lon=reading["lon"], lat=reading["lat"])
            reading |= {"lon": None, "lat": None}
            features = as_features(rows, file, reading)
        counts = self.open_population(
            None if has_homes else self.relevance, spread, **of_population
        )
        borrowed = [
            name
            for name in amounts.values()
            if counts and counts.table.named([name]) and not Table(features).named([name])
        ]
        further = {option: name for option, name in amounts.items() if name not in borrowed}
        zones = as_tessellation(features, file, self.relevance, reading, **further)
        zones = with_source(zones, file, relevance=self.relevance, **reading)
        if counts and counts.kind == "codes" and self.relevance:
            raise InputError("Give `relevance` or a `population` table of codes, not both.")
        return inputs.with_population(
            zones, counts, borrowed, keeps_own=bool(self.relevance)
        ), counts
