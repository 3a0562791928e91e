"""A typical week of service, and the journeys between its hubs, from which `Rides` are made."""

from collections.abc import Iterable
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

import numpy as np
from scipy.spatial import KDTree

from geomob.compiled import Array, Flags, Floats, Ints, inlined, kernel
from geomob.errors import log
from geomob.geo.sphere import squared_chords
from geomob.modes import WALK_KMH
from geomob.resources import in_threads, require_memory, spans
from geomob.transit.calendar import WEEKDAYS
from geomob.transit.calls import DAY
from geomob.transit.departure import seconds_behind
from geomob.transit.rides import (
    ADDRESS,
    BOARDING,
    ENDING,
    MOST_RIDES,
    NO_RIDES,
    NONE,
    SAMPLES,
    Rides,
)
from geomob.transit.scan import Labels, clear, scan
from geomob.transit.tables import SMALLER
from geomob.transit.timetable import NEVER, Lines, Timetable
from geomob.transit.walks import STOP_MINUTES, Walking, Walks

MOST_HUBS = 1500

_HUB_KM, _WIDENING, _COARSE_KM = 0.3, 1.2, 1.0
_FEW_STOPS = 200  # Each of so few is a hub.
_NEAR_MINUTES = 8
_SEARCHED_SECONDS, _LATE_SECONDS = 8 * 3600, 2 * 3600
_ALIKE = 0.1  # Days share their journeys if under this share of their runs differ.
_HUBS_AT_ONCE, _POINTS_AT_ONCE = 16, 100_000
_BYTES_PER_JOURNEY = 30


class _Ways(NamedTuple):
    table: Timetable
    changes: Walks
    walks: Walks  # between each hub and the stops around it
    first_needed: int  # A journey must board at this stop or a later one.


class Week:
    """``is_near`` marks the stops that people of the region may walk to.

    If some lines were drawn, only the journeys that use one are kept.
    """

    def __init__(self, lines: Lines, clock: ZoneInfo, is_near: Flags) -> None:
        self._stops, self._rules = lines.vectors, lines.rules
        self._first_needed = lines.first_drawn if lines.first_drawn < len(lines.vectors) else 0
        days = [
            (number, day, DAY * count + seconds_behind(feed, day, clock))
            for number, feed in enumerate(lines.feeds)
            for typical in [feed.calendar.typical_days()]
            for count in range(-feed.days_spanned, 8)
            if (day := typical[count % 7]) is not None
        ]
        self._table = lines.timetable(*lines.runs(days, 8 * DAY))
        self._like = _days_alike(self._table)
        self._hubs = _hubs(self._table, self._stops, is_near)
        self._ways: _Ways | None = None
        self._roads: Any = None
        self._journeys: dict[int, tuple[Array, Ints, Array]] = {}

    def rides(
        self, vectors: Floats, weekdays: Iterable[int], roads: Any, workers: int | None
    ) -> Rides:
        """Join some points to the hubs, and find any journeys that are not yet known."""
        vectors = np.require(vectors, np.float64, ["C", "W"])
        walking = Walking(self._stops, vectors, roads, WALK_KMH, workers)
        if self._ways is None or roads is not self._roads:
            self._ways, self._roads, self._journeys = self._ways_by(walking), roads, {}
        kinds = sorted({self._like[weekday] for weekday in weekdays})
        size = _BYTES_PER_JOURNEY * len(kinds) * len(SAMPLES) * len(self._hubs) ** 2
        require_memory(size, "The journeys by `transit`", SMALLER)
        for weekday in set(kinds) - self._journeys.keys():
            self._journeys[weekday] = _journeys(self._ways, weekday, workers)
        endings, counts, boardings = zip(*(self._journeys[own] for own in kinds), strict=True)
        first = (np.cumsum(counts) - np.ravel(counts)).reshape(np.shape(counts))
        return Rides(
            self._table,
            self._stops,
            self._hubs,
            np.array([kinds.index(own) if own in kinds else NONE for own in self._like]),
            np.stack(endings),
            first,
            np.concatenate(boardings),
            vectors,
            self._addresses(walking, vectors),
            WALK_KMH,
            NO_RIDES.is_idle,
        )

    def _ways_by(self, walking: Walking) -> _Ways:
        stops = np.unique(self._table.stop).astype(np.int64)
        pairs = walking.within(self._hubs, stops, STOP_MINUTES)
        pairs["from"] = np.searchsorted(self._hubs, pairs["from"])
        walks = Walks.of(pairs, len(self._hubs))
        return _Ways(self._table, walking.changes(stops, self._rules), walks, self._first_needed)

    def _addresses(self, walking: Walking, vectors: Floats) -> Array:
        """Find each point's nearest hub on foot. Most are found by a short search."""
        addresses = np.full(len(vectors), np.array((NONE, np.inf), ADDRESS))
        for minutes in (_NEAR_MINUTES, STOP_MINUTES):
            lacking = np.flatnonzero(vectors.any(axis=1) & (addresses["hub"] == NONE))
            for some in spans(len(lacking), _POINTS_AT_ONCE):
                pairs = walking.within(self._hubs, lacking[some] + walking.first_point, minutes)
                pairs = pairs[pairs["seconds"] == pairs.groupby("to")["seconds"].transform("min")]
                nearest = pairs.groupby("to").min()
                points = nearest.index - walking.first_point
                addresses["hub"][points] = np.searchsorted(self._hubs, nearest["from"])
                addresses["seconds"][points] = nearest["seconds"]
        return addresses


