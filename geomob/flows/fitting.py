"""Fit gravity to observed flows."""

from typing import Any, Unpack

import numpy as np
import pandas as pd
from scipy.optimize import brentq, minimize
from scipy.special import logsumexp, softmax

from geomob.compiled import Floats, Ints
from geomob.digits import significant
from geomob.errors import InputError, log
from geomob.flows.models import (
    Gravity,
    all_costs,
    balanced,
    gravity_shares,
    log_decay,
    log_relevance,
    mean_costs,
)
from geomob.flows.options import DECAYS, Apart
from geomob.flows.separation import Separation
from geomob.flows.table import flows_by_row, zone_totals
from geomob.frames import takes_arrow
from geomob.options import with_options
from geomob.resources import in_threads, stage
from geomob.territory.territory import Zones


@stage("Fitting gravity")
@takes_arrow
@with_options
def fit_gravity(
    flows: pd.DataFrame,
    tessellation: Zones,
    *,
    constraint: str = "singly",
    decay: str | None = None,
    **options: Unpack[Apart],
) -> Gravity:
    """Fit gravity to the flows between different zones, by Poisson likelihood.

    ``generate_flows`` must then be given the same roads, times or ``sea_km``.

    Parameters
    ----------
    flows : DataFrame
        ``origin``, ``destination`` and ``flow``. A pair that is not listed has a flow of 0.
    tessellation : GeoDataFrame or Region
        The zones. The doubly constrained model needs no relevance.
    constraint, decay
        As for ``Gravity``. By default both decays are fitted, and the likelier is kept.

    Returns
    -------
    Gravity
        With its decay fitted, and the exponents of relevance that the constraint leaves free.

    Examples
    --------
    >>> flows = geomob.generate_flows(zones, geomob.Gravity(exponent=1.7))
    >>> round(geomob.fit_gravity(flows, zones).exponent, 3)
    1.7
    """
    separation = Separation(tessellation, options)
    return fit_across(separation, flows, constraint, decay)


def fit_across(
    separation: Separation, flows: pd.DataFrame, constraint: str, decay: str | None
) -> Gravity:
    """Do what ``fit_gravity`` does, for zones whose separation is known."""
    starts = [Gravity(constraint=constraint, decay=own) for own in ([decay] if decay else DECAYS)]
    territory = separation.territory
    origin, destination, flow = flows_by_row(flows, territory)
    apart = separation.between(origin, destination)
    if (cut_off := np.isinf(apart)).any():
        log.warning(f"The fit leaves out {flow[cut_off].sum():,.0f} trips that have no route.")
        flow, apart = flow * ~cut_off, np.where(cut_off, 0, apart)
    if constraint != "doubly":
        # A zone without relevance has no flow under any parameters, so it cannot inform them.
        has_mass = territory.relevance > 0
        flow = flow * has_mass[destination] * (has_mass[origin] if constraint == "none" else 1)
    if np.count_nonzero(flow) < 3 or len(territory) < 3:
        raise InputError("Fitting takes flows between at least three pairs of different zones.")
    shares = flow / flow.sum()
    leaving, entering = zone_totals(origin, destination, shares, len(territory))

    def fitted(model: Gravity) -> tuple[float, Gravity]:
        mean_cost = float(shares @ model.cost(apart, separation.is_time))
        # The search runs in units in which a usual steepness is about 1.
        unit = 1.0 if model.decay == "power" else 1 / max(mean_cost, 0.01)
        if constraint == "doubly":
            cost = all_costs(model, separation)
            steepness = unit * _fit_doubly(model, cost, leaving, entering, mean_cost, unit)
            modelled = balanced(cost, steepness, leaving, entering)[origin, destination]
            likelihood, found = shares @ np.log(modelled.clip(1e-300)), dict[str, float]()
        else:
            likelihood, steepness, found = _fit_freely(
                model, separation, leaving, entering, mean_cost, unit
            )
        scale = "scale_minutes" if separation.is_time else "scale_km"
        found |= (
            {"exponent": steepness} if model.decay == "power" else {scale: 1 / max(steepness, 1e-9)}
        )
        rounded: dict[str, Any] = {name: significant(value, 6) for name, value in found.items()}
        return likelihood, Gravity(constraint=constraint, decay=model.decay, **rounded)

    return max(map(fitted, starts), key=lambda fit: fit[0])[1]


def _fit_doubly(
    model: Gravity,
    cost: Floats,
    leaving: Floats,
    entering: Floats,
    mean_cost: float,
    unit: float,
) -> float:
    """The likelihood is greatest where the model's mean cost is the observed one."""

    def excess(steepness: float) -> float:
        flows = balanced(cost, steepness * unit, leaving, entering)
        return float(mean_costs(flows, cost).sum() - mean_cost)

    low = 0.0
    if excess(low) <= 0:
        return low
    for high in (2.0, 4.0, 10.0) if model.decay == "power" else (2.0, 5.0, 15.0, 50.0):
        if excess(high) < 0:
            return brentq(excess, low, high, xtol=1e-8)
        low = high
    return low


def _fit_freely(
    model: Gravity,
    separation: Separation,
    leaving: Floats,
    entering: Floats,
    mean_cost: float,
    unit: float,
) -> tuple[float, float, dict[str, float]]:
    """With its constants profiled out, the Poisson likelihood is a multinomial one."""
    territory = separation.territory
    is_open, is_free = territory.relevance > 0, model.constraint == "none"
    log_mass = log_relevance(territory)
    log_mass = log_mass - entering @ log_mass
    senders = np.flatnonzero(is_open if is_free else leaving)
    observed = np.array([-mean_cost * unit, 0, leaving @ log_mass])

    def cost_and_slope(point: Floats) -> tuple[float, Floats]:
        def moments(origins: Ints) -> Floats:
            cost = model.cost(separation.from_each(origins), separation.is_time) * unit
            shares, total = gravity_shares(
                point[1] * log_mass + log_decay(cost, point[0]), origins, is_open
            )
            return np.column_stack(
                [total, -mean_costs(shares, cost), shares @ log_mass, log_mass[origins]]
            )

        found = np.concatenate(list(in_threads(moments, separation.blocks(senders))))
        total = found[:, 0] + point[2] * found[:, 3]
        weights = softmax(total) if is_free else leaving[senders]
        cost = (logsumexp(total) if is_free else weights @ total) - observed @ point
        return float(cost), weights @ found[:, 1:] - observed

    bounds = [(0, 10 if model.decay == "power" else 50), (-5, 5), (-5, 5) if is_free else (1, 1)]
    best = minimize(
        cost_and_slope,
        [1.5, 1, 1],
        jac=True,
        method="L-BFGS-B",
        bounds=bounds,
        options={"ftol": 1e-14, "gtol": 1e-8},
    )
    exponents = {"destination_exponent": best.x[1], "origin_exponent": best.x[2]}
    return -best.fun, best.x[0] * unit, exponents
