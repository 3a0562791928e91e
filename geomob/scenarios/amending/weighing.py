"""A scenario as kernels take it, and the weight that it gives to a trip: 0 forbids, 1 leaves be."""

from typing import NamedTuple

from geomob.compiled import Array, Flags, Floats, Ints, inlined, kernel
from geomob.engine.randomness import Words
from geomob.geo.sphere import squared_chord, vector_at
from geomob.models.daily.day_loop import World, has_way
from geomob.models.daily.modes.joins import can_go
from geomob.models.daily.trip_costs import felt_band
from geomob.modes import BIKE, CAR, NO_MODE
from geomob.references import by_reference
from geomob.roads.works.states import RoadStates
from geomob.scenarios.amending.shortcuts import Shortcuts

# A zone's marks: a rule covers its residents, trips from it, and trips to it or not.
LIVES, FROM, TO, NOT_TO = 1, 2, 4, 8
ANY_DISTANCE = -1.0


@by_reference
class Rules(NamedTuple):
    """A row for each ``Rule`` that the changes become, on each clock. Times are in minutes."""

    weight: Floats
    start: Floats
    end: Floats
    share: Floats
    marks: Array  # by zone
    activities: Flags
    beyond: Floats  # a squared chord from home, or ANY_DISTANCE
    sends_home: Flags
    is_everywhere: Flags  # whether it covers trips to every zone


@by_reference
class Nodes(NamedTuple):
    """What lies under each node of the tree, among the blocks that attract anybody."""

    marks: Array  # by rule: those of all its zones together
    greatest: Floats  # the most that the changes ever multiply a pull by
    boxes: Floats  # the least of each axis, and of its negative; empty if no rule has a distance


@by_reference
class Gains(NamedTuple):
    """The weights above 1 that hold together, as if they bound all. In state 0 there are none."""

    state: Ints  # before each of the scenario's moments, and after the last
    factor: Floats  # by state and zone
    mass: Floats  # by state and node
    nodes: Nodes


@by_reference
class Setting(NamedTuple):
    """All that a run's agents share. In the world's joins, any new addresses follow the old."""

    world: World
    rules: Rules
    gains: Gains
    stand_in: Ints  # the nearest address that has a block, from which errands are drawn
    roads: RoadStates  # of travel
    layout: Ints  # of the roads, in each such state
    shortcuts: Shortcuts
    moments: Floats  # when anything starts or ends, in order
    team_site: Ints  # the address of each team of a new site
    team_works: Flags  # by team: whether it works there before each moment, and after the last
    key: Words


class Agent(NamedTuple):
    """What a change needs to know of a person."""

    number: int
    home: int
    main: int
    defiance: float  # they comply with any change whose share is above this
    reluctance: float  # they go to work or school if its weight is above this
    team: int  # at a new site, if any
    chosen: Ints  # the mode of the outing that they are on or NO_MODE, and whether it is the plan's


@inlined
def binds(setting: Setting, rule: int, agent: Agent, trip: tuple[int, int], time: float) -> bool:
    """Say whether an agent heeds a rule on setting off. ``trip`` is (from, activity)."""
    (origin, activity), rules = trip, setting.rules
    return (
        rules.start[rule] <= time < rules.end[rule]
        and agent.defiance < rules.share[rule]
        and rules.activities[rule, activity]
        and rules.marks[rule, setting.world.joins.zone[agent.home]] & LIVES != 0
        and rules.marks[rule, setting.world.joins.zone[origin]] & FROM != 0
    )


@inlined
def covers(setting: Setting, rule: int, agent: Agent, address: int) -> bool:
    """Say whether a rule that binds an agent weighs a trip to an address."""
    rules = setting.rules
    if not rules.marks[rule, setting.world.joins.zone[address]] & TO:
        return False
    if rules.beyond[rule] == ANY_DISTANCE:
        return True
    ends = (
        vector_at(setting.world.joins.vectors, agent.home),
        vector_at(setting.world.joins.vectors, address),
    )
    return squared_chord(*ends) > rules.beyond[rule]


@inlined
def moments_passed(setting: Setting, time: float) -> int:
    """Return how many of the scenario's moments have come by some time."""
    passed = 0
    for moment in setting.moments:
        passed += moment <= time
    return passed


@inlined
def state_at(setting: Setting, time: float) -> int:
    """Return the state of travel."""
    passed = 0
    for edge in setting.roads.edges:
        passed += edge <= time
    return setting.roads.state[passed]


@inlined
def _vehicle(agent: Agent) -> int:
    return agent.chosen[0] if BIKE <= agent.chosen[0] <= CAR else NO_MODE


@kernel
def is_joined(setting: Setting, agent: Agent, a: int, b: int, time: float) -> bool:
    """Say whether an agent has a way between two addresses. Nobody leaves a vehicle behind."""
    world = setting.world
    return can_go(world.joins, world.blocks.costs, state_at(setting, time), _vehicle(agent), a, b)


@kernel
def can_visit(setting: Setting, agent: Agent, a: int, b: int, time: float) -> bool:
    """Say whether an agent has a way from a to b, and from there home."""
    return has_way(setting.world, state_at(setting, time), _vehicle(agent), a, b, agent.home)


@inlined
def road_factor(setting: Setting, agent: Agent, origin: int, address: int, time: float) -> float:
    """Return how much a detour weakens a place's pull on errands."""
    blocks, layout = setting.world.blocks, setting.layout[state_at(setting, time)]
    if not can_visit(setting, agent, origin, address, time):
        return 0.0
    if layout == 0:
        return 1.0
    chord2 = squared_chord(
        vector_at(setting.world.joins.vectors, origin),
        vector_at(setting.world.joins.vectors, address),
    )
    by_band = setting.world.pull.by_band[blocks.level[setting.stand_in[origin] // blocks.size]]
    a, b = setting.world.joins.group[origin], setting.world.joins.group[address]
    usual = by_band[felt_band(blocks.costs, 0, a, b, chord2)]
    return by_band[felt_band(blocks.costs, layout, a, b, chord2)] / usual if usual else 1.0


@kernel
def is_made(setting: Setting, agent: Agent, trip: tuple[int, int, int], time: float) -> bool:
    """Say whether a trip that is no errand is made, by any detour. It is (from, to, activity)."""
    (origin, address, activity), weight = trip, 1.0
    for rule in range(len(setting.rules.weight)):
        is_bound = binds(setting, rule, agent, (origin, activity), time)
        if is_bound and covers(setting, rule, agent, address):
            weight *= setting.rules.weight[rule]
    return weight > agent.reluctance and can_visit(setting, agent, origin, address, time)
