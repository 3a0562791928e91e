"""Which of a comparison's scores a report may show."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from geomob.calibration.comparing.result import Comparison
from geomob.measures.laws.entries import Entries
from geomob.measures.laws.timing import MAX_HOURS
from geomob.measures.laws.visitation import CELLS
from geomob.measures.resampling import entries_of
from geomob.measures.sums import Sums
from geomob.privacy import FEWEST_PEOPLE
from geomob.report import crowds

# The rows that not everybody who moves adds to, or that one person can sway. Each has its law,
# and the keys of each total that the row is made from.
_MADE_FROM: dict[str, tuple[str, Sequence[Sequence[int]]]] = {
    "return_times_overlap": ("return_times", [range(MAX_HOURS + 2)]),
    "return_peak_24h": ("return_times", [range(22, 27), [*range(10, 15), *range(34, 39)]]),
    "places_at_30_days": ("places_over_time", [range(0, 61, 2)]),
    "long_move_share": ("moves", [[0], [1, 2]]),
    "fast_long_move_share": ("moves", [[1], [2]]),
    "visitation_exponent": ("visitation_law", [range(CELLS)]),
}


def _movers(comparison: Comparison, name: str) -> int:
    return len(comparison.samples[name]["s_k"])


def is_too_small(comparison: Comparison) -> bool:
    """Say whether too few people were scored, or were left to fit the models to."""
    fitted_to = comparison.settings.get("seen_people", FEWEST_PEOPLE)
    return bool(min(_movers(comparison, "observed"), fitted_to) < FEWEST_PEOPLE)


def shown_scores(comparison: Comparison) -> pd.DataFrame:
    """Return the scores in words, with a blank for each that has no crowd behind it."""
    cells = comparison.in_words()
    for name, laws in comparison.by_group.items():
        movers = _movers(comparison, name)
        if movers < FEWEST_PEOPLE:
            cells[name] = ""
        returners = np.round(comparison.table.loc["returner_share", name] * movers)
        if not crowds.can_split(returners, movers):
            cells.loc["returner_share", name] = ""
        for row, (law, totals) in _MADE_FROM.items():
            if not all(crowds.speaks_for_crowds(_as_one(laws[law], keys)) for keys in totals):
                # An overlap is as much the observed people's as the simulation's.
                is_shared = name == "observed" and row.endswith("overlap")
                cells.loc[row, cells.columns if is_shared else name] = ""
    return cells


def _as_one(grouped: Sums, keys: Sequence[int]) -> Entries:
    person, key, _ = entries_of(grouped)
    return Entries(person, np.zeros_like(key), grouped.amounts * np.isin(key, keys))
