"""A scenario as kernels take it, and the weight that it gives to a trip: 0 forbids, 1 leaves be."""

from typing import NamedTuple

from geomob.compiled import Array, Flags, Floats, Ints, inlined, kernel
from geomob.engine.randomness import Words
from geomob.geo.sphere import squared_chord, vector_at
from geomob.models.daily.day_loop import OTHER, World
from geomob.models.daily.trip_costs import felt_band, has_route
from geomob.roads.closures import RoadStates

KINDS = ("stay_home", "close", "limit", "attract")
STAY_HOME, CLOSE, LIMIT, ATTRACT = range(4)
# A zone's marks: a row applies to it, or does not; and its change names it, on any clock.
APPLIES, EXEMPT, NAMED = 1, 2, 4


class Changes(NamedTuple):
    """The changes that weigh trips, with a row for each clock of each. Times are in minutes."""

    kind: Ints
    start: Floats
    end: Floats
    share: Floats
    marks: Array  # by zone
    activities: Flags
    amount: Floats  # the factor, or the squared chord of the limit


class Setting(NamedTuple):
    """The addresses with any new sites after them, and when roads and sites are open."""

    zone: Ints
    vectors: Floats
    stand_in: Ints  # the nearest address that has a block, from which errands are drawn
    group: Ints  # for the trip costs
    roads: RoadStates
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
    team: int  # at a new site, if any


@inlined
def binds(changes: Changes, change: int, agent: Agent, time: float) -> bool:
    """Say whether a change holds, and the agent complies."""
    in_force = changes.start[change] <= time < changes.end[change]
    return in_force and agent.defiance < changes.share[change]


@inlined
def factor(
    changes: Changes, change: int, setting: Setting, agent: Agent, trip: tuple[int, int, int]
) -> float:
    """Return what one change multiplies a trip's chance by. It is (from, to, activity)."""
    (origin, address, activity), kind, marks = trip, changes.kind[change], changes.marks[change]
    if not changes.activities[change, activity]:
        return 1.0
    if kind == ATTRACT:
        return changes.amount[change] if marks[setting.zone[address]] & APPLIES else 1.0
    if kind == CLOSE:
        a, b = marks[setting.zone[origin]], marks[setting.zone[address]]
        return 0.0 if (a ^ b) & NAMED and (a | b) & APPLIES else 1.0
    if marks[setting.zone[agent.home]] & EXEMPT:
        return 1.0
    ends = vector_at(setting.vectors, agent.home), vector_at(setting.vectors, address)
    return 1.0 * (kind == LIMIT and squared_chord(*ends) <= changes.amount[change])


@inlined
def moments_passed(setting: Setting, time: float) -> int:
    """Return how many of the scenario's moments have come by some time."""
    passed = 0
    for moment in setting.moments:
        passed += moment <= time
    return passed


@inlined
def state_at(setting: Setting, time: float) -> int:
    """Return the state of the roads."""
    passed = 0
    for edge in setting.roads.edges:
        passed += edge <= time
    return setting.roads.state[passed]


@inlined
def is_joined(world: World, setting: Setting, a: int, b: int, time: float) -> bool:
    """Say whether there is a route between two addresses."""
    return has_route(
        world.blocks.costs, state_at(setting, time), setting.group[a], setting.group[b]
    )


@inlined
def _road_factor(
    world: World, setting: Setting, agent: Agent, trip: tuple[int, int, int], time: float
) -> float:
    """A detour weakens the pull of other places. People still go to work, if they can."""
    (origin, address, activity), blocks, state = trip, world.blocks, state_at(setting, time)
    if not (
        is_joined(world, setting, origin, address, time)
        and is_joined(world, setting, address, agent.home, time)
    ):
        return 0.0
    if state == 0 or activity != OTHER:
        return 1.0
    chord2 = squared_chord(vector_at(setting.vectors, origin), vector_at(setting.vectors, address))
    by_band = world.pull.by_band[blocks.level[setting.stand_in[origin] // blocks.size]]
    a, b = setting.group[origin], setting.group[address]
    usual = by_band[felt_band(blocks.costs, 0, a, b, chord2)]
    return by_band[felt_band(blocks.costs, state, a, b, chord2)] / usual if usual else 1.0


@kernel
def weight_of(
    world: World,
    changes: Changes,
    setting: Setting,
    agent: Agent,
    trip: tuple[int, int, int],
    time: float,
) -> float:
    """Return what all the changes together multiply a trip's chance by."""
    weight = _road_factor(world, setting, agent, trip, time)
    for change in range(len(changes.kind)):
        if binds(changes, change, agent, time):
            weight *= factor(changes, change, setting, agent, trip)
    return weight
