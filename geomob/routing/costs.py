"""A route's minutes and km as one integer, with the minutes in its high bits.

One addition then sums both, and one comparison finds the quicker route or, in a tie, the shorter.
Sums are exact, so a route costs the same to the last bit however it was found.
"""

import numpy as np

from geomob.compiled import Floats, Ints, inlined

# Each link is rounded to 2 ms and 6 cm.
_TICKS_A_MINUTE, _STEPS_A_KM, _KM_BITS = 2**15, 2**14, 29
# Three of these can be added without overflow.
NO_WAY = 2**61
MOST_MINUTES = (NO_WAY >> _KM_BITS) // _TICKS_A_MINUTE  # 91 days


def costs_of(minutes: Floats, km: Floats) -> Ints:
    """Pack minutes and km, which broadcast together. Infinite minutes are NO_WAY."""
    ticks = np.rint(np.minimum(minutes, MOST_MINUTES) * _TICKS_A_MINUTE).astype(np.int64)
    return np.minimum((ticks << _KM_BITS) + np.rint(km * _STEPS_A_KM).astype(np.int64), NO_WAY)


def cost_over(minutes: float) -> int:
    """Return a cost that is above that of every route within some minutes."""
    return min((int(min(minutes, MOST_MINUTES) * _TICKS_A_MINUTE) + 2) << _KM_BITS, NO_WAY)


def top_km_a_minute(costs: Ints) -> float:
    """Return the highest speed among some links."""
    ticks, steps = np.divmod(costs[costs < NO_WAY], 2**_KM_BITS)
    with np.errstate(divide="ignore"):
        top = (steps[steps > 0] / ticks[steps > 0]).max(initial=0)
    return float(top * _TICKS_A_MINUTE / _STEPS_A_KM)


@inlined
def minutes_of(cost: int) -> float:
    """Unpack the minutes."""
    return (cost >> _KM_BITS) / _TICKS_A_MINUTE if cost < NO_WAY else np.inf


@inlined
def km_of(cost: int) -> float:
    """Unpack the km."""
    return (cost & (2**_KM_BITS - 1)) / _STEPS_A_KM if cost < NO_WAY else np.inf


@inlined
def part_of(cost: int, share: float) -> int:
    """Return the cost of a share of a link. None of it costs nothing, even if it is barred."""
    if cost >= NO_WAY:
        return NO_WAY if share > 0 else 0
    ticks, steps = cost >> _KM_BITS, cost & (2**_KM_BITS - 1)
    return (int(ticks * share + 0.5) << _KM_BITS) + int(steps * share + 0.5)
