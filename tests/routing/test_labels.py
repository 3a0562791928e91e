"""Hierarchies and their labels, against Dijkstra's algorithm on random graphs."""

import numpy as np
import pytest
from scipy.sparse.csgraph import csgraph_from_dense, dijkstra

from geomob.routing import hierarchy
from geomob.routing.costs import MOST_MINUTES, NO_WAY, costs_of, km_of, minutes_of, part_of
from geomob.routing.hierarchy import contract
from geomob.routing.labels import labels_of, least_cost, search_among

NODES = 64


def tangle(rng, edges=130):
    """One-way, parallel and free edges, with loops, ties and fragments."""
    return *rng.integers(NODES, size=(2, edges)), rng.integers(4, size=edges)


def both_ways(rng):
    tail, head, cost = tangle(rng, 80)
    return np.append(tail, head), np.append(head, tail), np.tile(cost, 2)


def grid(rng):
    node = np.arange(NODES).reshape(8, 8)
    tail, head = np.append(node[1:], node[:, 1:]), np.append(node[:-1], node[:, :-1])
    return np.append(tail, head), np.append(head, tail), np.ones(2 * len(tail), int)


def dense(rng):
    return *rng.integers(NODES, size=(2, 1500)), rng.integers(1000, size=1500)


def expected(tail, head, cost):
    table = np.full((NODES, NODES), np.inf)
    np.minimum.at(table, (tail, head), cost)
    return dijkstra(csgraph_from_dense(table, null_value=np.inf))


def found(built, most_entries):
    labels, search, rank = labels_of(built, most_entries), search_among(NODES), built.rank.tolist()
    costs = [
        [least_cost(labels, search, (a, 0, a, 1), (b, 1, b, 0), NO_WAY) for b in rank] for a in rank
    ]
    assert (search.cost == NO_WAY).all()
    return np.where(np.equal(costs, NO_WAY), np.inf, costs)


@pytest.mark.parametrize("most_entries", [0, 150, 10**6])
@pytest.mark.parametrize("make", [tangle, both_ways, grid, dense])
def test_costs_are_dijkstras_whatever_the_room_for_labels(make, most_entries):
    for seed in range(3):
        edges = make(np.random.default_rng(seed))
        assert np.array_equal(found(contract(NODES, *edges), most_entries), expected(*edges))


@pytest.mark.parametrize("make", [tangle, both_ways, grid])
def test_any_order_serves(make):
    rng = np.random.default_rng(4)
    edges, rank = make(rng), rng.permutation(NODES)
    built = contract(NODES, *edges, rank)
    assert np.array_equal(built.rank, rank)
    assert np.array_equal(found(built, 400), expected(*edges))


def test_searches_that_give_up_only_add_shortcuts(monkeypatch):
    monkeypatch.setattr(hierarchy, "_MOST_QUEUED", 2)
    monkeypatch.setattr(hierarchy, "_MOST_TABLED", 20)
    edges = dense(np.random.default_rng(5))
    assert np.array_equal(found(contract(NODES, *edges), 400), expected(*edges))


@pytest.mark.parametrize("make", [tangle, both_ways, grid, dense])
@pytest.mark.parametrize("most_tabled", [0, 30, NODES])
def test_a_table_may_take_over_from_the_searches(monkeypatch, make, most_tabled):
    for name, value in {
        "_MOST_TABLED": most_tabled,
        "_TRIES_AT_ONCE": 1,
        "_TABLED_EDGES": 0,
    }.items():
        monkeypatch.setattr(hierarchy, name, value)
    for seed in range(3):
        edges = make(np.random.default_rng(seed))
        assert np.array_equal(found(contract(NODES, *edges), 400), expected(*edges))


def test_labels_keep_to_their_room_and_two_way_graphs_need_half():
    built = contract(NODES, *grid(None))
    whole, part = labels_of(built, 10**6), labels_of(built, 150)
    assert whole.labelled == NODES > part.labelled > 0
    assert part.rows[: part.labelled].max() <= 150
    assert np.array_equal(whole.rows[:, 0], whole.rows[:, 1])


def test_a_graph_may_have_no_edges():
    none = np.empty(0, np.int64)
    assert np.array_equal(found(contract(NODES, none, none, none), 99), expected(none, none, none))


def test_a_cost_holds_minutes_and_km_and_a_tie_goes_to_the_shorter():
    quick, short, long, endless, barred = costs_of(
        np.array([1.5, 2, 2, MOST_MINUTES, np.inf]), np.array([900, 0.25, 3, 1, 1])
    )
    assert quick < short < long < endless == barred == NO_WAY
    assert (minutes_of(quick + long), km_of(quick + long)) == (3.5, 903)
    assert (minutes_of(part_of(long, 0.25)), km_of(part_of(long, 0.25))) == (0.5, 0.75)
