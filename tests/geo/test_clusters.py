import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components
from support import km

from geomob.geo.clusters import MOST_FOR_ALL_PAIRS, cluster_labels
from geomob.geo.sphere import unit_vectors

MANY = MOST_FOR_ALL_PAIRS + 101
RADII_KM = [0, 0.02, 0.5, 2, 30]
U, V = np.random.default_rng(0).random((2, MANY))
SHAPES = {
    "even": (10 + U, 43 + V),
    "dense clouds": (10 + (3 * U).round() * 0.02 + 0.003 * V, 43 + 0.003 * V[::-1]),
    "duplicates on a grid": (10 + U.round(1) / 10, 43 + V.round(1)),
    "one point": (10 + 0 * U, 43 + 0 * V),
    "a line": (10 + U**4, 43 + U**4),
    "across 180": (np.where(U > 0.5, U - 180.5, 179.5 + U), V - 17),
}


@pytest.mark.parametrize(("lon", "lat"), SHAPES.values(), ids=SHAPES)
def test_clusters_of_small_and_large_people_are_those_of_all_pairs(lon, lat):
    people = [slice(40), slice(MANY), slice(1)]
    sizes = [person.stop for person in people]
    vectors = np.concatenate([unit_vectors(lon[person], lat[person]) for person in people])
    apart = km(lon[:, None], lat[:, None], lon, lat)
    found = cluster_labels(np.cumsum([0, *sizes]), vectors, RADII_KM)
    for radius, labels in zip(RADII_KM, found, strict=True):
        expected = []
        for person in people:
            own = connected_components(apart[person, person] <= radius)[1]
            expected.extend(own + max(expected, default=-1) + 1)
        assert list(labels) == expected
