"""When each day begins in each zone's own time."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from geomob.compiled import Floats, Ints
from geomob.models.daily.week import DAY_BEGINS_MINUTES, day_kinds
from geomob.records.calendar import on_clock


class Days(NamedTuple):
    """A run's days, from one before its start to one after its end, in minutes from its start."""

    begins: Floats  # by time zone and day
    kind: Ints
    date: Ints  # since 1970, which keys the day's draws


def days_of(start: pd.Timestamp, hours: float, timezones: list[str], weekend: str) -> Days:
    """Lay out the days that a run touches. One with a clock change is an hour short or long."""
    first = start.tz_localize(None).normalize().as_unit("s") - pd.Timedelta(days=2)
    dates = pd.date_range(first, periods=int(hours // 24) + 6, unit="s")
    mornings = dates + pd.Timedelta(minutes=DAY_BEGINS_MINUTES)
    begins = [(on_clock(mornings, name) - start) / pd.Timedelta(minutes=1) for name in timezones]
    numbers = dates.to_numpy("datetime64[D]").view(np.int64)
    kinds = day_kinds(dates.day_of_week.to_numpy(np.int64), weekend)
    return Days(np.array(begins), kinds, numbers)
