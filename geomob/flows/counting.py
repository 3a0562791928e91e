"""Count the trips between zones, and who is in each zone when."""

import geopandas as gpd
import numpy as np
import pandas as pd

from geomob.compiled import Ints
from geomob.errors import InputError, listing
from geomob.flows.table import check_volumes, require_matchable
from geomob.geo.index import NOWHERE
from geomob.measures.population.locations import territory_for
from geomob.measures.population.totals import zones_of_visits
from geomob.records.batches import Batches
from geomob.records.calendar import slice_edges, slice_of
from geomob.records.ledger import Ledger
from geomob.records.preparation import tracks_of
from geomob.records.table import NO_TIME, Tracks, microseconds_of
from geomob.records.trips import ENDS, end_ids, has_points, is_trips, trip_times, zones_of_ends
from geomob.resources import in_threads, require_memory
from geomob.territory.relevance import report_outside
from geomob.territory.tessellation import Territory


def count_flows(
    visits: pd.DataFrame,
    tessellation: gpd.GeoDataFrame | None = None,
    *,
    every: str | None = None,
    timezone: str | None = None,
    within_zones: bool = False,
) -> pd.DataFrame:
    """Count the trips from each zone to each other zone.

    Parameters
    ----------
    visits : DataFrame
        Observed or simulated visits, or trips as from ``read_trips``.
    tessellation : GeoDataFrame, optional
        The zones. By default, the visits' own locations. Trips to or from outside do not count.
    every, timezone : str, optional
        Count by slices of time, as in ``visits_per_time``. A trip is in the slice of its arrival.
    within_zones : bool
        Whether to count the trips that begin and end in one zone, too.

    Returns
    -------
    DataFrame
        ``origin``, ``destination`` and ``flow`` where there is any, after the slice's ``time``.

    Examples
    --------
    >>> list(geomob.count_flows(visits, zones, every="1D").columns)
    ['time', 'origin', 'destination', 'flow']
    """
    if every is None and timezone is not None:
        raise InputError("`timezone` sets the slices of `every`, so give that too.")
    ledger = Ledger()
    found = _of_table if is_trips(visits) else _of_visits
    ids, trips, period = found(visits, tessellation, every is not None)
    is_inside = (trips["origin"] != NOWHERE) & (trips["destination"] != NOWHERE)
    faults = {"with an end outside every zone": ~is_inside}
    if not within_zones:
        faults["within one zone"] = trips["origin"] == trips["destination"]
    if every is not None:
        faults["with no time"] = trips["time"] == NO_TIME
    keep = np.ones(len(trips), np.bool_)
    for reason, fault in faults.items():
        lost = round(trips["flow"][keep & fault].sum())
        ledger.count(f"Trips left out {reason}: {{number}}.", lost, is_warning=True)
        keep &= ~fault.to_numpy()
    trips, keys = trips[keep], ["origin", "destination"]
    ledger.count("Trips counted: {number}.", round(trips["flow"].sum()))
    if every is not None:
        time, keys = trips["time"].to_numpy(), ["time", *keys]
        edges = slice_edges(*period, every, timezone)
        trips = trips.assign(time=edges[slice_of(time, edges.asi8)])
    table = trips.groupby(keys, as_index=False)["flow"].sum()
    table = table[table["flow"] > 0].reset_index(drop=True)
    table = table.assign(**{end: ids[table[end]] for end in ENDS})
    table.attrs = ledger.publish(visits.attrs)
    if tessellation is None and is_trips(visits):
        table.attrs = visits.attrs | table.attrs  # The ids are still those of the file.
    return table


def _of_visits(
    visits: pd.DataFrame, tessellation: gpd.GeoDataFrame | None, has_time: bool
) -> tuple[pd.Index, pd.DataFrame, tuple[int, int]]:
    tracks, territory, zones = _zoned(visits, tessellation)
    rows = np.flatnonzero(tracks.ends_trip) - 1
    trips = {"origin": zones[rows], "destination": zones[rows + 1], "time": tracks.time[rows + 1]}
    return territory.ids, pd.DataFrame(trips).assign(flow=1), tracks.period()


def _of_table(
    trips: pd.DataFrame, tessellation: gpd.GeoDataFrame | None, has_time: bool
) -> tuple[pd.Index, pd.DataFrame, tuple[int, int]]:
    if tessellation is None:
        rows, ids = pd.factorize(end_ids(trips), sort=True)
    else:
        territory = Territory(tessellation)
        if not has_points(trips):
            require_matchable(trips, territory)
        rows, ids = zones_of_ends(trips, territory), territory.ids
        if len(trips) and (rows == NOWHERE).all():
            raise InputError(
                "No trip has an end in the zones. Is a CRS wrong, or are lon and lat swapped?"
                if has_points(trips)
                else f"No trip names one of the zones: trips name "
                f"{listing(trips['origin'].unique(), 3)}, "
                f"and zones are {listing(ids, 3)}. Choose the zones' `id`."
            )
    table = pd.DataFrame(dict(zip(ENDS, rows.reshape(2, -1), strict=True)))
    table["flow"] = check_volumes(trips["flow"]).to_numpy() if "flow" in trips else 1
    if has_time:
        table["time"] = microseconds_of(trip_times(trips))
        if len(times := table["time"][table["time"] != NO_TIME]):
            return pd.Index(ids), table, (times.min(), times.max())
    return pd.Index(ids), table, (0, 0)


def occupancy(
    visits: pd.DataFrame,
    tessellation: gpd.GeoDataFrame | None = None,
    *,
    every: str = "1h",
    timezone: str | None = None,
) -> pd.DataFrame:
    """Count the people in each zone at regular instants.

    A visit lasts its ``duration``, or else until the person's next record, unless that is over
    24 hours away (see ``prepare``'s ``max_gap_hours``). Nobody is counted while on a trip.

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
    if (travel := tracks.spans("trip_duration")) is not None:
        # Somebody who leaves at 17:00 is still there at 17:00.
        end += (end > tracks.time) & (np.roll(travel, -1) > 0) & (end < following)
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
