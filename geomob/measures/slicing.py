"""Key sums by time, before the slices of time are known.

Slices count from the midnight before the earliest record, which may be in the last batch. So a
batch is summed by *ticks*: equal spans so short that none can straddle the edge of a slice.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from geomob.compiled import Ints
from geomob.errors import TooLargeError
from geomob.measures.sums import Sums, add_sums, sums_of
from geomob.records.calendar import QUARTER_HOUR, parse_every, slice_edges, slice_of, time_zone
from geomob.records.table import MICROSECONDS_PER_DAY, MICROSECONDS_PER_HOUR

Period = tuple[int, int]


@dataclass(frozen=True)
class Slicing:
    """Keys that are ``tick * cells + cell``, where a cell is a zone, a pair of zones, or just 0."""

    every: str
    timezone: str | None
    cells: int
    start: int  # of tick 0, in microseconds since 1970
    tick_length: int

    @classmethod
    def near(cls, times: Ints, every: str, timezone: str | None, cells: int = 1) -> Self:
        """Choose the ticks. Any of the records' times, or none, serves to keep the keys small."""
        step, instant = parse_every(every), int(times[0]) if len(times) else 0
        length = MICROSECONDS_PER_DAY
        if isinstance(step, pd.offsets.Tick):
            length = math.gcd(length, step.nanos // 1000)
        elif isinstance(step, pd.offsets.BusinessHour):
            length = MICROSECONDS_PER_HOUR
        if timezone is not None:
            # Clocks differ from UTC by quarters of an hour, except for some before 1972.
            offset = pd.Timestamp(instant, unit="us", tz=time_zone(timezone)).utcoffset()
            length = math.gcd(length, QUARTER_HOUR, round(offset.total_seconds() * 1e6))
        return cls(every, timezone, cells, instant - instant % length, length)

    def keys(self, time: Ints, cell: Ints | None = None) -> Ints:
        """Return the key of each instant in its cell."""
        ticks = (time - self.start) // self.tick_length
        if cell is None:
            return ticks
        if (int(np.abs(ticks).max(initial=0)) + 1) * self.cells >= 2**63:
            raise TooLargeError("That table is too fine. Raise `every`, or use larger `zones`.")
        return ticks * self.cells + cell

    def edges(self, periods: Iterable[Period]) -> pd.DatetimeIndex:
        """Return the edges of the slices that cover the periods of all batches."""
        firsts, lasts = zip(*periods, strict=True)
        return slice_edges(min(firsts), max(lasts), self.every, self.timezone)

    def slices_of(self, keys: Ints, edges: pd.DatetimeIndex) -> tuple[Ints, Ints]:
        """Return the slice and the cell of each key."""
        ticks, cell = np.divmod(keys, self.cells)
        return slice_of(self.start + ticks * self.tick_length, edges.asi8), cell

    def slice_keys(self, keys: Ints, edges: pd.DatetimeIndex) -> Ints:
        """Turn the keys of ticks into ``slice * cells + cell``."""
        slices, cell = self.slices_of(keys, edges)
        return slices * self.cells + cell

    def by_slice(self, pieces: Iterable[Sums], edges: pd.DatetimeIndex) -> Sums:
        """Add ticks up into slices, under their ``slice_keys``."""
        return add_sums(sums_of(self.slice_keys(keys, edges), amounts) for keys, amounts in pieces)
