"""Read Parquet, whole or in chunks, with its ids and times exact and any shapes as geometry."""

import json
from collections.abc import Iterator
from pathlib import Path

import geopandas as gpd
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from pyproj import CRS
from pyproj.exceptions import CRSError

from geomob.errors import InputError
from geomob.files import VERSION_KEY, require_known_version
from geomob.frames import EXTENSION_NAME, from_arrow
from geomob.io.gis.layer_ids import exact_ids
from geomob.io.table import Table

_ROWS_PER_CHUNK = 1_000_000


def parquet_metadata(file: Path) -> dict[str, str]:
    """Return a Parquet file's metadata, refusing a file from a later geomob."""
    try:
        stored = pq.read_schema(file).metadata or {}
    except (pa.ArrowInvalid, OSError):
        raise InputError(f"{file.name} is not a whole Parquet file.") from None
    metadata = {key.decode(): value.decode(errors="replace") for key, value in stored.items()}
    version = json.loads(metadata.get("PANDAS_ATTRS", "{}")).get(VERSION_KEY, 0)
    require_known_version(int(metadata.get(VERSION_KEY, version)), file)
    return metadata


def read_parquet(file: Path) -> Table:
    """Read a whole table or layer."""
    table = gpd.read_parquet(file) if "geo" in parquet_metadata(file) else _without_geo_key(file)
    whole = [field.name for field in pq.read_schema(file) if pa.types.is_integer(field.type)]
    rows = Table.of(table).rows
    return Table(exact_ids(rows, whole, lambda name: pq.read_table(file, columns=[name])[0]))


def _without_geo_key(file: Path) -> pd.DataFrame:
    """Read a plain table, or a layer whose columns say themselves that they are geometry."""
    with pq.ParquetFile(file) as stored:
        head = from_arrow(_with_shapes_marked(stored.schema_arrow.empty_table(), stored))
        if isinstance(head, gpd.GeoDataFrame):
            return from_arrow(_with_shapes_marked(stored.read(), stored))
    return pd.read_parquet(file)


def parquet_chunks(file: Path) -> Iterator[Table]:
    """Yield at least one chunk, indexed by row number."""
    if "geo" in parquet_metadata(file):
        yield read_parquet(file)
        return
    row = 0
    try:
        # Buffering ahead would keep the whole file in memory.
        with pq.ParquetFile(file, pre_buffer=False, coerce_int96_timestamp_unit="us") as stored:
            # Spark's old type of time says no zone, but is always UTC.
            in_utc = {column.name for column in stored.schema if column.physical_type == "INT96"}
            batches = stored.iter_batches(_ROWS_PER_CHUNK)
            for batch in batches if stored.metadata.num_rows else [stored.read()]:
                chunk = from_arrow(_with_shapes_marked(_in_utc(pa.table(batch), in_utc), stored))
                yield Table(chunk.set_axis(pd.RangeIndex(row, row := row + len(chunk))))
    except (pa.ArrowInvalid, OSError):
        raise InputError(f"{file.name} is not a whole Parquet file.") from None


def _in_utc(table: pa.Table, names: set[str]) -> pa.Table:
    in_utc = pa.timestamp("us", "UTC")
    return table.cast(
        pa.schema(own.with_type(in_utc) if own.name in names else own for own in table.schema)
    )


def _with_shapes_marked(table: pa.Table, stored: pq.ParquetFile) -> pa.Table:
    """Label a file's columns of GEOMETRY or GEOGRAPHY, which need no GeoParquet, as GeoArrow."""
    for column in stored.schema:
        kind = column.logical_type  # whose `type` is UNKNOWN in pyarrow 21
        if str(kind).startswith(("Geometry", "Geography")) and column.path == column.name:
            crs = _crs(json.loads(kind.to_json()).get("crs"), stored)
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
