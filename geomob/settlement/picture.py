"""The built-in picture of where people live, as dots around some zones."""

import numpy as np
import shapely
from scipy.spatial import KDTree

from geomob.compiled import Flags, Floats, Ints
from geomob.geo.index import NOWHERE
from geomob.geo.polygons import area_km2
from geomob.geo.sphere import KM_PER_DEGREE, unit_vectors, wrap_longitude
from geomob.geo.water import Shores
from geomob.settlement.dots import Dots
from geomob.settlement.towns import Towns, towns
from geomob.territory.territory import Territory

_DOTS_PER_PLACE, _DOTS_PER_ZONE, _FEWEST_DOTS, _MOST_DOTS = 60, 40, 10_000, 400_000
# Nobody lives further out than this many of a place's typical distances.
_REACH = 3
_KM2_PER_DOT = 5
# A town is dense at its middle and has a long skirt. The countryside is a Gaussian.
_TOWN_POWER, _RURAL_POWER = 0.7, 0.5
# People who would be at sea or abroad crowd onto the rest, as long as that is not too little.
_LEAST_ROOM = 0.2
_STRAY_SHARE = 0.1
_GOLDEN = (5**0.5 - 1) / 2


def picture_of(territory: Territory, zones: int = 0) -> Dots:
    """Return the people in some polygons. ``zones`` is how many cells they will be shared among."""
    world = towns()
    near = _near(world, territory)
    if not len(near):
        return Dots.joined([])
    wanted = _DOTS_PER_PLACE * len(near) + _DOTS_PER_ZONE * max(zones, len(territory))
    wanted += int(area_km2(territory.shapes).sum() / _KM2_PER_DOT)
    wanted, shores = int(np.clip(wanted, _FEWEST_DOTS, max(_MOST_DOTS, 10 * zones))), Shores()
    own = Towns._make(column[near] for column in world)
    is_inside = territory.index.find(own.lon, own.lat) != NOWHERE
    is_native = ~_is_abroad(own, is_inside)
    kinds = (
        (own.in_town * (is_native | is_inside), own.town_km, _TOWN_POWER),
        (own.around * is_native, own.around_km * 2**0.5, _RURAL_POWER),
    )
    # Small places get more dots for their people, as they may be all that a zone has.
    roots = sum(np.sqrt(people).sum() for people, _, _ in kinds)
    parts = []
    for people, km, power in kinds:
        counts = np.ceil(np.sqrt(people) * wanted / (roots or 1)).astype(np.int64)
        place, dots = _spirals(own, counts, km, power)
        has_room = shores.is_dry(dots.lon, dots.lat) & _is_at_home(own, place, dots)
        room = np.maximum(np.bincount(place, has_room, len(counts)), _LEAST_ROOM * counts)
        parts.append(dots._replace(people=people[place] / room[place]).only(has_room))
    return Dots.joined(parts).within(territory)


def _near(world: Towns, territory: Territory) -> Ints:
    """Find the places whose people may reach the zones."""
    north = _REACH * np.maximum(world.town_km, world.around_km * 2**0.5) / KM_PER_DEGREE
    _, south_edge, _, north_edge = shapely.total_bounds(territory.shapes)
    rows = np.flatnonzero((world.lat + north > south_edge) & (world.lat - north < north_edge))
    lon, lat, north = world.lon[rows], world.lat[rows], north[rows]
    east = north / np.cos(np.radians(lat)).clip(0.01)
    # A degree's worth of each part is fine enough, and far fewer than the zones.
    bounds = shapely.bounds(shapely.get_parts(territory.shapes))
    bounds = (
        np.unique(np.hstack([np.floor(bounds[:, :2] * 10), np.ceil(bounds[:, 2:] * 10)]), axis=0)
        / 10
    )
    is_near = np.zeros(len(rows), np.bool_)
    for turn in (-360, 0, 360):
        some = np.flatnonzero(
            (lon + turn + east > bounds[:, 0].min()) & (lon + turn - east < bounds[:, 2].max())
        )
        x, y = lon[some] + turn, lat[some]
        boxes = shapely.box(x - east[some], y - north[some], x + east[some], y + north[some])
        is_near[some[shapely.STRtree(boxes).query(shapely.box(*bounds.T))[1]]] = True
    return rows[is_near]


def _is_abroad(own: Towns, is_inside: Flags) -> Flags:
    """Mark the places of the neighbouring countries, whose people must not spill over the border.

    A rough outline takes in some of them, but few of their own country's and few of all inside.
    """
    inside = np.bincount(own.country, is_inside)
    enough = _STRAY_SHARE * np.minimum(np.bincount(own.country), inside.sum())
    return np.asarray((inside < enough)[own.country])


def _spirals(own: Towns, counts: Ints, km: Floats, power: float) -> tuple[Ints, Dots]:
    """Wind each place's dots outwards, as a sunflower's seeds are, and say whose each is."""
    place = np.repeat(np.arange(len(counts)), counts)
    number = np.arange(len(place))
    share = (number - (np.cumsum(counts) - counts)[place] + 0.5) / counts[place]
    typical = np.minimum((-np.log1p(-share)) ** power, _REACH)
    degrees, bearing = typical * km[place] / KM_PER_DEGREE, 2 * np.pi * (number * _GOLDEN % 1)
    lat = (own.lat[place] + degrees * np.cos(bearing)).clip(-89.9, 89.9)
    lon = wrap_longitude(own.lon[place] + degrees * np.sin(bearing) / np.cos(np.radians(lat)))
    # Dots lie further apart towards the edge, and grow so as to meet.
    reach = km[place] / np.sqrt(counts[place]) * (0.5 + typical)
    return place, Dots.squares(lon, lat, reach, share, is_trusted=False)


def _is_at_home(own: Towns, place: Ints, dots: Dots) -> Flags:
    """Mark the dots whose nearest place is in their own country, which stands in for its border."""
    if not np.ptp(own.country):
        return np.ones(len(place), np.bool_)
    nearest = KDTree(unit_vectors(own.lon, own.lat)).query(unit_vectors(dots.lon, dots.lat))[1]
    return np.asarray(own.country[nearest] == own.country[place])
