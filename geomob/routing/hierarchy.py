"""A contraction hierarchy of any directed graph (Geisberger et al. 2008).

Nodes are taken out one by one, and shortcuts keep the costs between those that remain. Every
quickest route then has a twin that only climbs to later nodes, and then only descends.
"""

import math
from typing import NamedTuple

import numpy as np

from geomob.compiled import Array, Ints, inlined, kernel, unfixed
from geomob.resources import require_memory
from geomob.routing.all_pairs import all_costs
from geomob.routing.costs import NO_WAY
from geomob.routing.heap import pop, push

# The two sides of a node: the edges that leave it, and those that arrive.
OUT, IN = unfixed(2)

# A search for a way round a node gives up here, which at worst adds a needless shortcut.
_MOST_SETTLED, _MOST_QUEUED = 1000, 20_000
# Trying a node out is slow beyond this, as atop a large grid, so its growth is only guessed.
_MANY_EDGES = 36
# When so few nodes are left and they have many edges, a table of all their costs replaces searches.
_MOST_TABLED, _TABLED_EDGES = 8_000, 60
_START, _COUNT, _ROOM = range(3)
_NODE, _COST, _HOPS = range(3)
_USED, _WAITING, _WANTED = range(3)
# A kernel comes back after trying this many nodes, so that Ctrl-C is heard.
_TRIES_AT_ONCE = 2_000


class Hierarchy(NamedTuple):
    """Each node's edges with those above it. Nodes go by their rank, and 0 is the highest."""

    rank: Ints  # of each node of the graph
    first: Ints  # edge of each node and side, at 2 * rank + side
    above: Array  # the rank at each edge's other end
    cost: Ints
    is_symmetric: bool  # so both sides of every node are alike


class _Graph(NamedTuple):
    """A graph that changes. A node that is taken out keeps the edges that it had then."""

    lists: Ints  # by node and side: the start, count and room of its edges
    edges: Ints  # the other node, the cost, and how many of the first edges it stands for
    tally: Ints  # the rows of `edges` in use, the nodes waiting, and the shortcuts wanting room
    is_symmetric: bool


class _Scratch(NamedTuple):
    cost: Ints  # from the start of a search, or NO_WAY
    to_beat: Ints  # the cost through the node that is to go, or -1
    touched: Ints
    heap: Ints
    shortcuts: Ints  # tail, head, cost and hops
    table: Ints  # empty at first
    place: Ints  # of each node in the table


def contract(nodes: int, tail: Ints, head: Ints, cost: Ints, rank: Ints | None = None) -> Hierarchy:
    """Build the hierarchy of some edges. The ``rank`` from a like graph saves most of the work."""
    graph = _graph_of(nodes, tail, head, cost)
    scratch = _Scratch(
        np.full(nodes, NO_WAY),
        np.full(nodes, -1),
        np.empty(nodes, np.int64),
        np.empty((_MOST_QUEUED, 2), np.int64),
        np.empty((64, 4), np.int64),
        np.empty((0, 0), np.int64),
        np.empty(nodes, np.int64),
    )
    keys = graph.lists[:, :, _COUNT].prod(axis=1) if rank is None else -rank
    order = np.argsort(keys, kind="stable")
    queue = np.column_stack([keys[order], order])
    level, found = np.zeros((2, nodes), np.int64)
    while graph.tally[_WAITING]:
        left = queue[: graph.tally[_WAITING], 1]
        is_due = len(left) <= _MOST_TABLED and not len(scratch.table)
        if is_due and graph.lists[left, :, _COUNT].sum() > _TABLED_EDGES * len(left):
            scratch.place[left] = np.arange(len(left))
            scratch = scratch._replace(table=_table_of(graph, left, scratch.place))
        if rows := _contract_some(
            graph, scratch, queue, level, found, rank is None, _TRIES_AT_ONCE
        ):
            require_memory(48 * rows, "The network's shortcuts", "Use fewer roads.")
            graph = graph._replace(edges=_at_least(graph.edges, rows))
            scratch = scratch._replace(shortcuts=_at_least(scratch.shortcuts, graph.tally[_WANTED]))
    del scratch  # Its table may be the largest array of all.
    first, edges = _edge_rows(graph, graph.lists[np.argsort(found)])
    above = found[edges[:, _NODE]].astype(np.uint32)
    return Hierarchy(found, first, above, edges[:, _COST].copy(), graph.is_symmetric)


def _edge_rows(graph: _Graph, lists: Ints) -> tuple[Ints, Ints]:
    """Return where each of some lists would start if they lay end to end, and their edges."""
    start, count = lists[..., _START].ravel(), lists[..., _COUNT].ravel()
    first = np.append(0, count.cumsum())
    return first, graph.edges[np.arange(first[-1]) + (start - first[:-1]).repeat(count)]


def _table_of(graph: _Graph, left: Ints, place: Ints) -> Ints:
    first, edges = _edge_rows(graph, graph.lists[left, OUT])
    return all_costs(first, place[edges[:, _NODE]], edges[:, _COST].copy())


