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


class Entries(NamedTuple):
    """Each entry adds its amount, or else 1, under a key for a person of the batch."""

    person: Ints
    key: Ints
    amount: Floats | None = None


def total_of(visits: Visits, enter: Callable[[Tracks, Places], Entries]) -> Sums:
    """Add up everybody's entries, by the people whom they represent."""

    def own(tracks: Tracks) -> Sums | None:
        if not len(tracks):
            return None
        person, key, amount = enter(tracks, rank_places(tracks))
        if tracks.represents is not None:
            amount = tracks.represents[person] * (1 if amount is None else amount)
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
