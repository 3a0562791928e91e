"""The rows that the daily model's kernels write."""

from typing import NamedTuple

import numpy as np

from geomob.compiled import Array, Floats, Ints

HOME, WORK, SCHOOL, OTHER = range(4)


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
