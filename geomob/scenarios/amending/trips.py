"""Make an agent's trips under a scenario: as planned where nothing differs, and else anew."""

import math
from typing import NamedTuple

from geomob.compiled import Ints, inlined, kernel
from geomob.models.daily.day_loop import arrive
from geomob.models.daily.modes.choice import (
    LONGEST_UNPLANNED_WALK_MINUTES,
    Choosing,
    Outing,
    Traveller,
    leg_of,
    mode_of_outing,
    mode_of_trip,
    weigh_outing,
)
from geomob.models.daily.modes.ways import (
    MODE_COUNT,
    Leg,
    Options,
    Ways,
    minutes_taken,
    usual_minutes,
)
from geomob.models.daily.rows import HOME, WORK, Rows
from geomob.modes import NO_MODE, TRANSIT, WALK
from geomob.scenarios.amending.weighing import Agent, Setting, can_visit, moments_passed, state_at

# Times that differ by less than this are the same, but for rounding.
_SAME_MINUTES = 1e-3


class Move(NamedTuple):
    """A trip that leaves a ``row``, in place of the one that leaves the plan's row ``step``."""

    step: int
    row: int
    time: float
    state: int  # of travel
    last: int  # the row at which an outing that it begins would end
    keeps_places: bool  # whether that outing goes where the plan's does


@inlined
def workplace(setting: Setting, agent: Agent, activity: int, time: float) -> int:
    """Return where an agent works or studies at some time."""
    if activity == WORK and agent.team >= 0:
        is_at_site = setting.team_works[agent.team, moments_passed(setting, time)]
        return setting.team_site[agent.team] if is_at_site else agent.main
    return agent.main


@inlined
def sketch(
    setting: Setting, agent: Agent, plan: Rows, step: int, rows: Rows, row: int, time: float
) -> Move:
    """Describe the trip to the next row, in place of the plan's from ``step``.

    If it leaves home, the rest of its outing is sketched in the rows after, for the choice of mode.
    """
    last, later, rows.departure[row] = row + 1, step + 1, time
    keeps_places = plan.activity[step] == HOME and rows.address[last] == plan.address[later]
    while rows.activity[row] == HOME and plan.activity[later] != HOME:
        leaves, later = max(plan.departure[later], time), later + 1
        here, address, activity = rows.address[last], plan.address[later], plan.activity[later]
        if activity == WORK:
            address = workplace(setting, agent, activity, time)
        is_kept = can_visit(setting, agent, here, address, time)
        keeps_places &= is_kept and address == plan.address[later]
        if is_kept and address != here:
            rows.departure[last], last = leaves, last + 1
            rows.address[last], rows.activity[last] = address, activity
    return Move(step, row, time, state_at(setting, time), last, keeps_places)


@inlined
def _planned_mode(plan: Rows, step: int) -> int:
    """Return the mode of the outing that leaves a row. Only rides are mixed with walks."""
    mode = plan.mode[step + 1]
    while plan.activity[step + 1] != HOME:
        step += 1
        mode = max(mode, plan.mode[step + 1])
    return mode


@inlined
def _choose(
    choosing: Choosing, outing: Outing, traveller: Traveller, plan: Rows, rows: Rows, move: Move
) -> tuple[int, bool]:
    """Return the mode of a sketched outing, and whether that is the plan's."""
    planned, state = _planned_mode(plan, move.step), move.state
    is_planned = move.keeps_places and planned != NO_MODE
    if is_planned and state == 0:
        return planned, True
    # A planned one is first weighed with no change, to see whether the changes matter.
    usual = minutes = math.nan
    before = mode = NO_MODE
    for own in range(0 if is_planned else state, state + 1, max(state, 1)):
        weigh_outing(choosing, outing, traveller, rows, (move.row, move.last), own)
        drawn = mode_of_outing(choosing, outing, traveller.number, plan.address[move.step + 1])
        usual, minutes, before, mode = minutes, 0.0, mode, drawn
        for option in range(MODE_COUNT):
            minutes += min(outing.minutes[option], 1e6)
    if abs(minutes - usual) < _SAME_MINUTES or (
        mode == before and outing.minutes[planned] < math.inf
    ):
        return planned, True
    return mode, mode == planned


@inlined
def _mode_now(ways: Ways, options: Options, leg: Leg, chosen: int, usual: float) -> int:
    """As ``mode_of_trip``, but a walk that turns out unusually long becomes a ride."""
    longest = max(LONGEST_UNPLANNED_WALK_MINUTES, 1.5 * usual)
    while True:
        mode = mode_of_trip(ways, options, leg, chosen)
        if chosen != WALK or usual_minutes(options, WALK) <= longest:
            return mode
        chosen = TRANSIT


@kernel
def make_trip(
    choosing: Choosing,
    outing: Outing,
    traveller: Traveller,
    chosen: Ints,
    plan: Rows,
    rows: Rows,
    move: Move,
) -> bool:
    """Time the trip to a row that was sketched, and say whether it can be made."""
    step, row, state = move.step, move.row, move.state
    ways, options, time = choosing.ways, outing.options, move.time
    origin, address = rows.address[row], rows.address[row + 1]
    if rows.activity[row] == HOME:
        chosen[0], chosen[1] = _choose(choosing, outing, traveller, plan, rows, move)
    is_planned = origin == plan.address[step] and address == plan.address[step + 1]
    mode, arrival, km = plan.mode[step + 1], plan.arrival[step + 1], plan.route_km[step + 1]
    if not (is_planned and chosen[1] and state == 0 and time == plan.departure[step]):
        leg, usual = leg_of(traveller, origin, address, state, time), arrival - plan.departure[step]
        taken = _mode_now(ways, options, leg, chosen[0], usual * is_planned)
        minutes = minutes_taken(ways, options, leg, taken)
        if not (is_planned and taken == mode and abs(time + minutes - arrival) < _SAME_MINUTES):
            mode, arrival, km = taken, time + minutes, options.km[taken]
    is_made = arrival < math.inf
    arrive(rows, row + 1, address, rows.activity[row + 1], arrival)
    rows.mode[row + 1], rows.route_km[row + 1] = mode, km
    rows.departure[row] = time if is_made else math.inf
    if rows.activity[row + is_made] == HOME:
        chosen[0] = NO_MODE
    return is_made
