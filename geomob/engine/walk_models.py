"""The parameters that the models of exploration and preferential return share."""

from dataclasses import dataclass
from typing import ClassVar

from geomob.engine.model import Model, number, switch

QUARTER_GLOBE_KM = 10_007


@dataclass(frozen=True, kw_only=True)
class WalkModel(Model):
    """A model whose agents wait, and then explore or return.

    Parameters
    ----------
    rho, gamma : float
        An agent that knows S locations explores with probability ``rho * S ** -gamma``.
    beta, tau_hours, min_wait_hours : float
        Waits have density ``t ** (-1 - beta) * exp(-t / tau_hours)`` above the least wait.
    return_to_current : bool
        Whether a return may pick the location where the agent already is.
    """

    rho: float = number(0.6, 0, 1, "The chance to explore at first")
    gamma: float = number(0.21, 0, 10, "How fast that chance falls")
    beta: float = number(0.8, -1, 10, "The exponent of waits")
    tau_hours: float = number(17.0, 0.001, 1e6, "The cutoff of waits")
    min_wait_hours: float = number(1 / 3, 0.0001, 1e4, "The least wait")
    return_to_current: bool = switch(True, "Whether a return may stay put")


@dataclass(frozen=True, kw_only=True)
class GravityModel(WalkModel):
    """A walk that explores the tessellation's locations, drawn by gravity."""

    needs: ClassVar[str | None] = "places"

    exponent: float = number(2.0, 0, 10, "How fast attraction falls with distance")
    min_distance_km: float = number(0.1, 1e-4, QUARTER_GLOBE_KM, "Shorter distances count as this")
