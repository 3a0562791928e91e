"""When a change holds, on each of the clocks that its places keep."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from geomob.compiled import Flags, Ints
from geomob.errors import InputError
from geomob.records.calendar import on_clock
from geomob.records.table import as_times
from geomob.scenarios.keys import DAY_MINUTES, minutes_in
from geomob.scenarios.kinds.kind import Kind


class Span(NamedTuple):
    """A change, in the part of its place that keeps one clock. Times are microseconds."""

    change: Kind
    number: int
    whole: Flags  # the change's zones or, if it is about roads, its links
    part: Flags
    start: int
    end: int
    within: tuple[int, int]  # its own start and end, of which any daily hours take a part

    def holds_after(self, moments: Ints) -> Flags:
        """Mark the moments at which it holds."""
        return (self.start <= moments) & (moments < self.end)


class Clocks(NamedTuple):
    """A run's start and end, and its time zones."""

    run: tuple[int, int]
    timezones: list[str]

    def spans_of(self, change: Kind, number: int, whole: Flags, clock: Ints) -> list[Span]:
        """Cut a change up, given the clock of each zone or link."""
        own = np.unique(clock[whole])
        clocks: dict[tuple[int, int, tuple[int, int]], list[int]] = {}
        for row, (begin, end) in zip(
            own.tolist(), self._times(change, own)[own].tolist(), strict=True
        ):
            for start, stop in _repeats(change.daily, begin, end, self.timezones[row]).tolist():
                if start < stop:
                    clocks.setdefault((start, stop, (begin, end)), []).append(row)
        if change.daily and not clocks:
            raise InputError("Its `daily` hours never come in the run, between its start and end.")
        parts = {tuple(rows): whole & np.isin(clock, rows) for rows in clocks.values()}
        return [
            Span(change, number, whole, parts[tuple(clocks[own])], *own) for own in sorted(clocks)
        ]

    def _times(self, change: Kind, own: Ints) -> Ints:
        """Return when a change starts and ends on each clock. It is kept on the ``own`` ones."""
        run, timezones = self
        start, end = (
            np.full(len(timezones), edge) if given is None else _instants(given, timezones)
            for given, edge in zip((change.start, change.end), run, strict=True)
        )
        # The run begins and ends at one instant everywhere, so some clocks may overshoot it.
        for name, is_inside in (
            ("start", start.max() >= run[0] and start[own].min() < run[1]),
            ("end", end.min() <= run[1] and end[own].max() > run[0]),
        ):
            if not is_inside:
                first, last = pd.DatetimeIndex(as_times(np.array(run))).tz_convert(
                    timezones[own[0]]
                )
                raise InputError(
                    f"Its `{name}`, {getattr(change, name):%Y-%m-%d %H:%M}, is not inside the "
                    f"run, which lasts from {first:%Y-%m-%d %H:%M} to {last:%Y-%m-%d %H:%M}. Leave "
                    "it out, or change the run's hours or start time."
                )
        # An hour that the clocks skip has no length either, but is no mistake among others.
        if (end < start)[own].all() or (change.start and change.start == change.end):
            raise InputError("Its `end` must come after its `start`. A date is its first midnight.")
        return np.column_stack([start, end]).clip(*run)


def _instants(given: object, timezones: list[str]) -> Ints:
    """Return when each clock shows a time. One with an offset is the same instant on all."""
    time = pd.DatetimeIndex([given]).as_unit("us")
    return np.array([(time if time.tz else on_clock(time, name)).asi8[0] for name in timezones])


def _repeats(daily: str | None, begin: int, end: int, timezone: str) -> Ints:
    """Return the start and end of some hours on each day, as far as they lie between two times."""
    if daily is None:
        return np.array([(begin, end)])
    first, last = pd.DatetimeIndex(as_times(np.array([begin, end]))).tz_convert(timezone).date
    days = pd.date_range(pd.Timestamp(first) - pd.Timedelta(days=1), last, unit="us")
    start, stop = minutes_in(daily)
    edges = (start, stop + DAY_MINUTES * (stop < start))
    times = [on_clock(days + pd.Timedelta(minutes=own), timezone).as_unit("us") for own in edges]
    return np.column_stack([own.asi8 for own in times]).clip(begin, end)
