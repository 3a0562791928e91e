"""Turn a week and the model's plain parameters into the rules that agents live by."""

import numpy as np
from scipy.special import ndtri

from geomob.compiled import Floats
from geomob.errors import InputError
from geomob.models.daily import DailyEPR
from geomob.models.daily.living import Rules
from geomob.models.daily.week import STAY_EDGES_MINUTES, TO_OTHER, Week

# A one-day diary cannot tell a day off from having no job, so this much is assumed.
USUAL_ATTENDANCE = 0.85

_PACE_QUANTILES = 256


def kind_shares(model: DailyEPR, week: Week) -> Floats:
    """Return the shares of the people who are workers, and pupils."""
    shares = _week_shares(week)
    given = np.array([model.worker_share, model.pupil_share], np.float64)
    if np.nansum(given) > 1:
        raise InputError("`worker_share` and `pupil_share` add up to more than 1.")
    # A share that is not given makes room for one that is.
    return np.where(np.isnan(given), np.minimum(shares, 1 - np.nansum(given)), given)


def _week_shares(week: Week) -> Floats:
    busiest = week.plan_shares.max(axis=0)
    return busiest / max(USUAL_ATTENDANCE, busiest.sum())


def rules_of(model: DailyEPR, week: Week, eagerness: float = 1) -> Rules:
    """Prepare the week. ``eagerness`` multiplies the rates of going to other places."""
    rates = np.moveaxis(week.rates, 3, -1) / 60
    rates[..., TO_OTHER] *= eagerness
    leaving = rates.sum(axis=-1)
    goals = np.cumsum(rates, axis=-1)
    attendance = np.vstack([(week.plan_shares / _week_shares(week).clip(1e-9)).T, np.zeros(3)])
    slowness = np.exp(
        week.pace.spread * ndtri((np.arange(_PACE_QUANTILES) + 0.5) / _PACE_QUANTILES)
    )
    return Rules(
        np.ascontiguousarray(attendance),
        np.ascontiguousarray(leaving),
        np.ascontiguousarray(goals / goals[..., -1:].clip(1e-300)),
        week.restlessness,
        STAY_EDGES_MINUTES,
        float(model.regularity),
        float(model.rho),
        float(model.gamma),
        week.homeward,
        week.pace,
        slowness / slowness.mean(),
    )
