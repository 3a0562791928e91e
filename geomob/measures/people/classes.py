"""Split people into returners and explorers by s_k.

See Note 4 of the supplement to Pappalardo et al. (2015).
"""

from contextlib import suppress

import numpy as np
import pandas as pd

from geomob.compiled import Floats
from geomob.errors import InputError, require_choice
from geomob.measures.options import METHODS

KINDS = pd.CategoricalDtype(["returner", "explorer"])
KIND_COLOURS = {"returner": "#0072b2", "explorer": "#d55e00"}  # in maps and figures alike

_BAND = 0.1
_MOST_TO_TRAIN_ON = 50_000


def returner_chance(s_k: Floats, method: str) -> Floats:
    """Return each person's chance of being a returner: 0 or 1, except by EM. NaN stays NaN."""
    require_choice("method", method, METHODS)
    moves = ~np.isnan(s_k)
    chance = np.full(len(s_k), np.nan)
    if method == "bisector":
        chance[moves] = s_k[moves] > 0.5
    elif moves.any():
        # Sorted, so that the order of people cannot matter, and thinned evenly.
        training = np.sort(s_k[moves])[:: moves.sum() // _MOST_TO_TRAIN_ON + 1]
        chance[moves] = (_by_svm if method == "svm" else _by_em)(training, s_k[moves])
    return chance


def kinds_of(chance: Floats) -> pd.Categorical:
    """Name the likelier class."""
    return pd.Categorical.from_codes(np.where(np.isnan(chance), -1, chance <= 0.5), dtype=KINDS)


def _by_svm(training: Floats, s_k: Floats) -> Floats:
    from sklearn.svm import LinearSVC

    def direction(ratios: Floats) -> Floats:
        """The pair (r_g(k), r_g) at unit length, so that range does not count."""
        return np.column_stack([ratios, np.ones_like(ratios)]) / np.hypot(ratios, 1)[:, None]

    on_diagonal, on_abscissa = np.abs(training - 1) <= _BAND, training <= _BAND
    if not (on_diagonal.any() and on_abscissa.any()):
        raise InputError(
            f"The SVM learns from people with s_k near 1 and near 0, and there are "
            f"{on_diagonal.sum():,} "
            f"and {on_abscissa.sum():,}. Use the `method` bisector."
        )
    clear = on_diagonal | on_abscissa
    machine = LinearSVC(C=100, class_weight="balanced", dual=False)
    return machine.fit(direction(training[clear]), on_diagonal[clear]).predict(direction(s_k))


def _by_em(training: Floats, s_k: Floats) -> Floats:
    from sklearn.mixture import GaussianMixture

    if np.ptp(training) < 1e-6:
        raise InputError("EM needs people who differ in s_k. Use the `method` bisector.")
    mixture = GaussianMixture(2, covariance_type="tied", random_state=0).fit(training[:, None])
    return mixture.predict_proba(s_k[:, None])[:, mixture.means_.argmax()]


def is_half(returners: float, movers: float) -> bool:
    """Say whether returners are at least half, whatever the rounding of their weights."""
    return bool(movers > 0 and 2 * returners >= movers * (1 - 1e-12))


def shares_table(s_by_k: pd.DataFrame, method: str, represents: pd.Series) -> pd.DataFrame:
    """Count the classes from a column of s_k for each k, skipping any that cannot be learnt."""
    require_choice("method", method, METHODS)
    moves = s_by_k.notna().all(axis=1).to_numpy()
    movers, weights = s_by_k[moves], represents.to_numpy()[moves]
    before, rows = np.zeros(len(movers), np.bool_), []
    for k in movers.columns[1:]:
        with suppress(InputError):
            now = returner_chance(movers[k].to_numpy(), method) > 0.5
            rows.append((k, *(weights[who].sum() for who in (now, ~now, before & ~now))))
            before = now
    k, returners, explorers, turned = np.array(rows, weights.dtype).reshape(-1, 4).T
    columns = {
        "returners": returners,
        "explorers": explorers,
        "returner_share": returners / (weights.sum() or np.nan),
        "transition_share": turned / (weights.sum() or np.nan),
    }
    return pd.DataFrame(columns, index=pd.Index(k.astype(np.int64), name="k"))
