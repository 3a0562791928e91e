"""Find the columns that say where each visit is."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from geomob.compiled import Flags, Floats
from geomob.errors import InputError, listing
from geomob.io.columns import positions
from geomob.io.columns.locations import from_lookup, read_locations
from geomob.io.columns.people import Ids, is_blank
from geomob.io.options import Reading
from geomob.io.sources.opening import Source
from geomob.io.table import Table
from geomob.io.text.ids import are_digits
from geomob.io.text.values import MISSING
from geomob.records.column_names import LAT_NAMES, LOCATION_NAMES, LON_NAMES
from geomob.records.locating import point_ids
from geomob.records.other_names import share_astray

_NO_NUMBERS = (-1, -9, -99, -999, -9999)
_PLACEHOLDERS = pa.array([*MISSING, *map(str, _NO_NUMBERS), "unknown", "missing", "undefined", "?"])
_HEMISPHERES = (
    ("ew", "lon_dir", "lon_hemisphere", "longitude_ref"),
    ("ns", "lat_dir", "lat_hemisphere", "latitude_ref"),
)


class Place(NamedTuple):
    """Where visits are: their points, and the column of their ids if there is one."""

    points: positions.Positions
    ids: str | None


def find_place(source: Source, options: Reading) -> Place:
    """Find each record's point, in its own row or in the table of ``locations``."""
    head = source.head
    if options.locations is not None:
        options.refuse("coordinates order", "the coordinates come from `locations`")
        name = head.require("location", options.location, LOCATION_NAMES)
        places = read_locations(options.locations, name, options)
        return Place(from_lookup(name, places), name)
    options.refuse("location_id", "it names a column of `locations`")
    pairs = [name for name in head if positions.holds_pairs(head[name])]
    points = _find_points(source, options, pairs)
    others = head.without(*pairs)
    return Place(points, _find_ids(others, options, *points.read(source.first_rows)))


def _find_points(source: Source, options: Reading, pairs: list[str]) -> positions.Positions:
    """Take what the user chose, or else the shapes, two usual columns, or a column of pairs."""
    head = source.head
    if options.coordinates is not None:
        name = head.resolve("coordinates", options.coordinates)
        options.refuse("lon lat", "`coordinates` gives the points")
        return _in_cells(name, source, options)
    if options.given("lon lat"):
        return _in_columns(head, options)
    if source.geometry is not None:
        options.refuse("order", "a layer's points have their own")
        return positions.from_shapes(source.crs(options.crs))
    if head.named(LON_NAMES):
        return _in_columns(head, options)
    if len(pairs) > 1:
        raise InputError(
            f"{listing(pairs)} each hold pairs. Choose `coordinates`, or `origin` and "
            "`destination`."
        )
    if pairs:
        return _in_cells(pairs[0], source, options)
    if head.find("location", options.location, LOCATION_NAMES):
        raise InputError(
            "The records have no coordinates. Give `lon` and `lat`, or a table of `locations`."
        )
    return _in_columns(head, options)  # which asks for `lon`


def _in_cells(name: str, source: Source, options: Reading) -> positions.Positions:
    cells = (chunk[name] for chunk in source.chunks())
    order = positions.pair_order(options.order, cells, options.crs)
    return positions.from_cells(name, order, options.crs)


def _in_columns(head: Table, options: Reading) -> positions.Positions:
    options.refuse("order", "no column holds pairs of coordinates")
    lon = head.require("lon", options.lon, LON_NAMES)
    lat = head.require("lat", options.lat, LAT_NAMES)
    return _in_hemispheres(positions.from_columns(lon, lat, options.crs), head)


def _in_hemispheres(points: positions.Positions, head: Table) -> positions.Positions:
    """Heed the columns of E or W, and of N or S, that some loggers write in place of a sign."""
    east, north = (head.named(names) for names in _HEMISPHERES)
    if not (east and north):
        return points

    def read(chunk: Table) -> tuple[Floats, Floats]:
        lon, lat = (
            np.where(chunk[name].isin([side, side.lower()]), -np.abs(degrees), degrees)
            for degrees, name, side in zip(
                points.read(chunk), (east[0], north[0]), "WS", strict=True
            )
        )
        return lon, lat

    return points._replace(read=read, description=f"{points.description}, with their hemispheres")


def _find_ids(head: Table, options: Reading, lon: Floats, lat: Floats) -> str | None:
    chosen = options.location
    if head.is_none(chosen):
        return None
    name = head.find("location", chosen, LOCATION_NAMES)
    if name is None or chosen is not None or not len(head):
        return name
    ids = head.ids(name)
    named = ~_is_unnamed(ids, lon, lat)
    if not named.any():
        return None
    if share_astray(ids.to_pandas()[named], lon[named], lat[named]) > 0.1:
        raise InputError(
            f"'{name}' looks like the location, but rows that share one lie kilometres apart. "
            f"Set `location` to {name} to use it anyway, or to none."
        )
    return name


def _is_unnamed(ids: Ids, lon: Floats, lat: Floats) -> Flags:
    """Mark blank ids, and those such as NA, unknown or -1 that stand at more than one point."""
    unnamed = is_blank(ids)
    if not pa.types.is_string(ids.type):
        may_be_blank = pc.is_in(ids, pa.array(_NO_NUMBERS, ids.type))
    elif are_digits(ids):
        return unnamed
    else:
        may_be_blank = pc.is_in(pc.ascii_lower(ids), _PLACEHOLDERS)
    rows = np.flatnonzero(may_be_blank.to_numpy(zero_copy_only=False) & ~np.isnan(lon))
    points = pd.Series(lon[rows] + 1j * lat[rows])
    is_spread = (
        points.groupby(ids.take(rows).to_numpy(zero_copy_only=False)).transform("nunique") > 1
    )
    return unnamed | np.isin(np.arange(len(ids)), rows[is_spread.to_numpy(bool)])


def or_own_points(ids: Ids, lon: Floats, lat: Floats) -> tuple[Ids, Flags]:
    """Give each point that has no id one of its own, below zero, and say which those are."""
    unnamed = _is_unnamed(ids, lon, lat) & ~np.isnan(lon)
    if not unnamed.any():
        return ids, unnamed
    own = -1 - point_ids(np.where(unnamed, lon, 0), np.where(unnamed, lat, 0))
    return pc.if_else(unnamed, pa.array(own).cast(ids.type), ids), unnamed
