"""The mean people in each zone during slices of time, in all and by where they live."""

import pickle
import tempfile

import numpy as np
import pandas as pd

from geomob.compiled import Ints
from geomob.errors import InputError
from geomob.geo.index import NOWHERE
from geomob.measures.population.locations import territory_for
from geomob.measures.population.stays import Stays
from geomob.measures.population.totals import map_in_zones
from geomob.measures.slicing import Slicing
from geomob.measures.sums import RunningSums, Sums, add_sums
from geomob.notices import realness
from geomob.records.batches import Batches, Visits
from geomob.resources import in_threads, require_memory
from geomob.scratch import room_for
from geomob.territory.territory import Territory, Zones, clock_of

_BYTES_PER_ROW = 100


def mixing(
    visits: Visits,
    tessellation: Zones | None = None,
    *,
    every: str = "1h",
    timezone: str | None = None,
) -> pd.DataFrame:
    """Average how many of each zone's residents are in each zone, over slices of time.

    Everybody is in every slice, and somebody on the way is still in the zone that they left. Time
    outside every zone, or in a silence of over 24 hours, has a missing ``zone``. A slice that the
    visits cover only in part is a mean over that part.

    Parameters
    ----------
    visits : DataFrame or iterable of DataFrame
        Observed or simulated visits, or batches of whole people.
    tessellation : GeoDataFrame or Region, optional
        The zones. By default, the visits' own locations.
    every, timezone : str
        The slices, as in ``visits_per_time``.

    Returns
    -------
    DataFrame
        ``time``, ``home``, ``zone`` and ``people``, where there are any. ``home`` is the zone of a
        person's home visits, or else of their most visited place. Each person counts for as many
        as their ``represents`` says.

    Examples
    --------
    >>> table = geomob.mixing(visits, zones, every="1D")
    >>> list(table.columns), set(table.groupby("time")["people"].sum().round(6))
    (['time', 'home', 'zone', 'people'], {100.0})
    """
    return _mean_people(visits, tessellation, every, timezone, by_home=True)


def presence(
    visits: Visits,
    tessellation: Zones | None = None,
    *,
    every: str = "1h",
    timezone: str | None = None,
) -> pd.DataFrame:
    """Average how many people are in each zone, over slices of time: ``mixing`` without homes.

    ``occupancy`` counts at instants instead, and leaves out those who are on a trip.

    Parameters
    ----------
    visits, tessellation, every, timezone
        As for ``mixing``.

    Returns
    -------
    DataFrame
        ``time``, ``zone`` and ``people``, where there are any. Each slice adds up to everybody.

    Examples
    --------
    >>> set(geomob.presence(visits, zones).groupby("time")["people"].sum().round(6))
    {100.0}
    """
    return _mean_people(visits, tessellation, every, timezone, by_home=False)


def _mean_people(
    visits: Visits,
    tessellation: Zones | None,
    every: str,
    timezone: str | None,
    by_home: bool,
) -> pd.DataFrame:
    batches = Batches(visits)
    territory = territory_for(batches, tessellation)
    slicing = Slicing.near(batches.first.time, every, clock_of(tessellation, timezone))
    periods, homes = [], set[int]()
    # The slices are known only after the last batch, so the stays wait on disk.
    with room_for(None), tempfile.TemporaryFile() as waiting, RunningSums() as total:
        for stays in map_in_zones(batches, territory, Stays.of):
            if len(stays.home):
                pickle.dump(stays, waiting)
                periods.append(stays.period())
                homes.update(np.unique(stays.home if by_home else stays.zone))
        edges, period = slicing.edges(periods), (int(np.min(periods)), int(np.max(periods)))
        if period[0] == period[1]:
            raise InputError(
                "The visits cover no time to take a mean over. Give them a 'duration'."
            )
        _require_rows(len(edges) * len(homes))
        waiting.seek(0)
        for sums in in_threads(
            lambda stays: stays.mean_people(edges.asi8, period, by_home),
            (pickle.load(waiting) for _ in periods),
        ):
            total.add(sums)
        _require_rows(sum(len(piece.keys) for piece in total))
        table = people_by_slice(add_sums(total), edges, territory, by_home)
    table.attrs = realness(batches.attrs)
    return table


def _require_rows(rows: int) -> None:
    require_memory(rows * _BYTES_PER_ROW, "That table", "Raise `every`, or use larger `zones`.")


def people_by_slice(
    sums: Sums, edges: pd.DatetimeIndex, territory: Territory, by_home: bool
) -> pd.DataFrame:
    """Name the keys of ``Stays.mean_people``."""

    def ids(rows: Ints) -> object:
        is_zone = rows < len(territory)
        if is_zone.all():
            return territory.ids[rows]
        return territory.ids_at(np.where(is_zone, rows, NOWHERE))

    rest, zone = np.divmod(sums.keys, len(territory) + 1)
    number, home = np.divmod(rest, len(territory) + 1)
    columns = {"time": edges[number]} | ({"home": ids(home)} if by_home else {})
    return pd.DataFrame(columns | {"zone": ids(zone), "people": sums.amounts}, copy=False)
