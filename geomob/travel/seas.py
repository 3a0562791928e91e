"""Find a territory's landmasses, so that a trip between two of them can cost more.

Pieces of land are one landmass if little water parts them, or if the world's outline has them on
one island or continent. So a gap between zones inland is never taken for the sea.

The sea is any water over 1.5 km wide between the zones' polygons, or those of a boundary.
"""

from typing import NamedTuple

import numpy as np
import shapely
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from geomob.compiled import Array, Floats, Ints
from geomob.geo.index import NOWHERE
from geomob.geo.polygons import area_km2
from geomob.geo.sphere import KM_PER_DEGREE, centre_of, unit_vectors, wrap_longitude
from geomob.geo.world import COAST_DEGREES, land, land_at
from geomob.territory.territory import Territory

WIDEST_RIVER_KM = 1.5

_TOUCHING_KM = 0.001
# Places of which fewer lie on the world's land are not real ones, or not on this coast.
_LEAST_SHARE_ASHORE = 0.9


class Pieces(NamedTuple):
    """The parts of those zones that lie on several landmasses, in the order of zones."""

    zone: Ints
    landmass: Ints
    shape: Array
    area_km2: Floats


class Lands(NamedTuple):
    """The landmass of each zone's anchor, and the pieces of zones that have more."""

    of_zone: Ints
    pieces: Pieces | None = None


def lands_of(territory: Territory, boundary: Territory | None = None) -> Lands:
    """Take the land from the boundary, or else from the zones, or else from the world's outline."""
    if boundary is None and territory.is_points:
        return Lands(_of_places(*territory.anchors))
    parts, owner = shapely.get_parts((boundary or territory).shapes, return_index=True)
    inner = shapely.get_coordinates(shapely.point_on_surface(parts)).T
    landmass = _joined(parts, land_at(*inner))
    if not landmass.any():
        return Lands(np.zeros(len(territory), np.int64))
    tree, anchors = shapely.STRtree(parts), shapely.points(*territory.anchors)
    of_zone = landmass[tree.nearest(anchors)]
    if territory.is_points:
        return Lands(of_zone)
    if boundary is None:
        return Lands(of_zone, _pieces(owner, landmass, parts))
    zone, part = tree.query(territory.shapes, "intersects")
    split = _spanning_several(zone, landmass[part])
    zone, part = zone[split], part[split]
    shapes, pair = shapely.get_parts(
        shapely.intersection(territory.shapes[zone], parts[part]), return_index=True
    )
    solid = shapely.area(shapes) > 0
    return Lands(of_zone, _pieces(zone[pair][solid], landmass[part][pair][solid], shapes[solid]))


def _spanning_several(zone: Ints, landmass: Ints) -> Array:
    """Mark the entries of those zones that have more than one landmass."""
    distinct = np.unique(np.column_stack([zone, landmass]), axis=0)
    return np.bincount(distinct[:, 0])[zone] > 1


def _pieces(zone: Ints, landmass: Ints, parts: Array) -> Pieces | None:
    order = np.lexsort((landmass, zone))
    order = order[_spanning_several(zone, landmass)[order]]
    if not len(order):
        return None
    pairs, piece = np.unique(np.column_stack([zone, landmass])[order], axis=0, return_inverse=True)
    shapes = shapely.multipolygons(parts[order], indices=piece.ravel())
    return Pieces(pairs[:, 0], pairs[:, 1], shapes, area_km2(shapes))


def _of_places(lon: Floats, lat: Floats) -> Ints:
    found = land_at(lon, lat, COAST_DEGREES)
    ashore = found != NOWHERE
    used, piece = np.unique(found[ashore], return_inverse=True)
    if ashore.mean() < _LEAST_SHARE_ASHORE or len(used) == 1:
        return np.zeros(len(lon), np.int64)
    # A continent's far coasts would only cost time.
    near = shapely.clip_by_rect(
        land()[used], lon.min() - 1, lat.min() - 1, lon.max() + 1, lat.max() + 1
    )
    vectors = unit_vectors(lon, lat)
    return _joined(near, used)[piece][KDTree(vectors[ashore]).query(vectors)[1]]


def _joined(shapes: Array, world_piece: Ints) -> Ints:
    """Number the landmasses of polygons in degrees, given the world's piece that each is on."""
    alone = len(land()) + np.arange(len(shapes))
    label = np.unique(np.where(world_piece == NOWHERE, alone, world_piece), return_inverse=True)[1]
    flat = _in_km(shapes) if label.any() else shapes
    # Neighbours are joined first, which leaves few pairs to measure further apart.
    for reach_km in (_TOUCHING_KM, WIDEST_RIVER_KM):
        if label.any():
            a, b = label[_pairs_within(flat, label, reach_km)]
            links = coo_array((np.ones(len(a), np.bool_), (a, b)), shape=(label.max() + 1,) * 2)
            label = connected_components(links, directed=False)[1][label]
    return label.astype(np.int64)


def _pairs_within(shapes: Array, label: Ints, reach: float) -> Ints:
    """Find near shapes with different labels: two labels differ in at least one of their bits."""
    pairs, bounds = [], shapely.bounds(shapes) + reach * np.array([-1, -1, 1, 1])
    for bit in range(int(label.max()).bit_length()):
        few, many = sorted((np.flatnonzero(label >> bit & 1 == side) for side in (0, 1)), key=len)
        a, b = shapely.STRtree(shapes[many]).query(shapely.box(*bounds[few].T))
        pairs.append([few[a], many[b]])
    # The more detailed shape of each pair is prepared, so a long coast is indexed only once.
    a, b = np.unique(np.sort(np.hstack(pairs), axis=0), axis=1)
    size = shapely.get_num_coordinates(shapes)
    near = np.where(size[a] >= size[b], [a, b], [b, a])
    shapely.prepare(shapes[near[0]])
    return near[:, shapely.dwithin(*shapes[near], reach)]


def _in_km(shapes: Array) -> Array:
    """Lay shapes on a plane that is true enough over a river's width, across 180° too."""
    middle, _ = centre_of(*shapely.bounds(shapes)[:, :2].T)

    def on_plane(lon: Floats, lat: Floats) -> tuple[Floats, Floats]:
        east = wrap_longitude(lon - middle) * np.cos(np.radians(lat))
        return east * KM_PER_DEGREE, lat * KM_PER_DEGREE

    return shapely.transform(shapes, on_plane, interleaved=False)
