"""Bring whole numbers and bytes into pandas, which would lose ids of either kind."""

import pandas as pd
import pyarrow as pa


def exact_series(column: pa.Array | pa.ChunkedArray) -> pd.Series:
    """Convert a column. Beside a null, pandas makes floats of integers and drops last digits."""
    if not (pa.types.is_integer(column.type) and column.null_count):
        return column.to_pandas()
    nullable = pd.UInt64Dtype() if column.type == pa.uint64() else pd.Int64Dtype()
    return column.to_pandas(types_mapper=lambda _: nullable)


def bytes_as_hex(column: pd.Series) -> pd.Series:
    """Spell a column of bytes as text, and return any other as it is."""
    if column.dtype == object and pd.api.types.infer_dtype(column) == "bytes":
        return column.map(bytes.hex, na_action="ignore")
    return column
