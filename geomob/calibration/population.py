"""All that ``compare`` keeps of a population, which it reads once, a batch at a time."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from geomob.calibration.observed import count_moves, home_rows, in_zones
from geomob.calibration.signature import Sample, signature, waits_in_hours
from geomob.compiled import Floats, Ints
from geomob.engine.model import Model
from geomob.errors import InputError, log
from geomob.measures.people.classes import kinds_of, returner_chance
from geomob.measures.people.profiles import RankedPeople
from geomob.measures.population.totals import zone_pairs
from geomob.measures.sums import Sums, add_sums, sums_of
from geomob.records.batches import Batches
from geomob.records.places import Places, rank_places
from geomob.records.table import Tracks
from geomob.territory.tessellation import Territory


class Measuring(NamedTuple):
    """How every population of a comparison is measured."""

    territory: Territory
    k: int
    method: str
    weight: str
    workers: int | None


@dataclass(frozen=True)
class Population:
    """Observed people or agents. Zones are rows of the territory."""

    samples: dict[str, Sample]
    people: pd.DataFrame  # those seen in a zone: their visits there, first_zone and home_zone
    visits: Floats  # by zone
    flows: Sums
    classes: dict[str, float]
    recorded_visits: int
    recorded_moves: int
    was_moved: bool  # whether the zones moved or dropped any visit

    @cached_property
    def distributions(self) -> dict[str, Floats]:
        """The sorted values of each measure."""
        homes = np.bincount(self.people["home_zone"]).astype(np.float64)
        values = {name: sample.values for name, sample in self.samples.items()}
        values["visits_per_location"] = self.visits[self.visits > 0]
        values["homes_per_location"] = homes[homes > 0]
        return {name: np.sort(own) for name, own in values.items()}

    def starts(self, model: Model) -> Ints:
        """Return the zone where each person's agent starts, were the model true of them.

        Only some models take their start for home. Others drift to a heaviest location, so starting
        them there would make them drift twice, and even a true model would score badly.
        """
        return self.people["home_zone" if model.starts_at_home else "first_zone"].to_numpy()


def population_of(batches: Batches, how: Measuring, *, at_anchors: bool) -> Population:
    """Measure people where they were, or else with each visit moved to its zone's anchor."""
    parts = list(batches.map(partial(_measure, how=how, at_anchors=at_anchors), how.workers))
    visits = add_sums(part.visits for part in parts)
    people = pd.concat([part.people for part in parts], ignore_index=True)
    return Population(
        samples={
            name: Sample(*map(np.concatenate, zip(*(p.samples[name] for p in parts), strict=True)))
            for name in parts[0].samples
        },
        people=people,
        visits=np.bincount(visits.keys, visits.amounts, len(how.territory)).astype(np.float64),
        flows=add_sums(part.flows for part in parts),
        classes=_classes([part.places for part in parts], how) if len(people) else {},
        recorded_visits=sum(part.recorded_visits for part in parts),
        recorded_moves=sum(part.recorded_moves for part in parts),
        was_moved=any(part.was_moved for part in parts),
    )


class _Part(NamedTuple):
    """One batch's share of a ``Population``."""

    samples: dict[str, Sample]
    people: pd.DataFrame
    visits: Sums
    flows: Sums
    places: Places
    recorded_visits: int
    recorded_moves: int
    was_moved: bool


def _measure(recorded: Tracks, how: Measuring, at_anchors: bool) -> _Part:
    zoned = in_zones(recorded, how.territory)
    zones = rank_places(zoned, how.weight, locate=at_anchors)
    tracks, places = (zoned, zones) if at_anchors else (recorded, rank_places(recorded, how.weight))
    waits = Sample(waits_in_hours(tracks), np.diff(tracks.offsets) - 1)
    people = {
        "visits": np.diff(zoned.offsets),
        "first_zone": zoned.location[zoned.offsets[:-1]],
        "home_zone": home_rows(zoned, zones),
    }
    return _Part(
        samples=signature(tracks, places, how.k) | {"wait_hours": waits},
        people=pd.DataFrame(people),
        visits=sums_of(zoned.location),
        flows=sums_of(zone_pairs(zoned, zoned.location, len(how.territory))),
        places=places.without_rows(),
        recorded_visits=len(recorded.time),
        recorded_moves=count_moves(recorded),
        was_moved=not np.array_equal(zoned.lon, recorded.lon),
    )


def _classes(ranked: list[Places], how: Measuring) -> dict[str, float]:
    """One population that cannot be classed should not cost the others their scores."""
    people = RankedPeople(ranked)
    try:
        kinds = pd.Series(kinds_of(returner_chance(people.s_k(how.k), how.method))).dropna()
    except InputError as error:
        log.warning(f"The classes' rows are left blank. {error}")
        return {"returner_share": np.nan, "balance_k": np.nan}
    balance_k = people.balance_k(how.method)
    if balance_k is None:
        log.warning(f"balance_k is left blank: by {how.method}, returners are half at no k.")
    return {"returner_share": (kinds == "returner").mean(), "balance_k": balance_k or np.nan}
