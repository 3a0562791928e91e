"""Follow each agent's planned visits, and replace those that a change does not allow.

The plan is the run without the scenario. An agent keeps to its times, and takes it up again as soon
as it may. So nothing differs before a change, or for those whom it never touches. Agents heed only
what is allowed at each moment, so one change that takes over from another goes unnoticed.
"""

import math

import numpy as np

from geomob.compiled import Ints, inlined, kernel
from geomob.engine.randomness import keyed_uniform
from geomob.models.daily.day_loop import People, wake
from geomob.models.daily.destinations import NO_ADDRESS
from geomob.models.daily.rows import HOME, OTHER, SCHOOL, WORK, Rows
from geomob.modes import NO_MODE
from geomob.scenarios.amending.errands import place_of_errand
from geomob.scenarios.amending.race import Room
from geomob.scenarios.amending.trips import make_trip, workplace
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
def _wait(
    setting: Setting,
    room: Room,
    agent: Agent,
    plan: Rows,
    step: int,
    rows: Rows,
    row: int,
    has_stayed: bool,
) -> int:
    """Go home and come back as changes start and end during a planned stay. Return the row.

    Somebody ``has_stayed`` who made no trip when the plan set off for this stay.
    """
    activity, leaves = int(plan.activity[step]), min(plan.departure[step], setting.world.minutes)
    since = plan.departure[step - 1]
    is_stranded = has_stayed and (activity != rows.activity[row] or activity == OTHER)
    while True:
        here, earliest = rows.address[row], rows.arrival[row] + 1
        if rows.activity[row] != HOME:
            time = _sent_home_at(setting, agent, rows, row)
            if is_stranded:
                time = min(time, max(_let_home_at(setting, agent, here, since), earliest))
            to, latest = (agent.home, HOME), leaves
        elif activity in (WORK, SCHOOL):
            latest = leaves - _WORTH_MINUTES
            time = _let_out_at(setting, agent, activity, (since, earliest, latest))
            to = workplace(setting, agent, activity, time), activity
        else:
            return row
        if (
            time >= latest
            or make_trip(setting, room, agent, plan, step - 1, rows, row, to, time) == row
        ):
            return row
        row, since, is_stranded = row + 1, time, False


@inlined
def _follow(
    setting: Setting, room: Room, agent: Agent, plan: Rows, step: int, rows: Rows, row: int
) -> int:
    """Make the trip that leaves the plan's row ``step``, or what replaces it. Return its row."""
    here, time = rows.address[row], plan.departure[step]
    if rows.arrival[row] != plan.arrival[step]:
        time = max(time, rows.arrival[row] + 1)
    address, activity = plan.address[step + 1], int(plan.activity[step + 1])
    is_on_course = here == plan.address[step]
    if activity == WORK:
        address = workplace(setting, agent, activity, time)
    if activity == OTHER:
        trip = here, address, is_on_course
        address = place_of_errand(setting, room, agent, trip, time)
    elif not is_made(setting, agent, (here, address, activity), time):
        address = NO_ADDRESS
    if address == NO_ADDRESS:
        address, activity = agent.home, HOME
    return make_trip(setting, room, agent, plan, step, rows, row, (address, activity), time)


@kernel
def amend(setting: Setting, room: Room, people: People, teams: Ints, plan: Rows, rows: Rows) -> int:
    """Write the visits that agents make under the changes, and return how many there are."""
    # Not plain constants, for which numba would compile all the helpers a second time.
    step = first = int(np.int64(0))
    for person in range(len(people.home)):
        number, row = people.first + person, first
        defiance = keyed_uniform(setting.key, number, 0, 0, _COMPLIES)
        reluctance = keyed_uniform(setting.key, number, 0, 0, _ATTENDS)
        home, main = people.home[person], people.main[person]
        traveller, room.chosen[0] = wake(setting.world, people, person, rows, row), NO_MODE
        agent = Agent(
            number, home, main, defiance, reluctance, teams[person], traveller, room.chosen
        )
        is_last, before = False, row - 1
        while not is_last:
            is_last = step + 1 == len(plan.user) or plan.user[step + 1] != number
            is_last |= plan.departure[step] >= setting.world.minutes
            row = _wait(setting, room, agent, plan, step, rows, row, row == before)
            if not is_last:
                before = row
                row = _follow(setting, room, agent, plan, step, rows, row)
            step += 1
        while step < len(plan.user) and plan.user[step] == number:
            step += 1
        stop = row + (rows.arrival[row] < setting.world.minutes)
        for own in range(first, stop):
            rows.user[own] = number
        first = stop
    return first
