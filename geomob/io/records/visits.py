"""Read records into the visits table, whole or as prepared batches of whole people."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Unpack

import pandas as pd
import pyarrow as pa

from geomob.errors import log
from geomob.files import AnyPath
from geomob.io.columns.ends import find_ends
from geomob.io.options import Reading
from geomob.io.records.matrices import is_matrix
from geomob.io.records.reader import Reader
from geomob.io.records.sorting import DiskSort
from geomob.io.records.spool import joined_in_memory, look_ahead, require_still_there
from geomob.io.records.trip_reader import TravelReader, refuse_flows
from geomob.io.records.visit_reader import VisitReader
from geomob.io.sources.opening import Source, open_source
from geomob.options import picked, with_options
from geomob.records import locating
from geomob.records.filters import repeated_rows
from geomob.records.ledger import Ledger
from geomob.records.locating import SAMPLE_ROWS
from geomob.records.options import Preparing
from geomob.records.preparation import prepared, prepared_batches
from geomob.records.sites import Sites
from geomob.records.steps import Preparation
from geomob.records.table import (
    ACTIVITIES,
    COLUMNS,
    MODES,
    RESIDENT_COLUMNS,
    ROWS_PER_BATCH,
    SPAN_COLUMNS,
    TRIP_COLUMNS,
    Tracks,
    as_spans,
    as_times,
    check_visits,
)
from geomob.records.trips.table import stays_between
from geomob.resources import free_memory, in_threads, stage, tracked
from geomob.scratch import scratch_folder
from geomob.territory.territory import Zones

ROWS_IN_MEMORY = 8_000_000

_BYTES_PER_ROW = 300
_ID_COLUMNS = (("user",), ("location", "origin"), ("zone",))
_AS_PLACES = "Took each distinct point as a location. If this is a GPS log, set `stops` to both."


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
        ``represents``, ``mode`` and ``route_km`` are kept. So are ``activity`` and ``zone``, if
        some activity is "home".

    Notes
    -----
    **Text.** Separators, decimal commas, empty rows, gzip, Unicode and Windows-1252 are recognised.
    A title above the header is passed over. So are notes below the last row, unless a compressed
    file unpacks to over 4 MB. A row with the wrong number of cells, or a quote that is never
    closed, is refused with its line.

    **Other files.** A Timeline may come from iOS, Android or Takeout. Parquet may hold GeoParquet's
    geometry, or its own, which needs pyarrow 21. A folder or a zip holds one format. Names that
    begin with ``_`` or ``.`` are skipped, a subfolder such as ``user=7`` becomes a column, and
    ``layer`` picks out one file. Among GPX files, each subfolder is a person, or else each file is.

    **Times** may be ISO, have the day or the month first, have English month names, be digits such
    as 20240329180000, or count from 1970 in any unit from seconds to nanoseconds. A count that
    would fall before September 2001 needs its unit as the ``time_format``. One format serves the
    whole column. 24:00 is the next midnight, and a column such as ``ampm`` is heeded. Times that a
    spreadsheet has rounded, such as 1.71173E+12, are refused.

    **Time zones.** A time's own offset always holds. A name alone, such as CST, needs the
    ``timezone`` that it belongs to. Other times are in ``timezone``, unless their column's name
    says UTC. A column named ``timezone`` or ``tz`` gives each row's zone if the time's column has
    "local" in its name, and the option overrules it. A time that a change of the clocks skips or
    repeats takes the offset from before the change, unless the person's records are in order and
    step backwards there. Records with the same time keep the file's order.

    **Degrees** may end in a hemisphere, as in 70.6W. A column such as ``latitudeE7`` is scaled as
    its name says.

    **Ids** stay text unless all are plain whole numbers, so 007, 7 and NA are three people. In
    text, ``NULL``, ``NaN`` and a backslash with an N are blanks, and so is NA among ten or more ids
    that are all digits. Binary ids become hexadecimal, and rounded ones such as 4.6E+18 are
    refused. A point is a location of its own if it has no id, or a placeholder such as -1 that also
    stands elsewhere. If over 1% of rows lie over a kilometre from another with the same id, you
    must confirm the ``location``. An id that ``locations`` puts at two points is refused; one of
    several columns only if a record uses it.

    **Phone cells** get an id such as 222-1-100-7, from those of these columns that both tables
    have: the country ``mcc``; the network ``mnc`` or ``net``; the area ``lac``, ``lac_id``,
    ``location_area_code``, ``tac`` or ``area``; and the cell ``cell_id``, ``cell``, ``ci``,
    ``cid``, ``eci`` or ``nci``. One table must have an ``mcc``, an ``mnc`` or a name for the LAC,
    since ``area`` could mean anything. If the ids are named for a cell, an antenna, a sector or a
    tower, a point within 5 m of an earlier one is moved to it, unless ``cells_apart`` is set.

    **Lengths** come from an end time, or from a column that names its unit, such as
    ``dwell_minutes``. A plain ``duration`` is not read, as it is usually that of a call.

    **Rows are left out** if they lack a user, a time or coordinates, lie at exactly (0, 0), or end
    before they begin. A time of zero among later years counts as none. Points that cannot be on
    Earth are left out if they are rare, and otherwise refused.

    **A trip** becomes a visit to its destination, until the person's next departure. Its origin is
    a visit too, unless the last trip ended at that id or, without ids, within 200 m. No trip leads
    to such a visit, so a van that moves a shared bike adds nothing to flows. If one end is unknown,
    or the trip arrives before it leaves, only its other end is used.

    **Activities and modes.** "home" must appear in the first rows, and an unknown activity is then
    read as "other". An unknown word for a mode is missing, and a column that has mostly such words
    is passed over.

    Examples
    --------
    >>> calls = geomob.read_visits("sample_data/simulated_calls.csv.gz")
    >>> list(calls.columns)
    ['user', 'time', 'location', 'lon', 'lat']
    """
    with open_source(path, options) as source:
        reader = _reader_of(source)
        return _in_memory(reader, reader)


