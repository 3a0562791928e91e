"""Read trips, and tables of flows, which are trips with a volume."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, NoReturn, Unpack

import numpy as np
import pandas as pd
import pyarrow as pa

from geomob.errors import InputError, listing, log
from geomob.files import AnyPath, existing_file
from geomob.frames import exact_series, takes_arrow
from geomob.io import omx
from geomob.io.columns.ends import find_ends
from geomob.io.columns.people import find_trip_user, people_columns
from geomob.io.columns.volumes import find_volumes
from geomob.io.options import AnyReading, FlowReading, TripReading
from geomob.io.origins import own_layer_of
from geomob.io.records.matrices import as_long_table, is_read_as_matrix
from geomob.io.records.picking import picked_rows
from geomob.io.records.spool import Spool, joined_in_memory, look_ahead
from geomob.io.records.trip_reader import TripReader
from geomob.io.sources.opening import Source, open_source
from geomob.options import refuse, set_among, with_options
from geomob.records.column_names import LON_NAMES
from geomob.records.table import MODES, as_times
from geomob.records.trips.ends import EndIds, hiding_points
from geomob.records.trips.table import ENDS, has_ids
from geomob.resources import stage
from geomob.scratch import scratch_folder

TRIPS_IN_MEMORY = 2_000_000

_ID_COLUMNS = (("user",), ENDS)
_TIMES = ("departure", "arrival")


@takes_arrow
@with_options
def read_trips(path: AnyPath | pd.DataFrame, **options: Unpack[TripReading]) -> pd.DataFrame:
    """Read a table in which each row is a trip, or a number of trips, between two places.

    Bike-share, taxi and census tables seldom need an option. Rows need no person and no time.

    Parameters
    ----------
    path : path or DataFrame
        As for ``read_visits``, and also a layer of lines, a square matrix or an OMX file.

    Returns
    -------
    DataFrame
        The ids ``origin`` and ``destination``, or the points ``origin_lon``, ``origin_lat``,
        ``destination_lon`` and ``destination_lat``, or both. Where the file has them, also
        ``user``, ``departure``, ``arrival``, ``flow``, ``mode`` and ``route_km``. ``count_flows``
        takes this table.

    Notes
    -----
    The ends may be four columns of coordinates, two of pairs or of ids, or the first and last
    points of a line, which is a geometry, WKT or a JSON list. Names such as ``pickup_longitude``,
    ``Start Station ID`` and ``lng_o`` are known. Ids with no coordinates take them from
    ``locations``.

    A matrix has its origins down the side, unless its top left cell speaks first of destinations,
    as "To", "Place of work" and "Arbeitsort" do. To say so yourself, give 0 as the ``origin`` or
    the ``destination``. In OMX, ``flow`` picks the matrix and ``origin`` the lookup of ids.

    ``where`` must name every column under which pairs still repeat. Single trips and slices of time
    need none. Ends with a name such as "Total" or "Insgesamt" are left out. You are asked about a
    matrix's first or last row and column if they are as large as all the others together, about a
    place whose flow with each other place is the sum of the rest, and about a largest flow that is
    a placeholder, such as 999999999.

    Examples
    --------
    >>> import pandas as pd
    >>> rides = pd.DataFrame({"from_station": ["A", "A"], "to_station": ["B", "C"]})
    >>> list(geomob.read_trips(rides).columns)
    ['origin', 'destination']
    """
    with _opened(path, options) as source:
        reader = _trip_reader(source) or _refuse_no_ends(source)
        return _in_memory(reader, reader.source)


@stage("Reading the flows")
@takes_arrow
@with_options
def read_flows(path: AnyPath | pd.DataFrame, **options: Unpack[FlowReading]) -> pd.DataFrame:
    """Read an origin-destination table, with one row for each pair in the result.

    Parameters
    ----------
    path : path or DataFrame
        Delimited text, xlsx, Parquet, or a layer such as geomob's ``flows``. It may have a row for
        each pair or for each trip, or be a square matrix with origins down its side, or OMX.

    Returns
    -------
    DataFrame
        ``origin``, ``destination`` and ``flow``.

    Examples
    --------
    >>> written = geomob.write_table("flows.csv", geomob.count_flows(visits, zones))
    >>> list(geomob.read_flows(written.path).columns)
    ['origin', 'destination', 'flow']
    """
    trips = read_trips(path, time="none", **options)
    named = trips if has_ids(trips) else EndIds.of([trips], merge=False).named(trips)
    flows = named[list(ENDS)].assign(flow=trips.get("flow", 1.0))
    flows = flows.groupby(list(ENDS), as_index=False).sum()
    flows.attrs = trips.attrs
    return flows


@contextmanager
@with_options
def read_trip_batches(
    path: AnyPath, *, scratch: AnyPath | None = None, **options: Unpack[TripReading]
) -> Iterator[Iterable[pd.DataFrame]]:
    """Do ``read_trips`` on a table that may be larger than memory.

    Past 2 million rows, the trips wait on disk. They are the same either way.

    Parameters
    ----------
    path : path
        As for ``read_trips``.
    scratch : path, optional
        A folder for temporary files. By default, the system's.

    Yields
    ------
    iterable of DataFrame
        The trips in the file's order, to use any number of times within the ``with`` block.
        ``count_flows`` takes them in place of one table.

    Examples
    --------
    >>> written = geomob.write_table("flows.csv", geomob.count_flows(visits, zones))
    >>> with geomob.read_trip_batches(written.path) as batches:
    ...     list(geomob.count_flows(batches).columns)
    ['origin', 'destination', 'flow']
    """
    with _opened(path, options, scratch) as source:
        yield from _batches(_trip_reader(source) or _refuse_no_ends(source), scratch)


@contextmanager
def trip_batches_if_any(
    path: AnyPath, options: AnyReading, scratch: AnyPath | None
) -> Iterator[Iterable[pd.DataFrame] | None]:
    """As ``read_trip_batches``, but give None if the rows are visits or zones."""
    own_layer = own_layer_of(path) if options["where"] is None else "flows"
    with _opened(path, options, scratch, own_layer) as source:
        if reader := _trip_reader(source):
            yield from _batches(reader, scratch)
            return
        if not _may_be_visits_or_zones(source):
            _refuse_no_ends(source)
    del source  # It may hold a whole layer, which the caller is about to read again.
    yield None


@contextmanager
def _opened(
    path: AnyPath | pd.DataFrame,
    options: TripReading,
    scratch: AnyPath | None = None,
    own_layer: str = "flows",
) -> Iterator[Source]:
    """Open a table, or the cells of a matrix in OMX."""
    rows = path
    if not isinstance(path, pd.DataFrame) and omx.is_omx(file := existing_file(path)):
        refuse(options, "layer encoding", "this is OMX, whose matrix is chosen with `flow`")
        matrices = omx.matrices_in(file)
        name = matrices.require("flow", options["flow"], matrices)
        log.info(f"Took the matrix '{name}' as the flows. A row is a cell that is not 0.")
        cells = omx.read_matrix(file, name, options["origin"], options["destination"]).stack()
        rows = cells[cells != 0].rename_axis(ENDS).reset_index(name="flow")
        options = options | {"origin": None, "destination": None, "flow": "flow"}
    with open_source(rows, options, own_layer, scratch) as source:
        yield replace(source, given=path)


def _trip_reader(source: Source) -> TripReader | None:
    """Return a reader of the source's trips, or None if its rows are not trips."""
    user, flow = source.options["user"], source.options["flow"]
    if flow is None and is_read_as_matrix(source.head, source.options):
        source = as_long_table(source)
    source = picked_rows(source)
    if (ends := find_ends(source, are_wanted=True)) is None:
        return None
    head = source.head
    return TripReader(source, ends, find_trip_user(head, user), find_volumes(head, flow, ends))


