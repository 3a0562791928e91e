"""Read and prepare records of any length, as batches of whole people."""

import dataclasses
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from geomob.errors import GeomobError, TooLargeError, from_options, log
from geomob.files import AnyPath
from geomob.io.records.reader import Reader
from geomob.io.records.visits import (
    AS_PLACES,
    ID_COLUMNS,
    are_fixes,
    as_tracks,
    in_memory,
    record_of,
    visit_reader,
    whole_id_groups,
    with_whole_ids,
)
from geomob.io.sources.opening import open_source
from geomob.io.sources.options import Reading
from geomob.records.ledger import Ledger
from geomob.records.locating import SAMPLE_ROWS
from geomob.records.preparation import Preparation, prepare, require_some_left
from geomob.records.table import ROWS_PER_BATCH
from geomob.resources import free_memory, in_threads, worker_count
from geomob.scratch import scratch_folder
from geomob.territory.tessellation import Territory

ROWS_IN_MEMORY = 8_000_000

_SORT_BYTES = 1_200_000_000
_BYTES_PER_ROW = 300


@contextmanager
def read_visit_batches(
    path: AnyPath,
    tessellation: gpd.GeoDataFrame | None = None,
    *,
    scratch: AnyPath | None = None,
    **options: Any,
) -> Iterator[Iterable[pd.DataFrame]]:
    """Do ``read_visits`` and ``prepare`` on records that may be larger than memory.

    Past 8 million rows, DuckDB sorts them on disk. The visits are the same either way.

    Parameters
    ----------
    path : path
        As for ``read_visits``, in any order.
    tessellation : GeoDataFrame, optional
        As for ``prepare``.
    scratch : path, optional
        A folder for temporary files, which take up to 100 bytes a row. By default, the system's.
    **options
        Those of ``read_visits`` and ``prepare``.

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
    reading = Reading(
        **{f.name: options.pop(f.name) for f in dataclasses.fields(Reading) if f.name in options}
    )
    steps = from_options(Preparation, options)
    most_rows = min(ROWS_IN_MEMORY, free_memory() // _BYTES_PER_ROW)
    with open_source(path, reading, scratch=scratch) as source:
        reader = visit_reader(source, reading)
        tables, held = iter(reader), []
        for table in tables:
            held.append(table)
            if sum(map(len, held)) > most_rows:
                break
        else:
            visits = in_memory(pa.concat_tables(_drained(held)), reader, path)
            visits = prepare(visits, tessellation, **options)
            yield [visits]
            return
        log.info("Sorting the records on disk.")
        territory = None if tessellation is None else Territory(tessellation)
        with scratch_folder(scratch) as folder:
            survey = _Survey()
            people = _sorted_by_person(survey.watch(chain(_drained(held), tables)), survey, folder)
            yield _prepared(people, survey, reader, path, steps, territory, folder)


def _drained(held: list[Any]) -> Iterator[Any]:
    while held:
        yield held.pop(0)


class _Survey:
    """What only the whole file can tell: which ids are numbers, and the period."""

    def __init__(self) -> None:
        self.whole_ids = set(ID_COLUMNS)
        self.first, self.last, self.rows = 2**62, -(2**62), 0

    def watch(self, tables: Iterable[Any]) -> Iterator[Any]:
        for table in filter(len, tables):
            self.whole_ids = whole_id_groups(table, self.whole_ids)
            self.first = min(self.first, pc.min(table["time"]).as_py())
            self.last = max(self.last, pc.max(table["time"]).as_py())
            rows = np.arange(self.rows, self.rows + len(table))
            self.rows += len(table)
            yield table.append_column("row", pa.array(rows))


def _sorted_by_person(tables: Iterator[Any], survey: _Survey, folder: Path) -> Iterator[Any]:
    import duckdb

    first, unsorted = next(tables), folder / "unsorted.arrow"
    compressed = pa.ipc.IpcWriteOptions(compression="lz4")
    with (
        pa.OSFile(str(unsorted), "wb") as file,
        pa.ipc.new_stream(file, first.schema, options=compressed) as writer,
    ):
        for table in chain([first], tables):
            writer.write_table(table.cast(first.schema), max_chunksize=ROWS_PER_BATCH)
    settings: dict[str, Any] = {
        "memory_limit": f"{min(_SORT_BYTES, free_memory() // 2)}B",
        "temp_directory": str(folder / "sort"),
        "threads": min(4, 2 * worker_count(None)),
    }
    try:
        with (
            duckdb.connect(config=settings) as database,
            pa.OSFile(str(unsorted)) as file,
            pa.ipc.open_stream(file) as stream,
        ):
            schema = with_whole_ids(first.slice(0, 0), survey.whole_ids).schema
            records = database.from_arrow(stream.cast(schema))
            # The row keeps tied times in the file's order.
            ordered = records.order('"user", "time", "row"').to_arrow_reader(ROWS_PER_BATCH // 4)
            yield from _whole_people(ordered)
    except (duckdb.OutOfMemoryException, duckdb.IOException) as error:
        raise TooLargeError(f"The sort ran out of room in '{folder.parent}': {error}") from None
    unsorted.unlink()


def _whole_people(pieces: Iterable[Any]) -> Iterator[Any]:
    """Cut a sorted stream between people, into tables that can each serve as the sample."""
    held: list[Any] = []
    for piece in filter(len, pieces):
        users = piece["user"]
        cut = pc.index(users, users[-1]).as_py()
        if cut and sum(map(len, held)) + cut >= max(ROWS_PER_BATCH, SAMPLE_ROWS):
            yield pa.Table.from_batches([*held, piece.slice(0, cut)])
            held, piece = [], piece.slice(cut)
        held.append(piece)
    yield pa.Table.from_batches(held)


class _Stored:
    """Prepared batches on disk."""

    def __init__(self, files: list[Path], attrs: dict[str, Any]) -> None:
        self._files, self.attrs = files, attrs

    def __iter__(self) -> Iterator[pd.DataFrame]:
        for file in self._files:
            if not file.exists():
                raise GeomobError("The batches are gone. Use them inside their 'with' block.")
            frame = pd.read_feather(file)
            frame.attrs = self.attrs
            yield frame


def _prepared(
    people: Iterator[Any],
    survey: _Survey,
    reader: Reader,
    path: AnyPath,
    steps: Preparation,
    territory: Territory | None,
    folder: Path,
) -> _Stored:
    first, preparing = next(people), Ledger()
    sample = as_tracks(first, Ledger())
    is_bare = not reader.has_ids and are_fixes(sample)
    if not (reader.has_ids or is_bare):
        reader.ledger.note(AS_PLACES)
    steps = steps.settled(sample, is_bare, territory, survey.last - survey.first, preparing)

    def store(task: tuple[int, Any]) -> tuple[Path | None, Ledger, Ledger]:
        read, changed, file = Ledger(), Ledger(), folder / f"{task[0]}.feather"
        frame = steps.apply(as_tracks(task[1], read), changed).frame
        frame.reset_index(drop=True).to_feather(file)
        return file if len(frame) else None, read, changed

    files = []
    for file, read, changed in in_threads(store, enumerate(chain([first], people))):
        files += [file] if file else []
        reader.ledger.counts.update(read.counts)
        preparing.counts.update(changed.counts)
    require_some_left(survey.rows, len(files), steps, preparing)
    record = record_of(reader, path)
    return _Stored(files, record | preparing.publish(record))
