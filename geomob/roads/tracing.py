"""Roads as chains of points, in which lines that meet share a point."""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from geomob.compiled import Flags, Floats, Ints
from geomob.geo.sphere import arcs_km

# The ends of lines that were drawn by hand miss each other by up to this much.
LOOSE_END_KM = 0.001

_SAMPLE_KM, _CANDIDATES = 0.2, 24


class Nearby(NamedTuple):
    """For each of some points, a row of candidate segments, how far along each, and how far off."""

    segment: Ints
    along: Floats
    km: Floats


class Chains(NamedTuple):
    """Lines as runs of numbered points. Segment s joins the stops s and s + 1 of one line."""

    vectors: Floats  # of the points
    point: Ints  # at each stop
    line: Ints  # of each stop
    road: Ints  # of each line, as a row of the roads

    def segments(self) -> Ints:
        """Return the first stop of every segment."""
        return np.flatnonzero(np.diff(self.line) == 0)

    def km(self, segments: Ints) -> Floats:
        """Return the lengths of some segments."""
        steps = self.vectors[self.point[segments + 1]]
        steps -= self.vectors[self.point[segments]]
        return arcs_km(np.einsum("ij,ij->i", steps, steps))

    def nearby(self, segments: Ints, vectors: Floats) -> Nearby:
        """Find those of some segments that pass nearest to each point."""
        km = self.km(segments)
        counts = np.ceil(km / max(_SAMPLE_KM, km.mean())).clip(1).astype(np.int64)
        sampled = segments.repeat(counts)
        number = np.arange(len(sampled)) - (counts.cumsum() - counts).repeat(counts)
        samples = self.at(sampled, (number + 0.5) / counts.repeat(counts))
        tree = KDTree(samples, balanced_tree=False, compact_nodes=False)
        ranks = range(1, min(_CANDIDATES, len(sampled)) + 1)
        found = sampled[tree.query(vectors, ranks)[1]]
        start, end = (self.vectors[self.point[found + stop]] for stop in (0, 1))
        span, offset = end - start, vectors[:, None] - start
        along = ((span * offset).sum(axis=-1) / (span**2).sum(axis=-1).clip(1e-30)).clip(0, 1)
        gaps = self.at(found, along) - vectors[:, None]
        return Nearby(found, along, arcs_km((gaps**2).sum(axis=-1)))

    def at(self, segments: Ints, along: Floats) -> Floats:
        """Return the vectors that lie some way along segments."""
        start, end = (self.vectors[self.point[segments + stop]] for stop in (0, 1))
        between = start + (end - start) * along[..., None]
        return between / np.linalg.norm(between, axis=-1, keepdims=True)

    def with_stops(self, segments: Ints, along: Floats, points: Ints) -> Self:
        """Lead segments through more points."""
        order = np.lexsort((along, segments))
        after = segments[order] + 1
        return self._replace(
            point=np.insert(self.point, after, points[order]),
            line=np.insert(self.line, after, self.line[after]),
        )

    def with_points(self, segments: Ints, along: Floats) -> tuple[Self, Ints]:
        """Make sure of a point some way along each segment, and return those points."""
        km = self.km(segments)
        is_inner = np.minimum(along, 1 - along) * km > LOOSE_END_KM
        points = self.point[segments + (along > 0.5)]
        spots, which = np.unique((segments + 1j * along)[is_inner], return_inverse=True)
        segments, along = spots.real.astype(np.int64), spots.imag
        added = len(self.vectors) + np.arange(len(spots))
        points[is_inner] = added[which]
        more = self._replace(vectors=np.vstack([self.vectors, self.at(segments, along)]))
        # A road that has a line for each direction needs the point on both.
        spot, twin = self._twins(segments)
        along = np.where(
            self.point[twin] == self.point[segments[spot]], along[spot], 1 - along[spot]
        )
        return more.with_stops(twin, along, added[spot]), points

    def _twins(self, segments: Ints) -> tuple[Ints, Ints]:
        """Pair each of some segments, by its position, with all that join the same two points."""
        is_touched = np.zeros(len(self.vectors), np.bool_)
        is_touched[self.point[segments]] = is_touched[self.point[segments + 1]] = True
        others = self.segments()
        others = others[is_touched[self.point[others]]]
        own, theirs = (
            pd.DataFrame(np.sort(self.point[some[:, None] + np.arange(2)]), columns=["low", "high"])
            for some in (segments, others)
        )
        pairs = own.assign(own=range(len(own))).merge(theirs.assign(twin=others))
        return pairs["own"].to_numpy(np.int64), pairs["twin"].to_numpy(np.int64)


def are_ends(line: Ints) -> Flags:
    """Mark the first and the last stop of each line."""
    changes = np.diff(line, prepend=-1, append=-1) != 0
    return changes[:-1] | changes[1:]
