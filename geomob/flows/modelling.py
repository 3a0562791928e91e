"""Fit a model of flows, generate its flows and score them, in one call."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Unpack

import numpy as np
import pandas as pd

from geomob.errors import InputError, require_choice
from geomob.flows.fitting import fit_across
from geomob.flows.generation import flows_across, margins_of
from geomob.flows.models import Gravity, Radiation
from geomob.flows.options import Modelling, Shaping
from geomob.flows.separation import Separation
from geomob.flows.table import flow_scores
from geomob.frames import takes_arrow
from geomob.notices import CREDIT, IS_REAL, Notices, with_credits
from geomob.options import changed, with_options
from geomob.roads.routes import Routes
from geomob.territory.territory import Zones

_USUAL_SCALE_MINUTES = 30.0
_SCORES = (
    "The common part of commuters between different zones is {cpc:.3f}.\n"
    "R-squared is {r2:.3f}, RMSE {rmse:.4g}, KL divergence {kl_divergence:.3f}, and the common "
    "part of links {cpl:.3f}."
)


@dataclass(frozen=True, eq=False)
class ModelledFlows:
    """What ``model_flows`` found. Printing it gives a short summary.

    Attributes
    ----------
    model : Gravity or Radiation
        With its parameters, as fitted or as given.
    flows : DataFrame
        ``origin``, ``destination`` and ``flow``.
    min_flow : float
        Smaller flows were left out.
    basis : str
        What keeps zones apart, in words.
    scores : Series or None
        All of ``flow_scores`` against the observed flows, if there were any.
    routes : optional
        The network that was built from any ``roads``, which ``write_flows`` takes in their place.
    """

    model: Gravity | Radiation
    flows: pd.DataFrame
    min_flow: float = 0.0
    basis: str = "by distance"
    scores: pd.Series | None = None
    routes: Routes | None = field(default=None, repr=False)

    @property
    def common_part(self) -> float | None:
        """The score against the observed flows, if there were any."""
        return None if self.scores is None else float(self.scores["cpc"])

    def __str__(self) -> str:
        known = (f"{name}={value}" for name, value in vars(self.model).items() if value is not None)
        lines = [", ".join([f"Modelled {self.model.name}", *known])]
        lines += [f"Zones are apart {self.basis}."] * (self.basis != ModelledFlows.basis)
        if self.scores is None:
            lines.append("With no observed flows, each unit of relevance makes one trip.")
        else:
            lines.append(_SCORES.format(**self.scores))
            if np.isinf(self.scores["kl_divergence"]):
                lines.append("The divergence is infinite, as an observed flow is modelled as 0.")
            if self.min_flow:
                lines.append(f"That counts the flows under {self.min_flow:g} as 0.")
        return "\n".join(lines)


@takes_arrow
@with_options
def model_flows(
    tessellation: Zones,
    model: str = "gravity",
    *,
    observed: pd.DataFrame | None = None,
    **options: Unpack[Modelling],
) -> ModelledFlows:
    """Do ``fit_gravity``, ``generate_flows`` and ``flow_scores``, as far as each applies.

    Parameters
    ----------
    tessellation : GeoDataFrame or Region
        Zones or places with a relevance.
    model : {"gravity", "radiation"}
        Radiation has nothing to fit.
    observed : DataFrame, optional
        The flows to fit and to score against. Without them, everybody makes one trip.

    Returns
    -------
    ModelledFlows
        The ``model``, its ``flows``, their ``common_part`` and their other ``scores``.

    Examples
    --------
    >>> observed = geomob.generate_flows(zones, geomob.Gravity(exponent=1.7))
    >>> result = geomob.model_flows(zones, "gravity", observed=observed)
    >>> round(result.model.exponent, 3), round(result.common_part, 3)
    (1.7, 1.0)
    """
    shape = changed(Shaping, options)
    chosen, separation = choose_flow_model(model, shape), Separation(tessellation, options)
    if isinstance(chosen, Gravity) and shape.keys() <= {"constraint", "decay"}:
        if observed is not None:
            chosen = fit_across(separation, observed, chosen.constraint, options["decay"])
        elif separation.is_time and chosen.scale_km:
            chosen = replace(chosen, scale_km=None, scale_minutes=_USUAL_SCALE_MINUTES)
    margins = margins_of(separation.territory, observed)
    flows = flows_across(separation, chosen, margins, options)
    scores = None
    if observed is not None:
        scores = flow_scores(observed, flows)
        flows.attrs = with_credits(flows.attrs, observed.attrs.get(CREDIT))
        if Notices.of_table(observed).is_real:  # The model keeps each zone's observed total.
            flows.attrs[IS_REAL] = True
    return ModelledFlows(
        chosen, flows, options["min_flow"], separation.basis, scores, separation.routes
    )


def choose_flow_model(name: str, given: Mapping[str, Any]) -> Gravity | Radiation:
    """Build a model by its name and gravity's options, refusing those that it does not have."""
    require_choice("model", name, (Gravity.name, Radiation.name))
    if name == Gravity.name:
        has_scale = given.keys() & {"scale_km", "scale_minutes"}
        return Gravity(**{"decay": "exponential" if has_scale else "power", **given})
    for option in given:
        raise InputError(f"`{option}` does not apply to radiation.")
    return Radiation()
