"""Turn sums of paired differences into 95% intervals, and tell changes from noise."""

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from geomob.compiled import Array, Flags, Floats, Ints
from geomob.what_ifs.pairing import Paired

AMOUNTS = ["baseline", "scenario", "difference", "low", "high"]
RISK = 0.05
_Z = ndtri(1 - RISK / 2)
# Where no agent differs, up to three might have in another run. This much variance says so.
_UNSEEN_AGENTS = (3 / _Z) ** 2
# Five agents who all move one way do so by chance more than one time in twenty.
FEWEST_AGENTS = 6


def estimate(paired: Paired, keys: Ints, agents: int, population: float) -> pd.DataFrame:
    """Give each key's ``baseline``, ``scenario``, ``difference`` and how sure that is."""
    baseline, difference, squares, movers = _by_key(paired, keys)
    if movers.any():
        usual_square = squares.sum() / movers.sum()
    else:
        usual_square = (max(baseline.max(initial=0), population) / agents) ** 2
    unseen = _UNSEEN_AGENTS * np.maximum(usual_square, squares / movers.clip(1))
    error = np.sqrt((squares - difference**2 / agents).clip(0) + unseen)
    # A count that came out low has too small an error, so the end away from zero reaches further.
    lean = _Z**2 / 2 * difference / movers.clip(1)
    low, high = difference - _Z * error + lean.clip(max=0), difference + _Z * error + lean.clip(0)
    clear = stand_out(2 * ndtr(-np.abs(difference / error)), movers >= FEWEST_AGENTS)
    return measure(baseline, difference, low, high, agents=movers.astype(np.int64), clear=clear)


def estimate_residents(paired: Paired, residents: Floats) -> pd.DataFrame:
    """Apply the share of each zone's agents who differ to its residents, with Wilson's interval.

    Adding up whom they stand for could exceed the residents, as chance gives zones their agents.
    """
    agents, _, _, movers = _by_key(paired, np.arange(len(residents)))
    changed = residents * (movers / agents.clip(1))
    middle = movers + _Z**2 / 2
    reach = _Z * np.sqrt(movers * (agents - movers) / agents.clip(1) + _Z**2 / 4)
    low, high = (residents * end / (agents + _Z**2) for end in (middle - reach, middle + reach))
    low, high, clear = np.minimum(low, changed), np.maximum(high, changed), movers >= FEWEST_AGENTS
    return measure(0.0, changed, low, high, agents=movers.astype(np.int64), clear=clear)


def measure(
    baseline: float | Floats, difference: Floats, low: Floats, high: Floats, **marks: Array
) -> pd.DataFrame:
    """Lay out a measure's ``AMOUNTS`` for each key, and then its other columns."""
    amounts = baseline, baseline + difference, difference, low, high
    return pd.DataFrame(dict(zip(AMOUNTS, amounts, strict=True)) | marks)


def within_bounds(rows: pd.DataFrame, most: float | Floats = np.inf) -> pd.DataFrame:
    """Cut a measure where it would take the baseline below nothing, or above the ``most``."""
    baseline = rows["baseline"].to_numpy().clip(0, most)
    changes = {
        name: rows[name].to_numpy().clip(0 - baseline, most - baseline)
        for name in ("difference", "low", "high")
    }
    return rows.assign(
        baseline=baseline, scenario=rows["scenario"].to_numpy().clip(0, most), **changes
    )


def _by_key(paired: Paired, keys: Ints) -> list[Floats]:
    return [
        pd.Series(amounts, own).reindex(keys, fill_value=0).to_numpy() for own, amounts in paired
    ]


def stand_out(chances: Floats, tested: Flags) -> Flags:
    """Mark so few that about one mark in twenty is noise, by Benjamini and Hochberg's rule."""
    # scipy.stats has this too, but takes longer to import than a small run takes.
    ordered = np.sort(chances[tested])
    passing = ordered[ordered * (len(ordered) / np.arange(1, len(ordered) + 1)) <= RISK]
    return tested & (chances <= passing.max(initial=-1))
