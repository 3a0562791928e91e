"""Make features of a table's rows, from two coordinate columns or from one of WKT."""

from collections.abc import Collection

import geopandas as gpd
import numpy as np
import pandas as pd
import pyarrow.compute as pc
import shapely
from pyproj import CRS

from geomob.compiled import Array
from geomob.errors import InputError, listing
from geomob.geo.projection import WGS84
from geomob.io.table import Table
from geomob.io.text.ids import to_ids, to_natural_type
from geomob.io.text.values import as_text, decimal_mark, describe_cell, to_numbers
from geomob.options import Column
from geomob.records.column_names import LAT_NAMES, LON_NAMES

_WKT = r"(?i)\s*((MULTI|CURVE)?(POINT|LINESTRING|POLYGON|SURFACE)|GEOMETRYCOLLECTION)[ ZM]*\("
_WKT_NAMES = ("wkt", "wkt_geom", "geometry", "geom", "the_geom")


class OwnGeometryError(InputError):
    """`lon` or `lat` was given for a file whose features have a geometry already."""


def has_positions(table: Table) -> bool:
    """Say whether a table has WKT, or coordinate columns with the usual names."""
    return bool(
        _wkt_column(table)
        or (table.find("lon", usual=LON_NAMES) and table.find("lat", usual=LAT_NAMES))
    )


def features_from_table(
    table: Table,
    lon: Column | None,
    lat: Column | None,
    crs: CRS | None,
    ids: Collection[str],
) -> gpd.GeoDataFrame:
    """Give a table its geometry, and its columns their natural types. ``ids`` stay exact."""
    wkt = _wkt_column(table)
    if wkt and lon is None and lat is None:
        shapes = _parsed_wkt(table[wkt])
        typed = with_natural_types(table.without(wkt), None, ids)
        # The geometry takes the column's place, so that the others keep their positions.
        typed = typed.rename(columns={"geometry": "geometry_input"})
        typed.insert(min(list(table).index(wkt), typed.shape[1]), "geometry", shapes)
        return gpd.GeoDataFrame(typed, crs=crs or WGS84)
    try:
        x_name = table.require("lon", lon, LON_NAMES)
        y_name = table.require("lat", lat, LAT_NAMES)
    except InputError as error:
        if wkt:
            raise OwnGeometryError(f"{error} Leave out `lon` and `lat` to read '{wkt}'.") from None
        raise
    decimal = decimal_mark(table[x_name], table[y_name])
    x, y = (to_numbers(table[name], decimal or ".") for name in (x_name, y_name))
    typed = with_natural_types(
        table.with_rows(table.rows.assign(**{x_name: x, y_name: y})), decimal, ids
    )
    points = gpd.points_from_xy(x, y)
    points[np.isnan(x + y)] = None
    return gpd.GeoDataFrame(typed, geometry=points, crs=crs or WGS84)


def with_natural_types(
    table: Table, decimal: str | None, ids: Collection[str] = ()
) -> pd.DataFrame:
    """Make numbers of a text file's columns that hold them, and number the rows from 0."""
    typed, decimal = table.rows.copy(), table.decimal_hint(decimal)
    untyped = [name for name in table if table.form and table[name].dtype.kind != "f"]
    for name in untyped:
        if name in ids:
            typed[name] = to_ids(table.ids(name).to_pandas()).array
        else:
            typed[name] = to_natural_type(table[name], decimal)
    typed = typed.drop(columns=[n for n in typed if str(n).isdecimal() and typed[n].isna().all()])
    return typed.reset_index(drop=True)


def _wkt_column(table: Table) -> str | None:
    textual = [name for name in table if table[name].dtype.kind not in "iufbmM"]
    found = [name for name in textual if table[name].head(1000).astype(str).str.match(_WKT).any()]
    if len(found) > 1:
        usual = next((n for usual in _WKT_NAMES for n in found if n.lower() == usual), None)
        if usual is None:
            raise InputError(f"{listing(found)} all hold WKT. Name the one to use 'WKT'.")
        return usual
    return found[0] if found else None


def _parsed_wkt(column: pd.Series) -> Array:
    text = as_text(column)
    # Any other cell, such as the label of a total, is a feature with no geometry.
    cells = pc.if_else(pc.match_substring_regex(text, f"^{_WKT}"), text, None).to_numpy()
    try:
        shapes = shapely.from_wkt(cells, on_invalid="fix")
    except NotImplementedError:
        raise InputError(f"'{column.name}' holds curves. Save it as a GeoPackage.") from None
    unread = shapely.is_missing(shapes) & pd.notna(cells)
    if unread.any():
        cell = describe_cell(column.astype("string").str[:40], unread.argmax())
        raise InputError(
            f"{cell}, which begins WKT that is broken. Spreadsheets cut long cells short, so "
            "export the layer again."
        )
    return shapely.force_2d(shapes)
