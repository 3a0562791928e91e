"""The population over time: how many records there are, and who is in each zone."""

import numpy as np
import pandas as pd

from geomob.compiled import Array, Ints
from geomob.errors import require_whole
from geomob.geo.index import NOWHERE
from geomob.measures.population.locations import territory_for
from geomob.measures.population.totals import Zoned, map_in_zones
from geomob.measures.slicing import Period, Slicing
from geomob.measures.sums import RunningSums, Sums, sums_of
from geomob.measures.thinning import thinned
from geomob.notices import realness, sealed
from geomob.records.batches import Batches, Visits
from geomob.records.preparation import records_of
from geomob.records.table import Tracks, as_times
from geomob.resources import require_memory
from geomob.territory.territory import Zones, clock_of


def visits_per_time(visits: Visits, *, every: str = "1h", timezone: str | None = None) -> pd.Series:
    """Count the records in each slice of time.

    Parameters
    ----------
    visits : DataFrame or iterable of DataFrame
        Observed or simulated visits, or batches of whole people.
    every : str
        The length of a slice, as pandas spells it: "15min", "1h", "1D", "MS".
    timezone : str, optional
        Whose midnight the slices count from. Default: UTC.

    Returns
    -------
    Series
        Counts, with zeros, indexed by each slice's starting ``time``. A record counts for as many
        people as it ``represents``.

    Examples
    --------
    >>> int(geomob.visits_per_time(visits, every="1D").sum()) == len(visits)
    True
    """
    batches = Batches(visits, records_of)
    slicing, periods = Slicing.near(batches.first.time, every, timezone), []
    is_weighted = batches.first.represents is not None

    def count(tracks: Tracks) -> tuple[Sums, list[Period]]:
        sums = sums_of(slicing.keys(tracks.time), tracks.represents_at())
        return sums, [tracks.period()] if len(tracks) else []

    with RunningSums() as total:
        for sums, period in batches.map(count):
            total.add(sums)
            periods += period
        if not periods:
            none = np.empty(0, np.int64)
            return pd.Series(none, pd.Index(as_times(none), name="time"), name="visits")
        edges = slicing.edges(periods)
        counts = np.bincount(*slicing.by_slice(total, edges), len(edges) - 1)
    return pd.Series(counts if is_weighted else counts.astype(np.int64), edges[:-1], name="visits")


def occupancy(
    visits: Visits,
    tessellation: Zones | None = None,
    *,
    every: str = "1h",
    timezone: str | None = None,
    min_people: int = 1,
) -> pd.DataFrame:
    """Count the people in each zone at regular instants.

    A visit lasts its ``duration``, or else until the person's next record, unless that is over
    24 hours away (see ``prepare``'s ``max_gap_hours``). Nobody is counted while on a trip.
    For means over slices of time that account for everybody, see ``presence``.

    Parameters
    ----------
    visits : DataFrame or iterable of DataFrame
        Observed or simulated visits, or batches of whole people.
    tessellation : GeoDataFrame or Region, optional
        The zones. By default, the visits' own locations.
    every, timezone : str
        The instants, as in ``visits_per_time``.
    min_people : int
        Leave out each row with fewer distinct people, whatever they represent. With 5, a table
        of real people is fit to share.

    Returns
    -------
    DataFrame
        ``time``, ``zone`` and ``people``, where there are any. Each person counts for as many as
        their ``represents`` says. With ``min_people``, ``attrs["left_out"]`` has the ``rows`` and
        the ``people`` that went.

    Examples
    --------
    >>> int(geomob.occupancy(visits, zones).groupby("time")["people"].sum().iloc[24])
    100
    """
    require_whole("min_people", min_people, 1)
    batches = Batches(visits)
    territory = territory_for(batches, tessellation)
    slicing = Slicing.near(
        batches.first.time, every, clock_of(tessellation, timezone), len(territory)
    )
    is_weighted = batches.first.represents is not None

    # Nobody is in two places at once, so distinct people are a count without the weights.
    counts_heads = is_weighted and min_people > 1

    def count(batch: Zoned) -> tuple[Sums, Sums | None, list[Period]]:
        tracks, zones, end = batch.tracks, batch.zone_of_visit(), ends_of_visits(batch.tracks)
        inside = zones != NOWHERE
        # A change shows at the first edge from then on, which ends the slice just before it.
        come, go = (slicing.keys(time[inside] - 1, zones[inside]) for time in (tracks.time, end))
        weights = tracks.represents_at(inside)
        heads = None
        if counts_heads and weights is not None:
            heads = sums_of(come[weights > 0]).less(sums_of(go[weights > 0]))
        period = [(tracks.period()[0], int(end.max()))] if len(tracks) else []
        return sums_of(come, weights).less(sums_of(go, weights)), heads, period

    periods: list[Period] = []
    with RunningSums() as total, RunningSums() as unweighted:
        for sums, heads, period in map_in_zones(batches, territory, count):
            total.add(sums)
            if heads:
                unweighted.add(heads)
            periods += period
        edges = slicing.edges(periods)
        require_memory(
            12 * len(edges) * len(territory), "That table", "Raise `every`, or use larger `zones`."
        )
        present = _present(total, slicing, edges, np.float64 if is_weighted else np.int32)
        distinct = _present(unweighted, slicing, edges, np.int32) if counts_heads else present
    # Fractions of people that come and go leave a rounding error behind.
    when, zone = np.nonzero(present > 1e-11 * present.max() if is_weighted else present)
    people = present[when, zone].astype(np.float64 if is_weighted else np.int64)
    table = pd.DataFrame({"time": edges[when], "zone": territory.ids[zone], "people": people})
    table.attrs = realness(batches.attrs)
    if min_people == 1:
        return sealed(table, 1)
    return thinned(table, distinct[when, zone] >= min_people, min_people, "people", "sightings")


def _present(total: RunningSums, slicing: Slicing, edges: pd.DatetimeIndex, kind: type) -> Array:
    """Add up those who come and go, into a row for each instant and a column for each zone."""
    changes: Array = np.zeros((len(edges), slicing.cells), kind)
    for keys, amounts in total:
        cells = slicing.slice_keys(keys, edges) + slicing.cells
        np.add.at(changes.ravel(), cells, amounts.astype(kind))
    return np.cumsum(changes, axis=0, out=changes)


def ends_of_visits(tracks: Tracks) -> Ints:
    """Return the first instant at which each visit's person is no longer there."""
    # Nobody is in two places at once, even if a duration runs past the next record.
    following = tracks.next_times(2**62)
    end = np.minimum(tracks.time + tracks.dwell(), following)
    if (travel := tracks.spans("trip_duration")) is not None:
        # Somebody who leaves at 17:00 is still there at 17:00.
        end += (end > tracks.time) & (np.roll(travel, -1) > 0) & (end < following)
    return end
