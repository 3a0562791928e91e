"""Dial's Algorithm B. A *bush* is the links that one origin's vehicles use, and has no cycle.

Growing a bush reads the costs but does not change them, so it runs on threads. Balancing moves
vehicles, and each origin must see the moves of those before it, so it does not.
"""

from typing import NamedTuple

import numpy as np

from geomob.assignment.graph import NONE, Curves, Graph, Load, Search, find_routes, set_traffic
from geomob.compiled import Array, Flags, Floats, Ints, inlined, kernel

_UNSEEN = -2


class Origins(NamedTuple):
    """A few origins, their rows of the demand, and what their last searches found."""

    node: Ints
    first_row: Ints
    destination: Array  # By row, as are the next two.
    amount: Floats
    is_unrouted: Flags
    order: Array  # A row for each origin, or one for all if no search will follow.
    known: Ints
    excess: Floats  # The cost that an origin's vehicles would save on their quickest routes.


class Bushes(NamedTuple):
    """Those origins' bushes, end to end. The links into a node stand together, before those out.

    Each begins with its *core*: the links that lead to a node with two ways in. The rest offer no
    choice, so balancing never reads them.
    """

    first: Ints
    core_end: Ints
    link: Array
    vehicles: Floats

    @classmethod
    def room(cls, origins: int, size: int) -> "Bushes":
        """Make empty bushes, with room for this many links in all."""
        first, core_end = np.zeros(origins + 1, np.int64), np.zeros(origins, np.int64)
        return cls(first, core_end, np.empty(size, np.uint32), np.empty(size))

    def trimmed(self) -> "Bushes":
        """Return a copy without the spare room."""
        used = slice(self.first[-1])
        return self._replace(link=self.link[used].copy(), vehicles=self.vehicles[used].copy())


class Growth(NamedTuple):
    """One thread's room for growing a bush."""

    most: Floats  # By node: the cost of the slowest route in use, or NONE if there is none.
    arriving: Floats
    passing: Floats
    first_in: Array  # The links into a node form a chain, through `next_in`.
    cursor: Array
    stack: Array
    next_in: Array  # By link, as is the next.
    carried: Floats

    @classmethod
    def room(cls, nodes: int, links: int) -> "Growth":
        """Make room for the bushes of a graph of this size."""
        most, arriving, passing = np.empty((3, nodes))
        first_in, cursor = np.empty((2, nodes), np.int32)
        stack = np.empty(nodes, np.uint32)
        next_in, carried = np.empty(links, np.int32), np.empty(links)
        return cls(most, arriving, passing, first_in, cursor, stack, next_in, carried)


@kernel
def grow(
    graph: Graph,
    cost: Floats,
    origins: Origins,
    old: Bushes,
    new: Bushes,
    search: Search,
    growth: Growth,
    vehicles: Floats,
) -> None:
    """Drop unused links, add those of the quickest routes, and add the loads to ``vehicles``."""
    end = 0
    for at in range(len(origins.node)):
        origin, order = origins.node[at], origins.order[at % len(origins.order)]
        origins.known[at] = find_routes(graph, cost, origin, order, origins.known[at], search)
        _keep_used(graph, cost, origin, old, at, growth)
        merges = _add_short_cuts(graph, cost, old, at, search.via, growth)
        for entry in range(old.first[at], old.first[at + 1] if merges else 0):
            node = graph.head[old.link[entry]]
            if growth.first_in[node] != NONE and growth.next_in[growth.first_in[node]] != NONE:
                end = _list_links_to(node, graph, search.via, growth, new, end)
        new.core_end[at] = end
        excess = 0.0
        for row in range(origins.first_row[at], origins.first_row[at + 1]):
            node, amount = origins.destination[row], origins.amount[row]
            origins.is_unrouted[row] = search.least[node] == np.inf
            if amount > 0 and not origins.is_unrouted[row]:
                end = _list_links_to(node, graph, search.via, growth, new, end)
                growth.passing[node] += amount
                excess -= amount * search.least[node]
        new.first[at + 1] = end
        # Loading the demand afresh, in the old shares, keeps rounding errors from adding up.
        for entry in range(end - 1, new.first[at] - 1, -1):
            link = new.link[entry]
            node = graph.head[link]
            amount = growth.passing[node]
            if growth.arriving[node] > 0:
                amount *= growth.carried[link] / growth.arriving[node]
            new.vehicles[entry] = amount
            growth.passing[graph.tail[link]] += amount
            vehicles[link] += amount
            excess += amount * cost[link]
        origins.excess[at] = excess


@inlined
def _keep_used(
    graph: Graph, cost: Floats, origin: int, old: Bushes, at: int, growth: Growth
) -> None:
    most = growth.most
    for node in range(len(most)):
        most[node], growth.arriving[node], growth.passing[node] = NONE, 0.0, 0.0
        growth.first_in[node], growth.cursor[node] = NONE, _UNSEEN
    most[origin], growth.cursor[origin] = 0.0, NONE
    for entry in range(old.first[at], old.first[at + 1]):
        link, amount = old.link[entry], old.vehicles[entry]
        tail, head = graph.tail[link], graph.head[link]
        if amount > 0 and most[tail] != NONE:
            most[head] = max(most[head], most[tail] + cost[link])
            growth.arriving[head] += amount
            _join(growth, head, link, amount)


