"""Choose a mode for a whole outing, from home to home, and then for each of its trips.

The choice is a logit: each mode's appeal gets its own Gumbel draw, and the greatest wins. So when
one mode gets worse, only those who took it change. A car or a bike makes every trip of its outing.
Riders and passengers walk those on which that is quicker.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from geomob.compiled import Floats, inlined, widened
from geomob.engine.randomness import Words, keyed_uniform
from geomob.models.daily.local_days import Calendar, Days, calendar_of, time_of_week
from geomob.models.daily.modes.habits import LOG_KM, LOG_TRIPS, MINUTES
from geomob.models.daily.modes.ways import (
    EVERY_MODE,
    MODE_COUNT,
    Leg,
    Options,
    Ways,
    find_options,
    usual_minutes,
)
from geomob.models.daily.rows import OTHER, WORK, People, Rows
from geomob.modes import BIKE, CAR, DETOUR, PASSENGER, TRANSIT, WALK
from geomob.references import by_reference

LEAST_KM = 0.1

_BITS = 10
_GUMBEL = -np.log(-np.log((np.arange(2**_BITS) + 0.5) / 2**_BITS))
# Whoever finds no ride walks for up to this long, and otherwise takes the other kind of ride.
LONGEST_UNPLANNED_WALK_MINUTES = 40
_PURPOSE_OF_DRAW = 12


@by_reference
class Choosing(NamedTuple):
    """All that is the same for every agent."""

    ways: Ways
    appeal: Floats  # by mode and term
    days: Days
    key: Words


class Traveller(NamedTuple):
    """One agent."""

    number: int
    leaning: Floats  # what their home and their car add to each mode's appeal
    calendar: Calendar


@by_reference
class Outing(NamedTuple):
    """One thread's room for an outing by each mode."""

    options: Options
    appeal: Floats
    minutes: Floats
    walked: Floats  # trips

    @classmethod
    def of(cls, ways: Ways) -> Self:
        """Allocate it, padded so that two threads never share a cache line."""
        return cls(Options.of(ways), *np.empty((5, 8))[1:4])


@inlined
def traveller_of(choosing: Choosing, people: People, person: int) -> Traveller:
    """Return what the choice needs to know of somebody."""
    calendar = calendar_of(choosing.days, people.clock[person])
    return Traveller(people.first + person, people.leaning[person], calendar)


@inlined
def leg_of(traveller: Traveller, origin: int, destination: int, state: int, time: float) -> Leg:
    """Describe a trip that sets off some minutes into the run."""
    weekday, minute = time_of_week(traveller.calendar, time)
    return Leg(origin, destination, state, weekday, minute)


@inlined
def weigh_outing(
    choosing: Choosing,
    outing: Outing,
    traveller: Traveller,
    rows: Rows,
    span: tuple[int, int],
    state: int,
) -> None:
    """Find each mode's appeal for the trips between the first and the last row of a span."""
    (first, last), options, ways, appeal = span, outing.options, choosing.ways, choosing.appeal
    km, purpose = 0.0, OTHER
    for mode in range(MODE_COUNT):
        outing.minutes[mode] = outing.walked[mode] = 0.0
    for row in range(first, last):
        ends = rows.address[row], rows.address[row + 1]
        leg = leg_of(traveller, ends[0], ends[1], state, rows.departure[row])
        straight = find_options(ways, options, leg, widened(EVERY_MODE))
        on_foot = usual_minutes(options, WALK)
        # A place across a river is as far as the way round makes it.
        km += options.km[WALK] * (1 / DETOUR) if on_foot < math.inf else straight
        for mode in range(MODE_COUNT):
            minutes = usual_minutes(options, mode)
            is_walked = mode >= PASSENGER and on_foot <= minutes
            outing.minutes[mode] += on_foot if is_walked else minutes
            outing.walked[mode] += is_walked
        if rows.activity[row + 1] >= WORK:
            purpose = min(purpose, rows.activity[row + 1])
    log_km, log_trips = math.log(max(km, LEAST_KM)), math.log(last - first)
    for mode in range(MODE_COUNT):
        own = traveller.leaning[mode] + appeal[mode, purpose - WORK]
        own += appeal[mode, LOG_KM] * log_km + appeal[mode, LOG_TRIPS] * log_trips
        is_taken = outing.minutes[mode] < math.inf and outing.walked[mode] < last - first
        outing.appeal[mode] = (
            own + appeal[mode, MINUTES] * outing.minutes[mode] if is_taken else -math.inf
        )


@inlined
def mode_of_outing(choosing: Choosing, outing: Outing, agent: int, address: int) -> int:
    """Pick among weighed modes. The draws belong to the first address, so people have habits."""
    bits = int(
        keyed_uniform(choosing.key, agent, address, 0, _PURPOSE_OF_DRAW)
        * 2.0 ** (_BITS * MODE_COUNT)
    )
    best, greatest = PASSENGER, -math.inf
    for mode in range(MODE_COUNT):
        drawn = outing.appeal[mode] + _GUMBEL[bits >> _BITS * mode & 2**_BITS - 1]
        if drawn > greatest:
            best, greatest = mode, drawn
    return best


@inlined
def mode_of_trip(ways: Ways, options: Options, leg: Leg, chosen: int) -> int:
    """Find the options for one trip of an outing, and return the one that is taken."""
    is_own = chosen <= CAR
    find_options(ways, options, leg, 1 << chosen if is_own else EVERY_MODE - (1 << BIKE))
    if is_own:
        return chosen
    on_foot = usual_minutes(options, WALK)
    if usual_minutes(options, chosen) == math.inf and on_foot > LONGEST_UNPLANNED_WALK_MINUTES:
        chosen = PASSENGER + TRANSIT - chosen
    return WALK if on_foot <= usual_minutes(options, chosen) else chosen
