"""Join each zone to the roads, and say which zones the roads do not reach."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import geopandas as gpd
import numpy as np
import shapely
from scipy.spatial import KDTree

from geomob.compiled import Flags, Floats, Ints
from geomob.errors import InputError, counted, log
from geomob.geo.index import NOWHERE
from geomob.geo.segments import SegmentTree
from geomob.geo.sphere import arcs_km, degrees_of, unit_vectors
from geomob.geo.world import COAST_DEGREES, land_at
from geomob.resources import stage
from geomob.roads.joining import chains_of
from geomob.roads.network import Network, are_motorways, are_usable, directions_of
from geomob.roads.tracing import Chains, Nearby, are_ends
from geomob.territory.naming import named
from geomob.territory.territory import Territory

FAR_KM, TOO_FAR_KM = 2, 20
ACCESS_KMH = 15

# Nobody joins a motorway between its junctions, unless no other road is about as near.
_MOTORWAY_KM = 0.3
_LEAST_SHARE_REACHED = 0.5
_PLACE_KM = 0.3


class Terminals(NamedTuple):
    """Each zone's node, or NOWHERE, and the straight way to it from the zone."""

    node: Ints
    access_km: Floats


@stage("Joining the roads")
def snapped(territory: Territory, roads: gpd.GeoDataFrame) -> tuple[Network, Terminals]:
    """Build the network, with a node on the usable road that is nearest to each zone's anchor."""
    chains, anchors = chains_of(roads), unit_vectors(*territory.anchors)
    if not len(segments := chains.segments()):
        raise InputError("The `roads` have no length.")
    direction = directions_of(roads)[chains.road[chains.line[segments]]]
    spots = SpotFinder(chains, roads, segments, direction).nearest(anchors)
    lon, lat = degrees_of(chains.at(spots.segment, spots.along))
    access_km = spots.km * ~shapely.intersects_xy(territory.shapes, lon, lat)
    gap_km = _gaps_km(territory, chains, access_km)
    is_reached = gap_km <= TOO_FAR_KM
    if (far := np.flatnonzero(is_reached & (gap_km > FAR_KM))).size:
        ends = np.array(territory.anchors)[:, far], (lon[far], lat[far])
        is_reached[far] = np.equal(*(land_at(x, y, COAST_DEGREES) for x, y in ends))
    _report(territory, gap_km, is_reached)
    chains, points = chains.with_points(spots.segment, spots.along)
    network = Network(roads, chains, points)
    return network, Terminals(np.where(is_reached, network.kept_nodes, NOWHERE), access_km)


class SpotFinder:
    """Finds where points join some segments, each of which has a direction of 1, -1 or 0."""

    def __init__(
        self,
        chains: Chains,
        roads: gpd.GeoDataFrame,
        segments: Ints,
        direction: Ints,
        motorway_km: float = _MOTORWAY_KM,
    ) -> None:
        road = chains.road[chains.line[segments]]
        ends = chains.point[segments], chains.point[segments + 1]
        usable = are_usable(*ends, direction, chains.km(segments), len(chains.vectors))
        on_land = ~roads["is_ferry"].to_numpy()[road]
        if not on_land.any():
            on_land[:] = True
        usable = usable & on_land if (usable & on_land).any() else on_land
        extra_km = np.where(are_motorways(roads), motorway_km, 0.0)[road]

        def finder(among: Flags) -> Callable[[Floats], Nearby]:
            start, end = (chains.vectors[own[among]] for own in ends)
            tree = SegmentTree(start, end, extra_km[among])
            return partial(_nearest, tree, segments[among])

        self._best, strays = finder(usable), on_land & ~usable
        # A small island's own roads, or else its quay, are better than a network across the water.
        self._others = [finder(strays)] if strays.any() else []
        if not on_land.all():
            self._others.append(partial(_quays, chains, segments[~on_land]))

    def nearest(self, vectors: Floats) -> Nearby:
        """Return the spot of each point."""
        spots = self._best(vectors)
        for find in self._others:
            far = np.flatnonzero(spots.km > FAR_KM)
            other = find(vectors[far])
            is_much_nearer = other.km + FAR_KM < spots.km[far]
            for own, theirs in zip(spots, other, strict=True):
                own[far[is_much_nearer]] = theirs[is_much_nearer]
        return spots


