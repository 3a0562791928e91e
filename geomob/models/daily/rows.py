"""The people whom the daily model's kernels take, and the rows that they write."""

from typing import NamedTuple

import numpy as np

from geomob.compiled import Array, Floats, Ints
from geomob.references import by_reference

HOME, WORK, SCHOOL, OTHER = range(4)
# A stay that is planned to last longer than this ends by the clock, whenever it begins.
LONG_STAY_MINUTES = 120


@by_reference
class People(NamedTuple):
    """Consecutive agents. Their kind is the plan that they may have."""

    first: int
    kind: Ints
    home: Ints
    main: Ints
    clock: Ints
    leaning: Floats  # by mode


@by_reference
class Rows(NamedTuple):
    """Visits, each with the mode and the length of the trip that led to it."""

    user: Ints
    address: Ints
    activity: Array
    mode: Array
    arrival: Floats
    departure: Floats
    route_km: Floats

    @classmethod
    def empty(cls, size: int) -> "Rows":
        """Allocate room for so many."""
        kinds = np.int64, np.int64, np.int8, np.int8, np.float64, np.float64, np.float64
        return cls._make(np.empty(size, kind) for kind in kinds)

    def first(self, count: int) -> "Rows":
        """Return a view of so many."""
        return Rows._make(column[:count] for column in self)
