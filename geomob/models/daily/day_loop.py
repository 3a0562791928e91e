"""Live each agent's days: when to leave, for what, to where, and how long the trip takes.

An outing is first planned with the times that people expect. Once it has led home again, its mode
is chosen, and its trips take their true times.

Every draw is keyed by the agent, the day, the step and what it is for. So a change to one day, or
to one kind of choice, leaves the draws of all the others as they were. Times are in minutes
from the run's start.
"""

import math
from typing import NamedTuple

from geomob.compiled import Floats, Ints, inlined, kernel
from geomob.engine.randomness import Words, keyed_uniform, open_keyed_stream
from geomob.engine.site_tree import band_of
from geomob.geo.sphere import squared_chord, vector_at
from geomob.models.daily.addresses import Blocks
from geomob.models.daily.destinations import Pull, Scratch, draw_address
from geomob.models.daily.local_days import Days, calendar_of
from geomob.models.daily.memory import AT_HOME, AT_MAIN_PLACE, Memory, forget, recall, remember
from geomob.models.daily.modes.choice import (
    Outing,
    Traveller,
    leg_of,
    mode_of_outing,
    mode_of_trip,
    weigh_outing,
)
from geomob.models.daily.modes.ways import Ways, can_go, minutes_taken
from geomob.models.daily.rows import HOME, OTHER, WORK, Rows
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

NO_ROOM = -1
# No trip takes less than a minute.
MOST_VISITS_A_DAY = LONGEST_DAY_MINUTES + 2

_ATTENDS, _IS_USUAL, _LEAVES, _DRIFTS, _GOAL, _HOMEWARD, _EXPLORES, _RETURNS = range(8)
# How far a usual day's draws stray from the person's own, as a share of all people's range.
_DRIFT = 0.06
_LONG_STAY_MINUTES = 120
_LONG_AGO = -1e9
_NO_DATE = -(2**40)


class World(NamedTuple):
    """All that is the same for every agent."""

    rules: Rules
    blocks: Blocks
    pull: Pull  # of other places than work and school
    ways: Ways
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
    leaning: Floats  # by mode


class Room(NamedTuple):
    """One thread's room for living."""

    scratch: Scratch
    memory: Memory
    outing: Outing


class _Day(NamedTuple):
    """One agent's day. A usual one takes its times from the draws of a day that is no date."""

    agent: int
    date: int
    timed_like: int
    plan: int
    kind: int
    begins: float
    ends: float
    is_last: bool


class _Stay(NamedTuple):
    """Where an agent is, or is heading."""

    place: int  # in their memory
    since: float
    row: int
    left_home: int  # the row of their latest stay there


@inlined
def _day_of(world: World, people: People, person: int, number: int) -> _Day:
    rules, agent, own_kind = world.rules, people.first + person, people.kind[person]
    date, kind = world.days.date[number], world.days.kind[number]
    attends = keyed_uniform(world.key, agent, date, 0, _ATTENDS) < rules.attendance[own_kind, kind]
    plan = own_kind if attends else FREE_DAY
    is_usual = keyed_uniform(world.key, agent, date, 0, _IS_USUAL) < rules.regularity
    timed_like = _NO_DATE - 3 * plan - kind if is_usual else date
    begins = world.days.begins[people.clock[person]]
    is_last = number + 2 == len(begins)
    return _Day(agent, date, timed_like, plan, kind, begins[number], begins[number + 1], is_last)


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
    """Return what a trip will roughly take, by how far it feels."""
    ways = world.ways
    chord2 = squared_chord(vector_at(ways.vectors, origin), vector_at(ways.vectors, address))
    if ways.is_plain:
        return world.rules.expected_minutes[band_of(chord2)]
    band = felt_band(ways.costs, 0, ways.group[origin], ways.group[address], chord2)
    return world.rules.expected_minutes[band]


@inlined
def arrive(world: World, rows: Rows, row: int, address: int, activity: int, time: float) -> None:
    """Begin a stay, which lasts to the run's end unless it is given a departure."""
    rows.address[row], rows.activity[row] = address, activity
    rows.arrival[row], rows.departure[row] = time, world.minutes


@inlined
def wake(world: World, people: People, person: int, rows: Rows, row: int) -> Traveller:
    """Begin somebody's first visit, to which no trip leads."""
    arrive(world, rows, row, people.home[person], HOME, 0.0)
    rows.mode[row], rows.route_km[row] = NO_MODE, math.nan
    return traveller_of(world, people, person)


@inlined
def traveller_of(world: World, people: People, person: int) -> Traveller:
    """Return what the choice of a mode needs to know of somebody."""
    calendar = calendar_of(world.days, people.clock[person])
    return Traveller(people.first + person, people.leaning[person], calendar)


