"""Each direction of each stretch of road that cars may use, with its capacity."""

from functools import cached_property

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from geomob.compiled import Array, Flags, Floats, Ints
from geomob.errors import InputError
from geomob.io.table import Table
from geomob.modes import CAR
from geomob.roads.columns.cells import each, find, words_in
from geomob.roads.columns.classes import CLASS_KMH, class_name
from geomob.roads.columns.usual import LANES
from geomob.roads.doors import Twins, doors_on
from geomob.roads.layout import Layout
from geomob.roads.routes import Routes
from geomob.routing.router import NO_LINK

NO_JUNCTION = -1
MOTORWAY, TRUNK, PRIMARY, SECONDARY, TERTIARY, MINOR = range(6)

# By rank: the least usual speed of its classes, its lanes each way, and a lane's vehicles an hour.
_RANK_KMH = (90, 80, 60, 50, 40)
_LANES = np.array([2, 1.5, 1, 1, 1, 1])
_PER_LANE = np.array([2000, 1700, 1100, 900, 750, 600])
_PER_RAMP_LANE = 1400
# Alpha and beta of the Bureau of Public Roads' curve, as NCHRP Report 365 gives them. A motorway
# flows freely until it is nearly full, while a street's junctions delay even light traffic.
_MOTORWAY_CURVE, _STREET_CURVE = (0.83, 5.5), (0.71, 2.1)


class Carriageways:
    """Arrays follow the directions. ``link`` is each one's stretch in the network."""

    def __init__(self, routes: Routes) -> None:
        self.routes, self.network = routes, routes.network
        network, minutes = routes.network, routes.network.minutes(CAR)
        self.link, self.is_back = np.nonzero(np.isfinite(minutes).T)
        ends = np.array([network.tail, network.head])
        self.tail, self.head = ends[self.is_back, self.link], ends[1 - self.is_back, self.link]
        self.minutes, self.km = minutes[self.is_back, self.link], network.km[self.link]
        self.nodes, road = len(network.vectors), network.road[self.link]
        rank, is_ramp, has_class = _ranks(network.roads)
        lanes, is_two_way = _lanes(network.roads)
        lanes = np.where(lanes > 0, lanes, np.where(is_ramp, 1, _LANES[rank]))
        self._lanes, self._is_two_way = lanes[self.is_back, road], is_two_way[road]
        self.capacity = _capacities(network.roads, lanes, rank, is_ramp)[self.is_back, road]
        self.curve = np.where(
            rank[road] == MOTORWAY, *np.array([_MOTORWAY_CURVE, _STREET_CURVE])[..., None]
        )
        # Only a road of a stated class is taken to lead on beyond the zones.
        self.rank = np.where(is_ramp | ~has_class, MINOR, rank)[road]
        self.rank_at = np.full(self.nodes, MINOR)  # by junction, that of its best road
        np.minimum.at(self.rank_at, np.append(self.tail, self.head), np.tile(self.rank, 2))

    def __len__(self) -> int:
        return len(self.link)

    def are_open(self, shut: Flags) -> Flags:
        """Mark the directions of the stretches that are not shut."""
        return ~np.broadcast_to(shut, len(self.network.km))[self.link]

    def minutes_in(self, layout: Layout) -> Floats:
        """Return the minutes on empty roads, at a layout's speeds."""
        return self.minutes * self.network.slowing(layout)[self.link]

    def capacity_in(self, layout: Layout) -> Floats:
        """Return the vehicles an hour, which are in proportion to any lanes that a layout sets."""
        lanes = np.broadcast_to(layout.lanes, len(self.network.km))[self.link]
        each_way = np.maximum(lanes / (1 + self._is_two_way), 1)
        return self.capacity * np.nan_to_num(each_way / self._lanes, nan=1)

    def matrix(self, costs: Floats, is_open: Flags | None = None) -> csr_array:
        """Lay out the least cost from each junction to each neighbour, as scipy takes it."""
        rows = np.arange(len(self)) if is_open is None else np.flatnonzero(is_open)
        rows = rows[np.argsort(costs[rows], kind="stable")]
        rows = rows[np.unique(self.tail[rows] * self.nodes + self.head[rows], True)[1]]
        ends = self.tail[rows].astype(np.int32), self.head[rows].astype(np.int32)
        return csr_array((costs[rows].clip(1e-9), ends), shape=(self.nodes, self.nodes))

    @cached_property
    def main(self) -> Ints:
        """The junctions of the largest part in which each can be reached from every other."""
        part = connected_components(self.matrix(self.km), connection="strong")[1]
        return np.flatnonzero(part == np.bincount(part).argmax())

    @cached_property
    def _twins(self) -> Twins:
        return Twins(self.network)

    def junctions_at(self, vectors: Floats, workers: int | None = 1) -> Ints:
        """Return the nearer end of each point's street, or NO_JUNCTION if it is far from all."""
        network = self.network
        doors = doors_on(network, self._twins, network.minutes(CAR), vectors, workers)
        return self.junctions_of(doors)

    def junctions_of(self, doors: Array) -> Ints:
        """As ``junctions_at``, for points that have their doors."""
        network = self.network
        ends = np.where(
            doors["along"] > 0.5, network.head[doors["link"]], network.tail[doors["link"]]
        )
        return np.where(doors["link"] == NO_LINK, NO_JUNCTION, ends)

    def layer(self, measures: pd.DataFrame) -> gpd.GeoDataFrame:
        """Draw each direction the way that it is driven, with some measures."""
        table = measures.assign(from_node=self.tail, to_node=self.head)
        drawn = self.routes.layer(self.link, table).drop(columns="drive_direction")
        lines = drawn.geometry.to_numpy()
        return drawn.set_geometry(
            np.where(self.is_back, shapely.reverse(lines), lines), crs=drawn.crs
        )


