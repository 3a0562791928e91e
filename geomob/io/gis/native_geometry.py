"""Read Parquet's own types of geometry, which need no GeoParquet metadata."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
from pyproj import CRS
from pyproj.exceptions import CRSError

from geomob.frames import EXTENSION_NAME


def with_geometry_marked(table: pa.Table, stored: pq.ParquetFile) -> pa.Table:
    """Label a file's columns of GEOMETRY or GEOGRAPHY as GeoArrow, for ``from_arrow``."""
    for column in stored.schema:
        if column.logical_type.type in ("GEOMETRY", "GEOGRAPHY") and column.path == column.name:
            crs = _crs(json.loads(column.logical_type.to_json()).get("crs"), stored)
            about = json.dumps({"crs": crs.to_json_dict()} if crs else {})
            labels = {EXTENSION_NAME: "geoarrow.wkb", b"ARROW:extension:metadata": about}
            at = table.schema.get_field_index(column.name)
            table = table.set_column(at, table.field(at).with_metadata(labels), table[at])
    return table


def _crs(stated: str | None, stored: pq.ParquetFile) -> CRS | None:
    """Return the CRS in any form that the format allows, or None if the user must give it."""
    kind, _, name = (stated := stated or "OGC:CRS84").partition(":")
    if kind == "projjson":
        stated = (stored.metadata.metadata or {}).get(name.encode(), b"").decode()
    try:
        return CRS(f"EPSG:{name}" if kind == "srid" else stated)
    except CRSError:
        return None