def _nearest(tree: SegmentTree, segments: Ints, vectors: Floats) -> Nearby:
    found, along, chord2 = tree.nearest(vectors)
    return Nearby(segments[found], along, arcs_km(chord2))


def _quays(chains: Chains, ferry_segments: Ints, anchors: Floats) -> Nearby:
    """Find the end of a ferry that is nearest to each anchor."""
    end, row = np.nonzero(are_ends(chains.line)[[ferry_segments, ferry_segments + 1]])
    segment, along = ferry_segments[row], end.astype(np.float64)
    chords, nearest = KDTree(chains.at(segment, along)).query(anchors)
    return Nearby(segment[nearest], along[nearest], arcs_km(chords**2))


def _gaps_km(territory: Territory, chains: Chains, access_km: Floats) -> Floats:
    """Return how far each zone is from the roads. A large one may have some far from its anchor."""
    far, gap_km = np.flatnonzero(access_km > FAR_KM), access_km.copy()
    if len(far) and not territory.is_points:
        some = chains.vectors[:: max(len(chains.vectors) // 200_000, 1)]
        tree = shapely.STRtree(shapely.points(*degrees_of(some)))
        gap_km[far[tree.query(territory.shapes[far], "intersects")[0]]] = 0
    return gap_km


def _report(territory: Territory, gap_km: Floats, is_reached: Flags) -> None:
    far = is_reached & (gap_km > FAR_KM)
    if is_reached.mean() < _LEAST_SHARE_REACHED:
        raise InputError(
            f"The roads do not cover the zones: {(~is_reached).sum():,} of {len(territory):,} are "
            f"over {TOO_FAR_KM} km from any, or across the sea (half are over "
            f"{np.median(gap_km):,.0f} km away). Check that both are of the same place, and each "
            "one's CRS. To keep only some zones, use `where`."
        )
    if far.any():
        log.warning(
            f"{counted(far.sum(), 'zone')} over {FAR_KM} km from any road, with the way to it "
            f"taken as straight at {ACCESS_KMH} km/h: {named(territory, far)}."
        )
    if not is_reached.all():
        log.warning(
            f"{counted((~is_reached).sum(), 'zone')} over {TOO_FAR_KM} km from any road, or across "
            f"the sea, with no route to any other: {named(territory, ~is_reached)}."
        )


def with_detours(
    territory: Territory, network: Network, terminals: Terminals, is_open: Flags
) -> Terminals:
    """Move each zone whose own street is cut off to the nearest open junction within the zone."""
    usable = network.usable_nodes(is_open)
    node, access_km = terminals.node.copy(), terminals.access_km.copy()
    lost = np.flatnonzero((node != NOWHERE) & ~usable[node])
    candidates = np.flatnonzero(usable)
    if not (len(lost) and len(candidates)):
        return terminals
    ranks = range(1, min(64, len(candidates)) + 1)
    chords, near = KDTree(network.vectors[candidates]).query(network.vectors[node[lost]], ranks)
    km, near = arcs_km(chords**2), candidates[near]
    is_within = km <= _PLACE_KM
    if not territory.is_points:
        lon, lat = degrees_of(network.vectors[near])
        is_within = shapely.contains_xy(territory.shapes[lost, None], lon, lat)
    moved = np.flatnonzero(is_within.any(axis=1))
    found = moved, is_within.argmax(axis=1)[moved]
    node[lost[moved]] = near[found]
    access_km[lost[moved]] += km[found]
    return Terminals(node, access_km)
