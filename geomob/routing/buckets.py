"""The costs from many spots to many (Knopp et al. 2007).

A block of destinations is filed under its hubs. An origin then reads only its own hubs' buckets.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from geomob.compiled import Array, Ints, kernel, widened
from geomob.routing.hierarchy import IN, OUT
from geomob.routing.labels import Ends, Labels, Search, clear, spread


class Buckets(NamedTuple):
    """For each hub, the destinations that it leads to."""

    first: Ints  # entry of each hub
    column: Array
    cost: Ints


def buckets_of(hubs: int, file_all: Callable[[Buckets], None]) -> Buckets:
    """Fill buckets by a function that calls `file_spot` for each destination."""
    first, column = np.zeros(hubs + 2, np.int64), np.empty(0, np.uint32)
    # A first pass only counts, and the second moves each hub's start along to its end.
    file_all(Buckets(first[2:], column, first[:0]))
    first = first.cumsum()
    column, cost = np.empty(first[-1], np.uint32), np.empty(first[-1], np.int64)
    file_all(Buckets(first[1:], column, cost))
    return Buckets(first, column, cost)


@kernel
def file_spot(
    labels: Labels, search: Search, end: Ends, buckets: Buckets, limit: int, column: int
) -> None:
    """File one destination under its hubs within a limit."""
    count = spread(labels, search, widened(IN), end, limit)
    for hub in search.touched[IN, :count]:
        if len(buckets.cost):
            entry = buckets.first[hub]
            buckets.column[entry], buckets.cost[entry] = column, search.cost[IN, hub]
        buckets.first[hub] += 1
    clear(search, IN, count)


@kernel
def read_buckets(
    labels: Labels, search: Search, start: Ends, buckets: Buckets, limit: int, best: Ints
) -> None:
    """Put in ``best`` the cost from a spot to each destination, or the limit if that is less."""
    best[:] = limit
    count = spread(labels, search, widened(OUT), start, limit)
    for hub in search.touched[OUT, :count]:
        own, so_far = slice(buckets.first[hub], buckets.first[hub + 1]), search.cost[OUT, hub]
        columns, costs = buckets.column[own], buckets.cost[own]
        for entry in range(len(columns)):
            best[columns[entry]] = min(best[columns[entry]], so_far + costs[entry])
    clear(search, OUT, count)
