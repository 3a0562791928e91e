"""Resample people in bounded memory, by dealing them into groups and resampling those.

Matched agents are dealt and drawn as their people are, so each stays with its person.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from geomob.compiled import Floats, Ints
from geomob.measures.laws.entries import Entries
from geomob.measures.sums import Sums, sums_of

GROUPS, RESAMPLES, HALVES = 512, 400, 24


def by_group(entries: Entries) -> Sums:
    """Total a batch's entries under ``key * GROUPS + group``, with its first person in group 0."""
    return sums_of(entries.key * GROUPS + entries.person % GROUPS, entries.amount)


def dealt_on(grouped: Sums, people_before: int) -> Sums:
    """Carry on dealing where earlier batches left off, so that their sizes do not matter."""
    if people_before % GROUPS == 0:
        return grouped
    key, group = np.divmod(grouped.keys, GROUPS)
    return sums_of(key * GROUPS + (group + people_before) % GROUPS, grouped.amounts)


def entries_of(grouped: Sums) -> Entries:
    """Turn totals by group back into entries, with each group as one person."""
    key, group = np.divmod(grouped.keys, GROUPS)
    return Entries(group, key, grouped.amounts)


def ungrouped(grouped: Sums) -> Sums:
    """Total over all groups."""
    return sums_of(grouped.keys // GROUPS, grouped.amounts)


class Draws(NamedTuple):
    """How often each group is taken, with a row for each draw. The first takes everybody once."""

    times: Floats

    @classmethod
    def with_replacement(cls, people: int, seed: int) -> "Draws":
        """Draw for the bootstrap."""
        groups = min(people, GROUPS)
        drawn = np.random.default_rng(seed).multinomial(groups, [1 / groups] * groups, RESAMPLES)
        return cls(np.vstack([np.ones(groups), drawn]))

    @classmethod
    def halves(cls, people: int, seed: int) -> "Draws":
        """Draw halves, which vary as much as the bootstrap does, but take nobody twice."""
        groups = min(people, GROUPS)
        drawn = np.random.default_rng(seed).permuted([np.arange(groups) % 2] * HALVES, axis=1)
        return cls(np.vstack([np.ones(groups), drawn]))

    def totals(self, grouped: Sums, bins: int) -> Floats:
        """Return each draw's total under each key from 0."""
        key, group = np.divmod(grouped.keys, GROUPS)
        table = sparse.csr_array((grouped.amounts, (key, group)), (bins, self.times.shape[1]))
        return (table @ self.times.T).T

    def counts(self, person: Ints, key: Ints, bins: int) -> Floats:
        """Return how often each draw has each key."""
        return self.totals(by_group(Entries(person, key)), bins)

    def only(self, grouped: Sums, draw: int) -> Sums:
        """Return one draw's totals, for keys that are too many to lay out in bins."""
        amounts = grouped.amounts * self.times[draw].take(grouped.keys % GROUPS)
        taken = amounts > 0
        return sums_of(grouped.keys[taken] // GROUPS, amounts[taken])
