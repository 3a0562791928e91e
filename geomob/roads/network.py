"""The network of roads: links between junctions, with a node of its own for each zone."""

from functools import cached_property
from typing import NamedTuple

import geopandas as gpd
import numpy as np
import shapely
from scipy.sparse import coo_array, csr_array
from scipy.sparse.csgraph import connected_components

from geomob.compiled import Array, Flags, Floats, Ints
from geomob.geo.sphere import degrees_of
from geomob.io.table import Table
from geomob.modes import BIKE, BIKE_KMH, CAR, PASSENGER, WALK, WALK_KMH
from geomob.roads.columns.cells import each, words
from geomob.roads.columns.driving import DIRECTIONS
from geomob.roads.layout import Layout
from geomob.roads.marks import walked_and_pushed, ways_in
from geomob.roads.tracing import Chains, are_ends

# A part of the network that is shorter than both of these is a stray fragment.
FRAGMENT_KM, FRAGMENT_SHARE = 20, 0.1
# With a bike that may not be ridden, and with one on steps.
PUSHING_KMH, CARRYING_KMH = 4.0, 2.0


class Graph(NamedTuple):
    """The quickest link from each node to each neighbour, in compressed rows."""

    first: Array
    head: Array
    minutes: Floats
    km: Floats
    link: Array

    def matrix(self) -> csr_array:
        """Return the minutes as scipy takes them."""
        size = len(self.first) - 1
        return csr_array((self.minutes, self.head, self.first), shape=(size, size))

    def parts(self) -> Array:
        """Give the same number to nodes that can reach each other."""
        return connected_components(self.matrix(), connection="strong")[1]


class Network:
    """Links are the stretches of road between junctions. Arrays follow their order."""

    def __init__(self, roads: gpd.GeoDataFrame, chains: Chains, kept_points: Ints) -> None:
        """``kept_points`` become nodes even where no roads meet."""
        self.roads, self.chains = roads, chains
        is_node = np.bincount(chains.point, minlength=len(chains.vectors)) > 1
        is_node[chains.point[are_ends(chains.line)]] = is_node[kept_points] = True
        node_of_point = np.cumsum(is_node) - 1
        self.points, self.kept_nodes = np.flatnonzero(is_node), node_of_point[kept_points]
        self.vectors = chains.vectors[self.points]

        stops = np.flatnonzero(is_node[chains.point])
        is_link = np.diff(chains.line[stops]) == 0
        # Of each link, as stops of the chains.
        self.first, self.last = stops[:-1][is_link], stops[1:][is_link]
        self.tail, self.head = (node_of_point[chains.point[s]] for s in (self.first, self.last))
        self.road = chains.road[chains.line[self.first]]
        segments = chains.segments()
        link = np.searchsorted(self.first, segments, side="right") - 1
        self.km = np.bincount(link, chains.km(segments), len(self.road)).astype(np.float64)
        # Doors stay as they were among a scenario's new links and nodes, but for its own sites'.
        self.is_old_node = np.ones(len(self.points), np.bool_)
        self.is_new = self.serves_sites = np.zeros(len(self.road), np.bool_)
        self.sites: Floats = np.empty((0, 3))

    @cached_property
    def _direction(self) -> Ints:
        return directions_of(self.roads)[self.road]

    def minutes(self, mode: int, walk_kmh: float = WALK_KMH) -> Floats:
        """Return each link's time from tail to head, and in a second row back. Barred is infinite.

        Walking and cycling need the network of ``paths_of``.
        """
        kmh = _speeds(self.roads, mode, walk_kmh)[:, self.road]
        minutes = 60 * self.km / np.where(kmh > 0, kmh, 1)
        if mode in (WALK, BIKE):
            whole_km = np.bincount(self.road, self.km)[self.road].clip(1e-12)
            afloat = self.roads["ferry_minutes"].to_numpy()[self.road] * self.km / whole_km
            minutes = np.where(np.isnan(afloat), minutes, afloat)
        return np.where(kmh > 0, minutes.clip(1e-9), np.inf)

    def slowing(self, layout: Layout) -> Floats:
        """Return the factor that a layout's speeds put on the car's minutes along each link."""
        return np.nan_to_num(self.roads["kmh"].to_numpy()[self.road] / layout.kmh, nan=1)

    def graph(self) -> Graph:
        """Lay out the links for routing."""
        is_open = np.ones(len(self.road), np.bool_)
        tail, head, link = _edges(self.tail, self.head, self._direction, is_open)
        minutes = (60 * self.km / self.roads["kmh"].to_numpy()[self.road])[link].clip(1e-9)
        pair = tail * len(self.vectors) + head
        order = np.lexsort((minutes, pair))
        order = order[np.diff(pair[order], prepend=-1) != 0]
        first = np.searchsorted(tail[order], np.arange(len(self.vectors) + 1))
        head, link = head[order].astype(np.int32), link[order]
        return Graph(first.astype(np.int32), head, minutes[order], self.km[link], link)

    def usable_nodes(self, is_open: Flags) -> Flags:
        """Mark the nodes on land roads that are no stray fragment, with only some links open."""
        tail, head, direction = self.tail[is_open], self.head[is_open], self._direction[is_open]
        usable = are_usable(tail, head, direction, self.km[is_open], len(self.vectors))
        usable &= ~self.roads["is_ferry"].to_numpy()[self.road[is_open]]
        return self._ends_of(np.flatnonzero(is_open)[usable])

    def street_nodes(self) -> Flags:
        """Mark the nodes at which a trip may begin: on roads that are no motorway or ferry."""
        is_street = ~(are_motorways(self.roads) | self.roads["is_ferry"].to_numpy())[self.road]
        return self._ends_of(is_street)

    def _ends_of(self, links: Flags | Ints) -> Flags:
        ends = np.append(self.tail[links], self.head[links])
        return np.bincount(ends, minlength=len(self.vectors)) > 0

    def link_of_stops(self) -> Ints:
        """Return the link that goes on from each stop of the chains."""
        return np.cumsum(np.bincount(self.first, minlength=len(self.chains.point))) - 1

    def segments_of(self, is_allowed: Flags) -> tuple[Ints, Ints]:
        """List the segments of some ways along links, and whether each is 1, -1 or 0 for both."""
        segments = self.chains.segments()
        forward, backward = is_allowed[:, self.link_of_stops()[segments]]
        is_used = forward | backward
        return segments[is_used], (forward.astype(np.int64) - backward)[is_used]

    def lines(self, links: Ints) -> Array:
        """Draw some links, in degrees."""
        counts = self.last[links] - self.first[links] + 1
        stops = np.arange(counts.sum()) + (self.last[links] + 1 - counts.cumsum()).repeat(counts)
        lon, lat = degrees_of(self.chains.vectors[self.chains.point[stops]])
        which = np.arange(len(links)).repeat(counts)
        # A link that ends on 180° keeps to its own side.
        east = np.bincount(which, lon * (np.abs(lon) < 179.9999999), len(links))[which]
        lon = np.where(np.abs(lon) < 179.9999999, lon, np.copysign(180, east))
        return shapely.linestrings(lon, lat, indices=which) if len(links) else np.empty(0, object)


