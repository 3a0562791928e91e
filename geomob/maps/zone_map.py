"""Write a tessellation."""

import json
from pathlib import Path

import geopandas as gpd
import pandas as pd
import shapely

from geomob.files import FORMAT_VERSION, AnyPath, check_output, staged
from geomob.io.gis.geopackage import GeoPackage, storable
from geomob.io.gis.layers import VERSION_KEY
from geomob.maps.layers import write_zones, zone_table
from geomob.territory.tessellation import Territory

TESSELLATION_FORMATS = (".gpkg", ".parquet", ".geojson")


def write_tessellation(
    path: AnyPath, tessellation: gpd.GeoDataFrame, *, overwrite: bool = False
) -> None:
    """Write zones so that ``read_tessellation`` restores their ids and relevance by itself.

    Parameters
    ----------
    path : path
        A ``.gpkg`` (shaded by relevance in QGIS), ``.parquet`` or ``.geojson`` file. GeoJSON is
        always in WGS 84, and the others keep the CRS.
    tessellation : GeoDataFrame
        Zones or places. Their ids become the column ``zone``.
    overwrite : bool
        Whether an existing file may be replaced. The tessellation's own file never is.

    Examples
    --------
    >>> geomob.write_tessellation("zones.gpkg", zones)
    >>> len(geomob.read_tessellation("zones.gpkg"))
    273
    """
    territory = Territory(tessellation)
    check_output(path, overwrite=overwrite, formats=TESSELLATION_FORMATS)
    with staged(path, overwrite=overwrite, inputs=[tessellation.attrs.get("source")]) as draft:
        if draft.suffix == ".gpkg":
            package = GeoPackage(draft, territory.crs)
            write_zones(package, territory, None, "relevance", "Zones and their relevance.")
            package.finish()
            return
        table = storable(zone_table(territory, None))
        if draft.suffix == ".geojson":
            _write_geojson(draft, table, territory)
            return
        zones = gpd.GeoDataFrame(table, geometry=tessellation.geometry.array)
        zones.attrs = {VERSION_KEY: FORMAT_VERSION}
        zones.to_parquet(draft)


def _write_geojson(file: Path, table: pd.DataFrame, territory: Territory) -> None:
    """Follow RFC 7946: WGS 84 degrees, cut at 180°, with outer rings anticlockwise."""
    zones = gpd.GeoDataFrame(table, geometry=shapely.orient_polygons(territory.shapes))
    collection = {"name": "zones"} | zones.to_geo_dict(drop_id=True)
    file.write_text(json.dumps(collection, ensure_ascii=False, default=str), encoding="utf-8")
