"""The equilibrium itself, on arrays that have been checked."""

from typing import NamedTuple

import numpy as np

from geomob.assignment.bushes import Bushes, Growth, Origins, Ways, balance, grow
from geomob.assignment.graph import Curves, Graph, Load, Search, set_all_traffic
from geomob.assignment.options import MOST_ROUNDS
from geomob.assignment.passages import Passages, passages_of
from geomob.compiled import Flags, Floats, Ints
from geomob.errors import counted
from geomob.resources import in_threads, require_memory, spans, worker_count

_BATCH = 16  # Origins in a task. It is fixed, so that sums do not depend on the threads.
_MOST_SWEEPS = 20  # Of balancing, in a round.
_SETTLED = 0.02  # An origin rests when its excess is under this share of the round's mean.


class Links(NamedTuple):
    """Directed links. The ``fixed`` vehicles count in a link's time, but are not assigned."""

    tail: Ints
    head: Ints
    minutes: Floats
    capacity: Floats
    alpha: Floats
    beta: Floats
    toll_minutes: Floats
    fixed: Floats

    def minutes_at(self, vehicles: Floats) -> Floats:
        """Return the congested minutes, with these vehicles beside the fixed ones."""
        full = (vehicles + self.fixed) / self.capacity
        return self.minutes * (1 + self.alpha * full**self.beta)


class Equilibrium(NamedTuple):
    """Where the vehicles went, and how near to equilibrium they are."""

    vehicles: Floats  # Without the fixed ones.
    minutes: Floats  # Congested, and without tolls.
    gap: float  # The share of all cost that the quickest routes would save. NaN if not measured.
    rounds: int
    is_unrouted: Flags  # By row of the demand.
    unsettled: Floats  # How far each link's vehicles moved in the last round.


def equilibrium(
    links: Links,
    nodes: int,
    origin: Ints,
    destination: Ints,
    amount: Floats,
    gap: float,
    most_rounds: int = MOST_ROUNDS,
    through_ends: bool = True,
    workers: int | None = None,
) -> Equilibrium:
    """Assign the demand until the relative gap is at most ``gap``, or the rounds run out.

    With no rounds, everybody takes the route that is quickest among the fixed vehicles alone, and
    the gap is not measured.
    """
    is_end = np.zeros(nodes, np.bool_)
    is_end[origin] = is_end[destination] = True
    merged, place, twins = _merge_twins(links)
    rows = np.argsort(origin, kind="stable")
    passages = passages_of(merged.tail.astype(np.int64), merged.head.astype(np.int64), is_end)
    is_barred = is_end[passages.node] & (not through_ends)
    state = _State(merged, passages, is_barred, most_rounds > 0, worker_count(workers))
    origin, destination = (
        np.searchsorted(passages.node, end[rows]) for end in (origin, destination)
    )
    state.take_demand(origin, destination, amount[rows])
    vehicles = before = state.grow()
    reached, rounds = np.nan, 0
    while most_rounds > 0:
        vehicles = state.grow()
        total = float((vehicles * state.load.cost).sum())
        reached = max(state.excess.sum() / total, 0.0) if total != 0 else 0.0
        if not reached > gap or rounds == most_rounds:
            break
        state.balance()
        before, rounds = vehicles, rounds + 1
    is_unrouted = np.empty(len(rows), np.bool_)
    is_unrouted[rows] = state.is_unrouted
    by_link = np.zeros((2, len(merged.tail)))
    by_link[:, passages.link] = np.repeat([vehicles, before], np.diff(passages.first), axis=1)
    vehicles, before = by_link[:, place] / twins
    minutes, unsettled = links.minutes_at(vehicles), np.abs(vehicles - before)
    return Equilibrium(vehicles, minutes, float(reached), rounds, is_unrouted, unsettled)


def _merge_twins(links: Links) -> tuple[Links, Ints, Ints]:
    """Sort the links, and make one of equal ones, so that they share evenly however empty.

    Returns also each link's place among the merged, and how many share that place.
    """
    order = np.lexsort(links[::-1])
    is_new = np.arange(len(order)) == 0
    for column in links:
        is_new[1:] |= column[order[1:]] != column[order[:-1]]
    place = np.empty_like(order)
    place[order] = is_new.cumsum() - 1
    kept, twins = order[is_new], np.bincount(place)
    merged = Links._make(column[kept] for column in links)
    merged = merged._replace(capacity=merged.capacity * twins, fixed=merged.fixed * twins)
    return merged, place, twins[place]


