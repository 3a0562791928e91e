"""How far apart two addresses feel to somebody who chooses a place, if the way is not a plain one.

Blocks belong to *groups*: zones if there are travel times, and otherwise landmasses. Within a group
nothing changes. Between two, a sea crossing adds to the distance, and a travel time stretches it.
"""

import math
from typing import NamedTuple

import numpy as np

from geomob.compiled import Array, Floats, Ints, inlined, kernel
from geomob.engine.site_tree import BAND_BITS, BAND_MASK, SiteTree, band_edges_chord2, band_of
from geomob.geo.sphere import EARTH_RADIUS_KM, arcs_km, haversine_km
from geomob.resources import spans
from geomob.territory.territory import Territory
from geomob.travel.times import usual_km

# The last band lies beyond the far side of the globe, and has no pull.
NO_ROUTE = BAND_MASK

_LEAST_MINUTES, _LEAST_APART_KM = 1.0, 0.05


class TripCosts(NamedTuple):
    """The table is by state of the roads and by zones. With no travel times, it is empty."""

    stretch2: Array  # the factor on a squared chord, or infinity if there is no route both ways
    sea_chord: float
    sea_minutes: float

    @property
    def are_timed(self) -> bool:
        """Whether the groups are zones."""
        return len(self.stretch2) > 0

    def felt_km(self, a: Ints, b: Ints, chord2: Floats) -> Floats:
        """Return how far trips between groups feel with all roads open, as ``felt_band`` does."""
        if self.are_timed:
            stretch2 = self.stretch2[0, a, b]
            return np.where(np.isinf(stretch2), np.inf, arcs_km(chord2.clip(1e-30) * stretch2))
        return arcs_km(np.where(a == b, chord2, (np.sqrt(chord2) + self.sea_chord) ** 2))


def by_sea(sea_km: float) -> TripCosts:
    """A crossing adds so many kilometres, and as many minutes."""
    empty = np.empty((0, 0, 0), np.float32)
    return TripCosts(empty, sea_km / EARTH_RADIUS_KM, float(sea_km))


def by_time(territory: Territory, by_state: list[Array]) -> TripCosts:
    """Stretch the distance between two zones to what a car usually covers in their minutes."""
    minutes = np.array(by_state).clip(_LEAST_MINUTES)
    minutes[np.isinf(minutes.transpose(0, 2, 1))] = np.inf
    stretch2, (lon, lat) = np.empty_like(minutes), territory.anchors
    for rows in spans(len(lon), 256):
        apart = haversine_km(lon[rows, None], lat[rows, None], lon, lat).clip(_LEAST_APART_KM)
        stretch2[:, rows] = (usual_km(minutes[:, rows]) / apart) ** 2
    own = np.arange(len(lon))
    stretch2[:, own, own] = 1
    return TripCosts(stretch2, 0.0, 0.0)


@inlined
def _detour(costs: TripCosts, state: int, a: int, b: int) -> float:
    return costs.stretch2[state, a, b] if len(costs.stretch2) else costs.sea_chord * (a != b)


@inlined
def _lengthened(costs: TripCosts, chord2: float, detour: float) -> float:
    if len(costs.stretch2):
        return max(chord2, 1e-30) * detour
    return (math.sqrt(chord2) + detour) ** 2 if detour else chord2


@inlined
def felt_band(costs: TripCosts, state: int, a: int, b: int, chord2: float) -> int:
    """Return the band of distance that a trip between two groups feels like."""
    if a == b:
        return band_of(chord2)
    return min(band_of(_lengthened(costs, chord2, _detour(costs, state, a, b))), NO_ROUTE)


@inlined
def has_route(costs: TripCosts, a: int, b: int) -> bool:
    """Say whether one can go from one group to another and back, with all roads open."""
    return len(costs.stretch2) == 0 or costs.stretch2[0, a, b] < math.inf


def with_felt_bands(tree: SiteTree, costs: TripCosts, group: Ints) -> SiteTree:
    """Give each entry of the tree's rows the least distance that its blocks can feel."""
    sites = tree.site_of_row[np.argsort(group[tree.site_of_row], kind="stable")]
    if not costs.are_timed and group[sites[0]] == group[sites[-1]]:
        return tree
    felt = tree._replace(entries=tree.entries.copy())
    _move_bands(felt, costs, group, sites, band_edges_chord2(), np.full(2 * len(group), np.inf))
    return felt


@kernel
def _move_bands(
    tree: SiteTree, costs: TripCosts, group: Ints, sites: Ints, band_edges: Floats, least: Floats
) -> None:
    """``sites`` are in the order of groups. ``least`` is room for each node's least detour."""
    leaves, own = len(group), -1
    for site in sites:
        if group[site] != own:
            own = group[site]
            for other in tree.site_of_row:
                least[leaves + other] = _detour(costs, 0, own, group[other])
            for node in range(leaves - 1, 0, -1):
                least[node] = min(least[2 * node], least[2 * node + 1])
        for slot in range(tree.row_start[site], tree.row_start[site + 1]):
            node, band = tree.entries[slot] >> BAND_BITS, tree.entries[slot] & BAND_MASK
            band = band_of(_lengthened(costs, band_edges[band], least[node]))
            tree.entries[slot] = node << BAND_BITS | min(band, NO_ROUTE)
