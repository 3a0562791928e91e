"""Estimate true counts from noisy ones. Only noisy counts and public facts come in here."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import isotonic_regression

from geomob.compiled import Floats, Ints
from geomob.digits import significant

# Above so many of the noise's scales a count is taken as it is. Below, it is one of some steps.
_CLEAR_SCALES, _STEPS, _ROUNDS = 20, 40, 60
_FEWEST_ALIKE, _MOST_KINDS = 30, 24


def laplace(gaps: Floats) -> Floats:
    """Return the likelihood of some noise, given in its scales."""
    return np.exp(-np.abs(gaps))


def two_laplaces(gaps: Floats) -> Floats:
    """Return that of the sum of two cells' noise."""
    return (1 + np.abs(gaps)) * np.exp(-np.abs(gaps))


def denoised(
    noisy: Floats, scale: float, expected: Floats, law: Callable[[Floats], Floats] = laplace
) -> Floats:
    """Return each count's mean, given its noisy value and those of cells with a like ``expected``.

    Cutting noisy counts off at 0 would fill every empty cell. Here, among many cells that are
    mostly empty, a small noisy count is rightly taken for noise.
    """
    found, small = noisy.clip(0), np.flatnonzero(noisy < _CLEAR_SCALES * scale)
    if scale < 1 / _CLEAR_SCALES or not len(small):
        return found
    steps = np.append(0, np.geomspace(0.005, _CLEAR_SCALES + 4, _STEPS))
    for cells in _alike(expected[small]):
        scaled = (noisy[small[cells]] / scale).clip(-_CLEAR_SCALES).round(1)
        values, which, times = np.unique(scaled, return_inverse=True, return_counts=True)
        likely, prior = law(values[:, None] - steps), np.full(len(steps), 1 / len(steps))
        for _ in range(_ROUNDS):
            chances = likely * prior
            chances /= chances.sum(axis=1, keepdims=True)
            prior = times @ chances / len(cells) + 1e-12
        found[small[cells]] = scale * (chances @ steps)[which]
    return found


def _alike(expected: Floats) -> list[Ints]:
    """Cut cells into kinds, from the few that are expected to hold most to the many empty ones."""
    order = np.argsort(-expected, kind="stable")
    if len(order) < 2 * _FEWEST_ALIKE:
        return [order]
    kinds = min(int(np.log2(len(order) / _FEWEST_ALIKE)) + 1, _MOST_KINDS)
    return np.split(order, np.geomspace(_FEWEST_ALIKE, len(order), kinds + 1)[:-1].astype(int))


def with_total(counts: Floats, noise: float, total: float) -> Floats:
    """Bring counts to a total by scaling what the noise leaves in doubt, and not the clear ones."""
    doubt = counts / (1 + (counts / max(3 * noise, 1e-9)) ** 2)
    factor = np.clip((total - counts.sum()) / max(doubt.sum(), 1e-300), -0.98, 1)
    return counts + factor * doubt


def cumulative_shares(noisy: Floats) -> Floats:
    """Return the share of a noisy histogram up to each limit. The shares never fall."""
    if noisy.sum() <= 0:
        return np.arange(1, len(noisy)) / len(noisy)
    return isotonic_regression(noisy.cumsum()[:-1] / noisy.sum()).x.clip(0, 1)


def as_whole(amounts: Floats) -> Ints:
    """Round amounts so that their total is kept, however small each is."""
    return np.diff(np.rint(amounts.cumsum()), prepend=0).astype(np.int64)


def rounded(noise: float) -> float:
    """Keep two digits of a noise, and at most two decimals."""
    return round(significant(noise, 2), 2)
