"""Fit the mixed model by matching distributions: it has no likelihood that can be computed.

Agents with the observed homes and record counts are simulated again and again. Each round regresses
their distributions on small random changes of the parameters, and takes a Gauss-Newton step.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple, cast

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from geomob.calibration.comparing.scoring import FEWEST_FOR_INTERVALS
from geomob.calibration.likelihood import steps_of
from geomob.calibration.observed import Observed, count_moves, even_sample, home_rows, require_moves
from geomob.calibration.options import Fitting
from geomob.calibration.signature import signature
from geomob.calibration.timing import fit_clock
from geomob.compiled import Floats, Ints
from geomob.digits import significant
from geomob.engine.clock import Clock
from geomob.engine.locations import LocationTree
from geomob.engine.run import DEFAULT_START
from geomob.engine.walk import new_cohort
from geomob.errors import log
from geomob.geo.sphere import centre_of, haversine_km
from geomob.models.mixed import MixedEPR
from geomob.models.mixed.mover import REGION_KM, MixedExplorer
from geomob.models.table import as_model
from geomob.records.batches import Visits
from geomob.records.places import rank_places
from geomob.records.table import Tracks
from geomob.resources import in_threads, tracked
from geomob.territory.territory import Territory

# The greatest value of each parameter. The search runs on the logit of its share of that.
_CEILINGS = {
    "rho": 1, "rho_spread": 2, "gamma": 1.5, "home": 1, "home_spread": 5, "return_decay": 2,
    "reach_km": 2000, "reach_spread": 3, "exponent": 5, "relevance_exponent": 2, "far": 1,
    "far_spread": 6, "linger": 1,
}  # fmt: skip
_ROUNDS, _TRIALS = 14, 28
_STEP, _LONGEST_STEP, _PRIOR_WIDTH = 0.35, 1.5, 1.0
_VISITS_PER_TRIAL, _FEWEST_AGENTS, _MOST_VISITS_PER_TRIAL = 80_000, 300, 400_000
_LEVELS = np.arange(0.05, 1, 0.1)
# Moves out of the region are few, so an error in their share must count for more than others.
_JOURNEY_WEIGHT = 100


def fit_by_matching(
    visits: Visits, zones: Territory | None, start: MixedEPR, options: Fitting
) -> MixedEPR:
    """Fit the clock, and then match the rest."""
    fixed = options["fixed"] or {}
    start = cast(MixedEPR, as_model(start, fixed))
    observed = even_sample(visits, zones, options["workers"])
    territory, recorded, zoned = observed
    require_moves(count_moves(recorded), count_moves(zoned))
    steps_of(zoned)  # Refuses people who hardly explore, or hardly return.
    if len(zoned) < FEWEST_FOR_INTERVALS:
        log.warning(
            f"Fewer than {FEWEST_FOR_INTERVALS} people say little of how others would move."
        )
    start = fit_clock(zoned, territory, start, fixed)
    model = _match_distributions(observed, start, options)
    return replace(model, range_km=fixed.get("range_km", width_km(territory)))


def width_km(territory: Territory) -> float:
    """Return a range that changes nothing here, but keeps far trips in a larger territory."""
    lon, lat = territory.anchors
    return round(2 * float(haversine_km(*centre_of(lon, lat), lon, lat).max()) + 0.1, 1)


def _match_distributions(observed: Observed, start: MixedEPR, options: Fitting) -> MixedEPR:
    """Return the model, near ``start``, whose agents are most like the observed people."""
    fixed, k, weight = options["fixed"] or {}, options["k"], options["weight"]
    seed, workers = options["seed"], options["workers"]
    if _CEILINGS.keys() <= fixed.keys():
        return start
    tracks, territory = observed.zoned, observed.territory
    samples = _samples(tracks, territory.relevance, k, weight)
    limits = {name: np.quantile(sample, _LEVELS) for name, sample in samples.items()}
    limits["s_k"] = np.append(limits["s_k"], [0.5] * 5)  # The returner share counts five times.
    tails = np.quantile(samples["jump_km"], [0.02, 0.98])
    limits["jump_km"] = np.concatenate([limits["jump_km"], tails, [REGION_KM] * _JOURNEY_WEIGHT])
    limits["relevance"] = limits["relevance"][1::2]
    wanted = _moments(samples, limits)
    counts, homes = _matched_agents(tracks, weight)
    stays = _stays(start, counts, seed) if weight == "dwell" else None
    walks = Walks(territory, start, counts, homes, workers, stays)
    start = replace(start, reach_km=float(np.clip(np.median(samples["jump_km"]), 0.05, 1000)))
    start = replace(start, linger=start.linger or 0.5)

    def trial(model: MixedEPR, seed: int) -> Floats:
        return _moments(_samples(walks.of(model, seed), walks.relevance, k, weight), limits)

    # The fewer the people, the less their distributions are trusted against the starting point.
    noise = np.hypot(0.5 / np.sqrt(len(tracks)), 0.015)
    return matched(start, fixed, trial, wanted, noise, Effort(_ROUNDS, _TRIALS), seed, workers)[0]


class Walks:
    """Agents with given homes and numbers of visits, who walk under one model after another."""

    def __init__(
        self,
        territory: Territory,
        like: MixedEPR,
        counts: Ints,
        homes: Ints,
        workers: int | None,
        stays: pd.DataFrame | None = None,
    ) -> None:
        self._gravity = LocationTree(territory, territory.relevance, like.min_distance_km, workers)
        self.relevance = self._gravity.by_site(territory.relevance)  # by their locations
        self._offsets, self._homes = np.append(0, np.cumsum(counts)), homes
        self._stays = pd.DataFrame() if stays is None else stays

    def of(self, model: MixedEPR, seed: int) -> Tracks:
        """Return their tracks, which have no true times."""
        cohort = new_cohort(model, seed, 0, self._offsets)
        sites = MixedExplorer(model, self._gravity, seed).walk(cohort, self._homes)
        path = cohort.path.astype(np.int64)
        return Tracks(self._stays, self._offsets, path, path, sites.lon[path], sites.lat[path])


class Effort(NamedTuple):
    """How long a search is. The trials are those of each round."""

    rounds: int
    trials: int


def matched(
    start: MixedEPR,
    fixed: dict[str, Any],
    moments_of: Callable[[MixedEPR, int], Floats],
    wanted: Floats,
    noise: Floats | float,
    effort: Effort,
    seed: int,
    workers: int | None,
) -> tuple[MixedEPR, dict[str, list[float]]]:
    """Search for the model that gives some moments, and say roughly how sure each parameter is."""
    free = [name for name in _CEILINGS if name not in fixed]
    ceilings = np.array([_CEILINGS[name] for name in free])

    def values_at(point: Floats) -> dict[str, float]:
        values = ceilings * expit(point)
        return {name: significant(value, 4) for name, value in zip(free, values, strict=True)}

    def model_at(point: Floats) -> MixedEPR:
        return replace(start, **values_at(point), **fixed)  # type: ignore[arg-type]

    def trial(task: tuple[Floats, int]) -> Floats:
        return moments_of(model_at(task[0]), task[1]) / noise

    prior = logit(np.clip([getattr(start, name) for name in free] / ceilings, 1e-5, 0.99))
    rng, point, visited = np.random.default_rng(seed), prior, []
    slopes = np.zeros((len(wanted), len(free)))
    for round_ in tracked("Trying models", range(effort.rounds)):
        directions = np.linalg.qr(rng.normal(size=(effort.trials // 2, len(free))))[0]
        nudges = _STEP * np.sqrt(len(free)) * directions
        seeds = rng.integers(2**62, size=len(nudges))
        tasks = [
            (point + sign * nudge, int(own))
            for nudge, own in zip(nudges, seeds, strict=True)
            for sign in (1, -1)
        ]
        found = np.array(list(in_threads(trial, tasks, workers)))
        fresh = np.linalg.lstsq(nudges, (found[::2] - found[1::2]) / 2)[0].T
        slopes += (fresh - slopes) * (1 if round_ == 0 else 0.6)
        misfit = wanted / noise - np.mean(
            list(in_threads(trial, [(point, int(own)) for own in seeds[:4]], workers)), axis=0
        )
        certainty = slopes.T @ slopes + np.eye(len(free)) / _PRIOR_WIDTH**2
        pull = slopes.T @ misfit + (prior - point) / _PRIOR_WIDTH**2
        step = np.linalg.solve(certainty + np.eye(len(free)), pull)
        point = (point + step * (_LONGEST_STEP / max(np.abs(step).max(), _LONGEST_STEP))).clip(
            -11, 8
        )
        visited.append(point)
    point = np.mean(visited[-(effort.rounds // 3 + 1) :], axis=0)
    reach = 1.96 * np.sqrt(np.diag(np.linalg.inv(certainty)))
    low, high = values_at(point - reach), values_at(point + reach)
    return model_at(point), {name: [low[name], high[name]] for name in free}


def _stays(model: MixedEPR, counts: Ints, seed: int) -> pd.DataFrame:
    """Draw each visit's duration. Waits do not depend on the walk, so all trials share them."""
    user, time, duration = np.empty((3, counts.sum()), np.int64)
    clock = Clock(model, None, counts - 1, DEFAULT_START, seed)
    clock.fill(slice(0, len(counts)), user, time, duration)
    return pd.DataFrame({"duration": duration.view("timedelta64[us]")})


