"""The routes between a territory's zones by road, with all roads open or with some shut."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd

from geomob.compiled import Array, Flags, Floats, Ints
from geomob.errors import InputError, TooLargeError
from geomob.geo.index import NOWHERE
from geomob.geo.projection import WGS84
from geomob.modes import BIKE, CAR, PASSENGER, TRANSIT, WALK
from geomob.resources import require_memory, worker_count
from geomob.roads.layout import AS_GIVEN, Layout
from geomob.roads.marks import for_cars
from geomob.roads.network import Network
from geomob.roads.paths import paths_of
from geomob.roads.reader import Roads, read_roads
from geomob.roads.routers import Routers, announce_searches
from geomob.roads.snapping import ACCESS_KMH, Terminals, snapped, with_detours
from geomob.roads.spreading import Demand, between_doors, doors_of
from geomob.routing.loading import add_loads
from geomob.routing.router import Router
from geomob.territory.territory import Territory

DECIMALS = 4  # of the minutes and km in a table of times
MOST_ZONES = 10_000
MOST_ZONES_TIMES_NODES = 2 * 10**10

_BYTES_PER_PAIR = 40


class Matrix(NamedTuple):
    """From each zone to each, with infinity where there is no route."""

    minutes: Array
    km: Array


def require_few_zones(zones: int, matrices: int = 1) -> None:
    """Refuse more zones than a matrix of times can have."""
    if zones > MOST_ZONES:
        raise TooLargeError(
            f"Travel times take at most {MOST_ZONES:,} zones, not {zones:,}. Make larger ones with "
            "geomob tessellate, or keep a part with `where`."
        )
    require_memory(
        _BYTES_PER_PAIR * zones**2 * matrices, "The times between all zones", "Use larger zones."
    )


class Routes:
    """A territory on its network."""

    def __init__(self, territory: Territory, roads: Roads) -> None:
        require_few_zones(len(territory))
        self.territory = territory
        self.lines: gpd.GeoDataFrame = read_roads(roads)  # the paths too
        self.roads = for_cars(self.lines)
        self.credit: str | None = self.roads.attrs["credit"]  # for maps and reports to show
        # Paths alone are refused only when a car needs a road.
        nodes = len(self.network.vectors) if len(self.roads) else 0
        if len(territory) * nodes > MOST_ZONES_TIMES_NODES:
            raise TooLargeError(
                f"A network of {nodes:,} junctions takes at most "
                f"{MOST_ZONES_TIMES_NODES // nodes:,} zones, not {len(territory):,}. Use larger "
                "zones, or only the main roads."
            )

    def __getstate__(self) -> dict[str, object]:
        # A cluster's worker builds its own layers, which are large.
        return {name: value for name, value in vars(self).items() if name != "_routers"}

    @cached_property
    def _snapped(self) -> tuple[Network, Terminals]:
        if self.roads.empty:
            raise InputError(
                f"Cars may use none of the {len(self.lines):,} `roads`, which are only for walking "
                "and cycling. Add the streets."
            )
        return snapped(self.territory, self.roads)

    @property
    def network(self) -> Network:
        """The network of cars."""
        return self._snapped[0]

    @property
    def _terminals(self) -> Terminals:
        return self._snapped[1]

    @cached_property
    def paths(self) -> Network | None:
        """The network of walkers and cyclists, unless no line is open to them."""
        return paths_of(self.lines)

    @property
    def networks(self) -> dict[int, Network]:
        """The network of each mode that has one, with the car's first."""
        return {CAR: self.network} | (dict.fromkeys((WALK, BIKE), self.paths) if self.paths else {})

    @cached_property
    def _routers(self) -> Routers:
        return Routers()

    def router(
        self,
        vectors: Floats,
        modes: Iterable[int],
        shut: Sequence[Mapping[int, Flags]],
        walk_kmh: float,
        workers: int | None,
        slowing: Sequence[Floats | None] = (),
    ) -> Router:
        """Join some points to the networks of those modes that have one."""
        networks = {}
        for mode in sorted({CAR if mode == PASSENGER else mode for mode in modes}):
            if mode == TRANSIT:
                raise ValueError("Transit has no routes on roads.")
            if network := self.paths if mode != CAR else self.network if len(self.roads) else None:
                networks[mode] = network
        return self._routers.router(networks, vectors, shut, walk_kmh, workers, slowing)

    def _terminals_with(self, shut: Flags) -> Terminals:
        if not shut.any():
            return self._terminals
        return with_detours(self.territory, self.network, self._terminals, ~shut)

    def matrix(
        self, layout: Layout = AS_GIVEN, workers: int | None = None, for_doors: bool = False
    ) -> Matrix:
        """Return the time and the length of the quickest routes.

        ``for_doors`` says that a router will follow. The result is the same, but they share work.
        """
        workers = worker_count(workers)
        node, access_km = self._terminals_with(layout.shut)
        nodes, row = np.unique(node.clip(0), return_inverse=True)
        access_km = np.where(node == NOWHERE, np.inf, access_km).astype(np.float32)
        found = self._routers.between(self.network, nodes, layout, for_doors, workers)
        minutes, km = (own[np.ix_(row, row)] for own in found)
        for total, access in ((minutes, access_km * np.float32(60 / ACCESS_KMH)), (km, access_km)):
            total += access
            total += access[:, None]
            np.fill_diagonal(total, 0)
        # As in a saved table, so that both rank the zones alike where two all but tie.
        return Matrix(minutes.round(DECIMALS, out=minutes), km)

    def loads(self, pairs: Ints, amounts: Floats, workers: int | None = None) -> Floats:
        """Put the amounts of the pairs ``origin * zones + destination`` on their routes' links."""
        workers, loads = worker_count(workers), np.zeros((len(self.network.road), 1))
        graph = self.network.graph()
        junctions = len(self.network.vectors)
        announce_searches(len(self.territory), junctions, workers)
        origin, destination = np.divmod(pairs, len(self.territory))
        by_zone = Demand(origin, destination, amounts)
        demand = between_doors(by_zone, self._doors, self._terminals.node, graph)
        tail = np.arange(junctions).repeat(np.diff(graph.first))
        edges, column = (tail, graph.head, graph.minutes), np.zeros_like(demand.origin)
        add_loads(junctions, *edges, *demand, column, loads, workers, graph.link)
        return loads[:, 0]

    @cached_property
    def _doors(self) -> Ints:
        return doors_of(self.territory, self.network, self._terminals.node)

    def layer(self, links: Ints, measures: pd.DataFrame) -> gpd.GeoDataFrame:
        """Draw some links in degrees, with their measures, their km and their roads' columns."""
        own = self.roads.drop(columns=self.roads.active_geometry_name).iloc[
            self.network.road[links]
        ]
        table = measures.assign(km=self.network.km[links])
        own = own.dropna(axis=1, how="all").drop(columns=[*table, "geometry"], errors="ignore")
        table = table.join(pd.DataFrame(own).reset_index(drop=True))
        return gpd.GeoDataFrame(table, geometry=self.network.lines(links), crs=WGS84)
