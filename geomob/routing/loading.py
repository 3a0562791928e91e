"""Put amounts on the edges of their quickest routes, with one search from each origin.

Threads only list what each edge gains. The lists are added in one order, so the sums are the same
to the last bit on any number of threads.
"""

import threading
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from geomob.compiled import Array, Flags, Floats, Ints, inlined, kernel, widened
from geomob.resources import in_threads
from geomob.routing.costs import MOST_MINUTES, NO_WAY
from geomob.routing.heap import pop, push

_TICKS_A_MINUTE = 2**30  # The heap's keys are whole numbers.
_TREES_AT_ONCE, _GAINS_AT_ONCE = 32, 2**20


class _Graph(NamedTuple):
    """Edges in compressed rows."""

    first: Ints
    tail: Array
    head: Array
    ticks: Ints


class _Trips(NamedTuple):
    """The demand, by origin and then column. Those that share both make one tree of routes."""

    origin: Ints
    destination: Ints
    column: Ints
    amount: Floats
    is_lost: Flags


class _Scratch(NamedTuple):
    """One thread's. A search leaves the first three as it found them."""

    ticks: Ints  # to each node, or NO_WAY
    is_marked: Flags  # as a destination yet to be settled, and later as part of a tree
    passing: Floats  # the amount that reaches each node
    edge: Ints  # by which each node was reached
    touched: Ints
    heap: Ints
    gaining: Ints  # rows of an edge and a column
    gain: Floats


def add_loads(
    nodes: int,
    tail: Ints,
    head: Ints,
    minutes: Floats,
    origin: Ints,
    destination: Ints,
    amount: Floats,
    column: Ints,
    loads: Floats,
    workers: int | None = None,
    link: Ints | None = None,
) -> Flags:
    """Add each amount to ``loads[edge, column]`` along its route, and mark those that have none.

    Edges are directed, and one of infinite minutes is barred. ``link`` gives each a row of
    ``loads`` other than its own. A search stops at its last destination, so only one that cannot
    be reached makes it cover the network.
    """
    edges = np.flatnonzero(minutes < np.inf)
    edges = edges[np.argsort(tail[edges], kind="stable")]
    graph = _Graph(
        np.append(0, np.bincount(tail[edges], minlength=nodes).cumsum()),
        tail[edges].astype(np.uint32),
        head[edges].astype(np.uint32),
        np.ceil(np.minimum(minutes[edges], MOST_MINUTES) * _TICKS_A_MINUTE).astype(np.int64),
    )
    row_of = edges if link is None else link[edges]
    order = np.lexsort((column, origin))
    starts, ends, columns = (
        np.asarray(own, np.int64)[order] for own in (origin, destination, column)
    )
    amounts = np.asarray(amount, np.float64)[order]
    trips = _Trips(starts, ends, columns, amounts, np.zeros(len(order), np.bool_))
    local = threading.local()

    def gains_of(rows: tuple[int, int]) -> list[tuple[Ints, Ints, Floats]]:
        if not hasattr(local, "scratch"):
            local.scratch = _scratch_for(nodes, len(edges))
        (start, stop), own, found = rows, local.scratch, []
        while start < stop:
            start, used = _list_gains(graph, trips, start, stop, own)
            edge, its_column = own.gaining[:used].T
            found.append((row_of[edge], its_column.copy(), own.gain[:used].copy()))
        return found

    for found in in_threads(gains_of, pairwise(_cuts(trips)), workers, "Loading the roads"):
        for rows, columns, gain in found:
            np.add.at(loads, (rows, columns), gain)
    is_lost = np.empty(len(order), np.bool_)
    is_lost[order] = trips.is_lost
    return is_lost


def _cuts(trips: _Trips) -> list[int]:
    """Cut the trips between origins, into tasks of a few trees each."""
    is_new = np.diff(trips.origin, prepend=-1) != 0
    trees = np.flatnonzero(is_new | (np.diff(trips.column, prepend=-1) != 0))
    cuts = np.searchsorted(trips.origin, np.unique(trips.origin[trees[::_TREES_AT_ONCE]]))
    return [*cuts.tolist(), len(trips.origin)]


