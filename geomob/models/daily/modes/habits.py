"""What a survey tells of modes: how quick each is, and how much people like it."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from geomob.compiled import Floats
from geomob.digits import significant
from geomob.modes import MODE_NAMES, WALK

PERIODS = ("night", "morning peak", "day", "evening peak")
PERIOD_OF_HOUR = np.array([0] * 6 + [1] * 3 + [2] * 7 + [3] * 3 + [2] + [0] * 4)
# A mode's appeal for an outing adds up a term for each of these. The first three are its purposes.
TERMS = ("work", "school", "other", "log km", "log trips", "minutes", "urbanity")
LOG_KM, LOG_TRIPS, MINUTES, URBANITY = range(3, 7)


class Pace(NamedTuple):
    """A trip of r km takes minutes * r ** power on average, with a spread in the logarithm."""

    minutes: float
    power: float
    spread: float

    def at(self, km: Floats) -> Floats:
        """Return the mean minutes of some trips."""
        return self.minutes * km**self.power

    def to_dict(self) -> dict[str, float]:
        """Spell it for JSON."""
        return {name: significant(x, 3) for name, x in self._asdict().items()}

    @classmethod
    def from_dict(cls, stored: dict[str, float]) -> Self:
        """Read what ``to_dict`` made."""
        pace = cls(**{name: float(x) for name, x in stored.items()})
        if not (np.isfinite(pace).all() and pace.minutes > 0):
            raise ValueError(pace)
        return pace


@dataclass(frozen=True)
class Habits:
    """Each field but the last has a row for each mode."""

    paces: tuple[Pace, ...]
    by_period: Floats  # a factor on the minutes
    appeal: Floats  # by term
    cars_per_person: float  # among those whose habits these are

    def slowed(self, factor: float) -> Self:
        """Return the same habits with every mode but walking so many times as slow."""
        paces = (
            pace._replace(minutes=pace.minutes * (1 if mode == WALK else factor))
            for mode, pace in enumerate(self.paces)
        )
        return replace(self, paces=tuple(paces))

    def to_dict(self) -> dict[str, Any]:
        """Spell them for JSON."""
        spelt = {
            name: {
                "pace": self.paces[mode].to_dict(),
                "by_period": dict(
                    zip(PERIODS, self.by_period[mode].round(3).tolist(), strict=True)
                ),
                "appeal": dict(zip(TERMS, self.appeal[mode].round(4).tolist(), strict=True)),
            }
            for mode, name in enumerate(MODE_NAMES)
        }
        return spelt | {"cars_per_person": round(float(self.cars_per_person), 3)}

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        """Read what ``to_dict`` made."""
        by_period, appeal = (
            np.array([[stored[mode][part][name] for name in names] for mode in MODE_NAMES], float)
            for part, names in (("by_period", PERIODS), ("appeal", TERMS))
        )
        paces = tuple(Pace.from_dict(stored[mode]["pace"]) for mode in MODE_NAMES)
        cars = float(stored["cars_per_person"])
        if not (np.isfinite([by_period.sum(), appeal.sum(), cars]).all() and by_period.min() > 0):
            raise ValueError(stored)
        return cls(paces, by_period, appeal, cars)
