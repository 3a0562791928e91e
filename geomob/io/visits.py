"""Read records into the visits table."""

from collections.abc import Iterable
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from geomob.errors import InputError, from_options
from geomob.files import AnyPath, existing_file
from geomob.geo.sphere import haversine_km
from geomob.io.record_columns import Reading
from geomob.io.record_files import open_frame, open_records
from geomob.io.record_reader import RecordReader
from geomob.io.values import are_whole
from geomob.records import locating
from geomob.records.filters import repeated_rows
from geomob.records.ledger import Ledger
from geomob.records.table import COLUMNS, Tracks, as_times, check_visits

ID_COLUMNS = (("user",), ("location", "origin"))

AS_PLACES = "Took each distinct point as a location. If this is a GPS log, set `stops` to both."

_SAME_STOP_KM = 0.2


def read_visits(path: AnyPath | pd.DataFrame, **options: Any) -> pd.DataFrame:
    """Read call, GPS or check-in records.

    Columns with usual names are found by themselves. Give others by name, in any letter case, or
    by 0-based position. ``attrs["notes"]`` and the ``geomob`` log account for every row.

    Parameters
    ----------
    path : path or DataFrame
        Delimited text (also gzipped), xlsx, Parquet, a point layer, GPX, or a folder of GPX,
        Geolife or Parquet files.
    user, time, lon, lat, location : str or int, optional
        The columns. ``user="none"`` reads one person's records, and ``location="none"`` ignores
        that column.
    date : str or int, optional
        The date's column, where ``time`` holds only the clock.
    locations : path, optional
        A second table with each location's coordinates. ``lon`` and ``lat`` then name its
        columns, and ``location_id`` its ids.
    coordinates : str or int, optional
        A column with a pair in each cell.
    origin, destination : str or int, optional
        The pairs or location ids of trips whose ``time`` is their arrival.
    order : {"lonlat", "latlon"}, optional
        The order within a pair. Required if both would do.
    time_format : str, optional
        "dayfirst", "monthfirst" or "yearfirst"; a pattern such as "%d/%m/%Y %H:%M"; or for numbers
        "s", "ms", "us", "ns" or "excel".
    timezone : str, optional
        The zone of times that state none, such as "Europe/Rome". Default: UTC.
    crs, encoding, layer : optional
        As for ``read_tessellation``. A workbook's sheet is its ``layer``.

    Returns
    -------
    DataFrame
        A visits table. Without ids, each distinct point is a location. GPS points are not, so
        their ``location`` is missing until ``prepare``, or any measure, turns them into stops.

    Examples
    --------
    >>> calls = geomob.read_visits("sample_data/simulated_calls.csv.gz")
    >>> list(calls.columns)
    ['user', 'time', 'location', 'lon', 'lat']
    """
    ledger = Ledger()
    reader = open_reader(path, from_options(Reading, options), ledger)
    return in_memory(pa.concat_tables(reader), reader, ledger, path)


def whole_id_groups(table: Any, groups: Iterable[tuple[str, ...]]) -> set[tuple[str, ...]]:
    """Return the groups of id columns that hold only whole numbers in this table."""
    present = table.column_names
    return {names for names in groups if all(are_whole(table[n]) for n in names if n in present)}


def with_whole_ids(table: Any, groups: Iterable[tuple[str, ...]]) -> Any:
    """Make these id columns whole numbers."""
    for name in set(chain(*groups)) & set(table.column_names):
        table = table.set_column(table.column_names.index(name), name, table[name].cast(pa.int64()))
    return table


def in_memory(
    table: Any, reader: RecordReader, ledger: Ledger, path: AnyPath | pd.DataFrame
) -> pd.DataFrame:
    """Turn all of a reader's records into a visits table."""
    if len(table) == 0 and any(ledger.counts.values()):
        raise InputError(f"No record can be used. {' '.join(ledger.lines()[1:])}")
    table = with_whole_ids(table, whole_id_groups(table, ID_COLUMNS))
    tracks = as_tracks(table, ledger)
    visits = tracks.frame.reset_index(drop=True)
    if not reader.has_locations and are_fixes(tracks):
        visits["location"] = pd.Series(pd.NA, visits.index, "Int64")
    elif not reader.has_locations:
        ledger.notes.append(AS_PLACES)
    visits.attrs = {"notes": ledger.publish()}
    if not isinstance(path, pd.DataFrame):
        visits.attrs["source"] = str(existing_file(path).resolve())
    return visits


def open_reader(path: AnyPath | pd.DataFrame, options: Reading, ledger: Ledger) -> RecordReader:
    """Open records, and settle their columns."""
    if isinstance(path, pd.DataFrame):
        return RecordReader(open_frame(path), options, ledger)
    source = open_records(existing_file(path), options.layer, options.crs, options.encoding)
    return RecordReader(source, options, ledger)


def are_fixes(points: Tracks) -> bool:
    """Say whether bare points are GPS readings, rather than places such as towers."""
    sample = locating.sample_of(points)
    return locating.is_log(sample) or locating.is_scattered(sample)


def as_tracks(table: Any, ledger: Ledger) -> Tracks:
    """Turn the converted records of some whole people into sorted visits."""
    frame = table.to_pandas()
    frame["time"] = as_times(frame["time"].to_numpy())
    if "duration" in frame:
        frame["duration"] = frame["duration"].to_numpy().view("timedelta64[us]")
    if "location" not in frame:
        frame["location"] = locating.point_ids(frame["lon"].to_numpy(), frame["lat"].to_numpy())
    frame = _in_full_order(check_visits(frame))
    if "origin_lon" in frame:
        frame = _with_origins(check_visits(frame), ledger)
    tracks = check_visits(frame[[name for name in (*COLUMNS, "duration") if name in frame]])
    ledger.count(
        "Kept {rows} repeating another exactly (see `drop_duplicates`).",
        repeated_rows(tracks).sum(),
    )
    return tracks


def _in_full_order(tracks: Tracks) -> pd.DataFrame:
    """Order records that tie by their other columns, so that the file's order never shows."""
    repeated = repeated_rows(tracks)
    tied = np.flatnonzero(repeated | np.roll(repeated, -1))
    if len(tied) == 0:
        return tracks.frame
    others = [
        tracks.frame[name].to_numpy()[tied]
        for name in tracks.frame
        if tracks.frame[name].dtype.kind in "fm"
    ]
    order = np.arange(len(repeated))
    order[tied] = tied[np.lexsort([*others, np.cumsum(~repeated[tied])])]
    return tracks.frame.take(order)


def _with_origins(arrivals: Tracks, ledger: Ledger) -> pd.DataFrame:
    """Add a visit, just before the arrival, for each trip that began where none had ended."""
    trips = arrivals.frame
    lon, lat = trips["origin_lon"].to_numpy(), trips["origin_lat"].to_numpy()
    unseen = (
        haversine_km(lon, lat, np.roll(arrivals.lon, 1), np.roll(arrivals.lat, 1)) > _SAME_STOP_KM
    )
    unseen[arrivals.offsets[:-1]] = True
    unseen &= ~np.isnan(lon)
    ledger.count(
        "Made a visit of the origin of {rows}, as no earlier trip ended there.", unseen.sum()
    )
    trips, lon, lat = trips[unseen], lon[unseen], lat[unseen]
    location = trips["origin"] if "origin" in trips else locating.point_ids(lon, lat)
    time = as_times(arrivals.time[unseen] - 1000)
    return pd.concat([arrivals.frame, trips.assign(time=time, location=location, lon=lon, lat=lat)])