def _days_alike(table: Timetable) -> list[int]:
    """For each weekday, find the first on which nearly the same lines run as often."""
    line = np.arange(len(table.first_call) - 1).repeat(np.diff(table.first_queue))
    line = line.repeat(table.runs)
    lengths = np.diff(table.first_call)[line]
    starts = table.depart[lengths.cumsum() - lengths]
    # Those who leave just before midnight take the next day's first runs.
    is_of = [(starts >= DAY * day) & (starts < DAY * (day + 1) + _LATE_SECONDS) for day in range(7)]
    runs = [np.bincount(line[own], minlength=len(table.first_call)) for own in is_of]
    like: list[int] = []
    for weekday, own in enumerate(runs):
        alike = (
            other
            for other in like
            if np.abs(own - runs[other]).sum() <= _ALIKE * own.sum()
            and own[runs[other] == 0].sum() <= _ALIKE**2 * own.sum()
        )
        like.append(next(alike, weekday))
    return like


def _hubs(table: Timetable, vectors: Floats, is_near: Flags) -> Ints:
    """Pick the busiest stops that have no hub near them, as closely as the limit allows."""
    runs = np.diff(np.r_[0, table.runs.cumsum()][table.first_queue])
    calls = np.bincount(table.stop, runs[table.line] * (table.boards | table.alights), len(vectors))
    stops = np.flatnonzero(is_near & (calls > 0))
    if len(stops) <= _FEW_STOPS:
        return stops
    stops = stops[np.argsort(-calls[stops], kind="stable")]
    tree, km = KDTree(vectors[stops]), _HUB_KM
    while True:
        is_free = np.ones(len(stops), bool)
        hubs: list[int] = []
        for row in range(len(stops)):
            if is_free[row] and len(hubs) <= MOST_HUBS:
                hubs.append(stops[row])
                is_free[tree.query_ball_point(tree.data[row], np.sqrt(squared_chords(km)))] = False
        if len(hubs) <= MOST_HUBS:
            break
        km *= _WIDENING
    if km > _COARSE_KM:
        log.warning(
            f"`transit` has so many stops that those within {km:.1f} km share their journeys, so "
            "some rides are missed. Simulate a smaller area to find them all."
        )
    return np.sort(hubs)


