"""Some agents' days in one future as flat arrays, and whose days differ in another."""

from typing import NamedTuple, Self

import numpy as np

from geomob.compiled import Flags, Floats, Ints
from geomob.geo.sphere import haversine_km
from geomob.records.table import Tracks
from geomob.territory.territory import Territory


class Legs(NamedTuple):
    """A leg is a stay and the trip that leaves it. Times are microseconds since 1970."""

    agent: Ints  # counted from the batch's first
    home: Ints  # zones, as rows of the territory
    zone: Ints
    next_zone: Ints
    arrival: Ints
    departure: Ints
    next_arrival: Ints  # or the end of the run
    is_home: Flags
    has_trip: Flags
    metres: Floats  # whole ones, so that the same trips in two futures cancel exactly

    @classmethod
    def of(cls, tracks: Tracks, territory: Territory, end_of_run: int) -> Self:
        """Take visits that were made in this territory, by agents who begin at home."""
        zone, lon, lat = territory.rows_of(tracks.frame["zone"].array), tracks.lon, tracks.lat
        next_arrival = np.roll(tracks.time, -1)
        next_arrival[tracks.offsets[1:] - 1] = end_of_run
        return cls(
            agent=tracks.person,
            home=zone[tracks.offsets[:-1]][tracks.person],
            zone=zone,
            next_zone=np.roll(zone, -1),
            arrival=tracks.time,
            departure=tracks.time + tracks.dwell(),
            next_arrival=next_arrival,
            is_home=tracks.has_activity("home"),
            has_trip=np.roll(tracks.ends_trip, -1),
            metres=np.rint(1000 * haversine_km(lon, lat, np.roll(lon, -1), np.roll(lat, -1))),
        )


def find_touched(baseline: Tracks, scenario: Tracks) -> Flags:
    """Mark the agents whose visits differ in any way."""
    touched = np.diff(baseline.offsets) != np.diff(scenario.offsets)
    rows, twins = (np.flatnonzero(~touched[own.person]) for own in (baseline, scenario))
    for ours, theirs in (
        (baseline.time, scenario.time),
        (baseline.dwell(), scenario.dwell()),
        (baseline.lon, scenario.lon),
        (baseline.lat, scenario.lat),
    ):
        touched[baseline.person[rows[ours[rows] != theirs[twins]]]] = True
    return touched
