"""The quickest routes between nodes: their times and lengths, and the trips on each link.

scipy's Dijkstra holds the GIL, so large networks are shared among processes.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeVar

import joblib
import numpy as np
from scipy.sparse.csgraph import dijkstra

from geomob.compiled import Array, Flags, Floats, Ints, inlined, kernel
from geomob.resources import free_memory, spans
from geomob.roads.network import Graph

Result = TypeVar("Result")

# In nodes times origins: less is done sooner than processes start, and more takes too much memory.
_WORTH_PROCESSES, _SEARCHED_AT_ONCE = 3e7, 4_000_000
_BYTES_PER_PROCESS, _BYTES_PER_EDGE = 300e6, 40
_TASKS_PER_WORKER = 4


class Demand(NamedTuple):
    """Amounts that go from node to node, each in some column of the result."""

    origin: Ints
    destination: Ints
    column: Ints
    amount: Floats

    def at(self, rows: Ints | Flags | slice) -> "Demand":
        """Return a copy of some rows."""
        return Demand._make(np.array(own[rows]) for own in self)


def times_between(graph: Graph, nodes: Ints, workers: int) -> tuple[Array, Array]:
    """Return the minutes and the kilometres from each node to each, or infinity."""
    minutes, km = np.empty((2, len(nodes), len(nodes)), np.float32)
    shares = _shares(len(nodes), graph, workers)
    tasks = [(nodes[share], nodes) for share in shares]
    for share, found in zip(shares, _run(_times_from, graph, tasks, workers), strict=True):
        minutes[share], km[share] = found
    return minutes, km


def add_loads(graph: Graph, demand: Demand, loads: Floats, workers: int) -> None:
    """Add each amount to the rows of ``loads`` for the links of its route, if it has one."""
    order = np.argsort(demand.origin, kind="stable")
    first = np.append(np.unique(demand.origin[order], return_index=True)[1], len(order))
    shares = _shares(len(first) - 1, graph, workers)
    tasks = [(demand.at(order[first[own.start] : first[own.stop]]), loads.shape) for own in shares]
    for links, amounts in _run(_loads_of, graph, tasks, workers):
        loads[links] += amounts


def _shares(origins: int, graph: Graph, workers: int) -> list[slice]:
    tasks = workers * _TASKS_PER_WORKER if origins * len(graph.first) > _WORTH_PROCESSES else 1
    return list(spans(origins, max(-(-origins // tasks), 1)))


def _run(
    work: Callable[..., Result], graph: Graph, tasks: Sequence[tuple[object, ...]], workers: int
) -> Iterator[Result]:
    room = int(free_memory() / 2 / (_BYTES_PER_PROCESS + _BYTES_PER_EDGE * len(graph.head)))
    # Copy-on-write maps let all processes share one graph.
    parallel = joblib.Parallel(
        max(min(workers, len(tasks), room), 1), return_as="generator", mmap_mode="c"
    )
    return parallel(joblib.delayed(work)(graph, *task) for task in tasks)


def _searches(graph: Graph, origins: Ints) -> Iterator[tuple[Floats, Array]]:
    """Yield for each origin the minutes to every node, and the node before each on its route."""
    matrix = graph.matrix()
    for some in spans(len(origins), max(_SEARCHED_AT_ONCE // len(graph.first), 1)):
        found = dijkstra(matrix, indices=origins[some], return_predecessors=True)
        yield from zip(*found, strict=True)


def _times_from(graph: Graph, origins: Ints, targets: Ints) -> tuple[Array, Array]:
    graph, targets = Graph(*map(np.asarray, graph)), np.asarray(targets)
    minutes, km = np.empty((2, len(origins), len(targets)), np.float32)
    reached_km, path = np.empty(len(graph.first)), np.empty(len(graph.first), np.int64)
    for row, (times, before) in enumerate(_searches(graph, origins)):
        reached_km[:], reached_km[origins[row]] = np.inf, 0
        _measure_routes(graph, before, targets, reached_km, path)
        minutes[row], km[row] = times[targets], reached_km[targets]
    return minutes, km


def _loads_of(graph: Graph, demand: Demand, shape: tuple[int, int]) -> tuple[Ints, Floats]:
    graph, loads = Graph(*map(np.asarray, graph)), np.zeros(shape)
    origins, first = np.unique(demand.origin, return_index=True)
    searches = _searches(graph, origins)
    for start, stop, (_, before) in zip(first, [*first[1:], None], searches, strict=True):
        _load_routes(graph, before, demand.at(slice(start, stop)), loads)
    used = np.flatnonzero(loads.any(axis=1))
    return used, loads[used]


@inlined
def _edge(graph: Graph, tail: int, head: int) -> int:
    edge = graph.first[tail]
    while graph.head[edge] != head:
        edge += 1
    return edge


@kernel
def _measure_routes(graph: Graph, before: Array, targets: Ints, km: Floats, path: Ints) -> None:
    """Walk back from each target to a node whose distance is known, and then forward again."""
    for node in targets:
        depth = 0
        while km[node] == np.inf and before[node] >= 0:
            path[depth], node = node, before[node]
            depth += 1
        for step in range(depth - 1, -1, -1):
            km[path[step]] = km[node] + graph.km[_edge(graph, node, path[step])]
            node = path[step]


@kernel
def _load_routes(graph: Graph, before: Array, demand: Demand, loads: Floats) -> None:
    for row, node in enumerate(demand.destination):
        while before[node] >= 0:
            link = graph.link[_edge(graph, before[node], node)]
            loads[link, demand.column[row]] += demand.amount[row]
            node = before[node]
