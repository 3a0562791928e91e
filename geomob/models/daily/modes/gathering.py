"""Gather what a region knows of travel, for some addresses."""

from collections.abc import Mapping, Sequence

import numpy as np

from geomob.compiled import Array, Flags, Floats, Ints
from geomob.engine.randomness import ADDRESSES, stream_key
from geomob.engine.run import Run
from geomob.models.daily.modes.joins import Joins
from geomob.models.daily.modes.laws import Laws
from geomob.models.daily.modes.ways import MODE_COUNT, NO_TABLE, Networks, Ways
from geomob.models.daily.trip_costs import TripCosts
from geomob.modes import CAR, PASSENGER, TRANSIT
from geomob.region.region import Region
from geomob.routing.parts import parts_of
from geomob.routing.router import NO_ROUTER
from geomob.transit.rides import NO_RIDES, NONE


def ways_of(
    run: Run,
    addresses: tuple[Floats, Ints, Ints],
    laws: Laws,
    costs: TripCosts,
    shut: Sequence[Mapping[int, Flags]] = (),
) -> Ways:
    """Take the addresses' vectors, zones and groups. ``shut`` has the links of each later state."""
    vectors, zone, group = addresses
    networks, by_mode = _networks_of(run, vectors, shut), _tables_of(run.region)
    router, rides = networks or (NO_ROUTER, NO_RIDES)
    is_plain = not (networks or by_mode or np.ptp(group[vectors[:, 0] != 0]))
    joins = Joins(
        vectors,
        zone,
        group.astype(np.int32),
        is_plain,
        *parts_of(router),
        rides.addresses["hub"] != NONE,
    )
    tables = np.array([*by_mode.values()] or np.empty((0, 0, 0)), np.float32)
    table = np.full(MODE_COUNT, NO_TABLE)
    table[[*by_mode]] = range(len(by_mode))
    table[PASSENGER] = table[PASSENGER if PASSENGER in by_mode else CAR]
    return Ways(joins, laws, stream_key(0, ADDRESSES), costs, tables, table, networks)


def _networks_of(run: Run, vectors: Floats, shut: Sequence[Mapping[int, Flags]]) -> Networks | None:
    region = run.region
    roads, transit = region.inputs.get("roads"), region.inputs.get("transit")
    if not (roads or transit):
        return None
    points = hash(vectors.tobytes())
    closed = [[(mode, links.tobytes()) for mode, links in state.items()] for state in shut]
    router = roads and region.remembered(
        f"router {bool(shut)}",
        (points, *map(tuple, closed)),
        lambda: roads.router(vectors, shut=shut, workers=run.workers),
    )
    rides = transit and region.remembered(
        "rides", points, lambda: transit.rides(vectors, range(7), roads, run.workers)
    )
    return Networks(router or NO_ROUTER, rides or NO_RIDES)


def _tables_of(region: Region) -> dict[int, Array]:
    return region.inputs["travel_times"].by_mode() if "travel_times" in region.inputs else {}


def transit_times_of(region: Region) -> str:
    """Say where the times by public transport come from."""
    if "transit" in region.inputs:
        return "timetable"
    return "table" if TRANSIT in _tables_of(region) else "law"