@inlined
def _make_outing(
    world: World, outing: Outing, traveller: Traveller, rows: Rows, first: int, last: int
) -> None:
    """Choose a mode for a planned outing, and give each trip its true time.

    A short stay keeps its length, and a long one, such as a day's work, the time at which it ends.
    """
    ways, options = world.ways, outing.options
    weigh_outing(ways, world.rules.appeal, outing, traveller, rows, (first, last), 0)
    chosen = mode_of_outing(outing, world.key, traveller.number, rows.address[first + 1])
    for row in range(first + 1, last + 1):
        leaves = rows.departure[row - 1]
        leg = leg_of(traveller, rows.address[row - 1], rows.address[row], 0, leaves)
        mode = mode_of_trip(ways, options, leg, chosen)
        arrival = leaves + minutes_taken(ways, options, leg, mode)
        if row < last:
            stay = rows.departure[row] - rows.arrival[row]
            is_long = stay > _LONG_STAY_MINUTES and rows.departure[row] > arrival + stay / 2
            rows.departure[row] = rows.departure[row] if is_long else arrival + stay
        rows.arrival[row], rows.mode[row], rows.route_km[row] = arrival, mode, options.km[mode]


@inlined
def _live_day(
    world: World, room: Room, traveller: Traveller, rows: Rows, day: _Day, stay: _Stay
) -> _Stay:
    """Write a day's visits, and return the stay in which it ends."""
    state, step = HOME_BEFORE if stay.place == AT_HOME else OUT_BEFORE, 0
    now, memory = max(stay.since, day.begins), room.memory
    while now < day.ends or (day.is_last and stay.place != AT_HOME):
        step += 1
        # The last of the spare days brings everybody home.
        must_return, time_of_day = day.is_last and stay.place != AT_HOME, now - day.begins + 1
        if not must_return:
            time_of_day = _leaving_time(world, day, step, state, stay.since, now)
            if time_of_day >= day.ends - day.begins:
                break
        if day.begins + time_of_day < 0:
            state, now = HOME_AFTER, 0.0  # They have been out before the run's start.
            continue
        goal = TO_HOME if must_return else _goal(world, day, step, state, time_of_day)
        now = day.begins + time_of_day
        if stay.place == AT_HOME and now >= world.minutes:
            break
        place, activity = (AT_HOME, HOME) if goal == TO_HOME else (AT_MAIN_PLACE, WORK + day.plan)
        if goal == TO_OTHER:
            place = _other_place(world, room.scratch, memory, day, step, stay.place)
            activity = OTHER
        origin, address = memory.address[stay.place], memory.address[place]
        home = memory.address[AT_HOME]
        if not (
            can_go(world.ways, 0, NO_MODE, origin, address)
            and can_go(world.ways, 0, NO_MODE, address, home)
        ):
            goal, place, activity, address = TO_HOME, AT_HOME, HOME, home
        state = _next_state(state, goal, day.plan)
        if address == origin:
            continue  # Somebody on a night shift, say, is at work already.
        rows.departure[stay.row], row, left_home = now, stay.row + 1, stay.left_home
        arrive(world, rows, row, address, activity, now + _expected_minutes(world, origin, address))
        if place == AT_HOME:
            _make_outing(world, room.outing, traveller, rows, left_home, row)
            left_home = row
        stay = _Stay(place, rows.arrival[row], row, left_home)
        now = max(stay.since, day.begins)
    return stay


@inlined
def _end_of(world: World, rows: Rows, row: int) -> int:
    """Cut somebody's visits, which reach to ``row``, at the run's end. Return the next row."""
    while rows.arrival[row] >= world.minutes:
        row -= 1
    rows.departure[row] = min(rows.departure[row], world.minutes)
    return row + 1


@kernel
def live(world: World, people: People, room: Room, rows: Rows, is_plan: bool) -> int:
    """Write everybody's visits and return how many there are, or else NO_ROOM.

    A plan also has the rest of a last outing, after the run's end.
    """
    first, memory = 0, room.memory
    for person in range(len(people.home)):
        forget(memory, people.home[person], people.main[person])
        traveller = wake(world, people, person, rows, first)
        stay = _Stay(AT_HOME, _LONG_AGO, first, first)
        for number in range(len(world.days.date) - 1):
            space = min(len(rows.user) - stay.row, len(memory.address) - memory.places[0])
            if space <= MOST_VISITS_A_DAY:
                return NO_ROOM
            day = _day_of(world, people, person, number)
            if stay.place == AT_HOME and day.begins >= world.minutes:
                break
            stay = _live_day(world, room, traveller, rows, day, stay)
        stop = stay.row + 1 if is_plan else _end_of(world, rows, stay.row)
        for row in range(first, stop):
            rows.user[row] = people.first + person
        first = stop
    return first
