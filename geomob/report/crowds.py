"""The rule of five for figures and tables. Whatever they show of people is worked out here.

A crowd is five or more real people, whatever their weights. The rule has two parts:

- A mark or a number needs a crowd behind it. So does a plain difference, like a share's rest.
- Nobody counts towards it for more than three times as much as the fifth largest contributor, so
  that a crowd is no mere cover for one extreme person.

Edges of bins lie on fixed steps, and never at somebody's own value.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from geomob.compiled import Array, Flags, Floats, Ints
from geomob.errors import counted
from geomob.measures.laws.entries import Entries
from geomob.measures.population.shared_places import MOST_TIMES_THE_FIFTH
from geomob.measures.resampling import by_group, entries_of
from geomob.measures.sums import Sums
from geomob.privacy import FEWEST_PEOPLE

IN_WORDS = (
    "Every mark and number comes from five or more people. Bins and cells widen until they hold "
    "five, and whoever lies far from all others is not drawn. A quantile is the mean of the five "
    "people around it. In a mean or a total, nobody counts for more than three times as much as "
    "the fifth largest."
)
TOO_SMALL = (
    "Under five of these people move. Any figure or number would describe a person, so this "
    "report has none. The tables and maps that geomob writes have the results, and are not for "
    "sharing."
)

_MOST_CAPPED_AWAY = 0.25
_POOLED = -1


def capped(amounts: ArrayLike) -> Floats:
    """Cap what each person adds. Unless five add something, nobody does. NaN stays NaN."""
    values = np.asarray(amounts, np.float64)
    known = values[values > 0]
    if len(known) < FEWEST_PEOPLE:
        return np.minimum(values, 0)
    fifth = np.partition(known, -FEWEST_PEOPLE)[-FEWEST_PEOPLE]
    return np.minimum(values, MOST_TIMES_THE_FIFTH * fifth)


def total_in_words(amounts: ArrayLike, noun: str) -> str:
    """Write the total of what people add, capped, and say so if the cap took anything."""
    total = int(capped(amounts).sum())
    return "at least " * bool(total < np.sum(amounts)) + counted(total, noun)


def _counting(values: ArrayLike, weights: ArrayLike) -> tuple[Floats, Floats]:
    """Return the values and weights of those who have both, capped."""
    own, weighing = np.asarray(values, np.float64), np.asarray(weights, np.float64)
    counts = ~np.isnan(own) & (weighing > 0)
    return capped(own[counts]), capped(weighing[counts])


def mean_and_deviation(values: ArrayLike, weights: ArrayLike) -> tuple[float, float]:
    """Describe people's values, none of which is negative. Both are NaN without a crowd."""
    own, weighing = _counting(values, weights)
    if len(own) < FEWEST_PEOPLE:
        return np.nan, np.nan
    mean = float(np.average(own, weights=weighing))
    return mean, float(np.average((own - mean) ** 2, weights=weighing) ** 0.5)


def quantiles(values: ArrayLike, weights: ArrayLike, levels: ArrayLike) -> Floats:
    """Average the five people around each quantile. It is NaN if one is among the outer four."""
    own, weighing = _counting(values, weights)
    wanted, found = np.asarray(levels, np.float64), np.full(np.shape(levels), np.nan)
    if not weighing.any():
        return found
    if np.ptp(weighing):
        order = np.argsort(own)
        own, so_far = own[order], weighing[order].cumsum()
    else:
        own, so_far = np.sort(own), np.arange(1.0, len(own) + 1)
    firsts = np.searchsorted(so_far, wanted * so_far[-1]) - FEWEST_PEOPLE // 2
    fits = (firsts >= FEWEST_PEOPLE - 1) & (firsts + 2 * FEWEST_PEOPLE - 1 <= len(own))
    found[fits] = own[firsts[fits, None] + np.arange(FEWEST_PEOPLE)].mean(axis=1)
    return found


def crowd_weight(weights: ArrayLike) -> float:
    """Return a weight that no four of these people reach, for totals that do not name people."""
    own = np.asarray(weights, np.float64)
    heaviest = np.sort(own[own > 0])[-FEWEST_PEOPLE:]
    # A sum of the same weights in another order may fall short by a rounding.
    return heaviest.sum() * (1 - 1e-9) if len(heaviest) == FEWEST_PEOPLE else np.inf


def can_split(part: ArrayLike, whole: ArrayLike, crowd: float = FEWEST_PEOPLE) -> Flags:
    """Say whether a share may be shown: the part and the rest are each a crowd, or nobody."""
    some, everybody = np.asarray(part, np.float64), np.asarray(whole, np.float64)
    sides = np.array(np.broadcast_arrays(some, everybody - some))
    return (everybody >= crowd) & ((sides >= crowd) | (sides <= 1e-9 * everybody)).all(axis=0)


def stepped_shares(shares: ArrayLike, weights: ArrayLike, first: float) -> Floats:
    """Round shares of the same people so that each differs by whole crowds from the ``first``.

    A share is NaN if it, or the rest, comes from too few.
    """
    exact, crowd, whole = np.asarray(shares, np.float64), crowd_weight(weights), np.sum(weights)
    if np.isinf(crowd):
        return exact * np.nan
    step, start = crowd / whole, first if can_split(first * whole, whole, crowd) else 0
    # The steps stop a crowd short of nobody and of everybody.
    least, most = np.ceil(1 - start / step), np.floor((1 - start) / step - 1)
    stepped = start + step * np.round((exact - start) / step).clip(least, most)
    stepped = np.where((exact < step / 2) | (exact > 1 - step / 2), exact, stepped)
    return np.where(can_split(exact * whole, whole, crowd), stepped.round(8), np.nan)


