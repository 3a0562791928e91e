"""Whether there is any way between two addresses, which is known without finding it."""

from typing import NamedTuple

from geomob.compiled import Array, Flags, Floats, Ints, inlined
from geomob.geo.sphere import EARTH_RADIUS_KM, chord2_between
from geomob.models.daily.trip_costs import TripCosts, has_route
from geomob.modes import BIKE, CAR, NO_MODE, WALK
from geomob.references import by_reference
from geomob.routing.parts import OFF_ROADS
from geomob.routing.router import NO_PART

# In a straight line, nobody chooses to go further than this on foot, or by bike.
LONGEST_WALK_KM, LONGEST_RIDE_KM = 10, 40

_LONGEST_WALK_CHORD2 = (LONGEST_WALK_KM / EARTH_RADIUS_KM) ** 2


@by_reference
class Joins(NamedTuple):
    """Each array's last axis is by address. The last three are empty without roads or a feed."""

    vectors: Floats
    zone: Ints
    group: Array  # for the trip costs
    is_plain: bool  # whether all are in one group, with no network
    parts: Array  # by state of the roads and by mode up to CAR: the same for those that are joined
    is_shut_in: Flags  # by state: whether its own street is shut to walkers
    has_stop: Flags


@inlined
def are_near_roads(joins: Joins, a: int, b: int) -> bool:
    """Say whether the roads time a trip. Far from them all, the laws do."""
    parts = joins.parts
    return len(parts) > 0 and min(parts[0, CAR, a], parts[0, CAR, b]) != OFF_ROADS


@inlined
def walkers_state(joins: Joins, state: int, a: int, b: int) -> int:
    """Those whose own street is shut may still walk about their zone, as if it were open."""
    is_shut_in = joins.is_shut_in[state, a] or joins.is_shut_in[state, b]
    return 0 if is_shut_in and joins.zone[a] == joins.zone[b] else state


@inlined
def can_go(joins: Joins, costs: TripCosts, state: int, vehicle: int, a: int, b: int) -> bool:
    """Say whether somebody with a car, a bike or NO_MODE can get from a to b, and back."""
    if not (len(costs.stretch2) or len(joins.parts)) or a == b:
        return True
    had_route = has_route(costs, joins.group[a], joins.group[b])
    # A scenario's new road may join what no road did.
    if not (are_near_roads(joins, a, b) and (had_route or state)):
        return had_route
    parts = joins.parts
    own = BIKE if vehicle == BIKE and parts[0, BIKE, a] != OFF_ROADS else CAR
    if parts[state, own, a] == parts[state, own, b] != NO_PART:
        return True
    if vehicle != NO_MODE:
        return False
    # Public transport keeps its timetable, whichever roads are shut.
    if state and len(joins.has_stop) and joins.has_stop[a] and joins.has_stop[b]:
        return True
    state = walkers_state(joins, state, a, b)
    is_near = chord2_between(joins.vectors, a, b) <= _LONGEST_WALK_CHORD2
    return is_near and parts[state, WALK, a] == parts[state, WALK, b] > NO_PART
