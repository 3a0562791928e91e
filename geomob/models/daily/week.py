"""The week: the rates of setting off, by plan, day, state and time, and how far people go."""

import json
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import product
from typing import Any, NamedTuple, Self

import numpy as np

from geomob.compiled import Floats, Ints
from geomob.errors import InputError
from geomob.models.daily import WEEKENDS
from geomob.models.daily.modes.habits import Habits, Pace

# What a person has to do on a day. Its main place is their workplace, their school or nowhere.
PLANS = ("work", "school", "free")
WORK_DAY, SCHOOL_DAY, FREE_DAY = range(3)
DAYS = ("weekday", "saturday", "sunday")
# Where a person is, before or after reaching the main place, or on a free day the first place.
STATES = ("home before", "out before", "main", "home after", "out after")
HOME_BEFORE, OUT_BEFORE, AT_MAIN, HOME_AFTER, OUT_AFTER = range(5)
GOALS = ("home", "main", "other")
TO_HOME, TO_MAIN, TO_OTHER = range(3)
PURPOSES = ("work", "school", "other")

DAY_BEGINS_MINUTES, SLOT_MINUTES, SLOTS = 240, 30, 48
# The classes of time spent at a place so far. Nobody leaves within the first.
STAY_EDGES_MINUTES = np.array([0, 1, 6, 11, 21, 41, 91, 181, 301, 481, np.inf])

_TYPICAL_KM = np.array([1.0, 3.0, 10.0])


class Reach(NamedTuple):
    """A place at r km attracts by hypot(r, near_km) ** -p * exp(-r / far_km).

    p is ``power + tilt * remoteness``, with the remoteness of the place where the trip begins.
    """

    near_km: float
    power: float
    far_km: float
    tilt: float

    def at(self, km: Floats, remoteness: Floats) -> Floats:
        """Return the attraction at some distances, from 1 at no distance down to almost 0."""
        power = (self.power + self.tilt * remoteness).clip(0)
        return (np.hypot(1, km / self.near_km) ** -power * np.exp(-km / self.far_km)).clip(1e-200)

    def stretched(self, factor: float) -> "Reach":
        """Return the same law for trips that are ``factor`` times as long."""
        return self._replace(near_km=self.near_km * factor, far_km=self.far_km * factor)


@dataclass(frozen=True)
class Week:
    """All that a survey tells of a population, with nobody's own day in it."""

    plan_shares: Floats  # by day: who goes to work, and who to school
    rates: Floats  # departures an hour, by plan, day, state, goal and slot
    restlessness: Floats  # a factor on the rates, by plan, day, state and class of stay
    reaches: tuple[Reach, ...]  # by purpose
    homeward: float  # the chance that somebody who is out chooses a place as if from home
    pace: Pace  # by any mode, as people expect it before they choose one
    habits: Habits

    def to_dict(self) -> dict[str, Any]:
        """Spell the week for JSON, with each row of numbers as one piece of text."""

        def rows(table: Floats, *axes: tuple[str, ...]) -> dict[str, str]:
            spelt = (
                " ".join(f"{x:.3g}" for x in row) for row in table.reshape(-1, table.shape[-1])
            )
            return dict(zip(_row_names(*axes), spelt, strict=True))

        return {
            "plan_shares": rows(self.plan_shares, DAYS),
            "reaches": rows(np.array(self.reaches), PURPOSES),
            "homeward": round(float(self.homeward), 3),
            "pace": self.pace.to_dict(),
            "modes": self.habits.to_dict(),
            "restlessness": rows(self.restlessness, PLANS, DAYS, STATES),
            "rates": rows(self.rates, PLANS, DAYS, STATES, GOALS),
        }

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        """Read what ``to_dict`` made."""

        def table(name: str, width: int, *axes: tuple[str, ...]) -> Floats:
            rows = [stored[name][row].split() for row in _row_names(*axes)]
            numbers = np.array(rows, np.float64).reshape(*map(len, axes), width)
            if not (np.isfinite(numbers) & (numbers >= 0)).all():
                raise ValueError(name)
            return numbers

        try:
            pace = Pace.from_dict(stored["pace"])
            week = cls(
                table("plan_shares", 2, DAYS),
                table("rates", SLOTS, PLANS, DAYS, STATES, GOALS),
                table("restlessness", len(STAY_EDGES_MINUTES) - 1, PLANS, DAYS, STATES),
                tuple(Reach(*row) for row in table("reaches", len(Reach._fields), PURPOSES)),
                float(stored["homeward"]),
                pace,
                Habits.from_dict(stored["modes"])
                if "modes" in stored
                else habits_at(pace, _default_week()),
            )
            scales = [min(own.near_km, own.far_km) for own in week.reaches]
            if not (min(scales) > 0 and 0 <= week.homeward <= 1):
                raise ValueError(scales)
        except (AttributeError, KeyError, TypeError, ValueError):
            raise InputError("The model's `week` is damaged. Fit the model again.") from None
        return week


def habits_at(pace: Pace, usual: Week) -> Habits:
    """Return the usual habits, for people of whom only the pace by all modes together is known."""
    return usual.habits.slowed(float(np.mean(pace.at(_TYPICAL_KM) / usual.pace.at(_TYPICAL_KM))))


def _row_names(*axes: tuple[str, ...]) -> list[str]:
    return [", ".join(names) for names in product(*axes)]


def day_kinds(weekdays: Ints, weekend: str = "sat-sun") -> Ints:
    """Return the row of ``DAYS`` for each day of the week, counted from Monday as 0."""
    return np.array(WEEKENDS[weekend], np.int64)[weekdays]


def week_of(stored: dict[str, Any] | None) -> Week:
    """Read a model's ``week``, or else the one that geomob ships."""
    return _default_week() if stored is None else Week.from_dict(stored)


@cache
def _default_week() -> Week:
    return Week.from_dict(json.loads(files(__package__).joinpath("default_week.json").read_bytes()))
