"""One mode's network made ready for routing, with all its links open or with some shut."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from geomob.compiled import Array, Flags, Floats, Ints
from geomob.errors import TooLargeError
from geomob.roads.doors import Twins
from geomob.roads.network import Network
from geomob.routing.costs import NO_WAY, costs_of
from geomob.routing.hierarchy import contract
from geomob.routing.labels import Labels, labels_of
from geomob.routing.router import LINK, NO_PART

MOST_JUNCTIONS = 3_000_000


class Layer(NamedTuple):
    """What a router needs of a network, whatever its points."""

    links: Array  # of LINK
    labels: Labels
    rank: Ints
    pace: int  # the cost of a usual km


def edges_of(network: Network, costs: Ints) -> tuple[Ints, Ints, Ints]:
    """List the tail, head and cost of each open way along a link, given both ways' costs."""
    ends, is_open = np.array([network.tail, network.head]), costs < NO_WAY
    return ends[is_open], ends[::-1][is_open], costs[is_open]


class Ways:
    """A network as one mode finds it."""

    def __init__(self, network: Network, minutes: Floats) -> None:
        """``minutes`` are each link's, forward and backward, and infinite where it is barred."""
        if len(network.vectors) > MOST_JUNCTIONS:
            raise TooLargeError(
                f"Routes from door to door take at most {MOST_JUNCTIONS:,} junctions, not "
                f"{len(network.vectors):,}. Cut the `roads` to the region, or keep the main ones."
            )
        self.network, self.minutes, self.twins = network, minutes, Twins(network)

    def layer(
        self,
        most_entries: int,
        shut: Flags | None = None,
        like: Layer | None = None,
        slowing: Floats | float = 1.0,
    ) -> Layer:
        """Contract and label the open links, in the order of a ``like`` layer if there is one."""
        network, nodes = self.network, len(self.network.vectors)
        usual = costs_of(self.minutes * slowing, network.km)
        costs = usual if shut is None else np.where(shut, NO_WAY, usual)
        ends, (tail, head, cost) = np.array([network.tail, network.head]), edges_of(network, costs)
        hierarchy = contract(nodes, tail, head, cost, like.rank if like else None)
        edges = coo_array((np.ones(len(tail), np.bool_), (tail, head)), shape=(nodes, nodes))
        parts = connected_components(edges, connection="strong")[1][ends]

        usual, costs = self.twins.least(usual), self.twins.least(costs)
        links = np.zeros(len(network.km), LINK)
        is_shut = links["is_shut"] = (costs == NO_WAY).all(axis=0) & (usual < NO_WAY).any(axis=0)
        # Those who live on a shut street may use their half of it, in either direction.
        links["forward"], links["backward"] = np.where(is_shut, usual.min(axis=0), costs)
        links["tail"], links["head"] = hierarchy.rank[ends]
        is_within = is_shut | (parts[0] == parts[1])
        links["tail_part"], links["head_part"] = np.where(is_within, parts, NO_PART)
        least = usual.min(axis=0)
        pace = least[least < NO_WAY].sum(dtype=float) / max(network.km[least < NO_WAY].sum(), 1e-3)
        return Layer(
            links, labels_of(hierarchy, most_entries), hierarchy.rank, int(min(pace, NO_WAY))
        )
