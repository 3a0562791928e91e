"""Move the modes' appeal until trial outings have the shares that a user asked for."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares
from scipy.special import softmax

from geomob.compiled import Floats, Ints, kernel
from geomob.errors import InputError
from geomob.models.daily.modes.choice import Choosing, Outing, traveller_of, weigh_outing
from geomob.models.daily.modes.ways import MODE_COUNT
from geomob.models.daily.rows import HOME, People, Rows
from geomob.modes import CAR, MODE_NAMES, TRANSIT, WALK

_WIDEST_SHIFT, _NEAR_ENOUGH = 30.0, 0.005
_LIMITS = {
    WALK: "Nobody walks far, and riders walk their shortest trips.",
    CAR: "Pupils do not drive, nor does anybody who has no car.",
    TRANSIT: "Nobody rides where nothing runs, or where walking is quicker.",
}


class Trial(NamedTuple):
    """A row for each outing, and a column for each mode that it might be made by."""

    appeal: Floats
    walked: Floats  # trips, though the outing is by this mode
    trips: Floats

    @classmethod
    def of(cls, choosing: Choosing, people: People, plan: Rows) -> "Trial":
        """Weigh the outings of some people's plans."""
        at_home = np.flatnonzero(plan.activity == HOME)
        is_outing = np.diff(plan.user[at_home]) == 0
        first, last = at_home[:-1][is_outing], at_home[1:][is_outing]
        appeal, walked = np.empty((2, len(first), MODE_COUNT))
        trial = cls(appeal, walked, (last - first).astype(np.float64))
        _weigh(choosing, people, plan, (first, last), Outing.of(choosing.ways), trial)
        return trial

    def shares(self, shifts: Floats) -> Floats:
        """Return each mode's expected share of the trips, with its appeal shifted."""
        chances = softmax(self.appeal + shifts, axis=1)
        walked = np.einsum("om,om->m", chances, self.walked)
        trips = self.trips @ chances - walked
        trips[WALK] += walked.sum()
        return trips / trips.sum()


@kernel
def _weigh(
    choosing: Choosing,
    people: People,
    plan: Rows,
    spans: tuple[Ints, Ints],
    outing: Outing,
    trial: Trial,
) -> None:
    for row in range(len(trial.trips)):
        span = spans[0][row], spans[1][row]
        traveller = traveller_of(choosing, people, plan.user[span[0]] - people.first)
        weigh_outing(choosing, outing, traveller, plan, span, 0)
        for mode in range(MODE_COUNT):
            trial.appeal[row, mode] = max(outing.appeal[mode], -1e3)
            trial.walked[row, mode] = outing.walked[mode]


def shifts_for(trial: Trial, shares: dict[str, float]) -> Floats:
    """Return what to add to each mode's appeal. Modes that are not named share what is left."""
    if not len(trial.trips):
        raise InputError("Nobody makes a trip here, so `mode_shares` cannot be met.")
    named = np.array([MODE_NAMES.index(name) for name in shares])
    wanted, shifts = np.array([*shares.values()]), np.zeros(MODE_COUNT)
    if len(named) == MODE_COUNT or wanted.sum() > 1:
        wanted = wanted / wanted.sum()
    for mode, share in zip(named.tolist(), wanted, strict=True):
        own = _WIDEST_SHIFT * (np.arange(MODE_COUNT) == mode)
        least, most = trial.shares(-own)[mode], trial.shares(own)[mode]
        if mode == WALK:
            least = min(least, _fewest_walks(trial))
        if not least - _NEAR_ENOUGH <= share <= most + _NEAR_ENOUGH:
            raise InputError(
                f"In `mode_shares`, {MODE_NAMES[mode]} can only be from {least:.2f} to {most:.2f} "
                f"here, not {share:.2f}. {_LIMITS.get(mode, '')}".strip()
            )
    # A mode that gets no share must be out of the draw, and not merely rare.
    shifts[named[wanted == 0]] = -_WIDEST_SHIFT
    if wanted.sum() > 1 - 1e-9:
        shifts[np.setdiff1d(range(MODE_COUNT), named)] = -_WIDEST_SHIFT
    free = named[wanted > 0]

    def errors(point: Floats) -> Floats:
        shifts[free] = point
        return np.sqrt(trial.shares(shifts)[named]) - np.sqrt(wanted)

    if len(free):
        bounds = -_WIDEST_SHIFT / 2, _WIDEST_SHIFT / 2
        errors(least_squares(errors, np.zeros(len(free)), bounds=bounds, gtol=1e-7).x)
    nearest = trial.shares(shifts)
    if np.abs(nearest[named] - wanted).max() > 2 * _NEAR_ENOUGH:
        spelt = ",".join(f"{name}={own:.2f}" for name, own in zip(MODE_NAMES, nearest, strict=True))
        raise InputError(f"These `mode_shares` cannot hold together. The nearest are {spelt}.")
    return shifts


def _fewest_walks(trial: Trial) -> float:
    """Return the share that is walked if everybody takes a car or a bike wherever they can."""
    is_open = trial.appeal > -1e3
    walked = np.where(np.arange(MODE_COUNT) == WALK, trial.trips[:, None], trial.walked)
    return float(
        np.where(is_open, walked, trial.trips[:, None]).min(axis=1).sum() / trial.trips.sum()
    )
