"""Count trips between pairs of zones in bounded memory, spilling sorted runs to disk.

A pair is ``origin * zones + destination``. A *run* is a sorted array of words, each a pair above a
count, so that one fast sort of plain numbers merges any runs.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from geomob.compiled import Array, Ints, kernel
from geomob.errors import TooLargeError
from geomob.resources import in_threads

WORDS_IN_MEMORY = 2**23
MOST_ZONES = 2**21

_COUNT_BITS = 21
_COUNT_MASK = 2**_COUNT_BITS - 1
_RANGES = 4096


class PairCounts(NamedTuple):
    """Distinct pairs in rising order, and their counts."""

    pairs: Ints
    counts: Ints


def run_of(pairs: Ints) -> Ints:
    """Count some trips."""
    return merged([pairs << _COUNT_BITS | 1])


def merged(runs: list[Ints]) -> Ints:
    """Add runs up into one."""
    words = np.concatenate(runs)
    words.sort()
    return words[: _combine(words)].copy()


@kernel
def _combine(words: Ints) -> int:
    """Add up neighbours of one pair, as far as a word can count, and return how many are left."""
    last = 0
    for row in range(1, len(words)):
        word, held = words[row], words[last]
        joins = ((word ^ held) <= _COUNT_MASK) & (
            (word & _COUNT_MASK) + (held & _COUNT_MASK) <= _COUNT_MASK
        )
        last += not joins
        words[last] = word + joins * (held & _COUNT_MASK)
    return min(last + 1, len(words))


def _unpacked(runs: list[Ints]) -> PairCounts:
    words = merged(runs)
    pairs, counts = words >> _COUNT_BITS, words & _COUNT_MASK
    is_first = np.append(True, pairs[1:] != pairs[:-1])[: len(pairs)]
    if is_first.all():
        return PairCounts(pairs, counts)
    return PairCounts(pairs[is_first], np.add.reduceat(counts, np.flatnonzero(is_first)))


class PairCounter:
    """Exact counts of any number of pairs. ``folder`` holds the spill until ``close``."""

    def __init__(self, zones: int, folder: Path | None = None) -> None:
        if zones > MOST_ZONES:
            raise TooLargeError(
                f"Totals take at most {MOST_ZONES:,} zones, not {zones:,}. Use larger `zones`."
            )
        self._limits = np.arange(_RANGES) * -(-(zones**2) // _RANGES) << _COUNT_BITS
        self._held: list[Ints] = [np.empty(0, np.int64)]
        self._spill = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        self._starts: list[Array] = []  # where each range of pairs begins in the spill, in words

    def add(self, run: Ints) -> None:
        """Add a run from ``run_of`` or ``merged``."""
        self._held.append(run)
        if sum(map(len, self._held)) >= WORDS_IN_MEMORY:
            self._held = [merged(self._held)]
            if len(self._held[0]) >= WORDS_IN_MEMORY // 4:
                self._write_held()

    def _write_held(self) -> None:
        run = self._held.pop()
        written = self._spill.seek(0, 2) // run.itemsize
        self._starts.append(written + np.append(np.searchsorted(run, self._limits), len(run)))
        self._spill.write(run.data)
        self._held = [np.empty(0, np.int64)]

    def __iter__(self) -> Iterator[PairCounts]:
        """Yield the totals in rising order of pairs, a bounded piece at a time."""
        if not self._starts:
            return iter([_unpacked(self._held)])
        self._held = [merged(self._held)]
        self._write_held()
        return in_threads(_unpacked, self._pieces(), 2)

    def _pieces(self) -> Iterator[list[Ints]]:
        starts = np.array(self._starts)
        piece = (starts - starts[:, :1]).sum(axis=0)[:-1] // max(WORDS_IN_MEMORY // 8, 1)
        cuts = np.append(np.unique(piece, return_index=True)[1], _RANGES)
        for first, stop in zip(starts.T[cuts[:-1]], starts.T[cuts[1:]], strict=True):
            yield [self._read(a, b) for a, b in zip(first, stop, strict=True)]

    def _read(self, first: int, stop: int) -> Ints:
        self._spill.seek(first * 8)
        return np.frombuffer(self._spill.read((stop - first) * 8), np.int64)

    def busiest(self, most: int) -> tuple[PairCounts, int]:
        """Return the pairs with the most trips, fewest first, and how many pairs there are."""
        best, distinct = PairCounts(np.empty(0, np.int64), np.empty(0, np.int64)), 0
        for piece in self:
            distinct += len(piece.pairs)
            rivals = piece.counts > (best.counts[0] if 0 < len(best.counts) == most else 0)
            if rivals.sum() > most > 0:
                rivals &= piece.counts >= np.partition(piece.counts, -most)[-most]
            pairs = np.concatenate([best.pairs, piece.pairs[rivals]])
            counts = np.concatenate([best.counts, piece.counts[rivals]])
            kept = np.lexsort((pairs, -counts))[:most][::-1]
            best = PairCounts(pairs[kept], counts[kept])
        return best, distinct

    def close(self) -> None:
        """Delete the spill."""
        self._spill.close()
