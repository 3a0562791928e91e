"""The numbers that programs write where a count is missing."""

import numpy as np

from geomob.compiled import Array, Flags

# Rows of nines, and the ends of the types of whole numbers, which a float may have rounded.
_USUAL = [
    *(10**digits - 1 for digits in range(3, 13)),
    *(2**bits - less for bits in (15, 16, 31, 32) for less in (0, 1)),
]
# Past this lie only the ends of the 64-bit types and of floats, and netCDF's 9.97e36.
_HUGE = 1e18


def is_placeholder(values: Array | float) -> Flags:
    """Mark the values that usually stand for missing data, whatever their sign."""
    size = np.abs(values)
    return np.asarray(np.isin(size, _USUAL) | (size > _HUGE))


def marks_missing_counts(most: float, rows: int | np.integer) -> bool:
    """Judge a column's largest count, given how many rows have it."""
    # One town may happen to have 65,535 people, but the largest few will not all have.
    return bool(is_placeholder(most) and most >= 9999 and (most > 1e6 or rows > 1))
