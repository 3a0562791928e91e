"""Gather the ends of long trips at a few hundred junctions, as an equilibrium costs a search each.

Trips that are short beside the way to those *gates* keep their own junctions.
"""

from typing import NamedTuple, Self

import numpy as np
from scipy.sparse.csgraph import dijkstra

from geomob.compiled import Flags, Floats, Ints
from geomob.geo.hilbert import hilbert_keys
from geomob.geo.index import NOWHERE
from geomob.geo.sphere import arcs_km, degrees_of, unit_vectors
from geomob.territory.territory import Territory
from geomob.traffic.carriageways import NO_JUNCTION, Carriageways

FEWEST_GATES, MOST_GATES = 300, 700
# In gates times carriageways, which an equilibrium's time and memory grow with.
_AFFORDABLE = 2 * 10**7
# The country gets more gates than its people would give it, as they live further apart.
_EVENNESS = 0.6
_SHORT = 1.5


class Gates(NamedTuple):
    """``of_junction`` and ``km`` are each junction's gate, and how far that is by road."""

    junctions: Ints
    people: Floats  # who live or work around each
    of_junction: Ints
    km: Floats
    vectors: Floats

    @classmethod
    def of(cls, ways: Carriageways, people: Floats) -> Self:
        """Choose gates, given the people who live or work at each junction."""
        used, vectors = np.flatnonzero(people), ways.network.vectors
        count = int(np.clip(_AFFORDABLE / len(ways), FEWEST_GATES, MOST_GATES))
        own = np.arange(ways.nodes)
        if len(used) <= count:
            return cls(used, people[used], own, np.zeros(ways.nodes), vectors)
        used = used[np.argsort(hilbert_keys(*degrees_of(vectors[used])), kind="stable")]
        steps = arcs_km(
            (np.diff(vectors[used], axis=0, prepend=vectors[used[:1]]) ** 2).sum(axis=1)
        )
        weights = people[used] ** _EVENNESS * (steps + 0.01) ** (1 - _EVENNESS)
        group = ((weights.cumsum() - weights) / weights.sum() * count).astype(np.int64)
        middles = np.column_stack(
            [np.bincount(group, people[used] * axis) for axis in vectors[used].T]
        )
        middles = middles / np.bincount(group, people[used]).clip(1e-300)[:, None]
        nearest = np.lexsort((((vectors[used] - middles[group]) ** 2).sum(axis=1), group))
        chosen = used[nearest[np.diff(group[nearest], prepend=-1) != 0]]
        km, _, gate = dijkstra(
            ways.matrix(ways.km),
            directed=False,
            indices=chosen,
            min_only=True,
            return_predecessors=True,
        )
        gate, km = np.where(gate < 0, own, gate), np.nan_to_num(km, posinf=0)
        return cls(chosen, np.bincount(gate, people, ways.nodes)[chosen], gate, km, vectors)

    def renumbered(self, junction: Ints, vectors: Floats, sites: Ints) -> Self:
        """Take to a network with more junctions. Those, and the ones of ``sites``, are gates."""
        of_junction, km = np.arange(len(vectors)), np.zeros(len(vectors))
        of_junction[junction], km[junction] = junction[self.of_junction], self.km
        of_junction[sites], km[sites] = sites, 0
        return type(self)(junction[self.junctions], self.people, of_junction, km, vectors)

    def ends_of(self, origin: Ints, destination: Ints) -> tuple[Ints, Ints, Flags]:
        """Return the junctions between which some trips are routed, and mark the short ones."""
        apart = arcs_km(((self.vectors[origin] - self.vectors[destination]) ** 2).sum(axis=1))
        is_short = apart < _SHORT * (self.km[origin] + self.km[destination])
        origin, destination = (
            np.where(is_short, end, self.of_junction[end]) for end in (origin, destination)
        )
        return origin, destination, is_short


def people_at_junctions(ways: Carriageways, territory: Territory, people: Floats) -> Floats:
    """Share each zone's people among its streets' junctions, or else give them to the nearest."""
    network = ways.network
    is_open = np.ones(len(network.km), np.bool_)
    streets = np.flatnonzero(network.street_nodes() & network.usable_nodes(is_open))
    zone = territory.index.find(*degrees_of(network.vectors[streets]))
    streets, zone = streets[zone != NOWHERE], zone[zone != NOWHERE]
    counts = np.bincount(zone, minlength=len(territory))
    found = np.bincount(streets, (people / counts.clip(1))[zone], ways.nodes).astype(np.float64)
    nearest = ways.junctions_at(unit_vectors(*(axis[counts == 0] for axis in territory.anchors)))
    is_near = nearest != NO_JUNCTION
    return found + np.bincount(nearest[is_near], people[counts == 0][is_near], ways.nodes)
