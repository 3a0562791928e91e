"""The little that is kept of everybody's visits, since each person is matched against all."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from geomob.compiled import Array, Floats, Ints
from geomob.geo.index import NOWHERE
from geomob.measures.risk.matches import fewest_matches
from geomob.records.calendar import slice_edges, slice_of
from geomob.records.places import Places, home_places, usual_places
from geomob.records.table import Tracks


class Traces(NamedTuple):
    """Whole people. A *place* is one person's location, and a *cell* is what places can share."""

    users: pd.Index
    visits: Ints  # how many each person has
    place: Array  # of each visit
    time: Ints  # of each visit, if wanted
    home_and_work: Ints  # two places for each person, of which the second may be NOWHERE
    location: pd.Index  # of each place

    @classmethod
    def of(cls, tracks: Tracks, places: Places, is_timed: bool) -> Self:
        """Reduce a batch."""
        return cls(
            tracks.users,
            np.diff(tracks.offsets),
            places.of_row.astype(np.int32),
            tracks.time[: len(tracks.time) * is_timed].copy(),
            _home_and_work(tracks, places),
            pd.Index(tracks.values_at("location", places.first_row)),
        )

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """Put batches together."""
        users, visits, place, time, pairs, location = zip(*parts, strict=True)
        firsts = np.cumsum([0, *map(len, location[:-1])]).tolist()
        return cls(
            users[0].append(list(users[1:])),
            np.concatenate(visits),
            np.concatenate([own + first for own, first in zip(place, firsts, strict=True)]),
            np.concatenate(time),
            np.concatenate(
                [own + first * (own != NOWHERE) for own, first in zip(pairs, firsts, strict=True)]
            ),
            location[0].append(list(location[1:])),
        )

    def own_cells(self) -> Ints:
        """Number the places by their location."""
        return pd.factorize(self.location)[0]

    def slices(self, every: str, timezone: str | None) -> Ints:
        """Return the slice of time of each visit."""
        edges = slice_edges(self.time.min(), self.time.max(), every, timezone)
        return slice_of(self.time, edges.asi8)

    def risk(
        self, cells: Ints, known: int, slices: Ints | None = None, workers: int | None = None
    ) -> Floats:
        """Return each person's risk if some visits' cells are known, and perhaps their slices."""
        items = cells.take(self.place)
        if slices is not None:
            inside = items != NOWHERE
            items[inside] = pd.factorize((slices * (cells.max() + 1) + items)[inside])[0]
        offsets = np.append(0, np.cumsum(self.visits))
        return _chance(fewest_matches(offsets, items, known, workers))

    def home_and_work_risk(self, cells: Ints, workers: int | None = None) -> Floats:
        """Return each person's risk if the cells of their home and work are known."""
        places = self.home_and_work.ravel()
        items = np.where(places == NOWHERE, NOWHERE, cells[places])
        return _chance(fewest_matches(np.arange(0, len(items) + 1, 2), items, 2, workers))


def _chance(matches: Ints) -> Floats:
    return 1 / np.where(matches > 0, matches, np.nan)


def _home_and_work(tracks: Tracks, places: Places) -> Ints:
    """Work is where the ``activity`` says, or else the heaviest place that is not home."""
    home, heaviest = home_places(tracks, places), places.offsets[:-1]
    work = heaviest + (home == heaviest)
    work[work == places.offsets[1:]] = NOWHERE
    if "activity" in tracks.frame:
        at_work = tracks.has_activity("work")
        is_seen = np.logical_or.reduceat(at_work, tracks.offsets[:-1])
        work = np.where(is_seen, usual_places(places, at_work), work)
    return np.column_stack([home, work])
