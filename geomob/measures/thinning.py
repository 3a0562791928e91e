"""Leave out what too few distinct people made, and account for it."""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from geomob.compiled import Flags, Ints
from geomob.errors import counted
from geomob.measures.sums import KEYS_IN_MEMORY, Sums, sums_of
from geomob.notices import sealed
from geomob.records.ledger import Ledger


class Witnesses(NamedTuple):
    """Some of the distinct people behind each key: as many as it takes to show a crowd.

    Counts of people could not be added up, since one person may stand behind two keys that are
    later joined, such as two hours of a day.
    """

    keys: Ints
    people: Ints

    @classmethod
    def of(cls, keys: Ints, people: Ints, most: int) -> Self:
        """Keep the ``most`` first distinct people of each key, in the order of the keys."""
        order = np.lexsort((people, keys))
        keys, people, keep = keys[order], people[order], np.ones(len(keys), np.bool_)
        keep[1:] = (keys[1:] != keys[:-1]) | (people[1:] != people[:-1])
        keys, people, keep = keys[keep], people[keep], keep[keep]
        keep[most:] = keys[most:] != keys[:-most]
        return cls(keys[keep], people[keep])

    def counts(self, keys: Ints, most: int) -> Sums:
        """Count the distinct people, up to ``most``, under a new key for each witness."""
        return sums_of(self.of(keys, self.people, most).keys)


class Crowds:
    """Gathers the witnesses of batches. Memory grows with the keys, and not with the people."""

    def __init__(self, min_people: int) -> None:
        self.min_people = min_people
        self._parts = [Witnesses(np.empty(0, np.int64), np.empty(0, np.int64))]

    def add(self, witnesses: Witnesses) -> None:
        """Take a batch. A person has the same number in all batches."""
        self._parts.append(witnesses)
        if sum(len(own.keys) for own in self._parts[1:]) > max(
            len(self._parts[0].keys), KEYS_IN_MEMORY // 4
        ):
            self.witnesses()

    def witnesses(self) -> Witnesses:
        """Return those of all batches."""
        if len(self._parts) > 1:
            keys, people = map(np.concatenate, zip(*self._parts, strict=True))
            self._parts = [Witnesses.of(keys, people, self.min_people)]
        return self._parts[0]

    def made(self, keys: Ints, rekeyed: Callable[[Ints], Ints] | None = None) -> Flags:
        """Mark the keys that enough people made, after any change to the batches' own keys."""
        seen = self.witnesses()
        people = seen.counts(rekeyed(seen.keys), self.min_people) if rekeyed else sums_of(seen.keys)
        return people.at(keys) >= self.min_people


def thinned(
    table: pd.DataFrame, keep: Flags, min_people: int, column: str, what: str
) -> pd.DataFrame:
    """Keep some rows of a table of counts, and say how much of its ``column`` is left out."""
    rows, amount, total = int((~keep).sum()), table[column][~keep].sum(), table[column].sum()
    ledger = Ledger()
    ledger.quote(
        f"Left out, as under {min_people} people made them: {rows:,} of "
        f"{counted(len(table), 'row')}, with {amount:,.0f} of {total:,.0f} {what}."
    )
    kept = table[keep].reset_index(drop=True)
    kept.attrs = table.attrs | ledger.publish(table.attrs)
    kept.attrs["left_out"] = {"rows": rows, column: amount.item()}
    return sealed(kept, min_people)