class _State:
    """Every origin's bush, in batches, and the load that they make together."""

    def __init__(
        self, links: Links, passages: Passages, is_barred: Flags, keeps_bushes: bool, workers: int
    ) -> None:
        self._nodes, self._links = len(is_barred), len(passages.tail)
        self._keeps_bushes, self._workers = keeps_bushes, workers
        first_out = np.searchsorted(passages.tail, np.arange(self._nodes + 1)).astype(np.uint32)
        tail, head = passages.tail.astype(np.uint32), passages.head.astype(np.uint32)
        self._graph = Graph(first_out, tail, head, is_barred)
        links = Links._make(column[passages.link] for column in links)
        base, rise = links.minutes + links.toll_minutes, links.minutes * links.alpha
        self._curves = Curves(passages.first, links.fixed, base, rise, links.capacity, links.beta)
        self.load = Load(*np.empty((3, self._links)))
        set_all_traffic(self._curves, self.load, np.zeros(self._links))

    def take_demand(self, origin: Ints, destination: Ints, amount: Floats) -> None:
        """Cut the demand, which is sorted by origin, into batches with empty bushes."""
        nodes, first_row = np.unique(origin.astype(np.int64), return_index=True)
        self._require_memory(len(nodes))
        first_row = np.append(first_row, len(origin))
        self.is_unrouted, self.excess = np.zeros(len(origin), np.bool_), np.zeros(len(nodes))
        demand = destination.astype(np.uint32), amount.astype(np.float64), self.is_unrouted
        self._batches = []
        for span in spans(len(nodes), _BATCH):
            count = span.stop - span.start
            order = np.empty((count if self._keeps_bushes else 0, self._nodes), np.uint32)
            rows, known = first_row[span.start : span.stop + 1], np.zeros(count, np.int64)
            self._batches.append(
                Origins(nodes[span], rows, *demand, order, known, self.excess[span])
            )
        self._bushes = [Bushes.room(len(batch.node), 0) for batch in self._batches]

    def _require_memory(self, origins: int) -> None:
        # A bush has about one link into each node, at 12 bytes, and its search's order takes 4.
        kept = 16 * origins * self._nodes if self._keeps_bushes else 0
        room = self._workers * (64 * self._nodes + (64 + 12 * _BATCH) * self._links)
        what = f"The routes from {counted(origins, 'origin')} to {counted(self._nodes, 'node')}"
        require_memory(kept + room, what, "Use fewer origins, or leave out the smallest roads.")

    def grow(self) -> Floats:
        """Grow every bush at today's costs, bring those up to date, and return the vehicles."""
        vehicles = np.zeros(self._links)
        for part in in_threads(self._grow_batch, range(len(self._batches)), self._workers):
            vehicles += part
        set_all_traffic(self._curves, self.load, vehicles)
        return vehicles

    def _grow_batch(self, at: int) -> Floats:
        origins, size = self._batches[at], (self._nodes, self._links)
        if not self._keeps_bushes:
            origins = origins._replace(order=np.empty((1, self._nodes), np.uint32))
        count, vehicles = len(origins.node), np.zeros(self._links)
        old, new = self._bushes[at], Bushes.room(count, count * self._links)
        search, growth = Search.room(*size), Growth.room(*size)
        grow(self._graph, self.load.cost, origins, old, new, search, growth, vehicles)
        if self._keeps_bushes:
            self._bushes[at] = new.trimmed()
        return vehicles

    def balance(self) -> None:
        """Sweep through the origins, moving vehicles, until they have settled in their bushes."""
        ways, settled = Ways.room(self._nodes), _SETTLED * self.excess.mean()
        network = self._graph, self._curves, self.load
        for sweep in range(_MOST_SWEEPS):
            # Others' moves unsettle an origin that was resting, so now and then all take a turn.
            least = -np.inf if sweep % 4 == 1 else settled
            for origins, bushes in zip(self._batches, self._bushes, strict=True):
                balance(*network, origins.node, origins.excess, least, bushes, ways)
            if sweep % 4 == 1 and self.excess.mean() <= settled:
                break
