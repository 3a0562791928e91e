"""Read records into the visits table."""

from collections.abc import Iterable
from typing import Unpack

import pandas as pd
import pyarrow as pa

from geomob.files import AnyPath
from geomob.io.columns.ends import find_ends
from geomob.io.options import Reading
from geomob.io.records.matrices import is_matrix
from geomob.io.records.reader import Reader
from geomob.io.records.spool import joined_in_memory
from geomob.io.records.travel_reader import TravelReader, refuse_flows
from geomob.io.records.visit_reader import VisitReader
from geomob.io.sources.opening import Source, open_source
from geomob.options import with_options
from geomob.records import locating
from geomob.records.filters import repeated_rows
from geomob.records.ledger import Ledger
from geomob.records.sites import Sites
from geomob.records.table import (
    ACTIVITIES,
    COLUMNS,
    RESIDENT_COLUMNS,
    SPAN_COLUMNS,
    Tracks,
    as_spans,
    as_times,
    check_visits,
)
from geomob.records.trips.table import stays_between

ID_COLUMNS = (("user",), ("location", "origin"), ("zone",))

AS_PLACES = "Took each distinct point as a location. If this is a GPS log, set `stops` to both."


@with_options
def read_visits(path: AnyPath | pd.DataFrame, **options: Unpack[Reading]) -> pd.DataFrame:
    """Read call, GPS or check-in records, or people's trips.

    Columns with usual names are found by themselves. Give others by name, in any letter case, or
    by 0-based position. ``attrs["notes"]`` and the ``geomob`` log account for every row.

    Parameters
    ----------
    path : path or DataFrame
        Delimited text, xlsx, Parquet, a GIS layer, GPX, a Geolife log or a Google Timeline; or a
        folder or a zip of them. A frame may be pandas', polars' or any other Arrow table.

    Returns
    -------
    DataFrame
        A visits table. Without ids, each distinct point is a location. GPS points are not, so
        their ``location`` is missing until ``prepare``, or any measure, turns them into stops.
        Trips become the stays between them, each with the ``trip_duration`` that led there.
        ``represents`` is kept. So are ``activity`` and ``zone``, if some activity is "home".

    Examples
    --------
    >>> calls = geomob.read_visits("sample_data/simulated_calls.csv.gz")
    >>> list(calls.columns)
    ['user', 'time', 'location', 'lon', 'lat']
    """
    with open_source(path, options) as source:
        reader = visit_reader(source, options)
        return in_memory(iter(reader), reader, path)


def visit_reader(source: Source, options: Reading) -> Reader:
    """Settle the columns of records, whether each row is a visit or a trip."""
    if is_matrix(source.head):
        refuse_flows()
    ends = find_ends(source, options)
    return VisitReader(source, options) if ends is None else TravelReader(source, options, ends)


def in_memory(
    tables: Iterable[pa.Table], reader: Reader, path: AnyPath | pd.DataFrame
) -> pd.DataFrame:
    """Turn all of a reader's records into a visits table."""
    tracks = as_tracks(joined_in_memory(tables, ID_COLUMNS), reader.ledger)
    is_bare = not reader.has_ids and are_fixes(tracks)
    visits = (tracks if is_bare else Sites().named(tracks)).frame.reset_index(drop=True)
    if is_bare:
        visits["location"] = pd.Series(pd.NA, visits.index, "Int64")
    elif not reader.has_ids:
        reader.ledger.note(AS_PLACES)
    visits.attrs = reader.publish(path)
    return visits


def are_fixes(points: Tracks) -> bool:
    """Say whether bare points are GPS readings, rather than places such as towers."""
    sample = locating.sample_of(points)
    return locating.is_log(sample) or locating.is_scattered(sample)


def as_tracks(table: pa.Table, ledger: Ledger) -> Tracks:
    """Turn the converted records of some whole people into sorted visits."""
    frame = table.to_pandas()
    frame["time"] = as_times(frame["time"].to_numpy())
    for name in set(SPAN_COLUMNS) & set(frame.columns):
        frame[name] = as_spans(frame[name].to_numpy())
    if "activity" in frame:
        frame["activity"] = pd.Categorical.from_codes(frame["activity"], dtype=ACTIVITIES)
    if "zone" in frame and pd.api.types.is_float_dtype(frame["zone"]):
        frame["zone"] = pd.arrays.ArrowExtensionArray(table["zone"]).astype("Int64")
    if "location" not in frame:
        frame["location"] = locating.point_ids(frame["lon"].to_numpy(), frame["lat"].to_numpy())
    if "origin" in frame:
        frame = stays_between(check_visits(frame), ledger)
    kept = [name for name in (*COLUMNS, *SPAN_COLUMNS, *RESIDENT_COLUMNS) if name in frame]
    tracks = check_visits(frame[kept])
    ledger.count(
        "Kept {rows} repeating another exactly (see `drop_duplicates`).",
        repeated_rows(tracks).sum(),
    )
    return tracks
