"""Flows between zones, who is in each zone when, and how alike two tables of flows are."""

import geopandas as gpd
import numpy as np
import pandas as pd

from geomob.compiled import Array, Ints
from geomob.errors import InputError, listing
from geomob.geo.index import NOWHERE
from geomob.measures.locations import territory_for
from geomob.measures.totals import trip_rows, zones_of_visits
from geomob.records.batches import Batches
from geomob.records.calendar import slice_edges, slice_of
from geomob.records.preparation import tracks_of
from geomob.records.table import Tracks
from geomob.resources import in_threads, require_memory
from geomob.territory.relevance import report_outside
from geomob.territory.tessellation import Territory, has_row_numbers

COLUMNS = ["origin", "destination", "flow"]


def count_flows(
    visits: pd.DataFrame,
    tessellation: gpd.GeoDataFrame | None = None,
    *,
    every: str | None = None,
    timezone: str | None = None,
) -> pd.DataFrame:
    """Count the trips from each zone to each other zone.

    Parameters
    ----------
    visits : DataFrame
        Observed or simulated visits.
    tessellation : GeoDataFrame, optional
        The zones. By default, the visits' own locations. Trips to or from outside do not count.
    every, timezone : str, optional
        Count by slices of time, as in ``visits_per_time``. A trip is in the slice of its arrival.

    Returns
    -------
    DataFrame
        ``origin``, ``destination`` and ``flow`` where there is any, after the slice's ``time``.

    Examples
    --------
    >>> list(geomob.count_flows(visits, zones, every="1D").columns)
    ['time', 'origin', 'destination', 'flow']
    """
    tracks, territory, zones = _zoned(visits, tessellation)
    rows = trip_rows(tracks, zones)
    rows = rows[(zones[rows] != NOWHERE) & (zones[rows + 1] != NOWHERE)]
    edges = None if every is None else slice_edges(*tracks.period(), every, timezone)
    when = 0 if edges is None else slice_of(tracks.time[rows + 1], edges.asi8)
    shape = (1 if edges is None else len(edges), len(territory), len(territory))
    keys, counts = np.unique(
        np.ravel_multi_index((when, zones[rows], zones[rows + 1]), shape), return_counts=True
    )
    when, origin, destination = np.unravel_index(keys, shape)
    table = flows_table(territory, origin, destination, counts)
    if edges is not None:
        table.insert(0, "time", edges[when])
    return table


def occupancy(
    visits: pd.DataFrame,
    tessellation: gpd.GeoDataFrame | None = None,
    *,
    every: str = "1h",
    timezone: str | None = None,
) -> pd.DataFrame:
    """Count the people in each zone at regular instants.

    A visit lasts its ``duration``, or else until the person's next record.

    Parameters
    ----------
    visits, tessellation
        As for ``count_flows``.
    every, timezone : str
        The instants, as in ``visits_per_time``.

    Returns
    -------
    DataFrame
        ``time``, ``zone`` and ``people``, where there are any.

    Examples
    --------
    >>> int(geomob.occupancy(visits, zones).groupby("time")["people"].sum().iloc[24])
    100
    """
    tracks, territory, zones = _zoned(visits, tessellation)
    # Nobody is in two places at once, even if a duration runs past the next record.
    following = np.append(tracks.time[1:], 0)
    following[tracks.offsets[1:] - 1] = 2**62
    end = np.minimum(tracks.time + tracks.dwell(), following)
    edges = slice_edges(tracks.period()[0], int(end.max()), every, timezone)
    require_memory(
        12 * len(edges) * (len(territory) + 1),
        "That table",
        "Raise `every`, or use larger `zones`.",
    )
    changes = np.zeros((len(edges), len(territory) + 1), np.int32)
    for instants, change in ((tracks.time, 1), (end, -1)):
        np.add.at(changes, (np.searchsorted(edges.asi8, instants), zones), np.int32(change))
    present = np.cumsum(changes, axis=0, out=changes)[:, :NOWHERE]
    when, zone = np.nonzero(present)
    return pd.DataFrame(
        {
            "time": edges[when],
            "zone": territory.ids[zone],
            "people": present[when, zone].astype(np.int64),
        }
    )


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


def _zoned(
    visits: pd.DataFrame, tessellation: gpd.GeoDataFrame | None
) -> tuple[Tracks, Territory, Ints]:
    tracks = tracks_of(visits)
    if not len(tracks):
        raise InputError("There are no visits.")
    territory = territory_for(Batches(tracks.frame), tessellation)
    zones = np.concatenate(
        list(in_threads(lambda batch: zones_of_visits(batch, territory), tracks.batches()))
    )
    report_outside((zones != NOWHERE).sum(), len(zones), "visits")
    return tracks, territory, zones
