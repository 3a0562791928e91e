"""Totals over a population that arrives a batch of whole people at a time."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from geomob.compiled import Array, Floats, Ints, kernel
from geomob.errors import InputError
from geomob.geo.index import NOWHERE
from geomob.measures.people.profiles import people_table, ratio
from geomob.measures.sums import Sums, add_sums, sums_of
from geomob.measures.weighting import represented
from geomob.records.batches import Batches, Result
from geomob.records.places import Places, coordinates_of, home_places, rank_places
from geomob.records.table import Tracks
from geomob.records.trips.from_visits import Trips
from geomob.territory.relevance import report_outside
from geomob.territory.territory import Territory


class Tally(NamedTuple):
    """What one batch adds. Zones are rows of the tessellation, with one more for outside."""

    people: pd.DataFrame  # with home_lon, home_lat and home_zone, which may be NOWHERE
    visits: Sums  # by zone
    visitors: Sums


def _zones_of_places(tracks: Tracks, places: Places, territory: Territory) -> Ints:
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
    return Zoned.of(tracks, territory).zone_of_visit()


class Zoned(NamedTuple):
    """A batch whose places are ranked and in their zones: the start of every total."""

    tracks: Tracks
    places: Places
    zone_of_place: Ints
    zone_count: int

    @classmethod
    def of(
        cls, tracks: Tracks, territory: Territory, weight: str = "visits", is_own: bool = False
    ) -> Self:
        """Rank and place a batch. This is the heavy part, and is safe in any thread.

        The visits' ``zone`` is believed only if the territory ``is_own``: they were made in it.
        """
        places = rank_places(tracks, weight)
        if is_own and "zone" in tracks.frame:
            zones = territory.rows_of(tracks.frame["zone"].array.take(places.first_row))
        else:
            zones = _zones_of_places(tracks, places, territory)
        return cls(tracks, places, zones, len(territory))

    def zone_of_visit(self) -> Ints:
        """Return the zone of each visit."""
        return self.zone_of_place.take(self.places.of_row)

    def flows(self) -> Sums:
        """Count the trips between zones, under the keys ``origin * zone_count + destination``."""
        zones = self.zone_of_visit()
        trips = Trips.between(self.tracks, zones)
        return sums_of(trips.pairs(zones, self.zone_count), trips.represents)


def map_in_zones(
    batches: Batches, territory: Territory, work: Callable[[Zoned], Result]
) -> Iterator[Result]:
    """Work on each batch in its zones. At the end, report visits in none, and refuse if all are."""

    def placed(tracks: Tracks) -> tuple[Result, int]:
        batch = Zoned.of(tracks, territory)
        return work(batch), int(batch.places.visits[batch.zone_of_place != NOWHERE].sum())

    inside = visits = 0
    for tracks, (result, own_inside) in batches.with_results(placed):
        inside, visits = inside + own_inside, visits + len(tracks.time)
        yield result
    if not visits:
        raise InputError("There are no visits.")
    report_outside(inside, visits, "visits")


def tally(batch: Zoned, k: int) -> Tally:
    """Profile a batch's people, and count its visits and visitors."""
    tracks, places, zones, zone_count = batch
    homes = home_places(tracks, places)
    people = people_table(tracks, places, k)
    lon, lat = coordinates_of(places, tracks, homes)
    people = people.assign(home_lon=lon, home_lat=lat, home_zone=zones[homes])

    visits, visitors = np.zeros((2, zone_count + 1))
    last_seen = np.zeros(zone_count + 1, np.int64)
    _count_by_zone(
        places.offsets, zones, places.visits, tracks.weights, visits, visitors, last_seen
    )
    used = np.flatnonzero(last_seen)
    return Tally(people, Sums(used, visits[used]), Sums(used, visitors[used]))


@kernel
def _count_by_zone(
    offsets: Ints,
    zones: Ints,
    counts: Ints,
    weights: Floats,
    visits: Floats,
    visitors: Floats,
    last_seen: Ints,
) -> None:
    for person in range(1, len(offsets)):
        for place in range(offsets[person - 1], offsets[person]):
            zone = zones[place]
            visits[zone] += weights[person - 1] * counts[place]
            visitors[zone] += weights[person - 1] * (last_seen[zone] != person)
            last_seen[zone] = person


def add_tallies(tallies: Iterable[Tally]) -> Tally:
    """Add up the tallies of consecutive batches."""
    people, visits, visitors = zip(*tallies, strict=True)
    return Tally(pd.concat(people), add_sums(visits), add_sums(visitors))


class Totals:
    """Visits and visitors by zone, and everybody's profile."""

    def __init__(self, territory: Territory) -> None:
        self.territory = territory
        # The last entry gathers what lies outside every zone.
        self._visits = np.zeros(len(territory) + 1)
        self._visitors = np.zeros(len(territory) + 1)
        self._people: list[pd.DataFrame] = []

    def add(self, batch: Tally) -> None:
        """Add a batch."""
        self._visits[batch.visits.keys] += batch.visits.amounts
        self._visitors[batch.visitors.keys] += batch.visitors.amounts
        self._people.append(batch.people)

    @property
    def share_outside(self) -> float:
        """The share of the visits that lie in no zone."""
        return float(self._visits[NOWHERE] / (self._visits.sum() or 1))

    def require_overlap(self) -> None:
        """Refuse visits that all miss the zones."""
        if self.share_outside == 1:
            self.report_outside()

    def report_outside(self) -> None:
        """Say how many visits lie in no zone, and refuse if all do."""
        report_outside(self._visits[:NOWHERE].sum(), self._visits.sum(), "visits")

    def people(self) -> pd.DataFrame:
        """Return everybody's profile."""
        self._people = [pd.concat(self._people)]
        return self._people[0]

    def by_zone(self, people: pd.DataFrame) -> pd.DataFrame:
        """Return each zone's visits, visitors, homes, and its residents' returner share."""
        weights, kind = represented(people), people["kind"]

        def homes(counts: pd.Series) -> Array:
            return np.bincount(people["home_zone"] + 1, counts, len(self._visits))[1:]

        totals = {"visits": self._visits[:-1], "visitors": self._visitors[:-1]}
        table = pd.DataFrame(totals | {"homes": homes(weights)}, self.territory.ids)
        share = ratio(homes(weights * (kind == "returner")), homes(weights * kind.notna()))
        return table.astype(weights.dtype).assign(returner_share=share)
