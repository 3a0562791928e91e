"""The equilibrium on arrays, against Wardrop's condition as scipy finds it."""

import numpy as np
import pytest
from scipy.sparse.csgraph import csgraph_from_dense, dijkstra

from geomob.assignment.equilibrium import Links, equilibrium
from geomob.assignment.passages import passages_of

SIDE = 9
NODES = SIDE * SIDE


def town(seed, is_sparse=False):
    """Make a jammed grid with gaps, ties, tolls, free links and twins, and its demand.

    A sparse one has two-way streets, many of which only lead on or lead nowhere.
    """
    random = np.random.default_rng(seed)
    grid = np.arange(NODES).reshape(SIDE, SIDE)
    a, b = np.append(grid[:-1], grid[:, :-1]), np.append(grid[1:], grid[:, 1:])
    picked = random.integers(2 * len(a), size=4 * len(a))
    if is_sparse:
        picked = np.flatnonzero(np.tile(random.random(len(a)) < 0.7, 2))
    choices = [0, 1, 1, 2, 3], [50, 100, 400], [0, 0.15, 1], [1, 2.5, 4], [0, 0, 0, 1], [0, 0, 30]
    numbers = (random.choice(each, len(picked)).astype(float) for each in choices)
    links = Links(np.append(a, b)[picked], np.append(b, a)[picked], *numbers)
    origin, destination = random.integers(0, NODES // 2, (2, 600)) * 2
    if is_sparse:
        origin, destination = origin // 8 * 8, destination // 8 * 8
    return links, NODES, origin, destination, random.uniform(0, 30, 600)


def quickest(links, cost, origin, destination, through_ends=True):
    dense = np.full((2 * NODES, 2 * NODES), np.inf)
    # A barred node is entered by a double that has no way out.
    entrance = np.arange(NODES)
    entrance[np.union1d(origin, destination)] += 0 if through_ends else NODES
    np.minimum.at(dense, (links.tail, entrance[links.head]), cost)
    least = dijkstra(csgraph_from_dense(dense, np.inf))[origin, entrance[destination]]
    return np.where(origin == destination, 0, least)


@pytest.mark.parametrize("through_ends", [True, False])
@pytest.mark.parametrize("seed", range(12))
def test_nobody_is_lost_and_nobody_has_a_quicker_route(seed, through_ends):
    links, _, origin, destination, amount = given = town(seed, is_sparse=seed >= 6)
    found = equilibrium(*given, 1e-6, through_ends=through_ends, workers=1)
    cost = found.minutes + links.toll_minutes
    least = quickest(links, cost, origin, destination, through_ends)
    assert (found.is_unrouted == np.isinf(least)).all()
    routed = np.where(found.is_unrouted, 0, amount)
    gap = 1 - routed @ np.nan_to_num(least) / (found.vehicles @ cost)
    assert found.gap == pytest.approx(gap, abs=1e-12)
    assert gap <= 1e-6
    assert found.vehicles.min() >= 0
    entering = np.bincount(np.append(links.head, origin), np.append(found.vehicles, routed))
    leaving = np.bincount(np.append(links.tail, destination), np.append(found.vehicles, routed))
    assert entering == pytest.approx(leaving)


def test_dead_ends_and_rings_go_and_links_that_only_lead_on_are_joined():
    two_way = [(0, 1), (1, 2), (2, 3), (1, 4), (4, 5), (7, 8), (8, 9), (9, 7)]
    links = sorted([*two_way, *((b, a) for a, b in two_way), (3, 6), (6, 0), (2, 2)])
    found = passages_of(*np.array(links).T, np.isin(range(10), [0, 3]))
    assert found.node.tolist() == [0, 3]
    assert list(zip(found.tail, found.head, strict=True)) == [(0, 1), (1, 0), (1, 0)]
    assert [{links[row] for row in own} for own in np.split(found.link, found.first[1:-1])] == [
        {(0, 1), (1, 2), (2, 3)},
        {(3, 2), (2, 1), (1, 0)},
        {(3, 6), (6, 0)},
    ]


def test_threads_change_no_bit():
    one, three = (equilibrium(*town(0), 1e-5, workers=workers) for workers in (1, 3))
    assert all(map(np.array_equal, one, three))


def test_no_rounds_is_all_or_nothing_among_the_fixed_vehicles():
    links, _, origin, destination, amount = given = town(1)
    found = equilibrium(*given, 1e-4, most_rounds=0)
    cost = links.minutes_at(0) + links.toll_minutes
    least = quickest(links, cost, origin, destination)
    assert found.vehicles @ cost == pytest.approx(amount @ np.nan_to_num(least, posinf=0))
    assert (found.rounds, found.unsettled.max()) == (0, 0)


def test_fixed_vehicles_take_room_but_are_not_assigned():
    # 10 + (1500 + 1500) / 100 = 20 + 1000 / 50
    numbers = np.array([[10.0, 20], [1000, 1000], [1, 1], [1, 1], [0, 0], [1500, 0]])
    links = Links(np.array([0, 0]), np.array([1, 1]), *numbers)
    found = equilibrium(links, 2, np.array([0]), np.array([1]), np.array([2500.0]), 1e-9)
    assert found.vehicles == pytest.approx([1500, 1000])
    assert found.minutes == pytest.approx([40, 40])


def test_unsettled_is_the_last_rounds_move():
    before, after = (equilibrium(*town(2), 0, most_rounds=rounds) for rounds in (2, 3))
    assert after.unsettled == pytest.approx(np.abs(after.vehicles - before.vehicles))


def test_no_demand():
    links, nobody = town(0)[0], np.zeros(0, np.int64)
    found = equilibrium(links, NODES, nobody, nobody, np.zeros(0), 1e-4)
    assert (found.vehicles.max(), found.gap, found.rounds) == (0, 0, 0)
