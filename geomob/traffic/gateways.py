"""Find where main roads leave a territory, and assume their traffic by class."""

import numpy as np
import pandas as pd
import shapely
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from geomob.compiled import Flags, Floats, Ints
from geomob.geo.index import NOWHERE
from geomob.geo.sphere import EARTH_RADIUS_KM, KM_PER_DEGREE, degrees_of
from geomob.geo.water import Shores
from geomob.territory.territory import Territory
from geomob.traffic.carriageways import MINOR, TRUNK, Carriageways

COLUMNS = ["lon", "lat", "vehicles", "through"]
FURTHEST_KM = 2  # from the main part of the network

# By rank: the vehicles a day in both directions, and the share that only pass through.
_VEHICLES = np.array([45_000, 14_000, 8000, 3500, 1200])
_DUAL_TRUNK_VEHICLES = 30_000
THROUGH_SHARES = np.array([0.5, 0.3, 0.15, 0.1, 0.1, 0.1])
# For each resident, at most so many vehicles a day come from outside to end here, or go back.
_MOST_PER_RESIDENT = 0.8
# A road's end is at the edge if the land beyond it, at these distances, is outside the zones.
_BEYOND_KM = np.array([1.0, 2.5])
_AROUND_PLACES_KM = 1.5
# Ends this near are of one road: its two carriageways or, by a main one, its ramps and bends too.
_SAME_ROAD_KM, _SAME_MAIN_ROAD_KM = 0.4, 2.5


def found_gateways(ways: Carriageways, territory: Territory) -> pd.DataFrame:
    """Return a row for each main road that leads out of the zones and ends there or at the edge."""
    vectors, is_main = ways.network.vectors, ways.rank < MINOR
    is_inside = _are_inside(territory, vectors)
    here, there = np.append(ways.tail, ways.head), np.append(ways.head, ways.tail)
    pairs = np.unique(here * ways.nodes + there)
    is_end = np.bincount(pairs // ways.nodes, minlength=ways.nodes) == 1
    is_main, rank = np.tile(is_main, 2), np.tile(ways.rank, 2)
    # A road that only loops outside comes back, so what lies beyond must hold a main road's end.
    is_out = ~is_inside[here] & ~is_inside[there]
    outside = coo_array((is_out[is_out], (here[is_out], there[is_out])), shape=(ways.nodes,) * 2)
    part = connected_components(outside, directed=False)[1]
    leads_on = np.isin(part, part[there[is_main & is_end[there]]])
    rows = np.flatnonzero(
        is_main & is_inside[here] & leads_on[there] & (is_end | ~is_inside)[there]
    )
    rows = rows[
        _have_land_beyond(
            territory, vectors[here[rows]], vectors[there[rows]], is_inside[there[rows]]
        )
    ]
    chords = KDTree(vectors[ways.main]).query(vectors[there[rows]])[0]
    rows = rows[chords * EARTH_RADIUS_KM < 0.99 * FURTHEST_KM]
    ends = there[rows]
    rows = rows[_one_for_each_road(vectors[ends], rank[rows])]

    trunks = KDTree(vectors[np.unique(ends[np.isin(ends, there[rank == TRUNK])])])
    beside = trunks.query_ball_point(
        vectors[there[rows]], _SAME_ROAD_KM / EARTH_RADIUS_KM, return_length=True
    )
    is_dual = (rank[rows] == TRUNK) & (beside > 1)
    vehicles = np.where(is_dual, _DUAL_TRUNK_VEHICLES, _VEHICLES[rank[rows]]).astype(np.float64)
    through = vehicles * THROUGH_SHARES[rank[rows]]
    ending = vehicles - through
    ending *= min(_MOST_PER_RESIDENT * territory.relevance.sum() / max(ending.sum(), 1), 1)
    columns = *degrees_of(vectors[there[rows]]), (ending + through).round(), through.round()
    return pd.DataFrame(dict(zip(COLUMNS, columns, strict=True)))


def _are_inside(territory: Territory, vectors: Floats) -> Flags:
    lon, lat = degrees_of(vectors)
    if territory.is_points:
        hull = shapely.convex_hull(shapely.multipoints(territory.shapes))
        return shapely.intersects_xy(
            shapely.buffer(hull, _AROUND_PLACES_KM / KM_PER_DEGREE), lon, lat
        )
    return territory.index.find(lon, lat) != NOWHERE


def _have_land_beyond(
    territory: Territory, here: Floats, there: Floats, ends_inside: Flags
) -> Flags:
    """Mark the roads that head out of the zones, and not into the sea."""
    heading = there - here
    heading /= np.linalg.norm(heading, axis=1, keepdims=True).clip(1e-300)
    is_open, shores = np.ones(len(here), np.bool_), Shores()
    has_coast = shores.is_dry(*territory.anchors).any()
    for km in _BEYOND_KM if len(here) else ():
        beyond = there + heading * km / EARTH_RADIUS_KM
        is_open &= ~(ends_inside & _are_inside(territory, beyond))
        is_open &= shores.is_dry(*degrees_of(beyond)) | ~has_coast
    return is_open


def _one_for_each_road(vectors: Floats, rank: Ints) -> Ints:
    """Keep one of the ends that lie together, as a dual road's do: that of the highest class."""
    near = KDTree(vectors).query_pairs(_SAME_MAIN_ROAD_KM / EARTH_RADIUS_KM, output_type="ndarray")
    km = EARTH_RADIUS_KM * np.linalg.norm(vectors[near[:, 0]] - vectors[near[:, 1]], axis=1)
    near = near[(km < _SAME_ROAD_KM) | (rank[near].max(axis=1) <= TRUNK)]
    links = coo_array((np.ones(len(near)), tuple(near.T)), shape=(len(rank),) * 2)
    group = connected_components(links, directed=False)[1]
    order = np.lexsort((rank, group))
    return order[np.diff(group[order], prepend=-1) != 0]
