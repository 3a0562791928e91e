"""Read the lines of new roads, into the columns that the old ones have."""

from collections.abc import Collection

import geopandas as gpd
import pandas as pd
import shapely

from geomob.errors import InputError, TooLargeError
from geomob.io.table import Table
from geomob.modes import BIKE, CAR, WALK
from geomob.roads.columns.cells import find
from geomob.roads.columns.oneway import ONEWAY
from geomob.roads.columns.usual import LANES
from geomob.roads.marks import CLOSED, PATH_MARKS
from geomob.roads.reader import read_roads

MOST_LINES = 2000

_DIRECTIONS = {CAR: "drive_direction", WALK: "walk_direction", BIKE: "bike_direction"}
_ANY_STREET_KMH = 30
_LABELS = ("id", "fid", "name")


def drawn_roads(
    lines: gpd.GeoDataFrame,
    kmh: float | None,
    lanes: float | None,
    modes: Collection[int] | None,
    like: pd.DataFrame,
) -> gpd.GeoDataFrame:
    """Mark lines as ``read_roads`` does. What is given overrules their own columns."""
    shapes = shapely.remove_repeated_points(lines.geometry.force_2d().to_numpy())
    if not (shapely.get_dimensions(shapes) == 1).any():
        raise InputError("Its `lines` file has no lines.")
    if (count := shapely.get_num_geometries(shapes).sum()) > MOST_LINES:
        raise TooLargeError(f"A change adds at most {MOST_LINES:,} `lines`, not {count:,}.")
    lines = lines.set_geometry(shapes, crs=lines.crs)[shapely.length(shapes) > 0]
    if modes and CAR not in modes:
        kmh = _ANY_STREET_KMH
    roads = _at_speed(lines, kmh) if kmh else _by_own_columns(lines)
    for mode, name in _DIRECTIONS.items() if modes else ():
        own = roads[name].mask(roads[name] == CLOSED, "both")
        roads[name] = own if mode in (modes or ()) else CLOSED
    if lanes is not None:
        roads[find(Table(roads), LANES) or LANES[0]] = lanes
    kept = roads[["kmh", "drive_direction", "is_ferry", *PATH_MARKS, roads.active_geometry_name]]
    for names in (LANES, ["name"]):
        if own := find(Table(roads), names):
            name = find(Table(like), names) or names[0]
            is_text = name in like and not pd.api.types.is_numeric_dtype(like[name])
            kept = kept.assign(**{name: roads[own].astype("string") if is_text else roads[own]})
    return kept


def _at_speed(lines: gpd.GeoDataFrame, kmh: float) -> gpd.GeoDataFrame:
    """Heed no class or access, as a plan's lines may be marked 'proposed', or anything else."""
    table = Table(lines)
    kept = [find(table, names) for names in (ONEWAY, LANES, ["name"])]
    lines = lines[[*filter(None, kept), lines.active_geometry_name]].assign(kmh=kmh)
    return read_roads(lines if kept[0] else lines.assign(drive_direction="both", is_ferry=False))


def _by_own_columns(lines: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    advice = "Give its `kmh`, the speed of cars on the new roads."
    if set(lines) <= {lines.active_geometry_name, *Table(lines).named(_LABELS)}:
        raise InputError(advice)
    try:
        return read_roads(lines)
    except InputError as error:
        raise InputError(f"{advice} Their own columns do not settle it: {error}") from None
