"""Live each agent's days: when to leave, for what, to where, and how long the trip takes.

Every draw is keyed by the agent, the day, the step and what it is for. So a change to one day, or
to one kind of choice, leaves the draws of all the others as they were.
"""

import math
from typing import NamedTuple

import numpy as np

from geomob.compiled import Array, Floats, Ints, inlined, kernel
from geomob.engine.randomness import Words, keyed_uniform, open_keyed_stream
from geomob.geo.sphere import arc_km, squared_chord, vector_at
from geomob.models.daily.addresses import Blocks
from geomob.models.daily.destinations import Pull, Scratch, draw_address
from geomob.models.daily.local_days import Days
from geomob.models.daily.memory import AT_HOME, AT_MAIN_PLACE, Memory, forget, recall, remember
from geomob.models.daily.week import (
    AT_MAIN,
    FREE_DAY,
    HOME_AFTER,
    HOME_BEFORE,
    OUT_AFTER,
    OUT_BEFORE,
    SLOT_MINUTES,
    SLOTS,
    TO_HOME,
    TO_MAIN,
    TO_OTHER,
    TOP_SPEED_KMH,
    Pace,
)

HOME, WORK, SCHOOL, OTHER = range(4)

_ATTENDS, _IS_USUAL, _LEAVES, _DRIFTS, _GOAL, _HOMEWARD, _EXPLORES, _RETURNS, _PACE = range(9)
# How far a usual day's draws stray from the person's own, as a share of all people's range.
_DRIFT = 0.06
_LONG_AGO = -1e9


class Rules(NamedTuple):
    """The week as kernels take it, with rates by the minute."""

    attendance: Floats  # by kind of person and day: the chance of going to their main place
    leaving: Floats  # by plan, day, state and slot
    goals: Floats  # the same, and for each goal the chance of it or an earlier one
    restlessness: Floats
    stay_edges: Floats
    regularity: float
    rho: float
    gamma: float
    homeward: float
    pace: Pace
    slowness: Floats  # quantiles of the factor on a trip's time


class People(NamedTuple):
    """Consecutive agents. Their kind is the plan that they may have."""

    first: int
    kind: Ints
    home: Ints
    main: Ints
    clock: Ints


class Rows(NamedTuple):
    """Visits, with times in minutes from the run's start."""

    user: Ints
    address: Ints
    activity: Array
    arrival: Floats
    departure: Floats


def new_rows(size: int) -> Rows:
    """Allocate room for so many visits."""
    user, address = np.empty((2, size), np.int64)
    return Rows(user, address, np.empty(size, np.int8), np.empty(size), np.empty(size))


@inlined
def _departure(
    leaving: Floats,
    restlessness: Floats,
    edges: Floats,
    since: float,
    now: float,
    end: float,
    wait: float,
) -> float:
    """Add up the rate of leaving until it reaches ``wait``. Times are from the day's beginning."""
    slot, stay = int(now / SLOT_MINUTES), 0
    while edges[stay + 1] <= now - since:
        stay += 1
    while now < end:
        slot_ends, stay_ends = (slot + 1.0) * SLOT_MINUTES, since + edges[stay + 1]
        until = min(slot_ends, stay_ends, end)
        rate = leaving[min(slot, SLOTS - 1)] * restlessness[stay]
        if rate * (until - now) > wait:
            return now + wait / rate
        wait -= rate * (until - now)
        now, slot, stay = until, slot + (slot_ends <= until), stay + (stay_ends <= until)
    return math.inf


@inlined
def _next_state(state: int, goal: int, plan: int) -> int:
    if goal == TO_MAIN:
        return AT_MAIN
    if state >= AT_MAIN or (plan == FREE_DAY and goal == TO_OTHER):
        return HOME_AFTER if goal == TO_HOME else OUT_AFTER
    return HOME_BEFORE if goal == TO_HOME else OUT_BEFORE


@inlined
def _trip_minutes(rules: Rules, vectors: Floats, a: int, b: int, share: float) -> float:
    km = arc_km(squared_chord(vector_at(vectors, a), vector_at(vectors, b)))
    usual = rules.pace.minutes * km**rules.pace.power
    slowness = rules.slowness[int(share * len(rules.slowness))]
    return max(usual * slowness, 1 + km * 60 / TOP_SPEED_KMH)


