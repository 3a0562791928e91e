"""What each person adds to a law, in a form that can be totalled or resampled."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from geomob.compiled import Floats, Ints
from geomob.errors import InputError
from geomob.measures.people.profiles import ratio
from geomob.measures.sums import Sums, add_sums, sums_of
from geomob.records.batches import Batches, Visits
from geomob.records.places import Places, rank_places
from geomob.records.table import Tracks

STEPS_A_DECADE = 20


class Entries(NamedTuple):
    """Each entry adds its amount, or else 1, under a key for a person of the batch."""

    person: Ints
    key: Ints
    amount: Floats | None = None


def weighed(entries: Entries, tracks: Tracks) -> Entries:
    """Count each entry for as many people as its person represents."""
    if tracks.represents is None:
        return entries
    amount = 1 if entries.amount is None else entries.amount
    return entries._replace(amount=tracks.represents[entries.person] * amount)


def on_log_steps(person: Ints, values: Floats, amount: Floats | None = None) -> Entries:
    """Enter each positive value under its step on a fixed logarithmic scale, where 1 is step 0."""
    kept = values > 0
    # The nudge keeps a power of ten from falling into the step below it.
    steps = np.floor(STEPS_A_DECADE * np.log10(values[kept]) + 1e-9).astype(np.int64)
    return Entries(person[kept], steps, None if amount is None else amount[kept])


def total_of(visits: Visits, enter: Callable[[Tracks, Places], Entries]) -> Sums:
    """Add up everybody's entries, by the people whom they represent."""

    def own(tracks: Tracks) -> Sums | None:
        if not len(tracks):
            return None
        _, key, amount = weighed(enter(tracks, rank_places(tracks)), tracks)
        return sums_of(key, amount)

    parts = [part for part in Batches(visits).map(own) if part is not None]
    if not parts:
        raise InputError("There are no visits.")
    return add_sums(parts)


def in_bins(sums: Sums, bins: int) -> Floats:
    """Return the amount under each key from 0."""
    return np.bincount(sums.keys, sums.amounts, bins).astype(np.float64)


def as_shares(amounts: Floats) -> Floats:
    """Scale each row to sum to 1, or to NaN if it has nothing."""
    return ratio(amounts, amounts.sum(axis=-1, keepdims=True))
