"""Read a column of times of any type into UTC."""

import re
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from geomob.compiled import Flags, Floats, Ints
from geomob.errors import InputError, listing
from geomob.io.dates import ORDERS, Dates
from geomob.io.values import as_text, decimal_mark, describe_cell, is_missing, to_numbers
from geomob.records.calendar import time_zone
from geomob.records.ledger import Ledger
from geomob.records.table import NO_TIME, microseconds_of

_UNITS = {"s": 1e6, "ms": 1e3, "us": 1.0, "ns": 1e-3, "excel": 864e8}
_EXCEL_1970 = 25_569
_COMPACT = {8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}


class TimeReader:
    """Reads chunks of one column. ``whole`` yields them all, to tell day from month."""

    def __init__(
        self,
        time_format: str | None,
        timezone: str | None,
        whole: Callable[[], Iterable[pd.Series]],
    ) -> None:
        if time_format and "%" not in time_format and time_format not in (*_UNITS, *ORDERS):
            raise InputError(
                f"`time_format` must be like '%d/%m/%Y %H:%M', or one of "
                f"{listing([*ORDERS, *_UNITS])}."
            )
        if "%" in (time_format or "") and not re.search("%[YyGcx]", time_format or ""):
            raise InputError(
                "`time_format` must include the year. Name the `date` if it has its own column."
            )
        self._format, self._zone, self._whole = time_format, time_zone(timezone), whole

    def __call__(self, column: pd.Series, ledger: Ledger) -> Ints:
        """Return microseconds since 1970 in UTC, or NO_TIME where a cell is blank."""
        times, has_zone = self._as_written(column, ledger)
        local = (times != NO_TIME) & ~np.asarray(has_zone)
        ledger.count(
            f"Took {{rows}} with no time zone as {self._zone} (see `timezone`).", local.sum()
        )
        if local.any() and self._zone.key != "UTC":
            times = times.copy()
            times[local] = self._localized(times[local], ledger)
        return times

    def _localized(self, times: Ints, ledger: Ledger) -> Ints:
        clock = pd.DatetimeIndex(times.view("datetime64[us]"))
        unsure = clock.tz_localize(self._zone, ambiguous="NaT", nonexistent="NaT").isna()
        ledger.count(
            "Took {rows} in an hour that the clocks repeat or skip as before the change.",
            unsure.sum(),
        )
        summer = np.ones(len(clock), np.bool_)
        return clock.tz_localize(
            self._zone, ambiguous=summer, nonexistent=pd.Timedelta(hours=1)
        ).asi8

    def _as_written(self, column: pd.Series, ledger: Ledger) -> tuple[Ints, Flags | bool]:
        if pd.api.types.is_datetime64_any_dtype(column):
            return microseconds_of(column), column.dt.tz is not None
        text = as_text(column)
        blank = is_missing(text).to_numpy()
        text = pc.if_else(blank, None, text)
        has_zone: Flags | bool
        if self._format and "%" in self._format:
            times, has_zone = self._by_pattern(text, self._format)
        elif self._format in _UNITS or _are_numbers(text.slice(blank.argmin(), 1)):
            times, has_zone = self._from_numbers(column, ledger)
        else:
            times, has_zone = self._from_dates(text, ledger)
        unread = (times == NO_TIME) & ~blank
        if unread.any():
            raise InputError(
                f"{describe_cell(column, unread.argmax())}, which is no date, or is not in the "
                f"order of the others. Mend it, choose another `time`, or give a `time_format` "
                f"such as '%d/%m/%Y %H:%M', 's' or 'excel'."
            )
        return times, has_zone

    def _by_pattern(self, text: Any, pattern: str) -> tuple[Ints, bool]:
        try:
            times = pd.to_datetime(text.to_pandas(), format=pattern, errors="coerce", utc=True)
        except (ValueError, re.error) as error:
            raise InputError(f"`time_format` {pattern!r} cannot be used: {error}") from None
        return microseconds_of(times), "%z" in pattern.lower() or pattern.endswith("Z")

    def _from_numbers(self, column: pd.Series, ledger: Ledger) -> tuple[Ints, bool]:
        numbers = to_numbers(column, decimal_mark(column) or ".")
        if self._format == "excel":
            return _whole(np.round((numbers - _EXCEL_1970) * 864e5) * 1000), False
        if self._format in _UNITS:
            return _whole(numbers * _UNITS[self._format]), True
        first = numbers[np.isfinite(numbers).argmax()]
        digits = f"{first:.0f}"
        if len(digits) in _COMPACT and "1970" <= digits[:4] < "2100":
            as_digits = (
                pa.array(numbers, from_pandas=True).cast(pa.int64(), safe=False).cast(pa.string())
            )
            times = self._by_pattern(as_digits, _COMPACT[len(digits)])[0]
            if ((times == NO_TIME) == np.isnan(numbers)).all():
                ledger.count("Took {rows} as dates written without separators.", len(numbers))
                return times, False
        # From 1973 on, the size of an epoch time tells its unit.
        scale = np.select([numbers < 10.0**n for n in (8, 11, 14, 17)], [np.nan, 1e6, 1e3, 1], 1e-3)
        ledger.count("Took {rows} as time since 1970 in UTC.", np.isfinite(numbers).sum())
        return _whole(numbers * scale), True

    def _from_dates(self, text: Any, ledger: Ledger) -> tuple[Ints, Flags | bool]:
        for zone in (None, "UTC"):
            try:
                iso = text.cast(pa.timestamp("us", zone)).cast(pa.int64())
                return pc.fill_null(iso, NO_TIME).to_numpy(), zone is not None
            except pa.ArrowInvalid:
                continue
        dates = Dates(text)
        if not dates.needs_order:
            return dates.read("yearfirst"), dates.has_zone
        ledger.count(f"Took {{rows}} as dates with the {self._order[:-5]} first.", len(text))
        return dates.read(self._order), dates.has_zone

    @cached_property
    def _order(self) -> str:
        """Return the one order that fits the whole column."""
        if self._format in ORDERS:
            return self._format
        fitting, doubt = list(ORDERS), ""
        for column in self._whole():
            dates = Dates(as_text(column))
            readings = {order: dates.read(order) for order in fitting}
            read = {order: np.count_nonzero(times != NO_TIME) for order, times in readings.items()}
            fitting = [order for order in fitting if read[order] == max(read.values())]
            # Where no order fits all, reading by the best one finds the first misfit.
            if len(fitting) == 1 or max(read.values()) < dates.count:
                return fitting[0]
            differs = np.ptp([readings[order] // 2 for order in fitting], axis=0) > 0
            doubt = doubt or (describe_cell(column, differs.argmax()) if differs.any() else "")
        if doubt:
            raise InputError(
                f"{doubt}, and every date fits more than one order. "
                f"Give a `time_format`: {' or '.join(fitting)}."
            )
        return fitting[0]


def _are_numbers(text: Any) -> bool:
    return bool(
        pc.all(pc.match_substring_regex(text, r"^-?[\d., ']+([eE]\+?\d+)?$")).as_py()
    ) and not (pc.any(pc.match_substring_regex(text, r"^\d+\. ?\d\d?\.")).as_py())


def _whole(microseconds: Floats) -> Ints:
    known = np.abs(microseconds) < 2.5e17
    return np.where(known, np.rint(np.where(known, microseconds, 0)).astype(np.int64), NO_TIME)
