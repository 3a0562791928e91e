"""The one function for a trip's minutes and kilometres, door to door, by each mode.

The roads and timetables say what they can, a user's table times the pairs of zones that it has, and
the survey's laws give the rest.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from geomob.compiled import Array, Floats, Ints, inlined, kernel
from geomob.engine.randomness import Words, keyed_uniform
from geomob.engine.site_tree import band_of
from geomob.geo.sphere import EARTH_RADIUS_KM, squared_chord, vector_at
from geomob.models.daily.modes.laws import LEAST_MINUTES, TOP_SPEEDS_KMH, Laws
from geomob.models.daily.trip_costs import TripCosts, has_route
from geomob.modes import BIKE, CAR, MODE_NAMES, NO_MODE, PASSENGER, TRANSIT, WALK
from geomob.routing.router import (
    NO_LINK,
    Router,
    Search,
    are_joined,
    door_of,
    is_shut_in,
    new_search,
    route,
)
from geomob.transit.rides import Rides, has_feed, ride

MODE_COUNT = len(MODE_NAMES)
EVERY_MODE = 2**MODE_COUNT - 1
# In a straight line, nobody chooses to go further than this on foot, or by bike.
LONGEST_WALK_KM, LONGEST_RIDE_KM = 10, 40
NO_TABLE = -1

_TOP_SPEED_KMH = float(TOP_SPEEDS_KMH[CAR])
_LONGEST_WALK_CHORD2 = (LONGEST_WALK_KM / EARTH_RADIUS_KM) ** 2


class Ways(NamedTuple):
    """All that trips' times depend on. The first three, the router and the rides are by address."""

    vectors: Floats
    zone: Ints
    group: Ints  # for the trip costs
    is_plain: bool  # whether the laws say it all
    laws: Laws
    key: Words
    costs: TripCosts
    tables: Array  # a user's minutes between zones
    table_of_mode: Ints
    router: Router
    rides: Rides


class Leg(NamedTuple):
    """A trip between two addresses, in some state of the roads, on the traveller's clock."""

    origin: int
    destination: int
    state: int
    weekday: int
    minute: float


class Options(NamedTuple):
    """One thread's room for a trip by each mode. It takes at least the ``known`` minutes."""

    by_law: Floats  # mean minutes, or 0 where the time is known exactly
    known: Floats
    km: Floats
    search: Search

    @classmethod
    def of(cls, ways: Ways) -> Self:
        """Allocate it, padded so that two threads never share a cache line."""
        by_law, known, km = np.empty((5, 8))[1:4]
        return cls(by_law, known, km, new_search(ways.router))


@inlined
def _chord2(ways: Ways, a: int, b: int) -> float:
    return squared_chord(vector_at(ways.vectors, a), vector_at(ways.vectors, b))


@inlined
def _set_exactly(options: Options, mode: int, minutes: float, km: float) -> None:
    options.by_law[mode], options.known[mode], options.km[mode] = (
        0.0,
        max(minutes, LEAST_MINUTES),
        km,
    )


@inlined
def _are_near_roads(router: Router, a: int, b: int) -> bool:
    """Say whether the roads time a trip. Far from them all, the laws do."""
    if router.layer[0, CAR] < 0:
        return False
    return min(door_of(router, CAR, a)["link"], door_of(router, CAR, b)["link"]) != NO_LINK


@inlined
def _own_streets(ways: Ways, state: int, mode: int, a: int, b: int) -> int:
    """Those whose own street is shut may still walk about their zone, as if it were open."""
    if mode != WALK or state == 0 or ways.zone[a] != ways.zone[b]:
        return state
    router = ways.router
    return 0 if is_shut_in(router, state, WALK, a) or is_shut_in(router, state, WALK, b) else state


@inlined
def _route(ways: Ways, options: Options, leg: Leg, mode: int) -> tuple[float, float]:
    a, b = leg.origin, leg.destination
    state = _own_streets(ways, leg.state, mode, a, b)
    return route(ways.router, options.search, state, mode, a, b)


@inlined
def _follow_the_roads(ways: Ways, options: Options, leg: Leg, wanted: int) -> None:
    """Route the modes that have a network. The others go the car's way, and no quicker."""
    layers, following = ways.router.layer[0], wanted
    for mode in (WALK, BIKE):
        if wanted >> mode & 1 and layers[mode] >= 0:
            minutes, km = _route(ways, options, leg, mode)
            _set_exactly(options, mode, minutes, km)
            following -= 1 << mode
    if not following:
        return
    minutes, km = _route(ways, options, leg, CAR)
    for mode in range(MODE_COUNT):
        if mode in (CAR, PASSENGER):
            _set_exactly(options, mode, minutes, km)
        elif following >> mode & 1:
            options.by_law[mode] *= math.sqrt(km / max(options.km[mode], 1e-6))
            options.known[mode], options.km[mode] = max(options.known[mode], minutes), km


