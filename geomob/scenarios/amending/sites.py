"""Staff new sites with workers: by distance against the jobs near them, or from certain zones.

A site is a point, whose jobs at any time are those of all the changes that put some there. Its
staff is cut into *teams*, one for each step in that number, so a job that goes on keeps its worker.
"""

from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from geomob.compiled import Flags, Floats, Ints
from geomob.errors import InputError
from geomob.models.daily.destinations import total_pulls
from geomob.models.daily.residents import Residents
from geomob.models.daily.week import WORK_DAY
from geomob.scenarios.amending.addresses import Added
from geomob.scenarios.kinds.kind import Site
from geomob.scenarios.scenario import naming
from geomob.scenarios.timing import Span
from geomob.scenarios.zones import zones_picked
from geomob.territory.territory import Territory

NO_TEAM = -1

_TRIAL_WORKERS, _LARGEST_SHARE = 100_000, 0.5
_MOST_ROUNDS, _TOLERANCE = 1000, 1e-6
# The workers of some zones are counted in trials, until so many are found: to within 2%.
_ENOUGH_FOUND, _MOST_TRIALS, _ROUGHLY_ALL = 2500, 40, 1.05


class _Team(NamedTuple):
    site: int
    size: float
    works: Flags
    leaves: tuple[int, ...]  # the zones that its jobs move from, if they do


class Workers(NamedTuple):
    """Some workers' homes, and the zones of their usual jobs."""

    homes: Ints
    zones: Ints