def _speeds(roads: gpd.GeoDataFrame, mode: int, walk_kmh: float) -> Floats:
    """Return the km/h on land in each direction, which is 0 where the mode may not go."""
    if mode in (CAR, PASSENGER):
        return np.where(ways_in(roads["drive_direction"]), roads["kmh"].to_numpy(), 0)
    walked, pushed = walked_and_pushed(roads)
    if mode == WALK:
        return walk_kmh * walked.astype(np.float64)
    if mode != BIKE:
        raise ValueError(f"Mode {mode} has no times on roads.")
    pushing_kmh = np.where(roads["is_steps"], CARRYING_KMH, PUSHING_KMH).clip(max=walk_kmh)
    return np.where(ways_in(roads["bike_direction"]), BIKE_KMH, pushing_kmh * pushed)


def are_motorways(roads: gpd.GeoDataFrame) -> Flags:
    """Mark the roads that are joined only at their junctions."""
    kinds = words(Table(roads), "highway", "fclass", "class", "road_function")
    return each(kinds, lambda kind: kind.startswith("motorway"), bool)


def directions_of(roads: gpd.GeoDataFrame) -> Ints:
    """Return 1 for each road that is driven forward only, -1 for backward, and 0 for both."""
    return roads["drive_direction"].map(DIRECTIONS).to_numpy(np.int64)


def _edges(tail: Ints, head: Ints, direction: Ints, is_open: Flags) -> tuple[Ints, Ints, Ints]:
    """List each way in which a link may be driven: from where, to where, and which link."""
    on, back = (np.flatnonzero(is_open & (direction != barred)) for barred in (-1, 1))
    return np.append(tail[on], head[back]), np.append(head[on], tail[back]), np.append(on, back)


def are_usable(tail: Ints, head: Ints, direction: Ints, km: Floats, nodes: int) -> Flags:
    """Mark the links of large parts in which every node can be reached from every other."""
    *ends, _ = _edges(tail, head, direction, np.ones(len(tail), np.bool_))
    matrix = coo_array((np.ones(len(ends[0]), np.bool_), ends), shape=(nodes, nodes))
    part = connected_components(matrix, connection="strong")[1]
    is_within = part[tail] == part[head]
    length = np.bincount(part[tail], km * is_within, 1)
    return is_within & (length[part[tail]] >= min(FRAGMENT_KM, FRAGMENT_SHARE * length.max()))
