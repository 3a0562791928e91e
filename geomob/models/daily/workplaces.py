"""Where workers work: by the jobs and their distance, or as a census of commuting says."""

from functools import partial
from typing import NamedTuple

import numpy as np

from geomob.compiled import Flags, Floats, Ints
from geomob.engine.randomness import WORKPLACES, Words, stream_key, uniforms
from geomob.errors import InputError, counted, listing, log
from geomob.geo.index import NOWHERE
from geomob.models.daily.addresses import Addresses
from geomob.models.daily.destinations import Pull, draw_addresses
from geomob.models.daily.trip_costs import TripCosts
from geomob.models.daily.week import Reach
from geomob.region.commuting import Commuters
from geomob.resources import in_threads, spans
from geomob.territory.naming import named
from geomob.territory.territory import Territory

_ROUNDS, _AVERAGED_ROUNDS = 45, 15
_FEWEST_TRIALS, _TRIALS_PER_ZONE, _MOST_TRIALS = 40_000, 25, 400_000
_CANDIDATES = 8
_LEAST_WHOLE_SHARE = 0.15
# A zone is named if its jobs, or its residents' rate of work, are off by more than these.
_JOBS_TOLERANCE, _RATE_FACTOR = 0.1, 1.5
_STANDARD_ERRORS = 5


class Filling(NamedTuple):
    """The trial workers of the last rounds that each zone should have drawn, and did draw."""

    wanted: Floats
    got: Floats


def filling_the_jobs(
    addresses: Addresses, pull: Pull, residents: Floats, jobs: Floats, workers: int
) -> tuple[Pull, Filling]:
    """Raise or lower each zone's pull until it gets its share of workers, as Furness's method does.

    Each round tries many workers, as the exact inflows would take every pair of blocks.
    """
    trials = int(np.clip(_TRIALS_PER_ZONE * np.count_nonzero(jobs), _FEWEST_TRIALS, _MOST_TRIALS))
    key, wanted, weights = stream_key(0, WORKPLACES), trials * jobs / jobs.sum(), jobs.copy()

    def inflows(turn: int, homes: Ints, span: slice) -> Ints:
        agents = turn * trials + np.arange(span.start, span.stop)
        found = draw_addresses(addresses.blocks, pull, key, agents, homes[span])
        return np.bincount(addresses.zone[found], minlength=len(jobs))

    settled = np.zeros(len(jobs))
    for turn in range(_ROUNDS):
        homes = addresses.spread_by(residents, trials, turn)
        got = sum(in_threads(partial(inflows, turn, homes), spans(trials, 20_000), workers))
        settled += got * (turn >= _ROUNDS - _AVERAGED_ROUNDS)
        # Ever shorter steps average the last rounds' chance away.
        step = 1 / max(turn - (_ROUNDS - _AVERAGED_ROUNDS) + 1, 1)
        weights *= ((wanted + 1) / (got + 1)) ** step
        pull = pull._replace(mass=addresses.mass_of(weights))
    return pull, Filling(wanted * _AVERAGED_ROUNDS, settled)


def report_jobs(territory: Territory, jobs: Floats, filling: Filling, workers: float) -> None:
    """Say how the workers are shared out, and name the zones whose jobs too few can reach."""
    log.info(
        f"The {workers:,.0f} workers are shared among the zones as {jobs.sum():,.0f} jobs are."
    )
    wanted, got = filling
    gap, scale = got - wanted, workers / wanted.sum()
    is_clear = abs(gap) > _STANDARD_ERRORS * np.sqrt(wanted + 1)
    is_off = is_clear & (abs(gap) > _JOBS_TOLERANCE * wanted)

    def described(zones: Flags) -> str:
        return (
            f"{_largest(territory, zones, abs(gap))}: about {scale * got[zones].sum():,.0f} work "
            f"there, and the jobs call for {scale * wanted[zones].sum():,.0f}."
        )

    # A large zone's slight shortfall is enough to swamp a small zone.
    is_swamped = is_off & (gap > 0)
    is_short = is_clear & (gap < 0) & (is_off | is_swamped.any())
    if is_short.any():
        log.warning(
            f"Too few workers live within reach to fill the `jobs` of {described(is_short)}"
            + (f" Too many go to {described(is_swamped)}" if is_swamped.any() else "")
        )


def _largest(territory: Territory, which: Flags, size: Floats) -> str:
    """Name some zones, with the largest first."""
    rows = np.flatnonzero(which)
    return named(territory, rows[np.argsort(-size[rows], kind="stable")], 8)