def _matched_agents(zoned: Tracks, weight: str) -> tuple[Ints, Ints]:
    """Thin or repeat the people evenly, to a number that is quick to simulate but not noisy."""
    counts, homes = np.diff(zoned.offsets), home_rows(zoned, rank_places(zoned, weight))
    agents = max(
        _VISITS_PER_TRIAL / counts.mean(),
        min(_FEWEST_AGENTS, _MOST_VISITS_PER_TRIAL / counts.mean()),
        2,
    )
    if agents > len(counts):
        agents = round(agents / len(counts)) * len(counts)
    picks = np.lexsort((homes, counts))[
        ((np.arange(int(agents)) + 0.5) * len(counts) / int(agents)).astype(int)
    ]
    return counts[picks], homes[picks]


def _samples(tracks: Tracks, relevance: Floats, k: int, weight: str) -> dict[str, Floats]:
    """Add the relevance of people's places, which the scored measures do not pin down."""
    places = rank_places(tracks, weight)
    values = {name: sample.values for name, sample in signature(tracks, places, k).items()}
    values["relevance"] = relevance[tracks.location[places.first_row]]
    return {name: np.sort(own) for name, own in values.items()}


def _moments(samples: dict[str, Floats], limits: dict[str, Floats]) -> Floats:
    shares = np.concatenate([_share_up_to(samples[name], at) for name, at in limits.items()])
    # On this scale, chance moves a small share as much as a middling one.
    return np.arcsin(np.sqrt(shares))


def _share_up_to(ordered: Floats, limits: Floats) -> Floats:
    return np.searchsorted(ordered, limits, side="right") / max(len(ordered), 1)
