"""Read a column of times of any type into UTC."""

import re
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from geomob.compiled import Flags, Ints
from geomob.errors import InputError, listing
from geomob.io.text import time_numbers
from geomob.io.text.dates import ORDERS, Dates, with_offsets, zone_name_in
from geomob.io.text.time_numbers import UNITS
from geomob.io.text.values import as_text, describe_cell, is_missing
from geomob.records.calendar import time_zone
from geomob.records.ledger import Ledger
from geomob.records.table import (
    MICROSECONDS_PER_DAY,
    NO_TIME,
    microseconds_of,
)

_LONG_AFTER_1970 = 3650 * MICROSECONDS_PER_DAY
_HOUR_24 = r"24(:?00(?::?00)?)$"


class Times(NamedTuple):
    """Microseconds since 1970 in UTC, or NO_TIME. They differ in an hour that the clocks repeat."""

    earliest: Ints
    latest: Ints

    def not_before(self, start: Ints) -> Ints:
        """Settle repeated hours so that nothing ends before it starts."""
        return np.where(self.earliest < start, self.latest, self.earliest)

    def in_order_of(self, people: pa.Array | pa.ChunkedArray) -> Ints:
        """Settle repeated hours by where each person's records, otherwise in order, step back."""
        is_repeated = self.earliest != self.latest
        if not is_repeated.any():
            return self.earliest
        rows = pd.DataFrame(
            {"person": people.to_pandas(), "time": self.earliest, "is_repeated": is_repeated}
        )[self.earliest != NO_TIME]
        steps_back = (rows.groupby("person")["time"].diff() < 0) & rows["is_repeated"]
        is_second = steps_back.groupby(
            [rows["person"], rows["time"] // MICROSECONDS_PER_DAY]
        ).cummax()
        settled = rows["time"].where(~is_second, self.latest[rows.index])
        is_shuffled = (settled.groupby(rows["person"]).diff() < 0).groupby(rows["person"])
        chosen = rows.index[is_second.eq(True) & is_shuffled.transform("any").eq(False)]
        times = self.earliest.copy()
        times[chosen] = self.latest[chosen]
        return times


class TimeReader:
    """Reads chunks of one column in one way, which ``whole`` settles by yielding them all."""

    def __init__(
        self,
        time_format: str | None,
        timezone: str | None,
        whole: Callable[[], Iterable[pd.Series]],
    ) -> None:
        if time_format and "%" not in time_format and time_format not in (*UNITS, *ORDERS):
            raise InputError(
                f"`time_format` must be like '%d/%m/%Y %H:%M', or one of "
                f"{listing([*ORDERS, *UNITS])}."
            )
        if "%" in (time_format or "") and not re.search("%[YyGcx]", time_format or ""):
            raise InputError(
                "`time_format` must include the year. Name the `date` if it has its own column."
            )
        self._format, self._zone, self._whole = time_format, time_zone(timezone), whole

    def __call__(self, column: pd.Series, ledger: Ledger, zones: pd.Series | None = None) -> Times:
        """Read some cells. A blank one has no time, and any other that is none is an error.

        ``zones`` names a time zone for each row.
        """
        times, has_zone = self._as_written(column, ledger)
        if (is_zero := times == 0).any() and np.median(times[times != NO_TIME]) > _LONG_AFTER_1970:
            times = np.where(is_zero, NO_TIME, times)  # The clock was never set.
        local = (times != NO_TIME) & ~np.asarray(has_zone)
        if zones is not None and local.any():
            return _in_own_zones(times, local, zones, column, ledger)
        ledger.count(
            f"Took {{rows}} with no time zone as {self._zone} (see `timezone`).", local.sum()
        )
        if self._zone.key == "UTC":
            return Times(times, times)
        ledger.count(
            "Kept the time zone that the file gives for {rows}, whatever the `timezone`.",
            np.sum((times != NO_TIME) & ~local),
        )
        return _in_zone(times, local, self._zone, ledger)

    def _as_written(self, column: pd.Series, ledger: Ledger) -> tuple[Ints, Flags | bool]:
        if pd.api.types.is_datetime64_any_dtype(column):
            if self._format:
                raise InputError(f"'{column.name}' holds times already. Leave out `time_format`.")
            return microseconds_of(column), column.dt.tz is not None
        text = as_text(column)
        blank = pc.or_(is_missing(text), pc.starts_with(text, "0000-00-00")).to_numpy()
        text = pc.if_else(blank, None, text)
        time_numbers.refuse_rounded(column, text)
        has_zone: Flags | bool
        if self._format and "%" in self._format:
            times, has_zone = self._by_pattern(text, self._format)
        elif self._format in UNITS:
            times, has_zone = time_numbers.in_unit(column, self._format), self._format != "excel"
        elif self._number_style == "epoch":
            (times, units), has_zone = time_numbers.since_1970(column), True
            blank = blank | pc.fill_null(pc.equal(text, "0"), False).to_numpy()  # an unset clock
            for unit, rows in units.items():
                ledger.count(f"Took {{rows}} as {unit} since 1970 in UTC.", rows)
        elif self._number_style == "digits":
            times, has_zone = time_numbers.from_digits(column, self._format or "yearfirst"), False
            ledger.count("Took {rows} as dates written without separators.", np.sum(~blank))
        else:
            times, has_zone = self._from_dates(text, ledger)
        unread = (times == NO_TIME) & ~blank
        if unread.any():
            raise self._refusal(column, int(unread.argmax()))
        return times, has_zone

    def _refusal(self, column: pd.Series, row: int) -> InputError:
        cell, name = describe_cell(column, row), zone_name_in(str(column.iloc[row]))
        if name and self._zone.key == "UTC":
            return InputError(
                f"{cell}, which names its zone and gives no offset. Give the `timezone` that "
                f"{name} stands for, written like Europe/Rome."
            )
        return InputError(
            f"{cell}, which is no date{f' in {self._zone}' if name else ''}, or is not written "
            f"like the others. Mend it, choose another `time`, or give a `time_format` "
            f"such as '%d/%m/%Y %H:%M', 's' or 'excel'."
        )

    @cached_property
    def _number_style(self) -> str | None:
        return time_numbers.style_of(self._whole, self._format)

    def _by_pattern(self, text: pa.ChunkedArray, pattern: str) -> tuple[Ints, bool]:
        def parse(cells: pa.ChunkedArray) -> Ints:
            return microseconds_of(
                pd.to_datetime(cells.to_pandas(), format=pattern, errors="coerce", utc=True)
            )

        try:
            times = parse(text)
        except (ValueError, re.error) as error:
            raise InputError(f"`time_format` {pattern!r} cannot be used: {error}") from None
        if "%H" in pattern and (times == NO_TIME).sum() > text.null_count:
            midnight = parse(pc.replace_substring_regex(text, _HOUR_24, r"00\1"))
            is_hour_24 = (
                (times == NO_TIME) & (midnight != NO_TIME) & (midnight % MICROSECONDS_PER_DAY == 0)
            )
            times = np.where(is_hour_24, midnight + MICROSECONDS_PER_DAY, times)
        return times, "%z" in pattern.lower() or pattern.endswith("Z")

    def _from_dates(self, text: pa.ChunkedArray, ledger: Ledger) -> tuple[Ints, Flags | bool]:
        for zone in (None, "UTC"):
            try:
                iso = text.cast(pa.timestamp("us", zone)).cast(pa.int64())
                return pc.fill_null(iso, NO_TIME).to_numpy(), zone is not None
            except pa.ArrowInvalid:
                continue
        dates = Dates(with_offsets(text, self._zone))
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
            dates = Dates(with_offsets(as_text(column), self._zone))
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


def _in_zone(times: Ints, local: Flags, zone: ZoneInfo, ledger: Ledger) -> Times:
    """Turn the ``local`` times into UTC."""
    clock, found = pd.DatetimeIndex(times[local].view("datetime64[us]")), []
    for is_summer in (True, False):
        found.append(times.copy())
        found[-1][local] = clock.tz_localize(
            zone,
            ambiguous=np.full(len(clock), is_summer),
            nonexistent=pd.Timedelta(hours=1),
        ).asi8
    ledger.count(
        "Took {rows} in an hour that the clocks repeat or skip as before the change, unless "
        "their order shows otherwise.",
        clock.tz_localize(zone, ambiguous="NaT", nonexistent="NaT").isna().sum(),
    )
    return Times(np.minimum(*found), np.maximum(*found))


def _in_own_zones(
    times: Ints, local: Flags, zones: pd.Series, column: pd.Series, ledger: Ledger
) -> Times:
    """Turn each ``local`` time into UTC by the zone in its row."""
    of_row, names = pd.factorize(as_text(zones).to_pandas())
    # Many files have times in UTC, and the zone only to show them by.
    if "local" not in str(column.name).lower() and set(names) - {"UTC", "Etc/UTC", ""}:
        raise InputError(
            f"'{column.name}' may be in UTC, or in each row's '{zones.name}'. If all are in one "
            "zone, give it as `timezone`, such as UTC. If each is in its own, put 'local' in the "
            "name of the time's column."
        )
    found = Times(times.copy(), times.copy())
    for number in np.unique(of_row[local]):
        rows = np.flatnonzero(local & (of_row == number))
        try:
            zone = ZoneInfo(names[number])
        except (KeyError, ValueError, OSError):
            raise InputError(
                f"{describe_cell(zones, rows[0])}, which is no time zone like Europe/Rome. Mend "
                "it, or give the one `timezone` that all times are written in, which may be UTC."
            ) from None
        found.earliest[rows], found.latest[rows] = _in_zone(times[rows], local[rows], zone, ledger)
    ledger.count("Took {rows} in the time zone that each row names.", local.sum())
    return found
