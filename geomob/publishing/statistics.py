"""Reduce people to whole counts, to each of which anybody can add only so much.

Nothing that a person adds depends on anybody else, and every bin is fixed or follows from the
public zones. So the ``bound`` is the most that one person can move a statistic's cells, in all.
"""

from typing import NamedTuple, Self

import numpy as np
from pandas.util import hash_array

from geomob.calibration.observed import at_anchors
from geomob.calibration.signature import Sample, signature, waits_in_hours
from geomob.compiled import Floats, Ints
from geomob.digits import significant
from geomob.geo.sphere import centre_of, haversine_km
from geomob.measures.sums import Sums, sums_of
from geomob.models.mixed.tempo import week_hours
from geomob.records.calendar import zone_clocks
from geomob.records.places import rank_places
from geomob.records.table import MICROSECONDS_PER_HOUR, Tracks
from geomob.records.trips.from_visits import Trips
from geomob.territory.territory import Territory


class Statistic(NamedTuple):
    """A table of counts, the most that one person adds to it, and its per cent of epsilon."""

    meaning: str
    bound: int
    per_cent: int


STATISTICS = {
    "flows": Statistic("Trips from each zone to each other", 5, 44),
    "zones": Statistic("Visits to each zone", 8, 16),
    "visits": Statistic("People, by their number of visits", 1, 5),
    "trips": Statistic("People, by their trips between zones, rounded up or down", 1, 4),
    "rg_km": Statistic("People, by their radius of gyration in km", 1, 5),
    "s_k": Statistic("People who move, by the share of that radius in their top two zones", 1, 4),
    "locations": Statistic("People, by their number of zones", 1, 4),
    "home_share": Statistic("People, by the share of their visits in their top zone", 1, 4),
    "jump_km": Statistic("Moves between zones, by their km", 4, 5),
    "wait_hours": Statistic("Waits between visits, by their hours", 4, 4),
    "mean_wait_hours": Statistic("People, by their mean wait in hours", 1, 2),
    "hour": Statistic("Visits, by their hour of the day", 4, 2),
    "weekday": Statistic("Visits, by their day of the week from Monday", 4, 1),
}

# The bound on a person's flows is one of these, so that both totals come out right.
TRIP_STEPS = np.array([0.0, 1, 2, 3, 5, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096])

_GOLDEN = (np.sqrt(5) - 1) / 2
_DISTANCE_BINS, _SHORTEST_KM = 9, 0.05


class Bins(NamedTuple):
    """The upper limits of each histogram's bins but the last, and the zones with their clocks."""

    limits: dict[str, Floats]
    territory: Territory
    timezones: list[str]
    clock: Ints

    @classmethod
    def of(cls, territory: Territory) -> Self:
        """Distances run from the usual gap between two zones to the usual width of them all."""
        lon, lat = territory.anchors
        far = max(2 * np.median(haversine_km(*centre_of(lon, lat), lon, lat)), 2 * _SHORTEST_KM)
        near = max(far / np.sqrt(len(lon)), _SHORTEST_KM)
        waits = np.array([0.1, 0.5, 2, 6, 16, 32, 72, 168, 500])
        limits = {
            "visits": np.array([1.0, 2, 4, 8, 12, 16, 24, 32, 64, 128, 256, 512, 1024]),
            "trips": TRIP_STEPS[:-1],
            "rg_km": np.append(0, np.geomspace(near / 8, far / 2, _DISTANCE_BINS)),
            "s_k": np.array([0.03, 0.1, 0.25, 0.5, 0.75, 0.999, 1]),
            "locations": np.array([1.0, 2, 3, 4, 6, 8, 12, 20, 40]),
            "home_share": np.array([0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.999]),
            "jump_km": np.geomspace(near / 3, far, _DISTANCE_BINS),
            "wait_hours": waits,
            "mean_wait_hours": waits[1:],
            "hour": np.arange(1.0, 23, 2),
            "weekday": np.arange(6.0),
        }
        for name in ("rg_km", "jump_km"):
            limits[name] = np.array([significant(km, 2) for km in limits[name]])
        return cls(limits, territory, *zone_clocks(territory, None))

    def counts(self, name: str, values: Floats) -> Floats:
        """Count values in a histogram's bins."""
        limits = self.limits[name]
        return np.bincount(np.searchsorted(limits, values), minlength=len(limits) + 1).astype(float)