@inlined
def _follow_the_tables(ways: Ways, options: Options, leg: Leg) -> None:
    """Take the times between two zones. A mode with no table is no quicker than the car."""
    a, b, by_car = ways.zone[leg.origin], ways.zone[leg.destination], ways.table_of_mode[CAR]
    least = 0.0
    if by_car != NO_TABLE:
        # The far corners of large zones must not be joined faster than a car can drive.
        chord2 = _chord2(ways, leg.origin, leg.destination) * min(ways.costs.stretch2[0, a, b], 1.0)
        least = 60 / _TOP_SPEED_KMH * EARTH_RADIUS_KM * math.sqrt(chord2)
    for mode in range(MODE_COUNT):
        table = ways.table_of_mode[mode]
        # A lift is the last resort, so it is never ruled out.
        if table != NO_TABLE and (mode != PASSENGER or ways.tables[table, a, b] < math.inf):
            _set_exactly(options, mode, max(ways.tables[table, a, b], least), options.km[mode])
        elif by_car != NO_TABLE:
            options.known[mode] = max(options.known[mode], ways.tables[by_car, a, b])


@kernel
def _follow_what_is_known(ways: Ways, options: Options, leg: Leg, wanted: int) -> None:
    a, b = leg.origin, leg.destination
    if ways.costs.sea_minutes and ways.group[a] != ways.group[b]:
        for mode in range(MODE_COUNT):
            options.known[mode] = options.by_law[mode] + ways.costs.sea_minutes
    if _are_near_roads(ways.router, a, b):
        _follow_the_roads(ways, options, leg, wanted)
    if len(ways.tables) and ways.zone[a] != ways.zone[b]:
        _follow_the_tables(ways, options, leg)
    if has_feed(ways.rides) and wanted >> TRANSIT & 1:
        minutes, km = ride(ways.rides, a, b, leg.weekday, leg.minute)
        _set_exactly(options, TRANSIT, minutes, km)


@inlined
def find_options(ways: Ways, options: Options, leg: Leg, wanted: int) -> float:
    """Find a trip's time and length by some modes, given as bits, and return its straight km.

    Walking and cycling are left out, as endless, where the trip is too long for them.
    """
    chord2, laws = _chord2(ways, leg.origin, leg.destination), ways.laws
    band, km = np.uint64(band_of(chord2)), EARTH_RADIUS_KM * math.sqrt(chord2)
    for mode in range(MODE_COUNT):
        options.by_law[mode] = laws.minutes[band, mode]
        options.known[mode] = laws.least_minutes[band, mode]
        options.km[mode] = km * laws.detour[band, mode]
    too_far = (km > LONGEST_WALK_KM) << WALK | (
        km > LONGEST_RIDE_KM and wanted != 1 << BIKE
    ) << BIKE
    if not ways.is_plain:
        _follow_what_is_known(ways, options, leg, wanted & ~too_far)
    for mode in (WALK, BIKE):
        if too_far >> mode & 1:
            options.known[mode] = math.inf
    return km


@inlined
def usual_minutes(options: Options, mode: int) -> float:
    """Return what people expect of an option that was found."""
    return max(options.known[mode], options.by_law[mode])


@inlined
def minutes_taken(ways: Ways, options: Options, leg: Leg, mode: int) -> float:
    """Return what it takes. By the laws, some routes are slower than others, whoever goes."""
    laws, a, b = ways.laws, leg.origin, leg.destination
    share = keyed_uniform(ways.key, min(a, b), max(a, b), 0, 0)
    slowness = laws.slowness[np.uint64(share * len(laws.slowness)), mode]
    by_hour = laws.by_hour[np.uint64(leg.minute * (1 / 60)), mode]
    return max(options.known[mode], options.by_law[mode] * slowness * by_hour)


@kernel
def _are_doors_joined(ways: Ways, state: int, vehicle: int, a: int, b: int) -> bool:
    router, layers = ways.router, ways.router.layer[0]
    if not has_route(ways.costs, 0, ways.group[a], ways.group[b]):
        return False
    if not _are_near_roads(router, a, b):
        return True
    if vehicle == BIKE and layers[BIKE] >= 0:
        return are_joined(router, state, BIKE, a, b)
    if are_joined(router, state, CAR, a, b):
        return True
    if vehicle != NO_MODE or layers[WALK] < 0 or _chord2(ways, a, b) > _LONGEST_WALK_CHORD2:
        return False
    return are_joined(router, _own_streets(ways, state, WALK, a, b), WALK, a, b)


@inlined
def can_go(ways: Ways, state: int, vehicle: int, a: int, b: int) -> bool:
    """Say whether somebody with a car, a bike or NO_MODE can get from a to b, and back."""
    return ways.is_plain or a == b or _are_doors_joined(ways, state, vehicle, a, b)
