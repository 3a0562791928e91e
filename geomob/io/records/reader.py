"""Convert chunks of records or trips to typed columns, and account for every row."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa

from geomob.compiled import Array, Flags
from geomob.errors import InputError, counted
from geomob.io.columns import positions
from geomob.io.columns.people import Ids
from geomob.io.sources.opening import Source
from geomob.io.table import Table
from geomob.records.ledger import Ledger
from geomob.records.table import MICROSECONDS_PER_DAY, NO_TIME, as_times
from geomob.resources import stage

Columns = dict[str, Array | Ids]

_MOMENTS = ("time", "departure", "arrival")


class Faults:
    """The rows of one chunk that are left out, each counted under its first fault."""

    def __init__(self, rows: int, ledger: Ledger) -> None:
        self.keep, self._ledger = np.ones(rows, np.bool_), ledger

    def add(self, reason: str, rows: Flags, public_reason: str = "") -> None:
        """Leave out these rows."""
        self._ledger.leave_out(reason, np.count_nonzero(self.keep & rows), public_reason)
        self.keep &= ~rows

    def add_points(self, where: positions.Positions, is_blank: Flags, impossible: Flags) -> None:
        """Leave out the rows that are nowhere."""
        self.add(positions.IMPOSSIBLE, impossible)
        self.add(where.blank_reason, is_blank, positions.BLANK)


class Reader:
    """Yields Arrow tables in the file's order. Ids are text, unless typed as whole numbers."""

    has_ids: bool

    def __init__(self, source: Source) -> None:
        self.source, self.ledger, self.screen = source, source.ledger, positions.Screen()
        self.period: tuple[int, int] | None = None

    def convert(self, chunk: Table, faults: Faults) -> Columns:
        """Read a chunk's columns, and note the rows that cannot be used."""
        raise NotImplementedError

    def __iter__(self) -> Iterator[pa.Table]:
        read = used = 0
        self.ledger.count("Read {rows}.", 0)
        for chunk in _shown(self.source.chunks()):
            faults = Faults(len(chunk), self.ledger)
            if name := self.source.fault_column:
                for reason in chunk[name].dropna().unique():
                    faults.add(reason, (chunk[name] == reason).to_numpy(bool, na_value=False))
            table = pa.table(self.convert(chunk, faults))
            table = table if faults.keep.all() else table.filter(faults.keep)
            read, used = read + len(chunk), used + len(table)
            self._extend_period(table)
            yield table
        self.screen.require_rare()
        if read and not used:
            raise InputError(f"No row can be used. {self.ledger.losses()}")
        self.ledger.count("Read {rows}.", read)
        self.ledger.count("Used {rows}.", used)
        if self.period is not None:
            first, last = (f"{time:%Y-%m-%d %H:%M}" for time in as_times(np.array(self.period)))
            days = f"{(self.period[1] - self.period[0]) / MICROSECONDS_PER_DAY:,.1f} days"
            self.ledger.quote(f"The times run from {first} to {last} UTC ({days}).")

    def _extend_period(self, table: pa.Table) -> None:
        moments = [np.asarray(table[name]) for name in _MOMENTS if name in table.column_names]
        if "duration" in table.column_names:
            moments.append(moments[0] + np.asarray(table["duration"]).clip(0))
        for times in (own[own != NO_TIME] for own in moments):
            if len(times):
                first, last = self.period or (times[0], times[0])
                self.period = int(min(first, times.min())), int(max(last, times.max()))


def _shown(chunks: Iterable[Table]) -> Iterator[Table]:
    with stage("Reading the records") as reading:
        rows = 0
        for chunk in chunks:
            reading.so_far = counted(rows := rows + len(chunk), "row")
            yield chunk
