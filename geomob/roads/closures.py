"""Which roads are shut when, and the trips that set off in each such state of the network."""

from collections.abc import Collection, Sequence
from typing import NamedTuple, Self

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from geomob.compiled import Array, Flags, Floats, Ints
from geomob.errors import InputError, TooLargeError, listing, log
from geomob.files import AnyPath
from geomob.io.tessellations import read_tessellation
from geomob.modes import CAR
from geomob.records.trips.from_visits import Trips
from geomob.roads.routes import ALL_OPEN, Routes
from geomob.territory.selection import rows_meeting, rows_where
from geomob.territory.territory import Territory

MOST_STATES = 12


class RoadStates(NamedTuple):
    """The network's state between instants. In state 0, all is open."""

    edges: Array  # microseconds since 1970 or, in a kernel, minutes into the run
    state: Ints  # before each edge, and after the last

    @classmethod
    def always_open(cls) -> Self:
        """Return that of a run with no closure."""
        return cls(np.empty(0, np.int64), np.zeros(1, np.int64))

    def at(self, times: Array) -> Ints:
        """Return the state at some times."""
        return self.state[np.searchsorted(self.edges, times, side="right")]

    def keys(self, trips: Trips, zones: Ints, zone_count: int) -> Ints:
        """Key trips as ``(state * zone_count + origin) * zone_count + destination``."""
        return self.at(trips.departure) * zone_count**2 + trips.pairs(zones, zone_count)


class Closures(NamedTuple):
    """The links that are shut in each state, and when those hold."""

    shut: Sequence[Flags] = (ALL_OPEN,)
    states: RoadStates = RoadStates.always_open()

    @classmethod
    def of(cls, links: Sequence[Flags], periods: Ints) -> Self:
        """Combine any number of closures, each with its links, and its start and end."""
        edges, states = np.unique(periods), {b"": 0}
        shut, state = [ALL_OPEN], [0]
        for edge in edges:
            holding = [
                own for own, (start, end) in zip(links, periods, strict=True) if start <= edge < end
            ]
            now = np.any(holding, axis=0)
            state.append(states.setdefault(np.flatnonzero(now).tobytes(), len(states)))
            shut += [now] * (len(states) - len(shut))
        if len(shut) > MOST_STATES + 1:
            raise TooLargeError(
                f"The scenario has {len(shut) - 1} different sets of closed roads, and the most is "
                f"{MOST_STATES}. Let more closures start and end together."
            )
        return cls(shut, RoadStates(edges, np.array(state)))

    def loads(
        self,
        routes: Routes,
        keys: Ints,
        amounts: Floats,
        column: Ints | None = None,
        columns: int = 1,
        workers: int | None = None,
    ) -> Floats:
        """Put amounts, under the keys of ``RoadStates.keys``, on the links of their routes."""
        state, pairs = np.divmod(keys, len(routes.territory) ** 2)
        column = np.zeros_like(keys) if column is None else column
        loads = np.zeros((len(routes.network.road), columns))
        for number in np.unique(state).tolist():
            own = state == number
            routes.add_loads(
                loads, pairs[own], amounts[own], column[own], self.shut[number], workers
            )
        return loads


def links_picked(
    routes: Routes,
    where: str | None,
    area: AnyPath | None,
    zones: Flags | None,
    modes: Collection[int],
) -> Flags:
    """Mark the links whose road meets a condition, and that touch some polygons and some zones.

    They are those of each of ``routes.networks`` in turn, and only the networks of ``modes`` count.
    """
    outlines = [] if area is None else [Territory(read_tessellation(area))]
    outlines += [] if zones is None else [Territory(routes.territory.frame[zones])]
    if any(outline.is_points for outline in outlines):
        raise InputError("Roads are closed within polygons, and these are points.")
    networks = routes.networks
    picked = {mode: np.full(len(own.road), mode in modes) for mode, own in networks.items()}
    if where is not None:
        rows_where(_columns(routes.lines), where)  # It refuses one that no line meets.
    for mode, network in networks.items():
        if where is not None and mode in modes:
            picked[mode] = np.isin(network.road, rows_meeting(_columns(network.roads), where))
        for outline in outlines:
            links = np.flatnonzero(picked[mode])
            touched = shapely.STRtree(network.lines(links)).query(outline.shapes, "intersects")[1]
            picked[mode] = np.isin(np.arange(len(network.road)), links[touched])
    if not (closed := [mode for mode, links in picked.items() if links.any()]):
        raise InputError(
            "No such road lies there. Check the polygons' place and their CRS, and any `modes`."
        )
    mode = closed[0]
    network, links = networks[mode], picked[mode]
    names = road_names(network.roads.iloc[np.unique(network.road[links])]).dropna().unique()
    among = f", among them {listing(names, 4)}" if len(names) else ""
    kind = "roads" if mode == CAR else "paths"
    log.info(f"The scenario closes {network.km[links].sum():,.1f} km of {kind}{among}.")
    return np.concatenate([*picked.values()])


def _columns(lines: gpd.GeoDataFrame) -> pd.DataFrame:
    return lines.drop(columns=lines.active_geometry_name)


def by_network(routes: Routes, links: Flags) -> dict[int, Flags]:
    """Part what ``links_picked`` gave among the networks."""
    sizes = [len(own.road) for own in routes.networks.values()]
    return dict(zip(routes.networks, np.split(links, np.cumsum(sizes)[:-1]), strict=True))


def road_names(roads: pd.DataFrame) -> pd.Series:
    """Return each road's name, or else its number. One with neither is missing."""
    names = pd.Series(None, roads.index, "string")
    for wanted in ("name", "ref"):
        for _, column in roads.filter(regex=f"(?i)^{wanted}$").items():
            text = column.astype("string").str.strip()
            text = text.str.replace(r"^(\d+)(\.0)?$", r"Road \1", regex=True)
            names = names.fillna(text.mask(text == ""))
    return names
