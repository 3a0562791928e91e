"""DBSCAN for many people at once, each apart from the others."""

from collections.abc import Iterable, Iterator

import numpy as np
from scipy.sparse import csr_matrix

from geomob.compiled import Floats, Ints, kernel
from geomob.geo.sphere import arcs_km


def cluster_labels(offsets: Ints, vectors: Floats, radii_km: Iterable[float]) -> Iterator[Ints]:
    """For each rising radius, number the clusters of each person's points, with minPts 2.

    A noise point is a cluster of its own. With minPts 2, a person's shortest spanning tree joins
    the same clusters as all their pairs would, so DBSCAN is given only its edges.
    """
    from sklearn.cluster import DBSCAN

    size = len(vectors)
    parent, chord2 = np.empty(size, np.int64), np.empty(size)
    longest = int(np.diff(offsets).max(initial=0))
    _spanning_trees(
        offsets, vectors, parent, chord2, np.empty((4, longest)), np.empty((2, longest), np.int64)
    )
    km = arcs_km(chord2)
    labels = np.arange(size)
    for radius in radii_km:
        joins = np.flatnonzero((km <= radius) & (labels != labels[parent]))
        if len(joins):
            nodes, ends = np.unique([labels[joins], labels[parent[joins]]], return_inverse=True)
            a, b = ends.reshape(2, -1)
            own = np.arange(len(nodes))
            pairs = np.concatenate([a, b, own]), np.concatenate([b, a, own])
            # Every edge is within the radius; equal lengths spare DBSCAN from sorting them.
            graph = csr_matrix((np.full(len(pairs[0]), 0.5), pairs))
            found = DBSCAN(eps=1, min_samples=2, metric="precomputed").fit_predict(graph)
            renamed = np.arange(size)
            renamed[nodes] = nodes[np.unique(found, return_index=True)[1]][found]
            labels = renamed[labels]
        yield np.unique(labels, return_inverse=True)[1]


@kernel
def _spanning_trees(
    offsets: Ints, vectors: Floats, parent: Ints, chord2: Floats, floats: Floats, ints: Ints
) -> None:
    """Prim's algorithm. The points not yet in the tree are kept packed at the front."""
    x, y, z, best = floats[0], floats[1], floats[2], floats[3]
    point, nearest = ints[0], ints[1]
    for person in range(len(offsets) - 1):
        start, left = offsets[person], offsets[person + 1] - offsets[person]
        for i in range(left):
            x[i], y[i], z[i] = vectors[start + i, 0], vectors[start + i, 1], vectors[start + i, 2]
            best[i], point[i], nearest[i] = np.inf, start + i, start + i
        pick = 0
        while left:
            joined, at_x, at_y, at_z = point[pick], x[pick], y[pick], z[pick]
            parent[joined], chord2[joined] = nearest[pick], best[pick]
            left -= 1
            x[pick], y[pick], z[pick], best[pick] = x[left], y[left], z[left], best[left]
            point[pick], nearest[pick] = point[left], nearest[left]
            for i in range(left):
                gap = (x[i] - at_x) ** 2 + (y[i] - at_y) ** 2 + (z[i] - at_z) ** 2
                nearest[i] = joined if gap < best[i] else nearest[i]
                best[i] = min(gap, best[i])
            pick, least = 0, np.inf
            for i in range(left):
                if best[i] < least:
                    pick, least = i, best[i]
