"""Who is in each zone at each hour of a weekday, on the zone's own clock."""

from typing import NamedTuple, Self

import numpy as np

from geomob.compiled import Flags, Floats, Ints, kernel
from geomob.measures.population.day_and_night import Clocks
from geomob.measures.slicing import Period
from geomob.records.calendar import wall_clocks
from geomob.records.table import MICROSECONDS_PER_HOUR

HOURS_A_DAY = 24
# With more zones than this, the hours would take more memory than all else.
MOST_ZONES_BY_HOUR = 20_000

_HOURS_A_WEEK, _WEEKDAY_HOURS = 7 * HOURS_A_DAY, 5 * HOURS_A_DAY
_MONDAY = 3 * HOURS_A_DAY  # 1970 began on a Thursday.


class Sightings(NamedTuple):
    """How many ``times`` each person was found under a key, ``hour * zone_count + zone``."""

    person: Ints
    key: Ints
    times: Ints


class Hours(NamedTuple):
    """The hours that strike in a period: from Monday to Friday, or else at the weekend."""

    clocks: Clocks
    period: Period
    counts: Flags  # by clock, and by hour of the week
    struck: Floats  # how often, by key. It is NaN for an hour that never comes.

    @classmethod
    def of(cls, clocks: Clocks, period: Period) -> Self:
        """Find them on every clock."""
        each = np.arange(len(clocks.names))
        first, stop = (_next_hour(np.full(len(each), end), each, clocks.names) for end in period)
        of_week = np.arange(_HOURS_A_WEEK)
        times = (stop[:, None] - 1 - of_week) // _HOURS_A_WEEK
        times -= (first[:, None] - 1 - of_week) // _HOURS_A_WEEK
        has_weekday = times[:, :_WEEKDAY_HOURS].reshape(len(each), -1, HOURS_A_DAY).any(axis=1)
        counts = (of_week < _WEEKDAY_HOURS) | ~np.tile(has_weekday, 7)
        struck = (times * counts).reshape(len(each), -1, HOURS_A_DAY).sum(axis=1)
        return cls(
            clocks, period, counts, np.where(struck > 0, struck, np.nan)[clocks.of_zone].T.ravel()
        )

    def sightings(self, person: Ints, zone: Ints, start: Ints, end: Ints) -> Sightings:
        """Look for people in their stays, which are sorted by person."""
        clock = self.clocks.of_zone[zone]
        first, stop = (
            _next_hour(time.clip(*self.period), clock, self.clocks.names) for time in (start, end)
        )
        most = int((stop - first).clip(0, HOURS_A_DAY).sum())
        found = Sightings(*np.empty((3, most), np.int64))
        last_row = np.full(len(self.struck), -1)
        count = _sight(person, zone, clock, first, stop, self.counts, last_row, found)
        return Sightings(*(own[:count] for own in found))


def _next_hour(time: Ints, clock: Ints, names: list[str]) -> Ints:
    """Count the hours since a Monday, up to the first that strikes at an instant or after it."""
    return _MONDAY - (-wall_clocks(time, clock, names) // MICROSECONDS_PER_HOUR)


@kernel
def _sight(
    person: Ints,
    zone: Ints,
    clock: Ints,
    first: Ints,
    stop: Ints,
    counts: Flags,
    last_row: Ints,
    found: Sightings,
) -> int:
    count, zone_count = 0, len(last_row) // HOURS_A_DAY
    for stay in range(len(person)):
        for hour in range(first[stay], stop[stay]):
            if counts[clock[stay], hour % _HOURS_A_WEEK]:
                key = hour % HOURS_A_DAY * zone_count + zone[stay]
                if last_row[key] < 0 or found.person[last_row[key]] != person[stay]:
                    found.person[count], found.key[count], found.times[count] = person[stay], key, 0
                    last_row[key] = count
                    count += 1
                found.times[last_row[key]] += 1
    return count
