"""Directed links as kernels take them, their costs, and the search for quickest routes."""

from typing import NamedTuple

import numpy as np

from geomob.compiled import Array, Flags, Floats, Ints, inlined, kernel
from geomob.routing.heap import pop, push

NONE = -1
_STAGES = 16  # How often a search that follows an old order stops to mend its mistakes.


class Graph(NamedTuple):
    """Links in the order of their tails. Numbers are unsigned, which makes indexing quicker."""

    first_out: Array
    tail: Array
    head: Array
    is_barred: Flags  # By node: routes may start or end here, but not pass through.


class Curves(NamedTuple):
    """The graph's links are passages, each of which costs the sum of its pieces.

    A piece costs ``base + rise * ((traffic + fixed) / capacity) ** beta``, the BPR formula.
    """

    first: Ints  # By link: its first piece. The others are by piece.
    fixed: Floats
    base: Floats
    rise: Floats
    capacity: Floats
    beta: Floats


class Load(NamedTuple):
    """By link: its assigned vehicles, its cost with any toll, and what one more would add."""

    traffic: Floats
    cost: Floats
    slope: Floats


class Search(NamedTuple):
    """One thread's room for a search, and its result."""

    least: Floats  # By node: the cost of the quickest route.
    key: Ints  # The same memory. The bits of numbers that are not negative sort as they do.
    via: Array  # By node: the last link of that route.
    is_passed: Flags
    heap: Ints

    @classmethod
    def room(cls, nodes: int, links: int) -> "Search":
        """Make room for searches of a graph of this size."""
        least, heap = np.empty(nodes), np.empty((2 * links + 2, 2), np.int64)
        via, is_passed = np.empty(nodes, np.int32), np.empty(nodes, np.bool_)
        return cls(least, least.view(np.int64), via, is_passed, heap)


@inlined
def set_traffic(curves: Curves, load: Load, link: int, traffic: float) -> None:
    """Put this many vehicles on a link."""
    cost = slope = 0.0
    for piece in range(curves.first[link], curves.first[link + 1]):
        capacity, beta = curves.capacity[piece], curves.beta[piece]
        # Just above 0, since the slope there is infinite if beta is under 1.
        full = max((traffic + curves.fixed[piece]) / capacity, 1e-30)
        delay = curves.rise[piece] * ((full * full) * (full * full) if beta == 4 else full**beta)
        cost += curves.base[piece] + delay
        slope += beta * delay / (full * capacity)
    load.traffic[link], load.cost[link], load.slope[link] = traffic, cost, slope


@kernel
def set_all_traffic(curves: Curves, load: Load, traffic: Floats) -> None:
    """Put these vehicles on the links."""
    for link in range(len(traffic)):
        set_traffic(curves, load, link, traffic[link])


@inlined
def find_routes(
    graph: Graph, cost: Floats, origin: int, order: Array, known: int, search: Search
) -> int:
    """Find the quickest routes from an origin, exactly, and return the next search's ``known``.

    With none known this is Dijkstra's search, and notes the ``order`` in which it meets the nodes.
    Costs change little between rounds, so later searches pass the nodes in that order, and need
    the heap only for those that are improved after their turn.
    """
    least, via, is_passed, heap = search.least, search.via, search.is_passed, search.heap
    for each in range(len(least)):
        least[each], via[each], is_passed[each] = np.inf, NONE, known == 0
    least[origin] = 0.0
    size = push(heap, 0, 0, origin) if known == 0 else 0
    turn = stage_end = popped = 0
    while turn < known or size > 0:
        if turn < stage_end:
            node = order[turn]
            is_passed[node] = True
            turn += 1
        elif size > 0:
            key, item, size = pop(heap, size)
            node = np.uint32(item)
            if key != search.key[node]:
                continue
            if known == 0:
                order[popped] = node
            popped += 1
        else:
            stage_end = min(turn + known // _STAGES + 1, known)
            continue
        if graph.is_barred[node] and node != origin:
            continue
        so_far = least[node]
        for out in range(graph.first_out[node], graph.first_out[node + 1]):
            link = np.uint32(out)
            head, reached = graph.head[link], so_far + cost[link]
            if reached < least[head]:
                least[head], via[head] = reached, link
                if is_passed[head]:
                    size = push(heap, size, search.key[head], head)
    if known == 0:
        return popped
    return known if 2 * popped < known else 0  # An order that has gone stale is made anew.
