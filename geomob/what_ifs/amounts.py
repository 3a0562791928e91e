"""What agents add to each measure, under each key: a zone, a flow, a slice of time or just 0."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self, TypeAlias

import numpy as np
import pandas as pd
import shapely

from geomob.compiled import Array, Flags, Floats, Ints
from geomob.geo.index import NOWHERE
from geomob.measures.by_mode import modes_of, travelled_km
from geomob.measures.population.by_hour import MOST_ZONES_BY_HOUR, Hours
from geomob.measures.population.day_and_night import Clocks, times_struck
from geomob.measures.slicing import Period
from geomob.modes import MODE_NAMES
from geomob.records.calendar import slice_of
from geomob.records.table import (
    MICROSECONDS_PER_DAY,
    MICROSECONDS_PER_HOUR,
    MICROSECONDS_PER_MINUTE,
    Tracks,
    as_times,
)
from geomob.records.trips.from_visits import Trips
from geomob.territory.territory import Territory

Measure: TypeAlias = tuple[str, str]  # a table of the result, and a name in it

MINUTES: Measure = "zones", "minutes_per_resident"


class Legs(NamedTuple):
    """Every stay, and the trips between them. Times are microseconds since 1970."""

    agent: Ints  # counted from the batch's first
    home: Ints  # zones, as rows of the territory
    zone: Ints
    arrival: Ints
    departure: Ints
    next_arrival: Ints  # or the end of the run
    is_home: Flags
    trips: Trips
    metres: Floats  # of each trip: whole ones, so that the same trips in two futures cancel exactly

    @classmethod
    def of(cls, tracks: Tracks, territory: Territory, end_of_run: int, is_own: bool = True) -> Self:
        """Take the visits of agents who begin at home. They name the zones if it ``is_own``."""
        if is_own:
            zone = territory.rows_of(tracks.frame["zone"].array)
        else:  # Cells cover the zones, but for what rounding does to their edges.
            zone = territory.index.find(tracks.lon, tracks.lat)
            if len(lost := np.flatnonzero(zone == NOWHERE)):
                points = shapely.points(tracks.lon[lost], tracks.lat[lost])
                zone[lost] = shapely.STRtree(territory.shapes).nearest(points)
        trips = Trips.of(tracks)
        return cls(
            agent=tracks.person,
            home=zone[tracks.offsets[:-1]][tracks.person],
            zone=zone,
            arrival=tracks.time,
            departure=tracks.time + tracks.dwell(),
            next_arrival=tracks.next_times(end_of_run),
            is_home=tracks.has_activity("home"),
            trips=trips,
            metres=np.rint(1000 * travelled_km(trips)),
        )


class Amounts(NamedTuple):
    """Whole numbers that agents add under keys. A key's sum, divided by ``per``, is its measure."""

    agent: Ints
    key: Ints
    amount: Array
    per: float | Floats  # for all keys, or for each

    def only(self, rows: Ints) -> "Amounts":
        """Return some of the amounts."""
        return Amounts(self.agent[rows], self.key[rows], self.amount[rows], self.per)


@dataclass(frozen=True)
class Scope:
    """The zones and the times that are measured, in microseconds since 1970."""

    clocks: Clocks
    period: Period  # of the changes
    edges: Ints  # of the slices of time, from the run's start to its end
    cells: Territory | None = None  # which are measured in place of the run's one zone

    @property
    def zone_count(self) -> int:
        """The number of zones."""
        return len(self.clocks.of_zone)

    def local(self, times: Ints) -> pd.DatetimeIndex:
        """Show instants on the clock that most residents have."""
        return pd.DatetimeIndex(as_times(times), name="time").tz_convert(self.clocks.names[0])

    def middays(self, start: Ints, end: Ints, zones: Ints) -> Ints:
        """Count the weekdays' middays in spans of time, or the weekend's if the period has none."""
        *_, on_weekdays, on_any_day = times_struck(start, end, zones, self.clocks)
        return np.where(self._all_middays[0][zones] > 0, on_weekdays, on_any_day)

    @cached_property
    def midday_count(self) -> Floats:
        """How many middays each zone has in the period, or NaN if it has none."""
        on_weekdays, on_any_day = self._all_middays
        return np.where(on_weekdays > 0, on_weekdays, np.where(on_any_day > 0, on_any_day, np.nan))

    @cached_property
    def hours(self) -> Hours | None:
        """The hours of a weekday, unless there are too many zones to count each at each."""
        return Hours.of(self.clocks, self.period) if self.zone_count <= MOST_ZONES_BY_HOUR else None

    @cached_property
    def _all_middays(self) -> list[Ints]:
        start, end = (np.full(self.zone_count, time) for time in self.period)
        return times_struck(start, end, np.arange(self.zone_count), self.clocks)[-2:]


