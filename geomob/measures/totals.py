"""Totals over a population that arrives a batch of whole people at a time."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from geomob.compiled import Array, Ints
from geomob.errors import InputError
from geomob.geo.index import NOWHERE
from geomob.measures.pair_counts import PairCounter
from geomob.measures.people import people_table, ratio
from geomob.measures.places import Places, coordinates_of, person_of_place, rank_places
from geomob.records.table import Tracks
from geomob.territory.tessellation import Territory


class Tally(NamedTuple):
    """What one batch adds. Zones are rows of the tessellation, or NOWHERE."""

    people: pd.DataFrame  # with home_lon, home_lat and home_zone
    zones: Ints
    visits: Ints  # to each of `zones`, which has one entry for each person and zone
    pairs: Array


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
    leaves = where[1:] != where[:-1]
    leaves[tracks.offsets[1:-1] - 1] = False
    return np.flatnonzero(leaves)


def zone_pairs(tracks: Tracks, zones: Ints, zone_count: int) -> Ints:
    """Return ``origin * zone_count + destination`` for each trip from one zone to another."""
    rows = trip_rows(tracks, zones)
    origin, destination = zones[rows], zones[rows + 1]
    return (origin * zone_count + destination)[(origin != NOWHERE) & (destination != NOWHERE)]


def tally(tracks: Tracks, territory: Territory, k: int, weight: str) -> Tally:
    """Measure one batch. This is the heavy part, and is safe in any thread."""
    places = rank_places(tracks, weight)
    return tally_of(tracks, places, zones_of_places(tracks, places, territory), territory, k)


def tally_of(tracks: Tracks, places: Places, zones: Ints, territory: Territory, k: int) -> Tally:
    """Measure a batch whose places are already ranked, and their zones found."""
    homes = places.offsets[:-1]
    people = people_table(tracks, places, k)
    lon, lat = coordinates_of(places, tracks)
    people = people.assign(home_lon=lon[homes], home_lat=lat[homes], home_zone=zones[homes])

    span = len(territory) + 1
    inverse, keys = pd.factorize(person_of_place(places) * span + zones % span)
    visits = np.bincount(inverse, places.visits).astype(np.int64)
    pairs = zone_pairs(tracks, zones[places.of_row], len(territory))
    return Tally(people, keys % span, visits, pairs)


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
        np.add.at(self._visits, batch.zones, batch.visits)
        np.add.at(self._visitors, batch.zones, 1)
        self.flows.add(batch.pairs)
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
        if not people.index.is_unique:
            raise InputError(
                f"User {people.index[people.index.duplicated()][0]} is in more than one batch. "
                "Each batch must hold whole people."
            )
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
