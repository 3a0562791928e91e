"""Maximum likelihood with intervals, and the laws that every published model shares."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np
from scipy.optimize import minimize

from geomob.calibration.comparing.intervals import Estimate
from geomob.calibration.signature import ks_distance, waits_in_hours
from geomob.compiled import Flags, Floats, Ints
from geomob.digits import significant
from geomob.engine.walk_models import WalkModel
from geomob.errors import InputError, log
from geomob.records.places import rank_places
from geomob.records.table import MICROSECONDS_PER_HOUR, Tracks

_Z_95 = 1.959964
_FEWEST = 10

Walk = TypeVar("Walk", bound=WalkModel)


Estimates = dict[str, Estimate]
RHO, GAMMA = (0.5, 1e-4, 1.0), (0.2, 0.0, 10.0)


def with_estimates(model: Walk, found: Estimates) -> Walk:
    """Give a model the likeliest values, and their intervals."""
    values = {name: significant(estimate.value, 6) for name, estimate in found.items()}
    intervals = {name: [estimate.low, estimate.high] for name, estimate in found.items()}
    return replace(model, intervals=intervals, **values)  # type: ignore[arg-type]


def require_enough(what: str, count: int) -> None:
    """Refuse a fit to a handful of values."""
    if count < _FEWEST:
        raise InputError(
            f"Too little data to fit: it takes at least {_FEWEST} {what}, and there are {count}. "
            "A few thousand records from fifty people give a steady fit."
        )


def maximize(
    log_likelihood: Callable[..., float], **ranges: tuple[float, float, float]
) -> Estimates:
    """Search each (start, least, most), and take intervals from the curvature at the top."""
    if not ranges:
        return {}
    start, least, most = np.array(list(ranges.values())).T

    def cost(point: Floats) -> float:
        return -log_likelihood(**dict(zip(ranges, point, strict=True)))

    scale = abs(cost(start)) or 1
    options = {"ftol": 1e-14, "gtol": 1e-9}
    best = minimize(
        lambda point: cost(point) / scale,
        start,
        method="L-BFGS-B",
        jac="3-point",
        bounds=np.column_stack([least, most]),
        options=options,
    ).x
    step = 1e-4 * np.eye(len(best))
    at = best.clip(least + 2e-4, most - 2e-4)

    def bend(a: Floats, b: Floats) -> float:
        return (cost(at + a + b) - cost(at + a - b) - cost(at - a + b) + cost(at - a - b)) / 4e-8

    curvature = np.array([[bend(a, b) for a in step] for b in step])
    is_peak = np.linalg.eigvalsh(curvature).min() > 0
    margin = _Z_95 * np.sqrt(np.diag(np.linalg.inv(curvature))) if is_peak else np.inf
    rows = np.column_stack(
        [best, np.maximum(best - margin, least), np.minimum(best + margin, most)]
    )
    return {name: Estimate(*map(float, row)) for name, row in zip(ranges, rows, strict=True)}


class Steps(NamedTuple):
    """Each visit but a person's first, with what they knew just before it."""

    row: Ints
    is_new: Flags
    known: Ints  # distinct locations
    so_far: Ints  # visits
    been_there: Ints  # visits to where they go
    been_here: Ints  # visits to where they are

    def where(self, chosen: Flags) -> "Steps":
        """Keep some steps."""
        return Steps._make(column[chosen] for column in self)


def steps_of(tracks: Tracks) -> Steps:
    """Replay people's histories, which must hold enough explorations and returns to fit."""
    place = rank_places(tracks).of_row
    order = np.argsort(place, kind="stable")
    earlier = np.empty(len(place), np.int64)
    earlier[order] = np.arange(len(place)) - np.searchsorted(place[order], place[order])
    first = tracks.offsets[tracks.person]
    found = np.append(0, np.cumsum(earlier == 0))
    row = np.flatnonzero(np.arange(len(place)) > first)
    is_new = earlier[row] == 0
    require_enough("moves to a new location", is_new.sum())
    require_enough("visits to a known location", (~is_new).sum())
    return Steps(
        row,
        is_new,
        found[row] - found[first[row]],
        row - first[row],
        earlier[row],
        earlier[row - 1] + 1,
    )


