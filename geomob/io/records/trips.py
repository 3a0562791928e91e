"""Read trips, and tables of flows, which are trips with a volume."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Unpack

import numpy as np
import pandas as pd
import pyarrow as pa

from geomob.errors import InputError, listing, log
from geomob.files import AnyPath, existing_file
from geomob.frames import exact_series, takes_arrow
from geomob.io import omx
from geomob.io.columns.ends import find_ends
from geomob.io.columns.people import find_trip_user
from geomob.io.columns.volumes import find_volumes
from geomob.io.options import FlowReading, Reading, TripReading
from geomob.io.records import picking
from geomob.io.records.matrices import as_long_table, is_read_as_matrix
from geomob.io.records.spool import joined_in_memory
from geomob.io.records.trip_reader import TripReader
from geomob.io.sources.opening import Source, open_source
from geomob.options import Column, picked, refuse, with_options
from geomob.records.table import as_times
from geomob.records.trips.ends import EndIds, hiding_points
from geomob.records.trips.table import ENDS, has_ids

TRIP_ID_COLUMNS = (("user",), ENDS)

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
        ``user``, ``departure``, ``arrival`` and ``flow``. ``count_flows`` takes this table.

    Examples
    --------
    >>> import pandas as pd
    >>> rides = pd.DataFrame({"from_station": ["A", "A"], "to_station": ["B", "C"]})
    >>> list(geomob.read_trips(rides).columns)
    ['origin', 'destination']
    """
    with open_trips(path, picked(Reading, options), options["flow"], options["where"]) as reader:
        trips = trips_frame(joined_in_memory(reader, TRIP_ID_COLUMNS), reader.publish(path))
    return hiding_points([trips])(trips)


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
def open_trips(
    path: AnyPath | pd.DataFrame,
    options: Reading,
    flow: Column | None,
    where: str | None,
    scratch: AnyPath | None = None,
) -> Iterator[TripReader]:
    """Open a table whose rows must be trips."""
    if not isinstance(path, pd.DataFrame) and omx.is_omx(file := existing_file(path)):
        refuse(options, "layer encoding", "this is OMX, whose matrix is chosen with `flow`")
        matrices = omx.matrices_in(file)
        name = matrices.require("flow", flow, matrices)
        log.info(f"Took the matrix '{name}' as the flows. A row is a cell that is not 0.")
        cells = omx.read_matrix(file, name, options["origin"], options["destination"]).stack()
        path = cells[cells != 0].rename_axis(ENDS).reset_index(name="flow")
        options, flow = options | {"origin": None, "destination": None}, None
    with open_source(path, options, "flows", scratch) as source:
        yield require_trips(source, options, flow, where)


def find_trips(
    source: Source, options: Reading, flow: Column | None, where: str | None = None
) -> TripReader | None:
    """Return a reader of the source's trips, or None if its rows are not trips."""
    if flow is None and is_read_as_matrix(source.head, options):
        source = as_long_table(source, options, where)
        options = options | {"layer": None, "origin": None, "destination": None}
    source = picking.picked(source, where)
    ends = find_ends(source, options, are_wanted=True)
    if ends is None:
        return None
    user = find_trip_user(source.head, options["user"])
    return TripReader(source, options, ends, user, find_volumes(source.head, flow, ends), where)


def require_trips(
    source: Source, options: Reading, flow: Column | None, where: str | None = None
) -> TripReader:
    """As ``find_trips``, for rows that must be trips."""
    reader = find_trips(source, options, flow, where)
    if reader is None:
        raise InputError(
            "No columns look like the two ends of a trip. Name the `origin` and the `destination`, "
            f"and any `flow`, among {listing(source.head)}. In a square matrix, the header "
            "must repeat the first column."
        )
    return reader


def trips_frame(rows: pa.Table | pa.RecordBatch, record: dict[str, Any]) -> pd.DataFrame:
    """Turn converted rows into a table of trips, with the record of their reading."""
    trips = pd.DataFrame(
        {
            name: as_times(np.asarray(column)) if name in _TIMES else exact_series(column)
            for name, column in zip(rows.column_names, rows.columns, strict=True)
        }
    )
    trips.attrs = record
    return trips
