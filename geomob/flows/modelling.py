"""Fit a model of flows, generate its flows and score them, in one call."""

from dataclasses import dataclass

import geopandas as gpd
import pandas as pd

from geomob.errors import InputError, require_choice
from geomob.flows.fitting import fit_gravity
from geomob.flows.generation import generate_flows
from geomob.flows.models import Gravity, Radiation
from geomob.flows.table import common_part


@dataclass(frozen=True, eq=False)
class ModelledFlows:
    """What ``model_flows`` found. Printing it gives a short summary.

    Attributes
    ----------
    model : Gravity or Radiation
        With its parameters, as fitted or as given.
    flows : DataFrame
        ``origin``, ``destination`` and ``flow``.
    common_part : float or None
        The score against the observed flows, if there were any.
    min_flow : float
        Smaller flows were left out.
    """

    model: Gravity | Radiation
    flows: pd.DataFrame
    common_part: float | None
    min_flow: float = 0.0

    def __str__(self) -> str:
        known = (f"{name}={value}" for name, value in vars(self.model).items() if value is not None)
        lines = [", ".join([f"Modelled {self.model.name}", *known])]
        if self.common_part is None:
            lines.append("With no observed flows, each unit of relevance makes one trip.")
        else:
            lines.append(
                f"The common part of commuters between different zones is {self.common_part:.3f}."
            )
            if self.min_flow:
                lines.append(f"That counts the flows under {self.min_flow:g} as 0.")
        return "\n".join(lines)


def model_flows(
    tessellation: gpd.GeoDataFrame,
    model: str = "gravity",
    *,
    observed: pd.DataFrame | None = None,
    constraint: str | None = None,
    decay: str | None = None,
    exponent: float | None = None,
    scale_km: float | None = None,
    sample: bool = False,
    min_flow: float = 0.0,
    seed: int = 0,
) -> ModelledFlows:
    """Do ``fit_gravity``, ``generate_flows`` and ``common_part``, as far as each applies.

    Parameters
    ----------
    tessellation : GeoDataFrame
        Zones or places with a relevance.
    model : {"gravity", "radiation"}
        Radiation has nothing to fit.
    observed : DataFrame, optional
        The flows to fit and to score against. Without them, everybody makes one trip.
    constraint, decay : str, optional
        As for ``fit_gravity``.
    exponent, scale_km : float, optional
        The parameter of a power decay, or of an exponential one. Given either, nothing is fitted.
    sample, min_flow, seed
        As for ``generate_flows``.

    Returns
    -------
    ModelledFlows
        The ``model``, its ``flows`` and their ``common_part``.

    Examples
    --------
    >>> observed = geomob.generate_flows(zones, geomob.Gravity(exponent=1.7))
    >>> result = geomob.model_flows(zones, "gravity", observed=observed)
    >>> round(result.model.exponent, 3), round(result.common_part, 3)
    (1.7, 1.0)
    """
    chosen = choose_flow_model(model, constraint, decay, exponent, scale_km)
    is_fixed = exponent is not None or scale_km is not None
    if isinstance(chosen, Gravity) and observed is not None and not is_fixed:
        chosen = fit_gravity(observed, tessellation, constraint=chosen.constraint, decay=decay)
    flows = generate_flows(
        tessellation, chosen, observed=observed, sample=sample, min_flow=min_flow, seed=seed
    )
    score = None if observed is None else common_part(observed, flows)
    return ModelledFlows(chosen, flows, score, min_flow)


def choose_flow_model(
    name: str,
    constraint: str | None = None,
    decay: str | None = None,
    exponent: float | None = None,
    scale_km: float | None = None,
) -> Gravity | Radiation:
    """Build a model by its name, refusing the options that it does not have."""
    require_choice("model", name, (Gravity.name, Radiation.name))
    if name == Gravity.name:
        return Gravity(
            constraint=constraint or Gravity.constraint,
            decay=decay or ("power" if scale_km is None else "exponential"),
            exponent=exponent,
            scale_km=scale_km,
        )
    options = {"constraint": constraint, "decay": decay, "exponent": exponent, "scale_km": scale_km}
    for option, value in options.items():
        if value is not None:
            raise InputError(f"`{option}` does not apply to radiation.")
    return Radiation()
