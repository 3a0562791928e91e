"""The one definition of a trip: what lies between two of a person's consecutive visits."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from geomob.compiled import Array, Flags, Floats, Ints
from geomob.geo.distances import distances_km
from geomob.geo.index import NOWHERE
from geomob.records.table import NO_TIME, TRIP_COLUMNS, Tracks, as_spans, check_visits
from geomob.records.trips.mode_words import as_modes

# A trip has those of the visit that it leads to.
CARRIED = ("activity", "represents", *TRIP_COLUMNS)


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
    def legs(cls, tracks: Tracks) -> Self:
        """Take every step to a next visit, even where no trip is known: a plan has no gaps."""
        return cls(tracks, np.delete(np.arange(len(tracks.time)), tracks.offsets[1:] - 1))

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

    def ids(self, column: str) -> tuple[ExtensionArray, ExtensionArray]:
        """Pick a column of the visits at the origins and at the destinations, as plain ids."""
        origin, destination = (self.tracks.values_at(column, self.rows + end) for end in (0, 1))
        return origin, destination

    def carried(self) -> dict[str, ExtensionArray]:
        """Return whichever of the ``CARRIED`` columns the visits have."""
        frame = self.tracks.frame
        found = {name: frame[name].array.take(self.rows + 1) for name in CARRIED if name in frame}
        if "mode" in found:  # A frame may have it as text, as pandas reads it from our files.
            found["mode"] = as_modes(pd.Series(found["mode"]))
        return found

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
        """When each trip begins: by its stated length, or else as the stay before it ends."""
        travel = self.tracks.spans("trip_duration")
        return self.end_of_stay if travel is None else self.arrival - self.at_destination(travel)

    @property
    def end_of_stay(self) -> Ints:
        """When the stay before each trip ends. Only a silence can part this from the departure."""
        return np.minimum(self.at_origin(self.tracks.time + self.tracks.dwell()), self.arrival)

    @cached_property
    def km(self) -> Floats:
        """The straight length of each trip."""
        lon, lat = self.tracks.lon, self.tracks.lat
        # Measuring every row is quicker than first picking four columns at the trips' ends.
        return self.at_origin(distances_km(lon[:-1], lat[:-1], lon[1:], lat[1:]))


def only_visits(tracks: Tracks, keep: Flags) -> Tracks:
    """Drop some visits, so that neither their time nor their trips pass to the others."""
    trips, travel = Trips.of(tracks), np.full(len(keep), NO_TIME)
    trips = trips.only(trips.at_origin(keep))
    travel[trips.rows + 1] = trips.arrival - trips.departure
    frame = tracks.frame.assign(duration=as_spans(tracks.dwell()), trip_duration=as_spans(travel))
    return check_visits(without_trips(frame, travel == NO_TIME)[keep])


def without_noise(tracks: Tracks, keep: Flags) -> Tracks:
    """Drop records, and join up the rest. Only trips that the file itself states are not joined."""
    if "trip_duration" in tracks.frame:
        return only_visits(tracks, keep)
    if not set(TRIP_COLUMNS) & set(tracks.frame):
        return check_visits(tracks.frame[keep])
    rows = np.flatnonzero(keep)
    person, location, before, left = tracks.person, tracks.location, rows[:-1], rows[1:] - 1
    is_as_told = np.zeros(len(rows), np.bool_)
    is_as_told[1:] = (location[before] == location[left]) & (person[before] == person[left + 1])
    return check_visits(without_trips(tracks.frame[keep], ~is_as_told))


def without_trips(visits: pd.DataFrame, is_gone: Flags) -> pd.DataFrame:
    """Blank the mode and the length of the trips to some visits."""
    return visits.assign(**{n: visits[n].mask(is_gone) for n in TRIP_COLUMNS if n in visits})


def no_shorter_than_straight(tracks: Tracks) -> Tracks:
    """Lengthen any route whose ends have been moved farther apart than it is long."""
    trips, km = Trips.legs(tracks), tracks.frame["route_km"].to_numpy(np.float64, copy=True)
    km[trips.rows + 1] = np.maximum(trips.at_destination(km), trips.km)
    return replace(tracks, frame=tracks.frame.assign(route_km=km))
