"""Find where each row is: in two columns, in one cell, or in its shape."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import shapely

from geomob.compiled import Flags, Floats
from geomob.errors import InputError, require_choice
from geomob.geo.projection import CrsLike, parse_crs, to_degrees
from geomob.geo.sphere import wrap_longitude
from geomob.io.sources.opening import Source
from geomob.io.table import Table, plain_name
from geomob.io.text.values import (
    as_text,
    decimal_mark,
    describe_cell,
    is_missing,
    refuse_cells,
    to_numbers,
)
from geomob.territory.lookup import is_somewhere

BLANK = "with no coordinates, or at exactly (0, 0)"
IMPOSSIBLE = "with coordinates that cannot be on Earth"

_MOST_WILD_FIXES = 20
_NUMBER = r"[-+]?\d+(?:{mark}\d*)?(?:[eE][-+]?\d+)?"
_DECIMAL = _NUMBER.format(mark=r"\.")
_PAIR = r"^(?i:(?:srid=\d+;)?point(?: z)? ?)?[(\[]? ?(?P<a>{0})(?:{1})(?P<b>{0})(?: {0})? ?[)\]]?$"
_PAIRS = (
    _PAIR.format(_DECIMAL, " ?[,;] ?| "),
    _PAIR.format(_NUMBER.format(mark=","), " ?; ?|,? "),
)
_PATH = r"(?i:(?:srid=\d+;)?(?:(?:multi)?linestring|multipoint)[ zm]*)\(|\[ ?[\[(] ?[-+\d]"
_EMPTY_PATH = r"^(\[ ?\]|(?i:[a-z ]*empty))$"
_XY = rf"(?P<a>{_DECIMAL})(?:{{0}})(?P<b>{_DECIMAL})(?:(?:{{0}}){_DECIMAL}){{{{0,2}}}}"
# The first and the last point, in WKT and in a JSON list.
_PATH_ENDS = {
    0: (r"^[^(\[]*[( ]+" + _XY.format(" "), r"^\[ ?[\[(] ?" + _XY.format(" ?, ?")),
    -1: (r"[(,] ?" + _XY.format(" ") + r"[) ]+$", r"[\[(] ?" + _XY.format(" ?, ?") + r"[)\] ]+$"),
}


class Positions(NamedTuple):
    """Reads a chunk's longitudes and latitudes, NaN where a row has none."""

    read: Callable[[Table], tuple[Floats, Floats]]
    description: str
    blank_reason: str = BLANK


class Screen:
    """Lets a rare impossible point be left out, and refuses a file that is full of them."""

    def __init__(self) -> None:
        self._points = self._impossible = self._swappable = 0
        self._example = (0.0, 0.0)

    def __call__(self, lon: Floats, lat: Floats) -> tuple[Floats, Floats, Flags]:
        """Return the points with NaN for the impossible ones, and which those are."""
        is_point = ~np.isnan(lon)
        impossible = is_point & ~((np.abs(lon) <= 360) & (np.abs(lat) <= 90))
        self._points += int(is_point.sum())
        if impossible.any():
            x, y = lon[impossible], lat[impossible]
            self._example = self._example if self._impossible else (x[0], y[0])
            self._impossible += len(x)
            self._swappable += int(np.sum((np.abs(x) <= 90) & (np.abs(y) <= 180)))
            lon = np.where(impossible, np.nan, lon)
        if self._points > 100_000:
            self.require_rare()
        return wrap_longitude(lon), lat, impossible

    def require_rare(self) -> None:
        """Refuse the points so far, if they look swapped or are not in degrees."""
        found = "{:,} of {:,} points cannot be on Earth (first: lon {:.8g}, lat {:.8g}).".format(
            self._impossible, self._points, *self._example
        )
        if self._swappable > max(self._points / 100, self._impossible / 2):
            raise InputError(f"{found} Are longitude and latitude swapped?")
        if 2 * self._impossible >= self._points > 0:
            raise InputError(f"{found} If they are not degrees, give their `crs`: EPSG:32632, say.")


def _in_degrees(x: Floats, y: Floats, crs: CrsLike | None) -> tuple[Floats, Floats]:
    known = is_somewhere(x, y)
    if crs is not None and not parse_crs(crs).equals(4326, ignore_axis_order=True):
        x, y = to_degrees(x, y, parse_crs(crs))
        x = np.where(np.isnan(x), np.inf, x)
    return np.where(known, x, np.nan), y


def from_columns(x: str, y: str, crs: CrsLike | None) -> Positions:
    """Read two columns."""

    def read(chunk: Table) -> tuple[Floats, Floats]:
        mark: str | None = decimal_mark(chunk[x], chunk[y]) or "."
        if crs is not None and not parse_crs(crs).is_geographic:
            mark = chunk.decimal_hint()  # Unlike degrees, 530,123 metres may be thousands.
        return _in_degrees(_axis(chunk[x], mark, "EW"), _axis(chunk[y], mark, "NS"), crs)

    return Positions(read, f"'{x}' and '{y}'")


def _axis(column: pd.Series, mark: str | None, sides: str) -> Floats:
    """Read numbers, which may end in a hemisphere (70.6W) or be scaled as their name says (E7)."""
    try:
        numbers = to_numbers(column, mark)
    except InputError:
        text = as_text(column)
        for side, sign in zip(sides, ("", "-"), strict=True):
            text = pc.replace_substring_regex(text, rf"(?i)^([\d.,]+)[° ]*{side}$", rf"{sign}\1")
        signed = pd.Series(pd.arrays.ArrowExtensionArray(text), column.index, name=column.name)
        return to_numbers(signed, mark)
    scale = re.search("(?:lat|lon|lng|long|itude)e([5-7])$", plain_name(str(column.name)))
    # Fractions are degrees already, whatever the name.
    return numbers / 10 ** int(scale[1]) if scale and not (numbers % 1 > 0).any() else numbers


