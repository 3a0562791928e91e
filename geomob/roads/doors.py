"""Join points to the nearest spots on the links that a mode may use."""

import numpy as np
from scipy.spatial import KDTree

from geomob.compiled import Array, Flags, Floats, Ints
from geomob.geo.sphere import EARTH_RADIUS_KM
from geomob.resources import run_in_threads, spans
from geomob.roads.network import Network
from geomob.roads.snapping import TOO_FAR_KM, SpotFinder
from geomob.roads.tracing import LOOSE_END_KM
from geomob.routing.router import DOOR, NO_LINK

_POINTS_AT_ONCE = 8192
# No home has its drive on a motorway, so any other road is taken unless it is this much further.
_MOTORWAY_KM = 3.0


class Twins:
    """A road may have a line for each direction. A door on either is on the first of them."""

    def __init__(self, network: Network) -> None:
        # Twins share every point, so each is one segment long.
        own = np.flatnonzero(network.last - network.first == 1)
        low, high = np.sort([network.tail[own], network.head[own]], axis=0)
        _, first, which = np.unique(low * len(network.vectors) + high, True, True)
        self.main = np.arange(len(network.km))
        self.main[own] = own[first][which]
        self.is_turned = network.tail != network.tail[self.main]

    def least(self, costs: Ints) -> Ints:
        """Give each main link, forward and backward, the least cost among its twins."""
        others, least = np.flatnonzero(self.main != np.arange(len(self.main))), costs.copy()
        for way in range(2):
            np.minimum.at(
                least[way], self.main[others], costs[way ^ self.is_turned[others], others]
            )
        return least


def no_doors(*shape: int) -> Array:
    """Return doors on no link."""
    return np.full(shape, np.array((NO_LINK, 0, np.inf), DOOR))


def doors_on(
    network: Network, twins: Twins, minutes: Floats, vectors: Floats, workers: int | None
) -> Array:
    """Find the DOOR of each point. Zeros, and points too far from any usable link, have none."""
    is_allowed, is_old = np.isfinite(minutes) & ~network.is_new, network.is_old_node
    doors = _doors_among(network, twins, is_allowed, is_old, vectors, workers)
    if len(network.sites):
        reach = LOOSE_END_KM / EARTH_RADIUS_KM
        own = np.isfinite(KDTree(network.sites).query(vectors, distance_upper_bound=reach)[0])
        is_allowed = for_sites(network, minutes)
        doors[own] = _doors_among(network, twins, is_allowed, is_old | True, vectors[own], 1)
    return doors


def for_sites(network: Network, minutes: Floats) -> Flags:
    """Mark the ways along links, forward and backward, on which a new site may have its door."""
    return np.isfinite(minutes) & (~network.is_new | network.serves_sites)


def door_finder(network: Network, is_allowed: Flags) -> SpotFinder:
    """Prepare to find the spots of doors, given the ways along links that they may open on."""
    return SpotFinder(network.chains, network.roads, *network.segments_of(is_allowed), _MOTORWAY_KM)


def _doors_among(
    network: Network,
    twins: Twins,
    is_allowed: Flags,
    is_junction: Flags,
    vectors: Floats,
    workers: int | None,
) -> Array:
    chains, segments, link_at = network.chains, network.chains.segments(), network.link_of_stops()
    km_to = np.append(0, np.cumsum(np.bincount(segments, chains.km(segments))))
    finder = door_finder(network, is_allowed)
    doors, used = no_doors(len(vectors)), np.flatnonzero(vectors.any(axis=1))

    def join(some: slice) -> None:
        segment, along, off_km = finder.nearest(vectors[used[some]])
        link = link_at[segment]
        start, end = km_to[network.first[link]], km_to[network.last[link]]
        at = km_to[segment] + along * (km_to[segment + 1] - km_to[segment])
        along = (at - start) / (end - start).clip(1e-12)
        # A door at a junction must not be sent round the block by a rounding error.
        nearer = np.where(along > 0.5, network.head[link], network.tail[link])
        is_at_one = (np.minimum(at - start, end - at) < LOOSE_END_KM) & is_junction[nearer]
        along = np.where(is_at_one, along.round(), along)
        own = no_doors(len(link))
        own["link"] = np.where(off_km <= TOO_FAR_KM, twins.main[link], NO_LINK)
        own["along"], own["km"] = np.where(twins.is_turned[link], 1 - along, along), off_km
        doors[used[some]] = own

    run_in_threads(join, spans(len(used), _POINTS_AT_ONCE), workers)
    return doors
