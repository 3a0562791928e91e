"""Search for one known visit, then two, and so on, and refuse a search that would not finish.

Most people are settled by a few known visits, and cost nothing after that. So the work is judged
by random descents of the tree that is left (Knuth's estimate), and not by counting combinations.
"""

from typing import NoReturn

import numpy as np

from geomob.compiled import Floats, Ints
from geomob.errors import TooLargeError
from geomob.measures.risk.facts import facts_of
from geomob.measures.risk.search import Scratch, count_covering, open_node, plant, search
from geomob.resources import in_threads, require_memory, run_in_threads

# A step is one fact of one person in one node.
MOST_STEPS = 10**11
_QUICK_STEPS = 3 * 10**8  # what may be done before a refusal
_STEPS_A_TASK, _MOST_TASKS = 2 * 10**6, 256
_DESCENTS, _FEWEST_DESCENTS, _STEPS_TO_ESTIMATE = 200, 8, 2 * 10**7


def fewest_matches(offsets: Ints, items: Ints, known: int, workers: int | None = None) -> Ints:
    """Count the people who match each person's most telling ``known`` visits, or 0 if none."""
    return _Search(offsets, items, known, workers).run()


class _Search:
    def __init__(self, offsets: Ints, items: Ints, known: int, workers: int | None) -> None:
        self.facts = facts = facts_of(offsets, items, known)
        self.lengths, self.holders = np.diff(facts.offsets), np.diff(facts.starts)
        self.asked, self.workers = known, workers
        self.known = min(known, int(self.lengths.max(initial=0)))
        self.floor = np.minimum(self.lengths, 1)
        self.fewest = self.floor * len(self.lengths)
        self.has_floor = np.zeros(len(self.lengths), np.bool_)

    def run(self) -> Ints:
        if not self.known:
            return self.fewest
        facts = self.facts
        self._settle(1)
        self.widths = np.add.reduceat(facts.tails(facts.entries) + 1, facts.starts[:-1])
        spent, is_allowed = 0, False
        for level in range(2, self.known + 1):
            if level == 3:
                self._raise_floors()
            self._settle(level)
            if (self.fewest == self.floor).all():
                break
            work = self._estimate(level)
            if not is_allowed and spent + work > _QUICK_STEPS:
                if max(work, self._estimate(self.known)) > MOST_STEPS:
                    self._refuse(level - 1)
                is_allowed = True
            spent += self._search(level, work)
        return self.fewest

    def _settle(self, level: int) -> None:
        """Try the combinations that need no search: a single fact, and all of a person's."""
        facts, seen = self.facts, self.lengths > 0
        if level <= facts.cost.max():
            alone = np.where(facts.cost == level, self.holders, len(seen)).astype(np.int32)
            least = np.minimum.reduceat(alone.take(facts.facts), facts.offsets[:-1][seen])
            self.fewest[seen] = np.minimum(self.fewest[seen], least)
        is_wholly_known = self.has_floor & (self.lengths <= level)
        self.fewest[is_wholly_known] = self.floor[is_wholly_known]

    def _raise_floors(self) -> None:
        """Nobody has fewer matches than those who hold all their facts. Count those, if quick."""
        facts, people = self.facts, np.flatnonzero(self.fewest > self.floor)
        work = self.holders[facts.facts[facts.offsets[people]]]
        order = np.argsort(work)
        people = people[order[np.cumsum(work[order]) <= _QUICK_STEPS]]
        seen, marks = self.lengths > 0, np.zeros(len(self.lengths), np.uint64)
        bits = np.uint64(1) << (facts.facts % 64)
        marks[seen] = np.bitwise_or.reduceat(bits, facts.offsets[:-1][seen])
        run_in_threads(
            lambda some: count_covering(facts, some, marks, self.floor),
            np.array_split(people, len(people) // 1000 + 1),
            self.workers,
        )
        self.has_floor[people] = True

    def _roots(self, level: int) -> Ints:
        """Return the facts that some unsettled person's combination can begin with."""
        is_open = (self.fewest > self.floor).take(self.facts.entries[:, 0])
        is_wanted = np.logical_or.reduceat(is_open, self.facts.starts[:-1])
        return np.flatnonzero(is_wanted & (self.facts.cost < level))

    def _scratch(self, roots: Ints, level: int) -> Scratch:
        return Scratch.of(self.facts, int(self.widths[roots].max(initial=0)), level)

    def _estimate(self, level: int) -> float:
        roots = self._roots(level)
        widths = self.widths[roots].astype(np.float64)
        if level == 2 or not len(roots):
            return float(widths.sum())
        require_memory(8 * level * widths.max(), "That search", "Lower `known`.")
        random, scratch = np.random.default_rng(0), self._scratch(roots, level)
        totals, spent, fewest = list[float](), 0, self.fewest.copy()
        while len(totals) < (_DESCENTS if spent < _STEPS_TO_ESTIMATE else _FEWEST_DESCENTS):
            root, times = _draw(widths, random)
            plant(self.facts, roots[root], level, scratch)
            totals.append(0)
            while True:
                height, work = open_node(self.facts, 0, fewest, self.floor, scratch)
                totals[-1], spent = totals[-1] + times * work, spent + work
                if not height:
                    break
                nodes = scratch.nodes[:height]
                tails = self.facts.tails(scratch.entries[nodes[0, 0] : nodes[-1, 1]])
                child, odds = _draw(np.add.reduceat(tails + 1.0, nodes[:, 0] - nodes[0, 0]), random)
                nodes[0], times = nodes[child], times * odds
        return float(np.mean(totals))

    def _search(self, level: int, estimate: float) -> int:
        roots, spent = self._roots(level), 0
        if not len(roots):
            return 0
        count = int(min(estimate // _STEPS_A_TASK + 1, _MOST_TASKS))
        so_far = np.cumsum(self.widths[roots])
        cuts = np.unique(np.searchsorted(so_far, so_far[-1] * np.arange(1, count) / count))
        budget = 3 * MOST_STEPS  # in case the estimate was far too low

        def task(some: Ints) -> tuple[Ints, int]:
            fewest, scratch = self.fewest.copy(), self._scratch(some, level)
            left = budget - spent
            return fewest, search(self.facts, some, level, left, fewest, self.floor, scratch)

        workers = self.workers if count > 1 else 1
        for fewest, work in in_threads(task, np.split(roots, cuts), workers, "Measuring the risk"):
            self.fewest, spent = np.minimum(self.fewest, fewest), spent + work
            if spent > budget:
                self._refuse(level - 1)
        return spent

    def _refuse(self, possible: int) -> NoReturn:
        while possible + 1 < self.known and self._estimate(possible + 1) < MOST_STEPS / 2:
            possible += 1
        raise TooLargeError(
            f"With `known` at {self.asked:,}, these visits have too many combinations to try: the "
            f"limit is {MOST_STEPS:,} steps. Lower `known` to {possible} or less, or take fewer "
            "people or a shorter period. The risk never falls as `known` grows."
        )


def _draw(weights: Floats, random: np.random.Generator) -> tuple[int, float]:
    """Draw in proportion to weights. Return the choice, and how many it stands for."""
    so_far = np.cumsum(weights)
    chosen = int(np.searchsorted(so_far, random.random() * so_far[-1]))
    return chosen, float(so_far[-1] / weights[chosen])
