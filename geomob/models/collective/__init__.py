"""Collective EPR, which the 2016 paper proposes at its end."""

from dataclasses import dataclass
from typing import ClassVar

from geomob.engine.model import number
from geomob.engine.walk_models import GravityModel


@dataclass(frozen=True, kw_only=True)
class CollectiveEPR(GravityModel):
    """d-EPR whose relevance is not given, but made by the visits of the other agents.

    Parameters
    ----------
    prior : float
        Every location's relevance before anybody has visited it, in visits.
    refresh_hours : float
        How often agents learn of each other's visits.
    exponent, min_distance_km
        As for ``DensityEPR``.
    rho, gamma, beta, tau_hours, min_wait_hours, return_to_current
        The walk's. With S locations known, an agent explores with probability
        ``rho * S ** -gamma``, after a wait with density ``t ** (-1 - beta) * exp(-t / tau_hours)``.

    Examples
    --------
    >>> len(geomob.simulate(zones, geomob.CollectiveEPR(), agents=20, steps=49))
    1000
    """

    name: ClassVar[str] = "collective"
    moved_by: ClassVar[str] = "geomob.models.collective.mover:CollectiveWalker"
    heeds_relevance: ClassVar[bool] = False

    prior: float = number(1.0, 0.001, 1e12, "Relevance before any visit")
    refresh_hours: float = number(0.5, 0.001, 1e7, "The time between updates of relevance")
