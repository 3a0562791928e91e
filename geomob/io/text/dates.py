"""Read dates and clock times as people spell them, without guessing the order of day and month."""

import re
from collections import defaultdict
from datetime import datetime
from functools import cache
from itertools import product
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from geomob.compiled import Flags, Ints
from geomob.records.table import NO_TIME

ORDERS = ("dayfirst", "monthfirst", "yearfirst")

_MONTHS = pa.array(
    ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
)
_GO_ZONE = r" (?:[a-z]{3,5}|[-+]\d{2,4})(?: m=[-+][\d.]+)?"
_REWRITES = [
    (r"[\s\x{a0}\x{202f}]+", " "),
    # Beside an offset, the zone's name adds nothing. JavaScript, Java and Go all write one.
    (
        r"(:\d\d(?:[.,]\d+)? ?(?:z|(?:utc|gmt)? ?[-+]\d\d:?\d\d))(?: ?[(\[].*[)\]]|"
        + _GO_ZONE
        + ")$",
        r"\1",
    ),
    (r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? ", ""),
    (r"^([a-z]{3,9}) (\d\d?) (\d\d:.*) (\d{4})$", r"\4-\1-\2 \3"),  # Apr 03 18:00:09 +0000 2012
    (r"^([a-z]{3,9})\.? (\d\d?)(?:st|nd|rd|th)?,? (\d{4})", r"\3-\1-\2"),
    (r"^(\d{4})(\d\d)(\d\d)([t _]|$)", r"\1-\2-\3\4"),
    (r"([t _])(\d\d)(\d\d)(\d\d)(z|[-+.]|$)", r"\1\2:\3:\4\5"),
]
_DATE = (
    r"^(?P<a>\d{4}|\d\d?)[-/. ] ?(?P<b>\d\d?|[a-z]{3,9})[-/. ] ?(?P<c>\d{4}|\d\d?)\.?"
    r"(?:(?:[t_:]|,? (?:at )?)(?P<hour>\d\d?)[:.](?P<minute>\d\d)"
    r"(?:[:.](?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?(?: ?(?P<half>[ap])\.?m\.?)?"
    r" ?(?P<zone>(?:z|utc|gmt)?(?: ?(?P<sign>[-+])(?P<east>\d\d?):?(?P<east_minutes>\d\d)?)?))?$"
)

_NAMED = re.compile(r":\d\d(?:\.\d+)?(?: [AP]M)? (?!UTC|GMT)([A-Z]{3,5}|\w+/[\w/-]+)( \d{4})?$")


class Dates:
    """Text taken apart into fields, which can then be read in any order."""

    def __init__(self, text: pa.ChunkedArray) -> None:
        text = pc.utf8_lower(text)
        fields = pc.extract_regex(text, _DATE)
        if fields.null_count > text.null_count:
            for pattern, replacement in _REWRITES:
                text = pc.replace_substring_regex(text, pattern, replacement)
            fields = pc.extract_regex(text, _DATE)
        self._fields = fields
        self._a, self._c = self._number("a"), self._number("c")
        named = pc.index_in(pc.utf8_slice_codeunits(self._text("b"), 0, 3), _MONTHS)
        self._named_month = pc.is_valid(named).to_numpy()
        self._b = np.where(
            self._named_month, pc.fill_null(named, 0).to_numpy() + 1, self._number("b")
        )
        self._parsed = pc.is_valid(fields).to_numpy()
        self.count = int(self._parsed.sum())
        self.has_zone: Flags = pc.not_equal(self._text("zone"), "").to_numpy()
        self.needs_order = bool((self._parsed & (self._a < 1000)).any())
        self._microseconds, self._is_clock = self._read_clock()

    def _text(self, name: str) -> pa.ChunkedArray:
        return pc.fill_null(pc.struct_field(self._fields, name), "")

    def _number(self, name: str) -> Ints:
        text = self._text(name)
        return pc.if_else(pc.ascii_is_decimal(text), text, "0").cast(pa.int64()).to_numpy()

    def _read_clock(self) -> tuple[Ints, Flags]:
        hour, minute, second = (self._number(name) for name in ("hour", "minute", "second"))
        morning, evening = (pc.equal(self._text("half"), half).to_numpy() for half in "ap")
        is_next_midnight = (hour == 24) & (minute == 0) & (second == 0)
        valid = np.where(morning | evening, hour < 13, (hour < 24) | is_next_midnight)
        valid &= (minute < 60) & (second < 61)
        hour = np.where(morning | evening, hour % 12 + 12 * evening, hour)
        east = self._number("east") * 60 + self._number("east_minutes")
        east = np.where(pc.equal(self._text("sign"), "-").to_numpy(), -east, east)
        digits = pc.utf8_rpad(pc.utf8_slice_codeunits(self._text("fraction"), 0, 6), 6, "0")
        seconds = (hour * 60 + minute - east) * 60 + second
        return seconds * 10**6 + digits.cast(pa.int64()).to_numpy(), valid

    def read(self, order: str) -> Ints:
        """Return microseconds since 1970, or NO_TIME. A leading full year overrules the order."""
        a, b, c = self._a, self._b, self._c
        by_order = {"dayfirst": (c, b, a), "monthfirst": (c, a, b), "yearfirst": (a, b, c)}
        year, month, day = np.where(a >= 1000, (a, b, c), by_order[order])
        year = np.where(year < 100, year + np.where(year < 70, 2000, 1900), year)
        months = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
        days = months.astype("datetime64[D]") + (day - 1)
        valid = self._parsed & self._is_clock & (month >= 1) & (month <= 12)
        valid &= (days.astype("datetime64[M]") == months) & ~(
            self._named_month & (a < 1000) & (order == "monthfirst")
        )
        return np.where(
            valid, days.astype("datetime64[us]").view(np.int64) + self._microseconds, NO_TIME
        )


def zone_name_in(cell: str) -> str | None:
    """Return the name that a time gives in place of an offset: CET, say, or Europe/Rome."""
    return found[1] if (found := _NAMED.search(cell)) else None


def with_offsets(text: pa.ChunkedArray, zone: ZoneInfo) -> pa.ChunkedArray:
    """Replace a zone's own abbreviations by their offsets, and drop its full name.

    A name such as CET or EDT means a time zone only in its region.
    """
    if zone.key == "UTC":
        return text
    for name, offset in (_offsets(zone) | {zone.key: ""}).items():
        if pc.any(pc.match_substring(text, f" {name}")).as_py():
            # After an offset, as Go writes it, the name stays.
            after_clock = rf"(^|[^-+\d])(\d\d?:[\d:.]+(?: [AP]M)?) {re.escape(name)}\b"
            text = pc.replace_substring_regex(text, after_clock, rf"\1\2{offset}")
    return text


@cache
def _offsets(zone: ZoneInfo) -> dict[str, str]:
    """Return the abbreviations that have always meant one offset there."""
    meanings = defaultdict(set)
    for year, month in product(range(1970, 2038), (1, 7)):
        moment = datetime(year, month, 15, tzinfo=zone)
        meanings[f"{moment:%Z}"].add(f" {moment:%z}")
    return {name: min(own) for name, own in meanings.items() if name.isalpha() and len(own) == 1}
