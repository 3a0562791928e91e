"""Split people into returners and explorers by s_k (Note 4), and follow the split as k grows."""

import numpy as np
import pandas as pd

from geomob.compiled import Floats
from geomob.errors import InputError, require_choice

KINDS = pd.CategoricalDtype(["returner", "explorer"])
METHODS = ("bisector", "svm", "em")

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


def shares_table(s_by_k: pd.DataFrame, method: str) -> pd.DataFrame:
    """Count the classes for each column of s_k. The first column only gives the transitions."""
    is_returner = s_by_k.dropna().apply(
        lambda s_k: returner_chance(s_k.to_numpy(), method if s_k.name > 1 else "bisector") > 0.5
    )
    flags = is_returner.to_numpy(np.bool_)
    returners, movers = flags.sum(axis=0)[1:], len(flags)
    columns = {
        "returners": returners,
        "explorers": movers - returners,
        "returner_share": returners / (movers or np.nan),
        "transition_share": (flags[:, :-1] & ~flags[:, 1:]).sum(axis=0) / (movers or np.nan),
    }
    return pd.DataFrame(columns, index=pd.Index(s_by_k.columns[1:], name="k"))
