"""Tables of flows: their ids among the zones, and how alike two are."""

import numpy as np
import pandas as pd
from scipy.special import rel_entr

from geomob.compiled import Array, Flags, Ints
from geomob.errors import InputError, listing
from geomob.frames import takes_arrow
from geomob.geo.index import NOWHERE
from geomob.io.records.picking import without_repeats
from geomob.measures.sums import Sums, sums_of
from geomob.records.trips.flows import COLUMNS, check_flows, require_matchable
from geomob.territory.matching import matching_rows, without_leading_zeros, zones_named
from geomob.territory.relevance import report_outside
from geomob.territory.territory import Territory


@takes_arrow
def common_part(observed: pd.DataFrame, modelled: pd.DataFrame) -> float:
    """Score two tables of flows by their common part of commuters, 2 Σ min(a, b) / (Σ a + Σ b).

    Parameters
    ----------
    observed, modelled : DataFrame
        ``origin``, ``destination`` and ``flow``. Flows within a zone do not count.

    Returns
    -------
    float
        From 0, for nothing in common, to 1.

    Examples
    --------
    >>> flows = geomob.count_flows(visits, zones)
    >>> geomob.common_part(flows, flows.assign(flow=3 * flows["flow"]))
    0.5
    """
    return common_part_of(*_keyed_alike(observed, modelled)[:2])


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

    Notes
    -----
    For flows a and b, ``cpc`` is 2 Σ min(a, b) / (Σ a + Σ b). Expected flows are above 0 for nearly
    every pair, so ``cpl`` tells models apart only with ``sample`` or ``min_flow``. Those tend to
    make the divergence infinite.

    Examples
    --------
    >>> flows = geomob.count_flows(visits, zones)
    >>> scores = geomob.flow_scores(flows, flows.assign(flow=3 * flows["flow"]))
    >>> scores[["cpc", "cpl", "kl_divergence"]].abs().round(6).tolist()
    [0.5, 1.0, 0.0]
    """
    seen, made, zones = _keyed_alike(observed, modelled)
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
    expected = made.at(seen.keys) / made.amounts.sum()
    return max(float(rel_entr(seen.amounts / seen.amounts.sum(), expected).sum()), 0.0)


def _keyed_alike(observed: pd.DataFrame, modelled: pd.DataFrame) -> tuple[Sums, Sums, int]:
    """Total two tables' flows between different zones under the same keys, and count the zones."""
    tables = [without_repeats(check_flows(table)) for table in (observed, modelled)]
    known = pd.Index(pd.concat([tables[1]["origin"], tables[1]["destination"]]).unique())
    ends = [np.array([matching_rows(known, table[end]) for end in COLUMNS[:2]]) for table in tables]
    # Ids that the modelled table lacks have no row, so they are told apart by name.
    unknown = ends[0] == NOWHERE
    names = (tables[0][end][rows] for end, rows in zip(COLUMNS, unknown, strict=False))
    numbers, others = pd.factorize(np.concatenate([without_leading_zeros(own) for own in names]))
    ends[0][unknown], zones = len(known) + numbers, len(known) + len(others)
    sums = []
    for table, (origin, destination) in zip(tables, ends, strict=True):
        flow = table["flow"].to_numpy(np.float64)
        kept = (origin != destination) & (flow > 0)
        sums.append(sums_of((origin * zones + destination)[kept], flow[kept]))
    return sums[0], sums[1], zones


def common_part_of(a: Sums, b: Sums) -> float:
    """Return the common part of two sets of flows with the same keys, or NaN if both are empty."""
    _, in_a, in_b = np.intersect1d(a.keys, b.keys, assume_unique=True, return_indices=True)
    total = a.amounts.sum() + b.amounts.sum()
    common = np.minimum(a.amounts[in_a], b.amounts[in_b]).sum()
    return float(2 * common / total) if total else np.nan


def flows_by_row(flows: pd.DataFrame, territory: Territory) -> tuple[Ints, Ints, Array]:
    """Return the flows between different zones of a territory, and report those that leave it."""
    return placed_flows(flows, territory)[:3]


def placed_flows(flows: pd.DataFrame, territory: Territory) -> tuple[Ints, Ints, Array, Flags]:
    """As ``flows_by_row``, and also mark the table's rows that were kept."""
    require_matchable(without_repeats(check_flows(flows)), territory)
    origin, destination = (zones_named(territory.frame, flows[end]) for end in COLUMNS[:2])
    flow = flows["flow"].to_numpy(np.float64)
    inside = (origin != NOWHERE) & (destination != NOWHERE)
    if not inside.any():
        raise InputError(
            f"No flow joins two of the zones: flows name {listing(flows['origin'].unique(), 3)}, "
            f"and zones are {listing(territory.ids, 3)}. Choose the zones' `id`."
        )
    report_outside(flow[inside].sum(), flow.sum(), "trips")
    kept = inside & (origin != destination) & (flow > 0)
    return origin[kept], destination[kept], flow[kept], kept


def zone_totals(origin: Ints, destination: Ints, flow: Array, zones: int) -> tuple[Array, Array]:
    """Return what leaves each zone, and what enters it."""
    leaving, entering = (np.bincount(end, flow, zones) for end in (origin, destination))
    return leaving.astype(np.float64), entering.astype(np.float64)
