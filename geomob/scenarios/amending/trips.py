"""Make an agent's trips under a scenario: as planned where nothing differs, and else anew."""

from geomob.compiled import inlined, kernel
from geomob.models.daily.day_loop import arrive
from geomob.models.daily.modes.choice import (
    LONGEST_UNPLANNED_WALK_MINUTES,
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
    find_options,
    minutes_taken,
    usual_minutes,
)
from geomob.models.daily.rows import HOME, WORK, Rows
from geomob.modes import NO_MODE, TRANSIT, WALK
from geomob.scenarios.amending.race import Room
from geomob.scenarios.amending.weighing import Agent, Setting, is_joined, moments_passed, state_at


@inlined
def workplace(setting: Setting, agent: Agent, activity: int, time: float) -> int:
    """Return where an agent works or studies at some time."""
    if activity == WORK and agent.team >= 0:
        is_at_site = setting.team_works[agent.team, moments_passed(setting, time)]
        return setting.team_site[agent.team] if is_at_site else agent.main
    return agent.main


@inlined
def _foresee(
    setting: Setting, agent: Agent, plan: Rows, step: int, rows: Rows, row: int, time: float
) -> tuple[int, bool]:
    """Sketch the rest of an outing after its first stay, which is the plan's ``step`` and ``row``.

    Return its last row, and whether it keeps to the plan's places. Later rows overwrite these.
    """
    is_planned = plan.activity[step - 1] == HOME and rows.address[row] == plan.address[step]
    while plan.activity[step] != HOME:
        leaves, step = max(plan.departure[step], time), step + 1
        address, activity = plan.address[step], plan.activity[step]
        if activity == WORK:
            address = workplace(setting, agent, activity, time)
        here = rows.address[row]
        is_kept = is_joined(setting, agent, here, address, time) and is_joined(
            setting, agent, address, agent.home, time
        )
        is_planned &= is_kept and address == plan.address[step]
        if is_kept and address != here:
            rows.departure[row], row = leaves, row + 1
            rows.address[row], rows.activity[row] = address, activity
    return row, is_planned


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
    setting: Setting, room: Room, agent: Agent, plan: Rows, step: int, rows: Rows, row: int
) -> int:
    """Choose the mode of an outing that leaves home at ``row``, with the plan's own draws.

    Return NO_MODE if there is no reason to choose again.
    """
    world, outing, time = setting.world, room.outing, rows.departure[row]
    last, is_planned = _foresee(setting, agent, plan, step + 1, rows, row + 1, time)
    state = state_at(setting, time)
    if is_planned and state == 0:
        return NO_MODE
    # With the roads as usual first, to see whether the closures matter.
    usual = 0.0
    for own in range(0 if is_planned else state, state + 1, max(state, 1)):
        weigh_outing(
            world.ways, world.rules.appeal, outing, agent.traveller, rows, (row, last), own
        )
        minutes = 0.0
        for mode in range(MODE_COUNT):
            minutes += min(outing.minutes[mode], 1e6)
        if is_planned and own and abs(minutes - usual) < 1e-3:
            return NO_MODE
        usual = minutes
    return mode_of_outing(outing, world.key, agent.number, plan.address[step + 1])


@inlined
def _mode_now(ways: Ways, options: Options, leg: Leg, chosen: int, usual: float) -> int:
    """As ``mode_of_trip``, but a walk that turns out unusually long becomes a ride."""
    if chosen == WALK:
        find_options(ways, options, leg, 1 << WALK)
        if usual_minutes(options, WALK) <= max(LONGEST_UNPLANNED_WALK_MINUTES, 1.5 * usual):
            return WALK
    return mode_of_trip(ways, options, leg, TRANSIT if chosen == WALK else chosen)


@kernel
def make_trip(
    setting: Setting,
    room: Room,
    agent: Agent,
    plan: Rows,
    step: int,
    rows: Rows,
    row: int,
    to: tuple[int, int],
    time: float,
) -> int:
    """Leave ``row`` for an address and an activity, in place of the plan's trip from ``step``.

    Return the row that it leads to, which is the same if the trip cannot be made.
    """
    world, origin, (address, activity) = setting.world, rows.address[row], to
    ways, options = world.ways, room.outing.options
    if address == origin or time >= world.minutes:
        return row
    if not is_joined(setting, agent, origin, address, time):
        return row
    rows.departure[row] = time
    rows.address[row + 1], rows.activity[row + 1] = address, activity
    if rows.activity[row] == HOME:
        anew = _choose(setting, room, agent, plan, step, rows, row)
        planned = _planned_mode(plan, step)
        agent.chosen[0] = planned if anew == NO_MODE else anew
        agent.chosen[1] = agent.chosen[0] == planned
    leg = leg_of(agent.traveller, origin, address, state_at(setting, time), time)
    is_planned = origin == plan.address[step] and address == plan.address[step + 1]
    mode, arrival, km = plan.mode[step + 1], plan.arrival[step + 1], plan.route_km[step + 1]
    if not (is_planned and agent.chosen[1] and leg.state == 0 and time == plan.departure[step]):
        usual = arrival - plan.departure[step] if is_planned else 0.0
        taken = _mode_now(ways, options, leg, agent.chosen[0], usual)
        minutes = minutes_taken(ways, options, leg, taken)
        # The same route, found on another graph, may differ in its last digits.
        if not (is_planned and taken == mode and abs(time + minutes - arrival) < 1e-3):
            mode, arrival, km = taken, time + minutes, options.km[taken]
    arrive(world, rows, row + 1, address, activity, arrival)
    rows.mode[row + 1], rows.route_km[row + 1] = mode, km
    if activity == HOME:
        agent.chosen[0] = NO_MODE
    return row + 1