def fit_exploration(steps: Steps) -> Estimates:
    """Fit ρ and γ, where every exploration finds a new location."""
    trials, new = np.bincount(steps.known), np.bincount(steps.known, steps.is_new)
    known = np.arange(len(trials)).clip(1).astype(np.float64)

    def log_likelihood(rho: float, gamma: float) -> float:
        chance = (rho * known**-gamma).clip(1e-300, 1 - 1e-9)
        return float(new @ np.log(chance) + (trials - new) @ np.log1p(-chance))

    return maximize(log_likelihood, rho=RHO, gamma=GAMMA)


class Waits(NamedTuple):
    """The hours between visits, and each person's last wait if one moment cut them all short."""

    finished: Floats
    unfinished: Floats  # Ignoring these would shrink τ.

    @classmethod
    def of(cls, tracks: Tracks) -> "Waits":
        """Take them from people's visits."""
        last = tracks.offsets[1:] - 1
        spans = tracks.dwell()[last]
        is_cut = len(last) > 1 and np.ptp(tracks.time[last] + spans) == 0
        return cls(waits_in_hours(tracks), spans[: len(last) * is_cut] / MICROSECONDS_PER_HOUR)


def fit_waits(seen: Waits, least: float, fixed: Mapping[str, float]) -> Estimates:
    """Fit β and τ to the waits of at least ``least`` hours, and warn if they follow no such law."""
    found = _likeliest_waits(seen, least, fixed)
    if found["beta"].high > 9.9 or found["tau_hours"].value < 0.002:
        log.warning("The waits are too regular for a power law, so beta and tau_hours mean little.")
    return {name: own for name, own in found.items() if name not in fixed}


def _likeliest_waits(seen: Waits, least: float, fixed: Mapping[str, float]) -> Estimates:
    waits = seen.finished[seen.finished >= least * (1 - 1e-6)]
    unfinished = np.log(seen.unfinished[seen.unfinished > least])
    count, log_sum, total = len(waits), np.log(waits).sum(), waits.sum()

    def log_likelihood(beta: float, log_tau: float) -> float:
        edges, log_mass = _wait_law(beta, np.exp(log_tau), least)
        log_beyond = np.logaddexp.accumulate(log_mass[::-1])[::-1]
        log_whole = log_beyond[0]
        cut_short = np.interp(unfinished, edges[:-1], log_beyond - log_whole).sum()
        return float(
            -(1 + beta) * log_sum - total / np.exp(log_tau) - count * log_whole + cut_short
        )

    guess = np.log(np.clip(waits.mean(), 0.01, 1e5))
    ranges = {"beta": (0.3, -1, 10), "log_tau": (guess, np.log(0.00101), np.log(0.99e6))}
    held = {"beta": fixed["beta"]} if "beta" in fixed else {}
    held |= {"log_tau": np.log(fixed["tau_hours"])} if "tau_hours" in fixed else {}
    free = {name: own for name, own in ranges.items() if name not in held}
    found = maximize(partial(log_likelihood, **held), **free)
    found |= {name: Estimate(value) for name, value in held.items()}
    return {"beta": found["beta"], "tau_hours": Estimate(*map(float, np.exp(found["log_tau"])))}


def _wait_law(beta: float, tau: float, least: float) -> tuple[Floats, Floats]:
    """Return fine bins in log hours, and the log of each one's unscaled mass."""
    edges = np.linspace(np.log(least), np.log(least + 40 * tau), 1501)
    middle = (edges[1:] + edges[:-1]) / 2
    return edges, -beta * middle - np.exp(middle) / tau + np.log(edges[1] - edges[0])


def best_least_wait(seen: Waits, fixed: Mapping[str, float]) -> float:
    """Return the least wait with which the fitted law is nearest to all of the waits."""
    waits = np.sort(seen.finished)

    def misfit(least: float) -> float:
        found = _likeliest_waits(seen, least, fixed)
        edges, log_mass = _wait_law(found["beta"].value, found["tau_hours"].value, least)
        shares = np.cumsum(np.exp(log_mass - np.logaddexp.reduce(log_mass)))
        return ks_distance(waits, np.exp(np.interp(np.linspace(0, 1, 1001), shares, edges[1:])))

    candidates = np.quantile(waits[waits >= 0.001], [0, 0.02, 0.05, 0.1, 0.2], method="lower")
    return float(min(np.unique(candidates.clip(max=1e4)), key=misfit))
