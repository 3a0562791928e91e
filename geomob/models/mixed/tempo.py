"""Busy time, which runs fast when people make many records and slowly when they make few.

Waits follow one law in busy time. Turned back into real time, they bunch in the week's busy hours
and in a person's first weeks. All times here are in hours.
"""

from typing import NamedTuple, Self

import numpy as np

from geomob.compiled import Floats, Ints
from geomob.models.mixed import MixedEPR
from geomob.records.calendar import HOURS_A_WEEK, HOURS_FROM_MONDAY_TO_1970, wall_clocks
from geomob.records.table import MICROSECONDS_PER_HOUR

_EARLY_SPANS = np.append(0, np.geomspace(1e-3, 40, 400))


class Tempo(NamedTuple):
    """How busy time adds up over a week, and over a person's first hours."""

    week: Floats
    early_hours: Floats
    early_sums: Floats

    @classmethod
    def of(cls, model: MixedEPR) -> Self:
        """Take a model's ``rhythm``, ``early_boost`` and ``early_days``."""
        rhythm = np.array(model.rhythm or [1.0] * HOURS_A_WEEK).clip(1e-9)
        hours = _EARLY_SPANS * 24 * model.early_days
        gained = model.early_boost * 24 * model.early_days * -np.expm1(-_EARLY_SPANS)
        return cls(np.append(0, np.cumsum(rhythm / rhythm.mean())), hours, hours + gained)

    def busy(self, began: Floats, now: Floats) -> Floats:
        """Return the busy time between two readings of ``week_hours``."""
        marks = np.arange(HOURS_A_WEEK + 1.0)
        passed = _by_week(now, marks, self.week) - _by_week(began, marks, self.week)
        return passed + np.interp(passed, self.early_hours, self.early_sums - self.early_hours)

    def real(self, began: Floats, busy: Floats) -> Floats:
        """Return the reading at which so much busy time has passed: the inverse of ``busy``."""
        marks = np.arange(HOURS_A_WEEK + 1.0)
        passed = busy - np.interp(busy, self.early_sums, self.early_sums - self.early_hours)
        return _by_week(_by_week(began, marks, self.week) + passed, self.week, marks)


def _by_week(hours: Floats, known: Floats, wanted: Floats) -> Floats:
    weeks, rest = np.divmod(hours, HOURS_A_WEEK)
    return weeks * HOURS_A_WEEK + np.interp(rest, known, wanted)


def week_hours(time: Ints, clock: Ints, timezones: list[str]) -> Floats:
    """Return the hours since a Monday's midnight that each instant's own clock shows."""
    return wall_clocks(time, clock, timezones) / MICROSECONDS_PER_HOUR + HOURS_FROM_MONDAY_TO_1970
