"""Add amounts up by whole-number keys: a batch at a time, anywhere, and in bounded memory.

A worker makes the ``Sums`` of its batch, which are small and pickle. One ``RunningSums`` takes them
all. A key may stand for a zone, a pair of zones, or either in a slice of time (see ``slicing``).
"""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import pairwise
from pathlib import Path
from typing import IO, NamedTuple, Self

import numpy as np

from geomob.compiled import Array, Floats, Ints, kernel
from geomob.resources import in_threads

KEYS_IN_MEMORY = 2**22

_KEYS_PER_BLOCK = 256


class Sums(NamedTuple):
    """Distinct keys in rising order, and the amount of each. Counts are exact up to 2**53."""

    keys: Ints
    amounts: Floats

    def less(self, other: "Sums") -> "Sums":
        """Take other sums away. A key that comes to 0 stays."""
        return add_sums([self, Sums(other.keys, -other.amounts)])

    def at(self, keys: Ints) -> Floats:
        """Return the amounts of any keys, which are 0 for those that it lacks."""
        if not len(self.keys):
            return np.zeros(keys.shape)
        rows = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
        return self.amounts[rows] * (self.keys[rows] == keys)


def sums_of(keys: Ints, weights: Array | None = None) -> Sums:
    """Add up the weights of each key, or count the keys. A key whose sum is 0 may be left out."""
    if not len(keys):
        return Sums(np.empty(0, np.int64), np.empty(0))
    least = int(keys.min())
    if int(keys.max()) - least < 2 * len(keys):
        amounts = np.bincount(keys - least, weights)
        used = np.flatnonzero(amounts)
        return Sums(used + least, amounts[used].astype(np.float64))
    if weights is None:
        ordered = np.sort(keys)
        starts = _starts_of_runs(ordered)
        return Sums(ordered[starts], np.diff(starts, append=len(keys)).astype(np.float64))
    order = np.argsort(keys, kind="stable")
    starts = _starts_of_runs(keys[order])
    return Sums(keys[order[starts]], np.add.reduceat(weights[order], starts, dtype=np.float64))


def _starts_of_runs(ordered: Ints) -> Ints:
    return np.flatnonzero(np.append(True, ordered[1:] != ordered[:-1]))


def add_sums(parts: Iterable[Sums]) -> Sums:
    """Add several sums into one."""
    # The two shortest go first, so that a long one is not copied again and again.
    waiting = list(parts) or [sums_of(np.empty(0, np.int64))]
    while len(waiting) > 1:
        waiting.sort(key=lambda part: -len(part.keys))
        a, b = waiting.pop(), waiting.pop()
        size = len(a.keys) + len(b.keys)
        keys, amounts = np.empty(size, np.int64), np.empty(size)
        count = _merge(*a, *b, keys, amounts)
        waiting.append(Sums(keys[:count], amounts[:count]))
    return waiting[0]


@kernel
def _merge(a: Ints, of_a: Floats, b: Ints, of_b: Floats, keys: Ints, amounts: Floats) -> int:
    """Merge without a branch, which no processor could predict, and return the number of keys."""
    i = j = count = np.uint64(0)
    while i < np.uint64(len(a)) and j < np.uint64(len(b)):
        takes_a, takes_b = a[i] <= b[j], b[j] <= a[i]
        keys[count], amounts[count] = min(a[i], b[j]), of_a[i] * takes_a + of_b[j] * takes_b
        i, j, count = i + np.uint64(takes_a), j + np.uint64(takes_b), count + np.uint64(1)
    rest, of_rest = (a[i:], of_a[i:]) if i < np.uint64(len(a)) else (b[j:], of_b[j:])
    for row in range(len(rest)):
        keys[int(count) + row], amounts[int(count) + row] = rest[row], of_rest[row]
    return int(count) + len(rest)


class _Spilled:
    """Sums in a file, with the first key of each block in memory."""

    def __init__(self, file: IO[bytes], sums: Sums) -> None:
        self._file, self._start, self._count = file, file.seek(0, 2), len(sums.keys)
        self.first_keys = sums.keys[::_KEYS_PER_BLOCK].copy()
        for column in sums:
            file.write(column.data)

    def between(self, low: int, high: int) -> Sums:
        """Read the keys from ``low`` up to ``high``."""
        first, stop = np.searchsorted(self.first_keys, [low, high]) * _KEYS_PER_BLOCK
        first, stop = max(first - _KEYS_PER_BLOCK, 0), min(stop, self._count)
        sums = Sums(np.empty(stop - first, np.int64), np.empty(stop - first))
        for skipped, column in zip((first, self._count + first), sums, strict=True):
            self._file.seek(self._start + skipped * column.itemsize)
            self._file.readinto(column.data)  # type: ignore[attr-defined]
        wanted = slice(*np.searchsorted(sums.keys, [low, high]))
        return Sums(sums.keys[wanted], sums.amounts[wanted])


class RunningSums:
    """The sums of any number of batches. Within a ``with`` block, they may spill to ``folder``."""

    def __init__(self, folder: Path | None = None) -> None:
        self._folder, self._cleanup = folder, ExitStack()
        self._file: IO[bytes] | None = None
        self._held: list[Sums] = []
        self._spilled: list[_Spilled] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self._cleanup.close()

    def add(self, sums: Sums) -> None:
        """Take the sums of a batch."""
        self._held.append(sums)
        if sum(len(part.keys) for part in self._held) >= KEYS_IN_MEMORY:
            self._held = [add_sums(self._held)]
            if len(self._held[0].keys) >= KEYS_IN_MEMORY // 2:
                self._spill()

    def _spill(self) -> None:
        if self._file is None:
            self._file = self._cleanup.enter_context(tempfile.TemporaryFile(dir=self._folder))  # noqa: SIM115
        self._spilled.append(_Spilled(self._file, add_sums(self._held)))
        self._held = []

    def __iter__(self) -> Iterator[Sums]:
        """Yield the totals in rising order of keys, a bounded piece at a time."""
        if not self._spilled:
            self._held = [add_sums(self._held)]
            return iter(self._held)
        self._spill()
        first_keys = np.sort(np.concatenate([run.first_keys for run in self._spilled]))
        cuts = np.unique(first_keys[:: KEYS_IN_MEMORY // 16 // _KEYS_PER_BLOCK + 1])
        ranges = pairwise([*cuts, np.iinfo(np.int64).max])
        pieces = ([run.between(low, high) for run in self._spilled] for low, high in ranges)
        return in_threads(add_sums, pieces, 2)

    def at(self, keys: Ints) -> Floats:
        """Return the totals of any keys. The nearer those lie together, the less is read."""
        self._held = [add_sums(self._held)]
        amounts = self._held[0].at(keys)
        for run in self._spilled if keys.size else ():
            amounts += run.between(int(keys.min()), int(keys.max()) + 1).at(keys)
        return amounts

    def largest(self, most: int) -> tuple[Ints, Floats, int]:
        """Return the keys with the largest amounts, least first, those, and the number of keys."""
        keys, amounts, distinct = np.empty(0, np.int64), np.empty(0), 0
        for piece in self:
            distinct += len(piece.keys)
            rivals = piece.amounts > (amounts[0] if 0 < len(amounts) == most else 0)
            if rivals.sum() > most > 0:
                rivals &= piece.amounts >= np.partition(piece.amounts, -most)[-most]
            keys = np.concatenate([keys, piece.keys[rivals]])
            amounts = np.concatenate([amounts, piece.amounts[rivals]])
            kept = np.lexsort((keys, -amounts))[:most][::-1]
            keys, amounts = keys[kept], amounts[kept]
        return keys, amounts, distinct
