"""Amounts on the edges of their quickest routes."""

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from geomob.routing.loading import add_loads


def loaded(nodes, edges, demand, columns=1, workers=1):
    loads = np.zeros((len(edges[0]), columns))
    is_lost = add_loads(nodes, *map(np.array, edges), *map(np.array, demand), loads, workers)
    return loads, is_lost


def test_loads_worked_by_hand():
    # Two edges from 0 to 1, a barred one from 0 to 2, one that takes no time, and none to 3.
    edges = [1, 0, 0, 0, 3], [2, 1, 1, 2, 0], [0, 5, 4, np.inf, 1]
    demand = [3, 0, 0, 0, 2, 0], [1, 2, 3, 1, 2, 2], [1, 2, 4, 8, 16, 32], [0, 1, 0, 1, 0, 0]
    loads, is_lost = loaded(4, edges, demand, columns=2)
    assert loads.tolist() == [[32, 2], [0, 0], [33, 10], [0, 0], [1, 0]]
    assert is_lost.tolist() == [False, False, True, False, False, False]


def test_no_demand_loads_nothing():
    loads, is_lost = loaded(2, ([0], [1], [1.0]), np.empty((4, 0), np.int64))
    assert not loads.any()
    assert not len(is_lost)


def test_loads_are_those_of_scipys_routes_on_any_number_of_threads():
    rng, nodes = np.random.default_rng(1), 200
    tail, head = np.divmod(rng.choice(nodes**2, 500, replace=False).astype(np.int32), nodes)
    edges = tail, head, rng.uniform(1, 9, 500)
    demand = *rng.integers(nodes, size=(2, 3000)), rng.random(3000), rng.integers(3, size=3000)
    times, before = dijkstra(csr_array((edges[2], (tail, head))), return_predecessors=True)
    edge_of = {ends: edge for edge, ends in enumerate(zip(tail, head, strict=True))}
    expected = np.zeros((500, 3))
    for origin, node, amount, column in zip(*demand, strict=True):
        while (previous := before[origin, node]) >= 0:
            expected[edge_of[previous, node], column] += amount
            node = previous
    loads, is_lost = loaded(nodes, edges, demand, columns=3)
    assert loads == pytest.approx(expected)
    assert is_lost.any()
    assert np.array_equal(is_lost, np.isinf(times[demand[:2]]))
    assert np.array_equal(loads, loaded(nodes, edges, demand, columns=3, workers=3)[0])


def test_an_origin_may_have_more_gains_than_one_list_holds():
    nodes, columns = 30_000, np.arange(40)
    edges = np.arange(nodes - 1), np.arange(1, nodes), np.ones(nodes - 1)
    demand = 0 * columns, np.full(40, nodes - 1), columns + 1, columns
    assert (loaded(nodes, edges, demand, columns=40)[0] == columns + 1).all()
