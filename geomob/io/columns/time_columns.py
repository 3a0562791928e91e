"""Find the columns that say when: one, or a date and a clock that stand apart."""

import re
from collections.abc import Collection
from typing import NamedTuple

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from geomob.errors import InputError
from geomob.io.columns.end_names import stems, words_of
from geomob.io.options import Reading
from geomob.io.sources.opening import Source
from geomob.io.table import Table, plain_name
from geomob.io.text.values import as_text, matches, mostly_match
from geomob.options import Column
from geomob.records.column_names import TIME_NAMES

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
_ZONE_NAMES = ("timezone", "tz", "tz_name", "tzid", "timezone_name", "timezone_id")
_HALF_NAME = "ampm|meridiem|meridian"
_CLOCK = r"^\d\d?[:.]\d\d([:.]\d\d([.,]\d+)?)? ?([AaPp][Mm])?$"
_DATE = r"\d[-/.] ?\d\d?[-/.] ?\d|\d[- ][A-Za-z]{3,9}[- ]\d|\d:\d\d"
_NUMBER = r"^\d{1,6}$"
_MIDNIGHT = r"[ T]00:00(:00(\.0+)?)?(Z|\+00:?00)?$"


class TimeColumns(NamedTuple):
    """The columns that together give one time. With no ``date``, the one ``clock`` has it all."""

    date: tuple[str, ...]
    clock: tuple[str, ...]
    digits: int = 0  # the width of a clock such as 8, 0830 or 83000, if it has no separators


def time_text(column: pd.Series) -> pa.ChunkedArray:
    """Return cells as text, with whole numbers plain and no clock on a date."""
    return pc.replace_substring_regex(as_text(column), rf"{_MIDNIGHT}|^(\d+)\.0$", r"\4")


def _mostly(column: pd.Series, pattern: str) -> bool:
    return mostly_match(time_text(column.head(1000)), pattern)


def _holds_clocks(column: pd.Series) -> bool:
    return column.dtype.kind != "f" and _mostly(column, _CLOCK)


def _holds_only_dates(column: pd.Series) -> bool:
    return _mostly(column, r"^\d{8}$|^[^:T]*\d[-/. ]\w+[-/. ,]+\d+$") and not _mostly(column, ":")


def holds_times(column: pd.Series) -> bool:
    """Say whether a column's cells are dates or clock times."""
    return column.dtype.kind == "M" or (column.dtype.kind not in "iufbm" and _mostly(column, _DATE))


def find_moment(head: Table, option: str, words: Collection[str]) -> str | None:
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
            return head.find(option, usual=found)
    return None


def find_plain_time(head: Table, options: Reading) -> str | None:
    """Return the user's choice, or else a column whose name says only that it is the time."""
    others = head.without(head.find("date", options["date"]))
    if options["time"] is not None:
        return head.resolve("time", options["time"])
    name = others.find("time", usual=TIME_NAMES)
    return name or (others.find("time", usual=_HOUR_NAMES) if options["date"] else None)


def find_date_as_time(head: Table, options: Reading) -> str | None:
    """Return the last resort for a time: a name that ends like one, a date, or a lone hour."""
    alike = [
        name
        for name in head
        if re.search("(time|timestamp)(utc|local|ms)?$", plain_name(name))
        and (holds_times(head[name]) or _mostly(head[name], r"^\d{9,}"))
    ]
    found = head.find("time", usual=alike) or head.find("date", options["date"], ["date"])
    if found or not head.named(["day"]):
        return found
    return head.find("time", usual=_HOUR_NAMES)


def find_time_columns(source: Source, name: str, start: TimeColumns | None) -> TimeColumns:
    """Give a clock its date, or a date its clock. An end may take the date of its ``start``."""
    head, options = source.head, source.options
    chosen_date = None if start else options["date"]
    is_number = _mostly(head[name], _NUMBER)
    if chosen_date is not None or is_number or _holds_clocks(head[name]):
        date = _date_for(head, name, chosen_date, start, is_needed=not is_number)
        _refuse_decimal_hours(head[name], options)
        return _apart(source, date, name) if date else TimeColumns((), (name,))
    is_date = name != head.find("time", options["time"]) and _holds_only_dates(head[name])
    clock = _clock_for(head, name) if is_date else None
    if not clock:
        return TimeColumns((), (name,))
    _refuse_decimal_hours(head[clock], options)
    return _apart(source, (name,), clock)


