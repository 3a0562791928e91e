"""Find the columns that say where each visit is."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from geomob.compiled import Flags, Floats
from geomob.errors import InputError, listing
from geomob.io.columns import keys, positions
from geomob.io.columns.keys import Key
from geomob.io.columns.locations import find_looked_up
from geomob.io.columns.people import Ids, is_blank
from geomob.io.columns.positions import Positions
from geomob.io.options import Reading
from geomob.io.sources.opening import Source
from geomob.io.table import Table, plain_name
from geomob.io.text.ids import NO_NUMBERS, are_digits, is_placeholder
from geomob.io.text.values import as_text, is_missing, refuse_cells
from geomob.options import refuse, set_among
from geomob.records.column_names import LAT_NAMES, LON_NAMES
from geomob.records.locating import point_ids
from geomob.records.other_names import share_astray
from geomob.records.sites import CELLS_MOVED, MAST_METRES, Masts

# For longitude and for latitude: the names of a column of hemispheres, and the two hemispheres.
_HEMISPHERES = (
    (("ew", "lon_dir", "lon_hemisphere", "longitude_ref"), "east", "west"),
    (("ns", "lat_dir", "lat_hemisphere", "latitude_ref"), "north", "south"),
)
_CELL_NAME = "(cell|antenna|sector|tower|^ci|^eci|^nci)(id)?$"
_MOST_ASTRAY = 0.01  # Real venues move, but seldom.


def find_place(source: Source) -> tuple[Positions, Key]:
    """Find each record's point, in its row or in ``locations``, and any columns of its id."""
    head, options = source.head, source.options
    if options["locations"] is not None:
        refuse(options, "coordinates order", "the coordinates come from `locations`")
        points, key = find_looked_up(head, options)
    else:
        refuse(options, "location_id", "it names a column of `locations`")
        pairs = [name for name in head if positions.holds_pairs(head[name])]
        points = _find_points(source, pairs)
        key = _find_ids(source, head.without(*pairs), points)
    are_cells = key and re.search(_CELL_NAME, plain_name(key[-1])) and len(head)
    are_joined = are_cells and not options["cells_apart"]
    return _at_masts(source, points, key) if are_joined else points, key


def _at_masts(source: Source, points: Positions, key: Key) -> Positions:
    """Put the cells of a mast at one point. Venues that are as close may well be different."""
    lon, lat = points.read(source.first_rows)
    ids = keys.key_ids(source.head, key)
    if pd.Series(lon + 1j * lat).nunique() > 2 * len(ids.unique()):
        return points  # These are the phones' own points.
    masts = Masts()

    def read(chunk: Table) -> tuple[Floats, Floats]:
        at_masts = masts(*points.read(chunk))
        if masts.has_moved_any:
            source.marks[CELLS_MOVED] = True
        return at_masts

    return points._replace(
        read=read,
        description=f"{points.description}, with cells within {MAST_METRES} m at one point",
    )


def _find_points(source: Source, pairs: list[str]) -> Positions:
    """Take what the user chose, or else the shapes, two usual columns, or a column of pairs."""
    head, options = source.head, source.options
    if options["coordinates"] is not None:
        name = head.resolve("coordinates", options["coordinates"])
        refuse(options, "lon lat", "`coordinates` gives the points")
        return positions.from_pairs([name], source)[0]
    if set_among(options, "lon lat"):
        return _in_columns(head, options)
    if source.geometry is not None:
        refuse(options, "order", "a layer's points have their own")
        return positions.from_shapes(source.crs())
    if head.named(LON_NAMES):
        return _in_columns(head, options)
    if len(pairs) > 1:
        raise InputError(
            f"{listing(pairs)} each hold pairs. Choose `coordinates`, or `origin` and "
            "`destination`."
        )
    if pairs:
        return positions.from_pairs(pairs, source)[0]
    if options["location"] is not None or keys.usual_location(head):
        raise InputError(
            "The records have no coordinates. Give `lon` and `lat`, or a table of `locations`."
        )
    return _in_columns(head, options)  # which asks for `lon`


def _in_columns(head: Table, options: Reading) -> Positions:
    refuse(options, "order", "no column holds pairs of coordinates")
    lon = head.require("lon", options["lon"], LON_NAMES)
    lat = head.require("lat", options["lat"], LAT_NAMES)
    return _in_hemispheres(positions.from_columns(lon, lat, options["crs"]), head)


def _in_hemispheres(points: Positions, head: Table) -> Positions:
    """Heed a column of E or W, or of N or S, which some loggers write in place of a sign."""
    found = [
        (axis, name, sides)
        for axis, (names, *sides) in enumerate(_HEMISPHERES)
        for name in head.named(names)
        if _is_side(head[name], *sides).any()
    ]
    if not found:
        return points

    def read(chunk: Table) -> tuple[Floats, Floats]:
        degrees = list(points.read(chunk))
        for axis, name, sides in found:
            known = _is_side(chunk[name], *sides) | is_missing(as_text(chunk[name])).to_numpy()
            refuse_cells(chunk[name], ~known, f", which is neither {' nor '.join(sides)}. Mend it.")
            own = degrees[axis]
            degrees[axis] = np.where(_is_side(chunk[name], sides[1]), -np.abs(own), own)
        return degrees[0], degrees[1]

    return points._replace(read=read, description=f"{points.description}, with their hemispheres")


def _is_side(column: pd.Series, *sides: str) -> Flags:
    spellings = pa.array([*sides, *(side[0] for side in sides)])
    return pc.is_in(pc.utf8_lower(as_text(column)), spellings).to_numpy()


def _find_ids(source: Source, head: Table, points: Positions) -> Key:
    """Return the columns of location ids, and check that each id stands for one spot."""
    chosen = source.options["location"]
    if head.is_none(chosen):
        return ()
    if chosen is not None:
        key = keys.chosen_key(head, "location", chosen)
    else:
        name = keys.usual_location(head)
        key = keys.with_areas(name, head, head) if name else ()
    if not (key and len(head)):
        return key
    ids, (lon, lat) = keys.key_ids(head, key), points.read(source.first_rows)
    named = ~_is_unnamed(ids, lon, lat)
    if not named.any():
        return () if chosen is None else key
    astray, name = share_astray(ids.to_pandas()[named], lon[named], lat[named]), ",".join(key)
    if chosen is None and astray > _MOST_ASTRAY:
        raise InputError(
            f"'{name}' looks like the location, but rows that share one lie kilometres apart. Set "
            f"`location` to none, to go by the points. If an id takes several columns, give them "
            f"all, as in area,{name}. Give {name} alone only if such rows are one place."
        )
    if astray:
        source.ledger.quote(
            f"Kept each '{name}' as one location, though {astray:.2%} of the first rows lie over "
            "a kilometre from another with the same id (see `location`)."
        )
    return key


def _is_unnamed(ids: Ids, lon: Floats, lat: Floats) -> Flags:
    """Mark blank ids, and those such as NA, unknown or -1 that stand at more than one point."""
    unnamed = is_blank(ids)
    if not pa.types.is_string(ids.type):
        may_be_blank = pc.is_in(ids, pa.array(NO_NUMBERS, ids.type))
    elif are_digits(ids):
        return unnamed
    else:
        may_be_blank = is_placeholder(ids)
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
