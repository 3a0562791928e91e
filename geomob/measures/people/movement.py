"""Jumps, waits and displacements. These need no locations, so GPS fixes count as they are."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import pandas as pd

from geomob.compiled import Floats, Ints, kernel
from geomob.errors import require_between
from geomob.geo.distances import distances_km
from geomob.geo.sphere import haversine_km
from geomob.records.batches import Batches, Visits, of_whole_people, peek
from geomob.records.other_names import with_our_names
from geomob.records.preparation import records_of
from geomob.records.table import (
    MICROSECONDS_PER_HOUR,
    ROWS_PER_BATCH,
    Tracks,
)
from geomob.resources import run_in_threads, spans

_Fill = Callable[[Tracks, slice, Floats], None]


def jump_lengths(visits: Visits) -> pd.Series:
    """Measure the distance from each person's previous record.

    Parameters
    ----------
    visits : DataFrame or iterable of DataFrame
        Observed or simulated visits in any order, or batches of whole people.

    Returns
    -------
    Series
        Kilometres, aligned with the visits. Staying put is 0, and a person's first has none.

    Examples
    --------
    >>> int(geomob.jump_lengths(visits).isna().sum())
    100
    """
    return _since_previous(visits, "jump_km", _fill_jumps)


def waiting_times(visits: Visits) -> pd.Series:
    """Measure the time since each person's previous record.

    Parameters
    ----------
    visits : DataFrame or iterable of DataFrame
        Observed or simulated visits in any order, or batches of whole people.

    Returns
    -------
    Series
        Hours, aligned with the visits. A person's first has none.

    Examples
    --------
    >>> round(float(geomob.waiting_times(visits).min()), 2)
    0.33
    """
    return _since_previous(
        visits,
        "wait_hours",
        lambda tracks, rows, out: _fill_waits(tracks.time[rows.start - 1 : rows.stop], out),
    )


def distance_travelled(visits: Visits) -> pd.Series:
    """Add up each person's jumps.

    Parameters
    ----------
    visits : DataFrame or iterable of DataFrame
        Observed or simulated visits, or batches of whole people.

    Returns
    -------
    Series
        Kilometres, indexed by ``user``.

    Examples
    --------
    >>> geomob.distance_travelled(visits).name
    'distance_km'
    """

    def total(tracks: Tracks) -> pd.Series:
        firsts, km = tracks.offsets[:-1], np.empty(len(tracks.time))
        _fill_jumps(tracks, slice(1, max(len(km), 1)), km[1:])
        km[firsts] = 0
        return pd.Series(np.add.reduceat(km, firsts), tracks.users, name="distance_km")

    return pd.concat(Batches(visits, records_of).map(total))


def mean_square_displacement(visits: Visits, *, hours: float | Sequence[float] = 1) -> pd.Series:
    """Average people's squared distance from their first record, at their last one within a time.

    Parameters
    ----------
    visits : DataFrame or iterable of DataFrame
        Observed or simulated visits, or batches of whole people.
    hours : float or sequence of float
        The times to measure at.

    Returns
    -------
    Series
        Square kilometres, indexed by ``hours``.

    Examples
    --------
    >>> geomob.mean_square_displacement(visits, hours=[0, 1, 24]).is_monotonic_increasing
    True
    """
    times = np.atleast_1d(hours).tolist()
    for time in times:
        require_between("hours", time, 0, 1e7)
    people, total = 0, np.zeros(len(times))
    for tracks, sums in Batches(visits, records_of).with_results(partial(_square_sums, times)):
        people, total = people + len(tracks), total + sums
    return pd.Series(total / (people or np.nan), pd.Index(times, name="hours"), name="msd_km2")


def _square_sums(hours: list[float], tracks: Tracks) -> Floats:
    """Add up people's squared displacements at each time."""
    first, last = tracks.offsets[:-1], np.empty((len(hours), len(tracks)), np.int64)
    for time, rows in zip(hours, last, strict=True):
        _last_within(tracks.offsets, tracks.time, round(time * MICROSECONDS_PER_HOUR), rows)
    km = haversine_km(tracks.lon[first], tracks.lat[first], tracks.lon[last], tracks.lat[last])
    return np.sum(km**2, axis=1)


def _since_previous(visits: Visits, name: str, fill: _Fill) -> pd.Series:
    """Measure each record against the one before, in the order and with the index of its table."""
    indexes, measured = [], []

    def numbered(frame: pd.DataFrame) -> Tracks:
        frame = with_our_names(frame)
        indexes.append(frame.index)
        return records_of(frame.set_axis(pd.RangeIndex(len(frame))))

    for tracks in of_whole_people(map(numbered, peek(visits)[1])):
        values = _in_row_order(tracks, fill)
        measured.append(pd.Series(values, indexes.pop(), name=name, copy=False))
    return pd.concat(measured) if len(measured) > 1 else measured[0]


def _in_row_order(tracks: Tracks, fill: _Fill) -> Floats:
    values = np.empty(len(tracks.time))
    run_in_threads(
        lambda rows: fill(tracks, rows, values[rows]), spans(len(values), 4 * ROWS_PER_BATCH, 1)
    )
    values[tracks.offsets[:-1]] = np.nan
    if not tracks.frame.index.is_monotonic_increasing:
        values[tracks.frame.index] = values.copy()
    return values


def _fill_jumps(tracks: Tracks, rows: slice, km: Floats) -> None:
    before = slice(rows.start - 1, rows.stop - 1)
    distances_km(tracks.lon[before], tracks.lat[before], tracks.lon[rows], tracks.lat[rows], km)


@kernel
def _fill_waits(time: Ints, hours: Floats) -> None:
    for row in range(len(hours)):
        hours[row] = (time[row + 1] - time[row]) / MICROSECONDS_PER_HOUR


@kernel
def _last_within(offsets: Ints, time: Ints, span: int, last: Ints) -> None:
    for person in range(len(last)):
        row, beyond = offsets[person], offsets[person + 1]
        limit = time[row] + span
        while beyond - row > 1:
            middle = (row + beyond) // 2
            row, beyond = (middle, beyond) if time[middle] <= limit else (row, middle)
        last[person] = row
