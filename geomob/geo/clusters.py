"""DBSCAN for many people at once, each apart from the others."""

from collections.abc import Iterator, Sequence

import numpy as np

from geomob.compiled import Floats, Ints
from geomob.geo.spanning import spanning_edges
from geomob.geo.sphere import arcs_km

_PRUNINGS = 3


def cluster_labels(offsets: Ints, vectors: Floats, radii_km: Sequence[float]) -> Iterator[Ints]:
    """For each rising radius, number the clusters of each person's points, with minPts 2.

    A noise point is a cluster of its own. With minPts 2, a person's spanning tree joins
    the same clusters as all their pairs would, so DBSCAN is given only its edges.
    """
    size, edges = len(vectors), spanning_edges(offsets, vectors, radii_km)
    km = arcs_km(edges.chord2)
    labels = np.arange(size)
    for radius in radii_km:
        joins = np.flatnonzero((km <= radius) & (labels[edges.a] != labels[edges.b]))
        if len(joins):
            nodes, ends = np.unique(labels[[edges.a[joins], edges.b[joins]]], return_inverse=True)
            a, b = ends.reshape(2, -1)
            found = _clusters_of_forest(a, b, len(nodes))
            least, renamed = np.full(len(nodes), size), np.arange(size)
            np.minimum.at(least, found, nodes)
            renamed[nodes] = least[found]
            labels = renamed[labels]
        # A cluster goes by its first point.
        yield (np.cumsum(labels == np.arange(size)) - 1)[labels]


def _clusters_of_forest(a: Ints, b: Ints, size: int, prunings: int = _PRUNINGS) -> Ints:
    """Label the ends of edges, with numbers below their count.

    DBSCAN takes microseconds for each point, so one with a single edge just follows its neighbour.
    """
    if not prunings:
        return _dbscan(a, b, size)
    degree = np.bincount(np.concatenate([a, b]), minlength=size)
    is_inner = (degree[a] > 1) & (degree[b] > 1)
    found = np.arange(size)
    if is_inner.any():
        nodes, ends = np.unique([a[is_inner], b[is_inner]], return_inverse=True)
        one, other = ends.reshape(2, -1)
        found[nodes] = nodes[_clusters_of_forest(one, other, len(nodes), prunings - 1)]
    leaf, stem = np.where(degree[a] == 1, [a, b], [b, a])[:, ~is_inner]
    found[leaf] = found[stem]
    return found


def _dbscan(a: Ints, b: Ints, size: int) -> Ints:
    from scipy.sparse import csr_matrix
    from sklearn.cluster import DBSCAN

    own = np.arange(size)
    pairs = np.concatenate([a, b, own]), np.concatenate([b, a, own])
    # Every edge is within the radius; equal lengths spare DBSCAN from sorting them.
    graph = csr_matrix((np.full(len(pairs[0]), 0.5), pairs))
    return DBSCAN(eps=1, min_samples=2, metric="precomputed").fit_predict(graph)
