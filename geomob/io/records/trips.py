"""Read trips, and tables of flows, which are trips with a volume."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from geomob.errors import InputError, from_options, listing
from geomob.files import AnyPath
from geomob.io.gis.own_maps import own_layer_of
from geomob.io.records.ends import find_ends
from geomob.io.records.matrices import as_long_table, is_matrix
from geomob.io.records.people import USER_NAMES, VEHICLE_NAMES
from geomob.io.records.trip_reader import TripReader
from geomob.io.records.visits import record_of, whole_id_groups, with_whole_ids
from geomob.io.sources.opening import Source, open_source
from geomob.io.sources.options import Reading
from geomob.io.text.tables import LON_NAMES, Column, columns_named
from geomob.records.table import as_times
from geomob.records.trips import ENDS, end_ids


def read_trips(
    path: AnyPath | pd.DataFrame, *, flow: Column | None = None, **options: Any
) -> pd.DataFrame:
    """Read a table in which each row is a trip, or a number of trips, between two places.

    Bike-share, taxi and census tables seldom need an option. Rows need no person and no time.

    Parameters
    ----------
    path : path or DataFrame
        As for ``read_visits``, and also a layer of lines or a square matrix.
    flow : str or int, optional
        The column with each row's number of trips, or "none" if each row is one.
    **options
        As for ``read_visits``. ``time`` is the arrival, and ``time="none"`` reads no times.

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
    reading = from_options(Reading, options)
    with open_source(path, reading, "flows") as source:
        return _trips_in(require_trips(source, reading, flow), path)


def read_flows(
    path: AnyPath,
    *,
    origin: Column | None = None,
    destination: Column | None = None,
    flow: Column | None = None,
    layer: str | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Read an origin-destination table, adding up any rows that repeat a pair.

    Parameters
    ----------
    path : path
        Delimited text, xlsx, Parquet, or a layer such as geomob's ``flows``. It may have a row for
        each pair or for each trip, or be a square matrix with origins down its side.
    origin, destination, flow : str or int, optional
        The columns, if they lack the usual names. ``flow="none"`` counts each row as one trip.
    layer, encoding
        As for ``read_tessellation``.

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
    trips = read_trips(
        path, origin=origin, destination=destination, flow=flow, time="none", layer=layer,
        encoding=encoding,
    )  # fmt: skip
    ids, volume = end_ids(trips).array, trips.get("flow", 1.0)
    flows = pd.DataFrame(
        {"origin": ids[: len(trips)], "destination": ids[len(trips) :], "flow": volume}
    )
    flows = flows.groupby(list(ENDS), as_index=False).sum()
    flows.attrs = trips.attrs
    return flows


def trips_if_any(
    path: AnyPath, flow: Column | None, needs_times: bool, **options: Any
) -> pd.DataFrame | None:
    """Read a file's trips, unless its rows are visits or zones. Times are read only if wanted."""
    reading = from_options(Reading, options)
    if not (needs_times or {"time", "date", "departure", "time_format", "timezone"} & set(options)):
        reading = replace(reading, time="none")
    with open_source(path, reading, own_layer_of(path)) as source:
        reader = find_trips(source, reading, flow)
        has_people = columns_named(source.head, (*USER_NAMES, *VEHICLE_NAMES, "id"))
        has_place = source.geometry is not None or columns_named(source.head, LON_NAMES)
        are_named = {"user", "lon", "location", "locations", "coordinates"} & set(options)
        if reader is None and (flow is not None or not (are_named or has_people or has_place)):
            require_trips(source, reading, flow)
        return reader and _trips_in(reader, path)


def find_trips(source: Source, options: Reading, flow: Column | None) -> TripReader | None:
    """Return a reader of the source's trips, or None if its rows are not trips."""
    is_chosen = flow is not None or options.origin is not None or options.destination is not None
    if not is_chosen and is_matrix(source.head):
        source, options = as_long_table(source), replace(options, layer=None)
    ends = find_ends(source, options, are_wanted=True)
    return None if ends is None else TripReader(source, options, ends, flow)


def require_trips(source: Source, options: Reading, flow: Column | None) -> TripReader:
    """As ``find_trips``, for rows that must be trips."""
    reader = find_trips(source, options, flow)
    if reader is None:
        raise InputError(
            "No columns look like the two ends of a trip. Name the `origin` and the `destination`, "
            f"and any `flow`, among {listing(source.head.columns)}. In a square matrix, the header "
            "must repeat the first column."
        )
    return reader


def _trips_in(reader: TripReader, path: AnyPath | pd.DataFrame) -> pd.DataFrame:
    table = pa.concat_tables(reader)
    for name in {"user", *ENDS} & set(table.column_names):
        if pa.types.is_string(table[name].type):
            ids = pc.if_else(pc.equal(table[name], ""), None, table[name])
            table = table.set_column(table.column_names.index(name), name, ids)
    table = with_whole_ids(table, whole_id_groups(table, [("user",), ENDS]))
    trips = pd.DataFrame({name: _as_column(name, table[name]) for name in table.column_names})
    trips.attrs = record_of(reader, path)
    return trips


def _as_column(name: str, column: pa.ChunkedArray) -> Any:
    if name in ("departure", "arrival"):
        return as_times(np.asarray(column))
    if pa.types.is_integer(column.type) and column.null_count:
        return column.to_pandas(types_mapper=lambda _: pd.Int64Dtype())
    return column.to_pandas()
