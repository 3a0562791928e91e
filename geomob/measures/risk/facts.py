"""What can be known of people, listed by person and by fact.

A *fact* is that somebody has at least so many visits to an item, which is a place or a place at a
time. It costs that many of the known visits. A multiset of visits is then a plain set of facts.
"""

from typing import NamedTuple

import numpy as np

from geomob.compiled import Array, Ints, kernel


class Facts(NamedTuple):
    """Facts are numbered from the rarest. An *entry* is a person and a position in ``facts``."""

    offsets: Ints  # of each person in ``facts``
    facts: Array  # each person's, in rising order
    cost: Array  # of each fact
    starts: Ints  # of each fact in ``entries``
    entries: Array  # a row for each holder of each fact

    def tails(self, entries: Array) -> Ints:
        """Count the facts that follow each entry among its person's."""
        return self.offsets[1:][entries[:, 0]] - entries[:, 1] - 1


def facts_of(offsets: Ints, items: Ints, known: int) -> Facts:
    """List the facts of people's visits. Items are numbered from 0, and a negative one is none."""
    seen, deepest = np.zeros((2, int(items.max(initial=0)) + 1), np.int32)
    repeat, own_offsets = np.empty(len(items), np.int32), np.zeros(len(offsets), np.int64)
    _count_repeats(offsets, items, known, seen, deepest, repeat, own_offsets)
    first = np.cumsum(deepest) - deepest
    kept = repeat >= 0
    unranked = first[items[kept]] + repeat[kept]
    holders = np.bincount(unranked)
    order = np.argsort(holders, kind="stable")
    starts = np.append(0, np.cumsum(holders[order]))
    cost = (np.arange(1, len(order) + 1) - first.repeat(deepest))[order].astype(np.int32)
    size, free = len(unranked), np.empty(len(order), np.int64)
    free[order] = starts[:-1]
    found = Facts(
        own_offsets, np.empty(size, np.uint32), cost, starts, np.empty((size, 2), np.uint32)
    )
    _list_both_ways(unranked, free, own_offsets.copy(), found)
    return found


@kernel
def _count_repeats(
    offsets: Ints, items: Ints, known: int, seen: Array, deepest: Array, repeat: Array, kept: Ints
) -> None:
    """Count a person's earlier visits to each row's item, or give -1 if the row adds no fact."""
    for person in range(len(offsets) - 1):
        count = 0
        for row in range(offsets[person], offsets[person + 1]):
            item, repeat[row] = items[row], -1
            if item >= 0 and seen[item] < known:
                repeat[row] = seen[item]
                seen[item] += 1
                deepest[item] = max(deepest[item], seen[item])
                count += 1
        for row in range(offsets[person], offsets[person + 1]):
            seen[max(items[row], 0)] = 0
        kept[person + 1] = kept[person] + count


@kernel
def _list_both_ways(unranked: Ints, free: Ints, filled: Ints, found: Facts) -> None:
    offsets, facts, _, starts, entries = found
    for person in range(len(offsets) - 1):
        for at in range(offsets[person], offsets[person + 1]):
            entries[free[unranked[at]], 0] = person
            free[unranked[at]] += 1
    for fact in range(len(starts) - 1):
        for entry in range(starts[fact], starts[fact + 1]):
            holder = entries[entry, 0]
            entries[entry, 1], facts[filled[holder]] = filled[holder], fact
            filled[holder] += 1
