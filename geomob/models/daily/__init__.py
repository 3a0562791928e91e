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

    Notes
    -----
    By default, 33% of the people have a workplace and 21% a school, and three in four of them go
    there on any weekday. The ``regularity`` is 0.7, ``rho`` is 0.6 and ``gamma`` is 0.21. There are
    0.55 cars for each person, unless only the car's share of trips is given, which they then
    follow.

    Schools and workplaces
        A school opens for about every 400 pupils, with smaller ones in the countryside, and at
        least one on each inhabited island and within about 40 km of every home. A pupil who would
        cross the sea, or go over 80 km, takes the nearest. In each neighbourhood, a few workplaces
        employ most of the workers. These sizes were fitted to no register.

    Modes
        Riders and passengers walk those trips on which that is quicker. A person tends to keep one
        mode for one place. Pupils do not drive, and nobody sets out to walk over 10 km or to cycle
        over 40, in a straight line.

    Cars
        Workers get them before other adults. Where cars are few, their owners use them more, lifts
        are scarce and public transport is more attractive. Where nearly every adult has one, it
        takes short trips too. The sizes of those effects were set by eye, from the US national
        survey and Roanoke at one end, and from the usual shares of large Latin American cities at
        the other.

    Times
        With roads, each address joins the nearest usable street, and the way there counts too. It
        takes a minute to fetch a bike, and three to park. Over 20 km from any road, the survey's
        laws hold. With no timetable, transit follows its law along the car's route, and is never
        quicker than the car. A table of times holds between zones, and the laws within one. Walks
        and bike rides then go as far round as the table implies.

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
