"""DBSCAN for many people at once, each apart from the others, by way of spanning trees."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from geomob.compiled import Floats, Ints, inlined, kernel
from geomob.geo.sphere import Vector, arcs_km, squared_chord, squared_chords, vector_at

# Up to here, trying every pair is quicker than building a k-d tree.
MOST_FOR_ALL_PAIRS = 1500

_LEAF_SIZE = 16
_MIXED = -1
_ROUNDING = 1e-9


class Edges(NamedTuple):
    """Pairs of points, and the squared chord between them. Spare entries are infinitely long."""

    a: Ints
    b: Ints
    chord2: Floats


def _no_edges(size: int) -> Edges:
    return Edges(np.arange(size), np.arange(size), np.full(size, np.inf))


def cluster_labels(offsets: Ints, vectors: Floats, radii_km: Sequence[float]) -> Iterator[Ints]:
    """For each rising radius, number the clusters of each person's points, with minPts 2.

    A noise point is a cluster of its own. With minPts 2, a person's spanning tree joins
    the same clusters as all their pairs would, so they are the connected parts of its short edges.
    """
    size, edges = len(vectors), _spanning_edges(offsets, vectors, radii_km)
    km, group, taken = arcs_km(edges.chord2), np.arange(size), _no_edges(size)
    for radius in radii_km:
        _join(edges._replace(chord2=np.where(km <= radius, edges.chord2, np.inf)), group, taken, 0)
        # A cluster goes by its first point.
        yield (np.cumsum(group == np.arange(size)) - 1)[group]


def _spanning_edges(offsets: Ints, vectors: Floats, radii_km: Sequence[float]) -> Edges:
    """Join each person's unit vectors, so that the edges within any of the radii span a cluster."""
    edges, counts = _no_edges(len(vectors)), np.diff(offsets)
    is_small = counts <= MOST_FOR_ALL_PAIRS
    longest = int(counts[is_small].max(initial=0))
    scratch = np.empty((4, longest)), np.empty((2, longest), np.int64)
    _prim(offsets[:-1][is_small], counts[is_small], vectors, edges.b, edges.chord2, *scratch)
    for person in np.flatnonzero(~is_small):
        rows = slice(*offsets[person : person + 2])
        a, b, edges.chord2[rows] = _boruvka(vectors[rows], radii_km)
        edges.a[rows], edges.b[rows] = a + rows.start, b + rows.start
    return edges


@kernel
def _prim(
    starts: Ints,
    counts: Ints,
    vectors: Floats,
    parent: Ints,
    chord2: Floats,
    floats: Floats,
    ints: Ints,
) -> None:
    """Prim's algorithm. The points not yet in the tree are kept packed at the front."""
    x, y, z, best = floats[0], floats[1], floats[2], floats[3]
    point, nearest = ints[0], ints[1]
    for person in range(len(starts)):
        start, left = starts[person], counts[person]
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


class _Tree(NamedTuple):
    """A full k-d tree. The root is node 1, and node n has the children 2n and 2n + 1."""

    rows: Ints  # of the points in the leaves, from left to right
    points: Floats
    low: Floats  # the corners of each node's box
    high: Floats


