"""Follow each agent's planned visits, and replace those that a change does not allow.

The plan is the run without the scenario. An agent keeps to its times, and takes it up again as soon
as it may. So nothing differs before a change, or for those whom it never touches. Agents heed only
what is allowed at each moment, so one change that takes over from another goes unnoticed.
"""

import math
from typing import NamedTuple

from geomob.compiled import Ints, inlined, kernel, widened
from geomob.engine.randomness import keyed_uniform
from geomob.models.daily.day_loop import arrive
from geomob.models.daily.destinations import NO_ADDRESS
from geomob.models.daily.modes.choice import Choosing, Outing, traveller_of
from geomob.models.daily.rows import HOME, OTHER, SCHOOL, WORK, People, Rows
from geomob.modes import NO_MODE
from geomob.scenarios.amending.errands import place_of_errand
from geomob.scenarios.amending.race import Room
from geomob.scenarios.amending.trips import Move, make_trip, sketch, workplace
from geomob.scenarios.amending.weighing import (
    Agent,
    Setting,
    binds,
    covers,
    is_joined,
    is_made,
    moments_passed,
)

_COMPLIES, _DELAY, _ATTENDS = 0, 2, 3
# After a change ends, people set off within this time, if so much of their stay is left.
_GETTING_READY_MINUTES, _WORTH_MINUTES = 30, 90
_INSTANT = 1e-6


class _Wait(NamedTuple):
    """How things stand during a planned stay."""

    since: float  # when they last set off, or were to
    is_stranded: bool  # whether they could not then leave the place before
    may_leave: bool  # whether a change may still end it early


@inlined
def _ready_after(setting: Setting, agent: Agent, moment: float) -> float:
    return moment + _GETTING_READY_MINUTES * keyed_uniform(setting.key, agent.number, 0, 0, _DELAY)


@inlined
def _let_home_at(setting: Setting, agent: Agent, here: int, since: float) -> float:
    """Return when somebody whom closed roads have stranded may first set off for home."""
    for edge in setting.roads.edges:
        if (
            since < edge
            and not is_joined(setting, agent, here, agent.home, edge - _INSTANT)
            and is_joined(setting, agent, here, agent.home, edge)
        ):
            ready = _ready_after(setting, agent, edge)
            if is_joined(setting, agent, here, agent.home, ready):
                return ready
    return math.inf


@inlined
def _sent_home_at(setting: Setting, agent: Agent, rows: Rows, row: int) -> float:
    """Return when a stay that has begun is first forbidden, with the way home open."""
    rules, here, earliest = setting.rules, rows.address[row], rows.arrival[row] + 1
    while True:
        time = math.inf
        for rule in range(len(rules.weight)):
            start = max(rules.start[rule], earliest)
            if (
                rules.sends_home[rule]
                and start < time
                and binds(setting, rule, agent, (here, rows.activity[row]), start)
                and covers(setting, rule, agent, here)
            ):
                time = start
        if time == math.inf or is_joined(setting, agent, here, agent.home, time):
            return time
        earliest = _let_home_at(setting, agent, here, time)


@inlined
def _may_attend(setting: Setting, agent: Agent, activity: int, time: float) -> bool:
    trip = agent.home, workplace(setting, agent, activity, time), activity
    return is_made(setting, agent, trip, time)


@inlined
def _let_out_at(
    setting: Setting, agent: Agent, activity: int, times: tuple[float, float, float]
) -> float:
    """Return when somebody who is kept at home may first set off for work or school after all.

    ``times`` are since when they have been kept away, and the earliest and latest that they can go.
    """
    since, earliest, latest = times
    for moment in setting.moments[moments_passed(setting, since) :]:
        if moment >= latest:
            break
        time = max(_ready_after(setting, agent, moment), earliest)
        if (
            _may_attend(setting, agent, activity, moment)
            and not _may_attend(setting, agent, activity, moment - _INSTANT)
            and _may_attend(setting, agent, activity, time)
        ):
            return time
    return math.inf


