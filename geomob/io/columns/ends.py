"""Tell a table of trips from one of visits, and find the two ends of each trip."""

import re
from typing import NamedTuple

import pandas as pd
import shapely

from geomob.errors import InputError, listing
from geomob.io.columns import positions
from geomob.io.columns.end_names import EndPair, coordinate_pairs, end_pairs
from geomob.io.columns.locations import find_looked_up_ends
from geomob.io.columns.positions import Positions
from geomob.io.columns.time_columns import holds_times
from geomob.io.options import Reading
from geomob.io.sources.opening import Source
from geomob.io.table import Table
from geomob.options import Column, refuse, set_among
from geomob.records.column_names import LAT_NAMES, LOCATION_NAMES, LON_NAMES, USER_NAMES
from geomob.records.trips.table import ENDS


class Ends(NamedTuple):
    """The origins and the destinations, as points, as ids, or as both."""

    points: tuple[Positions, Positions] | None
    ids: tuple[str, str] | None
    columns: tuple[str, ...] = ()  # that hold the points

    def __str__(self) -> str:
        found = [f"'{self.ids[0]}' to '{self.ids[1]}'"] if self.ids else []
        if self.points:
            a, b = (own.description for own in self.points)
            found.append(f"the ends of {a}" if a == b else f"{a} to {b}")
        return f"each row as a trip, from {', at '.join(found)}"


def find_ends(source: Source, *, are_wanted: bool = False) -> Ends | None:
    """Return the ends, or None if each row has one place.

    Where trips ``are_wanted``, the coordinates of just one end are never taken for visits.
    """
    head, options = source.head, source.options
    pairs = [pair for pair in end_pairs(head) if not holds_times(head[pair.origin])]
    ends: Ends | None = None
    if set_among(options, "origin destination"):
        ends = _chosen(source, pairs)
    elif options["coordinates"] is not None:
        name = head.resolve("coordinates", options["coordinates"])
        ends = _along_paths(name, options) if positions.holds_paths(head[name]) else None
    elif options["location"] is None and (
        options["lon"] is None or options["locations"] is not None
    ):
        ends = _found(source, pairs)
    elif are_wanted:
        _refuse_half_a_trip(head, options, pairs)
    return None if ends is None else _with_locations(ends, head, options)


def _with_locations(ends: Ends, head: Table, options: Reading) -> Ends:
    """Take the ends' points from any table of ``locations``, and refuse what does not apply."""
    refuse(options, "location", "these are trips, with an `origin` and a `destination`")
    if options["locations"] is None:
        refuse(options, "lon lat", "these are trips. Give `origin` and `destination` as LON,LAT")
        refuse(options, "location_id", "it names a column of `locations`")
        if ends.points is None:
            refuse(options, "crs order", "these trips have no coordinates")
        return ends
    if ends.ids is None:
        raise InputError("`locations` needs ids. Name their columns: `origin` and `destination`.")
    refuse(options, "order coordinates", "the coordinates come from `locations`")
    origin, destination = find_looked_up_ends(head, ends.ids, options)
    return Ends((origin, destination), ends.ids)


def _chosen(source: Source, pairs: list[EndPair]) -> Ends:
    head, options = source.head, source.options
    refuse(options, "coordinates", "`origin` and `destination` give the ends")
    origin = _columns_of(head, options["origin"], "origin")
    destination = _columns_of(head, options["destination"], "destination")
    if len(origin) != len(destination):
        raise InputError("Give `origin` and `destination` alike: one column each, or LON,LAT each.")
    if origin == destination:
        raise InputError("`origin` and `destination` are the same column.")
    if len(origin) == 2:
        cells = pd.concat([head[name].astype(str) for name in origin + destination])
        if options["crs"] is None and cells.str.fullmatch(r"\d*").all():
            raise InputError(
                f"{listing(origin)} hold codes, and two columns are taken as LON,LAT. Join the "
                "parts of each code in one column first."
            )
        return _in_columns((*origin, *destination), options)
    names = origin[0], destination[0]
    if all(positions.holds_pairs(head[name]) for name in names):
        return _in_cells(names, source)
    if any(set(names) & set(pair[:2]) for both in coordinate_pairs(pairs) for pair in both):
        raise InputError(f"{listing(names)} are half of each point. Give `origin` as LON,LAT.")
    # Ids take the points of the same two ends, whichever way round the user wants them.
    for pair in (pair for pair in pairs if set(pair[:2]) == set(names)):
        points = _points(source, [own for own in pairs if own.is_weak == pair.is_weak])
        if points and points.points:
            a, b = points.points
            return Ends((a, b) if names == pair[:2] else (b, a), names, points.columns)
    return Ends(None, names)


def _columns_of(head: Table, column: Column | None, end: str) -> list[str]:
    if column is None:
        if found := head.find(end, usual=[end]):
            return [found]
        raise InputError("Give both `origin` and `destination`.")
    if isinstance(column, str) and column not in head and column.count(",") == 1:
        return [head.resolve(end, name.strip()) for name in column.split(",")]
    return [head.resolve(end, column)]


