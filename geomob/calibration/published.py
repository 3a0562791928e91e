"""Fit the published models, d-EPR, s-EPR and EPR, by maximum likelihood."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.special import logsumexp

from geomob.calibration.likelihood import (
    GAMMA,
    RHO,
    Estimates,
    Steps,
    Waits,
    Walk,
    fit_exploration,
    fit_waits,
    maximize,
    require_enough,
    steps_of,
    with_estimates,
)
from geomob.calibration.observed import Observed, count_moves, even_sample, require_moves
from geomob.calibration.options import Fitting
from geomob.calibration.signature import waits_in_hours
from geomob.compiled import Floats, Ints, inlined, kernel
from geomob.engine.model import Model
from geomob.errors import InputError, log
from geomob.geo.sphere import arcs_km, haversine_km, squared_chord, unit_vectors, vector_at
from geomob.models.density import DensityEPR
from geomob.models.jumps import JumpModel
from geomob.records.batches import Visits
from geomob.records.table import Tracks
from geomob.region.bounds import within
from geomob.resources import in_threads, spans
from geomob.simulation.simulate import simulate
from geomob.territory.territory import Territory

_EXPONENTS = np.linspace(0, 6, 31)
# Distances fall in bins half a percent wide, named by the leading bits of the squared chord.
_SHIFT, _FIRST_BIN, _BINS = 46, (1023 - 52) << 6, 55 << 6
_ALTERNATIVES, _MOST_JUMPS = 12, 50_000


def fit_by_gravity(
    visits: Visits, zones: Territory | None, start: DensityEPR, options: Fitting
) -> DensityEPR:
    """Fit d-EPR to the moves between zones."""
    territory, recorded, zoned = _sample(visits, zones, start, options)
    require_moves(count_moves(recorded), count_moves(zoned))
    steps = steps_of(zoned)
    model = _with_rules(start, zoned, steps, waits_in_hours(recorded))
    found = _fit_density(zoned, steps, territory, model, options["workers"])
    return with_estimates(model, found | fit_waits(Waits.of(recorded), model.min_wait_hours, {}))


def fit_by_jumps(
    visits: Visits, zones: Territory | None, start: JumpModel, options: Fitting
) -> JumpModel:
    """Fit EPR or s-EPR to the jumps between recorded points."""
    territory, tracks, _ = _sample(visits, zones, start, options)
    if start.stays_inside and territory.is_points:
        raise InputError(f"For {start.name}, give polygons as the `zones`: they are its boundary.")
    steps = steps_of(tracks)
    model = _with_rules(start, tracks, steps, waits_in_hours(tracks))
    rows, lon, lat = steps.row[steps.is_new], tracks.lon, tracks.lat
    if model.stays_inside:
        inside = within(territory, lon, lat)
        rows = rows[inside[rows] & inside[rows - 1]]
    km = haversine_km(lon[rows - 1], lat[rows - 1], lon[rows], lat[rows])
    model = replace(model, min_jump_km=_least(km, model.min_jump_km, "jumps", "km"))
    rows = rows[km >= model.min_jump_km * (1 - 1e-6)]
    found = fit_exploration(steps.where((steps.known > 1) | model.return_to_current))
    found |= _fit_jumps(tracks, rows, territory, model, options)
    return with_estimates(model, found | fit_waits(Waits.of(tracks), model.min_wait_hours, {}))


def _sample(visits: Visits, zones: Territory | None, model: Model, options: Fitting) -> Observed:
    """Refuse the options that a likelihood cannot use, and then read the people."""
    if options["fixed"]:
        raise InputError("Only the mixed model takes `fixed` parameters.")
    if (options["k"], options["weight"]) != (2, "visits"):
        raise InputError(
            f"{model.name} is fitted to each move, and ranks no locations. Leave out `k` and "
            "`weight`, or fit the mixed `model`."
        )
    return even_sample(visits, zones, options["workers"])


def _with_rules(model: Walk, tracks: Tracks, steps: Steps, waits: Floats) -> Walk:
    """Set what the records show at a glance: whether people stay put, and their least wait."""
    if model.return_to_current and count_moves(tracks) == len(steps.row):
        log.info("Nobody is ever seen twice running at one location, so returns may not stay put.")
        model = replace(model, return_to_current=False)
    return replace(model, min_wait_hours=_least(waits, model.min_wait_hours, "waits", "hours"))


def _least(values: Floats, least: float, what: str, unit: str) -> float:
    """Return the law's lower bound: the model's, unless all values lie well above it."""
    short = values < least * (1 - 1e-6)
    require_enough(f"{what} of {least:.3g} {unit} or more", int(np.sum(~short)))
    if short.any():
        log.info(
            f"{short.mean():.1%} of {what} are under the model's least, {least:.3g} {unit}, and do "
            f"not count."
        )
    return float(min(values.min(), 1e4)) if values.min() > 1.1 * least else least


def _fit_density(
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
        log_total = CubicSpline(_EXPONENTS, np.log(totals.clip(1e-300)), axis=1)
        mass = relevance[there] * (here != there)

        def by_gravity(exponent: float) -> Floats:
            return mass * np.exp(-exponent * log_km - log_total(exponent)[origin])

        return _fit_mixture(steps, must_explore, by_gravity, model)

    is_new, new = steps.is_new, steps.where(steps.is_new)
    first_visits = np.union1d(tracks.offsets[:-1], new.row)
    visited, left = tracks.location[first_visits], totals[origin[is_new]]
    known = np.searchsorted(first_visits, [new.row - new.so_far, new.row])
    _take_visited(vectors, relevance, pulls, visited, known, here[is_new], left)
    left = np.maximum(left, relevance[there[is_new], None] * pulls[bins[is_new].clip(0)])
    curve = CubicSpline(_EXPONENTS, -_EXPONENTS * log_km[is_new].sum() - np.log(left).sum(axis=0))
    has_choice = ~must_explore & (steps.known < np.count_nonzero(relevance))
    return fit_exploration(steps.where(has_choice)) | maximize(
        lambda exponent: float(curve(exponent)), exponent=(1.5, 0, 6)
    )


def _fit_mixture(
    steps: Steps, must_explore: Floats, by_gravity: Callable[[float], Floats], model: DensityEPR
) -> Estimates:
    """A step to a known location may be a return or an exploration, so its chance is their sum."""
    log_known = np.log(steps.known)
    choices = steps.so_far - (0 if model.return_to_current else steps.been_here)
    by_return = steps.been_there / choices.clip(1)

    def log_likelihood(rho: float, gamma: float, exponent: float) -> float:
        explores = np.where(must_explore, 1, rho * np.exp(-gamma * log_known))
        chances = explores * by_gravity(exponent) + (1 - explores) * by_return
        return float(np.log(chances.clip(1e-300)).sum())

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
    known: Ints,  # for each step, where its person's part of `visited` begins and ends
    here: Ints,
    totals: Floats,
) -> None:
    for step in range(len(here)):
        for other in visited[known[0, step] : known[1, step]]:
            mass, at = relevance[other] * (other != here[step]), _bin(vectors, here[step], other)
            for exponent in range(totals.shape[1]):
                totals[step, exponent] -= mass * pulls[at, exponent]


def _fit_jumps(
    tracks: Tracks, rows: Ints, territory: Territory, model: JumpModel, options: Fitting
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
        seed=options["seed"],
        workers=options["workers"],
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
