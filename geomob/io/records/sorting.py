"""Sort records by person on disk, with DuckDB."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from geomob.errors import TooLargeError
from geomob.files import source_of
from geomob.io.records.spool import IdGroups, Spool
from geomob.resources import free_memory, worker_count

# A longer file makes more sorted runs, and each needs room while they are merged.
_LEAST_BYTES, _BYTES_PER_ROW, _MOST_BYTES = 400_000_000, 12, 1_200_000_000


class DiskSort:
    """Takes in all the records, and notes their number and their ``first`` and ``last`` time."""

    def __init__(
        self, tables: Iterable[pa.Table], id_groups: IdGroups, folder: Path, source: object
    ) -> None:
        self.first, self.last, self.rows = 2**62, -(2**62), 0
        self._folder, self._source = folder, source_of(source)
        self._unsorted = Spool(self._numbered(tables), id_groups, folder / "unsorted.arrow")

    def _numbered(self, tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
        for table in filter(len, tables):
            self.first = min(self.first, pc.min(table["time"]).as_py())
            self.last = max(self.last, pc.max(table["time"]).as_py())
            rows = np.arange(self.rows, self.rows + len(table))
            self.rows += len(table)
            yield table.append_column("row", pa.array(rows))

    def whole_people(self, least_rows: int) -> Iterator[pa.Table]:
        """Yield each person's records in the file's order, in tables cut between people."""
        import duckdb

        memory = min(max(_LEAST_BYTES, _BYTES_PER_ROW * self.rows), _MOST_BYTES, free_memory() // 2)
        settings: dict[str, Any] = {
            "memory_limit": f"{memory}B",
            "temp_directory": str(self._folder / "sort"),
            "threads": min(4, 2 * worker_count(None)),
        }
        try:
            with duckdb.connect(config=settings) as database, self._unsorted.open() as stream:
                # Each batch is put in order of time later, which is much quicker than a third key.
                ordered = database.from_arrow(stream).order('"user", "row"')
                yield from _cut_between_people(ordered.to_arrow_reader(least_rows // 4), least_rows)
        except (duckdb.OutOfMemoryException, duckdb.IOException, OSError) as error:
            # Once rows are flowing, Arrow passes on any of DuckDB's errors as an OSError.
            raise self._out_of_room(str(error).partition("\n")[0], memory) from None
        self._unsorted.file.unlink()

    def _out_of_room(self, cause: str, memory: int) -> TooLargeError:
        sorting = f"Sorting the {self.rows:,} rows of {self._source or 'the records'}"
        # DuckDB also calls it memory when it has no disk to move a block to.
        if "Out of Memory" in cause and "offload" not in cause:
            return TooLargeError(
                f"{sorting} needs more than the {memory / 1e6:,.0f} MB of memory that it "
                "was given. Close other programs, or split the records by person."
            )
        return TooLargeError(
            f"{sorting} failed in '{self._folder.parent}', whose disk may be full ({cause}). Make "
            "room, or choose another `scratch`."
        )


def _cut_between_people(pieces: Iterable[pa.RecordBatch], least_rows: int) -> Iterator[pa.Table]:
    held: list[pa.RecordBatch] = []
    for piece in filter(len, pieces):
        users = piece["user"]
        cut = pc.index(users, users[-1]).as_py()
        if cut and sum(map(len, held)) + cut >= least_rows:
            yield pa.Table.from_batches([*held, piece.slice(0, cut)])
            held, piece = [], piece.slice(cut)
        held.append(piece)
    yield pa.Table.from_batches(held)
