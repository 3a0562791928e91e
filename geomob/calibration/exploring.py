"""The likelihood of where people explore: by gravity, or by jumps."""

from dataclasses import replace

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.special import logsumexp

from geomob.calibration.likelihood import GAMMA, RHO, Estimates, Steps, fit_exploration, maximize
from geomob.compiled import Floats, Ints, inlined, kernel
from geomob.geo.sphere import arcs_km, haversine_km, squared_chord, unit_vectors, vector_at
from geomob.models.density import DensityEPR
from geomob.models.jumps import JumpModel
from geomob.records.table import Tracks
from geomob.resources import in_threads, spans
from geomob.simulation.simulate import simulate
from geomob.territory.territory import Territory

_EXPONENTS = np.linspace(0, 6, 31)
# Distances fall in bins half a percent wide, named by the leading bits of the squared chord.
_SHIFT, _FIRST_BIN, _BINS = 46, (1023 - 52) << 6, 55 << 6
_ALTERNATIVES, _MOST_JUMPS = 12, 50_000


def fit_density(
    tracks: Tracks, steps: Steps, territory: Territory, model: DensityEPR, workers: int | None
) -> Estimates:
    """Fit ρ, γ and the exponent to people whose locations are rows of the territory."""
    vectors = unit_vectors(*territory.anchors)
    relevance = territory.relevance / territory.relevance.max()
    chord2 = (((np.arange(_BINS) + _FIRST_BIN) << _SHIFT) + (1 << _SHIFT - 1)).view(np.float64)
    km = arcs_km(chord2).clip(model.min_distance_km)
    pulls = km[:, None] ** -_EXPONENTS

    # Steps that the model cannot make say nothing about its parameters.
    possible = ~steps.is_new | (relevance[tracks.location[steps.row]] > 0)
    if not model.return_to_current:
        possible &= tracks.location[steps.row] != tracks.location[steps.row - 1]
    steps = steps.where(possible)
    here, there = tracks.location[steps.row - 1], tracks.location[steps.row]
    origins, origin = np.unique(here, return_inverse=True)

    def total_pull(some: slice) -> Floats:
        masses = np.zeros((some.stop - some.start, _BINS))
        _bin_relevance(vectors, relevance, origins[some], masses)
        return masses @ pulls

    totals = np.concatenate(list(in_threads(total_pull, spans(len(origins), 200), workers)))
    bins = (
        ((vectors[here] - vectors[there]) ** 2).sum(axis=1).view(np.int64) >> _SHIFT
    ) - _FIRST_BIN
    log_km = np.log(km[bins.clip(0)])
    must_explore = (steps.known == 1) & (not model.return_to_current)
    if model.explore == "any":
        return _fit_mixture(
            steps,
            must_explore,
            np.log(totals.clip(1e-300)),
            origin,
            log_km,
            relevance[there] * (here != there),
            model,
        )

    first_visits = np.union1d(tracks.offsets[:-1], steps.row[steps.is_new])
    new = steps.where(steps.is_new)
    left = totals[origin[steps.is_new]]
    known_from = np.searchsorted(first_visits, new.row - new.so_far)
    _take_visited(
        vectors,
        relevance,
        pulls,
        tracks.location[first_visits],
        known_from,
        np.searchsorted(first_visits, new.row),
        here[steps.is_new],
        left,
    )
    left = np.maximum(
        left, relevance[there[steps.is_new], None] * pulls[bins[steps.is_new].clip(0)]
    )
    curve = CubicSpline(
        _EXPONENTS, -_EXPONENTS * log_km[steps.is_new].sum() - np.log(left).sum(axis=0)
    )
    has_choice = ~must_explore & (steps.known < np.count_nonzero(relevance))
    return fit_exploration(steps.where(has_choice)) | maximize(
        lambda exponent: float(curve(exponent)), exponent=(1.5, 0, 6)
    )


def _fit_mixture(
    steps: Steps,
    must_explore: Floats,
    log_totals: Floats,
    origin: Ints,
    log_km: Floats,
    mass: Floats,
    model: DensityEPR,
) -> Estimates:
    """A step to a known location may be a return or an exploration, so its chance is their sum."""
    log_total, log_known = CubicSpline(_EXPONENTS, log_totals, axis=1), np.log(steps.known)
    choices = steps.so_far - (0 if model.return_to_current else steps.been_here)
    by_return = steps.been_there / choices.clip(1)

    def log_likelihood(rho: float, gamma: float, exponent: float) -> float:
        explores = np.where(must_explore, 1, rho * np.exp(-gamma * log_known))
        by_gravity = mass * np.exp(-exponent * log_km - log_total(exponent)[origin])
        return float(
            np.log((explores * by_gravity + (1 - explores) * by_return).clip(1e-300)).sum()
        )

    return maximize(log_likelihood, rho=RHO, gamma=GAMMA, exponent=(1.5, 0, 6))


@inlined
def _bin(vectors: Floats, a: int, b: int) -> int:
    chord2 = squared_chord(vector_at(vectors, a), vector_at(vectors, b))
    return max((int(np.float64(chord2).view(np.int64)) >> _SHIFT) - _FIRST_BIN, 0)


@kernel
def _bin_relevance(vectors: Floats, relevance: Floats, origins: Ints, masses: Floats) -> None:
    for row in range(len(origins)):
        for other in range(len(vectors)):
            masses[row, _bin(vectors, origins[row], other)] += relevance[other] * (
                other != origins[row]
            )


@kernel
def _take_visited(
    vectors: Floats,
    relevance: Floats,
    pulls: Floats,
    visited: Ints,
    first: Ints,
    stop: Ints,
    here: Ints,
    totals: Floats,
) -> None:
    for step in range(len(here)):
        for other in visited[first[step] : stop[step]]:
            mass, at = relevance[other] * (other != here[step]), _bin(vectors, here[step], other)
            for exponent in range(totals.shape[1]):
                totals[step, exponent] -= mass * pulls[at, exponent]


def fit_jumps(
    tracks: Tracks,
    rows: Ints,
    territory: Territory,
    model: JumpModel,
    seed: int,
    workers: int | None,
) -> Estimates:
    """Fit α to the jumps that end at these rows.

    Each is weighed against others that the model makes from the same point. That likelihood is
    exact, and the boundary's share of it cancels (McFadden 1978).
    """
    rows = rows[:: len(rows) // _MOST_JUMPS + 1]
    lon, lat = tracks.lon[rows - 1], tracks.lat[rows - 1]
    log_km = np.log(haversine_km(lon, lat, tracks.lon[rows], tracks.lat[rows]))
    guess = float(np.clip(1 / max(np.mean(log_km - np.log(model.min_jump_km)), 0.01), 0, 10))
    starts = np.column_stack([lon, lat]).repeat(_ALTERNATIVES, axis=0)
    others = simulate(
        territory.frame,
        replace(model, rho=1, alpha=guess),
        starts=starts,
        steps=1,
        seed=seed,
        workers=workers,
    )[1::2]
    other_km = haversine_km(
        starts[:, 0], starts[:, 1], others["lon"].to_numpy(), others["lat"].to_numpy()
    ).reshape(len(rows), -1)
    jumped = (other_km > 0).all(axis=1)
    excess = np.column_stack([log_km[jumped], np.log(other_km[jumped])]) - log_km[jumped, None]
    return maximize(
        lambda alpha: -float(logsumexp((guess - alpha) * excess, axis=1).sum()),
        alpha=(guess, -1, 10),
    )
