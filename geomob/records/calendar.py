"""Local clocks, and slices of time that follow them."""

import zoneinfo
from functools import cache

import numpy as np
import pandas as pd

from geomob.compiled import Floats, Ints, kernel
from geomob.errors import InputError, TooLargeError
from geomob.records.table import MICROSECONDS_PER_MINUTE, as_times
from geomob.territory.territory import Territory

MOST_SLICES = 5_000_000

QUARTER_HOUR = 15 * MICROSECONDS_PER_MINUTE
HOURS_A_WEEK, HOURS_FROM_MONDAY_TO_1970 = 168, 72
DAY_NAMES = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


@cache
def time_zone(name: str | None) -> zoneinfo.ZoneInfo:
    """Look up a zone by its name, in any letter case. None is UTC."""
    known = {zone.lower(): zone for zone in zoneinfo.available_timezones()} if name else {}
    if name and str(name).lower() not in known:
        raise InputError(f"`timezone` {name!r} is not known. Write it like Europe/Rome.")
    return zoneinfo.ZoneInfo(known.get(str(name).lower(), "UTC"))


def time_zones_at(lon: Floats, lat: Floats) -> list[str]:
    """Name the time zone of each point."""
    import tzfpy

    return [tzfpy.get_tz(*point) or "UTC" for point in zip(lon, lat, strict=True)]


def zone_clocks(territory: Territory, timezone: str | None) -> tuple[list[str], Ints]:
    """Return the names of the time zones, the most lived in first, and which each zone has."""
    if timezone is not None:
        return [time_zone(timezone).key], np.zeros(len(territory), np.int64)
    found = time_zones_at(*territory.anchors)
    residents = territory.relevance if territory.has_relevance else np.ones(len(territory))
    names = pd.Series(residents).groupby(np.array(found)).sum()
    names = names.sort_values(ascending=False, kind="stable").index
    return list(names), names.get_indexer(found)


def wall_clock(time: Ints, timezone: str) -> Ints:
    """Return what local clocks show at these instants, as microseconds since 1970."""
    if len(time) == 0:
        return time
    # Clocks change only on quarter hours, and there are far fewer of those than records.
    quarter = time // QUARTER_HOUR
    first, count = quarter.min(), np.ptp(quarter) + 1
    rows, quarters = (
        (quarter - first, np.arange(first, first + count))
        if count < len(time)
        else pd.factorize(quarter)
    )
    instants = quarters * QUARTER_HOUR
    local = pd.DatetimeIndex(as_times(instants)).tz_convert(time_zone(timezone)).tz_localize(None)
    return time + (local.asi8 - instants).take(rows)


def wall_clocks(time: Ints, clock: Ints, timezones: list[str]) -> Ints:
    """As ``wall_clock``, where each instant has the number of its own time zone."""
    local = np.empty_like(time)
    for number in np.flatnonzero(np.bincount(clock)).tolist():
        rows = clock == number
        local[rows] = wall_clock(time[rows], timezones[number])
    return local


def on_clock(times: pd.DatetimeIndex, timezone: str | None) -> pd.DatetimeIndex:
    """Return the instants at which a zone's clocks first show these times, or skip them."""
    summer = np.ones(len(times), np.bool_)
    return times.tz_localize(time_zone(timezone), ambiguous=summer, nonexistent="shift_forward")


def parse_every(every: str) -> pd.offsets.BaseOffset:
    """Read the length of a slice of time."""
    try:
        step = pd.tseries.frequencies.to_offset(every)
    except (ValueError, TypeError):
        step = None
    if step is None or step.n <= 0:
        raise InputError(f"`every` must be a span such as 15min, 1h, 1D or MS, not {every!r}.")
    if type(step).__name__.endswith("End"):
        raise InputError(
            f"`every` must name the start of a span, such as MS, QS or YS, not {every!r}."
        )
    return step


def slice_edges(first: int, last: int, every: str, timezone: str | None) -> pd.DatetimeIndex:
    """Return the edges of the slices that cover a period, counted from local midnight."""
    step = parse_every(every)
    begin, end = pd.DatetimeIndex(as_times(np.array([first, last]))).tz_convert(time_zone(timezone))
    # Hours and less run on through a clock change. Longer spans keep to the local clock.
    is_short = isinstance(step, pd.offsets.Tick) and pd.Timedelta(step) <= pd.Timedelta(hours=1)
    midnight = begin.tz_localize(None).normalize()
    if not is_short:
        days = pd.date_range(step.rollback(midnight), end.tz_localize(None) + 2 * step, freq=step)
        edges = on_clock(days, timezone).unique()
    else:
        midnight = on_clock(pd.date_range(midnight, periods=1, unit="us"), timezone)[0]
        if (end - midnight) / pd.Timedelta(step) > MOST_SLICES:
            raise TooLargeError(f"That makes over {MOST_SLICES:,} slices of time. Raise `every`.")
        edges = pd.date_range(midnight, end + step, freq=step)
    return edges.as_unit("us")[
        edges.searchsorted(begin, "right") - 1 : edges.searchsorted(end, "right") + 1
    ].rename("time")


def slice_of(time: Ints, edges: Ints) -> Ints:
    """Return the number of the slice that holds each instant, or -1 before the first edge."""
    numbers = np.empty(len(time), np.int64)
    _find_slices(time, edges, numbers)
    return numbers


@kernel
def _find_slices(time: Ints, edges: Ints, numbers: Ints) -> None:
    # Slices are nearly equal, so a division comes within a step or two.
    rate, last = (len(edges) - 1) / (edges[-1] - edges[0]), len(edges) - 2
    for row in range(len(time)):
        number = max(min(int((time[row] - edges[0]) * rate), last), -1)
        while number >= 0 and time[row] < edges[np.uint64(number)]:
            number -= 1
        while time[row] >= edges[np.uint64(number + 1)]:
            number += 1
        numbers[row] = number
