"""Write a tessellation."""

import json
from io import BytesIO
from pathlib import Path

import geopandas as gpd
import pyarrow.parquet as pq
import shapely

from geomob.errors import counted
from geomob.files import VERSION_MARK, AnyPath, check_output, source_of, staged
from geomob.io.gis.geopackage import storable
from geomob.maps.layers import MapFile, zone_table
from geomob.notices import Notices
from geomob.resources import stage
from geomob.territory.territory import Territory, Zones, territory_of
from geomob.written import Written

TESSELLATION_FORMATS = (".gpkg", ".parquet", ".geojson")


@stage("Writing the zones")
def write_tessellation(path: AnyPath, tessellation: Zones, *, overwrite: bool = False) -> Written:
    """Write zones so that ``read_tessellation`` restores their ids and relevance by itself.

    Parameters
    ----------
    path : path
        A ``.gpkg`` (shaded by relevance in QGIS), ``.parquet`` or ``.geojson`` file. GeoJSON is
        always in WGS 84, and the others keep the CRS.
    tessellation : GeoDataFrame or Region
        Zones or places. Their ids become the column ``zone``.
    overwrite : bool
        Whether an existing file may be replaced. The tessellation's own file never is.

    Returns
    -------
    Written
        The ``path``, and what it holds.

    Examples
    --------
    >>> print(geomob.write_tessellation("zones.gpkg", zones))
    Wrote zones.gpkg: 273 zones.
    >>> len(geomob.read_tessellation("zones.gpkg"))
    273
    """
    territory = territory_of(tessellation)
    file = check_output(path, overwrite=overwrite, formats=TESSELLATION_FORMATS)
    notices = Notices().including(territory.frame.attrs)
    with staged(path, overwrite=overwrite, inputs=[source_of(tessellation)]) as draft:
        if draft.suffix == ".gpkg":
            package = MapFile(draft, territory)
            package.add_shaded_zones(None, "relevance", "Zones and their relevance.")
            package.finish()
        else:
            _write_table(draft, territory, VERSION_MARK | notices.metadata())
    return Written(file, counted(len(territory), "zone"), notices.sentences())


def _write_table(file: Path, territory: Territory, metadata: dict[str, str]) -> None:
    table = storable(zone_table(territory, None))
    if file.suffix == ".parquet":
        zones = gpd.GeoDataFrame(table, geometry=territory.frame.geometry.array)
        zones.to_parquet(plain := BytesIO())
        stored = pq.read_table(plain)  # geopandas takes no metadata of ours.
        marks = stored.schema.metadata | metadata
        pq.write_table(stored.replace_schema_metadata(marks), file)
    else:
        # Follow RFC 7946: WGS 84 degrees, cut at 180°, with outer rings anticlockwise.
        zones = gpd.GeoDataFrame(table, geometry=shapely.orient_polygons(territory.shapes))
        collection = {"name": "zones"} | metadata | zones.to_geo_dict(drop_id=True)
        file.write_text(json.dumps(collection, ensure_ascii=False, default=str), encoding="utf-8")
