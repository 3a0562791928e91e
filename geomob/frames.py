"""Take a table from polars, pyarrow or DuckDB wherever a pandas frame is taken."""

from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeVar

import geopandas as gpd
import numpy as np
import pandas as pd
import pyarrow as pa

EXTENSION_NAME = b"ARROW:extension:name"

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def takes_arrow(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Hand a function a pandas frame in place of each table of another library."""

    @wraps(function)
    def converting(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        return function(*map(as_pandas, args), **{k: as_pandas(v) for k, v in kwargs.items()})

    return converting


def as_pandas(given: Any) -> Any:
    """Convert a table that offers Arrow's stream interface, and return anything else as it is."""
    if type(given).__module__.startswith("polars.") and hasattr(given, "collect"):
        given = given.collect()  # A LazyFrame offers none.
    if isinstance(given, pd.DataFrame | pd.Series) or not hasattr(given, "__arrow_c_stream__"):
        return given
    try:
        stream = pa.RecordBatchReader.from_stream(given)
    except pa.ArrowInvalid:  # A lone column offers it too.
        return given
    return from_arrow(stream.read_all())


def from_arrow(table: pa.Table) -> pd.DataFrame:
    """Convert a table, with its ids exact and its GeoArrow shapes as the geometry."""
    shapes = [field.name for field in table.schema if _holds_shapes(field)]
    columns = {
        name: gpd.GeoDataFrame.from_arrow(table.select([name])).geometry
        if name in shapes
        else exact_series(table[name])
        for name in table.column_names
    }
    usual = [name for name in shapes if len(shapes) == 1 or name.lower() in ("geometry", "geom")]
    if usual:
        return gpd.GeoDataFrame(columns, geometry=usual[0])
    # None of several is the row's own. They may be the ends of a trip, which are read from text.
    for name in shapes:
        own = columns[name]
        columns[name] = (own.to_crs(4326) if own.crs else own).to_wkt(rounding_precision=-1)
    return pd.DataFrame(columns, copy=False)


def _holds_shapes(field: pa.Field) -> bool:
    stored = (field.metadata or {}).get(EXTENSION_NAME, b"").decode()
    name = getattr(field.type, "extension_name", stored)
    return name.startswith("geoarrow.") and name not in ("geoarrow.wkt", "geoarrow.box")


def exact_series(column: pa.Array | pa.ChunkedArray) -> pd.Series:
    """Convert a column. Beside a null, pandas makes floats of integers and drops last digits."""
    if pa.types.is_dictionary(column.type):
        # polars keeps text as views, which Arrow cannot take rows from.
        values = column.type.value_type
        values = pa.large_string() if pa.types.is_string_view(values) else values
        column = column.cast(pa.dictionary(column.type.index_type, values)).cast(values)
    if column.type == pa.month_day_nano_interval():
        return _intervals(column)
    if not (pa.types.is_integer(column.type) and column.null_count):
        return column.to_pandas()
    nullable = pd.UInt64Dtype() if column.type == pa.uint64() else pd.Int64Dtype()
    return column.to_pandas(types_mapper=lambda _: nullable)


def _intervals(column: pa.Array | pa.ChunkedArray) -> pd.Series:
    """Make DuckDB's intervals spans of time, unless they count months, whose length varies."""
    whole = pa.chunked_array(column).combine_chunks()
    layout = np.dtype([("months", "i4"), ("days", "i4"), ("rest", "m8[ns]")])
    parts = np.frombuffer(whole.buffers()[1] or b"", layout)[whole.offset :][: len(whole)]
    known = whole.is_valid().to_numpy(zero_copy_only=False)
    if parts["months"][known].any():
        return column.to_pandas()
    spans = parts["days"].astype("m8[D]") + parts["rest"].astype("m8[us]")
    return pd.Series(spans).where(known)
