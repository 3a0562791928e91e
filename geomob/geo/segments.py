"""Find the nearest of many short arcs to each point, in a packed tree of boxes."""

import math

import numpy as np

from geomob.compiled import Floats, Ints, inlined, kernel
from geomob.geo.hilbert import hilbert_keys
from geomob.geo.sphere import EARTH_RADIUS_KM, Vector, degrees_of, squared_chord, vector_at

_LEAF = 4


class SegmentTree:
    """Arcs between unit vectors. Each may count as some km further away than it is."""

    def __init__(self, start: Floats, end: Floats, extra_km: Floats) -> None:
        self._order = np.argsort(hilbert_keys(*degrees_of(start + end)), kind="stable")
        start, end = start[self._order], end[self._order]
        self._arcs = start, end, extra_km[self._order] / EARTH_RADIUS_KM
        # An arc bulges beyond its chord.
        bulge = ((end - start) ** 2).sum(axis=1, keepdims=True) / 4
        firsts = np.arange(0, len(start), _LEAF)
        leaves = 1 << (len(firsts) - 1).bit_length()
        # Box i holds the boxes 2i and 2i + 1. Its upper corner is negated, so both are minima.
        boxes = self._boxes = np.full((2 * leaves, 2, 3), np.inf)
        for corner, sign in enumerate((1, -1)):
            least = np.minimum(sign * start, sign * end) - bulge
            boxes[leaves : leaves + len(firsts), corner] = np.minimum.reduceat(least, firsts)
        while leaves := leaves // 2:
            below = boxes[2 * leaves : 4 * leaves]
            boxes[leaves : 2 * leaves] = np.minimum(below[::2], below[1::2])

    def nearest(self, vectors: Floats) -> tuple[Ints, Floats, Floats]:
        """Return each point's arc, how far along it the point is nearest, and the squared chord."""
        arc, found = np.zeros(len(vectors), np.int64), np.empty((2, len(vectors)))
        vectors = np.require(vectors, np.float64, ["C", "W"])
        _search(self._boxes, *self._arcs, vectors, np.empty(64, np.int64), arc, found)
        return self._order[arc], found[0], found[1]


@kernel
def _search(
    boxes: Floats,
    start: Floats,
    end: Floats,
    extra: Floats,
    vectors: Floats,
    stack: Ints,
    arcs: Ints,
    found: Floats,
) -> None:
    leaves = len(boxes) // 2
    for row in range(len(vectors)):
        point, best, size = vector_at(vectors, row), math.inf, 1
        stack[0] = 1
        while size:
            size -= 1
            box = stack[size]
            if _to_box(boxes, box, point) >= best * best:
                continue
            if box < leaves:
                is_second = _to_box(boxes, 2 * box + 1, point) < _to_box(boxes, 2 * box, point)
                stack[size], stack[size + 1] = 2 * box + 1 - is_second, 2 * box + is_second
                size += 2
                continue
            for arc in range((box - leaves) * _LEAF, min((box - leaves + 1) * _LEAF, len(start))):
                along, chord2 = _to_arc(vector_at(start, arc), vector_at(end, arc), point)
                if math.sqrt(chord2) + extra[arc] < best:
                    best = math.sqrt(chord2) + extra[arc]
                    arcs[row], found[0, row], found[1, row] = arc, along, chord2


@inlined
def _to_box(boxes: Floats, box: int, point: Vector) -> float:
    total = 0.0
    for axis in range(3):
        total += max(boxes[box, 0, axis] - point[axis], boxes[box, 1, axis] + point[axis], 0.0) ** 2
    return total


@inlined
def _to_arc(start: Vector, end: Vector, point: Vector) -> tuple[float, float]:
    span2 = max(squared_chord(start, end), 1e-30)
    along = 0.5 + (squared_chord(start, point) - squared_chord(end, point)) / (2 * span2)
    along = min(max(along, 0.0), 1.0)
    x, y = start[0] + along * (end[0] - start[0]), start[1] + along * (end[1] - start[1])
    z = start[2] + along * (end[2] - start[2])
    length = math.sqrt(x * x + y * y + z * z)
    return along, squared_chord((x / length, y / length, z / length), point)
