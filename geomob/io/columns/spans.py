"""Find and read the columns that say how long a stay or a trip lasts."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from geomob.compiled import Ints
from geomob.io.table import Table, plain_name
from geomob.io.text.values import refuse_cells, to_numbers
from geomob.records.table import MICROSECONDS_PER_HOUR, NO_TIME

_SECOND = MICROSECONDS_PER_HOUR // 3600
# A lone letter is a unit only if it stands apart: 'trips' is no 'trip' in seconds.
_UNITS = {
    r"hours?|[\W_]h": MICROSECONDS_PER_HOUR,
    "minutes|mins?": 60 * _SECOND,
    r"seconds|secs?|[\W_]s": _SECOND,
}


class Span(NamedTuple):
    """A column of lengths of time."""

    name: str
    stem: str  # the name without its unit
    microseconds: int  # in one unit

    def __str__(self) -> str:
        return f"'{self.name}'"

    def __call__(self, chunk: Table) -> Ints:
        """Read microseconds, or NO_TIME where they are missing."""
        column = chunk[self.name]
        if column.dtype.kind == "m":
            return column.to_numpy("timedelta64[us]").view(np.int64)
        numbers = to_numbers(column, chunk.decimal_hint())
        refuse_cells(column, (numbers < 0) | np.isinf(numbers), ", which is no length of time.")
        spans = np.rint(np.nan_to_num(numbers) * self.microseconds).astype(np.int64)
        return np.where(np.isnan(numbers), NO_TIME, spans)


def find_stay(head: Table) -> Span | None:
    """Find how long each visit lasts."""
    for span in _spans(head, "duration|dwell(time)?|stay"):
        # A duration in seconds is more often a call's length.
        if (span.stem, span.microseconds) != ("duration", _SECOND):
            return span
    return None


def find_trip_to_visit(head: Table) -> Span | None:
    """Find how long it took to reach each visit, under the names that geomob writes."""
    ours = ("trip_duration", "trip_duration_hours")
    return next((span for span in _spans(head, "tripduration") if span.name in ours), None)


def find_trip_length(head: Table) -> Span | None:
    """Find how long each trip takes, in a table of trips."""
    return next(_spans(head, "(trip)?duration|trip|traveltime"), None)


def _spans(head: Table, stem_pattern: str) -> Iterator[Span]:
    """Yield the columns that are so named, and whose type or name gives their unit."""
    for name in head:
        readings = [Span(name, plain_name(name), 1)] if head[name].dtype.kind == "m" else []
        for unit, microseconds in _UNITS.items():
            if suffix := re.search(rf"({unit})\W*$", name.lower()):
                readings.append(Span(name, plain_name(name[: suffix.start()]), microseconds))
        yield from (span for span in readings if re.fullmatch(stem_pattern, span.stem))
