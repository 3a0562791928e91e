"""Draw an errand's place by its pull times its weight, however few places are allowed.

Blocks run a race. Each has a time that is exponential with its mass as the rate, and divided by its
pull and weight, so the winner is an exact draw. The times are keyed by the tree's nodes, and dealt
from the top down, so a node that cannot beat the best so far is never opened. Bounds only save
work: the winner depends on the weights alone, and not on how a scenario spells them.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from geomob.compiled import Floats, Ints, inlined, kernel
from geomob.engine.randomness import Words, keyed_uniform, new_stream, next_word
from geomob.engine.site_tree import BAND_BITS, BAND_MASK
from geomob.models.daily.destinations import (
    NO_ADDRESS,
    Scratch,
    add_up_doors,
    new_scratch,
    pull_on_block,
)
from geomob.references import by_reference
from geomob.scenarios.amending.weighing import (
    NOT_TO,
    TO,
    Agent,
    Setting,
    covers,
    road_factor,
)

_CLOCK, _FORK, _DOOR = range(3)
_DEEPEST_TREE = 64


@by_reference
class Room(NamedTuple):
    """One thread's room for choosing."""

    scratch: Scratch
    key: Words
    binding: Ints  # an errand's
    waiting: Ints  # nodes
    clocks: Floats  # theirs
    chosen: Ints  # an agent's

    @classmethod
    def of(cls, setting: Setting) -> Self:
        """Allocate it."""
        scratch, rules = new_scratch(setting.world.blocks), setting.rules
        binding, waiting = (np.empty(n, np.int64) for n in (len(rules.weight), _DEEPEST_TREE))
        return cls(
            scratch,
            new_stream(),
            binding,
            waiting,
            np.empty(len(waiting)),
            np.empty(16, np.int64)[8:10],
        )


class Errand(NamedTuple):
    """A trip that is about to begin, to another place than home, work or school."""

    agent: Agent
    here: int
    origin: int  # from which distance counts
    time: float
    binding: Ints  # the rules that it meets


@kernel
def weight_for(setting: Setting, errand: Errand, address: int) -> float:
    """Return an address's weight. Where the agent is already is no place to go."""
    if address == errand.here:
        return 0.0
    weight = road_factor(setting, errand.agent, errand.here, address, errand.time)
    for rule in errand.binding:
        if covers(setting, rule, errand.agent, address):
            weight *= setting.rules.weight[rule]
    return weight


@inlined
def _greatest_weight(setting: Setting, errand: Errand, node: int) -> float:
    """Return a weight that no address under a node exceeds."""
    rules, nodes = setting.rules, setting.gains.nodes
    weight, gap2 = 1.0, 0.0
    for axis in range(3 if len(nodes.boxes) else 0):
        at = setting.world.joins.vectors[errand.agent.home, axis]
        gap2 += max(nodes.boxes[node, axis] - at, at + nodes.boxes[node, axis + 3], 0.0) ** 2
    for rule in errand.binding:
        marks = nodes.marks[rule, node]
        if marks & TO:
            spares_some = marks & NOT_TO or gap2 <= rules.beyond[rule]
            weight *= max(rules.weight[rule], 1.0 if spares_some else 0.0)
    return min(weight, nodes.greatest[node])


@inlined
def _wait(key: Words, mass: Floats, node: int) -> float:
    return -math.log(1 - keyed_uniform(key, node, 0, 0, _CLOCK)) / mass[node]


@inlined
def _fork(room: Room, mass: Floats, node: int, clock: float, count: int) -> int:
    """Put a node's children in wait: one has its own time, and the other's comes after it."""
    share = keyed_uniform(room.key, node, 0, 0, _FORK)
    first = 2 * node + (share * mass[node] >= mass[2 * node] and mass[2 * node + 1] > 0)
    if mass[first ^ 1]:
        room.waiting[count] = first ^ 1
        room.clocks[count] = clock + _wait(room.key, mass, first ^ 1)
        count += 1
    room.waiting[count], room.clocks[count] = first, clock
    return count + 1


@inlined
def _pick_door(
    setting: Setting, room: Room, errand: Errand, block: int, most: float
) -> tuple[int, float]:
    """Return one of a block's addresses by its chance times its weight, and their mean weight."""
    blocks, sums = setting.world.blocks, room.scratch.sums
    taken = errand.agent.home, errand.agent.main
    pull = add_up_doors(blocks, setting.world.pull, sums, errand.origin, block, taken)
    address, total, before = block * blocks.size, 0.0, 0.0
    for door in range(blocks.size):
        own, before = sums[door] - before, sums[door]
        if own:
            weight = weight_for(setting, errand, address + door)
            total += own / pull * min(weight, most)
        sums[door] = total
    target = keyed_uniform(room.key, block, 0, 0, _DOOR) * total
    for door in range(blocks.size - 1):
        address += sums[door] <= target
    return address, total


@inlined
def race(setting: Setting, room: Room, errand: Errand, most: float) -> int:
    """Draw an address, or else NO_ADDRESS. No weight counts for more than ``most``."""
    world, nodes = setting.world, setting.gains.nodes
    blocks, mass, tree = world.blocks, world.pull.mass, world.blocks.tree
    leaves, own = len(mass) // 2, errand.origin // blocks.size
    by_band, start = world.pull.by_band[blocks.level[own]], tree.row_start[own]
    for word in range(3):
        room.key[word] = next_word(room.scratch.stream)
    winner, best = NO_ADDRESS, math.inf
    # The origin's own block, and then its row, which covers all the others.
    for slot in range(start - 1, tree.row_start[own + 1]):
        node, ceiling = leaves + own, world.pull.within_block[own]
        if slot >= start:
            node, ceiling = tree.entries[slot] >> BAND_BITS, by_band[tree.entries[slot] & BAND_MASK]
        room.waiting[0], room.clocks[0], count = node, _wait(room.key, mass, node), 1
        while count:
            count -= 1
            node, clock = room.waiting[count], room.clocks[count]
            # Infinity times no weight is NaN, which no time is below.
            if not clock < best * ceiling * min(nodes.greatest[node], most):
                continue
            block = node - leaves
            pull = ceiling if block < 0 else pull_on_block(blocks, world.pull, own, block)
            weight = _greatest_weight(setting, errand, node)
            if not clock < best * pull * min(weight, most):
                continue
            if block < 0:
                count = _fork(room, mass, node, clock, count)
                continue
            address, weight = _pick_door(setting, room, errand, block, most)
            if clock < best * pull * weight:
                winner, best = address, clock / (pull * weight)
    return winner
