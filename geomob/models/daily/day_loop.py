"""Live each agent's days: when to leave, for what, to where, and how long the trip takes.

Every draw is keyed by the agent, the day, the step and what it is for. So a change to one day, or
to one kind of choice, leaves the draws of all the others as they were. Times are in minutes
from the run's start.
"""

import math
from typing import NamedTuple

import numpy as np

from geomob.compiled import Array, Floats, Ints, inlined, kernel
from geomob.engine.randomness import Words, keyed_uniform, open_keyed_stream
from geomob.geo.sphere import squared_chord, vector_at
from geomob.models.daily.addresses import Blocks
from geomob.models.daily.destinations import Pull, Scratch, draw_address
from geomob.models.daily.local_days import Days
from geomob.models.daily.memory import AT_HOME, AT_MAIN_PLACE, Memory, forget, recall, remember
from geomob.models.daily.rules import LONGEST_DAY_MINUTES, Rules, departure, trip_minutes
from geomob.models.daily.trip_costs import has_route, minutes_between
from geomob.models.daily.week import (
    AT_MAIN,
    FREE_DAY,
    HOME_AFTER,
    HOME_BEFORE,
    OUT_AFTER,
    OUT_BEFORE,
    SLOT_MINUTES,
    TO_HOME,
    TO_MAIN,
    TO_OTHER,
)

HOME, WORK, SCHOOL, OTHER = range(4)
NO_ROOM = -1
# No trip takes less than a minute.
MOST_VISITS_A_DAY = LONGEST_DAY_MINUTES + 2

_ATTENDS, _IS_USUAL, _LEAVES, _DRIFTS, _GOAL, _HOMEWARD, _EXPLORES, _RETURNS, _PACE = range(9)
# How far a usual day's draws stray from the person's own, as a share of all people's range.
_DRIFT = 0.06
_LONG_AGO = -1e9
_NO_DATE = -(2**40)


class World(NamedTuple):
    """All that is the same for every agent."""

    rules: Rules
    blocks: Blocks
    pull: Pull  # of other places than work and school
    days: Days
    minutes: float
    key: Words


class People(NamedTuple):
    """Consecutive agents. Their kind is the plan that they may have."""

    first: int
    kind: Ints
    home: Ints
    main: Ints
    clock: Ints


class Rows(NamedTuple):
    """Visits."""

    user: Ints
    address: Ints
    activity: Array
    arrival: Floats
    departure: Floats

    @classmethod
    def empty(cls, size: int) -> "Rows":
        """Allocate room for so many."""
        user, address = np.empty((2, size), np.int64)
        return cls(user, address, np.empty(size, np.int8), np.empty(size), np.empty(size))

    def first(self, count: int) -> "Rows":
        """Return a view of so many."""
        return Rows._make(column[:count] for column in self)


class _Day(NamedTuple):
    """One agent's day. A usual one takes its times from the draws of a day that is no date."""

    agent: int
    date: int
    timed_like: int
    plan: int
    kind: int
    begins: float
    ends: float


class _Stay(NamedTuple):
    """Where an agent is, or is heading."""

    place: int  # in their memory
    since: float
    row: int


@inlined
def _day_of(world: World, people: People, person: int, number: int) -> _Day:
    rules, agent, own_kind = world.rules, people.first + person, people.kind[person]
    date, kind = world.days.date[number], world.days.kind[number]
    attends = keyed_uniform(world.key, agent, date, 0, _ATTENDS) < rules.attendance[own_kind, kind]
    plan = own_kind if attends else FREE_DAY
    is_usual = keyed_uniform(world.key, agent, date, 0, _IS_USUAL) < rules.regularity
    timed_like = _NO_DATE - 3 * plan - kind if is_usual else date
    begins = world.days.begins[people.clock[person]]
    ends = min(begins[number + 1], world.minutes)
    return _Day(agent, date, timed_like, plan, kind, begins[number], ends)


@inlined
def _leaving_time(
    world: World, day: _Day, step: int, state: int, since: float, now: float
) -> float:
    """Draw when to set off, counted from the day's beginning."""
    share = keyed_uniform(world.key, day.agent, day.timed_like, step, _LEAVES)
    share += _DRIFT * keyed_uniform(world.key, day.agent, day.date, step, _DRIFTS)
    patience = -math.log(1 - (share - int(share)))
    row, begins = (day.plan, day.kind, state), day.begins
    return departure(world.rules, row, since - begins, now - begins, day.ends - begins, patience)


@inlined
def _goal(world: World, day: _Day, step: int, state: int, time_of_day: float) -> int:
    chances = world.rules.goals[day.plan, day.kind, state, int(time_of_day / SLOT_MINUTES)]
    share = keyed_uniform(world.key, day.agent, day.timed_like, step, _GOAL)
    return int(share >= chances[TO_HOME]) + int(share >= chances[TO_MAIN])


@inlined
def _next_state(state: int, goal: int, plan: int) -> int:
    if goal == TO_MAIN:
        return AT_MAIN
    if state >= AT_MAIN or (plan == FREE_DAY and goal == TO_OTHER):
        return HOME_AFTER if goal == TO_HOME else OUT_AFTER
    return HOME_BEFORE if goal == TO_HOME else OUT_BEFORE


