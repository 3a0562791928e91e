"""When each day begins in each zone's own time."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from geomob.compiled import Floats, Ints, inlined
from geomob.models.daily.week import DAY_BEGINS_MINUTES, day_kinds
from geomob.records.calendar import on_clock
from geomob.references import by_reference

# An outing that the run's end cuts short is lived to its own end, on which its mode depends.
_SPARE_DAYS = 14
_DAY_MINUTES, _WEEKDAY_OF_1970 = 24 * 60, 3


@by_reference
class Days(NamedTuple):
    """A run's days, from before its start to well after its end, in minutes from its start."""

    begins: Floats  # by time zone and day
    kind: Ints
    date: Ints  # since 1970, which keys the day's draws


class Calendar(NamedTuple):
    """The days on one clock."""

    begins: Floats
    first_weekday: int  # from Monday as 0


def days_of(start: pd.Timestamp, hours: float, timezones: list[str], weekend: str) -> Days:
    """Lay out the days that a run touches. One with a clock change is an hour short or long."""
    first = start.tz_localize(None).normalize().as_unit("s") - pd.Timedelta(days=2)
    dates = pd.date_range(first, periods=int(hours // 24) + 5 + _SPARE_DAYS, unit="s")
    mornings = dates + pd.Timedelta(minutes=DAY_BEGINS_MINUTES)
    begins = [(on_clock(mornings, name) - start) / pd.Timedelta(minutes=1) for name in timezones]
    numbers = dates.to_numpy("datetime64[D]").view(np.int64)
    kinds = day_kinds(dates.day_of_week.to_numpy(np.int64), weekend)
    return Days(np.array(begins), kinds, numbers)


@inlined
def calendar_of(days: Days, clock: int) -> Calendar:
    """Return the days in one time zone."""
    return Calendar(days.begins[clock], (days.date[0] + _WEEKDAY_OF_1970) % 7)


@inlined
def time_of_week(calendar: Calendar, time: float) -> tuple[int, float]:
    """Return the day of the week, and the minutes since its midnight, at some time of the run."""
    begins = calendar.begins
    day = min(int((time - begins[0]) * (1 / _DAY_MINUTES)), len(begins) - 2)
    # A change of the clocks may put that a day out.
    day += int(time >= begins[day + 1]) - int(time < begins[day])
    minute = time - begins[day] + DAY_BEGINS_MINUTES
    later = int(minute * (1 / _DAY_MINUTES))
    minute = min(max(minute - later * _DAY_MINUTES, 0.0), _DAY_MINUTES - 1e-6)
    return (calendar.first_weekday + day + later) % 7, minute
