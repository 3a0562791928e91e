"""Fit a model to observed people."""

from dataclasses import replace
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd

from geomob.calibration.exploring import fit_density, fit_jumps
from geomob.calibration.likelihood import (
    Estimates,
    Steps,
    best_least_wait,
    fit_exploration,
    fit_waits,
    steps_of,
)
from geomob.calibration.matching import match_distributions
from geomob.calibration.observed import Observed, observe, some_people
from geomob.calibration.signature import waits_in_hours
from geomob.engine.model import Model
from geomob.engine.starts import within
from geomob.errors import InputError, log, require_whole
from geomob.geo.sphere import haversine_km
from geomob.models.density import DensityEPR
from geomob.models.jumps import JumpModel, SpatialEPR
from geomob.models.mixed import MixedEPR
from geomob.models.table import as_model
from geomob.records.table import Tracks

FEWEST = 10
MOST_RECORDS = 400_000


def fit(
    visits: pd.DataFrame,
    tessellation: gpd.GeoDataFrame | None = None,
    *,
    model: str | Model = "mixed",
    fixed: dict[str, float] | None = None,
    k: int = 2,
    weight: str = "visits",
    seed: int = 0,
    workers: int | None = None,
) -> Model:
    """Find the parameters with which a model best reproduces observed people.

    Parameters
    ----------
    visits : DataFrame
        Observed visits. Past 400,000, an even sample of the people is used.
    tessellation : GeoDataFrame, optional
        The zones that agents will move among; s-EPR's boundary. By default, the visits' own
        locations. Without a relevance, zones take their observed visits.
    model : {"mixed", "d-epr", "s-epr", "epr"} or Model
        The mixed model matches the people's distributions. The published ones are fitted by
        maximum likelihood. Give a model to set what is not fitted, such as ``explore``.
    fixed : dict, optional
        Parameters of the mixed model to hold at given values.
    k, weight
        As for ``profile``: how the mixed model measures the people and its agents.
    seed : int
        Fixes the simulations that fitting runs.
    workers : int, optional
        Threads to use. By default, one for each core.

    Returns
    -------
    Model
        Ready to simulate or save. Its ``intervals`` hold the 95% interval of each parameter fitted
        by likelihood.

    Examples
    --------
    >>> model = geomob.fit(visits, zones, model="d-epr")
    >>> round(model.rho, 1), round(model.exponent, 1), sorted(model.intervals)
    (0.6, 2.0, ['beta', 'exponent', 'gamma', 'rho', 'tau_hours'])
    """
    require_whole("k", k, 1)
    require_whole("seed", seed, 0)
    start = as_model(model)
    if not isinstance(start, MixedEPR | DensityEPR | JumpModel):
        raise InputError("The `model` to fit must be mixed, d-epr, s-epr or epr.")
    if fixed and not isinstance(start, MixedEPR):
        raise InputError("Only the mixed model takes `fixed` parameters.")
    if (k, weight) != (2, "visits") and not isinstance(start, MixedEPR):
        raise InputError(
            f"{start.name} is fitted to each move, and ranks no locations. Leave out `k` and "
            "`weight`, or fit the mixed `model`."
        )
    fixed = fixed or {}
    start = as_model(start, fixed)
    assert isinstance(start, MixedEPR | DensityEPR | JumpModel)
    observed = _thinned(observe(visits, tessellation, weight))
    tracks = observed.recorded if isinstance(start, JumpModel) else observed.zoned
    if tracks is observed.zoned:
        observed.require_moves()
    steps = steps_of(tracks)
    _require_enough("moves to a new location", steps.is_new.sum())
    _require_enough("visits to a known location", (~steps.is_new).sum())
    waits = waits_in_hours(observed.recorded)
    settings: dict[str, Any] = {}
    found: Estimates = {}
    if isinstance(start, MixedEPR):
        _require_enough("waits above a few seconds", np.sum(waits >= 0.001))
        settings["min_wait_hours"] = fixed.get("min_wait_hours") or best_least_wait(
            observed.recorded
        )
    else:
        if start.return_to_current and len(tracks.trip_rows(tracks.location)) == len(steps.row):
            log.info(
                "Nobody is ever seen twice running at one location, so returns may not stay put."
            )
            start = replace(start, return_to_current=False)
        settings["min_wait_hours"] = _least(waits, start.min_wait_hours, "waits", "hours")
        if isinstance(start, DensityEPR):
            found = fit_density(tracks, steps, observed.territory, start, workers)
        elif isinstance(start, JumpModel):
            settings["min_jump_km"], found = _fit_jumpers(observed, steps, start, seed, workers)
    found |= fit_waits(observed.recorded, settings["min_wait_hours"])
    if found["beta"].value > 9.9 or found["tau_hours"].value < 0.002:
        log.warning("The waits are too regular for a power law, so beta and tau_hours mean little.")
    found = {name: estimate for name, estimate in found.items() if name not in fixed}
    settings |= {name: float(f"{estimate.value:.6g}") for name, estimate in found.items()}
    settings["intervals"] = {name: list(estimate[1:]) for name, estimate in found.items()}
    settings |= fixed
    fitted = replace(start, **settings)
    if isinstance(fitted, MixedEPR):
        return match_distributions(observed, fitted, fixed, k, weight, seed, workers)
    return fitted


def _thinned(observed: Observed) -> Observed:
    def thin(tracks: Tracks) -> Tracks:
        every = len(tracks.time) // MOST_RECORDS + 1
        by_activity = np.argsort(np.diff(tracks.offsets), kind="stable")
        return (
            tracks
            if every == 1
            else some_people(tracks, by_activity[min(every, len(tracks)) // 2 :: every])
        )

    return observed._replace(recorded=thin(observed.recorded), zoned=thin(observed.zoned))


def _require_enough(what: str, count: Any) -> None:
    if count < FEWEST:
        raise InputError(
            f"Too little data to fit: it takes at least {FEWEST} {what}, and there are {count}. "
            "A few thousand records from fifty people give a steady fit."
        )


def _least(values: Any, least: float, what: str, unit: str) -> float:
    """Return the law's lower bound: the model's, unless all values lie well above it."""
    short = values < least * (1 - 1e-6)
    _require_enough(f"{what} of {least:.3g} {unit} or more", np.sum(~short))
    if short.any():
        log.info(
            f"{short.mean():.1%} of {what} are under the model's least, {least:.3g} {unit}, and do "
            f"not count."
        )
    return float(min(values.min(), 1e4)) if values.min() > 1.1 * least else least


def _fit_jumpers(
    observed: Observed, steps: Steps, model: JumpModel, seed: int, workers: int | None
) -> tuple[float, Estimates]:
    tracks, rows = observed.recorded, steps.row[steps.is_new]
    if isinstance(model, SpatialEPR):
        if observed.territory.is_points:
            raise InputError("To fit s-EPR, give polygons as the `zones`: they are its boundary.")
        inside = within(observed.territory, tracks.lon, tracks.lat)
        rows = rows[inside[rows] & inside[rows - 1]]
    km = haversine_km(
        tracks.lon[rows - 1], tracks.lat[rows - 1], tracks.lon[rows], tracks.lat[rows]
    )
    model = replace(model, min_jump_km=_least(km, model.min_jump_km, "jumps", "km"))
    found = fit_jumps(
        tracks, rows[km >= model.min_jump_km * (1 - 1e-6)], observed.territory, model, seed, workers
    )
    return model.min_jump_km, fit_exploration(
        steps.where((steps.known > 1) | model.return_to_current)
    ) | found
