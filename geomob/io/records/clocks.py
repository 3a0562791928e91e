"""Find the columns that say when: one, or a date and a clock that stand apart."""

import re
from collections.abc import Collection, Iterable
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from geomob.errors import InputError
from geomob.io.records.end_names import stems, words_of
from geomob.io.sources.opening import Source
from geomob.io.sources.options import Reading
from geomob.io.text.tables import Column, columns_named, find_column, plain_name, require_column
from geomob.io.text.times import TimeReader, Times
from geomob.io.text.values import as_text, is_missing
from geomob.records.ledger import Ledger

TIME_NAMES = (
    "time", "timestamp", "datetime", "ts", "epoch", "utc_time", "utc_timestamp", "local_time",
    "unix_time", "checkin_time", "created_at", "tracked_at", "recorded_at",
)  # fmt: skip

_HOUR_NAMES = ("hour", "hr", "hh", "hour_of_day", "time_of_day", "clock", "hhmm", "hhmmss")
# What is left of a name without its 'start' or 'end', likeliest first.
_MOMENT_STEMS = (
    "(date)?time|timestamp|ts|at",
    ".*(datetime|timestamp)",
    "(trip)?((date)?time|timestamp|at)(local|utc|ms)?",
    "",
    "date",
    "hour",
)
_CLOCK = r"^\d\d?[:.]\d\d([:.]\d\d([.,]\d+)?)? ?([AaPp][Mm])?$"
_DATE = r"\d[-/.] ?\d\d?[-/.] ?\d|\d[- ][A-Za-z]{3,9}[- ]\d|\d:\d\d"
_MIDNIGHT = r"[ T]00:00(:00(\.0+)?)?(Z|\+00:?00)?$"


def _text(column: pd.Series) -> pa.ChunkedArray:
    """Return cells as text, with whole numbers plain and no clock on a date."""
    return pc.replace_substring_regex(as_text(column), rf"{_MIDNIGHT}|^(\d+)\.0$", r"\4")


def _mostly(column: pd.Series, pattern: str) -> bool:
    text = _text(column.head(1000))
    matches = pc.match_substring_regex(text.filter(pc.invert(is_missing(text))), pattern)
    return bool(len(matches)) and np.mean(matches.to_numpy()) > 0.5


def _holds_clocks(column: pd.Series) -> bool:
    return column.dtype.kind != "f" and _mostly(column, _CLOCK)


def _holds_only_dates(column: pd.Series) -> bool:
    return _mostly(column, r"^\d{8}$|^[^:T]*\d[-/. ]\w+[-/. ,]+\d+$") and not _mostly(column, ":")


def holds_times(column: pd.Series) -> bool:
    """Say whether a column's cells are dates or clock times."""
    return column.dtype.kind == "M" or (column.dtype.kind not in "iufbm" and _mostly(column, _DATE))


def find_moment(head: pd.DataFrame, option: str, words: Collection[str]) -> str | None:
    """Find a time that is named with one of these words, such as 'tpep_pickup_datetime'."""
    named = {
        name: stems(name, [word for word in words if len(word) > 2 or word in words_of(name)])
        for name in head
    }
    for pattern in _MOMENT_STEMS:
        found = [
            name
            for name, own in named.items()
            if any(re.fullmatch(pattern, stem) for stem in own)
            and (pattern or holds_times(head[name]))
        ]
        if found:
            return find_column(head, None, option, found)
    return None


