"""Test whether s_k has two peaks, with Hartigan's dip test."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from geomob.compiled import Floats
from geomob.measures.people.dip import chance_of_dip, dip_of
from geomob.measures.resampling import effective_people
from geomob.measures.weighting import represented

FEWEST_TO_TEST = 20
SIGNIFICANCE = 0.05

_MOST_TO_TEST = 50_000  # The table of p-values ends there.
_WIDEST_TIE = 0.05
_HIGHEST_VALLEY = 0.8


class Dichotomy(NamedTuple):
    """Hartigan's dip test on s_k, among the people who have more than k locations.

    Attributes
    ----------
    people : int
        How many were tested.
    dip, p_value : float
        The distance from the nearest distribution with one peak, and the chance of such a dip.
        A chance below 0.0001 is given as that.
    valley : float
        The lowest bar between the highest on each side of s_k = 0.5, over the lower of those two.
        Bars are 0.1 wide, and 1 means that there is no valley.
    """

    people: int
    dip: float
    p_value: float
    valley: float

    @property
    def has_two_peaks(self) -> bool:
        """Whether the dip is significant, and a real valley parts returners from explorers."""
        # Among a million people, the least ripple is significant.
        return self.p_value < SIGNIFICANCE and self.valley <= _HIGHEST_VALLEY


def returners_by_definition(people: pd.DataFrame, k: int) -> pd.Series:
    """Mark those with at most k locations that have any weight, whose s_k can only be 1."""
    return (people["locations"] <= k) | (people["s_k"] == 1)


def dichotomy_of(people: pd.DataFrame, k: int) -> Dichotomy | None:
    """Test a people table. There is no test of under 20 people, or at k = 1, where s_k is 0."""
    weights = represented(people).to_numpy(np.float64)
    s_k = people["s_k"].to_numpy()
    # Returners by definition would make a peak of their own.
    tested = ~returners_by_definition(people, k).to_numpy() & ~np.isnan(s_k) & (weights > 0)
    size = min(round(effective_people(weights[tested])), _MOST_TO_TEST)
    if size < FEWEST_TO_TEST or k == 1:
        return None
    sample = _untied_quantiles(s_k[tested], weights[tested], size)
    dip = dip_of(sample)
    return Dichotomy(int(tested.sum()), dip, chance_of_dip(dip, size), _valley(sample))


def _untied_quantiles(values: Floats, weights: Floats, size: int) -> Floats:
    """Return even quantiles, with each tie spread out towards the values beside it.

    The test takes any tie for a peak. Distinct values of equal weight come back as they are.
    """
    which = np.unique(values.round(9), return_inverse=True)[1]
    mass = np.bincount(which, weights)
    distinct = np.bincount(which, weights * values) / mass
    reach = np.minimum(np.diff(distinct, prepend=-np.inf, append=np.inf) / 2, _WIDEST_TIE)
    knots = np.column_stack([distinct - reach[:-1], distinct, distinct + reach[1:]])
    levels = mass.cumsum()[:, None] - mass[:, None] * [1, 0.5, 0]
    wanted = (np.arange(size) + 0.5) / size * mass.sum()
    return np.interp(wanted, np.maximum.accumulate(levels.ravel()), knots.ravel())


def _valley(s_k: Floats) -> float:
    bars = np.histogram(s_k.clip(0), np.arange(16) / 10)[0]
    explorers, returners = bars[:5].argmax(), 5 + bars[5:].argmax()
    lower_peak = min(bars[explorers], bars[returners])
    return float(bars[explorers : returners + 1].min() / lower_peak) if lower_peak else 1.0
