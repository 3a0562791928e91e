"""Cut up clusters that have chained too far, such as the stops along a street."""

import numpy as np
import pandas as pd

from geomob.compiled import Floats, Ints, kernel
from geomob.geo.sphere import squared_chord, squared_chords, vector_at


def narrowed(labels: Ints, vectors: Floats, radius_km: float) -> Ints:
    """Number clusters again, with each that reaches over a radius from its centre cut up.

    Its densest spot takes the points within the radius, then the densest spot left does, and so
    on. A point ends with the nearest of those spots, so no part is wider than twice the radius.
    """
    reach = float(squared_chords(radius_km))
    centres = np.column_stack([np.bincount(labels, axis) for axis in vectors.T])
    centres = centres / np.linalg.norm(centres, axis=1, keepdims=True)
    is_far = np.sum((vectors - centres[labels]) ** 2, axis=1) > reach
    rows = np.flatnonzero((np.bincount(labels, is_far) > 0)[labels])
    if not (len(rows) and reach):
        return labels
    # In this order, a point's neighbours are among the rows next to it.
    rows = rows[np.lexsort((vectors[rows, 2], labels[rows]))]
    own, points = labels[rows], vectors[rows]
    seed_of = np.empty(len(rows), np.int64)
    order = np.lexsort((rows, -_crowding(own, points, reach**0.5)))
    _gather(own, points, order, reach, np.full(len(rows), np.inf), seed_of)
    labels = labels.copy()
    labels[rows] = len(centres) + seed_of
    return np.asarray(pd.factorize(labels)[0], np.int64)


def _crowding(labels: Ints, vectors: Floats, side: float) -> Ints:
    """Count each point's neighbours roughly, as all pairs would take too long in a dense cloud.

    Those are the points that share its cube, added up over a few shifted grids.
    """
    counts = np.zeros(len(labels), np.int64)
    for shift in (0, 0.25, 0.5, 0.75):
        cube = labels
        for axis in np.floor(vectors / side + shift).astype(np.int64).T:
            cube = cube * 1_000_003 + axis
        cube = pd.factorize(cube)[0]
        counts += np.bincount(cube)[cube]
    return counts


@kernel
def _gather(
    labels: Ints, vectors: Floats, order: Ints, reach: float, nearest: Floats, seed_of: Ints
) -> None:
    for seed in order:
        if nearest[seed] <= reach:
            continue
        for step in (-1, 1):
            row = seed
            while (
                0 <= row < len(labels)
                and labels[row] == labels[seed]
                and (vectors[row, 2] - vectors[seed, 2]) ** 2 <= reach
            ):
                chord2 = squared_chord(vector_at(vectors, row), vector_at(vectors, seed))
                if chord2 < nearest[row]:
                    nearest[row], seed_of[row] = chord2, seed
                row += step
