"""All that ``compare`` keeps of a population, which it reads once, a batch at a time."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from geomob.calibration.comparing.laws import law_entries
from geomob.calibration.observed import count_moves, home_rows, in_zones
from geomob.calibration.signature import Sample, signature, waits_in_hours
from geomob.compiled import Flags, Floats, Ints
from geomob.engine.model import Model
from geomob.errors import InputError, log
from geomob.geo.sphere import haversine_km
from geomob.measures.laws.entries import Entries, in_bins, on_log_steps
from geomob.measures.people.classes import returner_chance
from geomob.measures.people.profiles import RankedPeople, ratio
from geomob.measures.resampling import Dealer, Draws, by_group, entries_of, ungrouped
from geomob.measures.sums import Sums, add_sums, sums_of
from geomob.records.batches import Batches
from geomob.records.places import Places, rank_places
from geomob.records.table import Tracks, check_visits
from geomob.records.trips.from_visits import Trips
from geomob.territory.territory import Territory


class Measuring(NamedTuple):
    """How every population of a comparison is measured."""

    territory: Territory
    k: int
    method: str
    weight: str
    timezone: str | None
    seed: int
    workers: int | None


@dataclass(frozen=True)
class Population:
    """Observed people or agents. Zones are rows of the territory."""

    samples: dict[str, Sample]
    people: pd.DataFrame  # those seen in a zone: their visits there, first_zone and home_zone
    measured: int  # the people behind the samples and the laws
    visits: Floats  # by zone
    visitors: Floats  # distinct people, by zone
    by_zone: dict[str, Sums]  # visits, homes and flows, by group of people
    laws: dict[str, Sums]  # by group too
    classes: dict[str, Floats]  # for everybody, and then for each resample
    period: tuple[int, int]
    recorded_visits: int
    recorded_moves: int
    moved_km: float  # the furthest that a visit was moved to a place, or infinity among polygons

    @cached_property
    def distributions(self) -> dict[str, Floats]:
        """The sorted values of each measure."""
        homes = np.bincount(self.people["home_zone"]).astype(np.float64)
        values = {name: sample.values for name, sample in self.samples.items()}
        values["visits_per_location"] = self.visits[self.visits > 0]
        values["homes_per_location"] = homes[homes > 0]
        return {name: np.sort(own) for name, own in values.items()}

    def stepped_samples(self) -> dict[str, Sums]:
        """Total by group and logarithmic step the measures of which a person may have many values.

        A location's visits count as those of the group that makes most of them.
        """
        group, zone, visits = entries_of(self.by_zone["visits"])
        main = pd.Series(visits).groupby(zone).idxmax().to_numpy(np.int64)
        found = {"visits_per_location": on_log_steps(group[main], self.visits[zone[main]])}
        for name in ("jump_km", "wait_hours"):
            found[name] = on_log_steps(self.samples[name].person, self.samples[name].values)
        return {name: by_group(entries) for name, entries in found.items()}

    def starts(self, model: Model) -> Ints:
        """Return the zone where each person's agent starts, were the model true of them.

        Only some models take their start for home. Others drift to a heaviest location, so starting
        them there would make them drift twice, and even a true model would score badly.
        """
        return self.people["home_zone" if model.starts_at_home else "first_zone"].to_numpy()


def population_of(batches: Batches, how: Measuring, *, within_km: float = np.inf) -> Population:
    """Measure people with each visit moved to its zone's anchor, if that lies ``within_km``.

    At 0, they are measured where they were, even outside the zones.
    """
    parts: list[_Part] = []
    by_zone, laws = Dealer(), Dealer()
    for part in batches.map(partial(_measure, how=how, within_km=within_km), how.workers):
        by_zone.add(part.by_zone, len(part.people))
        laws.add(part.laws, len(part.places.offsets) - 1)
        parts.append(part._replace(by_zone={}, laws={}))
    times = [time for part in parts for time in part.period] or [0]
    return Population(
        samples={
            name: Sample(*map(np.concatenate, zip(*(p.samples[name] for p in parts), strict=True)))
            for name in parts[0].samples
        },
        people=pd.concat([part.people for part in parts], ignore_index=True),
        measured=laws.people,
        visits=in_bins(ungrouped(by_zone.totals["visits"]), len(how.territory)),
        visitors=in_bins(add_sums(part.visitors for part in parts), len(how.territory)),
        by_zone=by_zone.totals,
        laws=laws.totals,
        classes=_classes([part.places for part in parts], how) if by_zone.people else {},
        period=(min(times), max(times)),
        recorded_visits=sum(part.recorded_visits for part in parts),
        recorded_moves=sum(part.recorded_moves for part in parts),
        moved_km=max(part.moved_km for part in parts),
    )


class _Part(NamedTuple):
    """One batch's share of a ``Population``."""

    samples: dict[str, Sample]
    people: pd.DataFrame
    visitors: Sums
    by_zone: dict[str, Entries]
    laws: dict[str, Entries]
    places: Places
    period: tuple[int, ...]
    recorded_visits: int
    recorded_moves: int
    moved_km: float


