"""Gather what a region knows of travel, for some addresses."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from geomob.compiled import Array, Flags, Floats, Ints
from geomob.engine.randomness import ADDRESSES, stream_key
from geomob.engine.run import Run
from geomob.models.daily.modes.laws import Laws
from geomob.models.daily.modes.ways import MODE_COUNT, NO_TABLE, Ways
from geomob.models.daily.trip_costs import TripCosts
from geomob.modes import CAR, PASSENGER, TRANSIT
from geomob.region.region import Region
from geomob.routing.router import NO_ROUTER
from geomob.transit.rides import NO_RIDES


class Doors(NamedTuple):
    """Where each address is."""

    vectors: Floats
    zone: Ints
    group: Ints  # for the trip costs


def plain_ways(doors: Doors, laws: Laws, costs: TripCosts) -> Ways:
    """Return the ways by the laws and the seas alone, with any zones that are cut off."""
    groups = doors.group[doors.vectors.any(axis=1)]
    return Ways(
        *doors,
        is_plain=bool(not costs.are_timed and groups.min() == groups.max()),
        laws=laws,
        key=stream_key(0, ADDRESSES),
        costs=costs,
        tables=np.empty((0, 0, 0), np.float32),
        table_of_mode=np.full(MODE_COUNT, NO_TABLE),
        router=NO_ROUTER,
        rides=NO_RIDES,
    )


def with_what_is_known(ways: Ways, run: Run, shut: Sequence[Mapping[int, Flags]] = ()) -> Ways:
    """Add the region's roads, timetables and table. ``shut`` has the links of each later state."""
    region, known = run.region, {}
    roads, transit = region.inputs.get("roads"), region.inputs.get("transit")
    points = hash(ways.vectors.tobytes()) if roads or transit else None
    if roads:
        closed = tuple(links.tobytes() for state in shut for links in state.values())
        known["router"] = region.remembered(
            f"router {bool(shut)}",
            (points, closed, tuple(map(tuple, shut))),
            lambda: roads.router(ways.vectors, shut=shut, workers=run.workers),
        )
    if transit:
        known["rides"] = region.remembered(
            "rides",
            points,
            lambda: transit.rides(ways.vectors, range(7), roads, run.workers),
        )
    if by_mode := _tables_of(region):
        known["tables"] = np.array([*by_mode.values()], np.float32)
        known["table_of_mode"] = table = np.full(MODE_COUNT, NO_TABLE)
        table[[*by_mode]] = range(len(by_mode))
        table[PASSENGER] = table[PASSENGER if PASSENGER in by_mode else CAR]
    return ways._replace(is_plain=ways.is_plain and not known, **known)


def _tables_of(region: Region) -> dict[int, Array]:
    return region.inputs["travel_times"].by_mode() if "travel_times" in region.inputs else {}


def transit_times_of(region: Region) -> str:
    """Say where the times by public transport come from."""
    if "transit" in region.inputs:
        return "timetable"
    return "table" if TRANSIT in _tables_of(region) else "law"
