"""Read the lines of new roads, into the columns that the old ones have."""

from collections.abc import Collection

import geopandas as gpd
import pandas as pd
import shapely

from geomob.errors import InputError, TooLargeError
from geomob.io.table import Table
from geomob.modes import BIKE, CAR, WALK
from geomob.roads.columns.cells import find
from geomob.roads.columns.usual import LANES
from geomob.roads.marks import CLOSED, PATH_MARKS
from geomob.roads.reader import read_roads

MOST_LINES = 2000

_DIRECTIONS = {CAR: "drive_direction", WALK: "walk_direction", BIKE: "bike_direction"}
_ANY_STREET_KMH = 30
_LABELS = ["id", "fid", "name"]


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
    if set(lines) <= {lines.active_geometry_name, *Table(lines).named(_LABELS)}:
        if not kmh:
            raise InputError("Give its `kmh`, the speed of cars on the new roads.")
        lines = lines.assign(drive_direction="both", is_ferry=False)  # There is nothing to read.
    try:
        roads = read_roads(lines.assign(kmh=kmh), speed="kmh") if kmh else read_roads(lines)
    except InputError as error:
        raise (
            error if kmh else InputError(f"Give its `kmh`, as its lines give none. {error}")
        ) from None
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