def _journeys(ways: _Ways, weekday: int, workers: int | None) -> tuple[Array, Ints, Array]:
    """Return a day's endings, how many boardings each hub and sample has, and the boardings."""
    hubs = len(ways.walks.first) - 1
    if hubs * len(ways.table.stop) > 5e7:
        log.info(f"Finding {WEEKDAYS[weekday]}'s journeys by `transit`, which may take minutes.")
    endings = np.zeros((hubs, hubs, len(SAMPLES)), ENDING)
    counts = np.zeros((hubs, len(SAMPLES)), np.int64)

    def find(some: slice) -> Array:
        labels = Labels.blank(ways.table, MOST_RIDES)
        known = np.full((MOST_RIDES, len(ways.table.stop)), NONE, np.int32)
        found = np.empty(endings[some].size * MOST_RIDES, BOARDING)
        _find(ways, some.start, weekday, labels, known, endings[some], counts[some], found)
        return found[: counts[some].sum()].copy()

    doing = f"Finding {WEEKDAYS[weekday]}'s journeys"
    boardings = in_threads(find, spans(hubs, _HUBS_AT_ONCE), workers, doing)
    return endings, counts, np.concatenate([np.zeros(0, BOARDING), *boardings])


@kernel
def _find(
    ways: _Ways,
    first: int,
    weekday: int,
    labels: Labels,
    known: Array,
    endings: Array,
    counts: Ints,
    found: Array,
) -> None:
    """``known`` has the number of each boarding that is already noted, by ride and call."""
    walks, arrivals, used = ways.walks, labels.arrive[MOST_RIDES - 1], 0
    for row in range(len(endings)):
        for sample, minute in enumerate(SAMPLES):
            leaves = DAY * weekday + 60 * minute
            until = leaves + _SEARCHED_SECONDS
            clear(labels, until)
            scan(ways.table, ways.changes, walks, first + row, leaves, labels)
            own, count = found[used:], 0
            for hub in range(endings.shape[1]):
                best, last = NEVER, NONE
                for walk in range(walks.first[hub], walks.first[hub + 1]):
                    arrival = arrivals[np.uint32(walks.end[walk])]
                    if arrival + walks.seconds[walk] < best and arrival < until:
                        best, last = arrival + walks.seconds[walk], walk
                if last != NONE and _is_needed(ways, labels, walks.end[last]):
                    stop, ending = walks.end[last], endings[row, hub, sample]
                    ride = labels.rides[stop]
                    count = _note(ways, labels, ride, stop, known, own, count)
                    ending["boarding"] = known[ride, labels.boarded[ride, stop]]
                    ending["calls"] = labels.left[ride, stop] - labels.boarded[ride, stop]
                    ending["seconds"] = walks.seconds[last]
            for noted in range(count):
                for ride in range(MOST_RIDES):
                    known[ride, own[noted]["call"]] = NONE
            counts[row, sample] = count
            used += count


@inlined
def _is_needed(ways: _Ways, labels: Labels, stop: int) -> bool:
    for ride in range(labels.rides[stop], -1, -1):
        at = ways.table.stop[labels.boarded[ride, stop]]
        if at >= ways.first_needed:
            return True
        stop = labels.came_from[ride, at]
    return False


@inlined
def _note(
    ways: _Ways, labels: Labels, ride: int, stop: int, known: Array, found: Array, count: int
) -> int:
    """Note a journey's boardings, back to one that is known, and return the new count."""
    while ride >= 0 and known[ride, labels.boarded[ride, stop]] == NONE:
        call, boarding = labels.boarded[ride, stop], found[count]
        known[ride, call], count = count, count + 1
        at, walks = ways.table.stop[call], ways.changes if ride else ways.walks
        walk, stop = labels.came_by[ride, at], labels.came_from[ride, at]
        boarding["call"], boarding["before"], boarding["left"] = call, NONE, NONE
        boarding["seconds"], boarding["km"] = walks.seconds[walk], walks.km[walk]
        ride -= 1
        if ride >= 0:
            before = known[ride, labels.boarded[ride, stop]]
            boarding["before"] = count if before == NONE else before
            boarding["left"] = labels.left[ride, stop]
    return count