def _dealt(entries: Entries) -> Entries:
    """Add up what each group of people has under each key, in the order of the keys.

    Groups bound the work. Five of them hold at least five people.
    """
    keys, amounts = by_group(entries)
    return entries_of(Sums(keys[amounts > 0], amounts[amounts > 0]))


def _by_key(entries: Entries) -> Iterator[tuple[int, Ints, Floats]]:
    """Yield each key in rising order, with who adds to it and how much."""
    person, key, amount = _dealt(entries)
    keys, starts = np.unique(key, return_index=True)
    people, amounts = (np.split(np.asarray(own), starts)[1:] for own in (person, amount))
    return zip(keys.tolist(), people, amounts, strict=True)


def _pooled_totals(entries: Entries) -> pd.Series:
    """Total by key, after pooling the keys that have no crowd under one key."""
    person, key, amount = _dealt(entries)
    _, which, people = np.unique(key, return_inverse=True, return_counts=True)
    pooled = Entries(person, np.where(people[which] >= FEWEST_PEOPLE, key, _POOLED), amount)
    sums = {key: capped(amounts).sum() for key, _, amounts in _by_key(pooled)}
    return pd.Series(list(sums.values()), pd.Index(list(sums), np.int64), np.float64)


def totals(entries: Entries) -> pd.Series:
    """Return the total under each key that has a crowd. No key may be negative."""
    return _pooled_totals(entries).drop(_POOLED, errors="ignore")


def shares(entries: Entries) -> pd.Series:
    """Return those totals as shares. What they leave of 1 is nothing, or comes from a crowd too."""
    sums = _pooled_totals(entries)
    return sums.drop(_POOLED, errors="ignore") / (sums.sum() or 1)


def speaks_for_crowds(entries: Entries) -> bool:
    """Say whether a number that was made from the plain totals under these keys may be shown."""
    return all(
        capped(amounts).sum() >= (1 - _MOST_CAPPED_AWAY) * amounts.sum()
        for _, _, amounts in _by_key(entries)
    )


class Bins(NamedTuple):
    """Bins that each hold a crowd, in rising order, from step ``low`` up to step ``high``."""

    low: Ints
    high: Ints
    amount: Floats
    is_open: Flags  # It is at one end, and holds the few who lie beyond it too.


def bins(entries: Entries) -> Bins:
    """Merge the steps of a scale, which are the keys, until each bin holds a crowd.

    The scale ends at the fifth highest person and the fifth lowest. A step with a crowd of its own
    stays as narrow as it is, so that no peak is flattened.
    """
    person, key, amount = dealt = _dealt(entries)
    firsts, lasts = (
        np.sort(np.unique(own, return_index=True)[1]) for own in (person, person[::-1])
    )
    if len(firsts) < FEWEST_PEOPLE:
        return _NO_BINS
    bottom, top = key[firsts[FEWEST_PEOPLE - 1]], key[::-1][lasts[FEWEST_PEOPLE - 1]]
    if bottom > top:
        return _NO_BINS
    lows, highs, waiting = list[int](), list[int](), set[int]()
    clipped = key.clip(bottom, top)
    for step, people, _ in reversed(list(_by_key(dealt._replace(key=clipped)))):
        waiting.update(people.tolist())
        if len(waiting) >= FEWEST_PEOPLE:
            highs.append(step + 1 if len(people) >= FEWEST_PEOPLE else lows[-1])
            lows.append(step)
            waiting.clear()
    low, high = np.array(lows[::-1]), np.array(highs[::-1])
    if entries.amount is not None and np.bincount(entries.person).max() == 1:
        # The amounts are people's weights. Among a bin's few, even a usual one would be capped.
        of_each = (np.searchsorted(low, entries.key, "right") - 1).clip(0)
        sums = np.bincount(of_each, capped(entries.amount)).astype(np.float64)
    else:
        sums = totals(
            Entries(person, np.searchsorted(low, clipped, "right") - 1, amount)
        ).to_numpy()
    is_open = np.zeros(len(low), np.bool_)
    is_open[0] |= key[0] < bottom
    is_open[-1] |= key[-1] > top
    return Bins(low, high, sums, is_open)


_NO_BINS = Bins(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0), np.empty(0, np.bool_))


def extent(points: Floats) -> Floats:
    """Return how far a crowd spreads along each axis, without its outer few. It may be negative."""
    outer, ordered = max(len(points) // 20, FEWEST_PEOPLE - 1), np.sort(points, axis=0)
    return ordered[-1 - outer] - ordered[outer]


def cells(points: Floats, sides: float | Floats) -> tuple[Floats, Ints]:
    """Return the lower corners of the cells that hold a crowd, and each person's cell or -1."""
    column, row = np.floor(points / sides).astype(np.int64).T
    cell, _ = pd.factorize(column * 2**32 + row, sort=True)
    is_crowd = np.bincount(cell) >= FEWEST_PEOPLE
    corners: Array = np.empty((len(is_crowd), 2))
    corners[cell] = np.column_stack([column, row]) * sides
    return corners[is_crowd], np.where(is_crowd, is_crowd.cumsum() - 1, -1)[cell]
