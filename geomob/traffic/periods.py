"""The periods of a weekday, each of which has its own equilibrium."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from geomob.compiled import Floats, Ints
from geomob.records.table import MICROSECONDS_PER_HOUR, as_times
from geomob.roads.closures import RoadStates

MORNING, EVENING, OFF_PEAK = range(3)
PERIOD_COUNT, DAY_OFF = 3, -1
PEAKS = ("am", "pm")
PERIOD_OF_HOUR = np.array(
    [OFF_PEAK] * 7 + [MORNING] * 2 + [OFF_PEAK] * 7 + [EVENING] * 2 + [OFF_PEAK] * 6
)
HOURS = np.bincount(PERIOD_OF_HOUR)
# The off-peak's traffic is nearly all by day, so it meets the queues of fewer hours than it has.
BUSY_HOURS = np.array([2, 2, 12])
DAYTIME = slice(6, 20)

_STEPS_AN_HOUR = 12


class Clock(NamedTuple):
    """A region's time zone, and the kind of each day from Monday, in which 0 is a working day."""

    timezone: str
    kinds: Sequence[int]

    def periods_at(self, times: Ints) -> Ints:
        """Return the period of some microseconds since 1970, or DAY_OFF."""
        local = pd.DatetimeIndex(as_times(times)).tz_convert(self.timezone).tz_localize(None)
        day, hour = np.divmod(local.as_unit("us").asi8 // MICROSECONDS_PER_HOUR, 24)
        is_working = np.array(self.kinds)[(day + 3) % 7] == 0
        return np.where(is_working, PERIOD_OF_HOUR[hour], DAY_OFF)

    def days_in(self, span: tuple[int, int], states: RoadStates) -> Floats:
        """Return for how many days each period lasts within a span, in each state of the roads."""
        times = np.arange(*span, MICROSECONDS_PER_HOUR // _STEPS_AN_HOUR)
        period, days = self.periods_at(times), np.zeros((states.state.max() + 1, PERIOD_COUNT))
        np.add.at(days, (states.at(times)[period != DAY_OFF], period[period != DAY_OFF]), 1)
        return days / _STEPS_AN_HOUR / HOURS

    def for_span(self, span: tuple[int, int]) -> "Clock":
        """Take every day as a working day if a span of time has none."""
        has_any = self.days_in(span, RoadStates.always_open()).any()
        return self if has_any else self._replace(kinds=(0,) * 7)