def picks(counts: Ints, most: int, repeats: bool, phases: Floats | None = None) -> Ints:
    """Pick so many of each person's rows, spread over their time, or all if they have fewer.

    With ``repeats``, everybody who has any row gets as many picks. With ``phases`` from 0 to 1,
    people with the same number of rows differ in which are picked.
    """
    taken = np.where(repeats & (counts > 0), most, np.minimum(counts, most))
    person = np.arange(len(counts)).repeat(taken)
    turn = np.arange(len(person)) - (taken.cumsum() - taken)[person]
    # Even steps would take only the outward trips of somebody who goes to and fro.
    shifts = (turn + 1) * _GOLDEN + (0 if phases is None else phases[person])
    along = (turn + shifts % 1) / taken[person]
    within = np.where(counts[person] == taken[person], turn, along * counts[person])
    return (counts.cumsum() - counts)[person] + within.astype(np.int64)


def _phases(tracks: Tracks) -> Floats:
    """Give each person a number that looks random, and follows from their own records alone."""
    rows = hash_array(hash_array(tracks.time) + hash_array(tracks.lon))
    return np.add.reduceat(rows, tracks.offsets[:-1]) / 2.0**64


def _at_steps(made: Ints, chances: Floats) -> Floats:
    """Round each person's trips to the step above or below, so that their mean is kept."""
    between = np.interp(made, TRIP_STEPS, np.arange(len(TRIP_STEPS)))
    return TRIP_STEPS[between.astype(np.int64) + (chances < between % 1)]


def _picked(name: str, sample: Sample, phases: Floats | None = None) -> Floats:
    counts = np.asarray(sample.counts, np.int64)
    return sample.values[picks(counts, STATISTICS[name].bound, True, phases)]


def movement(zoned: Tracks, bins: Bins) -> dict[str, Floats]:
    """Count the histograms that the model is matched to, for people or for agents."""
    samples = signature(zoned, rank_places(zoned), 2)
    return {name: bins.counts(name, _picked(name, own)) for name, own in samples.items()}


def reduced(tracks: Tracks, bins: Bins) -> dict[str, Sums]:
    """Count some whole people in every statistic. Each visit is placed by its own coordinates."""
    territory = bins.territory
    zones = territory.index.find(tracks.lon, tracks.lat)
    zoned, trips = at_anchors(tracks, zones, territory), Trips.between(tracks, zones)
    if not len(zoned):
        return {}
    made = np.bincount(trips.person, minlength=len(tracks))
    phases, is_inside = _phases(tracks), np.maximum.reduceat(zones, tracks.offsets[:-1]) >= 0
    kept, phases = picks(made, STATISTICS["flows"].bound, False, phases), phases[is_inside]
    visits = np.diff(zoned.offsets)
    spans = zoned.time[zoned.offsets[1:] - 1] - zoned.time[zoned.offsets[:-1]]
    rows = picks(visits, STATISTICS["hour"].bound, True, phases)
    hours = week_hours(zoned.time[rows], bins.clock[zoned.location[rows]], bins.timezones)
    values = {
        "visits": visits,
        "trips": _at_steps(made[is_inside], phases * 2**20 % 1),
        "wait_hours": _picked("wait_hours", Sample(waits_in_hours(zoned), visits - 1), phases),
        "mean_wait_hours": spans[visits > 1] / (visits[visits > 1] - 1) / MICROSECONDS_PER_HOUR,
        "hour": hours // 1 % 24,
        "weekday": hours // 24 % 7,
    }
    counts = movement(zoned, bins) | {name: bins.counts(name, own) for name, own in values.items()}
    return {name: Sums(np.arange(len(own)), own) for name, own in counts.items()} | {
        "flows": sums_of(trips.pairs(zones, len(territory))[kept]),
        "zones": sums_of(zoned.location[picks(visits, STATISTICS["zones"].bound, True, phases)]),
    }
