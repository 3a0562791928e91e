"""Some agents' days in one future as flat arrays, and whose days differ in another."""

from typing import NamedTuple, Self

import numpy as np

from geomob.compiled import Flags, Floats, Ints
from geomob.records.table import Tracks
from geomob.records.trips.from_visits import Trips
from geomob.territory.territory import Territory


class Legs(NamedTuple):
    """Every stay, and the trips between them. Times are microseconds since 1970."""

    agent: Ints  # counted from the batch's first
    home: Ints  # zones, as rows of the territory
    zone: Ints
    arrival: Ints
    departure: Ints
    next_arrival: Ints  # or the end of the run
    is_home: Flags
    trips: Trips
    metres: Floats  # of each trip: whole ones, so that the same trips in two futures cancel exactly

    @classmethod
    def of(cls, tracks: Tracks, territory: Territory, end_of_run: int) -> Self:
        """Take visits that were made in this territory, by agents who begin at home."""
        zone, trips = territory.rows_of(tracks.frame["zone"].array), Trips.of(tracks)
        return cls(
            agent=tracks.person,
            home=zone[tracks.offsets[:-1]][tracks.person],
            zone=zone,
            arrival=tracks.time,
            departure=tracks.time + tracks.dwell(),
            next_arrival=tracks.next_times(end_of_run),
            is_home=tracks.has_activity("home"),
            trips=trips,
            metres=np.rint(1000 * trips.km),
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
