"""Exact draws in constant time: alias tables, and power laws with a cutoff."""

import math
from typing import NamedTuple

import numpy as np

from geomob.compiled import Floats, Ints, inlined, kernel
from geomob.engine.randomness import Words, halves, next_word

_BIN_BITS = 9
# Beyond this many cutoffs lies less probability than a float can hold.
_TAIL_CUTOFFS = 40


@kernel
def fill_alias(weights: Floats, count: int, alias: Ints, queue: Ints) -> None:
    """Build Walker's alias table in place.

    Afterwards, a uniformly chosen slot stands for itself with probability ``weights[slot]``, and
    otherwise for ``alias[slot]``.
    """
    total = 0.0
    for slot in range(count):
        total += weights[slot]
    light, heavy = 0, count
    for slot in range(count):
        weights[slot] = weights[slot] / total * count
        alias[slot] = slot
        if weights[slot] < 1:
            queue[light] = slot
            light += 1
        else:
            heavy -= 1
            queue[heavy] = slot
    # Light slots fill the queue up to `heavy`, so a donor that turns light is already in line.
    served = 0
    while served < heavy < count:
        slot, donor = queue[served], queue[heavy]
        alias[slot] = donor
        weights[donor] -= 1 - weights[slot]
        served += 1
        if weights[donor] < 1:
            heavy += 1


class PowerLaw(NamedTuple):
    """The density x^-power * exp(-x * rate), under a staircase from which it is drawn."""

    power: float
    rate: float
    keep: Ints
    stair_of: Ints  # each slot's own, and then its alias
    stairs: Floats  # left edge, width, and the share of the stair that surely lies under the curve


def power_law(power: float, least: float, cutoff: float | None, most: float = math.inf) -> PowerLaw:
    """Prepare the density ``x ** -power * exp(-x / cutoff)`` between two bounds."""
    rate = 1 / cutoff if cutoff else 0.0
    most = min(most, least + _TAIL_CUTOFFS * cutoff) if cutoff else most
    edges = np.geomspace(least, most, 2**_BIN_BITS + 1)
    heights = np.exp(-power * np.log(edges / least) - (edges - least) * rate)
    widths = np.diff(edges)
    keep = heights[:-1] * widths
    alias = np.empty(len(keep), np.int64)
    fill_alias(keep, len(keep), alias, np.empty_like(alias))
    stairs = np.column_stack([edges[:-1], widths * 2.0**-32, heights[1:] / heights[:-1] * 2.0**32])
    thresholds = (keep * 2.0 ** (64 - _BIN_BITS)).astype(np.int64)
    stair_of = np.column_stack([np.arange(len(alias)), alias]).ravel()
    return PowerLaw(float(power), rate, thresholds, stair_of, stairs)


def mean_of(law: PowerLaw) -> float:
    """Return the mean, to about one part in ten thousand."""
    widths = law.stairs[:, 1] * 2.0**32
    middles = law.stairs[:, 0] + widths / 2
    log_density = -law.power * np.log(middles) - middles * law.rate
    return float(np.average(middles, weights=np.exp(log_density - log_density[0]) * widths))


@inlined
def draw(law: PowerLaw, stream: Words) -> float:
    """Draw a point under the staircase until it is also under the curve."""
    while True:
        word = next_word(stream)
        slot = word & np.uint64(2**_BIN_BITS - 1)
        swapped = np.int64(word >> np.uint64(_BIN_BITS)) >= law.keep[slot]
        # A look-up, as the compiler would turn arithmetic into a branch that is often mispredicted.
        stair = np.uint64(law.stair_of[slot + slot + np.uint64(swapped)])
        along, height = halves(next_word(stream))
        left = law.stairs[stair, 0]
        x = left + along * law.stairs[stair, 1]
        low = law.stairs[stair, 2]
        if height < low:
            return x
        # The curve is convex, so its tangent lies under it and its chord above.
        if height < 2.0**32 * (1 - (law.power / left + law.rate) * (x - left)):
            return x
        if height >= 2.0**32 - along * (1 - low * 2.0**-32):
            continue
        if height < 2.0**32 * math.exp(-law.power * math.log(x / left) - (x - left) * law.rate):
            return x