def _scratch_for(nodes: int, edges: int) -> _Scratch:
    room = nodes + _GAINS_AT_ONCE  # Pages that are never written take no memory.
    return _Scratch(
        np.full(nodes, NO_WAY),
        np.zeros(nodes, np.bool_),
        np.zeros(nodes),
        np.empty(nodes, np.int64),
        np.empty(nodes, np.int64),
        np.empty((edges + 1, 2), np.int64),
        np.empty((room, 2), np.int64),
        np.empty(room),
    )


@kernel
def _list_gains(
    graph: _Graph, trips: _Trips, start: int, stop: int, scratch: _Scratch
) -> tuple[int, int]:
    """Route some trips, or as many as there is room for. Return the next, and the gains' count."""
    used = 0
    while start < stop and used <= _GAINS_AT_ONCE:
        last = _end_of_run(trips.origin, start, stop)
        count = _search(graph, trips.origin[start], trips.destination[start:last], scratch)
        while start < last and used <= _GAINS_AT_ONCE:
            end = _end_of_run(trips.column, start, last)
            start, used = end, _list_tree(graph, trips, start, end, scratch, used)
        for row in range(count):
            scratch.ticks[scratch.touched[row]] = NO_WAY
    return start, used


@inlined
def _end_of_run(values: Ints, start: int, stop: int) -> int:
    end = start + 1
    while end < stop and values[end] == values[start]:
        end += 1
    return end


@inlined
def _search(graph: _Graph, origin: int, destinations: Ints, scratch: _Scratch) -> int:
    """Search until the destinations are settled, and count the nodes touched."""
    ticks, is_wanted, heap, wanted = scratch.ticks, scratch.is_marked, scratch.heap, 0
    for node in destinations:
        wanted += not is_wanted[node]
        is_wanted[node] = True
    ticks[origin], scratch.touched[0] = 0, origin
    size, count = push(heap, 0, 0, origin), 1
    while size and wanted:
        so_far, node, size = pop(heap, size)
        if so_far > ticks[node]:
            continue
        wanted -= is_wanted[node]
        for edge in range(graph.first[node], graph.first[node + 1]):
            other, total = graph.head[edge], so_far + graph.ticks[edge]
            if total < ticks[other]:
                if ticks[other] == NO_WAY:
                    scratch.touched[count] = other
                    count += 1
                ticks[other], scratch.edge[other] = total, edge
                size = push(heap, size, total, other)
    for node in destinations:
        is_wanted[node] = False
    return count


@inlined
def _list_tree(
    graph: _Graph, trips: _Trips, start: int, stop: int, scratch: _Scratch, used: int
) -> int:
    """List each edge once for some trips of one origin and column. Return the new count."""
    is_in_tree, passing, gaining = scratch.is_marked, scratch.passing, scratch.gaining
    origin, end = trips.origin[start], used
    for trip in range(start, stop):
        node, branch = trips.destination[trip], end
        if scratch.ticks[node] == NO_WAY:
            trips.is_lost[trip] = True
            continue
        passing[node] += trips.amount[trip]
        while node != origin and not is_in_tree[node]:
            is_in_tree[node], gaining[end, 0] = True, scratch.edge[node]
            node, end = widened(graph.tail[scratch.edge[node]]), end + 1
        # Turned round, the branch has each edge after the one that leads to it.
        for step in range((end - branch) // 2):
            one, two = branch + step, end - 1 - step
            gaining[one, 0], gaining[two, 0] = gaining[two, 0], gaining[one, 0]
    for row in range(end - 1, used - 1, -1):
        tail, head = graph.tail[gaining[row, 0]], graph.head[gaining[row, 0]]
        gaining[row, 1], scratch.gain[row] = trips.column[start], passing[head]
        passing[tail] += passing[head]
        is_in_tree[head], passing[head] = False, 0
    passing[origin] = 0
    return end
