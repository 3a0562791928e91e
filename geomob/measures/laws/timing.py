"""When people come back, and when in the week they are seen."""

from functools import partial

import numpy as np
import pandas as pd

from geomob.compiled import Floats, Ints
from geomob.errors import require_whole
from geomob.measures.laws.entries import Entries, as_shares, in_bins, total_of
from geomob.measures.people.profiles import ratio
from geomob.measures.sums import Sums
from geomob.records.batches import Visits
from geomob.records.calendar import (
    HOURS_A_WEEK,
    HOURS_FROM_MONDAY_TO_1970,
    time_zones_at,
    wall_clock,
    wall_clocks,
)
from geomob.records.places import Places, home_places
from geomob.records.table import MICROSECONDS_PER_HOUR, Tracks

MAX_HOURS = 336


def return_times(visits: Visits, *, max_hours: int = MAX_HOURS) -> pd.DataFrame:
    """Count the hours between a person's consecutive visits to the same location.

    Real people show a peak every 24 hours (González, Hidalgo and Barabási 2008). Two records in a
    row at one location count as a return.

    Parameters
    ----------
    visits : DataFrame or iterable of DataFrame
        Observed or simulated visits, or batches of whole people.
    max_hours : int
        The last row.

    Returns
    -------
    DataFrame
        Indexed by ``hours`` from 0, to the nearest hour: the ``returns``, and their ``share`` of
        all returns, including later ones. Both honour ``represents``.

    Examples
    --------
    >>> bool(geomob.return_times(visits)["share"].idxmax() < 3)
    True
    """
    require_whole("max_hours", max_hours, 1, 1_000_000)
    return returns_table(total_of(visits, partial(return_entries, max_hours=max_hours)), max_hours)


def return_entries(tracks: Tracks, places: Places, max_hours: int = MAX_HOURS) -> Entries:
    """Enter each return under its nearest hour. The last key takes the later ones."""
    rows = np.argsort(places.of_row, kind="stable")
    is_return = np.diff(places.of_row[rows]) == 0
    gaps = np.diff(tracks.time[rows])[is_return]
    hours = (gaps + MICROSECONDS_PER_HOUR // 2) // MICROSECONDS_PER_HOUR
    return Entries(tracks.person[rows[1:][is_return]], hours.clip(max=max_hours + 1))


def returns_table(sums: Sums, max_hours: int = MAX_HOURS) -> pd.DataFrame:
    """Lay out totalled ``return_entries``."""
    bins = in_bins(sums, max_hours + 2)
    columns = {"returns": bins[:-1], "share": as_shares(bins)[:-1]}
    return pd.DataFrame(columns, pd.RangeIndex(max_hours + 1, name="hours"))


def daily_peak(returns: Floats) -> Floats:
    """Divide the returns at 24 hours by the mean of those at 12 and 36, in each row.

    Each level takes in the two hours on either side too, which steadies it.
    """
    before, peak, after = (returns[..., hour - 2 : hour + 3].sum(axis=-1) for hour in (12, 24, 36))
    return ratio(2 * peak, before + after)


def visits_by_hour_of_week(visits: Visits, *, timezone: str | None = None) -> pd.DataFrame:
    """Count the visits that begin in each of the week's 168 hours, on the local clock.

    Parameters
    ----------
    visits : DataFrame or iterable of DataFrame
        Observed or simulated visits, or batches of whole people.
    timezone : str, optional
        One clock for everybody, such as "Europe/Rome". By default, that of each person's home.

    Returns
    -------
    DataFrame
        Indexed by ``hour``, where 0 begins at midnight on Monday morning: the ``visits`` and their
        ``share``. Both honour ``represents``.

    Examples
    --------
    >>> int(geomob.visits_by_hour_of_week(visits)["visits"].sum()) == len(visits)
    True
    """

    def enter(tracks: Tracks, places: Places) -> Entries:
        return week_entries(tracks, local_times(tracks, places, timezone))

    return week_table(total_of(visits, enter))


def week_entries(tracks: Tracks, local: Ints) -> Entries:
    """Enter each visit under its hour of the week."""
    hours = local // MICROSECONDS_PER_HOUR + HOURS_FROM_MONDAY_TO_1970
    return Entries(tracks.person, hours % HOURS_A_WEEK)


def week_table(sums: Sums) -> pd.DataFrame:
    """Lay out totalled ``week_entries``."""
    bins = in_bins(sums, HOURS_A_WEEK)
    index = pd.RangeIndex(HOURS_A_WEEK, name="hour")
    return pd.DataFrame({"visits": bins, "share": as_shares(bins)}, index)


def local_times(tracks: Tracks, places: Places, timezone: str | None) -> Ints:
    """Return what the given clock, or else that of each person's home, shows at each visit."""
    if timezone is not None:
        return wall_clock(tracks.time, timezone)
    homes = places.first_row[home_places(tracks, places)]
    found = time_zones_at((tracks.lon[homes] + 180) % 360 - 180, tracks.lat[homes])
    names, clock = np.unique(found, return_inverse=True)
    return wall_clocks(tracks.time, clock[tracks.person], names.tolist())
