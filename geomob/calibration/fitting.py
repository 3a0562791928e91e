"""Fit a model to observed people."""

from collections.abc import Callable
from typing import Unpack

from geomob.calibration.days.fitting import fit_survey
from geomob.calibration.matching import fit_by_matching
from geomob.calibration.options import Fitting, refuse_for_survey
from geomob.calibration.published import fit_by_gravity, fit_by_jumps
from geomob.engine.model import Model
from geomob.errors import InputError, listing
from geomob.models.daily import DailyEPR
from geomob.models.table import MODELS, as_model
from geomob.options import changed, with_options
from geomob.records.batches import Visits
from geomob.region.region import zones_alone
from geomob.resources import stage, with_serial_algebra
from geomob.surveys.survey import Survey
from geomob.territory.territory import Zones

# By a model's `fitted_by`. Each takes the visits, any zones, the model to start from, and the
# options, of which it refuses those that it cannot use.
_FITTERS: dict[str, Callable[..., Model]] = {
    "matching": fit_by_matching,
    "gravity likelihood": fit_by_gravity,
    "jump likelihood": fit_by_jumps,
}


@stage("Fitting the model")
@with_serial_algebra()
@with_options
def fit(
    visits: Visits | Survey,
    tessellation: Zones | None = None,
    *,
    model: str | Model | None = None,
    **options: Unpack[Fitting],
) -> Model:
    """Find the parameters with which a model best reproduces observed people.

    Parameters
    ----------
    visits : DataFrame, iterable of DataFrame, or Survey
        Observed visits, or batches of whole people. Past 400,000 visits, an even sample of the
        people is used. Batches are read more than once, so an iterator's are all held in memory.
        Or a travel survey, from ``read_survey``.
    tessellation : GeoDataFrame or Region, optional
        The zones that agents will move among; s-EPR's boundary. By default, the visits' own
        locations. Without a relevance, zones take their observed visits. For a survey they are
        where its people live, with residents as relevance, or else taken from its ``home_zone``.
    model : {"mixed", "d-epr", "s-epr", "epr", "daily"} or Model, optional
        A survey fits the daily model, and visits any of the others, by default the mixed one.
        The mixed model matches the people's distributions. The published ones are fitted by
        maximum likelihood. Give a model to set what is not fitted, such as ``explore``.

    Returns
    -------
    Model
        Ready to simulate or save. Its ``intervals`` hold the 95% interval of each parameter fitted
        by likelihood.

    Notes
    -----
    **The mixed model** has no likelihood that can be computed. One agent is run for each person,
    and Gauss-Newton steps adjust thirteen parameters until the agents agree with the people in the
    five distributions of ``mean_ks``, in the relevance of the places that they visit, and in the
    share of moves over 50 km. With few people, the fit stays near the defaults. An agent's dwell at
    a place is the sum of its waits there.

    Its clock is found from the records' times:

    - ``rhythm`` follows the records in each hour. An hour with few or none is drawn towards the
      same hour of the usual day.
    - ``rate_spread`` is how much more people's mean waits differ than chance would explain.
    - ``early_boost`` and ``early_days`` follow how records are spread between each person's first
      and last, if those are at least six weeks apart.
    - ``habit`` is how often returns within three days come at the same time of day. Records that
      have only dates get no ``habit`` or ``rhythm``.
    - ``top_kmh`` is set to 900.

    **The published models** get ρ, γ, β, τ, and gravity's exponent from 0 to 6 or the jumps' α. The
    intervals come from the likelihood's curvature. In default d-EPR a visit to a known place may be
    a return or an exploration, and the likelihood adds up both. Waits and jumps under the model's
    minimum do not count. If nobody has two visits in a row at one location, ``return_to_current``
    is False. A fit needs 10 moves to new locations, 10 returns and 10 waits.

    A model that is fitted to under five people describes their own habits, so keep it to yourself.

    Examples
    --------
    >>> model = geomob.fit(visits, zones, model="d-epr")
    >>> round(model.rho, 1), round(model.exponent, 1), sorted(model.intervals)
    (0.6, 2.0, ['beta', 'exponent', 'gamma', 'rho', 'tau_hours'])
    """
    options["fixed"] = options["fixed"] or None
    territory = zones_alone(tessellation, "fit")
    if isinstance(visits, Survey):
        refuse_for_survey(changed(Fitting, options), "seed workers")
        start = as_model(model or "daily")
        if not isinstance(start, DailyEPR):
            raise InputError(f"{start.name} has no days to fit to a survey. Leave out `model`.")
        return fit_survey(visits, territory, start, options["seed"], options["workers"])
    start = as_model("mixed" if model is None else model)
    if isinstance(start, DailyEPR):
        raise InputError(
            "The daily model is fitted to a travel survey: its trips with its `people` "
            "(read_survey in Python). For records of visits, leave out `model`."
        )
    if start.fitted_by is None:
        fittable = [name for name, kind in MODELS.items() if kind.fitted_by in _FITTERS]
        raise InputError(f"The `model` to fit must be one of {listing(fittable)}.")
    return _FITTERS[start.fitted_by](visits, territory, start, options)
