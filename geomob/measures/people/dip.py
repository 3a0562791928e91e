"""The dip test of Hartigan and Hartigan (1985), "The dip test of unimodality", section 4."""

from functools import cache
from pathlib import Path

import numpy as np

from geomob.compiled import Floats, Ints, inlined, kernel

CHANCES_FILE = Path(__file__).with_name("dip_chances.csv")


def dip_of(sample: Floats) -> float:
    """Return the distance from a sample's distribution to the nearest that has one peak."""
    values, counts = np.unique(sample, return_counts=True)
    tops = counts.cumsum(dtype=np.float64)
    hulls, corners = np.empty((2, len(values))), np.empty((2, len(values)), np.int64)
    return _band_width(values, tops - counts, -tops, hulls, corners) / (2 * len(sample))


def chance_of_dip(dip: float, size: int) -> float:
    """Return the chance that a uniform sample of this size has a dip so deep, or deeper."""
    sizes, chances, scaled_dips = _chances()
    at_size = [np.interp(np.log(size), np.log(sizes), row) for row in scaled_dips]
    return float(np.interp(dip * np.sqrt(size), at_size, chances))


@cache
def _chances() -> tuple[Floats, Floats, Floats]:
    """Read the quantiles of √size × dip: a row for each chance, and a column for each size."""
    table = np.genfromtxt(CHANCES_FILE, delimiter=",", encoding="utf-8")
    return table[0, 1:], table[1:, 0], table[1:, 1:]


@inlined
def _fit_hull(x: Floats, y: Floats, first: int, last: int, hull: Floats, corners: Ints) -> int:
    """Write the greatest convex curve below some points, and its corners. Return how many."""
    count = 0
    for c in range(first, last + 1):
        while count > 1:
            a, b = corners[count - 2], corners[count - 1]
            if (y[b] - y[a]) * (x[c] - x[b]) < (y[c] - y[b]) * (x[b] - x[a]):
                break
            count -= 1
        corners[count] = c
        count += 1
    for corner in range(count - 1):
        a, b = corners[corner], corners[corner + 1]
        slope = (y[b] - y[a]) / (x[b] - x[a])
        for point in range(a, b):
            hull[point] = y[a] + slope * (x[point] - x[a])
    hull[last] = y[last]
    return count


@kernel
def _band_width(
    x: Floats, feet: Floats, negated_tops: Floats, hulls: Floats, corners: Ints
) -> float:
    """Return twice the dip, in counts, by narrowing the interval that can hold the peak.

    The distribution is a staircase. A curve with one peak is convex and then concave, so it is
    bounded by a hull under the steps' feet and by one over their tops. The second is found upside
    down.
    """
    under, negated_over = hulls[0], hulls[1]
    first, last, width = 0, len(x) - 1, 1.0
    while first < last:
        lower = corners[0, : _fit_hull(x, feet, first, last, under, corners[0])]
        upper = corners[1, : _fit_hull(x, negated_tops, first, last, negated_over, corners[1])]
        widest, gap = first, 0.0
        for side in (lower, upper):
            for point in side:
                if -negated_over[point] - under[point] > gap:
                    widest, gap = point, -negated_over[point] - under[point]
        if gap <= width:
            break
        left, right = first, last
        for point in lower:
            if point <= widest:
                left = point
        for point in upper:
            if widest <= point < right:
                right = point
        for point in range(first, left):
            width = max(width, -negated_tops[point] - under[point])
        for point in range(right + 1, last + 1):
            width = max(width, -negated_over[point] - feet[point])
        first, last = left, right
    return width