def _at_least(array: Ints, rows: int) -> Ints:
    if rows <= len(array):
        return array
    longer = np.empty((rows + rows // 2, array.shape[1]), np.int64)
    longer[: len(array)] = array
    return longer


def _graph_of(nodes: int, tail: Ints, head: Ints, cost: Ints) -> _Graph:
    """Keep the cheapest edge from each node to each other, and list it at both its ends."""
    kept = (tail != head) & (cost < NO_WAY)
    tail, head, cost = (own[kept].astype(np.int64) for own in (tail, head, cost))
    owner, other, cost = np.append(2 * tail, 2 * head + 1), np.append(head, tail), np.tile(cost, 2)
    pair = owner * nodes + other
    order = np.lexsort((cost, pair))
    order = order[np.diff(pair[order], prepend=-1) != 0]
    owner, edges = owner[order], np.column_stack([other[order], cost[order], np.ones_like(order)])
    count = np.bincount(owner, minlength=2 * nodes)
    lists = np.column_stack([count.cumsum() - count, count, count]).reshape(nodes, 2, 3)
    is_symmetric = np.array_equal(count[OUT::2], count[IN::2]) and np.array_equal(
        edges[owner % 2 == OUT], edges[owner % 2 == IN]
    )
    return _Graph(lists, edges, np.array([len(edges), nodes, 0]), is_symmetric)


@inlined
def _rows(graph: _Graph, node: int, side: int) -> slice:
    start = graph.lists[node, side, _START]
    return slice(start, start + graph.lists[node, side, _COUNT])


@kernel
def _contract_some(
    graph: _Graph,
    scratch: _Scratch,
    queue: Ints,
    level: Ints,
    rank: Ints,
    is_choosing: bool,
    tries: int,
) -> int:
    """Take out the next nodes. If room runs out, return how many rows of edges are needed.

    A node is put off if it has many levels below it, or if the graph would grow without it.
    """
    tally = graph.tally
    for _ in range(tries):
        if not tally[_WAITING]:
            break
        node = queue[0, 1]
        rows, tally[_WANTED] = _room_needed(graph, node)
        if rows > len(graph.edges) or tally[_WANTED] > len(scratch.shortcuts):
            return rows
        _, _, waiting = pop(queue, tally[_WAITING])
        edges = graph.lists[node, OUT, _COUNT] + graph.lists[node, IN, _COUNT]
        count = -1
        # Keys go stale as neighbours are taken out, so each is checked when its turn comes.
        if is_choosing and waiting:
            if edges > _MANY_EDGES:
                growth = 5 + 10 * math.log2(edges / _MANY_EDGES)
            else:
                count = _find_shortcuts(graph, scratch, node)
                growth = _growth(graph, node, scratch.shortcuts[:count])
            key = int(1000 * (level[node] + growth))
            if key > queue[0, 0]:
                push(queue, waiting, key, node)
                continue
        if count < 0:
            count = _find_shortcuts(graph, scratch, node)
        rank[node] = tally[_WAITING] = waiting
        _take_out(graph, node, scratch.shortcuts[:count], level)
    return 0


@inlined
def _room_needed(graph: _Graph, node: int) -> tuple[int, int]:
    """Return the most rows of edges, and of shortcuts, that taking out a node can need."""
    rows = graph.tally[_USED]
    for side in range(2):
        edges, added = graph.edges[_rows(graph, node, side)], graph.lists[node, 1 - side, _COUNT]
        for edge in range(len(edges)):
            rows += 4 * (graph.lists[edges[edge, _NODE], 1 - side, _COUNT] + added)
    return rows, graph.lists[node, OUT, _COUNT] * graph.lists[node, IN, _COUNT]


@inlined
def _growth(graph: _Graph, node: int, shortcuts: Ints) -> float:
    """Compare what taking out a node adds with what it removes."""
    edges, hops, added_hops = 1, 1, 0
    for side in range(2):
        own = graph.edges[_rows(graph, node, side)]
        edges += len(own)
        for edge in range(len(own)):
            hops += own[edge, _HOPS]
    for row in range(len(shortcuts)):
        added_hops += shortcuts[row, 3]
    return 2 * (len(shortcuts) / edges + added_hops / hops)


@kernel
def _find_shortcuts(graph: _Graph, scratch: _Scratch, node: int) -> int:
    """List the ways through a node that have no way round as good, and count them."""
    arriving, leaving = graph.edges[_rows(graph, node, IN)], graph.edges[_rows(graph, node, OUT)]
    to_beat, found, count = scratch.to_beat, scratch.shortcuts, 0
    for one in range(len(arriving)):
        tail = arriving[one, _NODE]
        for two in range(len(leaving)):
            head, cost = leaving[two, _NODE], arriving[one, _COST] + leaving[two, _COST]
            if cost < NO_WAY and (head > tail if graph.is_symmetric else head != tail):
                to_beat[head] = cost
        if len(scratch.table):
            _look_round(graph, scratch, tail, node)
        else:
            _search_round(graph, scratch, tail, node)
        for two in range(len(leaving)):
            head, hops = leaving[two, _NODE], arriving[one, _HOPS] + leaving[two, _HOPS]
            if to_beat[head] < 0:
                continue
            for is_back in range(1 + graph.is_symmetric):
                found[count, is_back], found[count, 1 - is_back] = tail, head
                found[count, 2], found[count, 3] = to_beat[head], hops
                count += 1
            to_beat[head] = -1
    return count


@inlined
def _furthest(to_beat: Ints, leaving: Ints) -> int:
    furthest = -1
    for edge in range(len(leaving)):
        furthest = max(furthest, to_beat[leaving[edge, _NODE]])
    return furthest


@inlined
def _search_round(graph: _Graph, scratch: _Scratch, start: int, avoided: int) -> None:
    """Strike from ``to_beat`` the nodes that can be reached as cheaply without one node."""
    cost, to_beat, touched, heap = scratch[:4]
    leaving = graph.edges[_rows(graph, avoided, OUT)]
    furthest = _furthest(to_beat, leaving)
    cost[start], cost[avoided], touched[0] = 0, -1, start
    size, count, settled = push(heap, 0, 0, start), 1, 0
    while size and heap[0, 0] <= furthest and settled < _MOST_SETTLED:
        so_far, node, size = pop(heap, size)
        if so_far > cost[node]:
            continue
        settled += 1
        edges = graph.edges[_rows(graph, node, OUT)]
        for edge in range(len(edges)):
            other, total = edges[edge, _NODE], so_far + edges[edge, _COST]
            if total > furthest or total >= cost[other] or size == len(heap):
                continue
            if cost[other] == NO_WAY:
                touched[count] = other
                count += 1
            cost[other], size = total, push(heap, size, total, other)
            if total <= to_beat[other]:
                to_beat[other] = -1
                furthest = _furthest(to_beat, leaving)
    cost[avoided] = NO_WAY
    for row in range(count):
        cost[touched[row]] = NO_WAY


@inlined
def _look_round(graph: _Graph, scratch: _Scratch, start: int, avoided: int) -> None:
    """Do the same by the table, which stays true as nodes are taken out."""
    table, place, to_beat = scratch.table, scratch.place, scratch.to_beat
    leaving, others = graph.edges[_rows(graph, avoided, OUT)], graph.edges[_rows(graph, start, OUT)]
    costs = table[place[start]]
    for head in leaving[:, _NODE]:
        if costs[place[head]] < to_beat[head]:
            to_beat[head] = -1
    # In a tie, look for a first step from which no quickest way passes the avoided node.
    for edge in range(len(others)):
        step, onward = others[edge, _COST], table[place[others[edge, _NODE]]]
        if step + onward[place[avoided]] > costs[place[avoided]]:
            for head in leaving[:, _NODE]:
                if to_beat[head] >= 0 and step + onward[place[head]] <= to_beat[head]:
                    to_beat[head] = -1


@inlined
def _take_out(graph: _Graph, node: int, shortcuts: Ints, level: Ints) -> None:
    for side in range(2):
        own = graph.edges[_rows(graph, node, side)]
        for edge in range(len(own)):
            other = own[edge, _NODE]
            theirs = graph.edges[_rows(graph, other, 1 - side)]
            _copy(theirs, len(theirs) - 1, _place_of(theirs, node))
            graph.lists[other, 1 - side, _COUNT] -= 1
            level[other] = max(level[other], level[node] + 1)
    for row in range(len(shortcuts)):
        for side in range(2):
            ends = shortcuts[row, side], shortcuts[row, 1 - side]
            _add_edge(graph, ends[0], side, ends[1], shortcuts[row, 2], shortcuts[row, 3])


@inlined
def _place_of(edges: Ints, node: int) -> int:
    place = 0
    while place < len(edges) and edges[place, _NODE] != node:
        place += 1
    return place


@inlined
def _copy(edges: Ints, source: int, target: int) -> None:
    for column in range(3):
        edges[target, column] = edges[source, column]


@inlined
def _add_edge(graph: _Graph, node: int, side: int, other: int, cost: int, hops: int) -> None:
    own, edges = graph.lists[node, side], graph.edges
    place = _place_of(graph.edges[_rows(graph, node, side)], other)
    if place == own[_COUNT]:
        if place == own[_ROOM]:
            for edge in range(place):
                _copy(edges, own[_START] + edge, graph.tally[_USED] + edge)
            own[_START], own[_ROOM] = graph.tally[_USED], 2 * place
            graph.tally[_USED] += own[_ROOM]
        own[_COUNT] += 1
    elif edges[own[_START] + place, _COST] <= cost:
        return
    row = own[_START] + place
    edges[row, _NODE], edges[row, _COST], edges[row, _HOPS] = other, cost, hops
