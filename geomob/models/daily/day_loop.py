"""Plan each agent's days: when to leave, for what and to where, with the usual times on the way.

Every draw is keyed by the agent, the day, the step and what it is for. So a change to one day, or
to one kind of choice, leaves the draws of all the others as they were. Times are in minutes
from the run's start.
"""

import math
from typing import NamedTuple

import numpy as np

from geomob.compiled import inlined, kernel, unfixed
from geomob.engine.randomness import Words, keyed_uniform, open_keyed_stream
from geomob.engine.site_tree import band_of
from geomob.geo.sphere import chord2_between
from geomob.models.daily.addresses import Blocks
from geomob.models.daily.destinations import Pull, Scratch, draw_address
from geomob.models.daily.local_days import Days
from geomob.models.daily.memory import AT_HOME, AT_MAIN_PLACE, Memory, forget, recall, remember
from geomob.models.daily.modes.joins import Joins, can_go
from geomob.models.daily.rows import HOME, LONG_STAY_MINUTES, OTHER, WORK, People, Rows
from geomob.models.daily.rules import LONGEST_DAY_MINUTES, Rules, departure
from geomob.models.daily.trip_costs import felt_band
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
from geomob.modes import NO_MODE
from geomob.references import by_reference

NO_ROOM = -1
# No trip takes less than a minute.
MOST_VISITS_A_DAY = LONGEST_DAY_MINUTES + 2

_ATTENDS, _IS_USUAL, _LEAVES, _DRIFTS, _GOAL, _HOMEWARD, _EXPLORES, _RETURNS = unfixed(8)
# How far a usual day's draws stray from the person's own, as a share of all people's range.
_DRIFT = 0.06
_LONG_AGO = -1e9
_NO_DATE = -(2**40)


@by_reference
class World(NamedTuple):
    """All that is the same for every agent."""

    rules: Rules
    blocks: Blocks
    pull: Pull  # of other places than work and school
    joins: Joins
    days: Days
    minutes: float
    key: Words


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
    return _Day(agent, date, timed_like, plan, kind, begins[number], begins[number + 1])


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
def _expected_minutes(world: World, origin: int, address: int) -> float:
    """Return what a trip will roughly take, by how far any roads make it feel."""
    joins, costs = world.joins, world.blocks.costs
    chord2 = chord2_between(joins.vectors, origin, address)
    if not len(costs.stretch2):
        return world.rules.expected_minutes[np.uint64(band_of(chord2))]
    band = felt_band(costs, 0, joins.group[origin], joins.group[address], chord2)
    return world.rules.expected_minutes[band]


@inlined
def has_way(world: World, state: int, vehicle: int, origin: int, address: int, home: int) -> bool:
    """Say whether there is a way to a place, and a way home from it."""
    joins, costs = world.joins, world.blocks.costs
    is_joined = can_go(joins, costs, state, vehicle, origin, address)
    return is_joined and can_go(joins, costs, state, vehicle, address, home)


@inlined
def arrive(rows: Rows, row: int, address: int, activity: int, time: float) -> None:
    """Begin a stay, which has no end until it is given a departure."""
    rows.address[row], rows.activity[row] = address, activity
    rows.arrival[row], rows.departure[row] = time, math.inf


@inlined
def _is_over(world: World, stay: _Stay, now: float) -> bool:
    """Say whether the rest of a plan lies after the run, however quick its trips turn out."""
    return stay.place == AT_HOME and now >= world.minutes and now - stay.since > LONG_STAY_MINUTES


@inlined
def _live_day(
    world: World, scratch: Scratch, memory: Memory, rows: Rows, day: _Day, stay: _Stay
) -> _Stay:
    """Write a day's visits, and return the stay in which it ends."""
    state, step = HOME_BEFORE if stay.place == AT_HOME else OUT_BEFORE, 0
    now, home = max(stay.since, day.begins), memory.address[AT_HOME]
    while now < day.ends:
        step += 1
        time_of_day = _leaving_time(world, day, step, state, stay.since, now)
        if time_of_day >= day.ends - day.begins:
            break
        if day.begins + time_of_day < 0:
            state, now = HOME_AFTER, 0.0  # They have been out before the run's start.
            continue
        goal, now = _goal(world, day, step, state, time_of_day), day.begins + time_of_day
        if _is_over(world, stay, now):
            break
        place, activity = (AT_HOME, HOME) if goal == TO_HOME else (AT_MAIN_PLACE, WORK + day.plan)
        if goal == TO_OTHER:
            place, activity = _other_place(world, scratch, memory, day, step, stay.place), OTHER
        origin, address = memory.address[stay.place], memory.address[place]
        if not has_way(world, 0, NO_MODE, origin, address, home):
            goal, place, activity, address = TO_HOME, AT_HOME, HOME, home
        state = _next_state(state, goal, day.plan)
        if address == origin:
            continue  # Somebody on a night shift, say, is at work already.
        rows.departure[stay.row] = now
        now += _expected_minutes(world, origin, address)
        stay = _Stay(place, now, stay.row + 1)
        arrive(rows, stay.row, address, activity, now)
    return stay


@kernel
def live(world: World, people: People, scratch: Scratch, memory: Memory, rows: Rows) -> int:
    """Plan everybody's visits and return how many there are, or else NO_ROOM.

    A plan goes on after the run's end until it is home again, as a mode is for a whole outing.
    """
    first = 0
    for person in range(len(people.home)):
        forget(memory, people.home[person], people.main[person])
        arrive(rows, first, people.home[person], HOME, 0.0)
        stay, ends = _Stay(AT_HOME, _LONG_AGO, first), 0.0
        for number in range(len(world.days.date) - 1):
            room = min(len(rows.user) - stay.row, len(memory.address) - memory.places[0])
            if room <= MOST_VISITS_A_DAY:
                return NO_ROOM
            day = _day_of(world, people, person, number)
            stay, ends = _live_day(world, scratch, memory, rows, day, stay), day.ends
            if _is_over(world, stay, ends):
                break
        stop = stay.row + 1
        if stay.place != AT_HOME:  # for a fortnight
            rows.departure[stay.row] = ends = max(ends, stay.since)
            arrive(rows, stop, people.home[person], HOME, ends)
            stop += 1
        for row in range(first, stop):
            rows.user[row] = people.first + person
        first = stop
    return first