def from_shapes(crs: CrsLike | None, end: int = 0) -> Positions:
    """Read a layer's points, or the first (0) or last (-1) points of its lines."""

    def read(chunk: Table) -> tuple[Floats, Floats]:
        shapes = chunk.rows.geometry.to_numpy()
        if (shapely.get_dimensions(shapes) == 2).any():
            raise InputError("Records must be points, and trips lines. These are polygons.")
        sizes = shapely.get_num_coordinates(shapes)
        rows = np.where(sizes > 0, np.cumsum(sizes) - (1 if end else sizes), -1)
        x, y = np.vstack([shapely.get_coordinates(shapes), [np.nan, np.nan]])[rows].T
        return _in_degrees(x, y, crs)

    return Positions(read, "the geometry")


def _spelt(cell: object) -> object:
    return str(cell) if isinstance(cell, tuple | list) else cell


def _sample(column: pd.Series) -> list[str]:
    if column.dtype.kind in "iufbmM":
        return []
    column = column.head(2000).map(_spelt) if column.dtype == object else column
    cells = (cell for cell in column.head(2000) if isinstance(cell, str))
    return list(islice((cell for cell in cells if len(cell) > 2 and cell.lower() != "null"), 20))


def holds_pairs(column: pd.Series) -> bool:
    """Say whether a column's cells look like (12.5, 41.9) or POINT (12.5 41.9)."""
    cells = [cell for cell in _sample(column) if not re.match(_EMPTY_PATH, cell)]
    return bool(cells) and all(
        any(re.match(pair, cell) for pair in _PAIRS)
        and not re.fullmatch(r"-?\d+,\d+(?:[eE][-+]?\d+)?|[\d ]+", cell)
        for cell in cells
    )


def holds_paths(column: pd.Series) -> bool:
    """Say whether a column's cells are lines or several points, in WKT or as a JSON list."""
    cells = [cell for cell in _sample(column) if not re.match(_EMPTY_PATH, cell)]
    return bool(cells) and all(re.match(_PATH, cell) for cell in cells)


def _split(column: pd.Series, patterns: Iterable[str]) -> tuple[Floats, Floats]:
    text = as_text(column)
    halves = pc.coalesce(*(pc.extract_regex(text, pattern) for pattern in patterns))
    is_blank = pc.or_(is_missing(text), pc.match_substring_regex(text, _EMPTY_PATH))
    unread = pc.and_not(pc.is_null(halves), is_blank).to_numpy()
    refuse_cells(column, unread, ", which is not a pair of coordinates.")
    a, b = (
        pc.utf8_ltrim(pc.replace_substring(pc.struct_field(halves, half), ",", "."), "+")
        for half in "ab"
    )
    return a.cast(pa.float64()).to_numpy(), b.cast(pa.float64()).to_numpy()


def pair_order(order: str | None, columns: Iterable[pd.Series], crs: CrsLike | None) -> str:
    """Return the order given, or the only one that makes every pair a point on Earth."""
    if order is not None:
        order = re.sub(r"[\W_]", "", order.lower())
        require_choice("order", order, ("lonlat", "latlon"))
        return order
    example = ""
    for column in filter(len, columns):
        example = example or describe_cell(column, 0)
        if any("POINT" in cell.upper() for cell in _sample(column)):
            return "lonlat"
        if crs is None and (only := _only_order(*_split(column, _PAIRS))):
            return only
    raise InputError(
        f"{example}, and the pairs make sense either way round. Give their `order`: lonlat "
        f"or latlon."
    )


def _only_order(a: Floats, b: Floats) -> str | None:
    """Return the order that many points demand. A wild fix or a placeholder settles nothing."""
    points = np.unique((a + 1j * b)[is_somewhere(a, b)])
    a, b = np.abs(points.real), np.abs(points.imag)
    counts = {
        order: np.sum((lon > 90) & (lon <= 180) & (lat <= 90))
        for order, lon, lat in (("lonlat", a, b), ("latlon", b, a))
    }
    demanded = [order for order, count in counts.items() if count > len(points) / 100]
    if len(demanded) == 1 and counts[demanded[0]] > min(len(points) / 2, _MOST_WILD_FIXES):
        return demanded[0]
    return None


def from_pairs(names: Sequence[str], source: Source) -> list[Positions]:
    """Read columns of pairs, which are all in one order."""
    cells = (chunk[name] for chunk in source.chunks() for name in names)
    order = pair_order(source.options["order"], cells, source.options["crs"])
    return [from_cells(name, order, source.options["crs"]) for name in names]


def from_cells(name: str, order: str, crs: CrsLike | None, end: int | None = None) -> Positions:
    """Read a column of pairs, or the first (0) or last (-1) points of a column of paths."""

    def read(chunk: Table) -> tuple[Floats, Floats]:
        a, b = _split(chunk[name], _PAIRS if end is None else _PATH_ENDS[end])
        return _in_degrees(a, b, crs) if order == "lonlat" else _in_degrees(b, a, crs)

    return Positions(read, f"'{name}' as ({order[:3]}, {order[3:]})")