class _Options(Reading, Preparing, total=False):
    """Those of ``read_visits`` and of ``prepare``."""


@contextmanager
@with_options
def read_visit_batches(
    path: AnyPath,
    tessellation: Zones | None = None,
    *,
    scratch: AnyPath | None = None,
    **options: Unpack[_Options],
) -> Iterator[Iterable[pd.DataFrame]]:
    """Do ``read_visits`` and ``prepare`` on records that may be larger than memory.

    Past 8 million rows, or fewer with long ids, DuckDB sorts them on disk. The visits are the same
    either way.

    Parameters
    ----------
    path : path
        As for ``read_visits``, in any order.
    tessellation : GeoDataFrame or Region, optional
        As for ``prepare``.
    scratch : path, optional
        A folder for temporary files, which take up to 100 bytes a row. By default, the system's.

    Yields
    ------
    iterable of DataFrame
        Batches of whole people, to use any number of times within the ``with`` block. ``analyze``,
        ``export``, ``profile`` and the other measures of a person take them in place of visits.

    Examples
    --------
    >>> with geomob.read_visit_batches("sample_data/simulated_calls.csv.gz") as batches:
    ...     len(geomob.profile(batches))
    250
    """
    steps = Preparation(picked(Preparing, options), tessellation)
    most_rows = min(ROWS_IN_MEMORY, free_memory() // _BYTES_PER_ROW)
    with open_source(path, options, scratch=scratch) as source:
        reader = _reader_of(source)
        tables, fit_in_memory = look_ahead(reader, most_rows)
        if fit_in_memory:
            yield [prepared(_in_memory(tables, reader), steps)]
            return
        log.info("Sorting the records on disk.")
        with scratch_folder(scratch) as folder:
            yield _Stored(DiskSort(tables, _ID_COLUMNS, folder, path), reader, steps, folder)


def _reader_of(source: Source) -> Reader:
    """Settle the columns of records, whether each row is a visit or a trip."""
    if is_matrix(source.head):
        refuse_flows()
    ends = find_ends(source)
    return VisitReader(source) if ends is None else TravelReader(source, ends)


def _in_memory(tables: Iterable[pa.Table], reader: Reader) -> pd.DataFrame:
    """Turn all of a reader's records into a visits table."""
    (tracks,), is_bare = _visits_in(iter([joined_in_memory(tables, _ID_COLUMNS)]), reader, 1)
    visits = tracks.frame.reset_index(drop=True)
    if is_bare:
        visits["location"] = pd.Series(pd.NA, visits.index, "Int64")
    visits.attrs = reader.source.publish()
    return visits


def _visits_in(
    people: Iterator[pa.Table], reader: Reader, workers: int | None = None
) -> tuple[Iterator[Tracks], bool]:
    """Convert tables of whole people, and judge by the first whether they are bare GPS fixes."""

    def converted() -> Iterator[Tracks]:
        for tracks, counted in in_threads(_as_tracks, people, workers):
            reader.ledger.counts.update(counted.counts)
            yield tracks

    first = next(rest := converted())
    if not reader.has_ids:
        sample = locating.sample_of(first)
        if locating.is_log(sample) or locating.is_scattered(sample):
            return chain([first], rest), True
        reader.ledger.note(_AS_PLACES)
    # Threads do the work, but ids are given between their steps, in the order of the people.
    return map(Sites().named, chain([first], rest)), False


def _as_tracks(table: pa.Table) -> tuple[Tracks, Ledger]:
    """Turn the converted records of some whole people into sorted visits, with their account."""
    frame, ledger = table.to_pandas(), Ledger()
    frame["time"] = as_times(frame["time"].to_numpy())
    for name in set(SPAN_COLUMNS) & set(frame.columns):
        frame[name] = as_spans(frame[name].to_numpy())
    if "activity" in frame:
        frame["activity"] = pd.Categorical.from_codes(frame["activity"], dtype=ACTIVITIES)
    if "mode" in frame:
        frame["mode"] = pd.Categorical.from_codes(frame["mode"], dtype=MODES)
    if "zone" in frame and pd.api.types.is_float_dtype(frame["zone"]):
        frame["zone"] = pd.arrays.ArrowExtensionArray(table["zone"]).astype("Int64")
    if "location" not in frame:
        frame["location"] = locating.point_ids(frame["lon"].to_numpy(), frame["lat"].to_numpy())
    if "origin" in frame:
        frame = stays_between(check_visits(frame), ledger)
    kept = [
        name
        for name in (*COLUMNS, *SPAN_COLUMNS, *RESIDENT_COLUMNS, *TRIP_COLUMNS)
        if name in frame
    ]
    tracks = check_visits(frame[kept])
    ledger.count(
        "Kept {rows} repeating another exactly (see `drop_duplicates`).",
        repeated_rows(tracks).sum(),
    )
    return tracks, ledger


class _Stored:
    """Prepared batches on disk."""

    is_prepared = True

    @stage("Sorting and preparing the records")
    def __init__(self, records: DiskSort, reader: Reader, steps: Preparation, folder: Path) -> None:
        # Any batch is large enough to serve as the sample.
        tables = records.whole_people(max(ROWS_PER_BATCH, SAMPLE_ROWS))
        people, is_bare = _visits_in(tables, reader)
        self._files, preparing, period = list[Path](), Ledger(), records.last - records.first
        for visits in prepared_batches(
            people, steps, period, preparing, is_bare=is_bare, has_ids=reader.has_ids
        ):
            self._files.append(folder / f"{len(self._files)}.feather")
            visits.to_feather(self._files[-1])
        record = reader.source.publish()
        self.attrs = record | preparing.publish(record) | steps.marks

    def __iter__(self) -> Iterator[pd.DataFrame]:
        for file in tracked("Going through the people", self._files):
            require_still_there(file)
            frame = pd.read_feather(file)
            frame.attrs = self.attrs
            yield frame
