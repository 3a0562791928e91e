"""The exact costs between all the nodes of a small graph. scipy's floats would round them."""

import numpy as np

from geomob.compiled import Ints, kernel
from geomob.resources import require_memory
from geomob.routing.costs import NO_WAY
from geomob.routing.heap import pop, push


def all_costs(first: Ints, head: Ints, cost: Ints) -> Ints:
    """Return the table for edges in compressed rows, with NO_WAY where there is no route."""
    nodes = len(first) - 1
    require_memory(8 * nodes**2, "The network's shortcuts", "Use fewer roads.")
    table, heap = np.full((nodes, nodes), NO_WAY), np.empty((len(head) + 1, 2), np.int64)
    head = head.astype(np.uint32)
    for start, row in enumerate(table):
        dijkstra(first, head, cost, start, row, heap)
    return table


@kernel
def dijkstra(first: Ints, head: Ints, cost: Ints, start: int, best: Ints, heap: Ints) -> None:
    """Lower ``best``, which is all NO_WAY, to the costs from one node."""
    best[start], size = 0, push(heap, 0, 0, start)
    while size:
        so_far, node, size = pop(heap, size)
        if so_far > best[node]:
            continue
        heads, costs = head[first[node] : first[node + 1]], cost[first[node] : first[node + 1]]
        for edge in range(len(heads)):
            if so_far + costs[edge] < best[heads[edge]]:
                best[heads[edge]] = so_far + costs[edge]
                size = push(heap, size, so_far + costs[edge], heads[edge])
