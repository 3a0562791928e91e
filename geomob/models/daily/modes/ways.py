"""The one function for a trip's minutes and kilometres, door to door, by each mode.

The roads and timetables say what they can, a user's table times the pairs of zones that it has, and
the survey's laws give the rest.
"""

import math
from typing import Any, NamedTuple, Self

import numpy as np

from geomob.compiled import Array, Floats, Ints, inlined, kernel, widened
from geomob.engine.randomness import Words, keyed_uniform
from geomob.engine.site_tree import band_of
from geomob.geo.sphere import EARTH_RADIUS_KM, chord2_between
from geomob.models.daily.modes.joins import (
    LONGEST_RIDE_KM,
    LONGEST_WALK_KM,
    Joins,
    are_near_roads,
    walkers_state,
)
from geomob.models.daily.modes.laws import LEAST_MINUTES, TOP_SPEEDS_KMH, Laws
from geomob.models.daily.trip_costs import TripCosts
from geomob.modes import BIKE, CAR, MODE_NAMES, PASSENGER, TRANSIT, WALK
from geomob.references import by_reference
from geomob.routing.router import NO_LAYER, Router, new_search, route
from geomob.transit.rides import Rides, has_feed, ride

MODE_COUNT = len(MODE_NAMES)
EVERY_MODE = 2**MODE_COUNT - 1
NO_TABLE = -1

_TOP_SPEED_KMH = float(TOP_SPEEDS_KMH[CAR])


@by_reference
class Networks(NamedTuple):
    """The addresses on the roads and on the timetable, either of which may be empty."""

    router: Router
    rides: Rides
    new_rides: Rides  # those that use a scenario's new lines
    layer: Ints  # by state of the roads, weekday and hour: the state of the router


@by_reference
class Ways(NamedTuple):
    """All that trips' times depend on. With no networks, their code is not even compiled."""

    joins: Joins
    laws: Laws
    key: Words
    costs: TripCosts
    tables: Array  # a user's minutes between zones
    table_of_mode: Ints
    networks: Networks | None


class Leg(NamedTuple):
    """A trip between two addresses, in some state of the roads, on the traveller's clock."""

    origin: int
    destination: int
    state: int
    weekday: int
    minute: float


@by_reference
class Options(NamedTuple):
    """One thread's room for a trip by each mode. It takes at least the ``known`` minutes."""

    by_law: Floats  # mean minutes, or 0 where the time is known exactly
    known: Floats
    km: Floats
    search: Any  # the router's, if there are networks

    @classmethod
    def of(cls, ways: Ways) -> Self:
        """Allocate it, padded so that two threads never share a cache line."""
        by_law, known, km = np.empty((5, 8))[1:4]
        return cls(by_law, known, km, ways.networks and new_search(ways.networks.router))


@inlined
def _set_exactly(options: Options, mode: int, minutes: float, km: float) -> None:
    options.by_law[mode], options.known[mode] = 0.0, max(minutes, LEAST_MINUTES)
    options.km[mode] = km


@kernel
def _follow_networks(
    networks: Networks | None, joins: Joins, options: Options, leg: Leg, wanted: int
) -> None:
    """Route the modes that have a network. The others go the car's way, and no quicker."""
    if networks is None:
        return
    a, b, router = leg.origin, leg.destination, networks.router
    if has_feed(networks.rides) and wanted >> TRANSIT & 1:
        minutes, km = ride(networks.rides, a, b, leg.weekday, leg.minute, leg.state)
        _set_exactly(options, widened(TRANSIT), minutes, km)
        wanted -= 1 << TRANSIT
    if not are_near_roads(joins, a, b):
        return
    for mode in range(CAR + 1):
        if not wanted or (
            mode < CAR and not (wanted >> mode & 1 and router.layer[0, mode] != NO_LAYER)
        ):
            continue
        state = walkers_state(joins, leg.state, a, b) if mode == WALK else leg.state
        state = networks.layer[state, leg.weekday, int(leg.minute / 60)]
        minutes, km = route(router, options.search, state, mode, a, b)
        for own in range(MODE_COUNT):
            if own == mode or (mode == CAR and own == PASSENGER):
                _set_exactly(options, own, minutes, km)
            elif mode == CAR and wanted >> own & 1:
                options.by_law[own] *= math.sqrt(km / max(options.km[own], 1e-6))
                options.known[own], options.km[own] = max(options.known[own], minutes), km
        wanted &= ~(1 << mode)


@kernel
def _try_new_lines(networks: Networks | None, options: Options, leg: Leg) -> None:
    """Take a new line only where it beats the usual ride, so that no other trip changes."""
    if networks is not None and has_feed(networks.new_rides):
        a, b = leg.origin, leg.destination
        minutes, km = ride(networks.new_rides, a, b, leg.weekday, leg.minute, leg.state)
        if minutes < max(options.known[TRANSIT], options.by_law[TRANSIT]):
            _set_exactly(options, widened(TRANSIT), minutes, km)


@inlined
def _follow_tables(ways: Ways, options: Options, a: int, b: int, km: float) -> None:
    """Take the times from zone a to zone b.

    With no table of their own, rides are no quicker than the car, and walks go as far round.
    """
    by_car = ways.table_of_mode[CAR]
    stretch = math.sqrt(ways.costs.stretch2[0, a, b]) if by_car != NO_TABLE else 0.0
    # The far corners of large zones must not be joined faster than a car can drive.
    least = 60 / _TOP_SPEED_KMH * km * min(stretch, 1.0)
    for mode in range(MODE_COUNT):
        table = ways.table_of_mode[mode]
        # A lift is the last resort, so it is never ruled out.
        if table != NO_TABLE and (mode != PASSENGER or ways.tables[table, a, b] < math.inf):
            _set_exactly(options, mode, max(ways.tables[table, a, b], least), options.km[mode])
        elif mode < CAR:
            options.by_law[mode] *= max(stretch, 1.0)
            options.km[mode] *= max(stretch, 1.0)
        elif by_car != NO_TABLE:
            options.known[mode] = max(options.known[mode], ways.tables[by_car, a, b])


@inlined
def find_options(ways: Ways, options: Options, leg: Leg, wanted: int) -> float:
    """Find a trip's time and length by some modes, given as bits, and return its straight km.

    Walking is left out, as endless, where the trip is too long. So is cycling, unless it is all
    that is wanted.
    """
    a, b, joins, laws = leg.origin, leg.destination, ways.joins, ways.laws
    chord2 = chord2_between(joins.vectors, a, b)
    band, km = np.uint64(band_of(chord2)), EARTH_RADIUS_KM * math.sqrt(chord2)
    for mode in range(MODE_COUNT):
        options.by_law[mode] = laws.minutes[band, mode]
        options.known[mode] = laws.least_minutes[band, mode]
        options.km[mode] = km * laws.detour[band, mode]
    too_far = (km > LONGEST_WALK_KM) << WALK
    too_far |= (km > LONGEST_RIDE_KM and wanted != 1 << BIKE) << BIKE
    if not joins.is_plain:
        if ways.costs.sea_minutes and joins.group[a] != joins.group[b]:
            for mode in range(MODE_COUNT):
                options.known[mode] = options.by_law[mode] + ways.costs.sea_minutes
        if len(ways.tables) and joins.zone[a] != joins.zone[b]:
            _follow_tables(ways, options, joins.zone[a], joins.zone[b], km)
        if len(joins.parts) or len(joins.has_stop):
            _follow_networks(ways.networks, joins, options, leg, wanted & ~too_far)
        if leg.state and wanted >> TRANSIT & 1:
            _try_new_lines(ways.networks, options, leg)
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
