"""The flags that read a territory and its population."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from geomob.cli.flags import common as o
from geomob.cli.flags import inputs
from geomob.files import existing_file

if TYPE_CHECKING:
    import geopandas as gpd


@dataclass(frozen=True, kw_only=True)
class ZoneFlags(inputs.PopulationFlags):
    """How to read the zones, and where their relevance is."""

    relevance: o.Relevance = None
    id: o.Id = None
    layer: o.Layer = None
    where: o.Where = None
    crs: o.Crs = None
    encoding: o.Encoding = None
    lon: o.Lon = None
    lat: o.Lat = None

    def read_zones(self, path: Path, amounts: dict[str, str]) -> "gpd.GeoDataFrame":
        """Read each file once. ``amounts``, such as jobs, may stand beside the population."""
        from geomob.io.gis.layers import as_features, read_rows
        from geomob.io.gis.table_features import OwnGeometryError
        from geomob.io.table import Table
        from geomob.io.tessellations import as_tessellation, with_source

        file = existing_file(path)
        table = read_rows(file, self.layer, self.encoding, asked=f"{self.id} {self.where}")
        reading: dict[str, Any] = {"where": self.where, "crs": self.crs, "id": self.id}
        own, of_population = o.given(lon=self.lon, lat=self.lat), dict[str, str]()
        try:
            features = as_features(table, file, **reading, **own)
        except OwnGeometryError:
            if self.population is None:
                raise
            own, of_population = of_population, own
            features = as_features(table, file, **reading)
        counts = self.open_population(self.relevance, **of_population)
        borrowed = [
            name
            for name in amounts.values()
            if counts and counts.table.named([name]) and not Table(features).named([name])
        ]
        further = {option: name for option, name in amounts.items() if name not in borrowed}
        zones = as_tessellation(
            features, file, relevance=self.relevance, id=self.id, where=self.where, **further
        )
        zones = with_source(
            zones, file, relevance=self.relevance, layer=self.layer, encoding=self.encoding,
            **reading, **own,
        )  # fmt: skip
        return inputs.with_population(zones, counts, borrowed)
