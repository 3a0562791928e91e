"""Collective EPR, which the 2016 paper proposes at its end."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from geomob.engine.model import number
from geomob.engine.walk_models import GravityModel

if TYPE_CHECKING:
    from geomob.engine.mover import Mover
    from geomob.engine.run import Run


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

    prior: float = number(1.0, 0.001, 1e12, "Relevance before any visit")
    refresh_hours: float = number(0.5, 0.001, 1e7, "The time between updates of relevance")

    def mover(self, run: "Run") -> "Mover":
        """Prepare to move the agents of one run."""
        from geomob.models.collective.mover import CollectiveWalker

        return CollectiveWalker(self, run)
