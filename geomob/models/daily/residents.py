"""Who the agents are: where each lives, works or studies, and how many people each stands for."""

import numpy as np
import pandas as pd

from geomob.compiled import Flags, Floats, Ints
from geomob.engine.randomness import TRAITS, WORKPLACES, stream_key, uniforms
from geomob.engine.run import Run
from geomob.engine.starts import LocationStarts
from geomob.errors import InputError, counted, listing, log
from geomob.models.daily import DailyEPR
from geomob.models.daily.addresses import Addresses
from geomob.models.daily.day_loop import People
from geomob.models.daily.destinations import NO_ADDRESS, draw_addresses, pull_of
from geomob.models.daily.rules import kind_shares
from geomob.models.daily.trip_costs import TripCosts
from geomob.models.daily.week import SCHOOL_DAY, WORK_DAY, Reach, Week
from geomob.models.daily.workplaces import Commuting, filling_the_jobs, report_jobs
from geomob.region.bounds import habitat_of, kept_inside
from geomob.territory.territory import Territory, check_relevance


class Residents:
    """A territory's people among its addresses. ``pulls`` are by purpose."""

    def __init__(self, run: Run, model: DailyEPR, week: Week, costs: TripCosts) -> None:
        self._run, territory = run, run.territory
        inside, habitat = habitat_of(territory, run.boundary)
        self.by_zone = kept_inside(territory, territory.relevance, inside, "residents")
        if np.array_equal(territory.relevance, territory.frame.get("area_km2")):
            log.warning("Relevance is area, so each km² has one resident. See `population`.")
        self.home_zones = LocationStarts(
            territory, self.by_zone, inside, run.start_of_each, run.seed
        )
        if run.commuting is not None and run.jobs is not None:
            raise InputError("`commuting` says where the jobs are. Leave out `jobs`.")
        self._commuting = (
            None if run.commuting is None else Commuting(run.commuting, territory, inside, costs)
        )
        commuters = None
        if self._commuting and model.worker_share is None:
            commuters = self._commuting.share_of(self.by_zone.sum())
        self._shares = kind_shares(model, week, commuters)
        if not self._shares[WORK_DAY] and (self._commuting or run.jobs is not None):
            raise InputError("With a `worker_share` of 0, `jobs` and `commuting` have no effect.")
        if self._commuting:
            self._commuting.report_misfits(self.by_zone)
            self._commuting.report_workers(self.workers_by_zone(), self.by_zone, bool(commuters))
        jobs = self._commuting.jobs if self._commuting else self._amounts("jobs", run.jobs, inside)
        self._masses = [jobs, self.by_zone, self._amounts("attraction", run.attraction, inside)]

        self.attraction, everybody = self._masses[-1], self.by_zone.sum()
        room = np.max([own / own.sum() for own in self._masses], axis=0) * everybody
        self.represents = np.full(len(territory), everybody / run.agents)
        if run.starts is not None:
            agents = np.bincount(self.home_zones(slice(0, run.agents)), minlength=len(territory))
            self.represents = self.by_zone / agents.clip(1)
            room = np.where(agents > 0, room.clip(1e-9), room)
        self.addresses = Addresses(habitat, room, run.boundary, run.workers, costs)
        self.set_reaches(week.reaches)

    def _amounts(self, option: str, name: str | None, inside: Flags) -> Floats:
        """Return what the boundary keeps of a column of the zones, or else their residents."""
        if name is None:
            return self.by_zone
        territory = self._run.territory
        return kept_inside(territory, _column(territory, option, name), inside, f"in '{name}'")

    def set_reaches(self, reaches: tuple[Reach, ...]) -> None:
        """Say how far people go for each purpose."""
        self.work_reach, addresses = reaches[WORK_DAY], self.addresses
        self.pulls = [
            pull_of(addresses.blocks, addresses.mass_of(mass), reach)
            for mass, reach in zip(self._masses, reaches, strict=True)
        ]

    def fill_jobs(self) -> None:
        """Have each zone draw its share of the workers, under the present reaches."""
        pull, jobs = self.pulls[WORK_DAY], self._masses[WORK_DAY]
        self.pulls[WORK_DAY], filled = filling_the_jobs(
            self.addresses, pull, self.by_zone, jobs, self._run.workers
        )
        report_jobs(self._run.territory, jobs, filled, self.workers_by_zone().sum())

    def people(self, first: int, zones: Ints, clocks: Ints, seed: int) -> People:
        """Draw the homes, kinds and main places of consecutive agents who live in some zones."""
        agents = first + np.arange(len(zones))
        door, lot = uniforms(stream_key(seed, TRAITS), agents, 2)
        homes, works = self.addresses.in_zones(zones, door), self._worker_shares(zones)
        studies = self._shares[SCHOOL_DAY] * (1 - works) / max(1 - self._shares[WORK_DAY], 1e-9)
        kind = (lot >= works).astype(np.int64) + (lot >= works + studies)
        main, key = np.full(len(agents), NO_ADDRESS), stream_key(seed, WORKPLACES)
        for plan in (WORK_DAY, SCHOOL_DAY):
            theirs = key, agents[kind == plan], homes[kind == plan]
            if plan == WORK_DAY and self._commuting:
                found = self._commuting.workplaces(self.addresses, self.work_reach, *theirs)
            else:
                found = draw_addresses(self.addresses.blocks, self.pulls[plan], *theirs)
            main[kind == plan] = found
        return People(first, kind, homes, main, clocks)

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


def _column(territory: Territory, option: str, name: str) -> Floats:
    found = [own for own in territory.frame if str(own).casefold() == str(name).casefold()]
    if not found:
        numeric = territory.frame.select_dtypes("number").columns
        raise InputError(
            f"The zones have no column '{name}' for `{option}`. Numeric: {listing(numeric)}."
        )
    column = territory.frame[name if name in found else found[0]]
    if pd.api.types.is_numeric_dtype(column) and column.hasnans:
        log.warning(
            f"Took '{name}' as 0 in {counted(column.isna().sum(), 'zone')} with none given."
        )
        column = column.fillna(0)
    check_relevance(column, option=option)
    return column.to_numpy(np.float64)
