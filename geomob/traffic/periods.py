"""The periods of a weekday, each of which has its own equilibrium."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from geomob.compiled import Flags, Floats, Ints
from geomob.records.table import MICROSECONDS_PER_HOUR, as_times
from geomob.roads.works.states import RoadStates

MORNING, EVENING, OFF_PEAK = range(3)
PERIOD_COUNT, DAY_OFF = 3, -1
PEAKS = ("am", "pm")
PEAK_WORDS = {"am": "07:00 to 09:00", "pm": "16:00 to 18:00"}
PERIOD_OF_HOUR = np.array(
    [OFF_PEAK] * 7 + [MORNING] * 2 + [OFF_PEAK] * 7 + [EVENING] * 2 + [OFF_PEAK] * 6
)
HOURS = np.bincount(PERIOD_OF_HOUR)
# The off-peak's traffic is nearly all by day, so it meets the queues of fewer hours than it has.
BUSY_HOURS = np.array([2, 2, 12])
DAYTIME = slice(6, 20)

# Roughly how much traffic each hour has, so that a night's hours do not stand for a day's.
_BUSYNESS = np.array([1.0] * 6 + [6] + [10] * 12 + [7, 5, 4, 3, 2])
_SHARE_OF_PERIOD = _BUSYNESS / np.bincount(PERIOD_OF_HOUR, _BUSYNESS)[PERIOD_OF_HOUR]
_STEPS_AN_HOUR = 12
# A period is covered if a run has this much of a day's.
WHOLE = 0.9


class Clock(NamedTuple):
    """A region's time zone, and the kind of each day from Monday, in which 0 is a working day."""

    timezone: str
    kinds: Sequence[int]

    def _hours_at(self, times: Ints) -> tuple[Ints, Flags]:
        local = pd.DatetimeIndex(as_times(times)).tz_convert(self.timezone).tz_localize(None)
        day, hour = np.divmod(local.as_unit("us").asi8 // MICROSECONDS_PER_HOUR, 24)
        return hour, np.array(self.kinds)[(day + 3) % 7] == 0

    def periods_at(self, times: Ints) -> Ints:
        """Return the period of some microseconds since 1970, or DAY_OFF."""
        hour, is_working = self._hours_at(times)
        return np.where(is_working, PERIOD_OF_HOUR[hour], DAY_OFF)

    def days_in(self, span: tuple[int, int], states: RoadStates) -> Floats:
        """Return how many days' worth of each period a span has, in each state of the roads."""
        times = np.arange(*span, MICROSECONDS_PER_HOUR // _STEPS_AN_HOUR)
        (hour, is_working), days = (
            self._hours_at(times),
            np.zeros((states.state.max() + 1, PERIOD_COUNT)),
        )
        np.add.at(
            days, (states.at(times), PERIOD_OF_HOUR[hour]), is_working * _SHARE_OF_PERIOD[hour]
        )
        return days / _STEPS_AN_HOUR

    def for_span(self, span: tuple[int, int]) -> "Clock":
        """Count the days of rest too, if a span of time has no whole working day."""
        has_one = (self.days_in(span, RoadStates.always()) >= WHOLE).all()
        return self if has_one else self._replace(kinds=(0,) * 7)