class Sites:
    """New workplaces, whose teams each have the pull that draws as many workers as it has jobs.

    By team, ``site`` is a row of ``addresses``, and ``works`` says between which moments it does.
    """

    def __init__(
        self, spans: list[Span], moments: Ints, territory: Territory, residents: Residents
    ) -> None:
        self._residents = residents
        jobs: dict[tuple[tuple[float, float, int], tuple[int, ...]], Floats] = {}
        for span in spans:
            if site := span.change.site:
                key = site.point_in(span.part, territory), _zones_left(site, span, territory)
                own = jobs.setdefault(key, np.zeros(len(moments) + 1))
                own[1:] += site.jobs * span.holds_after(moments)
        keys = sorted(jobs, key=lambda key: ((jobs[key] > 0).argmax(), key))
        points = list(dict.fromkeys(point for point, _ in keys))
        lon, lat, zone = np.reshape(points, (-1, 3)).T
        anywhere = np.ones(len(territory), np.bool_)
        self.addresses = Added.at(lon, lat, zone.astype(np.int64), residents.addresses, anywhere)

        teams = [own for key in keys for own in _teams(points.index(key[0]), jobs[key], key[1])]
        # Teams hire in the order in which they open, so a later one alters no earlier one.
        teams.sort(key=lambda team: (team.works.argmax(), not team.leaves))
        self._teams, self.site = teams, np.array([team.site for team in teams], np.int64)
        self.works = np.array([team.works for team in teams], bool).reshape(-1, len(moments) + 1)
        intakes = groupby(
            range(len(teams)),
            lambda row: -1 - row if teams[row].leaves else teams[row].works.argmax(),
        )
        self._intakes = [np.array([*rows]) for _, rows in intakes]
        self._weights = np.zeros(len(teams))
        if teams:
            self._fit()

    def teams_of(self, workers: Workers, shares: Floats) -> Ints:
        """Return the team that each of some workers would join, by numbers in [0, 1)."""
        passed = (np.cumsum(self._chances(workers), axis=0) <= shares).sum(axis=0)
        return np.where(passed < len(self.site), passed, NO_TEAM)

    def _chances(self, workers: Workers) -> Floats:
        """Return each worker's chance of each team. One that is not yet fitted takes nobody."""
        odds, free = self._odds(workers), np.ones(len(workers.homes))
        chances = np.empty_like(odds)
        for intake in self._intakes:
            chances[intake] = free * self._hired(intake, odds[intake])
            free = free - chances[intake].sum(axis=0)
        return chances

    def _hired(self, intake: Ints, odds: Floats) -> Floats:
        weighted = odds * self._weights[intake, None]
        return weighted if self._teams[intake[0]].leaves else weighted / (1 + weighted.sum(axis=0))

    def _fit(self) -> None:
        """Find the weights that fill the teams, or else refuse them."""
        workers = self._residents.workers_by_zone().sum()
        if (
            new := sum(own.size for own in self._teams if not own.leaves)
        ) > _LARGEST_SHARE * workers:
            raise InputError(
                f"The scenario's new sites have {new:,.0f} jobs, and can take at most half "
                f"of the zones' {workers:,.0f} workers. Is the relevance their population?"
            )
        for intake in self._intakes:
            if self._teams[intake[0]].leaves:
                self._fit_move(intake[0], workers)
            else:
                self._fit_new(intake, np.array([self._teams[row].size for row in intake]) / workers)

    def _fit_new(self, intake: Ints, wanted: Floats) -> None:
        trial = self._trial(0)
        odds, free = self._odds(trial)[intake], 1 - self._chances(trial).sum(axis=0)
        self._weights[intake] = wanted
        for _ in range(_MOST_ROUNDS):
            shortfall = wanted / (free * self._hired(intake, odds)).mean(axis=1).clip(1e-30)
            if np.allclose(shortfall, 1, rtol=0, atol=_TOLERANCE):
                break
            self._weights[intake] = (self._weights[intake] * shortfall).clip(max=1e250)
        if shortfall.max() > 1.01:
            raise InputError(
                "Too few workers have a route to the scenario's new site to fill its jobs."
            )

    def _fit_move(self, row: int, workers: float) -> None:
        team, found, tried = self._teams[row], 0.0, 0
        while found < _ENOUGH_FOUND and tried < _MOST_TRIALS:
            trial = self._trial(tried)
            trial = Workers(*(own[np.isin(trial.zones, team.leaves)] for own in trial))
            found += self._odds(trial)[row] @ (1 - self._chances(trial).sum(axis=0))
            tried += 1
        there = workers * found / (tried * _TRIAL_WORKERS)
        if team.size > _ROUGHLY_ALL * there:
            raise InputError(
                f"The scenario moves {team.size:,.0f} jobs from zones in which only about "
                f"{there:,.0f} of the residents work, and have a route to the site. Move fewer, or "
                "say where people work with `jobs`."
            )
        self._weights[row] = min(team.size / there, 1)

    def _trial(self, turn: int) -> Workers:
        """Return typical workers, the same whatever the run's seed."""
        residents = self._residents
        homes = residents.addresses.spread_by(residents.workers_by_zone(), _TRIAL_WORKERS, turn)
        if not any(team.leaves for team in self._teams):
            return Workers(homes, np.full(len(homes), NO_TEAM))
        agents = turn * len(homes) + np.arange(len(homes))
        return Workers(homes, residents.addresses.zone[residents.workplaces(agents, homes, 0)])

    def _odds(self, workers: Workers) -> Floats:
        """Return each team's pull on each worker, as a multiple of that of all other jobs.

        For jobs that move, it is 1 for those who may go with them, and else 0.
        """
        residents, addresses, homes = self._residents, self._residents.addresses, workers.homes
        sites = self.addresses
        km = addresses.felt_km(homes, sites.vectors[:, None], sites.group[:, None])
        others = total_pulls(addresses.blocks, residents.pulls[WORK_DAY], homes)
        pulls = residents.work_reach.at(km, addresses.remoteness(homes)) * np.isfinite(km)
        # With no other job in reach the odds are endless, but must not overflow with a weight.
        odds = (pulls / others.clip(1e-250)).clip(max=1e50)[self.site]
        for row, team in enumerate(self._teams):
            if team.leaves:
                odds[row] = np.isin(workers.zones, team.leaves) & np.isfinite(km[team.site])
        return odds


def _zones_left(site: Site, span: Span, territory: Territory) -> tuple[int, ...]:
    if site.from_zones is None:
        return ()
    with naming(span.number, span.change.kind):
        return tuple(np.flatnonzero(zones_picked(territory, site.from_zones, None)).tolist())


def _teams(site: int, jobs: Floats, leaves: tuple[int, ...]) -> list[_Team]:
    """Cut a site's jobs over time into layers."""
    jobs = jobs.round(3)  # The order of adding them must not matter.
    steps = np.unique(jobs)
    return [_Team(site, high - low, jobs >= high, leaves) for low, high in pairwise(steps)]
