"""The one place where exact counts become noisy ones. OpenDP draws the noise and prices it."""

import importlib
import math
from types import ModuleType
from typing import NamedTuple

import numpy as np

from geomob.compiled import Floats
from geomob.errors import import_extra
from geomob.publishing.statistics import STATISTICS


def open_dp() -> ModuleType:
    """Import OpenDP. Its Laplace mechanism is among the parts that it calls contributed."""
    import_extra("opendp", "private")
    dp = importlib.import_module("opendp.prelude")
    dp.enable_features("contrib")
    return dp


class Noisy(NamedTuple):
    """Whole counts with whole noise from the discrete Laplace law, and what they cost."""

    counts: Floats
    scale: float
    epsilon: float

    @property
    def noise(self) -> float:
        """The standard deviation of the noise in each count."""
        fall = math.exp(-1 / self.scale)
        return math.sqrt(2 * fall) / -math.expm1(-1 / self.scale)


class Budget:
    """Spends each statistic's part of an epsilon once. No seed can repeat its noise."""

    def __init__(self, epsilon: float) -> None:
        self._left = {name: epsilon * own.per_cent / 100 for name, own in STATISTICS.items()}

    def spend(self, name: str, counts: Floats) -> Noisy:
        """Add noise to every cell of a statistic, the empty ones too."""
        dp, part, bound = open_dp(), self._left.pop(name), STATISTICS[name].bound
        space = dp.vector_domain(dp.atom_domain(T="i64")), dp.l1_distance(T="i64")
        # A shade more noise, so that rounding cannot take the parts above their whole.
        scale = bound / part * (1 + 1e-12)
        mechanism = dp.m.make_laplace(*space, scale=scale)
        noisy = mechanism(counts.astype(np.int64).tolist())
        return Noisy(np.array(noisy, np.float64), scale, mechanism.map(bound))
