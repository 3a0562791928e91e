"""Fit a model to observed people."""

from collections.abc import Callable

import geopandas as gpd

from geomob.calibration.matching import fit_by_matching
from geomob.calibration.options import FitOptions
from geomob.calibration.published import fit_by_gravity, fit_by_jumps
from geomob.engine.model import Model
from geomob.errors import InputError, listing, require_choice, require_whole
from geomob.models.table import MODELS, as_model
from geomob.records.batches import Visits
from geomob.records.places import WEIGHTS

# By a model's `fitted_by`. Each takes the visits, the model to start from, and the FitOptions.
_FITTERS: dict[str, Callable[..., Model]] = {
    "matching": fit_by_matching,
    "gravity likelihood": fit_by_gravity,
    "jump likelihood": fit_by_jumps,
}


def fit(
    visits: Visits,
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
    visits : DataFrame or iterable of DataFrame
        Observed visits, or batches of whole people. Past 400,000 visits, an even sample of the
        people is used. Batches are read more than once, so an iterator's are all held in memory.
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
    require_choice("weight", weight, WEIGHTS)
    require_whole("seed", seed, 0)
    start = as_model(model)
    if start.fitted_by is None:
        fittable = [name for name, kind in MODELS.items() if kind.fitted_by]
        raise InputError(f"The `model` to fit must be one of {listing(fittable)}.")
    options = FitOptions(tessellation, fixed or {}, k, weight, seed, workers)
    return _FITTERS[start.fitted_by](visits, start, options)
