"""Fit the published models, d-EPR, s-EPR and EPR, by maximum likelihood."""

from dataclasses import replace

import numpy as np

from geomob.calibration.exploring import fit_density, fit_jumps
from geomob.calibration.likelihood import (
    Steps,
    Waits,
    Walk,
    fit_exploration,
    fit_waits,
    require_enough,
    steps_of,
    with_estimates,
)
from geomob.calibration.observed import Observed, count_moves, even_sample, require_moves
from geomob.calibration.options import FitOptions
from geomob.calibration.signature import waits_in_hours
from geomob.compiled import Floats
from geomob.engine.model import Model
from geomob.errors import InputError, log
from geomob.geo.sphere import haversine_km
from geomob.models.density import DensityEPR
from geomob.models.jumps import JumpModel
from geomob.records.batches import Visits
from geomob.records.table import Tracks
from geomob.region.bounds import within


def fit_by_gravity(visits: Visits, start: DensityEPR, options: FitOptions) -> DensityEPR:
    """Fit d-EPR to the moves between zones."""
    territory, recorded, zoned = _sample(visits, start, options)
    require_moves(count_moves(recorded), count_moves(zoned))
    steps = steps_of(zoned)
    model = _with_rules(start, zoned, steps, waits_in_hours(recorded))
    found = fit_density(zoned, steps, territory, model, options.workers)
    return with_estimates(model, found | fit_waits(Waits.of(recorded), model.min_wait_hours, {}))


def fit_by_jumps(visits: Visits, start: JumpModel, options: FitOptions) -> JumpModel:
    """Fit EPR or s-EPR to the jumps between recorded points."""
    territory, tracks, _ = _sample(visits, start, options)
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
    found |= fit_jumps(tracks, rows, territory, model, options.seed, options.workers)
    return with_estimates(model, found | fit_waits(Waits.of(tracks), model.min_wait_hours, {}))


def _sample(visits: Visits, model: Model, options: FitOptions) -> Observed:
    """Refuse the options that a likelihood cannot use, and then read the people."""
    if options.fixed:
        raise InputError("Only the mixed model takes `fixed` parameters.")
    if (options.k, options.weight) != (2, "visits"):
        raise InputError(
            f"{model.name} is fitted to each move, and ranks no locations. Leave out `k` and "
            "`weight`, or fit the mixed `model`."
        )
    return even_sample(visits, options.territory, options.workers)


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
