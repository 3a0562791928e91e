"""The mixed model, which is made to be fitted to records."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import ClassVar

from geomob.engine.model import number
from geomob.engine.walk_models import GravityModel
from geomob.errors import InputError, require_between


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
    range_km : float, optional
        No exploration goes further from home. ``fit`` sets it to the width of its territory.
    home, home_spread : float
        The chance that a return goes straight home.
    return_decay : float
        Other returns go by visits, times ``(reach / r) ** return_decay`` where a location is
        beyond reach of both the agent and its home.
    linger : float
        The chance that an agent who is over 50 km from home keeps a return within 50 km.
    rho, rho_spread, gamma, beta, tau_hours, min_wait_hours
        The walk's. With S locations known, an agent explores with probability
        ``rho * S ** -gamma``, after a wait with density ``t ** (-1 - beta) * exp(-t / tau_hours)``.
    rate_spread : float
        Each agent's waits are multiplied by a factor of its own. This and the rest are the clock,
        which is off by default, and which ``fit`` sets.
    rhythm : sequence of 168 floats, optional
        The relative rate of visits in each hour of the week from Monday, on the home's clock.
    early_boost, early_days : float
        After t days the rate is ``1 + early_boost * exp(-t / early_days)`` times the later one, as
        when people tire of an app.
    habit : float
        The chance that an outing to a known place is at the time of day of the last visit there.
    top_kmh : float, optional
        A move is delayed until it can be made at this speed.

    Notes
    -----
    Waits are measured in busy time, which runs faster in the busy hours and the early weeks, so
    that more visits fall in them. ``habit`` applies after a wait of six hours or more. With a list
    of ``steps``, the agents with more steps get the higher rates.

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
    range_km: float | None = number(None, 0.01, 1e5, "The furthest from home that agents explore")
    home: float = number(0.1, 0, 1, "The chance that a return goes straight home")
    home_spread: float = number(1.2, 0, 10, "How agents differ in the log odds of home")
    return_decay: float = number(0.2, 0, 10, "How fast other returns fall with distance")
    linger: float = number(0, 0, 1, "The chance that a return far from home stays there")
    rate_spread: float = number(0, 0, 3, "How agents differ in the log of their waits")
    early_boost: float = number(0, 0, 50, "The extra rate of visits at first")
    early_days: float = number(30, 1, 3650, "The time in which that fades")
    habit: float = number(0, 0, 1, "The chance that a return keeps the place's time of day")
    top_kmh: float | None = number(None, 1, 1e5, "The speed that no move exceeds")
    rhythm: Sequence[float] | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.return_to_current:
            raise InputError("In the mixed model, `return_to_current` is always on.")
        if self.rhythm is not None:
            vars(self)["rhythm"] = _checked_rhythm(self.rhythm)

    @property
    def moved_by(self) -> str:  # type: ignore[override]
        """A fitted clock sets the times after the walk."""
        clock = self.rate_spread, self.early_boost, self.habit, self.top_kmh, self.rhythm
        return "geomob.models.mixed." + (
            "timing:TimedWalker" if any(clock) else "mover:MixedWalker"
        )


def _checked_rhythm(given: Sequence[float]) -> tuple[float, ...]:
    from geomob.records.calendar import HOURS_A_WEEK

    rhythm = tuple(given) if isinstance(given, Iterable) else ()
    if len(rhythm) != HOURS_A_WEEK:
        raise InputError(f"`rhythm` needs a number for each of the week's {HOURS_A_WEEK} hours.")
    for rate in rhythm:
        require_between("rhythm", rate, 0, 1e12)
    if not any(rhythm):
        raise InputError("`rhythm` must be above 0 in some hour.")
    return tuple(map(float, rhythm))