def amounts_of(legs: Legs, scope: Scope) -> dict[Measure, Amounts]:
    """Measure one future."""
    return (
        _presence(legs, scope) | _travel(legs, scope) | _course(legs, scope) | _hourly(legs, scope)
    )


def _presence(legs: Legs, scope: Scope) -> dict[Measure, Amounts]:
    """Somebody on the way is not at home, but is still in the zone that they left."""
    agent, zone, length = legs.agent, legs.zone, scope.period[1] - scope.period[0]
    came, left, gone = (
        time.clip(*scope.period) for time in (legs.arrival, legs.departure, legs.next_arrival)
    )
    middays, at_home = scope.middays(came, gone, zone), (left - came) * legs.is_home
    return {
        ("zones", "people"): Amounts(agent, zone, gone - came, length),
        ("zones", "people_midday"): Amounts(agent, zone, middays, scope.midday_count),
        ("totals", "home_share"): Amounts(agent, np.zeros_like(zone), at_home, length),
    }


def _hourly(legs: Legs, scope: Scope) -> dict[Measure, Amounts]:
    if not scope.hours:
        return {}
    found = scope.hours.sightings(legs.agent, legs.zone, legs.arrival, legs.next_arrival)
    return {("by_hour", "people"): Amounts(*found, scope.hours.struck)}


def _travel(legs: Legs, scope: Scope) -> dict[Measure, Amounts]:
    """A trip counts if it sets out in the period."""
    (start, end), departure = scope.period, legs.trips.departure
    counts = (start <= departure) & (departure < end)
    trips, metres = legs.trips.only(counts), legs.metres[counts]
    agent, everybody = trips.at_origin(legs.agent), np.zeros(len(trips), np.int64)
    days, ones, amounts = (end - start) / MICROSECONDS_PER_DAY, np.ones(len(trips)), {}
    for table, whose, key in (
        ("totals", "", everybody),
        ("zones", "arriving_", trips.at_destination(legs.zone)),
        ("zones", "resident_", trips.at_origin(legs.home)),
        ("flows", "", trips.pairs(legs.zone, scope.zone_count)),
    ):
        amounts[table, f"{whose}trips_per_day"] = Amounts(agent, key, ones, days)
        amounts[table, f"{whose}km_per_day"] = Amounts(agent, key, metres, 1000 * days)
    on_the_way = trips.arrival - departure[counts]
    amounts["totals", "hours_per_day"] = Amounts(
        agent, everybody, on_the_way, MICROSECONDS_PER_HOUR * days
    )
    amounts[MINUTES] = Amounts(
        agent, trips.at_origin(legs.home), on_the_way, MICROSECONDS_PER_MINUTE * days
    )
    modes = modes_of(trips)
    for number, mode in enumerate(MODE_NAMES):
        own = np.flatnonzero(modes == number)
        for table, whose in (("totals", ""), ("zones", "resident_")):
            of_all = amounts[table, f"{whose}trips_per_day"]
            amounts[table, f"{whose}{mode}_trips_per_day"] = of_all.only(own)
    return amounts


def _course(legs: Legs, scope: Scope) -> dict[Measure, Amounts]:
    edges, lengths = scope.edges, np.diff(scope.edges)
    trips, days = legs.trips, lengths / MICROSECONDS_PER_DAY
    agent, when = trips.at_origin(legs.agent), slice_of(trips.departure, edges)
    homes = np.flatnonzero(legs.is_home & (legs.arrival < legs.departure))
    stay, slices, time = _cut(legs.arrival[homes], legs.departure[homes].clip(max=edges[-1]), edges)
    return {
        ("over_time", "home_share"): Amounts(legs.agent[homes[stay]], slices, time, 1.0 * lengths),
        ("over_time", "trips_per_day"): Amounts(agent, when, np.ones(len(trips)), days),
        ("over_time", "km_per_day"): Amounts(agent, when, legs.metres, 1000 * days),
    }


def _cut(start: Ints, end: Ints, edges: Ints) -> tuple[Ints, Ints, Ints]:
    """Cut spans of time at the edges, and return each piece's span, slice and length."""
    first = slice_of(start, edges)
    counts = slice_of(end - 1, edges) - first + 1
    span = np.repeat(np.arange(len(start)), counts)
    slices = np.arange(len(span)) + (first + counts - counts.cumsum())[span]
    length = np.minimum(end[span], edges[slices + 1]) - np.maximum(start[span], edges[slices])
    return span, slices, length
