"""EPR and s-EPR, whose agents jump to points of their own."""

from dataclasses import dataclass
from typing import ClassVar

from geomob.engine.model import number
from geomob.engine.walk_models import QUARTER_GLOBE_KM, WalkModel


@dataclass(frozen=True, kw_only=True)
class JumpModel(WalkModel):
    """A model whose agents explore by jumping to points of their own."""

    moved_by: ClassVar[str] = "geomob.models.jumps.mover:JumpWalker"
    fitted_by: ClassVar[str] = "jump likelihood"
    makes_own_points: ClassVar[bool] = True
    stays_inside: ClassVar[bool] = False

    alpha: float = number(0.55, -1, 10, "The exponent of jumps")
    min_jump_km: float = number(1.0, 1e-6, QUARTER_GLOBE_KM, "The least jump")
    cutoff_km: float | None = number(None, 1e-6, 1e9, "The cutoff of jumps")


@dataclass(frozen=True, kw_only=True)
class EPR(JumpModel):
    """Exploration and preferential return on the open globe (Song et al. 2010).

    Parameters
    ----------
    alpha, min_jump_km, cutoff_km : float
        Jumps have density ``r ** (-1 - alpha) * exp(-r / cutoff_km)`` above the least jump, in a
        uniform direction. By default there is no cutoff.
    rho, gamma, beta, tau_hours, min_wait_hours, return_to_current
        The walk's. With S locations known, an agent explores with probability
        ``rho * S ** -gamma``, after a wait with density ``t ** (-1 - beta) * exp(-t / tau_hours)``.

    Examples
    --------
    >>> geomob.EPR(cutoff_km=400).alpha
    0.55
    """

    name: ClassVar[str] = "epr"


@dataclass(frozen=True, kw_only=True)
class SpatialEPR(JumpModel):
    """EPR held inside a boundary: a jump that lands outside is drawn again.

    The parameters are those of ``EPR``.

    Examples
    --------
    >>> geomob.SpatialEPR(min_jump_km=0.5).name
    's-epr'
    """

    name: ClassVar[str] = "s-epr"
    stays_inside: ClassVar[bool] = True
