"""Totals over a population that arrives a batch of whole people at a time."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from geomob.compiled import Flags, Ints, kernel
from geomob.errors import InputError
from geomob.geo.index import NOWHERE
from geomob.measures.people.places import Places, coordinates_of, rank_places
from geomob.measures.people.profiles import people_table, ratio, require_whole_people
from geomob.measures.population.pair_counts import PairCounter, merged, run_of
from geomob.records.table import Tracks
from geomob.territory.tessellation import Territory


class Tally(NamedTuple):
    """What one batch adds. Zones are rows of the tessellation, or NOWHERE."""

    people: pd.DataFrame  # with home_lon, home_lat and home_zone
    zones: Ints
    visits: Ints  # to each of `zones`
    visitors: Ints
    flows: Ints  # a run of pair counts


def zones_of_places(tracks: Tracks, places: Places, territory: Territory) -> Ints:
    """Return each place's zone: the one that it names and stands at, or else the one it is in."""
    lon, lat = coordinates_of(places, tracks)
    zones = territory.rows_of(tracks.frame["location"].array.take(places.first_row))
    anchor_lon, anchor_lat = territory.anchors
    elsewhere = (zones == NOWHERE) | (anchor_lon[zones] != lon) | (anchor_lat[zones] != lat)
    if elsewhere.any():
        zones[elsewhere] = territory.index.find(lon[elsewhere], lat[elsewhere])
    return zones


def zones_of_visits(tracks: Tracks, territory: Territory) -> Ints:
    """Return the zone of each visit."""
    places = rank_places(tracks)
    return zones_of_places(tracks, places, territory)[places.of_row]


def trip_rows(tracks: Tracks, where: Ints) -> Ints:
    """Return the rows after which the same person is somewhere else."""
    return tracks.trip_rows(where)


def zone_pairs(tracks: Tracks, zones: Ints, zone_count: int) -> Ints:
    """Return ``origin * zone_count + destination`` for each trip from one zone to another."""
    pairs = np.empty(len(zones), np.int64)
    return pairs[: _fill_pairs(tracks.follows_trip, zones, zone_count, pairs)]


@kernel
def _fill_pairs(follows_trip: Flags, zones: Ints, zone_count: int, pairs: Ints) -> int:
    count = np.uint64(0)
    for row in range(np.uint64(1), np.uint64(len(zones))):
        origin, destination = zones[row - np.uint64(1)], zones[row]
        pairs[count] = origin * zone_count + destination
        is_between = (origin != destination) & (min(origin, destination) != NOWHERE)
        count += np.uint64(is_between & follows_trip[row])
    return int(count)


def tally(tracks: Tracks, territory: Territory, k: int, weight: str) -> Tally:
    """Measure one batch. This is the heavy part, and is safe in any thread."""
    places = rank_places(tracks, weight)
    zones = zones_of_places(tracks, places, territory)
    flows = run_of(zone_pairs(tracks, zones.take(places.of_row), len(territory)))
    return tally_of(tracks, places, zones, territory, k)._replace(flows=flows)


def tally_of(tracks: Tracks, places: Places, zones: Ints, territory: Territory, k: int) -> Tally:
    """Measure all but the flows of a batch whose places are ranked, and their zones found."""
    homes = places.offsets[:-1]
    people = people_table(tracks, places, k)
    lon, lat = coordinates_of(places, tracks)
    people = people.assign(home_lon=lon[homes], home_lat=lat[homes], home_zone=zones[homes])

    visits, visitors, last_seen = np.zeros((3, len(territory) + 1), np.int64)
    _count_by_zone(places.offsets, zones, places.visits, visits, visitors, last_seen)
    used = np.flatnonzero(visits)
    return Tally(people, used, visits[used], visitors[used], np.empty(0, np.int64))


@kernel
def _count_by_zone(
    offsets: Ints, zones: Ints, counts: Ints, visits: Ints, visitors: Ints, last_seen: Ints
) -> None:
    for person in range(1, len(offsets)):
        for place in range(offsets[person - 1], offsets[person]):
            zone = zones[place]
            visits[zone] += counts[place]
            visitors[zone] += last_seen[zone] != person
            last_seen[zone] = person


def combined(tallies: list[Tally]) -> Tally:
    """Add up the tallies of consecutive batches."""
    people, *counts, flows = zip(*tallies, strict=True)
    zones, visits, visitors = map(np.concatenate, counts)
    used, inverse = np.unique(zones, return_inverse=True)
    visits, visitors = (np.bincount(inverse, each).astype(np.int64) for each in (visits, visitors))
    return Tally(pd.concat(people), used, visits, visitors, merged(list(flows)))


class Totals:
    """Visits, visitors and flows by zone, and everybody's profile."""

    def __init__(self, territory: Territory, scratch: Path | None = None) -> None:
        self.territory = territory
        self.flows = PairCounter(len(territory), scratch)
        # The last entry gathers what lies outside every zone.
        self._visits = np.zeros(len(territory) + 1, np.int64)
        self._visitors = np.zeros(len(territory) + 1, np.int64)
        self._people: list[pd.DataFrame] = []

    def add(self, batch: Tally) -> None:
        """Add a batch."""
        self._visits[batch.zones] += batch.visits
        self._visitors[batch.zones] += batch.visitors
        self.flows.add(batch.flows)
        self._people.append(batch.people)

    @property
    def visits(self) -> int:
        """All visits so far."""
        return int(self._visits.sum())

    @property
    def visits_outside(self) -> int:
        """The visits that lie in no zone."""
        return int(self._visits[NOWHERE])

    def require_overlap(self) -> None:
        """Refuse visits that all miss the zones."""
        if self.visits and self.visits_outside == self.visits:
            raise InputError(
                "Every visit lies outside the zones. Is a CRS wrong, or are lon and lat swapped?"
            )

    def people(self) -> pd.DataFrame:
        """Return everybody's profile."""
        self._people = [pd.concat(self._people)]
        people = self._people[0]
        require_whole_people(people)
        return people

    def by_zone(self, people: pd.DataFrame) -> pd.DataFrame:
        """Return each zone's visits, visitors, homes, and its residents' returner share."""

        def homes(among: pd.DataFrame) -> Ints:
            return np.bincount(among["home_zone"] + 1, minlength=len(self._visits))[1:]

        returners = homes(people[people["kind"] == "returner"])
        classed = homes(people[people["kind"].notna()])
        columns = {
            "visits": self._visits[:-1],
            "visitors": self._visitors[:-1],
            "homes": homes(people),
            "returner_share": ratio(returners.astype(np.float64), classed.astype(np.float64)),
        }
        return pd.DataFrame(columns, index=self.territory.ids)
