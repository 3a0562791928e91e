"""d-EPR, the 2016 paper's model."""

from dataclasses import dataclass
from typing import ClassVar, Literal

from geomob.engine.model import choice
from geomob.engine.walk_models import GravityModel


@dataclass(frozen=True, kw_only=True)
class DensityEPR(GravityModel):
    """EPR that explores by gravity (Pappalardo, Rinzivillo and Simini 2016).

    Parameters
    ----------
    exponent, min_distance_km : float
        From i, location j is explored in proportion to ``relevance[j] / r[i, j] ** exponent``,
        where r is never less than ``min_distance_km``.
    explore : {"any", "unvisited"}
        Whether exploring may pick any other location, or only one that is new to the agent.
    rho, gamma, beta, tau_hours, min_wait_hours, return_to_current
        The walk's. With S locations known, an agent explores with probability
        ``rho * S ** -gamma``, after a wait with density ``t ** (-1 - beta) * exp(-t / tau_hours)``.

    Examples
    --------
    >>> geomob.DensityEPR(exponent=1.2, explore="unvisited").rho
    0.6
    """

    name: ClassVar[str] = "d-epr"
    moved_by: ClassVar[str] = "geomob.models.density.mover:DensityWalker"
    fitted_by: ClassVar[str] = "gravity likelihood"

    explore: Literal["any", "unvisited"] = choice(
        "any", "unvisited", meaning="The locations that may be explored"
    )