@inlined
def _join(growth: Growth, head: int, link: int, amount: float) -> None:
    growth.next_in[link], growth.carried[link] = growth.first_in[head], amount
    growth.first_in[head] = link


@inlined
def _add_short_cuts(
    graph: Graph, cost: Floats, old: Bushes, at: int, via: Array, growth: Growth
) -> bool:
    """Give each node in use its quickest way in. Return whether any node has two."""
    merges = False
    for entry in range(old.first[at], old.first[at + 1]):
        node = graph.head[old.link[entry]]
        link = growth.first_in[node]
        if link == NONE or via[node] == NONE:
            continue
        merges |= growth.next_in[link] != NONE
        while link != NONE and link != via[node]:
            link = growth.next_in[link]
        if link == NONE:
            back, detour = graph.tail[via[node]], 0.0
            while growth.most[back] == NONE:
                back, detour = graph.tail[via[back]], detour + cost[via[back]]
            # `most` never falls along a link in use, so a way on which it rises closes no cycle.
            if growth.most[back] + detour < growth.most[node]:
                _join(growth, node, via[node], 0.0)
                merges = True
    return merges


@inlined
def _list_links_to(
    goal: int, graph: Graph, via: Array, growth: Growth, new: Bushes, end: int
) -> int:
    """Append the links that lead to a node and are not yet listed, and return the new end."""
    cursor, stack = growth.cursor, growth.stack
    depth = 1 if cursor[goal] == _UNSEEN else 0
    stack[0] = goal
    while depth > 0:
        node = stack[depth - 1]
        if cursor[node] == _UNSEEN:
            if growth.first_in[node] == NONE:
                _join(growth, node, via[node], 0.0)
            cursor[node] = growth.first_in[node]
        link = cursor[node]
        if link != NONE:
            cursor[node] = growth.next_in[link]
            if cursor[graph.tail[link]] == _UNSEEN:
                stack[depth] = graph.tail[link]
                depth += 1
        else:
            depth -= 1
            link = growth.first_in[node]
            while link != NONE:
                new.link[end] = link
                link, end = growth.next_in[link], end + 1
    return end


class Ways(NamedTuple):
    """By node: the cost of a bush's quickest route and its slowest in use, and their last links."""

    least: Floats
    most: Floats
    quick: Ints  # These are places in the bush, so they also tell which node comes first.
    slow: Ints

    @classmethod
    def room(cls, nodes: int) -> "Ways":
        """Make room for a graph of this size."""
        least, most = np.empty((2, nodes))
        quick, slow = np.empty((2, nodes), np.int64)
        return cls(least, most, quick, slow)


@kernel
def balance(
    graph: Graph,
    curves: Curves,
    load: Load,
    nodes: Ints,
    excess: Floats,
    settled: float,
    bushes: Bushes,
    ways: Ways,
) -> None:
    """Move vehicles from slow routes to quick ones, for origins whose excess is not ``settled``."""
    least, most, quick, slow = ways
    for at in range(len(nodes)):
        if excess[at] <= settled:
            continue
        origin, first, end = nodes[at], bushes.first[at], bushes.core_end[at]
        least[origin], most[origin], quick[origin] = 0.0, 0.0, NONE
        last = origin
        for entry in range(first, end):
            link = bushes.link[entry]
            tail, head = graph.tail[link], graph.head[link]
            if head != last:
                least[head], most[head], last = np.inf, -np.inf, head
                quick[head] = slow[head] = entry
            if least[tail] + load.cost[link] < least[head]:
                least[head], quick[head] = least[tail] + load.cost[link], entry
            if bushes.vehicles[entry] > 0 and most[tail] + load.cost[link] > most[head]:
                most[head], slow[head] = most[tail] + load.cost[link], entry
        excess[at] = 0.0
        for entry in range(end - 1, first - 1, -1):
            head = graph.head[bushes.link[entry]]
            if entry == slow[head] and entry != quick[head] and most[head] > least[head]:
                excess[at] += _shift(graph, curves, load, bushes, ways, head)


@inlined
def _shift(
    graph: Graph, curves: Curves, load: Load, bushes: Bushes, ways: Ways, node: int
) -> float:
    """Even out two ways to a node, from where they part, by Newton's step. Return their excess."""
    saving, slope, movable = 0.0, 0.0, np.inf
    on_quick = on_slow = node
    while True:
        if ways.quick[on_quick] > ways.quick[on_slow]:
            link = bushes.link[ways.quick[on_quick]]
            saving, on_quick = saving - load.cost[link], graph.tail[link]
        else:
            link = bushes.link[ways.slow[on_slow]]
            movable = min(movable, bushes.vehicles[ways.slow[on_slow]])
            saving, on_slow = saving + load.cost[link], graph.tail[link]
        slope += load.slope[link]
        if on_quick == on_slow:
            break
    if saving <= 0 or movable <= 0:
        return 0.0
    moved = min(saving / slope, movable)
    for last_links, change in ((ways.quick, moved), (ways.slow, -moved)):
        back = node
        while back != on_slow:
            link = bushes.link[last_links[back]]
            bushes.vehicles[last_links[back]] += change
            set_traffic(curves, load, link, load.traffic[link] + change)
            back = graph.tail[link]
    return saving * movable
