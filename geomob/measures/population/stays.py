"""Which zone each person is in at every instant, and the mean of that over slices of time.

A *stay* is all the time from coming into a zone until coming into another, trips included.
"""

from typing import NamedTuple, Self

import numpy as np

from geomob.compiled import Floats, Ints, inlined, kernel
from geomob.measures.population.totals import Zoned
from geomob.measures.slicing import Period
from geomob.measures.sums import Sums, sums_of
from geomob.records.places import home_places
from geomob.records.table import LONGEST_SILENCE
from geomob.resources import spans

_FOREVER = 2**62
_KEYS_AT_ONCE = 2**21


class Stays(NamedTuple):
    """Person i's stays are ``offsets[i]`` up to ``offsets[i + 1]``, and leave no time out.

    The last of the ``zone_count`` zones is no zone. Each person is there before their first visit,
    after their last, in a long silence, and during a visit that lies outside all the others.
    """

    offsets: Ints
    until: Ints
    zone: Ints
    home: Ints  # of each person
    represents: Floats
    zone_count: int
    starts_are_exact: bool  # as those of simulated residents are, some of whom may move in later

    @classmethod
    def of(cls, batch: Zoned) -> Self:
        """Join a batch's visits into stays."""
        tracks, zone_count = batch.tracks, batch.zone_count + 1
        zones, known_until = batch.zone_of_place % zone_count, tracks.time + tracks.dwell()
        if (travel := tracks.spans("trip_duration")) is not None:
            known_until += np.roll(travel * tracks.follows_trip, -1)
        most = 2 * len(tracks.time) + len(tracks)
        stays = cls(
            offsets=np.zeros(len(tracks) + 1, np.int64),
            until=np.empty(most, np.int64),
            zone=np.empty(most, np.int64),
            home=zones[home_places(tracks, batch.places)],
            represents=tracks.weights,
            zone_count=zone_count,
            starts_are_exact={"activity", "represents", "route_km"} <= set(tracks.frame),
        )
        _join(tracks.offsets, tracks.time, known_until, zones.take(batch.places.of_row), stays)
        used = slice(stays.offsets[-1])
        return stays._replace(until=stays.until[used].copy(), zone=stays.zone[used].copy())

    def period(self) -> Period:
        """Return when the first visit begins and the last ends."""
        return int(self.until[self.offsets[:-1]].min()), int(self.until[self.offsets[1:] - 2].max())

    def mean_people(self, edges: Ints, period: Period, by_home: bool) -> Sums:
        """Average the people over the part of each slice that lies in everybody's period.

        Keys are ``(slice * zone_count + home) * zone_count + zone``. Homes are 0 unless wanted.
        """
        stays = self._filling(period)._replace(home=self.home * by_home)
        people = np.argsort(stays.home, kind="stable")
        sweep = _Sweep(people, stays.offsets[people], np.zeros(self.zone_count))
        edges, pieces = edges.clip(*period), []
        for some in spans(len(edges) - 1, _KEYS_AT_ONCE // len(people) + 1):
            most = len(people) * (some.stop - some.start) + len(self.zone)
            keys, means = np.empty(most, np.int64), np.empty(most)
            count = _average(stays, edges, some.start, some.stop, sweep, keys, means)
            pieces.append(sums_of(keys[:count], means[:count]))
        return Sums(*map(np.concatenate, zip(*pieces, strict=True)))

    def _filling(self, period: Period) -> Self:
        """Stretch first and last visits to the period's ends, unless a long silence parts them."""
        until = self.until.copy()
        ends = [(self.offsets[:-1], period[0]), (self.offsets[1:] - 2, period[1])]
        for rows, end in ends[self.starts_are_exact :]:
            until[rows[np.abs(until[rows] - end) <= LONGEST_SILENCE]] = end
        return self._replace(until=until)


class _Sweep(NamedTuple):
    """How far the averaging has come."""

    people: Ints  # in the order of their homes
    stay: Ints  # that each of them has reached
    by_zone: Floats  # the time spent in this slice by the people of this home


@kernel
def _join(offsets: Ints, time: Ints, known_until: Ints, zones: Ints, stays: Stays) -> None:
    count, no_zone = 0, stays.zone_count - 1
    for person in range(len(offsets) - 1):
        stays.until[count], stays.zone[count] = time[offsets[person]], no_zone
        count += 1
        for row in range(offsets[person], offsets[person + 1]):
            following = time[row + 1] if row + 1 < offsets[person + 1] else _FOREVER
            if following - known_until[row] > LONGEST_SILENCE:
                stays.until[count], stays.zone[count] = known_until[row], zones[row]
                stays.until[count + 1], stays.zone[count + 1] = following, no_zone
                count += 2
            elif zones[row + 1] != zones[row]:
                stays.until[count], stays.zone[count] = following, zones[row]
                count += 1
        stays.offsets[person + 1] = count


@inlined
def _spend(
    stays: Stays, sweep: _Sweep, turn: int, now: int, end: int, zones: Ints, count: int
) -> int:
    """Add one person's time up to ``end``. List the zones that it is the first time in."""
    stay, people = np.uint64(sweep.stay[turn]), stays.represents[np.uint64(sweep.people[turn])]
    if stays.starts_are_exact:
        now = max(now, stays.until[stays.offsets[sweep.people[turn]]])
    while now < end:
        until, zone = min(stays.until[stay], end), np.uint64(stays.zone[stay])
        spent = people * (until - now)
        if sweep.by_zone[zone] == 0 and spent > 0:
            zones[count] = zone
            count += 1
        sweep.by_zone[zone] += spent
        now, stay = until, stay + np.uint64(until < end)
    sweep.stay[turn] = stay
    return count


@kernel
def _average(
    stays: Stays, edges: Ints, first: int, stop: int, sweep: _Sweep, keys: Ints, means: Floats
) -> int:
    """Take everybody through one slice after another, so that the keys come almost in order."""
    count = done = 0
    for number in range(first, stop):
        begin, end = edges[number], edges[number + 1]
        for turn, person in enumerate(sweep.people):
            count, home = _spend(stays, sweep, turn, begin, end, keys, count), stays.home[person]
            if turn + 1 < len(sweep.people) and stays.home[sweep.people[turn + 1]] == home:
                continue
            for row in range(done, count):
                zone = keys[row]
                keys[row] += (number * stays.zone_count + home) * stays.zone_count
                means[row], sweep.by_zone[zone] = sweep.by_zone[zone] / (end - begin), 0
            done = count
    return count
