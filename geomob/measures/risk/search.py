"""The kernels that find the fewest people who match any combination of a person's facts.

Combinations form a tree, with the rarest fact first. A node lists the people who hold all its
facts, so it is counted once for all of them. It is opened only if it could lower somebody's
``fewest``, which can never fall below their ``floor``.
"""

from typing import NamedTuple, Self

import numpy as np

from geomob.compiled import Array, Ints, inlined, kernel
from geomob.measures.risk.facts import Facts


class Scratch(NamedTuple):
    """One thread's memory."""

    held: Array  # the count of each fact among a node's people, and 0 between nodes
    free: Ints  # where each fact's child has room in ``entries``, and 0 if it has no child
    met: Array  # the facts that have a count
    entries: Array  # of the nodes that wait
    nodes: Ints  # a stack, with each one's start and stop in ``entries``, and the visits left

    @classmethod
    def of(cls, facts: Facts, widest: int, known: int) -> Self:
        """Make room for a search in which no fact's holders have more than ``widest`` entries."""
        size = len(facts.cost)
        return cls(
            np.zeros(size, np.int32),
            np.zeros(size, np.int64),
            np.empty(size + 1, np.uint32),
            np.empty((widest * (known - 1) + 1, 2), np.uint32),
            np.empty((min(size, widest) * (known - 1) + 1, 3), np.int64),
        )


@inlined
def plant(facts: Facts, fact: int, known: int, scratch: Scratch) -> None:
    """Put the node of one fact at the bottom of the stack."""
    start, size = facts.starts[fact], facts.starts[fact + 1] - facts.starts[fact]
    for entry in range(size):
        scratch.entries[entry, 0] = facts.entries[start + entry, 0]
        scratch.entries[entry, 1] = facts.entries[start + entry, 1]
    scratch.nodes[0, 0], scratch.nodes[0, 1] = 0, size
    scratch.nodes[0, 2] = known - facts.cost[fact]


@kernel
def open_node(
    facts: Facts, top: int, fewest: Ints, floor: Ints, scratch: Scratch
) -> tuple[int, int]:
    """Replace the stack's ``top`` node by its children. Return the stack's height, and the work."""
    count, free, met, entries, nodes = scratch
    start, stop, left = nodes[top, 0], nodes[top, 1], nodes[top, 2]
    size, is_wanted = stop - start, False
    for entry in range(start, stop * (left > 0)):
        person = entries[entry, 0]
        is_wanted |= fewest[person] > floor[person]
    if not is_wanted:
        return top, size

    work, distinct = size, 0
    for entry in range(start, stop):
        first, last = entries[entry, 1] + 1, facts.offsets[entries[entry, 0] + 1]
        work += last - np.int64(first)
        for at in range(np.uint64(first), np.uint64(last)):
            fact = facts.facts[at]
            met[distinct] = fact
            distinct += count[fact] == 0
            count[fact] += 1
    for entry in range(start, stop):
        person = entries[entry, 0]
        if fewest[person] > floor[person]:
            _weigh(facts, person, int(entries[entry, 1]), size, left, fewest, floor, scratch)

    end = stop
    for each in range(distinct):
        fact = met[each]
        if free[fact]:
            nodes[top, 0], nodes[top, 1] = end, end + count[fact]
            nodes[top, 2], free[fact] = left - facts.cost[fact], end
            top, end = top + 1, end + count[fact]
    for entry in range(start, stop * (end > stop)):
        person = entries[entry, 0]
        for at in range(np.uint64(entries[entry, 1] + 1), np.uint64(facts.offsets[person + 1])):
            fact = facts.facts[at]
            room = free[fact]
            if room:
                entries[room, 0], entries[room, 1], free[fact] = person, at, room + 1
    for each in range(distinct):
        count[met[each]] = free[met[each]] = 0
    return top, work


@inlined
def _weigh(
    facts: Facts,
    person: int,
    position: int,
    size: int,
    left: int,
    fewest: Ints,
    floor: Ints,
    scratch: Scratch,
) -> None:
    """Lower a person's fewest by one more fact, and mark the children that could lower it again."""
    last, least = facts.offsets[person + 1], fewest[person]
    for at in range(np.uint64(position + 1), np.uint64(last)):
        fact = facts.facts[at]
        least = min(least, scratch.held[fact] if facts.cost[fact] <= left else least)
    fewest[person] = least
    if left == 1 or least == floor[person]:
        return
    # Later facts rule out no more people in a child than they do here.
    most = total = 0
    for back in range(last - 1, position, -1):
        fact = facts.facts[back]
        count, more = scratch.held[fact], left - facts.cost[fact]
        if more > 0 and count < size and count - min(more * most, total) < least:
            scratch.free[fact] = 1
        if more > 0:
            most, total = max(most, size - count), total + size - count


@kernel
def search(
    facts: Facts,
    roots: Ints,
    known: int,
    budget: int,
    fewest: Ints,
    floor: Ints,
    scratch: Scratch,
) -> int:
    """Search the combinations that begin with some facts. Return the work, which may be cut off."""
    work = 0
    for fact in roots:
        plant(facts, fact, known, scratch)
        height = 1
        while height and work <= budget:
            height, steps = open_node(facts, height - 1, fewest, floor, scratch)
            work += steps
    return work


@kernel
def count_covering(facts: Facts, people: Ints, marks: Array, covering: Ints) -> None:
    """Count those who hold every fact of each of some people. ``marks`` hash people's facts."""
    offsets, own = facts.offsets, facts.facts
    for person in people:
        rarest, count = own[offsets[person]], 0
        for entry in range(facts.starts[rarest], facts.starts[rarest + 1]):
            other = facts.entries[entry, 0]
            if marks[person] & ~marks[other]:
                continue
            at = offsets[person]
            for theirs in range(np.int64(facts.entries[entry, 1]), offsets[other + 1]):
                at += own[theirs] == own[at]
                if at == offsets[person + 1] or own[theirs] > own[at]:
                    break
            count += at == offsets[person + 1]
        covering[person] = count