def find_zone_column(head: Table, clock: str) -> str | None:
    """Find the column that gives each row's time zone: the clock's own, or else the row's."""
    own = head.named(_renamed(clock, "(local)?(date)?time(stamp)?(local)?$", *_ZONE_NAMES))
    found = (name for name in own + head.named(_ZONE_NAMES) if _mostly(head[name], "."))
    return next(found, None)


def find_half_column(head: Table, clock: str, cells: pd.Series, is_second: bool) -> str | None:
    """Find the column of AM and PM that belongs to a clock, whose first ``cells`` are given."""
    texts = [name for name in head if head[name].dtype.kind not in "iufbmM"]
    halves = [name for name in texts if _mostly(head[name].head(50), r"(?i)^[ap]\.?m\.?$")]
    # A clock that passes 12, or has its own AM and PM, needs none.
    if not halves or matches(as_text(cells), r"(?i)[ T](1[3-9]|2\d):|[ap]\.?m").to_numpy().any():
        return None
    for name in sorted(halves, key=len, reverse=True):
        rest, is_named = re.subn(_HALF_NAME, "", plain_name(name))
        if is_named and rest in plain_name(clock) and (rest or not is_second):
            return name
    for name in halves:
        is_evening = matches(as_text(head[name]), "^[Pp]").to_numpy()
        if matches(as_text(cells), r"[ T]0?[1-9]:").to_numpy()[is_evening].any():
            raise InputError(
                f"'{name}' may say whether '{clock}' is before or after noon. If so, rename it "
                f"'{clock}_ampm'. If not, remove it."
            )
    return None


def _refuse_decimal_hours(clock: pd.Series, options: Reading) -> None:
    """Ask about 8.50 where all are quarters of an hour. Other decimals soon pass 59, and fail."""
    minutes = pc.extract_regex(time_text(clock), r"^\d\d?\.(?P<mm>\d\d)$").drop_null()
    used = set(pc.struct_field(minutes, "mm").unique().to_pylist()) - {"00"}
    if used and used <= {"25", "50"} and "%M" not in (options["time_format"] or ""):
        raise InputError(
            f"'{clock.name}' may hold decimal hours. If so, convert it to clock times. If 8.50 is "
            "ten to nine, give a `time_format` for the date and it, such as '%Y-%m-%d %H.%M'."
        )


def _apart(source: Source, date: tuple[str, ...], clock: str) -> TimeColumns:
    """Describe a date and a clock. A bare hour takes any columns of minutes and seconds."""
    digits = _digits(source, clock)
    if digits in (1, 2) and (minute := source.head.named(["minute", "min"])):
        second = source.head.named(["second", "sec"])
        return TimeColumns(date, (clock, minute[0], *second[:1]), digits)
    return TimeColumns(date, (clock,), digits)


def _renamed(name: str, old: str, *new: str) -> list[str]:
    """Return what a column's companion would be called, as 'startdate' for 'start_time'."""
    plain = plain_name(name)
    return [re.sub(old, word, plain) for word in new if re.search(old, plain)]


def _date_for(
    head: Table, clock: str, chosen: Column | None, start: TimeColumns | None, is_needed: bool
) -> tuple[str, ...]:
    own = head.named(_renamed(clock, "time|hour", "date"))
    if chosen is None and own and plain_name(own[0]) != "date":
        return (own[0],)
    if start and start.date:
        return start.date
    parts = [head.named([part]) for part in ("year", "month", "day")]
    if chosen is None and all(parts) and not head.named(["date"]):
        return tuple(part[0] for part in parts)
    usual = ["date"] if head.named(["date"]) else ["day"]
    found = (head.require if is_needed else head.find)("date", chosen, usual)
    return (found,) if found and found != clock else ()


def _clock_for(head: Table, date: str) -> str | None:
    own = _renamed(date, "date", "time", "hour")
    clock = head.find("time", usual=own) or head.find("time", usual=_HOUR_NAMES)
    if clock and clock != date:
        return clock
    for other in head:
        if _mostly(head[other], r"^\d\d?:\d\d(:\d\d)?( ?[AaPp][Mm])?$"):
            raise InputError(
                f"'{date}' has no time of day, and '{other}' looks like one. Give the one to "
                "use as `time`."
            )
    return None


def _digits(source: Source, clock: str) -> int:
    if not _mostly(source.head[clock], _NUMBER):
        return 0
    widest = 0
    for cells in source.cells(lambda chunk: chunk[clock]):
        text = time_text(cells)
        lengths = pc.utf8_length(text.filter(pc.ascii_is_decimal(text)))
        widest = max(widest, pc.max(lengths).as_py() or 0)
        if widest > 4:
            break
    return widest
