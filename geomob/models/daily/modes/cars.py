"""Who has a car, and what living among many cars or few does to each mode's appeal."""

import numpy as np

from geomob.compiled import Floats, Ints
from geomob.models.daily.week import FREE_DAY, WORK_DAY

# A household's car may be at hand for more than one of its members.
_DRIVERS_PER_CAR = 1.15
_MOST_WITH_A_CAR = 0.98

# Where cars are few, their owners use them more, lifts are scarce and buses many. Where nearly
# every adult has one, the streets are made for them. The rows are for these cars per person, and
# the columns for the modes.
_LEVELS = (0.0, 0.15, 0.55, 0.68, 0.78)
_APPEAL = np.array(
    [
        [0.0, -0.3, 0.8, -0.9, 0.45],
        [0.0, -0.3, 0.8, -0.2, 0.45],
        [0.0, 0.0, 0.0, 0.0, 0.0],
        [0.0, 0.0, 0.2, 0.4, 0.0],
        [0.0, 0.0, 1.3, 2.0, 0.0],
    ]
)
# So much of that follows the cars of a home's own zone, and the rest those of the whole region.
_OWN_ZONE = 0.3


def chances_of_a_car(
    cars_per_person: Floats, role: Ints, workers: Floats, others: Floats
) -> Floats:
    """Return each person's chance of having a car, among given shares of workers and of others.

    Pupils have none. A worker has two tries where another adult has one.
    """
    wanted = np.minimum(_DRIVERS_PER_CAR * cars_per_person, _MOST_WITH_A_CAR * (workers + others))
    # The root of: workers * (2 * once - once ** 2) + others * once = wanted.
    slope = 2 * workers + others
    once = 2 * wanted / (slope + np.sqrt((slope**2 - 4 * workers * wanted).clip(0))).clip(1e-9)
    return np.select([role == WORK_DAY, role == FREE_DAY], [once * (2 - once), once], 0.0)


def appeal_among(cars_per_person: Floats) -> Floats:
    """Return what some levels of cars add to the appeal, with a last axis for the modes."""
    return np.stack([np.interp(cars_per_person, _LEVELS, own) for own in _APPEAL.T], axis=-1)


def appeal_by_zone(cars_per_person: Floats, residents: Floats, usual: float) -> Floats:
    """Return what each zone's cars add to the appeal that holds among the ``usual`` number."""
    overall, before = appeal_among(
        np.array([np.average(cars_per_person, weights=residents), usual])
    )
    return _OWN_ZONE * appeal_among(cars_per_person) + (1 - _OWN_ZONE) * overall - before