class Clock:
    """Reads the times in a column, with the date or the clock that belongs to it."""

    def __init__(
        self, source: Source, options: Reading, name: str, start: "Clock | None" = None
    ) -> None:
        """``start`` is the clock of the same row's beginning, if this one is its end."""
        self._source, self._start, self._format = source, start, options.time_format
        self.date: tuple[str, ...] = ()
        self.clock: tuple[str, ...] = (name,)
        head = source.head
        date = None if start else options.date
        is_number = _mostly(head[name], r"^\d{1,6}$")
        if date is not None or _holds_clocks(head[name]) or is_number:
            self.date = self._find_date(name, date, is_needed=not is_number)
        elif name != find_column(head, options.time, "time", []) and _holds_only_dates(head[name]):
            self._find_clock(name)
        if self.date and self._digits in (1, 2):
            self.clock += (*columns_named(head, ["minute", "min"])[:1],)
            self.clock += (*columns_named(head, ["second", "sec"])[: len(self.clock) - 1],)
        if self.date and self._digits and "%" in (self._format or ""):
            self._format = f"{self._format} %H:%M:%S" if not self._is_patterned else self._format
        self._companions = [self]
        if start:
            start._companions.append(self)
        is_utc = {"utc", "gmt"} & set(words_of(name))
        self._reader = TimeReader(
            self._format, "UTC" if is_utc else options.timezone, self._all_cells
        )

    def __str__(self) -> str:
        return " and ".join(f"'{name}'" for name in self.columns)

    @property
    def columns(self) -> tuple[str, ...]:
        """The names of all the columns that are read."""
        return self.date + self.clock

    def __call__(self, chunk: pd.DataFrame, ledger: Ledger) -> Times:
        """Read a chunk's times."""
        return self._reader(self._cells(chunk), ledger)

    @property
    def borrows_date(self) -> bool:
        """Whether this is only the clock at which something ends, on the day that it began."""
        return bool(self._start and self.date and self.date == self._start.date)

    @property
    def _is_patterned(self) -> bool:
        return bool(re.search("%[HI]", self._format or ""))

    def _all_cells(self) -> Iterable[pd.Series]:
        # A start and an end are written alike, so either can tell day from month.
        clocks = self._start._companions if self._start else self._companions
        for clock in sorted(clocks, key=lambda own: own is not self):
            yield from self._source.cells(clock._cells)

    def _sibling(self, name: str, old: str, *new: str) -> list[str]:
        plain = plain_name(name)
        return [re.sub(old, word, plain) for word in new if re.search(old, plain)]

    def _find_date(self, name: str, chosen: Column | None, is_needed: bool) -> tuple[str, ...]:
        head = self._source.head
        own = columns_named(head, self._sibling(name, "time|hour", "date"))
        if chosen is None and own and plain_name(own[0]) != "date":
            return (own[0],)
        if self._start and self._start.date:
            return self._start.date
        parts = [columns_named(head, [part]) for part in ("year", "month", "day")]
        if chosen is None and all(parts) and not columns_named(head, ["date"]):
            return tuple(part[0] for part in parts)
        usual = ["date"] if columns_named(head, ["date"]) else ["day"]
        found = (require_column if is_needed else find_column)(head, chosen, "date", usual)
        return (found,) if found and found != name else ()

    def _find_clock(self, name: str) -> None:
        head = self._source.head
        own = self._sibling(name, "date", "time", "hour")
        clock = find_column(head, None, "time", own) or find_column(head, None, "time", _HOUR_NAMES)
        if clock and clock != name:
            self.date, self.clock = (name,), (clock,)
            return
        for other in head:
            if _mostly(head[other], r"^\d\d?:\d\d(:\d\d)?( ?[AaPp][Mm])?$"):
                raise InputError(
                    f"'{name}' has no time of day, and '{other}' looks like one. Give the one to "
                    "use as `time`."
                )

    @cached_property
    def _digits(self) -> int:
        """The width of a clock such as 8, 0830 or 83000, or 0 if it has separators."""
        if not _mostly(self._source.head[self.clock[0]], r"^\d{1,6}$"):
            return 0
        widest = 0
        for cells in self._source.cells(lambda chunk: chunk[self.clock[0]]):
            text = _text(cells)
            lengths = pc.utf8_length(text.filter(pc.ascii_is_decimal(text)))
            widest = max(widest, pc.max(lengths).as_py() or 0)
            if widest > 4:
                break
        return widest

    def _cells(self, chunk: pd.DataFrame) -> pd.Series:
        if not self.date:
            return chunk[self.clock[0]]
        parts = [_text(chunk[name]) for name in self.columns]
        date, clock = parts[: len(self.date)], parts[len(self.date) :]
        if self._digits and not self._is_patterned:
            width = self._digits + self._digits % 2
            padded = [pc.utf8_lpad(part, width, "0") for part in clock]
            digits = pc.utf8_rpad(pc.binary_join_element_wise(*padded, ""), 6, "0")
            clock = [pc.replace_substring_regex(digits, r"^(\d\d)(\d\d)(\d\d)$", r"\1:\2:\3")]
        joined = pc.binary_join_element_wise(
            pc.binary_join_element_wise(*date, "-"), pc.binary_join_element_wise(*clock, ":"), " "
        )
        for part in parts:
            joined = pc.if_else(is_missing(part), "", joined)
        name = " ".join(self.columns)
        cells = pd.Series(pd.arrays.ArrowExtensionArray(joined), chunk.index, name=name)
        cells.attrs = chunk.attrs
        return cells


def find_plain_time(head: pd.DataFrame, options: Reading) -> str | None:
    """Return the user's choice, or else a column whose name says only that it is the time."""
    others = head.drop(columns=find_column(head, options.date, "date", []) or [])
    name = find_column(
        head if options.time is not None else others, options.time, "time", TIME_NAMES
    )
    return name or (find_column(others, None, "time", _HOUR_NAMES) if options.date else None)


def find_date_as_time(head: pd.DataFrame, options: Reading) -> str | None:
    """Return the last resort for a time: a name that ends like one, a date, or a lone hour."""
    alike = [
        name
        for name in head
        if re.search("(time|timestamp)(utc|local|ms)?$", plain_name(name))
        and (holds_times(head[name]) or _mostly(head[name], r"^\d{9,}"))
    ]
    found = find_column(head, None, "time", alike) or find_column(
        head, options.date, "date", ["date"]
    )
    if found or not columns_named(head, ["day"]):
        return found
    return find_column(head, None, "time", _HOUR_NAMES)
