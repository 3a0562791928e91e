"""The table of flows: its one check, its ids among the zones, and how alike two are."""

import numpy as np
import pandas as pd

from geomob.compiled import Array, Ints
from geomob.errors import InputError, listing
from geomob.geo.index import NOWHERE
from geomob.measures.sums import Sums, sums_of
from geomob.territory.matching import matching_rows, require_ids, without_leading_zeros, zones_named
from geomob.territory.relevance import report_outside
from geomob.territory.tessellation import Territory

COLUMNS = ["origin", "destination", "flow"]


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
    tables = [check_flows(table) for table in (observed, modelled)]
    known = pd.Index(pd.concat([tables[1]["origin"], tables[1]["destination"]]).unique())
    sums = []
    for table in tables:
        origin, destination = (matching_rows(known, table[end]) for end in COLUMNS[:2])
        # Ids that the other table lacks have no row, so they are told apart by name.
        between = origin != destination
        unknown = (origin == NOWHERE) & ~between
        between[unknown] = without_leading_zeros(table["origin"][unknown]) != without_leading_zeros(
            table["destination"][unknown]
        )
        pairs = np.where(
            np.minimum(origin, destination) == NOWHERE, NOWHERE, origin * len(known) + destination
        )
        sums.append(sums_of(pairs[between], table["flow"].to_numpy(np.float64)[between]))
    return common_part_of(*sums)


def common_part_of(a: Sums, b: Sums) -> float:
    """Return the common part of two sets of flows with the same keys, or NaN if both are empty."""
    _, in_a, in_b = np.intersect1d(a.keys, b.keys, assume_unique=True, return_indices=True)
    total = a.amounts.sum() + b.amounts.sum()
    common = np.minimum(a.amounts[in_a], b.amounts[in_b]).sum()
    return float(2 * common / total) if total else np.nan


def flows_table(
    territory: Territory, origin: Array, destination: Array, flow: Array
) -> pd.DataFrame:
    """Name the ends of flows that are given by row."""
    return pd.DataFrame(
        dict(zip(COLUMNS, (territory.ids[origin], territory.ids[destination], flow), strict=True)),
        copy=False,
    )


def check_flows(flows: pd.DataFrame) -> pd.DataFrame:
    """Refuse a frame that is not a table of flows."""
    if not isinstance(flows, pd.DataFrame) or not set(COLUMNS) <= set(flows.columns):
        raise InputError(
            f"Flows must be a table with {listing(COLUMNS)}. Read a file with read_flows, or "
            "count visits with count_flows."
        )
    check_volumes(flows["flow"])
    return flows


def check_volumes(flow: pd.Series) -> pd.Series:
    """Refuse numbers of trips that are missing or negative."""
    if (
        not pd.api.types.is_numeric_dtype(flow)
        or not (np.isfinite(flow.astype(float)) & (flow >= 0)).all()
    ):
        raise InputError("Each 'flow' must be a number, and none may be missing or negative.")
    return flow


def require_matchable(flows: pd.DataFrame, territory: Territory) -> None:
    """Refuse to match the codes of a file to zones that have only row numbers."""
    if "source" in flows.attrs:
        require_ids(territory.frame, pd.concat([flows["origin"], flows["destination"]]), "flows")


def flows_by_row(flows: pd.DataFrame, territory: Territory) -> tuple[Ints, Ints, Array]:
    """Return the flows between different zones of a territory, and report those that leave it."""
    require_matchable(check_flows(flows), territory)
    origin, destination = (zones_named(territory.frame, flows[end]) for end in COLUMNS[:2])
    flow, inside = (
        flows["flow"].to_numpy(np.float64),
        (origin != NOWHERE) & (destination != NOWHERE),
    )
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
