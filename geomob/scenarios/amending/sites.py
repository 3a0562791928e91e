"""Staff new sites with workers, who are drawn by distance against the jobs that they have near.

A site is a point, whose jobs at any time are those of all the changes that put some there. Its
staff is cut into *teams*, one for each step in that number, so a job that goes on keeps its worker.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from geomob.compiled import Flags, Floats, Ints
from geomob.errors import InputError
from geomob.geo.sphere import unit_vectors
from geomob.models.daily.destinations import total_pulls
from geomob.models.daily.residents import Residents
from geomob.models.daily.week import WORK_DAY
from geomob.scenarios.kinds.kind import Site
from geomob.scenarios.placing import Span
from geomob.territory.territory import Territory

NO_TEAM = -1

_TRIAL_WORKERS, _LARGEST_SHARE = 100_000, 0.5
_MOST_ROUNDS, _TOLERANCE = 1000, 1e-6


class _Team(NamedTuple):
    site: int
    size: float
    works: Flags


class Sites:
    """New workplaces, whose teams each have the pull that draws as many workers as it has jobs.

    ``lon``, ``lat``, ``zone``, ``vectors``, ``stand_in`` and ``group`` are by site, as in a
    ``Setting``. By team, ``site`` is its number, and ``works`` says between which moments it does.
    """

    def __init__(
        self, spans: list[Span], moments: Ints, territory: Territory, residents: Residents
    ) -> None:
        self._residents, addresses = residents, residents.addresses
        jobs: dict[tuple[float, float, int], Floats] = {}
        for span in spans:
            if site := span.change.site:
                own = jobs.setdefault(_point_of(site, span, territory), np.zeros(len(moments) + 1))
                own[1:] += site.jobs * ((span.start <= moments) & (moments < span.end))
        points = sorted(jobs, key=lambda point: ((jobs[point] > 0).argmax(), point))
        self.lon, self.lat, zone = np.reshape(points, (-1, 3)).T
        self.zone, self.vectors = zone.astype(np.int64), unit_vectors(self.lon, self.lat)
        nearest = [(addresses.blocks.vectors @ vector).argmax() for vector in self.vectors]
        self.stand_in = np.array(nearest, np.int64)
        are_timed = addresses.blocks.costs.are_timed
        self.group = self.zone if are_timed else addresses.group_of(self.stand_in)

        teams = [team for site, point in enumerate(points) for team in _teams(site, jobs[point])]
        teams.sort(key=lambda team: team.works.argmax())
        self.site = np.array([team.site for team in teams], np.int64)
        self.works = np.array([team.works for team in teams], bool).reshape(-1, len(moments) + 1)
        # Teams hire in the order in which they open, so a later one alters no earlier one.
        opening, sizes = self.works.argmax(axis=1), np.array([team.size for team in teams])
        self._intakes = [np.flatnonzero(opening == moment) for moment in np.unique(opening)]
        self._weights = self._fitted(sizes) if teams else np.empty(0)

    def teams_of(self, homes: Ints, shares: Floats) -> Ints:
        """Return the team that each of some workers would join, by numbers in [0, 1)."""
        odds, free = self._odds(homes), np.ones(len(homes))
        chances = np.empty_like(odds)
        for intake in self._intakes:
            chances[intake] = free * _chances(odds[intake], self._weights[intake])
            free = free - chances[intake].sum(axis=0)
        passed = (np.cumsum(chances, axis=0) <= shares).sum(axis=0)
        return np.where(passed < len(self.site), passed, NO_TEAM)

    def _fitted(self, sizes: Floats) -> Floats:
        """Return the weights that fill the teams, or else refuse them."""
        workers = self._residents.workers_by_zone()
        if sizes.sum() > _LARGEST_SHARE * workers.sum():
            raise InputError(
                f"The scenario's new sites have {sizes.sum():,.0f} jobs, and can take at most half "
                f"of the zones' {workers.sum():,.0f} workers. Is the relevance their population?"
            )
        odds = self._odds(self._residents.addresses.spread_by(workers, _TRIAL_WORKERS, 0))
        wanted, free = sizes / workers.sum(), np.ones(_TRIAL_WORKERS)
        weights = wanted.copy()
        for intake in self._intakes:
            for _ in range(_MOST_ROUNDS):
                chances = free * _chances(odds[intake], weights[intake])
                shortfall = wanted[intake] / chances.mean(axis=1).clip(1e-30)
                if np.allclose(shortfall, 1, rtol=0, atol=_TOLERANCE):
                    break
                weights[intake] = (weights[intake] * shortfall).clip(max=1e250)
            if shortfall.max() > 1.01:
                raise InputError(
                    "Too few workers have a route to the scenario's new site to fill its jobs."
                )
            free = free - chances.sum(axis=0)
        return weights

    def _odds(self, homes: Ints) -> Floats:
        """Return each team's pull on each home, as a multiple of that of all other jobs."""
        residents, addresses = self._residents, self._residents.addresses
        km = addresses.felt_km(homes, self.vectors[:, None], self.group[:, None])
        others = total_pulls(addresses.blocks, residents.pulls[WORK_DAY], homes)
        pulls = residents.work_reach.at(km, addresses.remoteness(homes)) * np.isfinite(km)
        # With no other job in reach the odds are endless, but must not overflow with a weight.
        return (pulls / others.clip(1e-250)).clip(max=1e50)[self.site]


def _teams(site: int, jobs: Floats) -> list[_Team]:
    """Cut a site's jobs over time into layers."""
    jobs = jobs.round(3)  # The order of adding them must not matter.
    steps = np.unique(jobs)
    return [_Team(site, high - low, jobs >= high) for low, high in pairwise(steps)]


def _chances(odds: Floats, weights: Floats) -> Floats:
    weighted = odds * weights[:, None]
    return weighted / (1 + weighted.sum(axis=0))


def _point_of(site: Site, span: Span, territory: Territory) -> tuple[float, float, int]:
    """A site with no point of its own stands at its zone's anchor."""
    zone, lon, lat = int(span.part.argmax()), site.lon, site.lat
    if lon is None or lat is None:
        lon, lat = (axis[zone] for axis in territory.anchors)
    return float(lon), float(lat), zone