def _measure(recorded: Tracks, how: Measuring, within_km: float) -> _Part:
    zoned = in_zones(recorded, how.territory)
    if how.territory.is_points:
        moved_km = haversine_km(recorded.lon, recorded.lat, zoned.lon, zoned.lat)
    else:
        moved_km = np.array([0 if np.array_equal(zoned.lon, recorded.lon) else np.inf])
    tracks = _moved(recorded, zoned, moved_km <= within_km) if within_km else recorded
    zones = rank_places(zoned, how.weight, locate=tracks is zoned)
    places = zones if tracks is zoned else rank_places(tracks, how.weight)
    waits = Sample(waits_in_hours(tracks), np.diff(tracks.offsets) - 1)
    people = {
        "visits": np.diff(zoned.offsets),
        "first_zone": zoned.location[zoned.offsets[:-1]],
        "home_zone": home_rows(zoned, zones),
    }
    trips = Trips.moves(zoned)
    by_zone = {
        "visits": Entries(zoned.person, zoned.location),
        "homes": Entries(np.arange(len(zoned)), people["home_zone"]),
        "flows": Entries(trips.person, trips.pairs(zoned.location, len(how.territory))),
    }
    by_visits = places if how.weight == "visits" else rank_places(tracks)
    return _Part(
        samples=signature(tracks, places, how.k) | {"wait_hours": waits},
        people=pd.DataFrame(people),
        visitors=sums_of(zoned.location[zones.first_row]),
        by_zone=by_zone,
        laws=law_entries(tracks, by_visits, how.timezone),
        places=places.without_rows(),
        period=tracks.period() if len(tracks) else (),
        recorded_visits=len(recorded.time),
        recorded_moves=count_moves(recorded),
        moved_km=float(moved_km.max(initial=0)),
    )


def _moved(recorded: Tracks, zoned: Tracks, is_near: Flags) -> Tracks:
    """Leave a visit that is far from every place where it was, or a wild jump would be hidden."""
    if is_near.all():
        return zoned
    visits = zoned.frame.assign(
        location=np.where(is_near, zoned.location, -1 - pd.factorize(recorded.location)[0]),
        lon=np.where(is_near, zoned.lon, recorded.lon),
        lat=np.where(is_near, zoned.lat, recorded.lat),
    )
    return check_visits(visits)


def _classes(ranked: list[Places], how: Measuring) -> dict[str, Floats]:
    """One population that cannot be classed should not cost the others their scores.

    The SVM and EM learn their split once, from everybody, and the resamples keep it.
    """
    people = RankedPeople(ranked)
    draws = Draws.with_replacement(len(people.rg_km), how.seed)

    def returner_share(k: int) -> Floats:
        chance = returner_chance(people.s_k(k), how.method)
        movers = np.flatnonzero(~np.isnan(chance))
        explorers, returners = draws.counts(movers, (chance[movers] > 0.5).astype(np.int64), 2).T
        return ratio(returners, explorers + returners)

    balance_k = np.full(len(draws.times), np.nan)
    try:
        share = returner_share(how.k)
    except InputError as error:
        log.warning(f"The classes' rows are left blank. {error}")
        return {"returner_share": balance_k, "balance_k": balance_k}
    for k in people.ks:
        with suppress(InputError):
            balance_k[np.isnan(balance_k) & (returner_share(k) >= 0.5)] = k
        if not np.isnan(balance_k[~np.isnan(share)]).any():
            break
    if np.isnan(balance_k[0]):
        log.warning(f"balance_k is left blank: by {how.method}, returners are half at no k.")
    return {"returner_share": share, "balance_k": balance_k}
