"""Convert chunks of records or trips to typed columns, and account for every row."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow as pa

from geomob.compiled import Array, Flags, Floats, Ints
from geomob.errors import InputError
from geomob.io.records import positions
from geomob.io.records.clocks import Clock
from geomob.io.records.columns import find_place, find_stay_clocks, or_own_points
from geomob.io.records.people import IdReader, Ids, find_user, is_blank
from geomob.io.sources.opening import Source
from geomob.io.sources.options import Reading
from geomob.io.text.tables import plain_name
from geomob.io.text.values import decimal_mark, describe_cell, to_numbers
from geomob.records.ledger import Ledger
from geomob.records.table import MICROSECONDS_PER_DAY, MICROSECONDS_PER_HOUR, NO_TIME, as_times

Columns = dict[str, Array | Ids]

_MOMENTS = ("time", "departure", "arrival")
_SPAN_UNITS = {
    r"hours?|[\W_]h": MICROSECONDS_PER_HOUR,
    "minutes|mins?": MICROSECONDS_PER_HOUR // 60,
    r"seconds|secs?|[\W_]s": MICROSECONDS_PER_HOUR // 3600,
}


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

    def convert(self, chunk: pd.DataFrame, faults: Faults) -> Columns:
        """Read a chunk's columns, and note the rows that cannot be used."""
        raise NotImplementedError

    def __iter__(self) -> Iterator[pa.Table]:
        read = used = 0
        self.ledger.count("Read {rows}.", 0)
        for chunk in self.source.chunks():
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
            self.ledger.quote(
                f"The times run from {first} to {last} UTC ({days}).", f"The times span {days}."
            )

    def _extend_period(self, table: pa.Table) -> None:
        columns = {name: table[name] for name in table.column_names}
        moments = [np.asarray(columns[name]) for name in _MOMENTS if name in columns]
        if "duration" in columns:
            moments.append(moments[0] + np.asarray(columns["duration"]).clip(0))
        for times in (own[own != NO_TIME] for own in moments):
            if len(times):
                first, last = self.period or (times[0], times[0])
                self.period = int(min(first, times.min())), int(max(last, times.max()))

    def points(
        self, where: positions.Positions, chunk: pd.DataFrame
    ) -> tuple[Floats, Floats, Flags]:
        """Read longitudes and latitudes, and say which were impossible."""
        return self.screen(*where.read(chunk))

    def ending(self, clock: Clock, chunk: pd.DataFrame, start: Ints) -> Ints:
        """Read when rows end. A clock with no date of its own may have passed midnight."""
        end = clock(chunk, Ledger()).not_before(start)
        return end + MICROSECONDS_PER_DAY * (clock.borrows_date & (end < start) & (end != NO_TIME))


class VisitReader(Reader):
    """Reads a table with one place in each row."""

    def __init__(self, source: Source, options: Reading) -> None:
        super().__init__(source)
        head = source.head
        self._user = find_user(head, options.user)
        self._arrival, self._departure = find_stay_clocks(source, options)
        self._place = find_place(source, options)
        self.has_ids = self._place.ids is not None
        self._ids = {name: IdReader(head, name) for name in (self._user, self._place.ids) if name}
        # A bare number called duration, or one in seconds, is more often a call's length.
        self._stay = find_span(head, "duration|dwell(time)?|stay", not_in_seconds="duration")
        self._travel = find_span(
            head, "tripduration", only=("trip_duration", "trip_duration_hours")
        )
        if options.departure is not None:
            self._stay = None
        elif self._stay:
            self._departure = None
        roles = {
            "user": self._user and f"'{self._user}'",
            "time": self._arrival,
            "departure": self._departure,
            "duration": self._stay and f"'{self._stay[0]}'",
            "location": self._place.ids and f"'{self._place.ids}'",
        }
        named = ", ".join(f"{role} from {name}" for role, name in roles.items() if name)
        self.ledger.quote(f"Took {named}, and coordinates from {self._place.points.description}.")

    def convert(self, chunk: pd.DataFrame, faults: Faults) -> Columns:
        """Return user, time, lon, lat, and any location and durations."""
        user = pa.array(np.zeros(len(chunk), np.int64))
        if self._user:
            user = self._ids[self._user](chunk[self._user])
        lon, lat, impossible = self.points(self._place.points, chunk)
        time = self._arrival(chunk, self.ledger).in_order_of(user)
        faults.add("with no user", is_blank(user))
        faults.add("with no usable time", time == NO_TIME)
        faults.add_points(self._place.points, np.isnan(lon), impossible)
        columns: Columns = {"user": user, "time": time, "lon": lon, "lat": lat}
        if self._departure:
            left = self.ending(self._departure, chunk, time)
            faults.add("that end before they begin", (left != NO_TIME) & (left < time))
            columns["duration"] = np.where(left == NO_TIME, NO_TIME, left - time)
        for name, span in (("duration", self._stay), ("trip_duration", self._travel)):
            if span:
                columns[name] = read_spans(chunk[span[0]], span[1])
        if ids := self._place.ids:
            columns["location"], unnamed = or_own_points(self._ids[ids](chunk[ids]), lon, lat)
            self.ledger.count(
                "Took the point of {rows} with no location id as a location of its own.",
                np.count_nonzero(unnamed & faults.keep),
            )
        return columns


def find_span(
    head: pd.DataFrame, words: str, *, not_in_seconds: str = "", only: tuple[str, ...] = ()
) -> tuple[str, int] | None:
    """Find a column of time spans whose type or name gives the unit, and its microseconds."""
    for name in (name for name in head if name in only or not only):
        if head[name].dtype.kind == "m" and re.fullmatch(words, plain_name(name)):
            return name, 1
        for unit, size in _SPAN_UNITS.items():
            # A lone letter is a unit only if it stands apart: 'trips' is no 'trip' in seconds.
            is_unit = re.search(f"({unit})\\W*$", name.lower())
            stem = is_unit and plain_name(name[: is_unit.start()])
            if stem and re.fullmatch(words, stem) and (size, stem) != (10**6, not_in_seconds):
                return name, size
    return None


def read_spans(column: pd.Series, unit: int) -> Ints:
    """Read time spans as microseconds, or NO_TIME where they are missing."""
    if column.dtype.kind == "m":
        return column.to_numpy("timedelta64[us]").view(np.int64)
    numbers = to_numbers(column, decimal_mark(column) or ".")
    if (bad := (numbers < 0) | np.isinf(numbers)).any():
        raise InputError(f"{describe_cell(column, bad.argmax())}, which is no length of time.")
    spans = np.rint(np.nan_to_num(numbers) * unit).astype(np.int64)
    return np.where(np.isnan(numbers), NO_TIME, spans)
