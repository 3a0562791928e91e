"""Count the cars between junctions, and bring them and those from outside to equilibrium."""

from collections.abc import Sequence
from copy import copy
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from geomob.assignment.equilibrium import Links, equilibrium
from geomob.compiled import Flags, Floats, Ints
from geomob.geo.sphere import EARTH_RADIUS_KM
from geomob.measures.sums import Sums, sums_of
from geomob.resources import tracked
from geomob.roads.layout import Layout
from geomob.roads.works.extending import Extended
from geomob.routing.loading import add_loads
from geomob.traffic.carriageways import NO_JUNCTION, Carriageways
from geomob.traffic.gates import Gates
from geomob.traffic.outside import ENTERS, LEAVES, Outside
from geomob.traffic.periods import BUSY_HOURS, DAY_OFF, PERIOD_COUNT

GAP = 1e-4
# No road is ever so many times as slow as when it is empty: people would not queue for it.
MOST_SLOWING = 6

_MOST_ROUNDS = 30
_NEAR_CHORD = 0.5 / EARTH_RADIUS_KM
# So many lumps of sampled trips, or gates' worth of them, must fit on a road without a queue.
_FEWEST_LUMPS = 5


class Cars(NamedTuple):
    """A row for each pair of junctions, in each period and each state of the roads."""

    state: Ints
    period: Ints
    is_short: Flags
    origin: Ints
    destination: Ints
    trips: Floats

    def only(self, rows: Flags) -> "Cars":
        """Return some rows."""
        return Cars._make(column[rows] for column in self)


class Loaded(NamedTuple):
    """By period and carriageway: the vehicles in a day, and the minutes that they take."""

    vehicles: Floats
    minutes: Floats
    unsettled: Floats  # the equilibrium's own error in the vehicles
    empty_minutes: Floats
    capacity: Floats  # vehicles an hour
    unrouted: float  # vehicles a day
    gap: float
    days: Floats  # by period, how many the run had


