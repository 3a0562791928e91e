"""Hub labels on a hierarchy (Abraham et al. 2012), and the searches that use them.

A node's label lists its costs to some hubs above it, or from them. Any quickest route passes a
hub that is in the labels of both its ends. Only as many of the highest nodes are labelled as
memory allows, and a search climbs from the others until it meets them.
"""

from typing import NamedTuple

import numpy as np

from geomob.compiled import Array, Ints, inlined, kernel, widened
from geomob.routing.costs import NO_WAY
from geomob.routing.heap import pop, push
from geomob.routing.hierarchy import IN, OUT, Hierarchy

BYTES_PER_ENTRY = 12


# Two nodes, each followed by the cost between it and a spot on a link.
Ends = tuple[int, int, int, int]


class Labels(NamedTuple):
    """For each node by rank, and each side: its label or, if it has none, its edges upward."""

    rows: Array  # by node and side, where its entries start and stop
    hub: Array
    cost: Ints
    labelled: int  # the nodes of a rank below this have labels


class Search(NamedTuple):
    """One thread's scratch. Between searches, every cost is NO_WAY."""

    cost: Ints  # by side and node
    touched: Array  # by side, the nodes that have a cost
    heap: Ints


def search_among(nodes: int) -> Search:
    """Make the scratch for graphs of up to some size."""
    touched, heap = np.empty((2, nodes), np.uint32), np.empty((nodes, 2), np.int64)
    return Search(np.full((2, nodes), NO_WAY), touched, heap)


def labels_of(hierarchy: Hierarchy, most_entries: int) -> Labels:
    """Label the nodes from the top down, as far as some number of entries goes."""
    nodes, first = len(hierarchy.rank), hierarchy.first
    room = min(most_entries, nodes * (nodes + 1))
    # Pages that are never written take no memory.
    hub, cost = np.empty(room + first[-1], np.uint32), np.empty(room + first[-1], np.int64)
    rows = np.empty((nodes, 2, 2), np.uint32)
    seen = np.zeros(nodes, np.int64)
    labelled, used = _label(hierarchy, Labels(rows, hub, cost, 0), room, search_among(nodes), seen)
    rest = first[2 * labelled :]
    end = used + rest[-1] - rest[0]
    hub[used:end], cost[used:end] = hierarchy.above[rest[0] :], hierarchy.cost[rest[0] :]
    rows[labelled:] = np.column_stack([rest[:-1], rest[1:]]).reshape(-1, 2, 2) + used - rest[0]
    return Labels(rows, hub[:end], cost[:end], labelled)


@inlined
def entries(labels: Labels, node: int, side: int) -> tuple[Array, Ints]:
    """Return the hubs and costs of one side of a node."""
    start, stop = labels.rows[node, side, 0], labels.rows[node, side, 1]
    return labels.hub[start:stop], labels.cost[start:stop]


@kernel
def _label(
    hierarchy: Hierarchy, labels: Labels, room: int, search: Search, seen: Ints
) -> tuple[int, int]:
    """Return how many nodes were labelled, and with how many entries."""
    cost, touched, heap, used = search.cost[0], search.touched[0], search.heap, 0
    for node in range(len(hierarchy.rank)):
        for side in range(1 if hierarchy.is_symmetric else 2):
            first, last = hierarchy.first[2 * node + side], hierarchy.first[2 * node + side + 1]
            count = 0
            for edge in range(first, last):
                hubs, costs = entries(labels, hierarchy.above[edge], side)
                count = _lower(cost, touched, count, hubs, costs, hierarchy.cost[edge], NO_WAY)
                for hub in hubs:
                    seen[hub] += 1
            size = push(heap, 0, 0, node)
            for hub in touched[:count]:
                # A hub that no neighbour has dropped has no higher one on the way to it.
                if seen[hub] == last - first or not _is_covered(labels, cost, hub, 1 - side):
                    size = push(heap, size, cost[hub], hub)
            for hub in touched[:count]:
                cost[hub], seen[hub] = NO_WAY, 0
            if used + size > room:
                return node, used
            for alike in range(side, 2):
                labels.rows[node, alike, 0], labels.rows[node, alike, 1] = used, used + size
            # The nearest come first, so that a scan can stop early.
            while size:
                labels.cost[used], labels.hub[used], size = pop(heap, size)
                used += 1
    return len(hierarchy.rank), used


