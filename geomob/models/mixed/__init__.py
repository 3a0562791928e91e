"""The mixed model, which is made to be fitted to records."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from geomob.engine.model import number
from geomob.engine.walk_models import GravityModel
from geomob.errors import InputError

if TYPE_CHECKING:
    from geomob.engine.mover import Mover
    from geomob.engine.run import Run


@dataclass(frozen=True, kw_only=True)
class MixedEPR(GravityModel):
    """EPR for people who differ, and who mix local trips with far ones. ``fit`` returns one.

    An agent's start is its home. Each ``_spread`` is a standard deviation between agents: of the
    logarithm for ``rho`` and ``reach_km``, and of the log odds for ``home`` and ``far``.

    Parameters
    ----------
    reach_km, reach_spread, exponent, relevance_exponent : float
        An agent explores unvisited locations in proportion to
        ``relevance ** relevance_exponent / max(r, reach) ** exponent``.
    far, far_spread : float
        The chance that an exploration ignores distance.
    home, home_spread : float
        The chance that a return goes straight home.
    return_decay : float
        Other returns go by visits, times ``(reach / r) ** return_decay`` where a location is
        beyond reach of both the agent and its home.
    rho, rho_spread, gamma, beta, tau_hours, min_wait_hours
        The walk's. With S locations known, an agent explores with probability
        ``rho * S ** -gamma``, after a wait with density ``t ** (-1 - beta) * exp(-t / tau_hours)``.

    Examples
    --------
    >>> len(geomob.simulate(zones, geomob.MixedEPR(reach_km=10), agents=20, steps=49))
    1000
    """

    name: ClassVar[str] = "mixed"
    fitted_by: ClassVar[str] = "matching"
    starts_at_home: ClassVar[bool] = True

    rho: float = 0.8
    rho_spread: float = number(0.4, 0, 10, "How agents differ in the log of rho")
    gamma: float = 0.25
    reach_km: float = number(5.0, 0.01, 4000, "Within it, distance does not deter")
    reach_spread: float = number(0.7, 0, 10, "How agents differ in the log of their reach")
    exponent: float = 2.5
    relevance_exponent: float = number(0.8, 0, 3, "The power of relevance that attracts")
    far: float = number(0.02, 0, 1, "The chance that an exploration ignores distance")
    far_spread: float = number(1.5, 0, 10, "How agents differ in the log odds of far")
    home: float = number(0.1, 0, 1, "The chance that a return goes straight home")
    home_spread: float = number(1.2, 0, 10, "How agents differ in the log odds of home")
    return_decay: float = number(0.2, 0, 10, "How fast other returns fall with distance")

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.return_to_current:
            raise InputError("In the mixed model, `return_to_current` is always on.")

    def mover(self, run: "Run") -> "Mover":
        """Prepare to move the agents of one run."""
        from geomob.models.mixed.mover import MixedWalker

        return MixedWalker(self, run)
