"""Find the congestion before a run, from a fixed sample of the residents and from the gateways.

Nights from 20:00 to 06:00 have empty roads, and days of rest have the off-peak's traffic. Under a
scenario, the same sample lives with each set of changes that hold together, and each set gets its
own equilibrium. A road whose time differs by under 2% keeps its usual one.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from geomob.compiled import Floats, Ints
from geomob.models.daily.rows import Rows
from geomob.modes import CAR
from geomob.roads.layout import Layout
from geomob.roads.network import Network
from geomob.traffic.loading import Cars, RoadSystem
from geomob.traffic.periods import DAYTIME, OFF_PEAK, PERIOD_COUNT, PERIOD_OF_HOUR

# The car has a layer of routes for the night's empty roads, and one for each period.
LAYERS = 1 + PERIOD_COUNT

# A smaller change in a road's time is not worth new routes, and may be the equilibrium's error.
_NOTICED = 0.02
_GAP = 1e-3


class Sample(NamedTuple):
    """The cars of some working days, each of which stands for ``lump`` people."""

    system: RoadSystem
    cars: Cars
    days: int
    lump: float

    @classmethod
    def of(
        cls, system: RoadSystem, rows: Rows, junctions: Ints, days: int, represents: Floats
    ) -> Self:
        """Count the cars among visits that begin at a midnight. ``represents`` is by agent."""
        driven = np.flatnonzero((rows.mode == CAR) & (rows.arrival < sample_minutes(days)))
        period = PERIOD_OF_HOUR[(rows.departure[driven - 1] // 60).astype(np.int64) % 24]
        ends = junctions[rows.address[driven - 1]], junctions[rows.address[driven]]
        lump = float(represents[0])
        keys, trips = system.counted(
            system.keys(*ends, 0 * period, period), represents[rows.user[driven]] / lump
        )
        return cls(system, system.cars(keys, lump * trips), days, lump)

    def slowing(self, layout: Layout, workers: int | None, usual: Floats | None = None) -> Floats:
        """Return the factor on each link's time, by layer and direction.

        It is the ``usual`` one, or else 1, wherever the difference would not be noticed.
        """
        ways, days = self.system.ways, np.full((1, PERIOD_COUNT), float(self.days))
        # The same people come back each day, so the days together are no finer a sample.
        loaded = self.system.loaded(self.cars, days, [layout], self.lump * self.days, workers, _GAP)
        factors = empty_slowing(ways.network, layout)
        usual = np.ones_like(factors) if usual is None else usual
        is_set = factors != 1
        factors[1:, ways.is_back, ways.link] = loaded.minutes / ways.minutes
        return np.where((np.abs(factors / usual - 1) < _NOTICED) & ~is_set, usual, factors)


def sample_minutes(days: int) -> float:
    """Return the length of a sample's days, from a midnight to the small hours after the last."""
    return 60.0 * (4 + 24 * days)


def empty_slowing(network: Network, layout: Layout) -> Floats:
    """Return the factors that a layout's speeds alone make, as ``Sample.slowing`` lays them out."""
    return np.ones((LAYERS, 2, 1)) * network.slowing(layout)


def layer_by_hour(kinds: Sequence[int]) -> Ints:
    """Return the layer for each weekday and hour. A day of rest has the off-peak's by day."""
    layers = np.zeros((7, 24), np.int64)
    is_working = np.array(kinds)[:, None] == 0
    layers[:, DAYTIME] = 1 + np.where(is_working, PERIOD_OF_HOUR[DAYTIME], OFF_PEAK)
    return layers
