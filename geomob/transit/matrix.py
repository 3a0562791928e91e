"""The median time from each of some points to each of some others, over a window of departures."""

import datetime as dt
from typing import NamedTuple

import numpy as np
import pandas as pd

from geomob.compiled import Array, Floats, Ints, inlined, kernel
from geomob.errors import counted, log
from geomob.resources import in_threads, spans
from geomob.transit.departure import days_around
from geomob.transit.scan import Labels, clear, scan
from geomob.transit.timetable import NEVER, Lines, Timetable
from geomob.transit.walks import STOP_MINUTES, Walking, Walks

LONGEST_SECONDS = 12 * 3600  # from the window's end to the end of the last ride
FAR_STOP_MINUTES = 90

_SEARCHED_MINUTES = (36, 50, FAR_STOP_MINUTES)  # A short search serves most points.
_ORIGINS_AT_ONCE = 32


class _Reached(NamedTuple):
    """From one origin. The tables are by stop, and then by the minute of departure."""

    seconds: Array
    km: Array
    least: Array  # by stop
    most: Array
    best: Array  # by minute, for one destination


class _Network(NamedTuple):
    table: Timetable
    changes: Walks
    access: Walks
    egress: Walks  # by the point where they end
    until: int


def transit_matrix(
    lines: Lines,
    walking: Walking,
    starts: Ints,
    ends: Ints,
    moment: dt.datetime,
    window_minutes: int,
    max_rides: int,
    workers: int | None,
) -> tuple[Array, Array]:
    """Return the minutes and km between two unbroken runs of the points of ``walking``."""
    until = 60 * window_minutes + LONGEST_SECONDS
    days = [
        (number, day, begins)
        for number, feed in enumerate(lines.feeds)
        for day, begins in days_around(feed, moment, until)
    ]
    table = lines.timetable(*lines.runs(days, until))
    stops, points = np.unique(table.stop).astype(np.int64), len(starts)
    starts, ends = walking.first_point + starts, walking.first_point + ends
    # A new stop must not put an old one out of reach, or its line could seem to do harm.
    kinds = [
        own for own in np.split(stops, [np.searchsorted(stops, lines.first_drawn)]) if len(own)
    ]
    access = _walks_of(walking, starts, kinds or [stops], "from")
    egress = _walks_of(walking, ends, kinds or [stops], "to")
    if far := int((np.diff(access.first) == 0).sum()):
        log.warning(
            f"{counted(far, 'zone')} of {points:,} can reach no stop with service on foot within "
            f"{FAR_STOP_MINUTES} minutes."
        )
    network = _Network(table, walking.changes(stops, lines.rules), access, egress, until)
    minutes, km = walking.matrix(starts, ends)
    _, rows, columns = np.intersect1d(starts, ends, return_indices=True)
    minutes[rows, columns] = km[rows, columns] = 0
    pairs = minutes.size - len(rows)

    def fill(some: slice) -> int:
        shape = (walking.first_point, window_minutes)
        reached = _Reached(
            np.empty(shape, np.int32),
            np.empty(shape, np.float32),
            *(np.empty(size, np.int32) for size in (shape[0], *shape)),
        )
        labels = Labels.blank(table, max_rides)
        return _fill(network, some.start, labels, reached, minutes[some], km[some])

    origins = spans(points, _ORIGINS_AT_ONCE)
    if ridden := sum(in_threads(fill, origins, workers, "Finding the journeys")):
        share = ridden / pairs
        log.info(f"A ride beats the walk for {share:.0%} of the pairs. The others have the walk.")
    elif pairs:
        log.warning(f"From {moment:%Y-%m-%d %H:%M}, no ride beats the walk between any two places.")
    return minutes, km


def _walks_of(walking: Walking, points: Ints, stops: list[Ints], end: str) -> Walks:
    """Lay out the walks between each point, at one ``end``, and each of some sets of stops."""
    found = [pairs for own in stops for pairs in _stop_walks(walking, points, own, end)]
    pairs = pd.concat([own for own in found if len(own)] or found[:1])
    pairs[end] -= points[0]
    return Walks.of(pairs, len(points), end)


def _stop_walks(walking: Walking, points: Ints, stops: Ints, end: str) -> list[pd.DataFrame]:
    """Find the walks to the stops that are not much beyond each point's nearest."""
    found, lacking = [], points
    for minutes in _SEARCHED_MINUTES:
        pairs = walking.within(*((lacking, stops) if end == "from" else (stops, lacking)), minutes)
        reach = pairs.groupby(end)["seconds"].transform("min") + 60 * STOP_MINUTES
        is_whole = (reach <= 60 * minutes) | (minutes == FAR_STOP_MINUTES)
        found.append(pairs[is_whole & (pairs["seconds"] <= reach)])
        lacking = np.setdiff1d(lacking, found[-1][end])
    return found


@kernel
def _fill(
    network: _Network, first: int, labels: Labels, reached: _Reached, minutes: Floats, km: Floats
) -> int:
    """Lower some rows of walking times to those with rides, and count the cells that change."""
    ridden, last = 0, len(labels.arrive) - 1
    for row in range(len(minutes)):
        clear(labels, network.until)
        for minute in range(len(reached.best) - 1, -1, -1):
            scan(network.table, network.changes, network.access, first + row, 60 * minute, labels)
            for stop in range(len(labels.rides)):
                arrival = labels.arrive[last, stop]
                is_reached = arrival < network.until
                reached.seconds[stop, minute] = arrival - 60 * minute if is_reached else NEVER
                reached.km[stop, minute] = labels.arrive_km[labels.rides[stop], stop]
        for stop in range(len(labels.rides)):
            least, most = NEVER, 0
            for seconds in reached.seconds[stop]:
                least, most = min(least, seconds), max(most, seconds)
            reached.least[stop], reached.most[stop] = least, most
        for point in range(minutes.shape[1]):
            walk = int(min(60.0 * minutes[row, point], NEVER))
            seconds, minute = _median(network.egress, point, walk, reached)
            if seconds < walk:
                minutes[row, point] = seconds / 60
                km[row, point] = _km(network.egress, point, minute, seconds, reached)
                ridden += 1
    return ridden


@inlined
def _median(egress: Walks, point: int, limit: int, reached: _Reached) -> tuple[int, int]:
    """Return the lower median of the seconds to a point, up to a limit, and its minute."""
    best = reached.best
    for minute in range(len(best)):
        best[minute] = limit
    for walk in range(egress.first[point], egress.first[point + 1]):
        stop, walked = np.uint32(egress.end[walk]), egress.seconds[walk]
        if reached.least[stop] + walked < limit:
            limit = min(limit, reached.most[stop] + walked)
            seconds = reached.seconds[stop]
            for minute in range(len(best)):
                best[minute] = min(best[minute], np.int32(seconds[minute] + walked))
    # Narrow down on the one that has just under half of the others below it.
    rank, low, high = (len(best) - 1) // 2, -1, NEVER + 1
    for minute in range(len(best)):
        own = best[minute]
        if low < own < high:
            below = equal = 0
            for other in range(len(best)):
                below += best[other] < own
                equal += best[other] == own
            if below <= rank < below + equal:
                return own, minute
            low, high = (own, high) if below <= rank else (low, own)
    return NEVER, 0


@inlined
def _km(egress: Walks, point: int, minute: int, seconds: int, reached: _Reached) -> float:
    for walk in range(egress.first[point], egress.first[point + 1]):
        stop = egress.end[walk]
        if reached.seconds[stop, minute] + egress.seconds[walk] == seconds:
            return reached.km[stop, minute] + egress.km[walk]
    return np.nan