def _ranks(roads: gpd.GeoDataFrame) -> tuple[Ints, Flags, Flags]:
    """Rank the roads by their class or else their speed. Mark ramps, and those of a known class."""
    column, kinds = roads.attrs.get("road_class"), pd.Series("", roads.index, "category")
    if column in roads:
        kinds = words_in(roads[column], class_name)
    is_ramp = each(kinds, lambda kind: kind.endswith(("_link", "ramp")), bool)
    kmh = each(kinds, lambda kind: CLASS_KMH.get(kind.removesuffix("_link")))
    has_class = ~np.isnan(kmh) & ~roads["is_ferry"].to_numpy()
    kmh = np.where(np.isnan(kmh), roads["kmh"].to_numpy(), kmh)
    return (kmh[:, None] < _RANK_KMH).sum(axis=1), is_ramp, has_class


def _numbers(table: Table, *names: str) -> Floats:
    """Read a column of numbers. Of a list such as '2;3', the first counts."""
    if (name := find(table, list(names))) is None:
        return np.full(len(table), np.nan)
    if pd.api.types.is_numeric_dtype(table[name]):
        return table[name].to_numpy(np.float64, na_value=np.nan)
    texts = table[name].astype("string").str.replace(r"(?<=\d),(?=\d{3})", "", regex=True)
    return texts.str.extract(r"(-?\d+\.?\d*)")[0].astype("Float64").to_numpy(float, na_value=np.nan)


def _capacities(roads: gpd.GeoDataFrame, lanes: Floats, rank: Ints, is_ramp: Flags) -> Floats:
    """Return the vehicles an hour forward, and in a second row backward."""
    table = Table(roads)
    capacity = lanes * np.where(is_ramp & (rank <= TRUNK), _PER_RAMP_LANE, _PER_LANE[rank])
    given = _numbers(table, "capacity")
    if (given < 0).any():
        raise InputError(
            f"A road's `capacity` is {given[given < 0][0]:g}. Give the vehicles an hour in each "
            "direction, or leave it blank."
        )
    is_gmns = find(table, ["from_node_id"]) is not None  # whose capacity is for one lane
    capacity = np.where(given > 0, given * (lanes if is_gmns else 1), capacity)
    return np.where(roads["is_ferry"].to_numpy(), np.inf, capacity)


def _lanes(roads: gpd.GeoDataFrame) -> tuple[Floats, Flags]:
    """Return the cars' lanes each way, or NaN, and the two-way roads, whose total is halved."""
    table, direction = Table(roads), roads["drive_direction"].to_numpy()
    # A line whose two directions differ in speed has a row for each.
    is_pair = (direction[:-1] == "forward") & (direction[1:] == "backward")
    shapes = roads.geometry.to_numpy()
    is_pair[is_pair] = shapely.equals_exact(shapes[:-1][is_pair], shapes[1:][is_pair])
    is_two_way = (direction == "both") | np.append(is_pair, False) | np.append(False, is_pair)
    total = _numbers(table, *LANES)
    total = total - np.nan_to_num(_numbers(table, "lanes_bus", "lanes_psv"))
    own = np.array([_numbers(table, f"lanes_{way}") for way in ("forward", "backward")])
    rest = np.where(np.isnan(own[::-1]), total / 2, total - own[::-1])
    lanes = np.where(np.isnan(own), np.where(is_two_way, rest, total), own)
    for way, name in enumerate(("forward", "backward")):
        buses = _numbers(table, f"lanes_bus_{name}", f"lanes_psv_{name}")
        lanes[way] -= np.nan_to_num(buses)
    return np.where(np.isnan(lanes), np.nan, np.maximum(lanes, 1)), is_two_way
