"""Read a Parquet file in chunks, with its ids and times exact."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from geomob.errors import InputError
from geomob.frames import from_arrow
from geomob.io.gis.layers import parquet_metadata, read_rows
from geomob.io.gis.native_geometry import with_geometry_marked
from geomob.io.table import Table

_ROWS_PER_CHUNK = 1_000_000


def parquet_chunks(file: Path) -> Iterator[Table]:
    """Yield at least one chunk, indexed by row number."""
    if "geo" in parquet_metadata(file):
        yield read_rows(file, None, None)
        return
    row = 0
    try:
        # Buffering ahead would keep the whole file in memory.
        with pq.ParquetFile(file, pre_buffer=False, coerce_int96_timestamp_unit="us") as stored:
            # Spark's old type of time says no zone, but is always UTC.
            in_utc = {column.name for column in stored.schema if column.physical_type == "INT96"}
            batches = stored.iter_batches(_ROWS_PER_CHUNK)
            for batch in batches if stored.metadata.num_rows else [stored.read()]:
                chunk = from_arrow(with_geometry_marked(_in_utc(pa.table(batch), in_utc), stored))
                yield Table(chunk.set_axis(pd.RangeIndex(row, row := row + len(chunk))))
    except (pa.ArrowInvalid, OSError):
        raise InputError(f"{file.name} is not a whole Parquet file.") from None


def _in_utc(table: pa.Table, names: set[str]) -> pa.Table:
    in_utc = pa.timestamp("us", "UTC")
    return table.cast(
        pa.schema(own.with_type(in_utc) if own.name in names else own for own in table.schema)
    )
