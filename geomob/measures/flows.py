"""Count the trips between zones, and who is in each zone when."""

import geopandas as gpd
import numpy as np
import pandas as pd

from geomob.compiled import Ints
from geomob.errors import InputError
from geomob.geo.index import NOWHERE
from geomob.measures.flow_tables import flows_table
from geomob.measures.locations import territory_for
from geomob.measures.totals import trip_rows, zones_of_visits
from geomob.records.batches import Batches
from geomob.records.calendar import slice_edges, slice_of
from geomob.records.preparation import tracks_of
from geomob.records.table import Tracks
from geomob.resources import in_threads, require_memory
from geomob.territory.relevance import report_outside
from geomob.territory.tessellation import Territory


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
