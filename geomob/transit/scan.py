"""The earliest arrival at every stop, a ride at a time: RAPTOR (Delling, Pajor and Werneck 2015).

Labels may be kept from a later departure to an earlier one, which then costs only what it gains.
"""

from typing import NamedTuple

import numpy as np

from geomob.compiled import Array, inlined, kernel
from geomob.transit.timetable import NEVER, Timetable, next_run
from geomob.transit.walks import Walks


class Labels(NamedTuple):
    """One thread's work. Row k of a table is for journeys of at most k + 1 rides, by stop."""

    ready: Array  # when one can be at the stop, to board that ride
    ready_km: Array
    came_by: Array  # the change that led there, or for the first ride the walk
    came_from: Array  # the stop where that change began
    arrive: Array  # when that ride gets there
    arrive_km: Array
    boarded: Array  # the calls at which it was boarded and left
    left: Array
    rides: Array  # by stop: the row of its earliest arrival
    is_ready: Array  # by stop: whether the last round made it sooner to board there
    has_arrived: Array  # by stop: whether this round got there sooner
    scan_from: Array  # by line: its first call at a stop that is ready

    @classmethod
    def blank(cls, table: Timetable, max_rides: int) -> "Labels":
        """Make room for the labels."""
        stops, whole, km = len(table.first_at) - 1, np.int32, np.float32
        kinds = (whole, km, whole, whole, whole, km, whole, whole)
        tables = [np.zeros((max_rides, stops), kind) for kind in kinds]
        by_stop = [np.zeros(stops, kind) for kind in (whole, np.bool_, np.bool_)]
        return cls._make([*tables, *by_stop, np.full(len(table.first_call) - 1, NEVER, whole)])


@inlined
def clear(labels: Labels, until: int) -> None:
    """Forget all journeys. Only those that end before ``until`` will be found."""
    for ride in range(len(labels.ready)):
        for stop in range(len(labels.rides)):
            labels.ready[ride, stop] = labels.arrive[ride, stop] = until


@kernel
def scan(
    table: Timetable, changes: Walks, access: Walks, origin: int, time: int, labels: Labels
) -> None:
    """Improve the labels by the journeys that leave ``origin`` at ``time``."""
    _walk(access, origin, time, 0.0, 0, labels)
    for ride in range(len(labels.ready)):
        for stop in range(len(labels.rides)):
            if labels.is_ready[stop]:
                for entry in range(table.first_at[stop], table.first_at[stop + 1]):
                    call = table.calls_at[entry]
                    line = table.line[call]
                    labels.scan_from[line] = min(labels.scan_from[line], call)
        for line in range(len(labels.scan_from)):
            if labels.scan_from[line] != NEVER:
                for queue in range(table.first_queue[line], table.first_queue[line + 1]):
                    _ride(table, line, queue, ride, labels)
                labels.scan_from[line] = NEVER
        for stop in range(len(labels.rides)):
            labels.is_ready[stop] = False
        for stop in range(len(labels.rides)):
            if labels.has_arrived[stop] and ride + 1 < len(labels.ready):
                arrival, km = labels.arrive[ride, stop], labels.arrive_km[ride, stop]
                _walk(changes, stop, arrival, km, ride + 1, labels)
            labels.has_arrived[stop] = False


@inlined
def _walk(walks: Walks, start: int, time: int, km: float, ride: int, labels: Labels) -> None:
    ready = labels.ready[ride]
    for walk in range(walks.first[start], walks.first[start + 1]):
        stop, then = np.uint32(walks.end[walk]), time + walks.seconds[walk]
        if then < ready[stop]:
            for more in range(ride, len(labels.ready)):
                labels.ready[more, stop] = min(labels.ready[more, stop], then)
            labels.ready_km[ride, stop] = km + walks.km[walk]
            labels.came_by[ride, stop], labels.came_from[ride, stop] = walk, start
            labels.is_ready[stop] = True


@inlined
def _ride(table: Timetable, line: int, queue: int, ride: int, labels: Labels) -> None:
    """Go along a line, on the earliest run of one queue that can be caught so far."""
    first, end = table.first_call[line], table.first_call[line + 1]
    length, runs = end - first, table.runs[queue]
    run, boarded, spare, km = runs, -1, 0, 0.0
    times = table.first_time[queue] - first + run * length  # Add a call for its time on that run.
    for call in range(labels.scan_from[line], end):
        stop = np.uint32(table.stop[call])
        if (
            run < runs
            and table.arrive[times + call] < labels.arrive[ride, stop]
            and table.alights[call]
        ):
            for more in range(ride, len(labels.arrive)):
                if table.arrive[times + call] < labels.arrive[more, stop]:
                    labels.arrive[more, stop] = table.arrive[times + call]
                    if more + 1 == len(labels.arrive):
                        labels.rides[stop] = ride
            labels.arrive_km[ride, stop] = km + table.km[call]
            labels.boarded[ride, stop], labels.left[ride, stop] = boarded, call
            labels.has_arrived[stop] = True
        if not (labels.is_ready[stop] and table.boards[call]):
            continue
        ready = labels.ready[ride, stop]
        if run > 0 and table.depart[times - length + call] >= ready:
            run = next_run(table, queue, length, call - first, ready, run - 1)
            times, spare = table.first_time[queue] - first + run * length, -1
        # Board where there is most time to spare, and so walk no further up the line than needed.
        if run < runs and table.depart[times + call] - ready > spare:
            boarded, spare = call, table.depart[times + call] - ready
            km = labels.ready_km[ride, stop] - table.km[call]
