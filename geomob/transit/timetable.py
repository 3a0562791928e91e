"""The runs of some feeds over a span of time, laid out for the scan."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from geomob.compiled import Array, Ints, inlined, kernel
from geomob.geo.sphere import unit_vectors
from geomob.resources import require_memory
from geomob.transit.calls import Calls
from geomob.transit.feed import Feed, each_of
from geomob.transit.tables import SMALLER

NEVER = 2**30  # seconds, to which a walk can still be added in 32 bits


class Timetable(NamedTuple):
    """A *line* is a sequence of calls. Its runs form *queues*, in which none overtakes another."""

    first_call: Ints  # by line, with an end
    first_queue: Ints  # by line, with an end
    line: Array  # by call, as are the next four
    stop: Array
    km: Array  # from the line's start
    boards: Array
    alights: Array
    runs: Ints  # by queue
    first_time: Ints  # by queue: where its times begin, run after run
    arrive: Array  # seconds
    depart: Array
    first_at: Ints  # by stop, with an end
    calls_at: Array  # each stop's calls, in order


_KINDS = ("i8", "i8", "i4", "i4", "f4", "?", "?", "i8", "i8", "i4", "i4", "i8", "i4")
NO_TIMETABLE = Timetable(*(np.zeros(1, kind) for kind in _KINDS))


@inlined
def next_run(table: Timetable, queue: int, length: int, position: int, time: int, runs: int) -> int:
    """Find the first of a queue's first ``runs`` to leave a position at ``time`` or later."""
    low, high, at = 0, runs, table.first_time[queue] + position
    while low < high:
        middle = (low + high) >> 1
        if table.depart[at + middle * length] < time:
            low = middle + 1
        else:
            high = middle
    return low


class Lines:
    """The stops and lines of several feeds, numbered together so that no ids can clash."""

    def __init__(self, given: Sequence[Feed], drawn: Sequence[Feed] = ()) -> None:
        """The stops of any lines that were ``drawn`` come last, from ``first_drawn`` on."""
        self.feeds = feeds = [*given, *drawn]
        self.first_drawn = sum(len(own.lon) for own in given)
        self.vectors = np.concatenate([unit_vectors(own.lon, own.lat) for own in feeds])
        stops = np.cumsum([0, *(len(own.lon) for own in feeds)])
        self._trips = np.cumsum([0, *(len(own.first_call) - 1 for own in feeds)])
        calls = [
            own.calls._replace(trip=own.calls.trip + trips, stop=own.calls.stop + before)
            for own, trips, before in zip(feeds, self._trips.tolist(), stops.tolist(), strict=False)
        ]
        self._calls = Calls(*map(np.concatenate, zip(*calls, strict=True)))
        self._first = np.searchsorted(self._calls.trip, np.arange(self._trips[-1] + 1))
        self.rules = pd.concat(
            own.rules + np.array([before, before, 0])
            for own, before in zip(feeds, stops, strict=False)
        )
        codes = self._calls.stop * 4 + self._calls.boards * 2 + self._calls.alights
        sequences = [own.tobytes() for own in np.split(codes, self._first[1:-1])]
        self._line = pd.factorize(np.array(sequences, object))[0]

    def runs(self, days: Iterable[tuple[int, int, int]], until: int) -> tuple[Ints, Ints]:
        """Return the trips that are under way between second 0 and ``until``, and their starts.

        ``days`` has a feed's number, one of its days of service, and the second when that begins.
        """
        trips, starts = [np.zeros(0, np.int64)], [np.zeros(0, np.int64)]
        for number, day, begins in days:
            feed = self.feeds[number]
            is_due = (feed.run_end + begins >= 0) & (feed.run_start + begins <= until)
            is_due &= feed.runs_on(day)
            trips.append(feed.run_trip[is_due] + self._trips[number])
            starts.append(feed.run_start[is_due] + begins)
        return np.concatenate(trips), np.concatenate(starts)

    def timetable(self, trips: Ints, starts: Ints) -> Timetable:
        """Lay out some runs."""
        calls = self._calls
        order = np.lexsort((starts, self._line[trips]))
        trips, starts = trips[order], starts[order]
        _, leaders, line = np.unique(self._line[trips], return_index=True, return_inverse=True)
        first, length = self._first[trips], np.diff(self._first)[trips]
        require_memory(8 * length.sum(), "The timetable", SMALLER)
        runs = _Runs(first, length, starts - calls.depart[first], calls.arrive, calls.depart)

        queue = np.empty(len(trips), np.int64)
        _form_queues(runs, line, queue, np.empty_like(queue))
        order = np.argsort(queue, kind="stable")
        arrive, depart = np.empty((2, length.sum()), np.int32)
        _copy_times(runs, order, arrive, depart)
        heads = np.unique(queue, return_index=True)[1]
        sizes = np.bincount(queue) * length[heads]

        call_line, position = each_of(length[leaders])
        own = calls.only(first[leaders][call_line] + position)
        calls_at = np.argsort(own.stop, kind="stable")
        return Timetable(
            first_call=np.r_[0, length[leaders].cumsum()],
            first_queue=np.searchsorted(line[heads], np.arange(len(leaders) + 1)),
            line=call_line.astype(np.int32),
            stop=own.stop.astype(np.int32),
            km=own.along.astype(np.float32),
            boards=own.boards,
            alights=own.alights,
            runs=np.bincount(queue),
            first_time=sizes.cumsum() - sizes,
            arrive=arrive,
            depart=depart,
            first_at=np.searchsorted(own.stop[calls_at], np.arange(len(self.vectors) + 1)),
            calls_at=calls_at.astype(np.int32),
        )


class _Runs(NamedTuple):
    """Each run has the times of some rows of ``arrive`` and ``depart``, shifted."""

    first: Ints
    length: Ints
    shift: Ints
    arrive: Array
    depart: Array


@inlined
def _follows(runs: _Runs, run: int, other: int) -> bool:
    lead = runs.shift[run] - runs.shift[other]
    for position in range(runs.length[run]):
        own, its = runs.first[run] + position, runs.first[other] + position
        if runs.arrive[own] + lead < runs.arrive[its] or runs.depart[own] + lead < runs.depart[its]:
            return False
    return True


@kernel
def _form_queues(runs: _Runs, line: Ints, queue: Ints, last_run: Ints) -> None:
    """Put each run in the first of its line's queues whose last run it never overtakes."""
    first = end = 0
    for run in range(len(line)):
        if run and line[run] != line[run - 1]:
            first = end
        own = first
        while own < end and not _follows(runs, run, last_run[own]):
            own += 1
        queue[run], last_run[own], end = own, run, max(end, own + 1)


@kernel
def _copy_times(runs: _Runs, order: Ints, arrive: Array, depart: Array) -> None:
    at = 0
    for run in order:
        for row in range(runs.first[run], runs.first[run] + runs.length[run]):
            arrive[at] = runs.arrive[row] + runs.shift[run]
            depart[at] = runs.depart[row] + runs.shift[run]
            at += 1
