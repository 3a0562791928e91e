"""Walks to stops, from them and between them: on the roads if there are any, or else straight."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from geomob.compiled import Array, Floats, Ints
from geomob.geo.sphere import arcs_km, squared_chords
from geomob.modes import DETOUR, WALK
from geomob.resources import require_memory
from geomob.routing.matrices import matrix, pairs_within
from geomob.transit.tables import SMALLER
from geomob.transit.transfers import FORBIDDEN, require_few_changes

CHANGE_MINUTES, STOP_MINUTES = 10, 30

_BYTES_PER_WALK = 80


class Walks(NamedTuple):
    """Start i has those from ``first[i]`` up to ``first[i + 1]``, the shortest first."""

    first: Ints
    end: Array
    seconds: Array
    km: Array

    @classmethod
    def of(cls, pairs: pd.DataFrame, starts: int, by: str = "from") -> "Walks":
        """Lay out a table of walks. If it is ``by`` their "to", they are followed backward."""
        start, end = pairs[by].to_numpy(), pairs["to" if by == "from" else "from"].to_numpy()
        order = np.lexsort((end, pairs["seconds"], start))
        return cls(
            np.searchsorted(start[order], np.arange(starts + 1)),
            end[order].astype(np.int32),
            pairs["seconds"].to_numpy()[order].round().astype(np.int32),
            pairs["km"].to_numpy(np.float32)[order],
        )


class Walking:
    """Walks among some stops and some other points. ``roads`` is a region's input, or None."""

    def __init__(
        self, stops: Floats, points: Floats, roads: Any, kmh: float, workers: int | None
    ) -> None:
        self._vectors, self._kmh, self._workers = np.concatenate([stops, points]), kmh, workers
        self.first_point = len(stops)
        self._router = roads and roads.router(self._vectors, modes=(WALK,), walk_kmh=kmh)

    def matrix(self, starts: Ints, ends: Ints) -> tuple[Array, Array]:
        """Return the minutes and km from each to each."""
        if self._router:
            return matrix(self._router, WALK, starts, ends, self._workers)
        km = DETOUR * arcs_km(cdist(self._vectors[starts], self._vectors[ends], "sqeuclidean"))
        return (km * (60 / self._kmh)).astype(np.float32), km.astype(np.float32)

    def within(self, starts: Ints, ends: Ints, minutes: float) -> pd.DataFrame:
        """List ``from``, ``to``, ``seconds`` and ``km`` of the walks that take no longer."""
        if not self._router:
            return self._straight_within(starts, ends, minutes)
        first, end, taken, km = pairs_within(
            self._router, WALK, starts, ends, minutes, self._workers
        )
        return _pairs(starts.repeat(np.diff(first)), ends[end], 60 * taken, km)

    def _straight_within(self, starts: Ints, ends: Ints, minutes: float) -> pd.DataFrame:
        reach = float(np.sqrt(squared_chords(minutes / 60 * self._kmh / DETOUR)))
        here, there = KDTree(self._vectors[starts]), KDTree(self._vectors[ends])
        size = _BYTES_PER_WALK * float(here.count_neighbors(there, reach))
        require_memory(size, "The walks to and between stops", SMALLER)
        found = here.sparse_distance_matrix(there, reach, output_type="ndarray")
        km = DETOUR * arcs_km(found["v"] ** 2)
        return _pairs(starts[found["i"]], ends[found["j"]], km * (3600 / self._kmh), km)

    def changes(self, stops: Ints, rules: pd.DataFrame) -> Walks:
        """Find the changes among some stops: short walks, except where a feed has a rule."""
        tree = KDTree(self._vectors[stops])
        reach = np.sqrt(squared_chords(CHANGE_MINUTES / 60 * self._kmh / DETOUR))
        require_few_changes(tree.count_neighbors(tree, reach))
        walked = self.within(stops, stops, CHANGE_MINUTES)
        # Trips run on beyond the roads, where people must still be able to change.
        beyond = np.setdiff1d(stops, walked["from"])
        ruled = rules[["from", "to"]].to_numpy(np.int64).T
        km = DETOUR * arcs_km(np.square(np.subtract(*self._vectors[ruled])).sum(axis=1))
        pairs = _overlaid(
            [
                walked,
                self._straight_within(beyond, stops, CHANGE_MINUTES),
                _pairs(stops, stops, 0.0, 0.0),
                _pairs(ruled[0], ruled[1], rules["seconds"].to_numpy(), km),
            ]
        )
        return Walks.of(pairs[pairs["seconds"] < FORBIDDEN], self.first_point)


def _pairs(start: Ints, end: Ints, seconds: Array | float, km: Array | float) -> pd.DataFrame:
    return pd.DataFrame({"from": start, "to": end, "seconds": seconds, "km": km})


def _overlaid(tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Let later tables replace the pairs of earlier ones."""
    filled = [table for table in tables if len(table)] or tables[:1]
    return pd.concat(filled).drop_duplicates(["from", "to"], keep="last")
