"""Gather what a region knows of travel, for some addresses."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from geomob.compiled import Array, Flags, Floats, Ints
from geomob.engine.randomness import ADDRESSES, stream_key
from geomob.engine.run import Run
from geomob.models.daily.modes.congestion import LAYERS, layer_by_hour
from geomob.models.daily.modes.joins import Joins
from geomob.models.daily.modes.laws import Laws
from geomob.models.daily.modes.ways import MODE_COUNT, NO_TABLE, Networks, Ways
from geomob.models.daily.trip_costs import TripCosts
from geomob.modes import BIKE, CAR, PASSENGER, TRANSIT, WALK, WALK_KMH
from geomob.region.region import Region
from geomob.roads.routes import Routes
from geomob.routing.parts import parts_of
from geomob.routing.router import NO_ROUTER, Router
from geomob.transit.rides import NO_RIDES, NONE, Rides


class Conditions(NamedTuple):
    """The states of the roads and the lines, of which the first has no change."""

    kinds: Sequence[int]  # of the days of the week
    shut: Sequence[Mapping[int, Flags]] = ({},)  # by state, the links of each mode's network
    slowing: Sequence[Floats] = ()  # by state, as a ``Sample`` gives it, or none on empty roads
    routes: Routes | None = None  # in place of the region's
    new_rides: Rides = NO_RIDES


def ways_of(
    run: Run,
    addresses: tuple[Floats, Ints, Ints],
    laws: Laws,
    costs: TripCosts,
    conditions: Conditions,
) -> Ways:
    """Take the addresses' vectors, zones and groups."""
    vectors, zone, group = addresses
    networks, by_mode = _networks_of(run, vectors, conditions), _tables_of(run.region)
    router, rides = (networks.router, networks.rides) if networks else (NO_ROUTER, NO_RIDES)
    parts = parts_of(router._replace(layer=router.layer[::LAYERS]))
    is_plain = not (networks or by_mode or np.ptp(group[vectors[:, 0] != 0]))
    has_stop = rides.addresses["hub"] != NONE
    joins = Joins(vectors, zone, group.astype(np.int32), is_plain, *parts, has_stop)
    tables = np.array([*by_mode.values()] or np.empty((0, 0, 0)), np.float32)
    table = np.full(MODE_COUNT, NO_TABLE)
    table[[*by_mode]] = range(len(by_mode))
    table[PASSENGER] = table[PASSENGER if PASSENGER in by_mode else CAR]
    return Ways(joins, laws, stream_key(0, ADDRESSES), costs, tables, table, networks)


def _networks_of(run: Run, vectors: Floats, conditions: Conditions) -> Networks | None:
    region, (kinds, shut, slowing, routes, new_rides) = run.region, conditions
    roads, transit = region.inputs.get("roads"), region.inputs.get("transit")
    if not (roads or transit or len(new_rides.stops)):
        return None
    points, states = hash(vectors.tobytes()), [state for state in shut for _ in range(LAYERS)]
    factors = [own for by_layer in slowing for own in by_layer]
    closed = (tuple((mode, links.tobytes()) for mode, links in state.items()) for state in shut)

    def routed(routes: Routes) -> Router:
        router = routes.router(vectors, (WALK, BIKE, CAR), states, WALK_KMH, run.workers, factors)
        return router._replace(layer=router.layer[1:])

    router = roads and region.remembered(
        f"router {len(shut) > 1 or bool(routes)} {bool(slowing)}",
        (routes, points, *closed, *(hash(own.tobytes()) for own in slowing)),
        lambda: routed(routes or roads.routes),
    )
    rides = transit and region.remembered(
        "rides", points, lambda: transit.rides(vectors, range(7), roads, run.workers)
    )
    layer = LAYERS * np.arange(len(shut))[:, None, None] + layer_by_hour(kinds)
    return Networks(router or NO_ROUTER, rides or NO_RIDES, new_rides, layer)


def _tables_of(region: Region) -> dict[int, Array]:
    return region.inputs["travel_times"].by_mode() if "travel_times" in region.inputs else {}


def transit_times_of(region: Region) -> str:
    """Say where the times by public transport come from."""
    if "transit" in region.inputs:
        return "timetable"
    return "table" if TRANSIT in _tables_of(region) else "law"
