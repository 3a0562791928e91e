"""Jumps, waits and displacements. These need no locations, so GPS fixes count as they are."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from geomob.compiled import Floats, Ints, kernel
from geomob.errors import require_between
from geomob.geo.distances import distances_km
from geomob.geo.sphere import haversine_km
from geomob.records.other_names import with_our_names
from geomob.records.preparation import records_of
from geomob.records.table import (
    MICROSECONDS_PER_HOUR,
    ROWS_PER_BATCH,
    Tracks,
)
from geomob.resources import in_threads, run_in_threads, spans


def jump_lengths(visits: pd.DataFrame) -> pd.Series:
    """Measure the distance from each person's previous record.

    Parameters
    ----------
    visits : DataFrame
        Observed or simulated visits, in any order.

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


def waiting_times(visits: pd.DataFrame) -> pd.Series:
    """Measure the time since each person's previous record.

    Parameters
    ----------
    visits : DataFrame
        Observed or simulated visits, in any order.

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


def distance_travelled(visits: pd.DataFrame) -> pd.Series:
    """Add up each person's jumps.

    Parameters
    ----------
    visits : DataFrame
        Observed or simulated visits.

    Returns
    -------
    Series
        Kilometres, indexed by ``user``.

    Examples
    --------
    >>> geomob.distance_travelled(visits).name
    'distance_km'
    """
    tracks = records_of(visits)

    def total(people: slice) -> Floats:
        first = tracks.offsets[people]
        km = np.zeros(tracks.offsets[people.stop] - first[0])
        _fill_jumps(tracks, slice(first[0] + 1, first[0] + len(km)), km[1:])
        km[first - first[0]] = 0
        return np.add.reduceat(km, first - first[0])

    some = max(len(tracks) * ROWS_PER_BATCH // max(len(tracks.time), 1), 1)
    totals = np.concatenate([np.empty(0), *in_threads(total, spans(len(tracks), some))])
    return pd.Series(totals, tracks.users, name="distance_km")


def mean_square_displacement(
    visits: pd.DataFrame, *, hours: float | Sequence[float] = 1
) -> pd.Series:
    """Average people's squared distance from their first record, at their last one within a time.

    Parameters
    ----------
    visits : DataFrame
        Observed or simulated visits.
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
    tracks, times = records_of(visits), np.atleast_1d(hours).tolist()
    first, last, means = tracks.offsets[:-1], np.empty(len(tracks), np.int64), []
    for time in times:
        require_between("hours", time, 0, 1e7)
        _last_within(tracks.offsets, tracks.time, round(time * MICROSECONDS_PER_HOUR), last)
        km = haversine_km(tracks.lon[first], tracks.lat[first], tracks.lon[last], tracks.lat[last])
        means.append(np.mean(km**2) if len(km) else np.nan)
    return pd.Series(means, pd.Index(times, name="hours"), np.float64, "msd_km2")


def _since_previous(
    visits: pd.DataFrame, name: str, fill: Callable[[Tracks, slice, Floats], None]
) -> pd.Series:
    tracks = records_of(with_our_names(visits).set_axis(pd.RangeIndex(len(visits))))
    values = np.empty(len(visits))
    run_in_threads(
        lambda rows: fill(tracks, rows, values[rows]), spans(len(values), 4 * ROWS_PER_BATCH, 1)
    )
    values[tracks.offsets[:-1]] = np.nan
    if not tracks.frame.index.is_monotonic_increasing:
        values[tracks.frame.index] = values.copy()
    return pd.Series(values, visits.index, name=name, copy=False)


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