def _tree_of(vectors: Floats) -> _Tree:
    depth = (len(vectors) // _LEAF_SIZE).bit_length()
    # A few points are repeated, so that every leaf is as full as the others.
    rows = np.resize(np.arange(len(vectors)), -(-len(vectors) // 2**depth) * 2**depth)
    low, high = np.zeros((2, 2 ** (depth + 1), 3))
    for level in range(depth + 1):
        nodes, rows = slice(2**level, 2 ** (level + 1)), rows.reshape(2**level, -1)
        axes = np.stack([axis[rows] for axis in vectors.T])
        low[nodes], high[nodes] = axes.min(axis=2).T, axes.max(axis=2).T
        widest = axes[(high[nodes] - low[nodes]).argmax(axis=1), np.arange(len(rows))]
        rows = np.take_along_axis(rows, widest.argpartition(rows.shape[1] // 2), axis=1)
    return _Tree(rows.ravel(), vectors[rows.ravel()], low, high)


def _boruvka(vectors: Floats, radii_km: Sequence[float]) -> Edges:
    """Join each group of points to a nearest other, which halves their number every round."""
    size, tree = len(vectors), _tree_of(vectors)
    limits = squared_chords(np.asarray(radii_km))
    edges, shortest = _no_edges(size), _no_edges(size)
    node_group, stack = np.empty(len(tree.low), np.int64), np.empty(64, np.int64)
    group, joined, before = np.arange(size), 0, -1
    while joined > before:
        shortest.chord2[:] = np.inf
        _find_shortest(tree, limits, group[tree.rows], node_group, stack, np.empty(size), shortest)
        before, joined = joined, _join(shortest, group, edges, joined)
    return edges


@inlined
def _to_beat(chord2: float, limits: Floats) -> float:
    """A shorter edge is worth finding only if it comes within a smaller radius than this one."""
    bound = 0.0
    for limit in limits:
        if limit * (1 - _ROUNDING) <= chord2:
            bound = max(bound, limit * (1 + _ROUNDING) + 1e-300)
    return min(bound, chord2)


@inlined
def _box_chord2(tree: _Tree, node: int, point: Vector) -> float:
    total = 0.0
    for axis in range(3):
        gap = max(tree.low[node, axis] - point[axis], point[axis] - tree.high[node, axis], 0.0)
        total += gap**2
    return total


@kernel
def _find_shortest(
    tree: _Tree,
    limits: Floats,
    group: Ints,
    node_group: Ints,
    stack: Ints,
    bound: Floats,
    shortest: Edges,
) -> None:
    """Find each group's shortest edge to another, passing over nodes that lie wholly in it."""
    leaves = len(node_group) // 2
    width = len(group) // leaves
    for leaf in range(leaves):
        node_group[leaves + leaf] = group[leaf * width]
        for at in range(leaf * width, (leaf + 1) * width):
            if group[at] != group[leaf * width]:
                node_group[leaves + leaf] = _MIXED
    for node in range(leaves - 1, 0, -1):
        left, right = node_group[2 * node], node_group[2 * node + 1]
        node_group[node] = left if left == right else _MIXED

    for own in range(len(bound)):
        bound[own] = _to_beat(np.inf, limits)
    for at in range(len(group)):
        own, point = group[at], vector_at(tree.points, at)
        stack[0], waiting = 1, 1
        while waiting:
            waiting -= 1
            node = stack[waiting]
            if node_group[node] == own or _box_chord2(tree, node, point) >= bound[own]:
                continue
            if node < leaves:
                near = 2 * node
                near += _box_chord2(tree, near + 1, point) < _box_chord2(tree, near, point)
                stack[waiting], stack[waiting + 1] = near ^ 1, near
                waiting += 2
                continue
            for other in range((node - leaves) * width, (node - leaves + 1) * width):
                chord2 = squared_chord(point, vector_at(tree.points, other))
                if group[other] != own and chord2 < bound[own]:
                    shortest.a[own], shortest.b[own] = tree.rows[at], tree.rows[other]
                    shortest.chord2[own], bound[own] = chord2, _to_beat(chord2, limits)


@inlined
def _leader(group: Ints, point: int) -> int:
    while group[point] != point:
        group[point] = group[group[point]]
        point = group[point]
    return point


@kernel
def _join(shortest: Edges, group: Ints, edges: Edges, joined: int) -> int:
    """Add the edges that close no loop, merge their groups, and return the edges so far."""
    for own in range(len(group)):
        if shortest.chord2[own] < np.inf:
            a, b = _leader(group, shortest.a[own]), _leader(group, shortest.b[own])
            if a != b:
                group[max(a, b)] = min(a, b)
                edges.a[joined], edges.b[joined] = shortest.a[own], shortest.b[own]
                edges.chord2[joined] = shortest.chord2[own]
                joined += 1
    for point in range(len(group)):
        group[point] = _leader(group, point)
    return joined
