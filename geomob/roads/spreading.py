"""Spread a zone's trips over its streets, so that they do not all funnel through one."""

from typing import NamedTuple

import numpy as np
import shapely

from geomob.compiled import Floats, Ints
from geomob.geo.index import NOWHERE
from geomob.geo.sphere import degrees_of
from geomob.roads.network import Graph, Network
from geomob.territory.territory import Territory

_MOST_DOORS, _JUNCTIONS_PER_DOOR = 12, 4
# Each door costs a search, so a large network gets fewer. In nodes times doors:
_AFFORDABLE = 10**8
_ROWS_AT_MOST = 5_000_000


class Demand(NamedTuple):
    """Amounts that go from zone to zone, or from node to node."""

    origin: Ints
    destination: Ints
    amount: Floats


def doors_of(territory: Territory, network: Network, nodes: Ints) -> Ints:
    """Return a row of junctions for each zone, which are dense where its streets are.

    A zone that has few of them, or is only a point, has its own node throughout.
    """
    count = int(min(_MOST_DOORS, _AFFORDABLE / len(nodes) / len(network.vectors)))
    count = min(count, int((_ROWS_AT_MOST / len(nodes) ** 2) ** 0.5))
    if territory.is_points or count < 2:
        return nodes[:, None]
    junctions = np.flatnonzero(network.street_nodes())
    lon, lat = degrees_of(network.vectors[junctions])
    zone, inside = shapely.STRtree(shapely.points(lon, lat)).query(territory.shapes, "contains")
    inside = junctions[inside[np.lexsort((lon[inside], lat[inside].round(2), zone))]]
    sizes = np.bincount(zone, minlength=len(nodes))
    picks = (sizes.cumsum() - sizes)[:, None] + (np.arange(count) + 0.5) / count * sizes[:, None]
    has_enough = (sizes >= _JUNCTIONS_PER_DOOR * count) & (nodes != NOWHERE)
    doors = np.tile(nodes[:, None], count)
    doors[has_enough] = inside[picks[has_enough].astype(np.int64)]
    return doors


def between_doors(by_zone: Demand, doors: Ints, nodes: Ints, graph: Graph) -> Demand:
    """Share each pair's amount among all its pairs of doors. A cut-off door yields to the node."""
    part = graph.parts()
    doors = np.where(part[doors] == part[nodes, None], doors, nodes[:, None])
    is_reached = np.minimum(nodes[by_zone.origin], nodes[by_zone.destination]) != NOWHERE
    kept = Demand._make(own[is_reached] for own in by_zone)
    count = doors.shape[1]
    return Demand(
        doors[kept.origin].repeat(count, axis=1).ravel(),
        np.tile(doors[kept.destination], count).ravel(),
        kept.amount.repeat(count**2) / count**2,
    )