class RoadSystem:
    """A region's roads, ready for traffic."""

    def __init__(self, ways: Carriageways, people: Floats, gateways: pd.DataFrame) -> None:
        """``people`` live or work at each junction."""
        self.ways, self.gates = ways, Gates.of(ways, people)
        self.outside, self.gateway_count = Outside.of(gateways, ways, self.gates), len(gateways)

    def extended(self, routes: Extended) -> Self:
        """Return it on roads that a scenario adds to, with the same gates and outside traffic."""
        twin, junction, outside = copy(self), routes.node_of, self.outside
        twin.ways = ways = Carriageways(routes)
        sites = ways.junctions_at(routes.network.sites)
        twin.gates = self.gates.renumbered(
            junction, routes.network.vectors, sites[sites != NO_JUNCTION]
        )
        twin.outside = outside._replace(
            origin=junction[outside.origin], destination=junction[outside.destination]
        )
        return twin

    def keys(self, origin: Ints, destination: Ints, state: Ints, period: Ints) -> Ints:
        """Key trips between junctions, or give -1 to those that load no road on a working day."""
        nodes = self.ways.nodes
        is_lost = (np.minimum(origin, destination) == NO_JUNCTION) | (period == DAY_OFF)
        origin, destination, is_short = self.gates.ends_of(origin, destination)
        keys = (
            ((state * PERIOD_COUNT + period) * 2 + is_short) * nodes + origin
        ) * nodes + destination
        return np.where(is_lost | (origin == destination), -1, keys)

    @staticmethod
    def counted(keys: Ints, weights: Floats | None) -> Sums:
        """Add up the trips that load a road."""
        return sums_of(keys[keys >= 0], None if weights is None else weights[keys >= 0])

    def cars(self, keys: Ints, trips: Floats) -> Cars:
        """Read what was counted."""
        rest, destination = np.divmod(keys, self.ways.nodes)
        rest, origin = np.divmod(rest, self.ways.nodes)
        rest, is_short = np.divmod(rest, 2)
        return Cars(*np.divmod(rest, PERIOD_COUNT), is_short > 0, origin, destination, trips)

    def loaded(
        self,
        cars: Cars,
        days: Floats,
        layouts: Sequence[Layout],
        lump: float,
        workers: int | None,
        gap: float = GAP,
    ) -> Loaded:
        """Find the mean day, given how many ``days`` each period has in each state of the roads.

        ``lump`` is how many people one trip stands for.
        """
        means = np.zeros((5, PERIOD_COUNT, len(self.ways)))
        unrouted = worst = 0.0
        for state, period in tracked("Finding the congestion", np.argwhere(days > 0).tolist()):
            own = cars.only((cars.state == state) & (cars.period == period))
            own = own._replace(trips=own.trips / days[state, period])
            lumps = lump / max(days[state, period], 1)
            found = self._in_period(own, period, layouts[state], lumps, workers, gap)
            share = days[state, period] / days[:, period].sum()
            means[:, period] += share * np.array(found[: len(means)])
            unrouted, worst = unrouted + share * found.unrouted, max(worst, found.gap)
        loaded = Loaded._make([*means, unrouted, worst, days.sum(axis=0)])
        unseen = loaded.days == 0
        loaded.minutes[unseen] = loaded.empty_minutes[unseen] = self.ways.minutes
        loaded.capacity[unseen] = self.ways.capacity
        return loaded

    def _in_period(
        self, cars: Cars, period: int, layout: Layout, lump: float, workers: int | None, gap: float
    ) -> Loaded:
        ways, outside, is_open = self.ways, self.outside, self.ways.are_open(layout.shut)
        empty, an_hour = ways.minutes_in(layout), ways.capacity_in(layout)
        short, long = cars.only(cars.is_short), cars.only(~cars.is_short)
        fixed = np.zeros((len(ways), 1))
        unrouted = self.add_loads(
            short, np.zeros(len(short.trips), np.int64), layout, fixed, workers
        )
        is_gathered = self.gates.km.any()
        least = _FEWEST_LUMPS * lump + is_gathered * long.trips.sum() / len(self.gates.junctions)
        capacity = np.maximum(an_hour * BUSY_HOURS[period], least).clip(max=1e12)
        links = Links(
            ways.tail[is_open], ways.head[is_open], empty[is_open], capacity[is_open],
            ways.curve[0, is_open], ways.curve[1, is_open], np.zeros(is_open.sum()),
            fixed[is_open, 0],
        )  # fmt: skip
        moved = self._moved(layout.shut)
        amounts = np.append(long.trips, outside.in_period(period))
        origin = np.append(
            moved[long.origin],
            np.where(outside.kind == LEAVES, moved[outside.origin], outside.origin),
        )
        destination = np.append(
            moved[long.destination],
            np.where(outside.kind == ENTERS, moved[outside.destination], outside.destination),
        )
        found = equilibrium(
            links, ways.nodes, origin, destination, amounts, gap, _MOST_ROUNDS, workers=workers
        )
        vehicles, minutes, unsettled = fixed[:, 0], empty.copy(), np.zeros(len(ways))
        vehicles[is_open] += found.vehicles
        minutes[is_open] = np.minimum(found.minutes, MOST_SLOWING * links.minutes)
        unsettled[is_open] = found.unsettled
        return Loaded(
            vehicles,
            minutes,
            unsettled,
            empty,
            an_hour,
            unrouted + amounts[found.is_unrouted].sum(),
            found.gap,
            np.ones(1),
        )

    def add_loads(
        self,
        cars: Cars,
        column: Ints,
        layout: Layout,
        loads: Floats,
        workers: int | None,
    ) -> float:
        """Add trips to columns of the loads, on their quickest routes. Return those with none."""
        ways, minutes = self.ways, self.ways.minutes_in(layout)
        is_open, moved = ways.are_open(layout.shut), self._moved(layout.shut)
        found = np.zeros((is_open.sum(), loads.shape[1]))
        is_lost = add_loads(
            ways.nodes, ways.tail[is_open], ways.head[is_open], minutes[is_open],
            moved[cars.origin], moved[cars.destination], cars.trips, column, found, workers,
        )  # fmt: skip
        loads[is_open] += found
        return float(cars.trips[is_lost].sum())

    def _moved(self, shut: Flags) -> Ints:
        """Return each junction or, if closures cut it off, the nearest that they do not."""
        network, own = self.ways.network, np.arange(self.ways.nodes)
        if not shut.any():
            return own
        was, is_usable = (network.usable_nodes(~shut | flag) for flag in (True, False))
        if (lost := was & ~is_usable).any() and is_usable.any():
            chords, near = KDTree(network.vectors[is_usable]).query(
                network.vectors[lost], distance_upper_bound=_NEAR_CHORD
            )
            own[own[lost][np.isfinite(chords)]] = np.flatnonzero(is_usable)[
                near[np.isfinite(chords)]
            ]
        return own

    def loads_by_gateway(self, workers: int | None = None) -> Floats:
        """Return each gateway's vehicles a day on each carriageway, as if none were full."""
        return self.loads_of(self.outside.vehicles, self.outside.gateway, workers)

    def loads_of(self, vehicles: Floats, gateway: Ints, workers: int | None) -> Floats:
        """As ``loads_by_gateway``, given the vehicles and the gateway of each flow from outside."""
        outside, loads = self.outside, np.zeros((len(self.ways), self.gateway_count))
        none = np.zeros(len(outside.kind), np.int64)
        cars = Cars(none, none, none > 0, outside.origin, outside.destination, vehicles)
        if len(none):
            self.add_loads(cars, gateway, Layout(self.ways.network.is_new), loads, workers)
        return loads.T
