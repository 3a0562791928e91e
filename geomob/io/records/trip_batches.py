"""Read trips of any number, as batches."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Unpack

import pandas as pd
import pyarrow as pa

from geomob.files import AnyPath
from geomob.io.columns.people import people_columns
from geomob.io.gis.own_maps import own_layer_of
from geomob.io.omx import is_omx
from geomob.io.options import Reading, TripReading
from geomob.io.records.spool import Spool, joined_in_memory, look_ahead
from geomob.io.records.trip_reader import TripReader
from geomob.io.records.trips import (
    TRIP_ID_COLUMNS,
    find_trips,
    open_trips,
    require_trips,
    trips_frame,
)
from geomob.io.sources.opening import Source, open_source
from geomob.options import Column, picked, set_among, with_options
from geomob.records.column_names import LON_NAMES
from geomob.records.trips.ends import hiding_points
from geomob.scratch import scratch_folder

TRIPS_IN_MEMORY = 2_000_000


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
    with (
        open_trips(
            path, picked(Reading, options), options["flow"], options["where"], scratch
        ) as reader,
        _batches(reader, path, scratch) as batches,
    ):
        yield batches


@contextmanager
def trip_batches_if_any(
    path: AnyPath, options: Reading, flow: Column | None, where: str | None, scratch: AnyPath | None
) -> Iterator[Iterable[pd.DataFrame] | None]:
    """As ``read_trip_batches``, but give None if the rows are visits or zones."""
    if where is not None or is_omx(Path(path)):
        with (
            open_trips(path, options, flow, where, scratch) as trips,
            _batches(trips, path, scratch) as batches,
        ):
            yield batches
        return
    with open_source(path, options, own_layer_of(path), scratch) as source:
        must_be_trips = flow is not None or not _may_be_visits_or_zones(source, options)
        if reader := (require_trips if must_be_trips else find_trips)(source, options, flow):
            with _batches(reader, path, scratch) as batches:
                yield batches
            return
    del source  # It may hold a whole layer, which the caller is about to read again.
    yield None


def _may_be_visits_or_zones(source: Source, options: Reading) -> bool:
    return bool(
        set_among(options, "user lon location locations coordinates")
        or people_columns(source.head)
        or source.head.named(["id", *LON_NAMES])
        or source.geometry is not None
    )


@contextmanager
def _batches(
    reader: TripReader, path: AnyPath, scratch: AnyPath | None
) -> Iterator[Iterable[pd.DataFrame]]:
    tables, fit_in_memory = look_ahead(reader, TRIPS_IN_MEMORY)
    if fit_in_memory:
        trips = trips_frame(joined_in_memory(tables, TRIP_ID_COLUMNS), reader.publish(path))
        yield [hiding_points([trips])(trips)]
        return
    with scratch_folder(scratch) as folder:
        spool = Spool(filter(len, tables), TRIP_ID_COLUMNS, folder / "trips.arrow")
        spooled = _SpooledTrips(spool, reader.publish(path))
        yield replace(spooled, finish=hiding_points(spooled))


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
                yield self.finish(trips_frame(rows, self.record).astype(types))
