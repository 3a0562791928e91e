"""Keep converted rows until the last is read, since only then is it known which ids are numbers."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import TypeAlias

import pyarrow as pa

from geomob.errors import GeomobError
from geomob.io.text.ids import are_whole
from geomob.records.table import ROWS_PER_BATCH

# Columns whose ids must be of one type, such as the two ends of trips.
IdGroups: TypeAlias = Iterable[tuple[str, ...]]

_MOST_BYTES = 350_000_000  # Long ids reach this before the limit on rows.


def joined_in_memory(tables: Iterable[pa.Table], id_groups: IdGroups) -> pa.Table:
    """Make one table, whose ids are whole numbers where that loses nothing."""
    table = pa.concat_tables(tables)
    return table.cast(_with_whole_ids(table.schema, _whole_groups(table, id_groups)))


def look_ahead(tables: Iterable[pa.Table], most_rows: int) -> tuple[Iterator[pa.Table], bool]:
    """Return the same tables, and whether they are few enough to join in memory."""
    rest, held = iter(tables), list[pa.Table]()

    def again() -> Iterator[pa.Table]:
        while held:
            yield held.pop(0)  # so that its memory is freed
        yield from rest

    rows = size = 0
    for table in rest:
        held.append(table)
        rows, size = rows + len(table), size + table.nbytes
        if rows > most_rows or size > _MOST_BYTES:
            return again(), False
    return again(), True


class Spool:
    """Tables in a file, which come back in pieces, with ids as from ``joined_in_memory``."""

    def __init__(self, tables: Iterator[pa.Table], id_groups: IdGroups, file: Path) -> None:
        self.file, self.with_nulls = file, set[str]()
        first, compressed = next(tables), pa.ipc.IpcWriteOptions(compression="lz4")
        with (
            pa.OSFile(str(file), "wb") as sink,
            pa.ipc.new_stream(sink, first.schema, options=compressed) as writer,
        ):
            for table in chain([first], tables):
                id_groups = _whole_groups(table, id_groups)
                self.with_nulls |= {name for name in table.column_names if table[name].null_count}
                writer.write_table(table.cast(first.schema), max_chunksize=ROWS_PER_BATCH)
        self.schema = _with_whole_ids(first.schema, id_groups)
        # Arrow would keep what the reading has freed, and only Arrow could use it.
        pa.default_memory_pool().release_unused()

    @contextmanager
    def open(self) -> Iterator[pa.RecordBatchReader]:
        """Read the rows again, in their order."""
        require_still_there(self.file)
        with pa.OSFile(str(self.file)) as file, pa.ipc.open_stream(file) as stream:
            yield stream.cast(self.schema)


def require_still_there(file: Path) -> None:
    """Refuse to read batches whose temporary files have been removed."""
    if not file.exists():
        raise GeomobError("The batches are gone. Use them inside their 'with' block.")


def _whole_groups(table: pa.Table, groups: IdGroups) -> IdGroups:
    present = table.column_names
    return [names for names in groups if all(are_whole(table[n]) for n in names if n in present)]


def _with_whole_ids(schema: pa.Schema, groups: IdGroups) -> pa.Schema:
    whole = set(chain(*groups))
    return pa.schema(own.with_type(pa.int64()) if own.name in whole else own for own in schema)
