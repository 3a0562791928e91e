"""The daily model, whose residents sleep at home and go to work."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

from geomob.engine.model import Model, choice, number, shares
from geomob.modes import MODE_NAMES
from geomob.options import declared
from geomob.region.options import RegionOptions

# The kind of each day from Monday: 0 is a working day, 1 like a Saturday, and 2 like a Sunday.
WEEKENDS = {
    "sat-sun": (0, 0, 0, 0, 0, 1, 2),
    "fri-sat": (0, 0, 0, 0, 2, 1, 0),
    "sun": (0, 0, 0, 0, 0, 0, 2),
    "sat": (0, 0, 0, 0, 0, 2, 0),
    "fri": (0, 0, 0, 0, 2, 0, 0),
}


@dataclass(frozen=True, kw_only=True)
class DailyEPR(Model):
    """Residents with homes, workplaces and schools, whose days follow the local clock.

    The zones' relevance is their residents. Other places are found by exploration and
    preferential return. Each of the first six parameters is by default as the week makes it.

    Parameters
    ----------
    trips_per_day : float, optional
        A person's mean trips on a weekday. It changes those to other places than work and school.
    trip_km : float, optional
        The median length of a trip, in a straight line.
    worker_share, pupil_share : float, optional
        The shares of the people who have a workplace, and a school. A table of ``commuting`` sets
        the former, unless it is given or the table is only a sample.
    cars_per_person : float, optional
        The cars owned, for each resident. With a region's ``cars``, it sets their level.
    mode_shares : dict, optional
        The shares of a weekday's trips by any of "walk", "bike", "car" (the driver), "passenger"
        and "transit". The other modes take the rest. Shares that cannot be had are refused.
    regularity : float
        The chance that a day repeats the times of the person's usual day of its kind.
    weekend : {"sat-sun", "fri-sat", "sun", "sat", "fri"}
        The days of rest. ``fit`` finds them if its survey covers them.
    rho, gamma : float
        Having gone from a place to S others, a person explores from it with probability
        ``rho * S ** -gamma``, and otherwise returns to one of them.
    sea_km : float, optional
        With no roads or travel times, a trip over the sea counts as this much longer, and takes as
        many minutes more. By default, 60.
    week : dict, optional
        The rates, lengths and modes that ``fit`` finds in a survey. By default, geomob's own.

    Examples
    --------
    >>> days = geomob.simulate(zones, geomob.DailyEPR(), agents=100, hours=48, seed=1)
    >>> set(days.groupby("user")["activity"].first())
    {'home'}
    """

    name: ClassVar[str] = "daily"
    moved_by: ClassVar[str] = "geomob.models.daily.mover:DailyMover"
    fitted_by: ClassVar[str] = "survey"
    starts_at_home: ClassVar[bool] = True
    needs: ClassVar[str | None] = "residents"
    default_hours: ClassVar[float] = 168
    inputs: ClassVar[tuple[str, ...]] = (*declared(RegionOptions), "scenario")

    trips_per_day: float | None = number(None, 0.5, 10, "A person's mean trips on a weekday")
    trip_km: float | None = number(None, 0.1, 100, "The median trip, in a straight line")
    worker_share: float | None = number(None, 0, 1, "The share of people with a workplace")
    pupil_share: float | None = number(None, 0, 1, "The share of people with a school")
    cars_per_person: float | None = number(None, 0, 2, "The cars owned, for each resident")
    mode_shares: dict[str, float] | None = shares(*MODE_NAMES, meaning="Shares of trips by mode")  # noqa: RUF009
    regularity: float = number(0.7, 0, 1, "The chance that a day keeps a person's usual times")
    weekend: str = choice(*WEEKENDS, meaning="The days of rest")
    rho: float = number(0.6, 0, 1, "The chance to explore at first")
    gamma: float = number(0.21, 0, 10, "How fast that chance falls")
    sea_km: float | None = number(None, 0, 1000, "What a sea crossing adds, if not 60")
    week: dict[str, Any] | None = field(default=None, repr=False, hash=False)

    def usual_agents(self, residents: float) -> int:
        """Return enough agents for a map of zones to be read, or everybody."""
        return max(round(min(100_000, residents)), 1)
