"""The time of a trip by public transport between any two addresses, for the daily model's kernels.

Each address belongs to a *hub*, which is a busy stop near it. For each pair of hubs, the stops at
which the best journey boards and alights are known for a few times of day. A trip goes between
those stops by the week's real timetable, from its own minute. So it waits as long as it must, and
never takes a bus that is not there.
"""

from typing import NamedTuple

import numpy as np

from geomob.compiled import Array, Flags, Floats, Ints, inlined, kernel
from geomob.geo.sphere import squared_chord, vector_at
from geomob.references import by_reference
from geomob.transit.calls import DAY
from geomob.transit.timetable import NEVER, NO_TIMETABLE, Timetable, next_run

# The minutes of the day at which journeys are found.
SAMPLES = (0, 330, 420, 510, 660, 810, 960, 1050, 1170, 1320)
MOST_RIDES, LONGEST_WAIT_SECONDS = 3, 3600
NONE = -1

_SAMPLES_TRIED = 3

# Getting on: after which boarding, left at which call, with what walk, and at which call.
BOARDING = np.dtype(
    [("before", "i4"), ("left", "i4"), ("seconds", "i4"), ("km", "f4"), ("call", "i4")]
)
# A journey's last boarding, among those of its origin; how many calls it rides on from there, or 0
# if there is no journey; and the walk to its hub.
ENDING = np.dtype([("boarding", "u2"), ("calls", "u2"), ("seconds", "u2")])
ADDRESS = np.dtype([("hub", "i4"), ("seconds", "f4")])


@by_reference
class Rides(NamedTuple):
    """All that `ride` needs."""

    table: Timetable  # of a week, in seconds from Monday's start
    stops: Floats  # unit vectors
    hubs: Ints  # their stops
    kind_of_day: Ints  # by weekday, or NONE
    endings: Array  # by kind of day, origin hub, destination hub and sample
    first_boarding: Ints  # by kind of day, origin hub and sample
    boardings: Array
    points: Floats  # unit vectors
    addresses: Array  # each point's hub, or NONE, and the walk to it
    walk_kmh: float
    is_idle: Flags  # by state of a scenario and by stop; empty if all lines always run


NO_RIDES = Rides(
    NO_TIMETABLE,
    np.zeros((0, 3)),
    np.zeros(0, np.int64),
    np.full(7, NONE),
    np.zeros((0, 0, 0, 0), ENDING),
    np.zeros((0, 0, 0), np.int64),
    np.zeros(0, BOARDING),
    np.zeros((0, 3)),
    np.zeros(0, ADDRESS),
    0.0,
    np.zeros((0, 0), np.bool_),
)


@inlined
def has_feed(rides: Rides) -> bool:
    """Say whether there is a timetable."""
    return len(rides.stops) > 0


@kernel
def ride(
    rides: Rides, a: int, b: int, weekday: int, minute: float, state: int
) -> tuple[float, float]:
    """Return the minutes and km from door to door with at least one ride, or infinity."""
    kind = rides.kind_of_day[weekday]
    if kind == NONE or rides.addresses[a]["hub"] == NONE or rides.addresses[b]["hub"] == NONE:
        return np.inf, np.inf
    start, end = rides.addresses[a]["hub"], rides.addresses[b]["hub"]
    leaves, nearest = DAY * weekday + 60.0 * minute, 0
    for sample, at in enumerate(SAMPLES):
        if abs(at - minute) < abs(SAMPLES[nearest] - minute):
            nearest = sample
    best, best_km = np.inf, np.inf
    for turn in range(len(SAMPLES)):
        if turn >= _SAMPLES_TRIED and best < np.inf:
            break
        # The nearest, the one before, the one after, and so on outward.
        sample = (nearest + (turn + 1) // 2 * (-1 if turn % 2 else 1)) % len(SAMPLES)
        ending = rides.endings[kind, start, end, sample]
        if ending["calls"]:
            first = rides.first_boarding[kind, start, sample]
            arrival, km = _follow(rides, a, b, first, ending, leaves, state)
            if arrival < best:
                best, best_km = arrival, km
    return (best - leaves) / 60, best_km


@inlined
def _follow(
    rides: Rides, a: int, b: int, first: int, ending: Array, leaves: float, state: int
) -> tuple[float, float]:
    """Return the arrival by one journey's stops, and its km."""
    table, boardings = rides.table, rides.boardings
    last, done, time, km = first + ending["boarding"], NONE, 0, 0.0
    while done != last:
        # Boardings point backward, and a journey has too few for a search to cost much.
        own, left = last, boardings[last]["call"] + np.int64(ending["calls"])
        while boardings[own]["before"] != NONE and first + boardings[own]["before"] != done:
            own, left = first + boardings[own]["before"], boardings[own]["left"]
        boarding = boardings[own]
        start, end = int(table.stop[boarding["call"]]), table.stop[left]
        if done == NONE:
            walk = _walk(rides, a, start, int(boarding["seconds"]))
            time, km = int(np.ceil(leaves + walk)), walk * rides.walk_kmh / 3600
        else:
            time, km = time + boarding["seconds"], km + boarding["km"]
        time, ridden_km = _direct(table, start, end, time)
        if time == NEVER or (len(rides.is_idle) and rides.is_idle[state, start]):
            return np.inf, np.inf
        km, done = km + ridden_km, own
    walk = _walk(rides, b, end, int(ending["seconds"]))
    return time + walk, km + walk * rides.walk_kmh / 3600


@inlined
def _direct(table: Timetable, start: int, end: int, time: int) -> tuple[int, float]:
    """Return the earliest arrival by any line from one stop to another, and its km."""
    best, km = NEVER, 0.0
    later, last = table.first_at[end], table.first_at[end + 1]
    for entry in range(table.first_at[start], table.first_at[start + 1]):
        call = table.calls_at[entry]
        while later < last and (
            table.calls_at[later] <= call or not table.alights[table.calls_at[later]]
        ):
            later += 1
        if later == last:
            break
        left = table.calls_at[later]
        if table.line[left] == table.line[call] and table.boards[call]:
            arrival = _arrival(table, call, left, time)
            if arrival < best:
                best, km = arrival, table.km[left] - table.km[call]
    return best, km


@inlined
def _arrival(table: Timetable, call: int, left: int, time: int) -> int:
    """Return the earliest arrival at a later call of the same line, with no long wait."""
    line, best = table.line[call], NEVER
    first, length = table.first_call[line], table.first_call[line + 1] - table.first_call[line]
    for queue in range(table.first_queue[line], table.first_queue[line + 1]):
        run = next_run(table, queue, length, call - first, time, table.runs[queue])
        times = table.first_time[queue] + run * length - first
        if run < table.runs[queue] and table.depart[times + call] <= time + LONGEST_WAIT_SECONDS:
            best = min(best, table.arrive[times + left])
    return best


@inlined
def _walk(rides: Rides, point: int, stop: int, hub_seconds: int) -> float:
    """Return the seconds between a point and a stop, at the pace of the known way by its hub."""
    address, there = rides.addresses[point], vector_at(rides.stops, stop)
    here, hub = vector_at(rides.points, point), vector_at(rides.stops, rides.hubs[address["hub"]])
    around = np.sqrt(squared_chord(here, hub)) + np.sqrt(squared_chord(hub, there))
    share = np.sqrt(squared_chord(here, there)) / around if around else 1.0
    return max(share * (address["seconds"] + hub_seconds), abs(address["seconds"] - hub_seconds))