class Commuting:
    """A table of flows from home to work, by rows of the territory."""

    def __init__(
        self, commuters: Commuters, territory: Territory, is_open: Flags, costs: TripCosts
    ) -> None:
        self._territory = territory
        home, work, flow = commuters.by_row
        is_resident = (home != NOWHERE) & ((territory.relevance * is_open)[home] > 0)
        # With those who work elsewhere, who still show how whole the table is.
        self._listed = np.bincount(home[is_resident], flow[is_resident], len(territory))
        usable = is_resident & (work != NOWHERE) & (flow > 0) & is_open[work]
        if not usable.any():
            raise InputError(
                f"No flow in `commuting` joins two of the zones: it names "
                f"{listing(commuters.content['origin'].unique(), 3)}, "
                f"and zones are {listing(territory.ids, 3)}. Choose the zones' `id`."
            )
        if lost := flow[~usable].sum():
            inside = "" if is_open.all() else " inside the `boundary`"
            log.warning(
                f"Left out {lost:,.0f} of {flow.sum():,.0f} commuters, who live or work in none of "
                f"the zones{inside}, or live in one with no residents."
            )
        if costs.are_timed and (cut_off := usable & np.isinf(costs.stretch2[0, home, work])).any():
            usable &= ~cut_off
            if not usable.any():
                raise InputError("No flow in `commuting` has a route there and back.")
            log.warning(f"Left out {flow[cut_off].sum():,.0f} commuters who have no route to work.")
        if not (home == work)[usable].any():
            log.warning("`commuting` has no flow within a zone, so nobody works where they live.")
        order = np.lexsort((territory.rank[work[usable]], home[usable]))
        home, self._work, flow = (column[usable][order] for column in (home, work, flow))
        self.workers = np.bincount(home, flow, len(territory))
        self.jobs = np.bincount(self._work, flow, len(territory)).astype(np.float64)
        self._sums = np.append(0, np.cumsum(flow))
        self._first = np.searchsorted(home, np.arange(len(territory) + 1))

    def share_of(self, residents: float) -> float | None:
        """Return the share of the people who commute, unless the table is only a sample of them."""
        share = self._listed.sum() / residents
        if share < _LEAST_WHOLE_SHARE:
            log.warning(
                f"`commuting` has {share:.1%} of the residents, so it is taken for a sample. "
                "`worker_share` sets how many work."
            )
            return None
        return float(self.workers.sum() / residents)

    def report_misfits(self, residents: Floats) -> None:
        """Name the zones that have far more or far fewer commuters for their size than most."""
        listed, has_any = self._listed, self._listed > 0
        expected = residents * np.median(listed[has_any] / residents[has_any])
        gap = abs(listed - expected)
        is_off = (listed > _RATE_FACTOR * expected) | (listed * _RATE_FACTOR < expected)
        is_off &= gap > _STANDARD_ERRORS * np.sqrt(expected)
        if is_off.any():
            worst = np.argmax(gap * is_off)
            log.warning(
                f"`commuting` and the population disagree in {counted(is_off.sum(), 'zone')}: "
                f"{_largest(self._territory, is_off, gap)}. The first has "
                f"{listed[worst]:,.0f} commuters for {residents[worst]:,.0f} residents, "
                f"where the usual rate gives {expected[worst]:,.0f}. The table decides who works, "
                "so give it any commuters that it lacks."
            )

    def report_workers(self, workers: Floats, residents: Floats, sets_share: bool) -> None:
        """Say how many work, and count the commuters of a whole table who found no resident."""
        log.info(f"{workers.sum():,.0f} of the {residents.sum():,.0f} residents have a workplace.")
        lost = self.workers - workers
        if sets_share and lost.sum() >= 0.5:
            log.warning(
                f"Left out {lost.sum():,.0f} commuters, for whom their zones have too few "
                f"residents: {_largest(self._territory, lost > 1e-6, lost)}."
            )

    def workplaces(
        self, addresses: Addresses, reach: Reach, key: Words, agents: Ints, homes: Ints
    ) -> Ints:
        """Draw each worker's zone from the table, and an address in it that tends to be near."""
        zone_share, pick, *doors = uniforms(key, agents, 2 + _CANDIDATES)
        first, stop = self._first[addresses.zone[homes]], self._first[addresses.zone[homes] + 1]
        target = self._sums[first] + zone_share * (self._sums[stop] - self._sums[first])
        rows = (np.searchsorted(self._sums, target, side="right") - 1).clip(first, stop - 1)
        candidates = addresses.in_zones(self._work[rows], np.array(doors))
        vectors, groups = addresses.blocks.vectors[candidates], addresses.group_of(candidates)
        km = addresses.felt_km(homes, vectors, groups)
        pulls = np.cumsum(reach.at(km, addresses.remoteness(homes)) * (candidates != homes), axis=0)
        chosen = candidates[(pulls[:-1] <= pick * pulls[-1]).sum(axis=0), np.arange(len(homes))]
        # Blocks have an even size, so this neighbour is in the same one.
        return np.where(chosen == homes, chosen ^ 1, chosen)
