"""Work out which column of a table of visits says where, and which say when."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from geomob.compiled import Floats
from geomob.errors import InputError, listing
from geomob.files import existing_file
from geomob.geo.sphere import haversine_km
from geomob.io.records import positions
from geomob.io.records.clocks import Clock, find_date_as_time, find_moment, find_plain_time
from geomob.io.records.people import Ids, is_blank
from geomob.io.sources.opening import Source
from geomob.io.sources.options import Reading
from geomob.io.text.tables import (
    LAT_NAMES,
    LON_NAMES,
    columns_named,
    find_column,
    is_none,
    require_column,
)
from geomob.io.text.values import id_text, is_missing
from geomob.records.locating import point_ids

_ARRIVING = ("start", "started", "begin", "arrival", "arrive", "arrived", "entry")
_LEAVING = (
    "end", "ended", "finish", "finished", "stop", "departure", "depart", "departed", "leave",
    "leaving", "left", "exit", "checkout",
)  # fmt: skip
_HEMISPHERES = (
    ("ew", "lon_dir", "lon_hemisphere", "longitude_ref"),
    ("ns", "lat_dir", "lat_hemisphere", "latitude_ref"),
)


class Place(NamedTuple):
    """Where visits are: their points, and the column of their ids if there is one."""

    points: positions.Positions
    ids: str | None


def find_stay_clocks(source: Source, options: Reading) -> tuple[Clock, Clock | None]:
    """Return when each visit begins, and when it ends if the table says."""
    head = source.head
    name = find_plain_time(head, options) or find_moment(head, "time", _ARRIVING)
    name = name or find_date_as_time(head, options) or require_column(head, None, "time", ["start"])
    arrival = Clock(source, options, name)
    if is_none(options.departure, head):
        return arrival, None
    leaving = find_column(head, options.departure, "departure", [])
    leaving = leaving or find_moment(
        head.drop(columns=list(arrival.columns)), "departure", _LEAVING
    )
    return arrival, Clock(source, options, leaving, arrival) if leaving else None


def find_place(source: Source, options: Reading) -> Place:
    """Find each record's point, in its own row or in the table of ``locations``."""
    head = source.head
    if options.locations is not None:
        options.refuse("coordinates order", "the coordinates come from `locations`")
        name = require_column(head, options.location, "location", positions.LOCATION_NAMES)
        places = positions.read_locations(existing_file(options.locations), name, options)
        return Place(positions.from_lookup(name, places), name)
    options.refuse("location_id", "it names a column of `locations`")
    pairs = [name for name in head if positions.holds_pairs(head[name])]
    points = _find_points(source, options, pairs)
    others = head.drop(columns=pairs)
    return Place(points, _find_ids(others, options, *points.read(source.first_rows)))


def _find_points(source: Source, options: Reading, pairs: list[str]) -> positions.Positions:
    head, has_columns = source.head, options.lon is not None or options.lat is not None
    pair = find_column(head, options.coordinates, "coordinates", [])
    if pair is not None:
        options.refuse("lon lat", "`coordinates` gives the points")
    elif source.geometry is not None and not has_columns:
        options.refuse("order", "a layer's points have their own")
        return positions.from_shapes(source.crs(options.crs))
    elif has_columns or find_column(head, None, "lon", LON_NAMES) or not pairs:
        options.refuse("order", "no column holds pairs of coordinates")
        if not (has_columns or find_column(head, None, "lon", LON_NAMES)) and find_column(
            head, options.location, "location", positions.LOCATION_NAMES
        ):
            raise InputError(
                "The records have no coordinates. Give `lon` and `lat`, or a table of `locations`."
            )
        lon = require_column(head, options.lon, "lon", LON_NAMES)
        lat = require_column(head, options.lat, "lat", LAT_NAMES)
        return _in_hemispheres(positions.from_columns(lon, lat, options.crs), head)
    elif len(pairs) > 1:
        raise InputError(
            f"{listing(pairs)} each hold pairs. Choose `coordinates`, or `origin` and "
            "`destination`."
        )
    name = pair or pairs[0]
    cells = (chunk[name] for chunk in source.chunks())
    return positions.from_cells(
        name, positions.pair_order(options.order, cells, options.crs), options.crs
    )


def _in_hemispheres(points: positions.Positions, head: pd.DataFrame) -> positions.Positions:
    """Heed the columns of E or W, and of N or S, that some loggers write in place of a sign."""
    east, north = (columns_named(head, names) for names in _HEMISPHERES)
    if not (east and north):
        return points

    def read(chunk: pd.DataFrame) -> tuple[Floats, Floats]:
        lon, lat = (
            np.where(chunk[name].isin([side, side.lower()]), -np.abs(degrees), degrees)
            for degrees, name, side in zip(
                points.read(chunk), (east[0], north[0]), "WS", strict=True
            )
        )
        return lon, lat

    return points._replace(read=read, description=f"{points.description}, with their hemispheres")


def _find_ids(head: pd.DataFrame, options: Reading, lon: Floats, lat: Floats) -> str | None:
    chosen = options.location
    if is_none(chosen, head):
        return None
    name = find_column(head, chosen, "location", positions.LOCATION_NAMES)
    if name is None or chosen is not None or head.empty:
        return name
    ids = id_text(head[name])
    named = ~_is_unnamed(ids, lon, lat)
    if not named.any():
        return None
    table = pd.DataFrame({"id": ids.to_pandas(), "lon": lon, "lat": lat})[named]
    first = table.groupby("id").transform("first")
    if np.mean(haversine_km(table["lon"], table["lat"], first["lon"], first["lat"]) > 1) > 0.1:
        raise InputError(
            f"'{name}' looks like the location, but rows that share one lie kilometres apart. "
            f"Set `location` to {name} to use it anyway, or to none."
        )
    return name


def _is_unnamed(ids: Ids, lon: Floats, lat: Floats) -> np.ndarray:
    """Mark blank ids, and those such as NA or NULL that stand at more than one point."""
    unnamed = is_blank(ids)
    if pa.types.is_string(ids.type):
        rows = np.flatnonzero(is_missing(ids).to_numpy(zero_copy_only=False) & ~np.isnan(lon))
        points = pd.Series(lon[rows] + 1j * lat[rows])
        is_spread = points.groupby(ids.take(rows).to_pandas().array).transform("nunique") > 1
        unnamed = unnamed | np.isin(np.arange(len(ids)), rows[is_spread.to_numpy(bool)])
    return unnamed


def or_own_points(ids: Ids, lon: Floats, lat: Floats) -> tuple[Ids, np.ndarray]:
    """Give each point that has no id one of its own, below zero, and say which those are."""
    unnamed = _is_unnamed(ids, lon, lat) & ~np.isnan(lon)
    if not unnamed.any():
        return ids, unnamed
    own = -1 - point_ids(np.where(unnamed, lon, 0), np.where(unnamed, lat, 0))
    return pc.if_else(unnamed, pa.array(own).cast(ids.type), ids), unnamed
