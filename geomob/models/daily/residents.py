"""Who the agents are: where each lives, works or studies, and how many people each stands for."""

import numpy as np
import pandas as pd

from geomob.compiled import Flags, Floats, Ints
from geomob.engine.randomness import TRAITS, WORKPLACES, dealt, stream_key, uniforms
from geomob.engine.run import Run
from geomob.engine.starts import LocationStarts
from geomob.errors import InputError, log
from geomob.geo.index import NOWHERE
from geomob.models.daily import DailyEPR
from geomob.models.daily.addresses import Addresses
from geomob.models.daily.destinations import NO_ADDRESS, draw_addresses, pull_of
from geomob.models.daily.modes.cars import appeal_by_zone, chances_of_a_car
from geomob.models.daily.modes.habits import URBANITY
from geomob.models.daily.premises import Schools, employers
from geomob.models.daily.rules import kind_shares
from geomob.models.daily.trip_costs import TripCosts, by_sea, by_time
from geomob.models.daily.week import SCHOOL_DAY, WORK_DAY, Reach, Week
from geomob.models.daily.workplaces import Commuting, filling_the_jobs, report_jobs
from geomob.modes import CAR
from geomob.region.bounds import habitat_of, kept_inside
from geomob.region.travel import sea_km_of

# In the order of the week's plans.
ROLES = pd.CategoricalDtype(["worker", "pupil", "other"])
# Most errands go to a shop or a service, where somebody works, and the rest to a home.
_ERRANDS_AT_JOBS = 0.7


