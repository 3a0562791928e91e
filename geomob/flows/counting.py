"""Count the trips between zones, in visits or in tables of trips."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from geomob.compiled import Array, Ints
from geomob.errors import InputError, listing, require_whole
from geomob.geo.index import NOWHERE
from geomob.io.records.picking import without_repeats
from geomob.measures.by_mode import SLOTS, mode_codes, mode_keys, modes_in, modes_of
from geomob.measures.population.locations import require_repeatable, territory_for
from geomob.measures.population.totals import Zoned, map_in_zones
from geomob.measures.slicing import Period, Slicing
from geomob.measures.sums import RunningSums, Sums, add_sums, sums_of
from geomob.measures.thinning import Crowds, Witnesses, thinned
from geomob.modes import MODE_NAMES
from geomob.notices import IS_REAL, credit_in, realness, sealed
from geomob.records.batches import Batches, Visits, peek
from geomob.records.ledger import Ledger
from geomob.records.sites import MERGED
from geomob.records.table import NO_TIME, Tracks, microseconds_of
from geomob.records.trips.ends import EndIds
from geomob.records.trips.flows import require_matchable, volumes_of
from geomob.records.trips.from_visits import Trips
from geomob.records.trips.table import (
    EndFinder,
    has_points,
    is_trips,
    trip_times,
)
from geomob.resources import in_threads, stage
from geomob.territory.territory import Zones, clock_of, territory_of


@stage("Counting the flows")
def count_flows(
    visits: Visits,
    tessellation: Zones | None = None,
    *,
    every: str | None = None,
    timezone: str | None = None,
    within_zones: bool = False,
    by_mode: bool = False,
    min_people: int = 1,
) -> pd.DataFrame:
    """Count the trips from each zone to each other zone.

    Parameters
    ----------
    visits : DataFrame or iterable of DataFrame
        Observed or simulated visits, or batches of whole people. Or trips as from ``read_trips``
        or ``trip_table``, in one table or many.
    tessellation : GeoDataFrame or Region, optional
        The zones. By default, the visits' own locations. Trips to or from outside do not count.
    every, timezone : str, optional
        Count by slices of time, as in ``visits_per_time``. A trip is in the slice of its arrival.
    within_zones : bool
        Whether to count the trips that begin and end in one zone, too.
    by_mode : bool
        Whether to count each ``mode`` apart. Trips whose mode is missing get rows of their own.
    min_people : int
        Leave out each row that fewer distinct people made, whatever they represent. With 5, a
        table of real people is fit to share. Trips need a ``user`` for this.

    Returns
    -------
    DataFrame
        ``origin``, ``destination`` and ``flow`` where there is any, after the slice's ``time``.
        Any ``mode`` stands before the flow. A trip counts for as many people as it ``represents``.
        With ``min_people``, ``attrs["left_out"]`` has the ``rows`` and the ``flow`` that went.

    Notes
    -----
    The daily model's locations are addresses, so give its zones too. A table with volumes keeps its
    flows within a zone. If the zones have no ids, a table's codes are matched to the one column
    that holds them. Without zones, a point takes the least of its ids. Ends that have none are
    numbered in a shuffled order, which depends on all the trips but not on the order of the rows.

    ``min_people`` applies within each slice and mode, and ``attrs["fit_to_share"]`` gives the
    verdict for real records. Trips that are known only by a vehicle, such as a ``bike_id``, are not
    called fit. A written table loses that mark if you have edited it. A map's flows and totals add
    up only the rows that were kept.

    Examples
    --------
    >>> list(geomob.count_flows(visits, zones, every="1D").columns)
    ['time', 'origin', 'destination', 'flow']
    """
    if every is None and timezone is not None:
        raise InputError("`timezone` sets the slices of `every`, so give that too.")
    require_whole("min_people", min_people, 1)
    (first, frames), timezone = peek(visits), clock_of(tessellation, timezone)
    if min_people > 1 and is_trips(first) and "user" not in first:
        raise InputError(
            "`min_people` counts distinct people, and these trips do not say who made them. Name "
            "their `user` column, or leave it out."
        )
    source = (
        _TripTables(first, frames, tessellation, every is not None)
        if is_trips(first)
        else _Visits(Batches(frames), tessellation)
    )
    rules = FlowRules(len(source.ids), within_zones, by_mode, min_people=min_people)
    rules = rules.sliced(source.some_times, every, timezone)
    left_out, periods, is_whole = Counter[str](), [], True
    crowds = Crowds(min_people)
    with RunningSums() as total:
        for count in source.counts(rules):
            total.add(count.sums)
            left_out.update(count.left_out)
            periods += [count.period] if count.period else []
            is_whole &= count.is_whole
            if count.witnesses:
                crowds.add(count.witnesses)
        if slicing := rules.slicing:
            edges = slicing.edges(periods or [(0, 0)])
            sums = slicing.by_slice(total, edges)
        else:
            edges, sums = None, add_sums(total)
    table = rules.table(sums, source.ids, edges, is_whole)
    if by_mode and len(table) and table["mode"].isna().all():
        raise InputError(
            f"Counting `by_mode` needs a 'mode' for the trips, and none of theirs is one of "
            f"{listing(MODE_NAMES)}."
        )

    ledger = Ledger()
    if isinstance(source, _TripTables):
        ledger.count(MERGED, source.merged, is_warning=True)
    for reason, trips in left_out.items():
        ledger.count(f"Trips left out {reason}: {{number}}.", round(trips), is_warning=True)
    ledger.count("Trips counted: {number}.", round(table["flow"].sum()))
    # Without zones, the ids of trips are still those of the file.
    kept = first.attrs if tessellation is None and is_trips(first) else {}
    table.attrs = kept | ledger.publish(first.attrs) | credit_in(first.attrs)
    # Totals from elsewhere, such as a census, are taken to be public.
    if "flow" not in first or "user" in first or first.attrs.get(IS_REAL):
        table.attrs |= realness(first.attrs)
    if min_people == 1:
        return sealed(table, 1)
    in_slices = partial(slicing.slice_keys, edges=edges) if slicing else None
    keep = crowds.made(sums.keys[sums.amounts > 0], in_slices)
    return thinned(table, keep, min_people, "flow", "trips")


class FlowCount(NamedTuple):
    """What one batch adds to a table of flows."""

    sums: Sums
    left_out: dict[str, float]  # trips, by reason
    period: Period | None  # of its records
    is_whole: bool  # whether trips come in whole numbers
    witnesses: Witnesses | None = None  # if a row needs more than one person

    def renumbered(self, people: Ints) -> Self:
        """Give the batch's people the numbers that they have among all batches."""
        seen = self.witnesses
        return self._replace(witnesses=seen and seen._replace(people=people[seen.people]))


