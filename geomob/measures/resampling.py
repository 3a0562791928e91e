"""Resample people, at a cost that does not grow with their number.

A share gives each person a random exponential weight (the Bayesian bootstrap), so a whole class's
weight is one gamma draw. A law has too many bins for that, so people are dealt into ``GROUPS`` by
lot, and those are drawn. Matched agents get their people's lots, so each stays with its own.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from geomob.compiled import Flags, Floats, Ints
from geomob.measures.laws.entries import Entries
from geomob.measures.sums import Sums, add_sums, sums_of

GROUPS, RESAMPLES, HALVES = 512, 400, 24
_OF_A_SHARE = 10_000  # resamples


def effective_people(weights: Floats) -> float:
    """Return how many equal people would tell as much as these weighted ones (Kish's size)."""
    return float(np.sum(weights) ** 2 / (np.sum(np.square(weights)) or 1))


def weight_sums(weights: Floats, chosen: Flags) -> Floats:
    """Return the sum of the chosen people's weights, and of their squares. Batches' sums add up.

    ``chosen`` has a row for each person, and may have a column for each of several groups.
    """
    return np.stack([weights @ chosen, np.square(weights) @ chosen], axis=-1).astype(np.float64)


def share_interval(
    chosen: Floats, everybody: Floats, heaviest: float, seed: int, design_effect: float = 1.0
) -> tuple[float, float]:
    """Return the 95% interval of a share, from the ``weight_sums`` of a group and of everybody.

    Each resample holds one more person, as heavy as the ``heaviest``, who is in the group half of
    the time. Without them, four people who happen to agree would be certain. For equal weights,
    this is the mid-p interval. ``design_effect`` multiplies the variance.
    """
    rng = np.random.default_rng(seed)

    def resampled(total: float, squares: float) -> Floats:
        # A difference of sums may leave a trace of rounding, where there is nobody.
        if min(total / everybody[0], squares / everybody[1]) < 1e-12:
            return np.zeros(_OF_A_SHARE)
        scale = design_effect * squares / total
        return rng.gamma(total / scale, scale, _OF_A_SHARE)

    inside, outside = resampled(*chosen), resampled(*(everybody - chosen))
    unseen = rng.exponential(design_effect * heaviest, _OF_A_SHARE)
    shares = (inside + unseen * (np.arange(_OF_A_SHARE) % 2)) / (inside + outside + unseen)
    low, high = np.quantile(shares, [0.025, 0.975]).round(9)
    return float(low), float(high)


def resampled_variance(
    statistic: Callable[[Ints], float], people: int, seed: int, resamples: int, most_people: int
) -> float:
    """Return the variance of any statistic of rows of people, who are drawn with replacement.

    No more than ``most_people`` are drawn, and the variance is scaled to them all. A resample whose
    statistic is NaN is passed over.
    """
    rng, size = np.random.default_rng(seed), min(people, most_people)
    found = np.array([statistic(rng.integers(people, size=size)) for _ in range(resamples)])
    found = found[~np.isnan(found)]
    return float(found.var(ddof=1)) * size / people if len(found) > 1 else np.nan


def by_group(entries: Entries) -> Sums:
    """Total entries under ``key * GROUPS + group``, with people in turn: not for resampling."""
    return sums_of(entries.key * GROUPS + entries.person % GROUPS, entries.amount)


def _dealt(entries: Entries, first: int, people: int) -> Sums:
    """Total by group the entries of the last of some people, whose own numbers start at ``first``.

    Few people have a group each. Many draw lots, which hang only on their numbers. If they came
    sorted and took turns, the groups would be more alike than samples are.
    """
    groups = np.arange(first, people)
    if people > GROUPS:
        lots = np.random.PCG64(0).advance(first).random_raw(len(groups))
        groups = (lots % GROUPS).astype(np.int64)
    return sums_of(entries.key * GROUPS + groups.take(entries.person), entries.amount)


class Dealer:
    """Keeps named ``totals`` by group, which do not depend on how the ``people`` are batched."""

    def __init__(self) -> None:
        self.totals: dict[str, Sums] = {}
        self.people = 0

    def add(self, batch: dict[str, Entries], people: int) -> None:
        """Take what the next people add to each total."""
        first, self.people = self.people, self.people + people
        for name, entries in batch.items():
            so_far = self.totals.get(name, add_sums([]))
            if first <= GROUPS < self.people:  # Those who had a group each now draw lots too.
                so_far = _dealt(entries_of(so_far), 0, self.people)
            self.totals[name] = add_sums([so_far, _dealt(entries, first, self.people)])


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
    people: int

    @classmethod
    def with_replacement(cls, people: int, seed: int) -> "Draws":
        """Draw for the bootstrap."""
        groups = min(people, GROUPS)
        drawn = np.random.default_rng(seed).multinomial(groups, [1 / groups] * groups, RESAMPLES)
        return cls(np.vstack([np.ones(groups), drawn]), people)

    @classmethod
    def halves(cls, people: int, seed: int) -> "Draws":
        """Draw halves, which vary as much as the bootstrap does, but take nobody twice."""
        groups = min(people, GROUPS)
        drawn = np.random.default_rng(seed).permuted([np.arange(groups) % 2] * HALVES, axis=1)
        return cls(np.vstack([np.ones(groups), drawn]), people)

    def totals(self, grouped: Sums, bins: int) -> Floats:
        """Return each draw's total under each key from 0."""
        key, group = np.divmod(grouped.keys, GROUPS)
        table = sparse.csr_array((grouped.amounts, (key, group)), (bins, self.times.shape[1]))
        return (table @ self.times.T).T

    def counts(self, person: Ints, key: Ints, bins: int) -> Floats:
        """Return how often each draw has each key."""
        return self.totals(_dealt(Entries(person, key), 0, self.people), bins)

    def only(self, grouped: Sums, draw: int) -> Sums:
        """Return one draw's totals, for keys that are too many to lay out in bins."""
        amounts = grouped.amounts * self.times[draw].take(grouped.keys % GROUPS)
        taken = amounts > 0
        return sums_of(grouped.keys[taken] // GROUPS, amounts[taken])