def _refuse_no_ends(source: Source) -> NoReturn:
    raise InputError(
        "No columns look like the two ends of a trip. Name the `origin` and the `destination`, "
        f"and any `flow`, among {listing(source.head)}. In a square matrix, the header "
        "must repeat the first column."
    )


def _may_be_visits_or_zones(source: Source) -> bool:
    return not set_among(source.options, "flow where") and bool(
        set_among(source.options, "user lon location locations coordinates")
        or people_columns(source.head)
        or source.head.named(["id", *LON_NAMES])
        or source.geometry is not None
    )


def _in_memory(tables: Iterable[pa.Table], source: Source) -> pd.DataFrame:
    trips = _as_trips(joined_in_memory(tables, _ID_COLUMNS), source.publish())
    return hiding_points([trips])(trips)


def _batches(reader: TripReader, scratch: AnyPath | None) -> Iterator[Iterable[pd.DataFrame]]:
    """Yield once, as the body of a ``with`` block does: the trips, in memory or on disk."""
    tables, fit_in_memory = look_ahead(reader, TRIPS_IN_MEMORY)
    if fit_in_memory:
        yield [_in_memory(tables, reader.source)]
        return
    with scratch_folder(scratch) as folder:
        spool = Spool(filter(len, tables), _ID_COLUMNS, folder / "trips.arrow")
        spooled = _SpooledTrips(spool, reader.source.publish())
        yield replace(spooled, finish=hiding_points(spooled))


def _as_trips(rows: pa.Table | pa.RecordBatch, record: dict[str, Any]) -> pd.DataFrame:
    """Turn converted rows into a table of trips, with the record of their reading."""
    trips = pd.DataFrame(
        {
            name: as_times(np.asarray(column)) if name in _TIMES else exact_series(column)
            for name, column in zip(rows.column_names, rows.columns, strict=True)
        }
    )
    if "mode" in trips:
        trips["mode"] = pd.Categorical.from_codes(trips["mode"], dtype=MODES)
    trips.attrs = record
    return trips


@dataclass(frozen=True)
class _SpooledTrips:
    spool: Spool
    record: dict[str, Any]
    finish: Callable[[pd.DataFrame], pd.DataFrame] = lambda trips: trips

    def __iter__(self) -> Iterator[pd.DataFrame]:
        # Whole numbers that have a gap in any batch take the same type in all.
        whole = {own.name for own in self.spool.schema if pa.types.is_integer(own.type)}
        types = dict.fromkeys(whole & self.spool.with_nulls, "Int64")
        with self.spool.open() as pieces:
            for rows in pieces:
                yield self.finish(_as_trips(rows, self.record).astype(types))
