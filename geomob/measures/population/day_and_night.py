"""Where people are at night and at midday, and where they go to work."""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np

from geomob.compiled import Floats, Ints
from geomob.geo.index import NOWHERE
from geomob.measures.people.profiles import ratio
from geomob.measures.population.occupancy import ends_of_visits
from geomob.measures.population.totals import Zoned
from geomob.measures.slicing import Period
from geomob.measures.sums import Sums, add_sums, sums_of
from geomob.records.calendar import wall_clocks
from geomob.records.places import home_places, usual_places
from geomob.records.table import MICROSECONDS_PER_DAY, MICROSECONDS_PER_HOUR

HOURS = {"people_night": 3, "people_midday": 12}


class Clocks(NamedTuple):
    """The time zones of a territory, and which of them each zone has."""

    names: list[str]
    of_zone: Ints


class Presence(NamedTuple):
    """The people found in each zone at the ``HOURS``, added up over the days of a period."""

    found: Sums  # by hour, then by weekdays or all days, then by zone
    period: Period

    @classmethod
    def of(cls, batch: Zoned, clocks: Clocks) -> Self:
        """Count a batch. Somebody on the way is still in the zone that they left."""
        tracks, zones = batch.tracks, batch.zone_of_visit()
        end, leaves = ends_of_visits(tracks), np.flatnonzero(tracks.follows_trip[1:])
        end[leaves] = tracks.time[leaves + 1]
        inside = zones != NOWHERE
        times = times_struck(tracks.time[inside], end[inside], zones[inside], clocks)
        people = tracks.weights[tracks.person[inside]]
        found = np.ravel(
            [np.bincount(zones[inside], each * people, batch.zone_count) for each in times]
        )
        used = np.flatnonzero(found)
        period = int(tracks.time.min(initial=2**62)), int(end.max(initial=-(2**62)))
        return cls(Sums(used, found[used].astype(np.float64)), period)

    @classmethod
    def sum_of(cls, parts: Iterable[Self]) -> Self:
        """Add up batches."""
        found, periods = zip(*parts, strict=True)
        firsts, lasts = zip(*periods, strict=True)
        return cls(add_sums(found), (min(firsts), max(lasts)))

    def by_zone(self, clocks: Clocks) -> dict[str, Floats]:
        """Average each hour over weekdays, or else the weekend. One that never came is NaN."""
        zones = np.arange(len(clocks.of_zone))
        first, last = (np.full(len(zones), time) for time in sorted(self.period))
        days = np.array(times_struck(first, last, zones, clocks), np.float64)
        found = np.zeros_like(days)
        found.flat[self.found.keys] = self.found.amounts
        means = ratio(found, days)
        on_weekdays, on_any = means[0::2], means[1::2]
        return dict(zip(HOURS, np.where(np.isnan(on_weekdays), on_any, on_weekdays), strict=True))


def times_struck(start: Ints, end: Ints, zones: Ints, clocks: Clocks) -> list[Ints]:
    """Count how often each of the ``HOURS`` comes in spans of time: on weekdays, and on any day."""
    clock, counts = clocks.of_zone[zones], []
    local = np.array([wall_clocks(time, clock, clocks.names) for time in (start, end)])
    for hour in HOURS.values():
        # Days count from a Monday, three days before 1970.
        days = 3 - (hour * MICROSECONDS_PER_HOUR - local) // MICROSECONDS_PER_DAY
        weekdays = days // 7 * 5 + np.minimum(days % 7, 5)
        counts += [weekdays[1] - weekdays[0], days[1] - days[0]]
    return counts


def count_commuters(batch: Zoned, workplaces: Ints | None = None) -> Sums:
    """Count those seen at work, under the keys ``home zone * zone_count + work zone``.

    Those who were not seen there count too, if the zones of everybody's ``workplaces`` are known.
    """
    tracks, places, zones, zone_count = batch
    at_work = tracks.has_activity("work")
    home, work = zones[home_places(tracks, places)], zones[usual_places(places, at_work)]
    is_seen = np.logical_or.reduceat(at_work, tracks.offsets[:-1])
    work = np.where(is_seen, work, NOWHERE if workplaces is None else workplaces)
    counts = np.minimum(home, work) != NOWHERE
    people = tracks.represents_at(tracks.offsets[:-1][counts])
    return sums_of((home * zone_count + work)[counts], people)
