"""Give a zone that is only a point an extent: a disc, less whatever is nearer to another point."""

import math

import numpy as np
from scipy.spatial import KDTree

from geomob.compiled import Flags, Floats, Ints, inlined, kernel
from geomob.engine.randomness import ADDRESSES, Words, keyed_uniform, stream_key
from geomob.geo.sphere import EARTH_RADIUS_KM, degrees_of, squared_chord, unit_vectors, vector_at
from geomob.geo.water import Shores
from geomob.region.bounds import within
from geomob.settlement.finer import TOWN_PEOPLE_PER_KM2
from geomob.territory.territory import Territory

SMALLEST_KM = 0.3

_RIVALS, _MOST_TRIES, _SHRINKAGE = 32, 60, 0.85


def around_places(
    territory: Territory, people: Floats, boundary: Territory | None, zone: Ints, _: Ints
) -> Floats:
    """Return a longitude and a latitude in each of some zones, within the boundary or on land."""
    lon, lat = territory.anchors
    centres = unit_vectors(lon, lat)
    # No further than halfway to the last of the rivals, so that no other place can be nearer.
    apart, rivals = KDTree(centres).query(centres, _RIVALS)
    radius_km = np.sqrt(people / TOWN_PEOPLE_PER_KM2 / np.pi).clip(SMALLEST_KM)
    radius = np.minimum(radius_km / EARTH_RADIUS_KM, apart[:, -1] / 2)[:, None]
    discs = centres, unit_vectors(lon + 90, 0 * lat) * radius, unit_vectors(lon, lat + 90) * radius
    rivals = np.ascontiguousarray(rivals[:, : len(centres)])

    points, tries = np.empty((len(zone), 3)), np.zeros(len(zone), np.int64)
    todo, shores = np.arange(len(zone)), Shores()
    # A place that the built-in land puts just offshore may reach as far out as that land can err.
    is_ashore, is_near_land = shores.is_dry(lon, lat, 0), shores.is_dry(lon, lat)

    def are_allowed(rows: Ints) -> Flags:
        x, y = degrees_of(points[rows])
        if boundary is not None:
            return within(boundary, x, y)
        own = zone[rows]
        return np.where(
            is_ashore[own], shores.is_dry(x, y, 0), shores.is_dry(x, y) | ~is_near_land[own]
        )

    while len(todo):
        _scatter(discs, rivals, zone, todo, stream_key(0, ADDRESSES), tries, points)
        todo = todo[tries[todo] <= _MOST_TRIES]
        todo = todo[~are_allowed(todo)]
    return np.array(degrees_of(points))


@inlined
def _is_nearest(centres: Floats, rivals: Ints, own: int, point: tuple[float, float, float]) -> bool:
    least = squared_chord(point, vector_at(centres, own))
    for rival in rivals:  # noqa: SIM110
        if squared_chord(point, vector_at(centres, rival)) < least:
            return False
    return True


@kernel
def _scatter(
    discs: tuple[Floats, Floats, Floats],
    rivals: Ints,
    zone: Ints,
    todo: Ints,
    key: Words,
    tries: Ints,
    points: Floats,
) -> None:
    """Try ever nearer to the centre, as a town that is hemmed in grows denser."""
    centres, east, north = discs
    for row in todo:
        own = zone[row]
        while True:
            turn, tries[row] = tries[row], tries[row] + 1
            reach = math.sqrt(keyed_uniform(key, row, 0, turn, 0)) * _SHRINKAGE**turn
            reach *= turn < _MOST_TRIES
            bearing = 2 * math.pi * keyed_uniform(key, row, 0, turn, 1)
            x, y = reach * math.cos(bearing), reach * math.sin(bearing)
            for axis in range(3):
                points[row, axis] = centres[own, axis] + x * east[own, axis] + y * north[own, axis]
            if _is_nearest(centres, rivals[own], own, vector_at(points, row)):
                break
