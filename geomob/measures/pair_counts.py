"""Count trips between pairs of zones in bounded memory, spilling sorted runs to disk."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from geomob.compiled import Array, Ints

PAIRS_IN_MEMORY = 2**23

_RANGES = 4096


class PairCounts(NamedTuple):
    """Distinct pairs, as ``origin * zones + destination`` in rising order, and their counts."""

    pairs: Array
    counts: Ints


def count_pairs(pairs: Array) -> PairCounts:
    """Sort pairs in place and count the repeats."""
    pairs.sort()
    first = _first_of_each(pairs)
    return PairCounts(pairs[first], np.diff(first, append=len(pairs)))


def _first_of_each(ordered: Array) -> Ints:
    return np.flatnonzero(np.append(len(ordered) > 0, ordered[1:] != ordered[:-1]))


class PairCounter:
    """Exact counts of any number of pairs. ``folder`` holds the spill until ``close``."""

    def __init__(self, zones: int, folder: Path | None = None) -> None:
        self.dtype = np.dtype(np.uint32 if zones < 2**16 else np.int64)
        self._record = np.dtype([("pair", self.dtype), ("count", np.uint32)])
        self._limits = np.linspace(0, zones**2, _RANGES + 1).astype(self.dtype)
        self._buffer = np.empty(PAIRS_IN_MEMORY, self.dtype)
        self._filled = 0
        self._spill = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        self._runs: list[Ints] = []  # where each range of pairs begins in the spill, in records

    def add(self, pairs: Array) -> None:
        """Count one more trip for each pair."""
        while len(pairs):
            taken = min(len(pairs), len(self._buffer) - self._filled)
            self._buffer[self._filled : self._filled + taken] = pairs[:taken]
            self._filled += taken
            pairs = pairs[taken:]
            if self._filled == len(self._buffer):
                self._write_run()

    def _write_run(self) -> None:
        run = count_pairs(self._buffer[: self._filled])
        records = np.empty(len(run.pairs), self._record)
        records["pair"], records["count"] = run
        written = self._spill.seek(0, 2) // self._record.itemsize
        self._runs.append(written + np.searchsorted(run.pairs, self._limits))
        self._spill.write(records.data)
        self._filled = 0

    def __iter__(self) -> Iterator[PairCounts]:
        """Yield the totals in rising order of pairs, a bounded piece at a time."""
        if not self._runs:
            yield count_pairs(self._buffer[: self._filled])
            return
        if self._filled:
            self._write_run()
        starts = np.array(self._runs)
        piece = (starts - starts[:, :1]).sum(axis=0)[:-1] // max(len(self._buffer) // 4, 1)
        cuts = np.append(_first_of_each(piece), _RANGES)
        for first, stop in zip(starts.T[cuts[:-1]], starts.T[cuts[1:]], strict=True):
            records = np.concatenate([self._read(a, b) for a, b in zip(first, stop, strict=True)])
            records = records.take(np.argsort(records["pair"], kind="stable"))
            distinct = _first_of_each(records["pair"])
            totals = np.add.reduceat(records["count"], distinct, dtype=np.int64)
            yield PairCounts(records["pair"][distinct], totals)

    def _read(self, first: int, stop: int) -> Array:
        self._spill.seek(first * self._record.itemsize)
        return np.frombuffer(self._spill.read((stop - first) * self._record.itemsize), self._record)

    def busiest(self, most: int) -> tuple[PairCounts, int]:
        """Return the pairs with the most trips, fewest first, and how many pairs there are."""
        best, distinct = PairCounts(np.empty(0, self.dtype), np.empty(0, np.int64)), 0
        for piece in self:
            distinct += len(piece.pairs)
            rivals = piece.counts > (best.counts[0] if 0 < len(best.counts) == most else 0)
            pairs = np.concatenate([best.pairs, piece.pairs[rivals]])
            counts = np.concatenate([best.counts, piece.counts[rivals]])
            kept = np.lexsort((pairs, -counts))[:most][::-1]
            best = PairCounts(pairs[kept], counts[kept])
        return best, distinct

    def close(self) -> None:
        """Delete the spill."""
        self._spill.close()
