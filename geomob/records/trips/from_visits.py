"""The one definition of a trip: what lies between two of a person's consecutive visits."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from geomob.compiled import Array, Flags, Floats, Ints
from geomob.geo.distances import distances_km
from geomob.geo.index import NOWHERE
from geomob.records.table import Tracks


@dataclass(frozen=True)
class Trips:
    """Trips in the order of their visits. Each column is worked out when it is first asked for.

    Times are microseconds since 1970.
    """

    tracks: Tracks
    rows: Ints  # of the visits that they leave. Each leads to the next row.

    @classmethod
    def of(cls, tracks: Tracks) -> Self:
        """Take all trips: those that a ``trip_duration`` states, or else each change of location.

        So only a stated trip can be a round trip.
        """
        if "trip_duration" not in tracks.frame:
            return cls.moves(tracks)
        return cls(tracks, np.flatnonzero(tracks.follows_trip[1:]))

    @classmethod
    def moves(cls, tracks: Tracks) -> Self:
        """Take all but round trips, which have no line on a map and no length to compare."""
        return cls._changing(tracks, tracks.location)

    @classmethod
    def between(cls, tracks: Tracks, zones: Ints) -> Self:
        """Take the trips from one zone to another, given each visit's zone or NOWHERE."""
        trips = cls._changing(tracks, zones)
        if zones.min(initial=0) == NOWHERE:
            return trips.only(np.minimum(*trips.ends(zones)) != NOWHERE)
        return trips

    @classmethod
    def _changing(cls, tracks: Tracks, place: Ints) -> Self:
        return cls(tracks, np.flatnonzero((place[1:] != place[:-1]) & tracks.follows_trip[1:]))

    def __len__(self) -> int:
        return len(self.rows)

    def only(self, keep: Flags) -> Self:
        """Return some of the trips."""
        return type(self)(self.tracks, self.rows[keep])

    def at_origin(self, of_visit: Array) -> Array:
        """Pick the values of the visits that the trips leave."""
        return of_visit.take(self.rows)

    def at_destination(self, of_visit: Array) -> Array:
        """Pick the values of the visits that the trips lead to."""
        return of_visit[1:].take(self.rows)

    def ends(self, of_visit: Array) -> tuple[Array, Array]:
        """Pick the values, such as zones, at the origins and at the destinations."""
        return self.at_origin(of_visit), self.at_destination(of_visit)

    def pairs(self, zones: Ints, zone_count: int) -> Ints:
        """Return each trip's key in a table of flows: ``origin * zone_count + destination``."""
        return self.at_origin(zones) * zone_count + self.at_destination(zones)

    @cached_property
    def person(self) -> Ints:
        """The number of each trip's person."""
        return self.at_origin(self.tracks.person)

    @cached_property
    def represents(self) -> Floats | None:
        """How many people each trip stands for, if the visits say."""
        return None if self.tracks.represents is None else self.tracks.represents[self.person]

    @cached_property
    def arrival(self) -> Ints:
        """When each trip ends."""
        return self.at_destination(self.tracks.time)

    @cached_property
    def departure(self) -> Ints:
        """When each trip begins: the last time at which the person is known to be at its origin."""
        if (travel := self.tracks.spans("trip_duration")) is not None:
            return self.arrival - self.at_destination(travel)
        if "duration" in self.tracks.frame:
            return self.end_of_stay
        return self.at_origin(self.tracks.time)

    @property
    def end_of_stay(self) -> Ints:
        """When the stay before each trip ends, which a plan needs.

        This is the departure if stays and trips fill the time. But a stay of unknown length lasts
        until the next record, while its trip may have begun at any time since its own.
        """
        return np.minimum(self.at_origin(self.tracks.time + self.tracks.dwell()), self.arrival)

    @cached_property
    def km(self) -> Floats:
        """The straight length of each trip."""
        lon, lat = self.tracks.lon, self.tracks.lat
        # Measuring every row is quicker than first picking four columns at the trips' ends.
        return self.at_origin(distances_km(lon[:-1], lat[:-1], lon[1:], lat[1:]))
