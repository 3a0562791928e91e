"""Find where each record is: in two columns, in a pair within one cell, or in a second table."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from geomob.compiled import Floats
from geomob.errors import InputError, require_choice
from geomob.geo.projection import parse_crs, to_degrees
from geomob.geo.sphere import wrap_longitude
from geomob.io.layers import read_layer
from geomob.io.tables import (
    LAT_NAMES,
    LON_NAMES,
    Column,
    find_column,
    is_table,
    read_table,
    require_column,
)
from geomob.io.values import as_text, decimal_mark, describe_cell, id_text, is_missing, to_numbers
from geomob.territory.tessellation import Territory, check_degrees

LOCATION_NAMES = tuple(
    place + suffix
    for place in ("location", "loc", "venue", "tower", "cell", "antenna", "site", "place", "poi")
    for suffix in ("", "_id")
)

_NUMBER = r"[-+]?\d+(?:{mark}\d*)?(?:[eE][-+]?\d+)?"
_PAIR = r"^(?i:point(?: z)? ?)?[(\[]? ?(?P<a>{0})(?:{1})(?P<b>{0})(?: {0})? ?[)\]]?$"
_PAIRS = (
    _PAIR.format(_NUMBER.format(mark=r"\."), " ?[,;] ?| "),
    _PAIR.format(_NUMBER.format(mark=","), " ?; ?|,? "),
)


class Positions(NamedTuple):
    """Reads a chunk's longitudes and latitudes, NaN where a record has none."""

    read: Callable[[pd.DataFrame], tuple[Floats, Floats]]
    description: str
    blank_reason: str = "with no coordinates, or at exactly (0, 0)"


def _in_degrees(x: Floats, y: Floats, crs: Any) -> tuple[Floats, Floats]:
    known = np.isfinite(x + y) & ((x != 0) | (y != 0))
    if crs is not None:
        x, y = to_degrees(x, y, parse_crs(crs))
    check_degrees(*((x, y) if known.all() else (x[known], y[known])))
    return np.where(known, wrap_longitude(np.where(known, x, 0)), np.nan), y


def from_columns(x: str, y: str, crs: Any) -> Positions:
    """Read two columns."""

    def read(chunk: pd.DataFrame) -> tuple[Floats, Floats]:
        mark = decimal_mark(chunk[x], chunk[y]) or "."
        return _in_degrees(to_numbers(chunk[x], mark), to_numbers(chunk[y], mark), crs)

    return Positions(read, f"'{x}' and '{y}'")


def holds_pairs(column: pd.Series) -> bool:
    """Say whether a column's cells look like (12.5, 41.9) or POINT (12.5 41.9)."""
    if column.dtype.kind in "iufbmM":
        return False
    cells = [cell for cell in column.head(20).dropna().astype(str) if cell]
    return bool(cells) and all(
        any(re.match(pair, cell) for pair in _PAIRS) and not re.fullmatch(r"-?\d+,\d+|[\d ]+", cell)
        for cell in cells
    )


def _split_pairs(column: pd.Series) -> tuple[Floats, Floats]:
    text = as_text(column)
    halves = pc.coalesce(*(pc.extract_regex(text, pair) for pair in _PAIRS))
    unread = pc.and_not(pc.is_null(halves), is_missing(text)).to_numpy()
    if unread.any():
        raise InputError(
            f"{describe_cell(column, unread.argmax())}, which is not a pair of coordinates."
        )
    a, b = (
        pc.utf8_ltrim(pc.replace_substring(pc.struct_field(halves, half), ",", "."), "+")
        for half in "ab"
    )
    return a.cast(pa.float64()).to_numpy(), b.cast(pa.float64()).to_numpy()


def pair_order(order: str | None, columns: Iterable[pd.Series], crs: Any) -> str:
    """Return the order given, or the only one that makes every pair a point on Earth."""
    if order is not None:
        order = re.sub(r"[\W_]", "", order.lower())
        require_choice("order", order, ("lonlat", "latlon"))
        return order
    example = ""
    for column in columns:
        example = example or describe_cell(column, 0)
        if column.head(20).astype(str).str.upper().str.startswith("POINT").any():
            return "lonlat"
        first, second = (np.abs(half) > 90 for half in _split_pairs(column))
        if crs is None and first.any() != second.any():
            return "lonlat" if first.any() else "latlon"
    raise InputError(
        f"{example}, and the pairs make sense either way round. Give their `order`: lonlat "
        f"or latlon."
    )


def from_pairs(name: str, order: str, crs: Any) -> Positions:
    """Read a column of pairs."""

    def read(chunk: pd.DataFrame) -> tuple[Floats, Floats]:
        a, b = _split_pairs(chunk[name])
        return _in_degrees(a, b, crs) if order == "lonlat" else _in_degrees(b, a, crs)

    return Positions(read, f"'{name}' as ({order[:3]}, {order[3:]})")


def from_lookup(name: str, places: pd.DataFrame) -> Positions:
    """Look a column's ids up in a table from ``read_locations``."""
    lon, lat = (np.append(places[axis], np.nan) for axis in ("lon", "lat"))
    ids = pa.array(places.index.to_list(), pa.string())

    def read(chunk: pd.DataFrame) -> tuple[Floats, Floats]:
        rows = pc.fill_null(pc.index_in(id_text(chunk[name]), ids), -1).to_numpy()
        return lon[rows], lat[rows]

    return Positions(read, "the second table", f"whose '{name}' has no coordinates in `locations`")


def read_locations(
    file: Path,
    key: str,
    id: Column | None,
    lon: Column | None,
    lat: Column | None,
    crs: Any,
    encoding: str | None,
) -> pd.DataFrame:
    """Read the coordinates of towers or venues, indexed by their ids as text."""
    if is_table(file):
        table = read_table(file, encoding)
        axes = (
            require_column(table, lon, "lon", LON_NAMES),
            require_column(table, lat, "lat", LAT_NAMES),
        )
        x, y = from_columns(*axes, crs).read(table)
        others = [name for name in table if name not in axes]
    else:
        table = read_layer(file, crs=crs, encoding=encoding, lon=lon, lat=lat)
        table = table[~(table.geometry.isna() | table.is_empty)]
        x, y = Territory(table[["geometry"]]).anchors
        others = list(table.columns.drop("geometry"))
    same_name = [] if key.isdecimal() else [key]
    name = find_column(table, id, "location_id", same_name) or (
        others[0] if len(others) == 1 else None
    )
    name = name or require_column(table, None, "location_id", (*LOCATION_NAMES, "id", "zone"))
    places = pd.DataFrame({"id": id_text(table[name]).to_pandas(), "lon": x, "lat": y})
    places = places[places["id"] != ""].dropna().drop_duplicates().set_index("id")
    if not places.index.is_unique:
        raise InputError(
            f"{file.name} puts '{name}' {places.index[places.index.duplicated()][0]} at more than "
            f"one point. "
            "Keep one row for each id."
        )
    return places