def _found(source: Source, pairs: list[EndPair]) -> Ends | None:
    """Look for two points in a row, then for one, then for two ids, then for a home and a work."""
    head, options = source.head, source.options
    strong = [pair for pair in pairs if not pair.is_weak]
    weak = [pair for pair in pairs if pair.is_weak]
    if points := _points(source, strong) or _lines(source):
        if points.columns and _has_lon_and_lat(head):
            raise InputError(
                f"Each row has a position, and also two ends in {listing(points.columns)}. For "
                "visits give `lon` and `lat`, and for trips `origin` and `destination`."
            )
        return _with_ids(points, strong)
    if _has_lon_and_lat(head):
        _refuse_lone_end(head)
    if _has_one_place(source):
        has_people = options["user"] is not None or head.named(USER_NAMES)
        are_looked_up = set_among(options, "locations") and any(pair[:2] == ENDS for pair in pairs)
        return None if has_people and not are_looked_up else _by_ids(strong)
    if ends := _by_ids(strong):
        return ends
    points = _points(source, weak)
    return _with_ids(points, weak) if points else _by_ids(weak)


def _has_lon_and_lat(head: Table) -> bool:
    return bool(head.named(LON_NAMES) and head.named(LAT_NAMES))


def _has_one_place(source: Source) -> bool:
    head, options = source.head, source.options
    return (
        _has_lon_and_lat(head)
        or source.geometry is not None
        or bool(set_among(options, "locations") and head.named(LOCATION_NAMES))
        or sum(positions.holds_pairs(head[name]) for name in head) == 1
    )


def _refuse_half_a_trip(head: Table, options: Reading, pairs: list[EndPair]) -> None:
    lon = head.find("lon", options["lon"]) if options["locations"] is None else None
    strong = [pair for pair in pairs if not pair.is_weak]
    if any(lon in x[:2] for x, _ in coordinate_pairs(strong)):
        raise InputError(f"'{lon}' is one end of a trip. Leave out `lon` and `lat`.")


def _refuse_lone_end(head: Table) -> None:
    for name in head:
        if re.fullmatch(r"(?i)(end|dest(ination)?|to|dropoff)[\W_]*(lon|lng|long|longitude)", name):
            raise InputError(
                f"'{name}' suggests that each row is a trip. If so, give `origin` and "
                "`destination`, each as LON,LAT. If not, give `lon` and `lat`."
            )


def _with_ids(points: Ends, pairs: list[EndPair]) -> Ends:
    """Add the ids to points, if they are beyond doubt."""
    ids = _likeliest_ids([pair for pair in pairs if pair.origin not in points.columns])
    return points._replace(ids=ids[0][:2] if len(ids) == 1 else None)


def _by_ids(pairs: list[EndPair]) -> Ends | None:
    ids = ids_among(pairs)
    return Ends(None, ids) if ids else None


def ids_among(pairs: list[EndPair]) -> tuple[str, str] | None:
    """Return the columns of the two ends' ids, and refuse if others are just as likely."""
    ids = _likeliest_ids(pairs)
    if len(ids) > 1:
        raise InputError(
            f"{listing(pair.origin for pair in ids)} could each be the origin. Choose with "
            "`origin` and `destination`."
        )
    return ids[0][:2] if ids else None


def _likeliest_ids(pairs: list[EndPair]) -> list[EndPair]:
    pairs = [pair for pair in pairs if pair.id_rank is not None]
    best = min((pair.id_rank or 0 for pair in pairs), default=0)
    return [pair for pair in pairs if pair.id_rank == best]


def _points(source: Source, pairs: list[EndPair]) -> Ends | None:
    columns = [
        (x.origin, y.origin, x.destination, y.destination) for x, y in coordinate_pairs(pairs)
    ]
    cells = [pair[:2] for pair in pairs if positions.holds_pairs(source.head[pair.origin])]
    if len(columns or cells) > 1:
        raise InputError(
            f"{listing(names[0] for names in columns or cells)} could each be the origin. Choose "
            "with `origin` and `destination`, each a column or LON,LAT."
        )
    if columns:
        return _in_columns(columns[0], source.options)
    return _in_cells(cells[0], source) if cells else None


def _lines(source: Source) -> Ends | None:
    shapes, options = source.geometry, source.options
    if shapes is not None:
        is_path = (shapely.get_num_coordinates(shapes) > 1) & (shapely.get_dimensions(shapes) < 2)
        if is_path.any():
            refuse(options, "order", "a layer's lines have their own")
            crs = source.crs()
            return Ends((positions.from_shapes(crs), positions.from_shapes(crs, -1)), None)
    paths = [name for name in source.head if positions.holds_paths(source.head[name])]
    if len(paths) > 1:
        raise InputError(f"{listing(paths)} each hold paths. Choose one as the `coordinates`.")
    return _along_paths(paths[0], options) if paths else None


def _in_columns(names: tuple[str, ...], options: Reading) -> Ends:
    refuse(options, "order", "longitude and latitude have their own columns")
    origin = positions.from_columns(names[0], names[1], options["crs"])
    return Ends((origin, positions.from_columns(names[2], names[3], options["crs"])), None, names)


def _in_cells(names: tuple[str, str], source: Source) -> Ends:
    origin, destination = positions.from_pairs(names, source)
    return Ends((origin, destination), None, names)


def _along_paths(name: str, options: Reading) -> Ends:
    # WKT and GeoJSON both put longitude first.
    order = positions.pair_order(options["order"] or "lonlat", [], options["crs"])
    origin, destination = (
        positions.from_cells(name, order, options["crs"], end) for end in (0, -1)
    )
    return Ends((origin, destination), None, (name,))
