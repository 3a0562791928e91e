"""DBSCAN for many people at once, each apart from the others."""

from collections.abc import Iterator, Sequence

import numpy as np

from geomob.compiled import Floats, Ints
from geomob.geo.spanning import spanning_edges
from geomob.geo.sphere import arcs_km


def cluster_labels(offsets: Ints, vectors: Floats, radii_km: Sequence[float]) -> Iterator[Ints]:
    """For each rising radius, number the clusters of each person's points, with minPts 2.

    A noise point is a cluster of its own. With minPts 2, a person's spanning tree joins
    the same clusters as all their pairs would, so they are the connected parts of its short edges.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    size, edges = len(vectors), spanning_edges(offsets, vectors, radii_km)
    km = arcs_km(edges.chord2)
    labels = np.arange(size)
    for radius in radii_km:
        joins = np.flatnonzero((km <= radius) & (labels[edges.a] != labels[edges.b]))
        if len(joins):
            nodes, ends = np.unique(labels[[edges.a[joins], edges.b[joins]]], return_inverse=True)
            graph = coo_array((np.ones(len(joins)), ends.reshape(2, -1)), (len(nodes),) * 2)
            found = connected_components(graph, directed=False)[1]
            least, renamed = np.full(len(nodes), size), np.arange(size)
            np.minimum.at(least, found, nodes)
            renamed[nodes] = least[found]
            labels = renamed[labels]
        # A cluster goes by its first point.
        yield (np.cumsum(labels == np.arange(size)) - 1)[labels]