@inlined
def _is_covered(labels: Labels, cost: Ints, hub: int, side: int) -> bool:
    """Say whether the way to a hub through a higher one is as good."""
    hubs, costs = entries(labels, hub, side)
    for entry in range(len(hubs)):
        if costs[entry] > cost[hub]:
            break
        if cost[hubs[entry]] + costs[entry] <= cost[hub] and hubs[entry] != hub:
            return True
    return False


@inlined
def _lower(
    cost: Ints, touched: Array, count: int, hubs: Array, costs: Ints, so_far: int, limit: int
) -> int:
    """Lower the costs of a label's hubs, up to a limit, and return how many now have one."""
    for entry in range(len(hubs)):
        hub, total = hubs[entry], so_far + costs[entry]
        if total >= limit:
            break
        if cost[hub] == NO_WAY:
            touched[count] = hub
            count += 1
        cost[hub] = min(cost[hub], total)
    return count


@kernel
def spread(labels: Labels, search: Search, side: int, ends: Ends, limit: int) -> int:
    """Put a spot's hubs within a limit in one side of a search, and count them."""
    cost, touched, heap = search.cost[side], search.touched[side], search.heap
    count = size = 0
    for node, total in ((ends[0], ends[1]), (ends[2], ends[3])):
        if total < min(cost[node], limit):
            if cost[node] == NO_WAY:
                touched[count], count, size = node, count + 1, push(heap, size, -node, 0)
            cost[node] = total
    # The lowest node goes first, as nothing can lower its cost any more.
    while size and -heap[0, 0] >= labels.labelled:
        key, _, size = pop(heap, size)
        hubs, costs = entries(labels, -key, side)
        for edge in range(len(hubs)):
            node, total = widened(hubs[edge]), cost[-key] + costs[edge]
            if total < min(cost[node], limit):
                if cost[node] == NO_WAY:
                    touched[count], count, size = node, count + 1, push(heap, size, -node, 0)
                cost[node] = total
    for row in range(size):
        heap[row, 1] = cost[-heap[row, 0]]
    while size:
        key, climbed, size = pop(heap, size)
        # If another label leads here more cheaply, it holds all that this one could add.
        if cost[-key] == climbed:
            hubs, costs = entries(labels, -key, side)
            count = _lower(cost, touched, count, hubs, costs, climbed, limit)
    return count


@inlined
def clear(search: Search, side: int, count: int) -> None:
    """Undo a spread."""
    cost = search.cost[side]
    for node in search.touched[side, :count]:
        cost[node] = NO_WAY


@inlined
def least_cost(labels: Labels, search: Search, start: Ends, end: Ends, limit: int) -> int:
    """Return the cost from one spot to another, or a limit if that is less."""
    if max(start[0], start[2], end[0], end[2]) < labels.labelled:
        return _by_labels(labels, search.cost[OUT], start, end, limit)
    leaving = spread(labels, search, OUT, start, limit)
    arriving = spread(labels, search, IN, end, limit)
    for node in search.touched[IN, :arriving]:
        limit = min(limit, search.cost[OUT, node] + search.cost[IN, node])
    clear(search, OUT, leaving)
    clear(search, IN, arriving)
    return limit


@inlined
def _by_labels(labels: Labels, cost: Ints, start: Ends, end: Ends, limit: int) -> int:
    best = limit
    for node, so_far in ((start[0], start[1]), (start[2], start[3])):
        hubs, costs = entries(labels, node, OUT)
        for entry in range(len(hubs)):
            if so_far + costs[entry] >= limit:
                break
            cost[hubs[entry]] = min(cost[hubs[entry]], so_far + costs[entry])
    for node, rest in ((end[0], end[1]), (end[2], end[3])):
        hubs, costs = entries(labels, node, IN)
        for entry in range(len(hubs)):
            if rest + costs[entry] >= best:
                break
            best = min(best, cost[hubs[entry]] + rest + costs[entry])
    for node, so_far in ((start[0], start[1]), (start[2], start[3])):
        hubs, costs = entries(labels, node, OUT)
        for entry in range(len(hubs)):
            if so_far + costs[entry] >= limit:
                break
            cost[hubs[entry]] = NO_WAY
    return best