@dataclass(frozen=True)
class FlowRules:
    """Which trips count, and their keys: by any slice, origin, destination and any mode."""

    zone_count: int
    within_zones: bool = False
    by_mode: bool = False
    slicing: Slicing | None = None
    min_people: int = 1

    @property
    def cells(self) -> int:
        """How many keys each slice has."""
        return self.zone_count**2 * (SLOTS if self.by_mode else 1)

    def sliced(self, some_times: Ints, every: str | None, timezone: str | None) -> Self:
        """Count by slices of time too, if their length is given."""
        if every is None:
            return self
        return replace(self, slicing=Slicing.near(some_times, every, timezone, self.cells))

    def count(
        self,
        ends: Iterable[Ints],
        time: Ints,
        modes: Array | None,
        flow: Array | None,
        period: Period | None,
        person: Ints | None = None,
    ) -> FlowCount:
        """Count trips whose ends are rows of the zones. Each stands for its ``flow``, or for 1."""
        origin, destination = ends
        faults = {"with an end outside every zone": np.minimum(origin, destination) == NOWHERE}
        if not self.within_zones:
            faults["within one zone"] = origin == destination
        if self.slicing:
            faults["with no time"] = time == NO_TIME
        keep, left_out = np.ones(len(origin), np.bool_), {}
        for reason, fault in faults.items():
            left_out[reason] = float((keep & fault if flow is None else flow[keep & fault]).sum())
            keep &= ~fault
        keys = (origin * self.zone_count + destination)[keep]
        if modes is not None:
            keys = mode_keys(keys, modes[keep])
        if self.slicing:
            keys = self.slicing.keys(time[keep], keys)
        sums = sums_of(keys, None if flow is None else flow[keep])
        witnesses = None
        if person is not None:  # Nobody is behind a trip with no user, or one that counts for 0.
            known = ((person >= 0) & (True if flow is None else flow > 0))[keep]
            witnesses = Witnesses.of(keys[known], person[keep][known], self.min_people)
        return FlowCount(sums, left_out, period, flow is None or flow.dtype.kind != "f", witnesses)

    def count_visits(self, tracks: Tracks, zones: Ints) -> FlowCount:
        """Count the trips between people's visits, given the zone of each."""
        trips, period = Trips.of(tracks), tracks.period() if len(tracks) else None
        modes = modes_of(trips) if self.by_mode else None
        person = trips.person if self.min_people > 1 else None
        return self.count(trips.ends(zones), trips.arrival, modes, trips.represents, period, person)

    def table(
        self, sums: Sums, ids: pd.Index, edges: pd.DatetimeIndex | None, is_whole: bool
    ) -> pd.DataFrame:
        """Name the keys of flows, which are by slice if there are ``edges``."""
        keys, flow = sums.keys[sums.amounts > 0], sums.amounts[sums.amounts > 0]
        columns = {} if edges is None else {"time": edges[keys // self.cells]}
        pairs = keys // SLOTS if self.by_mode else keys
        columns["origin"] = ids[pairs // len(ids) % len(ids)]
        columns["destination"] = ids[pairs % len(ids)]
        if self.by_mode:
            columns["mode"] = modes_in(keys)
        columns["flow"] = flow.astype(np.int64) if is_whole else flow
        return pd.DataFrame(columns, copy=False)


class _Visits:
    """The trips between people's consecutive visits."""

    def __init__(self, batches: Batches, tessellation: Zones | None) -> None:
        self._batches, self._territory = batches, territory_for(batches, tessellation)
        self.ids, self.some_times = self._territory.ids, batches.first.time

    def counts(self, rules: FlowRules) -> Iterator[FlowCount]:
        def count(batch: Zoned) -> tuple[FlowCount, int]:
            return rules.count_visits(batch.tracks, batch.zone_of_visit()), len(batch.tracks)

        so_far = 0
        for found, people in map_in_zones(self._batches, self._territory, count):
            yield found.renumbered(np.arange(so_far, so_far := so_far + people))


class _TripTables:
    """The trips that tables state. The first table shows how their ends are to be placed."""

    def __init__(
        self,
        first: pd.DataFrame,
        tables: Iterable[pd.DataFrame],
        tessellation: Zones | None,
        is_timed: bool,
    ) -> None:
        self._first, self._tables, self._is_timed = without_repeats(first), tables, is_timed
        self._finder, self.merged = None, 0
        if tessellation is None:
            require_repeatable(not isinstance(tables, Iterator))
            self._ends = EndIds.of(tables, merge=True)
            zones, self.ids = pd.factorize(self._ends.shown, sort=True)
            self._zones, self.merged = np.append(zones, NOWHERE), self._ends.merged
        else:
            territory = territory_of(tessellation).apart()
            if not has_points(first):
                require_matchable(first, territory)
            self._finder, self.ids = EndFinder.judging_by(first, territory), territory.ids
        times = self._times(first)
        self.some_times = times[times != NO_TIME][:1]

    def _times(self, trips: pd.DataFrame) -> Ints:
        return microseconds_of(trip_times(trips)) if self._is_timed else np.empty(0, np.int64)

    def counts(self, rules: FlowRules) -> Iterator[FlowCount]:
        def count(trips: pd.DataFrame) -> tuple[FlowCount, Iterable[object], int, int]:
            if self._finder:
                ends = self._finder.zones_of_ends(trips)
            else:
                ends = self._zones[self._ends.rows_in(trips)].reshape(2, -1)
            time = self._times(trips)
            known = time[time != NO_TIME]
            period = (int(known.min()), int(known.max())) if len(known) else None
            modes = mode_codes(trips) if rules.by_mode else None
            person, users = pd.factorize(trips["user"]) if rules.min_people > 1 else (None, ())
            found = rules.count(ends, time, modes, volumes_of(trips), period, person)
            return found, users, int(np.sum(ends != NOWHERE)), len(trips)

        placed = rows = 0
        numbers: dict[object, int] = {}  # One person's trips may lie in many tables.
        for found, users, own_placed, own_rows in in_threads(count, self._tables):
            placed, rows = placed + own_placed, rows + own_rows
            people = [numbers.setdefault(user, len(numbers)) for user in users]
            yield found.renumbered(np.array(people, np.int64))
        if self._finder and rows and not placed:
            raise InputError(
                "No trip has an end in the zones. Is a CRS wrong, or are lon and lat swapped?"
                if has_points(self._first)
                else f"No trip names one of the zones: trips name "
                f"{listing(self._first['origin'].unique(), 3)}, "
                f"and zones are {listing(self.ids, 3)}. Choose the zones' `id`."
            )
