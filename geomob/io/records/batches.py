"""Read and prepare records of any length, as batches of whole people."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any, Unpack

import pandas as pd
import pyarrow as pa

from geomob.errors import log
from geomob.files import AnyPath
from geomob.io.options import Reading
from geomob.io.records.reader import Reader
from geomob.io.records.sorting import DiskSort
from geomob.io.records.spool import look_ahead, require_still_there
from geomob.io.records.visits import (
    AS_PLACES,
    ID_COLUMNS,
    are_fixes,
    as_tracks,
    in_memory,
    visit_reader,
)
from geomob.io.sources.opening import open_source
from geomob.options import picked, with_options
from geomob.records.ledger import Ledger
from geomob.records.locating import SAMPLE_ROWS
from geomob.records.options import Preparing
from geomob.records.preparation import prepare, prepared_batches
from geomob.records.sites import Sites
from geomob.records.steps import Preparation
from geomob.records.table import ROWS_PER_BATCH, Tracks
from geomob.resources import free_memory, in_threads
from geomob.scratch import scratch_folder
from geomob.territory.territory import Territory, Zones, territory_of

ROWS_IN_MEMORY = 8_000_000

_BYTES_PER_ROW = 300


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
    steps = picked(Preparing, options)
    preparation = Preparation(steps)
    most_rows = min(ROWS_IN_MEMORY, free_memory() // _BYTES_PER_ROW)
    with open_source(path, options, scratch=scratch) as source:
        reader = visit_reader(source, options)
        tables, fit_in_memory = look_ahead(reader, most_rows)
        if fit_in_memory:
            yield [prepare(in_memory(tables, reader, path), tessellation, **steps)]
            return
        log.info("Sorting the records on disk.")
        territory = None if tessellation is None else territory_of(tessellation).apart()
        with scratch_folder(scratch) as folder:
            records = DiskSort(tables, ID_COLUMNS, folder, path)
            yield _prepared(records, reader, path, preparation, territory, folder)


class _Stored:
    """Prepared batches on disk."""

    is_prepared = True

    def __init__(self, files: list[Path], attrs: dict[str, Any]) -> None:
        self._files, self.attrs = files, attrs

    def __iter__(self) -> Iterator[pd.DataFrame]:
        for file in self._files:
            require_still_there(file)
            frame = pd.read_feather(file)
            frame.attrs = self.attrs
            yield frame


def _prepared(
    records: DiskSort,
    reader: Reader,
    path: AnyPath,
    steps: Preparation,
    territory: Territory | None,
    folder: Path,
) -> _Stored:
    # Any batch is large enough to serve as the sample.
    people = records.whole_people(max(ROWS_PER_BATCH, SAMPLE_ROWS))
    first = next(people)
    is_bare = not reader.has_ids and are_fixes(as_tracks(first, Ledger()))
    if not (reader.has_ids or is_bare):
        reader.ledger.note(AS_PLACES)

    # Threads do the work, but ids are given between their steps, in the order of the people.
    def read() -> Iterator[Tracks]:
        points = Sites()
        for tracks, counted in in_threads(_with_account, chain([first], people)):
            reader.ledger.counts.update(counted.counts)
            yield tracks if is_bare else points.named(tracks)

    files, preparing, period = list[Path](), Ledger(), records.last - records.first
    for visits in prepared_batches(
        read(), steps, territory, period, preparing, is_bare=is_bare, has_ids=reader.has_ids
    ):
        files.append(folder / f"{len(files)}.feather")
        visits.to_feather(files[-1])
    record = reader.publish(path)
    return _Stored(files, record | preparing.publish(record))


def _with_account(table: pa.Table) -> tuple[Tracks, Ledger]:
    ledger = Ledger()
    return as_tracks(table, ledger), ledger
