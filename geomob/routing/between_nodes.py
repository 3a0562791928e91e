"""The minutes and km from each of some nodes to each. Both ways give the same to the last bit."""

from collections.abc import Callable, Iterator

import numpy as np

from geomob.compiled import Array, Ints, kernel
from geomob.resources import run_in_threads, spans
from geomob.routing.all_pairs import dijkstra
from geomob.routing.buckets import Buckets, buckets_of, file_spot, read_buckets
from geomob.routing.costs import NO_WAY, km_of, minutes_of
from geomob.routing.labels import Labels, search_among

_ORIGINS_AT_ONCE = 32


def by_searches(
    nodes: int, tail: Ints, head: Ints, cost: Ints, among: Ints, workers: int | None
) -> Array:
    """Search the whole graph from each node, which takes no preparing."""
    order = np.argsort(tail, kind="stable")
    first = np.append(0, np.bincount(tail, minlength=nodes).cumsum())
    head, cost = head[order].astype(np.uint32), cost[order]

    def costs_from(starts: list[int]) -> Iterator[Ints]:
        heap = np.empty((len(head) + 1, 2), np.int64)
        for start in starts:
            best = np.full(nodes, NO_WAY)
            dijkstra(first, head, cost, start, best, heap)
            yield best[among]

    return _table(costs_from, among, workers)


def by_labels(labels: Labels, ranks: Ints, workers: int | None) -> Array:
    """Read the routes between some nodes from a hierarchy's labels."""
    nodes = len(labels.rows)

    def file_all(buckets: Buckets) -> None:
        search = search_among(nodes)
        for column, end in enumerate(ranks.tolist()):
            file_spot(labels, search, (end, 0, end, 0), buckets, NO_WAY, column)

    buckets = buckets_of(nodes, file_all)

    def costs_from(starts: list[int]) -> Iterator[Ints]:
        search, best = search_among(nodes), np.empty(len(ranks), np.int64)
        for start in starts:
            read_buckets(labels, search, (start, 0, start, 0), buckets, NO_WAY, best)
            yield best

    return _table(costs_from, ranks, workers)


def _table(
    costs_from: Callable[[list[int]], Iterator[Ints]], starts: Ints, workers: int | None
) -> Array:
    """Return a matrix of minutes and one of km, with infinity where there is no route."""
    found = np.empty((2, len(starts), len(starts)), np.float32)

    def fill(rows: slice) -> None:
        for row, costs in enumerate(costs_from(starts[rows].tolist()), rows.start):
            _unpack(costs, found[0, row], found[1, row])

    run_in_threads(fill, spans(len(starts), _ORIGINS_AT_ONCE), workers, "Finding the routes")
    return found


@kernel
def _unpack(costs: Ints, minutes: Array, km: Array) -> None:
    for column, cost in enumerate(costs):
        minutes[column], km[column] = minutes_of(cost), km_of(cost)
