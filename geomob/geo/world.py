"""The world's continents, islands and large lakes, to a kilometre or two."""

from functools import cache
from importlib.resources import files

import numpy as np
import shapely

from geomob.compiled import Array, Floats, Ints
from geomob.geo.index import NOWHERE

LAND_FILE, LAKES_FILE, ISLETS_FILE = "land.npz", "lakes.npz", "islets.npz"
STEPS_PER_DEGREE = 250
COAST_DEGREES = 0.015  # A place this near to some land is on it, as far as the outline can tell.


def land() -> Array:
    """Return a polygon in degrees for each piece of land, with its lakes, from Natural Earth."""
    return _polygons(LAND_FILE)


def lakes() -> Array:
    """Return a polygon in degrees for each large lake."""
    return _polygons(LAKES_FILE)


def islets() -> Array:
    """Return a disc for each town of GeoNames that the land lacks, as it does Capri's."""
    return _polygons(ISLETS_FILE)


@cache
def _polygons(name: str) -> Array:
    with files(__package__).joinpath(name).open("rb") as file, np.load(file) as stored:
        points = stored["steps"].cumsum(axis=1).T.copy() / STEPS_PER_DEGREE
        offsets = stored["rings"], stored["polygons"]
    return shapely.from_ragged_array(shapely.GeometryType.POLYGON, points, offsets)


def land_at(lon: Floats, lat: Floats, within_degrees: float = 0) -> Ints:
    """Return the row of ``land`` that each point is on, or else that near to, or else NOWHERE."""
    points, found = shapely.points(lon, lat), np.full(len(lon), NOWHERE)
    piece, point = shapely.STRtree(points).query(land(), "contains")
    found[point] = piece
    at_sea = np.flatnonzero(found == NOWHERE)
    if within_degrees and len(at_sea):
        piece, point = shapely.STRtree(points[at_sea]).query(land(), "dwithin", within_degrees)
        # The smallest comes last and wins, so that an islet's harbour is not the mainland's.
        order = np.argsort(-shapely.area(land())[piece], kind="stable")
        found[at_sea[point[order]]] = piece[order]
    return found
