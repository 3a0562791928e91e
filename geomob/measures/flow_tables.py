"""The table of flows: its one check, its ids among the zones, and how alike two are."""

import numpy as np
import pandas as pd

from geomob.compiled import Array, Ints
from geomob.errors import InputError, listing
from geomob.geo.index import NOWHERE
from geomob.territory.relevance import report_outside
from geomob.territory.tessellation import Territory, has_row_numbers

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
    sums, total = [], 0.0
    for table in tables:
        origin, destination = (matching_rows(known, table[end]) for end in COLUMNS[:2])
        # Ids that the other table lacks have no row, so they are told apart by name.
        between = origin != destination
        unknown = (origin == NOWHERE) & ~between
        between[unknown] = _as_text(table["origin"][unknown]) != _as_text(
            table["destination"][unknown]
        )
        pairs = np.where(
            np.minimum(origin, destination) == NOWHERE, NOWHERE, origin * len(known) + destination
        )
        sums.append(table["flow"][between].groupby(pairs[between]).sum())
        total += sums[-1].sum()
    return (
        float(2 * np.minimum(*sums[0].align(sums[1], join="inner")).sum() / total)
        if total
        else np.nan
    )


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
            f"Flows must be a table with {listing(COLUMNS)}. Read a file with read_flows."
        )
    flow = flows["flow"]
    if (
        not pd.api.types.is_numeric_dtype(flow)
        or not (np.isfinite(flow.astype(float)) & (flow >= 0)).all()
    ):
        raise InputError("Each 'flow' must be a number, and none may be missing or negative.")
    return flows


def flows_by_row(flows: pd.DataFrame, territory: Territory) -> tuple[Ints, Ints, Array]:
    """Return the flows between different zones of a territory, and report those that leave it."""
    origin, destination = (
        matching_rows(territory.ids, check_flows(flows)[end]) for end in COLUMNS[:2]
    )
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


def matching_rows(ids: pd.Index, wanted: pd.Series) -> Ints:
    """Find ids, where 6001 may stand for '06001' if a spreadsheet has lost its zero."""
    codes, distinct = pd.factorize(wanted)
    rows = ids.get_indexer(distinct)
    digits, missing = _as_text(ids), rows == NOWHERE
    if missing.any():
        rows[missing] = pd.Index(ids.astype(str)).get_indexer(distinct[missing].astype(str))
    if digits.is_unique and not has_row_numbers(ids) and (missing := rows == NOWHERE).any():
        rows[missing] = digits.get_indexer(_as_text(distinct[missing]))
    return np.append(rows, NOWHERE)[codes].astype(np.int64)


def _as_text(ids: pd.Index | pd.Series) -> pd.Index:
    return pd.Index(ids).astype(str).str.replace(r"^0+(\d+)$", r"\1", regex=True)
