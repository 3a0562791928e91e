"""The usual scores between two tables of flows."""

import numpy as np
import pandas as pd
from scipy.special import rel_entr

from geomob.flows.table import common_part_of, keyed_alike
from geomob.frames import takes_arrow
from geomob.measures.sums import Sums


@takes_arrow
def flow_scores(observed: pd.DataFrame, modelled: pd.DataFrame) -> pd.Series:
    """Score modelled flows against observed ones, in the ways that papers report.

    The scores run over every ordered pair of different zones that either table names. A pair that
    a table leaves out has a flow of 0 there.

    Parameters
    ----------
    observed, modelled : DataFrame
        ``origin``, ``destination`` and ``flow``. Flows within a zone do not count.

    Returns
    -------
    Series
        ``cpc`` is the ``common_part`` of commuters, and ``cpl`` the same for links, which are the
        pairs with any flow. ``r2`` is 1 less the squared error over the observed variance. These
        three are best at 1. ``rmse`` is in trips. ``kl_divergence`` is Σ p ln(p / q) for observed
        shares p and modelled shares q, and is infinite if an observed flow is modelled as 0.

    Examples
    --------
    >>> flows = geomob.count_flows(visits, zones)
    >>> scores = geomob.flow_scores(flows, flows.assign(flow=3 * flows["flow"]))
    >>> scores[["cpc", "cpl", "kl_divergence"]].abs().round(6).tolist()
    [0.5, 1.0, 0.0]
    """
    seen, made, zones = keyed_alike(observed, modelled)
    pairs = zones * (zones - 1) or np.nan
    squared_error = np.sum(seen.less(made).amounts ** 2)
    mean = seen.amounts.sum() / pairs
    spread = np.sum((seen.amounts - mean) ** 2) + (pairs - len(seen.keys)) * mean**2
    scores = {
        "cpc": common_part_of(seen, made),
        "cpl": common_part_of(*(Sums(own.keys, np.ones(len(own.keys))) for own in (seen, made))),
        "r2": 1 - squared_error / spread if spread > 0 else np.nan,
        "rmse": np.sqrt(squared_error / pairs),
        "kl_divergence": _divergence(seen, made),
    }
    return pd.Series(scores, name="score", dtype=np.float64)


def _divergence(seen: Sums, made: Sums) -> float:
    if not (len(seen.keys) and len(made.keys)):
        return np.nan
    rows = np.searchsorted(made.keys, seen.keys).clip(max=len(made.keys) - 1)
    expected = made.amounts[rows] * (made.keys[rows] == seen.keys) / made.amounts.sum()
    return max(float(rel_entr(seen.amounts / seen.amounts.sum(), expected).sum()), 0.0)
