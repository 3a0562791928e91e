"""95% intervals from resampled people.

Chance can only lengthen a distance that is truly 0, so the percentiles of resampled distances
would miss the truth just when a model is good. The low end comes from inverting a test instead: it
is the least true distance that, with the resampled noise, could have given the one measured. The
high end takes no credit for that lengthening, since a noisy shape would overstate it.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, stdtrit

from geomob.compiled import Array, Floats

_TAIL, _HALVINGS = 0.025, 9


class Estimate(NamedTuple):
    """A score or a parameter, and the ends of its 95% interval."""

    value: float
    low: float = np.nan
    high: float = np.nan


def of_value(draws: Floats, people: int) -> Estimate:
    """Take the percentiles of a value, given for everybody and then for each resample."""
    value, resampled = float(draws[0]), draws[1:][~np.isnan(draws[1:])]
    if people < 2 or np.isnan(value) or len(resampled) < (1 - 2 * _TAIL) * len(draws):
        return Estimate(value)
    # Resamples of few people vary too little, so reach as far into the tails as Student's t would.
    tail = ndtr(stdtrit(people - 1, _TAIL) * np.sqrt(people / (people - 1)))
    beyond = max(int(tail * (len(resampled) + 1)), 1)
    low, high = np.sort(resampled)[[beyond - 1, -beyond]]
    return Estimate(value, min(low, value), max(high, value))


def of_spread(value: float, of_halves: Floats) -> Estimate:
    """Centre the spread of halves on a score from 0 to 1 that moves with the sample's size."""
    reach = stdtrit(len(of_halves) - 1, 1 - _TAIL) * np.std(of_halves, ddof=1)
    return Estimate(value, *np.clip([value - reach, value + reach], 0, 1))


class Gaps:
    """Observed less simulated shares, by run, draw and bin. They are cumulative for a KS distance.

    Otherwise the distance is half their absolute sum, which is 1 less the overlap.
    """

    def __init__(self, gaps: Floats, is_cumulative: bool) -> None:
        self._is_cumulative = is_cumulative
        self.measured = float(self._distance(gaps[:, 0]).mean())
        self._shape = gaps[:, 0].mean(axis=0)
        # A resample with no values at all says nothing of the noise.
        self._noise = np.nan_to_num(gaps[:, 1:] - gaps[:, :1]).astype(np.float32)

    def _distance(self, gaps: Array) -> Floats:
        return np.abs(gaps).max(axis=-1) if self._is_cumulative else np.abs(gaps).sum(axis=-1) / 2

    def tried(self, share: float) -> Floats:
        """Return the distance of smaller true gaps, and what each resample would measure of them.

        They shrink to a ``share`` of the measured ones, in the shape that chance lengthens most.
        """
        most = np.abs(self._shape).max()
        if self._is_cumulative:
            truth = self._shape.clip(-share * most, share * most)
        else:
            truth = self._shape - self._shape.clip((share - 1) * most, (1 - share) * most)
        seen = self._distance(truth.astype(np.float32) + self._noise).mean(axis=0)
        return np.append(self._distance(truth), seen)

    def shortfalls(self) -> Floats:
        """Return how far each resample falls short, in just the bins that make the distance."""
        noise, signs = self._noise.mean(axis=0), np.sign(self._shape)
        if not self._is_cumulative:
            return -noise @ signs / 2
        widest = np.abs(self._shape).argmax()
        return -noise[:, widest] * signs[widest]


def of_distance(measures: Sequence[Gaps], exact: float | None = None) -> Estimate:
    """Bound the mean of some distances. Bins may fall a little short of the ``exact`` one."""
    measured = float(np.mean([gaps.measured for gaps in measures]))
    value = measured if exact is None else exact
    if np.isnan(measured):
        return Estimate(value)

    def tried(share: float) -> tuple[float, bool]:
        distances = np.mean([gaps.tried(share) for gaps in measures], axis=0)
        return float(distances[0]), bool(np.quantile(distances[1:], 1 - _TAIL) >= measured)

    least, most, (low, is_enough) = 0.0, 1.0, tried(0)
    for _ in range(0 if is_enough else _HALVINGS):
        low, is_enough = tried(middle := (least + most) / 2)
        least, most = (least, middle) if is_enough else (middle, most)
    low = low and low + value - measured
    shortfall = np.quantile(np.mean([gaps.shortfalls() for gaps in measures], axis=0), 1 - _TAIL)
    return Estimate(value, min(low, value), float(np.clip(value + shortfall, value, 1)))
