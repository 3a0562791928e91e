"""Tables of flows: their ids among the zones, and how alike two are."""

import numpy as np
import pandas as pd

from geomob.compiled import Array, Ints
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
    return common_part_of(*keyed_alike(observed, modelled)[:2])


def keyed_alike(observed: pd.DataFrame, modelled: pd.DataFrame) -> tuple[Sums, Sums, int]:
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
    return origin[kept], destination[kept], flow[kept]


def zone_totals(origin: Ints, destination: Ints, flow: Array, zones: int) -> tuple[Array, Array]:
    """Return what leaves each zone, and what enters it."""
    leaving, entering = (np.bincount(end, flow, zones) for end in (origin, destination))
    return leaving.astype(np.float64), entering.astype(np.float64)
