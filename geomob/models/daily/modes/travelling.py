"""Make the trips of planned days: choose each outing's mode, and give its trips their true times.

A short stay keeps its length. A long one, such as a night or a day's work, ends when it was planned
to, so that delays do not add up.
"""

import math

from geomob.compiled import inlined, kernel, widened
from geomob.models.daily.modes.choice import (
    Choosing,
    Outing,
    Traveller,
    leg_of,
    mode_of_outing,
    mode_of_trip,
    traveller_of,
    weigh_outing,
)
from geomob.models.daily.modes.ways import minutes_taken
from geomob.models.daily.rows import HOME, LONG_STAY_MINUTES, People, Rows
from geomob.modes import NO_MODE
from geomob.prefetching import prefetch

_ROWS_AHEAD = 8


@inlined
def _make_outing(
    choosing: Choosing, outing: Outing, traveller: Traveller, rows: Rows, first: int, last: int
) -> None:
    ways, options, state = choosing.ways, outing.options, widened(0)
    weigh_outing(choosing, outing, traveller, rows, (first, last), state)
    chosen = mode_of_outing(choosing, outing, traveller.number, rows.address[first + 1])
    for row in range(first + 1, last + 1):
        leaves, planned = rows.departure[row - 1], rows.departure[row]
        leg = leg_of(traveller, rows.address[row - 1], rows.address[row], state, leaves)
        mode = mode_of_trip(ways, options, leg, chosen)
        arrival, stay = (
            leaves + minutes_taken(ways, options, leg, mode),
            planned - rows.arrival[row],
        )
        if stay <= LONG_STAY_MINUTES or planned < arrival + stay / 2:
            rows.departure[row] = arrival + stay
        rows.arrival[row], rows.mode[row], rows.route_km[row] = arrival, mode, options.km[mode]


@kernel
def travel(choosing: Choosing, people: People, outing: Outing, rows: Rows) -> None:
    """Fill in the modes and routes of plans that begin and end at home, and mend their times."""
    first = widened(0)  # For a plain 0, numba would compile the helpers a second time.
    for person in range(len(people.home)):
        traveller, row = traveller_of(choosing, people, person), first + 1
        rows.mode[first], rows.route_km[first] = NO_MODE, math.nan
        while row < len(rows.user) and rows.user[row] == traveller.number:
            ahead = rows.address[min(row + _ROWS_AHEAD, len(rows.user) - 1)]
            prefetch(choosing.ways.joins.vectors, ahead)
            prefetch(choosing.ways.joins.group, ahead)
            if rows.activity[row] == HOME:
                _make_outing(choosing, outing, traveller, rows, first, row)
                first = row
            row += 1
        first = row


@kernel
def cut_at(minutes: float, rows: Rows) -> int:
    """Drop what lies after the run's end, and return how many rows are left."""
    count = 0
    for row in range(len(rows.user)):
        rows.user[count], rows.address[count] = rows.user[row], rows.address[row]
        rows.activity[count], rows.mode[count] = rows.activity[row], rows.mode[row]
        rows.arrival[count], rows.route_km[count] = rows.arrival[row], rows.route_km[row]
        rows.departure[count] = min(rows.departure[row], minutes)
        count += rows.arrival[row] < minutes
    return count
