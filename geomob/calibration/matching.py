"""Fit the mixed model by matching distributions: it has no likelihood that can be computed.

Agents with the observed homes and record counts are simulated again and again. Each round regresses
their distributions on small random changes of the parameters, and takes a Gauss-Newton step.
"""

from dataclasses import replace
from typing import cast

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
from geomob.resources import in_threads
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
    # This changes nothing here. In a larger territory, far trips would reach all of it.
    lon, lat = territory.anchors
    width_km = 2 * haversine_km(*centre_of(lon, lat), lon, lat).max()
    return replace(model, range_km=fixed.get("range_km", round(width_km + 0.1, 1)))


def _match_distributions(observed: Observed, start: MixedEPR, options: Fitting) -> MixedEPR:
    """Return the model, near ``start``, whose agents are most like the observed people."""
    fixed, k, weight = options["fixed"] or {}, options["k"], options["weight"]
    seed, workers = options["seed"], options["workers"]
    if not (free := [name for name in _CEILINGS if name not in fixed]):
        return start
    tracks, territory = observed.zoned, observed.territory
    samples = _samples(tracks, territory.relevance, k, weight)
    limits = {name: np.quantile(sample, _LEVELS) for name, sample in samples.items()}
    limits["s_k"] = np.append(limits["s_k"], [0.5] * 5)  # The returner share counts five times.
    tails = np.quantile(samples["jump_km"], [0.02, 0.98])
    limits["jump_km"] = np.concatenate([limits["jump_km"], tails, [REGION_KM] * _JOURNEY_WEIGHT])
    limits["relevance"] = limits["relevance"][1::2]
    wanted = _moments(samples, limits)
    gravity = LocationTree(territory, territory.relevance, start.min_distance_km, workers)
    relevance = gravity.by_site(territory.relevance)
    counts, homes = _matched_agents(tracks, weight)
    offsets = np.append(0, np.cumsum(counts))
    stays = _stays(start, counts, seed) if weight == "dwell" else pd.DataFrame()
    start = replace(start, reach_km=float(np.clip(np.median(samples["jump_km"]), 0.05, 1000)))
    start = replace(start, linger=start.linger or 0.5)
    ceilings = np.array([_CEILINGS[name] for name in free])

    def model_at(point: Floats) -> MixedEPR:
        values = {
            name: float(f"{value:.4g}")
            for name, value in zip(free, ceilings * expit(point), strict=True)
        }
        return replace(start, **values, **fixed)  # type: ignore[arg-type]

    def trial(task: tuple[Floats, int]) -> Floats:
        model = model_at(task[0])
        cohort = new_cohort(model, task[1], 0, offsets)
        sites = MixedExplorer(model, gravity, task[1]).walk(cohort, homes)
        path = cohort.path.astype(np.int64)
        agents = Tracks(stays, offsets, path, path, sites.lon[path], sites.lat[path])
        return _moments(_samples(agents, relevance, k, weight), limits)

    prior = logit(np.clip([getattr(start, name) for name in free] / ceilings, 1e-5, 0.99))
    # The fewer the people, the less their distributions are trusted against the starting point.
    noise = np.hypot(0.5 / np.sqrt(len(tracks)), 0.015)
    rng, point, visited = np.random.default_rng(seed), prior, []
    slopes = np.zeros((len(wanted), len(free)))
    for round_ in range(_ROUNDS):
        nudges = (
            _STEP * np.sqrt(len(free)) * np.linalg.qr(rng.normal(size=(_TRIALS // 2, len(free))))[0]
        )
        seeds = rng.integers(2**62, size=len(nudges))
        tasks = [
            (point + sign * nudge, int(own))
            for nudge, own in zip(nudges, seeds, strict=True)
            for sign in (1, -1)
        ]
        found = np.array(list(in_threads(trial, tasks, workers)))
        fresh = np.linalg.lstsq(nudges, (found[::2] - found[1::2]) / 2)[0].T
        slopes += (fresh - slopes) * (1 if round_ == 0 else 0.6)
        misfit = wanted - np.mean(
            list(in_threads(trial, [(point, int(own)) for own in seeds[:4]], workers)), axis=0
        )
        stiffness = slopes.T @ slopes / noise**2 + np.eye(len(free)) * (1 / _PRIOR_WIDTH**2 + 1)
        step = np.linalg.solve(
            stiffness, slopes.T @ misfit / noise**2 + (prior - point) / _PRIOR_WIDTH**2
        )
        point = (point + step * min(1, _LONGEST_STEP / np.abs(step).max())).clip(-11, 8)
        visited.append(point)
    return model_at(np.mean(visited[-5:], axis=0))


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
