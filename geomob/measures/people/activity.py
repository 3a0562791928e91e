"""Check whether the number of people's visits explains their classes.

See Note 6 of the supplement to Pappalardo et al. (2015). A handful of visits seldom holds the rare,
far ones that make an explorer, so thin records show too many returners, and a peak of them.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from geomob.measures.people.dichotomy import Dichotomy
from geomob.measures.resampling import effective_people
from geomob.measures.weighting import median_of, represented, returner_share

ENOUGH_VISITS = 50

_LEAST_GAP, _STANDARD_ERRORS = 0.1, 3


class Split(NamedTuple):
    """How some ``people`` split into returners and explorers. ``Analysis`` explains each part."""

    people: pd.DataFrame
    returner_share: float
    returner_share_interval: tuple[float, float] | None
    balance_k: int | None
    balance_k_interval: tuple[int | None, int | None]
    dichotomy: Dichotomy | None


def is_well_recorded(people: pd.DataFrame) -> pd.Series:
    """Mark those who have a class, and enough visits for it to be trusted."""
    return people["kind"].notna() & (people["visits"] >= ENOUGH_VISITS)


def unlike_halves(classed: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame] | None:
    """Return the less and the more active people, if their shares of returners clearly differ."""
    visits, median = classed["visits"], median_of(classed, "visits")
    is_busy = visits > median if visits.max() > median else visits == median
    halves = classed[~is_busy], classed[is_busy]
    sizes = np.array([effective_people(represented(half).to_numpy(np.float64)) for half in halves])
    if not sizes.all():
        return None
    share, gap = returner_share(classed), returner_share(halves[0]) - returner_share(halves[1])
    error = np.sqrt(share * (1 - share) * np.sum(1 / sizes))
    return halves if abs(gap) >= max(_LEAST_GAP, _STANDARD_ERRORS * error) else None
