"""DBSCAN for many people at once, each apart from the others."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.sparse import csr_matrix

from geomob.compiled import Floats, Ints
from geomob.geo.spanning import spanning_edges
from geomob.geo.sphere import arcs_km


def cluster_labels(offsets: Ints, vectors: Floats, radii_km: Sequence[float]) -> Iterator[Ints]:
    """For each rising radius, number the clusters of each person's points, with minPts 2.

    A noise point is a cluster of its own. With minPts 2, a person's spanning tree joins
    the same clusters as all their pairs would, so DBSCAN is given only its edges.
    """
    from sklearn.cluster import DBSCAN

    size, edges = len(vectors), spanning_edges(offsets, vectors, radii_km)
    km = arcs_km(edges.chord2)
    labels = np.arange(size)
    for radius in radii_km:
        joins = np.flatnonzero((km <= radius) & (labels[edges.a] != labels[edges.b]))
        if len(joins):
            nodes, ends = np.unique(labels[[edges.a[joins], edges.b[joins]]], return_inverse=True)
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
