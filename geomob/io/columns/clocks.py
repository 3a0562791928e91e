"""Read when each visit or trip begins, and when it ends."""

import re
from collections.abc import Iterator

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from geomob.compiled import Ints
from geomob.io.columns.end_names import ARRIVING_WORDS, LEAVING_WORDS, words_of
from geomob.io.columns.time_columns import (
    TimeColumns,
    find_date_as_time,
    find_half_column,
    find_moment,
    find_plain_time,
    find_time_columns,
    find_zone_column,
    time_text,
)
from geomob.io.options import Reading
from geomob.io.sources.opening import Source
from geomob.io.table import Table
from geomob.io.text.times import TimeReader, Times
from geomob.io.text.values import as_text, is_missing
from geomob.options import refuse
from geomob.records.ledger import Ledger
from geomob.records.table import MICROSECONDS_PER_DAY, NO_TIME

_STAY_BEGINS = ("start", "started", "begin", "arrival", "arrive", "arrived", "entry")
_STAY_ENDS = (
    "end", "ended", "finish", "finished", "stop", "departure", "depart", "departed", "leave",
    "leaving", "left", "exit", "checkout",
)  # fmt: skip


class Clock:
    """Reads the times in a column, with the date or the clock that belongs to it."""

    def __init__(self, source: Source, name: str, first: "Clock | None" = None) -> None:
        """``first`` is the same row's other clock, if this one may lack a date of its own."""
        self._source, options = source, source.options
        self._parts: TimeColumns = find_time_columns(source, name, first._parts if first else None)
        self.columns = self._parts.date + self._parts.clock
        self.borrows_date = bool(
            first and self._parts.date and self._parts.date == first._parts.date
        )
        self._other = first
        if first:
            first._other = self

        pattern = options["time_format"] or ""
        self._adds_colons = bool(self._parts.digits) and not re.search("%[HI]", pattern)
        clock = self._parts.clock[0]
        self._half = find_half_column(source.head, clock, self._joined(source.head), bool(first))
        if self._adds_colons and "%" in pattern:
            pattern += " %I:%M:%S %p" if self._half else " %H:%M:%S"
        zone = "UTC" if {"utc", "gmt"} & set(words_of(name)) else options["timezone"]
        self._zones = None if zone else find_zone_column(source.head, clock)
        self._reader = TimeReader(pattern or None, zone, self._all_cells)

    def __str__(self) -> str:
        names = " and ".join(f"'{name}'" for name in (*self.columns, self._half) if name)
        if not (self._adds_colons and len(self._parts.clock) == 1):
            return names
        return f"{names} (as {('hours', 'hhmm', 'hhmmss')[min((self._parts.digits - 1) // 2, 2)]})"

    def __call__(self, chunk: Table, ledger: Ledger) -> Times:
        """Read a chunk's times."""
        return self._reader(self._cells(chunk), ledger, chunk[self._zones] if self._zones else None)

    def after(self, start: Ints, chunk: Table) -> Ints:
        """Read when rows end. A clock with no date of its own may have passed midnight."""
        end = self(chunk, Ledger()).not_before(start)
        return end + MICROSECONDS_PER_DAY * (self.borrows_date & (end < start) & (end != NO_TIME))

    def _all_cells(self) -> Iterator[pd.Series]:
        yield from self._source.cells(self._cells)
        if self._other:
            # A start and an end are written alike, so either can tell day from month.
            yield from self._source.cells(self._other._cells)

    def _cells(self, chunk: Table) -> pd.Series:
        """Return the times as one column, with any AM or PM."""
        cells = self._joined(chunk)
        if not self._half:
            return cells
        text, half = as_text(cells), as_text(chunk[self._half])
        lacks_half = pc.match_substring_regex(text, r"[ T](0?[1-9]|1[0-2])[:.][\d:.]+$")
        text = pc.if_else(lacks_half, _join([text, half], " "), text)
        return pd.Series(pd.arrays.ArrowExtensionArray(text), cells.index, name=cells.name)

    def _joined(self, chunk: Table) -> pd.Series:
        if not self._parts.date:
            return chunk[self.columns[0]]
        date = [time_text(chunk[name]) for name in self._parts.date]
        clock = [time_text(chunk[name]) for name in self._parts.clock]
        time_of_day = (
            _with_colons(clock, self._parts.digits) if self._adds_colons else _join(clock, ":")
        )
        text = _join([_join(date, "-"), time_of_day], " ")
        for part in date + clock:
            text = pc.if_else(is_missing(part), "", text)
        cells = pd.arrays.ArrowExtensionArray(text)
        return pd.Series(cells, chunk.rows.index, name=" ".join(self.columns))


def _join(parts: list[pa.ChunkedArray], separator: str) -> pa.ChunkedArray:
    return pc.binary_join_element_wise(*parts, separator)


def _with_colons(clock: list[pa.ChunkedArray], digits: int) -> pa.ChunkedArray:
    """Write 830, or 8 and 30, as 08:30:00."""
    padded = [pc.utf8_lpad(part, digits + digits % 2, "0") for part in clock]
    six_digits = pc.utf8_rpad(_join(padded, ""), 6, "0")
    return pc.replace_substring_regex(six_digits, r"^(\d\d)(\d\d)(\d\d)$", r"\1:\2:\3")


def find_stay_clocks(source: Source) -> tuple[Clock, Clock | None]:
    """Return when each visit begins, and when it ends if the table says."""
    head, options = source.head, source.options
    name = find_plain_time(head, options) or find_moment(head, "time", _STAY_BEGINS)
    name = name or find_date_as_time(head, options) or head.require("time", usual=["start"])
    arrival = Clock(source, name)
    if head.is_none(options["departure"]):
        return arrival, None
    leaving = head.find("departure", options["departure"])
    leaving = leaving or find_moment(head.without(*arrival.columns), "departure", _STAY_ENDS)
    return arrival, Clock(source, leaving, arrival) if leaving else None


def find_trip_clocks(source: Source) -> tuple[Clock | None, Clock | None]:
    """Return when each trip leaves and when it arrives, as far as the table says."""
    head, options = source.head, source.options
    if head.is_none(options["time"]):
        refuse(options, "departure date time_format", "`time` is none")
        return None, None
    leaving, arriving = _trip_time_names(head, options)
    if not (leaving or arriving):
        refuse(options, "date time_format", "no column looks like the `time`")
    if leaving and arriving and (date := head.find("date", options["date"])):
        words = set(words_of(date))
        if len(words & set(words_of(arriving))) > len(words & set(words_of(leaving))):
            # The date is the arrival's, so the departure borrows it.
            arrival = Clock(source, arriving)
            return Clock(source, leaving, arrival), arrival
    departure = Clock(source, leaving) if leaving else None
    return departure, Clock(source, arriving, departure) if arriving else None


def _trip_time_names(head: Table, options: Reading) -> tuple[str | None, str | None]:
    leaving = None
    if not head.is_none(options["departure"]):
        leaving = head.find("departure", options["departure"])
        leaving = leaving or find_moment(head, "departure", LEAVING_WORDS)
    if options["time"] is not None:
        arriving: str | None = head.resolve("time", options["time"])
        # Whoever names the departure as the time wants to go by it alone.
        return None if leaving == arriving else leaving, arriving
    arriving = find_moment(head, "time", ARRIVING_WORDS)
    if not (leaving or arriving):
        return None, find_plain_time(head, options) or find_date_as_time(head, options)
    if not leaving and options["departure"] is None:
        return find_plain_time(head, options), arriving
    return leaving, arriving
