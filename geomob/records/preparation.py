"""Make visits of a table of records, and check what is handed in to be measured."""

import operator
from collections.abc import Iterable
from dataclasses import replace

import geopandas as gpd
import numpy as np
import pandas as pd

from geomob.errors import InputError
from geomob.records import locating
from geomob.records.ledger import Ledger
from geomob.records.other_names import with_our_names
from geomob.records.sites import Sites
from geomob.records.steps import Preparation
from geomob.records.table import Tracks, check_visits
from geomob.resources import in_threads
from geomob.territory.territory import Territory

_PREPARED_ROWS = "prepared_rows"


def prepare(
    records: pd.DataFrame,
    tessellation: gpd.GeoDataFrame | None = None,
    *,
    stops: str = Preparation.stops,
    stop_minutes: float = Preparation.stop_minutes,
    stop_radius_km: float = Preparation.stop_radius_km,
    locate: str = Preparation.locate,
    cluster_km: float = Preparation.cluster_km,
    max_speed_kmh: float | None = None,
    max_gap_hours: float | None = None,
    filters: str | None = None,
    min_visits: int = Preparation.min_visits,
    drop_duplicates: bool = False,
) -> pd.DataFrame:
    """Turn records into visits to locations, and filter them.

    By default, records that have locations keep them, and ids at one point become one. A GPS log
    loses its stray fixes and becomes stops, and stops become locations, whose ids say nothing of
    where they are. ``attrs["notes"]`` and the ``geomob`` log say what was done.

    Parameters
    ----------
    records : DataFrame
        A visits table, whose ``location`` may be absent or wholly missing.
    tessellation : GeoDataFrame, optional
        Zones or towers for stops to go to.
    stops : {"auto", "both", "stays", "gaps", "none"}
        What makes a stop: staying within a radius, a gap between trips, or either. A gap
        that ends far away at a traveller's speed is none. "auto" is "both" for a log, and
        otherwise "none".
    stop_minutes, stop_radius_km : float
        The least stay or gap (20), and the radius of a stay (0.2).
    locate : {"auto", "zones", "cluster", "keep"}
        How points become locations. "auto" keeps what has a location; the rest goes to the zones
        if there are any, or else to clusters of each person's stops.
    cluster_km : float
        Stops this near (0.1) to one spot are in one cluster, which is at most twice as wide.
    max_speed_kmh : float, optional
        Brief jumps faster than this are left out. By default 500 for a log, and otherwise none.
    max_gap_hours : float, optional
        A longer time with no record is a silence, which is neither dwell nor presence. By default
        24, and no limit under the vehicles' filters, where it is time parked.
    filters : {"calls", "vehicles"}, optional
        The filters for call records or vehicle GPS, from Notes 1 and 2 of the supplement to
        Pappalardo et al. (2015).
    min_visits : int
        People with fewer visits are left out.
    drop_duplicates : bool
        Whether to keep only one of the records with the same person, time and location.

    Returns
    -------
    DataFrame
        A visits table.

    Examples
    --------
    >>> calls = geomob.read_visits("sample_data/simulated_calls.csv.gz")
    >>> len(geomob.prepare(calls, filters="calls")) < len(calls)
    True
    """
    asked = Preparation(
        stops=stops, stop_minutes=stop_minutes, stop_radius_km=stop_radius_km, locate=locate,
        cluster_km=cluster_km, max_speed_kmh=max_speed_kmh, max_gap_hours=max_gap_hours,
        filters=filters, min_visits=min_visits, drop_duplicates=drop_duplicates,
    )  # fmt: skip
    territory = None if tessellation is None else Territory(tessellation).apart()
    records = with_our_names(records)
    is_bare = locating.lacks_locations(records)
    tracks = locating.as_points(records) if is_bare else check_visits(records)
    ledger = Ledger()
    period = int(np.ptp(tracks.time)) if len(tracks) else 0
    steps = asked.decided_by(tracks, is_bare, territory, period, ledger)
    has_own_ids = steps.keeps_locations and not is_bare
    if has_own_ids:
        sites = Sites()
        tracks = sites.merged(tracks)
        sites.count_merges(ledger)
    visits = _applied(steps, tracks, ledger)
    if not has_own_ids:
        visits = Sites().named(check_visits(visits)).frame
    require_some_left(len(records), len(visits), steps, ledger)
    visits.attrs = records.attrs | ledger.publish(records.attrs) | {_PREPARED_ROWS: len(visits)}
    return visits


def _applied(steps: Preparation, tracks: Tracks, ledger: Ledger) -> pd.DataFrame:
    batches, prepared = tracks.batches(), []
    for batch, changes in in_threads(steps.apply, batches):
        prepared.append(batch)
        ledger.counts.update(changes.counts)
    if all(map(operator.is_, batches, prepared)):
        return tracks.frame.reset_index(drop=True)  # This spares a copy.
    return pd.concat([batch.frame for batch in prepared], ignore_index=True)


def tracks_of(visits: pd.DataFrame) -> Tracks:
    """Check visits for measuring. Bare points are prepared first, as a fix is not a place."""
    visits = with_our_names(visits)
    return check_visits(prepare(visits) if locating.lacks_locations(visits) else visits)


def may_share_points(first: pd.DataFrame, tables: Iterable[pd.DataFrame]) -> bool:
    """Say whether to look for ids at one point, which a run or one preparation has no need of."""
    if "model" in first.attrs or getattr(tables, "is_prepared", False):
        return False
    is_alone = isinstance(tables, list) and len(tables) == 1
    # Joined frames keep their attrs if those agree, but then there are more rows.
    return not (is_alone and len(first) <= first.attrs.get(_PREPARED_ROWS, 0))


def records_of(visits: pd.DataFrame) -> Tracks:
    """Check records as they are, for what needs no places. GPS fixes stay as they are."""
    visits = with_our_names(visits)
    if not locating.lacks_locations(visits):
        return check_visits(visits)
    points = locating.as_points(visits)
    return replace(points, frame=points.frame.assign(location=None))


def require_some_left(before: int, after: int, steps: Preparation, ledger: Ledger) -> None:
    """Refuse a preparation that left nothing, and say where it all went."""
    if before and not after:
        hint = " Is a CRS wrong, or are lon and lat swapped?" if steps.uses_zones else ""
        raise InputError(f"No visits are left. {ledger.losses()}{hint}")
