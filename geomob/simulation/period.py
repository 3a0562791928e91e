"""The time that a run covers, and the clock that it keeps."""

import pandas as pd

from geomob.engine.run import run_microseconds
from geomob.measures.slicing import Period
from geomob.records.calendar import on_clock
from geomob.records.table import Tracks
from geomob.simulation.simulation import Simulation


def extent_of(tracks: Tracks) -> Period:
    """Return when the first visit begins and the last ends."""
    return int(tracks.time.min()), int((tracks.time + tracks.dwell()).max())


def period_of(run: Simulation, sample: Tracks) -> Period:
    """Return a run's start and its end. With ``steps``, that is the end of these agents only."""
    if run.run.hours is None:
        return extent_of(sample)
    start = run.mover.start_microseconds
    return start, start + run_microseconds(run.run.hours)


def from_first_change(run: Simulation, period: Period) -> Period:
    """Cut off the days of a run that come before any change of its scenario."""
    starts = [start for start, _ in run.mover.periods]
    if not starts:
        return period
    midnight = min(starts).tz_convert(clock_of(run)).tz_localize(None).normalize()
    (first,) = on_clock(pd.DatetimeIndex([midnight]).as_unit("us"), clock_of(run)).asi8
    return max(int(first), period[0]), period[1]


def clock_of(run: Simulation) -> str | None:
    """Return the time zone of most residents, or None for a model that knows only UTC."""
    return next(iter(run.mover.timezones), None)