@inlined
def _interruption(
    setting: Setting, agent: Agent, plan: Rows, step: int, rows: Rows, row: int, wait: _Wait
) -> tuple[int, int, float]:
    """Return the address, activity and time of a trip that a change causes during a planned stay.

    People go home and come back as changes start and end. With no such trip, the time is infinite.
    """
    activity, leaves = int(plan.activity[step]), min(plan.departure[step], setting.world.minutes)
    here, earliest = rows.address[row], rows.arrival[row] + 1
    if rows.activity[row] != HOME:
        time = _sent_home_at(setting, agent, rows, row)
        if wait.is_stranded:
            time = min(time, max(_let_home_at(setting, agent, here, wait.since), earliest))
        return agent.home, HOME, time if time < leaves else math.inf
    if activity not in (WORK, SCHOOL):
        return here, HOME, math.inf
    latest = leaves - _WORTH_MINUTES
    time = _let_out_at(setting, agent, activity, (wait.since, earliest, latest))
    return workplace(setting, agent, activity, time), activity, time if time < latest else math.inf


@inlined
def _next_trip(
    setting: Setting, room: Room, agent: Agent, plan: Rows, step: int, rows: Rows, row: int
) -> tuple[int, int, float]:
    """Return the same for the trip that leaves the plan's row ``step``, or for what replaces it."""
    here, time = rows.address[row], plan.departure[step]
    if rows.arrival[row] != plan.arrival[step]:
        time = max(time, rows.arrival[row] + 1)
    address, activity = plan.address[step + 1], int(plan.activity[step + 1])
    if activity == WORK:
        address = workplace(setting, agent, activity, time)
    if activity == OTHER:
        trip = here, address, here == plan.address[step]
        address = place_of_errand(setting, room, agent, trip, time)
    elif not is_made(setting, agent, (here, address, activity), time):
        address = NO_ADDRESS
    return (agent.home, HOME, time) if address == NO_ADDRESS else (address, activity, time)


@kernel
def _next_move(
    setting: Setting,
    room: Room,
    agent: Agent,
    plan: Rows,
    step: int,
    rows: Rows,
    row: int,
    wait: _Wait,
) -> tuple[Move, bool]:
    """Sketch an agent's next trip, with an infinite time if there is none to make.

    Also say whether it interrupts the plan's stay ``step``. If not, it ends that stay.
    """
    address, activity, time = agent.home, HOME, math.inf
    if wait.may_leave:
        address, activity, time = _interruption(setting, agent, plan, step, rows, row, wait)
    interrupts, here = time < math.inf, rows.address[row]
    if not interrupts and plan.departure[step] < setting.world.minutes:
        address, activity, time = _next_trip(setting, room, agent, plan, step, rows, row)
    if (
        time >= setting.world.minutes
        or address == here
        or not is_joined(setting, agent, here, address, time)
    ):
        return Move(step, row, math.inf, 0, row, False), interrupts
    rows.address[row + 1], rows.activity[row + 1] = address, activity
    return sketch(setting, agent, plan, step - interrupts, rows, row, time), interrupts


@kernel
def amend(
    setting: Setting,
    room: Room,
    choosing: Choosing,
    outing: Outing,
    people: People,
    teams: Ints,
    plan: Rows,
    rows: Rows,
) -> int:
    """Write the visits that agents make under the changes, and return how many there are."""
    # Not plain constants, for which numba would compile all the helpers a second time.
    step = first = widened(0)
    for person in range(len(people.home)):
        traveller, row = traveller_of(choosing, people, person), first
        number, home, main = traveller.number, people.home[person], people.main[person]
        defiance = keyed_uniform(setting.key, number, 0, 0, _COMPLIES)
        reluctance = keyed_uniform(setting.key, number, 0, 0, _ATTENDS)
        agent = Agent(number, home, main, defiance, reluctance, teams[person], room.chosen)
        arrive(rows, row, home, HOME, 0.0)
        rows.mode[row], rows.route_km[row], room.chosen[0] = NO_MODE, math.nan, NO_MODE
        wait = _Wait(0.0, False, True)
        while True:
            move, interrupts = _next_move(setting, room, agent, plan, step, rows, row, wait)
            has_moved = move.time < math.inf and make_trip(
                choosing, outing, traveller, room.chosen, plan, rows, move
            )
            row += has_moved
            if interrupts:
                wait = _Wait(move.time, False, has_moved)
            elif plan.departure[step] >= setting.world.minutes:
                break
            else:
                step += 1
                is_misplaced = (
                    plan.activity[step] != rows.activity[row] or plan.activity[step] == OTHER
                )
                wait = _Wait(plan.departure[step - 1], is_misplaced and not has_moved, True)
        while step < len(plan.user) and plan.user[step] == number:
            step += 1
        for own in range(first, row + 1):
            rows.user[own] = number
        first = row + 1
    return first