@inlined
def _other_place(
    world: World, scratch: Scratch, memory: Memory, day: _Day, step: int, here: int
) -> int:
    """Explore or return, from here or, as on the way back, from home."""
    rules, moment = world.rules, (world.key, day.agent, day.date, step)
    base = AT_HOME if keyed_uniform(*moment, _HOMEWARD) < rules.homeward else here
    known = float(memory.known[base])
    if known and keyed_uniform(*moment, _EXPLORES) >= rules.rho * known**-rules.gamma:
        return recall(memory, base, keyed_uniform(*moment, _RETURNS))
    open_keyed_stream(scratch.stream, *moment)
    taken = memory.address[AT_HOME], memory.address[AT_MAIN_PLACE]
    address = draw_address(world.blocks, world.pull, scratch, memory.address[base], taken)
    return remember(memory, base, address)


@inlined
def _group(world: World, address: int) -> int:
    return world.blocks.group[np.uint32(address) // np.uint32(world.blocks.size)]


@inlined
def _is_out_of_reach(world: World, origin: int, address: int, home: int) -> bool:
    """Say whether a table of times lacks the way to a place, or the way home from it."""
    costs = world.blocks.costs
    if not len(costs.minutes):
        return False
    group = _group(world, address)
    is_joined = has_route(costs, 0, _group(world, origin), group)
    return not (is_joined and has_route(costs, 0, group, _group(world, home)))


@inlined
def minutes_on_the_way(
    world: World, state: int, groups: tuple[int, int], chord2: float, share: float
) -> float:
    """Return how long a trip takes, for a number in [0, 1) that runs from quick to slow."""
    costs, (a, b) = world.blocks.costs, groups
    if a != b and len(costs.minutes):
        return minutes_between(costs, state, a, b, chord2, world.rules.least_minutes)
    return trip_minutes(world.rules, chord2, share) + costs.sea_minutes * (a != b)


@inlined
def arrive(world: World, rows: Rows, row: int, address: int, activity: int, time: float) -> None:
    """Begin a stay, which lasts to the run's end unless it is given a departure."""
    rows.address[row], rows.activity[row] = address, activity
    rows.arrival[row], rows.departure[row] = time, world.minutes


@inlined
def _live_day(
    world: World, scratch: Scratch, memory: Memory, rows: Rows, day: _Day, stay: _Stay
) -> _Stay:
    """Write a day's visits, and return the stay in which it ends."""
    state, step = HOME_BEFORE if stay.place == AT_HOME else OUT_BEFORE, 0
    now, vectors = max(stay.since, day.begins), world.blocks.vectors
    while now < day.ends:
        step += 1
        time_of_day = _leaving_time(world, day, step, state, stay.since, now)
        if time_of_day >= day.ends - day.begins:
            break
        if day.begins + time_of_day < 0:
            state, now = HOME_AFTER, 0.0  # They have been out before the run's start.
            continue
        goal, now = _goal(world, day, step, state, time_of_day), day.begins + time_of_day
        place, activity = (AT_HOME, HOME) if goal == TO_HOME else (AT_MAIN_PLACE, WORK + day.plan)
        if goal == TO_OTHER:
            place, activity = _other_place(world, scratch, memory, day, step, stay.place), OTHER
        origin, address = memory.address[stay.place], memory.address[place]
        if _is_out_of_reach(world, origin, address, memory.address[AT_HOME]):
            goal, place, activity, address = TO_HOME, AT_HOME, HOME, memory.address[AT_HOME]
        state = _next_state(state, goal, day.plan)
        if address == origin:
            continue  # Somebody on a night shift, say, is at work already.
        rows.departure[stay.row] = now
        chord2 = squared_chord(vector_at(vectors, origin), vector_at(vectors, address))
        share = keyed_uniform(world.key, day.agent, day.timed_like, step, _PACE)
        groups = _group(world, origin), _group(world, address)
        now += minutes_on_the_way(world, 0, groups, chord2, share)
        stay = _Stay(place, now, stay.row + 1)
        arrive(world, rows, stay.row, address, activity, now)
    return stay


@kernel
def live(
    world: World, people: People, scratch: Scratch, memory: Memory, rows: Rows, is_plan: bool
) -> int:
    """Write everybody's visits and return how many there are, or else NO_ROOM.

    A plan also has the visit that a last trip would lead to, after the run's end.
    """
    first = 0
    for person in range(len(people.home)):
        forget(memory, people.home[person], people.main[person])
        arrive(world, rows, first, people.home[person], HOME, 0.0)
        stay = _Stay(AT_HOME, _LONG_AGO, first)
        for number in range(len(world.days.date) - 1):
            room = min(len(rows.user) - stay.row, len(memory.address) - memory.places[0])
            if room <= MOST_VISITS_A_DAY:
                return NO_ROOM
            day = _day_of(world, people, person, number)
            stay = _live_day(world, scratch, memory, rows, day, stay)
        stop = stay.row + (is_plan or stay.since < world.minutes)
        for row in range(first, stop):
            rows.user[row] = people.first + person
        first = stop
    return first
