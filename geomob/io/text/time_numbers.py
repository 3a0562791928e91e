"""Times that are bare numbers: counted from 1970, or dates written without separators."""

from collections.abc import Callable, Iterable
from itertools import chain

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from geomob.compiled import Floats, Ints
from geomob.errors import InputError
from geomob.io.text.dates import Dates
from geomob.io.text.values import as_text, decimal_mark, describe_cell, is_missing, to_numbers
from geomob.records.table import NO_TIME

UNITS = {"s": 1e6, "ms": 1e3, "us": 1.0, "ns": 1e-3, "excel": 864e8}

_EXCEL_1970 = 25_569
_EPOCH_SECONDS = (1e8, 2.2e9)  # 1973 to 2039, within which the size of a number tells its unit
# Nine digits would be before 2001, and are as likely Apple's count from 2001, or a stopwatch's.
_EPOCH_DIGITS = (10, 13, 16, 19)
_EPOCH_UNITS = ("seconds", "milliseconds", "microseconds", "nanoseconds")
_DATE_DIGITS = (8, 10, 12, 14, 17)
_YEAR_LAST = ("dayfirst", "monthfirst")
_DATES = {
    "yearfirst": r"((?:19|20)\d\d)(\d\d)(\d\d)",
    "dayfirst": r"(\d\d)(\d\d)((?:19|20)\d\d)",
    "monthfirst": r"(\d\d)(\d\d)((?:19|20)\d\d)",
    "short year": r"([0-3]\d)(\d\d)(\d\d)",
}


def style_of(whole: Callable[[], Iterable[pd.Series]], order: str | None) -> str | None:
    """Say whether a column counts from the "epoch", spells "digits", or is no numbers at all.

    The first cells choose, so one bad cell is named and never changes how the rest are read.
    """
    column = next(filter(len, map(_filled, whole())), None)
    if column is None or not _are_numbers(as_text(column.head(1))):
        return None
    if order is not None:
        return "digits"
    first = column.head(1000)
    digits = len(f"{np.median(_numbers(first)):.0f}")
    are_dates = digits in _DATE_DIGITS and np.mean(from_digits(first, "yearfirst") != NO_TIME) > 0.5
    are_epoch = digits in _EPOCH_DIGITS and np.mean(since_1970(first)[0] != NO_TIME) > 0.5
    rivals = {10: ("short year", *_YEAR_LAST), 12: ("short year",), 13: _YEAR_LAST}.get(digits, ())
    has_rival = any(
        all((from_digits(_filled(own), rival) != NO_TIME).all() for own in chain([first], whole()))
        for rival in rivals
    )
    if has_rival or not (are_dates or are_epoch):
        orders = [own for own in _YEAR_LAST if (from_digits(first, own) != NO_TIME).all()]
        spelt = " or ".join(orders) or "a pattern such as '%y%m%d%H%M%S'"
        raise InputError(
            f"{describe_cell(column, 0)}, which does not show how it is to be read. Give a "
            f"`time_format`: {spelt}, or a unit (s, ms, us, ns or excel)."
        )
    return "digits" if are_dates else "epoch"


def refuse_rounded(column: pd.Series, text: pa.ChunkedArray) -> None:
    """Refuse times that a spreadsheet has cut to a few digits. A rare round one may be exact."""
    first = text[:1000]
    is_short = pc.match_substring_regex(first, r"^\d([.,]\d{1,5})?[eE]\+?(0?9|1\d)$")
    if (pc.mean(is_short).as_py() or 0) > 0.5:
        raise InputError(
            f"{describe_cell(column, pc.index(is_short, True).as_py())}, a time that was rounded "
            "and has lost digits. Export the times again from their source, as text."
        )


def _filled(column: pd.Series) -> pd.Series:
    return column[~is_missing(as_text(column)).to_numpy()]


def _are_numbers(text: pa.ChunkedArray) -> bool:
    is_number = pc.match_substring_regex(text, r"^-?[\d., ']+([eE]\+?\d+)?$")
    is_date = pc.match_substring_regex(text, r"^\d+[. ] ?\d\d?[. ]|^\d{8} \d")
    return bool(pc.all(pc.and_not(is_number, is_date)).as_py())


def from_digits(column: pd.Series, order: str) -> Ints:
    """Read dates such as 20240310, with as much of hhmmss and its fraction as they have."""
    text = pc.replace_substring_regex(as_text(column), r"\.0+$", "")
    widths = pc.utf8_length(text).to_numpy()
    if order in _YEAR_LAST:
        # A spreadsheet drops the first day's leading zero.
        padded = pc.binary_join_element_wise("0", text, "")
        text = pc.if_else(np.isin(widths + 1, _DATE_DIGITS), padded, text)
        widths = pc.utf8_length(text).to_numpy()
    is_short = order == "short year"
    spelt = pc.replace_substring_regex(
        pc.utf8_rpad(text, 18 - 2 * is_short, "0"),
        rf"^{_DATES[order]}(\d\d)(\d\d)(\d\d)\.?(\d+)$",
        r"\1-\2-\3 \4:\5:\6.\7",
    )
    times = Dates(spelt).read("yearfirst" if is_short else order)
    is_whole = np.isin(widths + 2 * is_short, _DATE_DIGITS) | (widths > 15)
    return np.where(is_whole, times, NO_TIME)


def since_1970(column: pd.Series) -> tuple[Ints, dict[str, int]]:
    """Read seconds to nanoseconds since 1970, and count the cells in each unit."""
    numbers, (least, most) = _numbers(column), _EPOCH_SECONDS
    fits = [(numbers >= least * 1000**n) & (numbers < most * 1000**n) for n in range(4)]
    counts = {unit: int(own.sum()) for unit, own in zip(_EPOCH_UNITS, fits, strict=True)}
    return _whole(numbers * np.select(fits, [1e6, 1e3, 1, 1e-3], np.nan)), counts


def in_unit(column: pd.Series, unit: str) -> Ints:
    """Read numbers in one of the ``UNITS``."""
    if unit == "excel":
        return _whole(np.round((_numbers(column) - _EXCEL_1970) * 864e5) * 1000)
    return _whole(_numbers(column) * UNITS[unit])


def _numbers(column: pd.Series) -> Floats:
    return to_numbers(column, decimal_mark(column) or ".")


def _whole(microseconds: Floats) -> Ints:
    known = np.abs(microseconds) < 2.5e17
    return np.where(known, np.rint(np.where(known, microseconds, 0)).astype(np.int64), NO_TIME)