@inlined
def _other_place(
    rules: Rules,
    blocks: Blocks,
    pull: Pull,
    scratch: Scratch,
    memory: Memory,
    key: Words,
    agent: int,
    day: int,
    step: int,
    here: int,
) -> int:
    """Explore or return, from here or, as on the way back, from home."""
    base = AT_HOME if keyed_uniform(key, agent, day, step, _HOMEWARD) < rules.homeward else here
    known = memory.known[base]
    if (
        known
        and keyed_uniform(key, agent, day, step, _EXPLORES)
        >= rules.rho * float(known) ** -rules.gamma
    ):
        return recall(memory, base, keyed_uniform(key, agent, day, step, _RETURNS))
    open_keyed_stream(scratch.stream, key, agent, day, step)
    origin, home, main = (
        memory.address[base],
        memory.address[AT_HOME],
        memory.address[AT_MAIN_PLACE],
    )
    return remember(memory, base, draw_address(blocks, pull, scratch, origin, home, main))


@kernel
def live(
    people: People,
    rules: Rules,
    days: Days,
    minutes: float,
    blocks: Blocks,
    pull: Pull,
    key: Words,
    scratch: Scratch,
    memory: Memory,
    rows: Rows,
) -> int:
    """Write everybody's visits and return how many there are, or -1 if the rows are too few."""
    row = 0
    for person in range(len(people.home)):
        if row == len(rows.user):
            return -1
        agent, kind, begins = (
            people.first + person,
            people.kind[person],
            days.begins[people.clock[person]],
        )
        home, main = people.home[person], people.main[person]
        forget(memory, home, main)
        here, arrived, now = AT_HOME, _LONG_AGO, 0.0
        rows.user[row], rows.address[row], rows.activity[row], rows.arrival[row] = (
            agent,
            home,
            HOME,
            0,
        )
        for day in range(len(begins) - 1):
            number, day_kind, begin = days.number[day], days.kind[day], begins[day]
            end = min(begins[day + 1], minutes)
            if now >= end:
                continue
            attends = (
                keyed_uniform(key, agent, number, 0, _ATTENDS) < rules.attendance[kind, day_kind]
            )
            plan = kind if attends else FREE_DAY
            is_usual = keyed_uniform(key, agent, number, 0, _IS_USUAL) < rules.regularity
            # A usual day takes the draws of a day that is no date, and is the same every time.
            like = -(2**40) - 3 * plan - day_kind if is_usual else number
            state, step = HOME_BEFORE if here == AT_HOME else OUT_BEFORE, 0
            while now < end:
                step += 1
                share = keyed_uniform(key, agent, like, step, _LEAVES)
                share = (share + _DRIFT * keyed_uniform(key, agent, number, step, _DRIFTS)) % 1
                left = begin + _departure(
                    rules.leaving[plan, day_kind, state],
                    rules.restlessness[plan, day_kind, state],
                    rules.stay_edges,
                    arrived - begin,
                    now - begin,
                    end - begin,
                    -math.log1p(-share),
                )
                if left >= end:
                    now = end
                    break
                goals = rules.goals[
                    plan, day_kind, state, min(int((left - begin) / SLOT_MINUTES), SLOTS - 1)
                ]
                share = keyed_uniform(key, agent, like, step, _GOAL)
                goal = int(share >= goals[TO_HOME]) + int(share >= goals[TO_MAIN])
                state, origin = _next_state(state, goal, plan), memory.address[here]
                there = AT_HOME if goal == TO_HOME else AT_MAIN_PLACE
                if goal == TO_OTHER:
                    there = _other_place(
                        rules, blocks, pull, scratch, memory, key, agent, number, step, here
                    )
                now = left
                if memory.address[there] == origin:
                    continue  # Somebody on a night shift, say, is at work already.
                here, address = there, memory.address[there]
                share = keyed_uniform(key, agent, like, step, _PACE)
                now = arrived = left + _trip_minutes(rules, blocks.vectors, origin, address, share)
                rows.departure[row] = left
                if arrived >= minutes:
                    break
                row += 1
                if row == len(rows.user):
                    return -1
                rows.user[row], rows.address[row], rows.arrival[row] = agent, address, arrived
                rows.activity[row] = (
                    HOME if goal == TO_HOME else OTHER if goal == TO_OTHER else WORK + kind
                )
        if arrived < minutes:
            rows.departure[row] = minutes
        row += 1
    return row