class Residents:
    """A territory's people among its addresses. ``pulls`` are by purpose."""

    def __init__(self, run: Run, model: DailyEPR, week: Week) -> None:
        self._run, region, territory = run, run.region, run.territory
        costs, inputs = _costs(run, model), region.inputs
        inside, habitat = region.remembered(
            "habitat", None, lambda: habitat_of(territory, run.boundary)
        )
        self.by_zone = kept_inside(territory, territory.relevance, inside, "residents")
        if np.array_equal(territory.relevance, territory.frame.get("area_km2")):
            log.warning("Relevance is area, so each km² has one resident. See `population`.")
        self.home_zones = LocationStarts(
            territory, self.by_zone, inside, run.start_of_each, run.seed, are_dealt=True
        )
        flows = inputs.get("commuting")
        self._commuting = Commuting(flows, territory, inside, costs) if flows else None
        commuters = None
        if self._commuting and model.worker_share is None:
            commuters = self._commuting.share_of(self.by_zone.sum())
        self._shares = kind_shares(model, week, commuters)
        if not self._shares[WORK_DAY] and (self._commuting or "jobs" in inputs):
            raise InputError("With a `worker_share` of 0, `jobs` and `commuting` have no effect.")
        if self._commuting:
            self._commuting.report_misfits(self.by_zone)
            self._commuting.report_workers(self.workers_by_zone(), self.by_zone, bool(commuters))
        jobs = self._commuting.jobs if self._commuting else self._amounts("jobs", inside)
        attraction = self._amounts("attraction", inside)
        if "jobs" in inputs and "attraction" not in inputs:
            at_jobs = jobs * self.by_zone.sum() / jobs.sum()
            attraction = _ERRANDS_AT_JOBS * at_jobs + (1 - _ERRANDS_AT_JOBS) * self.by_zone
        self._masses = [jobs, self.by_zone, attraction]

        self.attraction, everybody = self._masses[-1], self.by_zone.sum()
        room = np.max([own / own.sum() for own in self._masses], axis=0) * everybody
        self._represents = np.full(len(territory), everybody / run.agents)
        if run.starts is not None:
            agents = np.bincount(self.home_zones(slice(0, run.agents)), minlength=len(territory))
            self._represents = self.by_zone / agents.clip(1)
            room = np.where(agents > 0, room.clip(1e-9), room)
        schools = inputs["schools"].inside(run.boundary) if "schools" in inputs else None
        self.addresses = region.remembered(
            "addresses",
            (room.tobytes(), model.sea_km),
            lambda: Addresses(
                habitat, room, run.boundary, run.workers, costs, region.settlement.dots, schools
            ),
        )
        self._schools = Schools(self.addresses, self.by_zone * max(self._shares[SCHOOL_DAY], 1e-9))
        self.set_reaches(week.reaches)
        self._habits = week.habits
        self._urbanity = region.remembered(
            "urbanity", self.addresses, lambda: self.addresses.urbanity(self.by_zone)
        )
        self.set_cars(model.cars_per_person)

    def _amounts(self, name: str, inside: Flags) -> Floats:
        """Return what the boundary keeps of a column of the zones, or else their residents."""
        if not (amounts := self._run.region.inputs.get(name)):
            return self.by_zone
        return kept_inside(amounts.territory, amounts.by_zone, inside, f"in '{amounts.given}'")

    def set_reaches(self, reaches: tuple[Reach, ...]) -> None:
        """Say how far people go for each purpose."""
        self.work_reach, addresses = reaches[WORK_DAY], self.addresses
        self.pulls = [
            pull_of(addresses.blocks, addresses.mass_of(mass), reach)
            for mass, reach in zip(self._masses, reaches, strict=True)
        ]

    def set_cars(self, per_person: float | None) -> None:
        """Say how many cars there are over all zones, or else take the region's or the week's."""
        if cars := self._run.region.inputs.get("cars"):
            self._cars = cars.per_person(self._run.territory.relevance, per_person)
        else:
            level = self._habits.cars_per_person if per_person is None else per_person
            self._cars = np.full(len(self.by_zone), float(level))
        self._appeal = appeal_by_zone(self._cars, self.by_zone, self._habits.cars_per_person)

    def leanings(self, residents: pd.DataFrame) -> Floats:
        """Return what each resident's home and car add to each mode's appeal."""
        urbanity = self._urbanity[residents["home"].to_numpy() // self.addresses.blocks.size]
        leaning = self._appeal[residents["home_zone"].to_numpy()]
        leaning += np.outer(urbanity, self._habits.appeal[:, URBANITY])
        leaning[~residents["has_car"].to_numpy(), CAR] = -np.inf
        return leaning

    def fill_jobs(self) -> None:
        """Have each zone draw its share of the workers, under the present reaches."""
        pull, jobs = self.pulls[WORK_DAY], self._masses[WORK_DAY]
        self.pulls[WORK_DAY], filled = filling_the_jobs(
            self.addresses, pull, self.by_zone, jobs, self._run.workers
        )
        report_jobs(self._run.territory, jobs, filled, self.workers_by_zone().sum())

    def table(self, first: int, zones: Ints, seed: int, homes: Ints | None = None) -> pd.DataFrame:
        """Draw a row for each of some consecutive agents, given their zones and any homes.

        ``home`` and ``main``, the workplace or school, are addresses. Zones are the territory's
        rows. Somebody with neither work nor school has NO_ADDRESS, which is NOWHERE.
        """
        agents = first + np.arange(len(zones))
        key = stream_key(seed, TRAITS)
        door, (lot, employer, means) = dealt(key, agents, 1), uniforms(key, agents, 3)
        homes = self.addresses.in_zones(zones, door) if homes is None else homes
        homes = self._schools.away_from(homes)
        works = self._worker_shares(zones)
        studies = self._shares[SCHOOL_DAY] * (1 - works) / max(1 - self._shares[WORK_DAY], 1e-9)
        kind = (lot >= works).astype(np.int64) + (lot >= works + studies)
        main, own = np.full(len(agents), NO_ADDRESS), kind == WORK_DAY
        found = self.workplaces(agents[own], homes[own], seed)
        main[own] = employers(self.addresses, homes[own], found, employer[own])
        own, key = kind == SCHOOL_DAY, stream_key(seed, WORKPLACES)
        blocks, pull = self.addresses.blocks, self.pulls[SCHOOL_DAY]
        found = draw_addresses(blocks, pull, key, agents[own], homes[own])
        main[own] = self._schools.nearest(homes[own], found)
        columns = {
            "role": pd.Categorical.from_codes(kind, dtype=ROLES, validate=False),
            "home": homes,
            "home_zone": zones,
            "main": main,
            "main_zone": np.where(main == NO_ADDRESS, NOWHERE, self.addresses.zone[main]),
            "has_car": means
            < chances_of_a_car(self._cars[zones], kind, works, 1 - works - studies),
            "represents": self._represents[zones],
        }
        return pd.DataFrame(
            columns, pd.RangeIndex(first, first + len(zones), name="user"), copy=False
        )

    def workplaces(self, agents: Ints, homes: Ints, seed: int) -> Ints:
        """Draw an address in the block where each of some workers has a job."""
        theirs = stream_key(seed, WORKPLACES), agents, homes
        if self._commuting:
            return self._commuting.workplaces(self.addresses, self.work_reach, *theirs)
        return draw_addresses(self.addresses.blocks, self.pulls[WORK_DAY], *theirs)

    def workers_by_zone(self) -> Floats:
        """Return how many of each zone's residents have a workplace."""
        return self.by_zone * self._worker_shares(np.arange(len(self.by_zone)))

    def _worker_shares(self, zones: Ints) -> Floats:
        """A table of commuting says which zones have more workers than others."""
        if self._commuting is None:
            return np.full(len(zones), self._shares[WORK_DAY])
        workers, everybody = self._commuting.workers, self.by_zone.sum()
        employed = workers[zones] / workers.sum() * self._shares[WORK_DAY] * everybody
        return (employed / self.by_zone[zones].clip(1e-300)).clip(max=1)


def _costs(run: Run, model: DailyEPR) -> TripCosts:
    travel = run.region.travel
    sea_km = sea_km_of(model.sea_km, travel)
    if not (travel and travel.times_the_car):
        return by_sea(sea_km)
    return run.region.remembered(
        "costs", None, lambda: by_time(run.territory, [travel.minutes(run.workers, for_doors=True)])
    )
