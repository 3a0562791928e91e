"""Draw an address by its mass and its distance: first a block, and then an address in it.

Distances count as they feel over the sea or by road, in the tree's bands, which are about 4% wide.
"""

from typing import NamedTuple

import numpy as np

from geomob.compiled import Floats, Ints, inlined, kernel, widened
from geomob.engine.gravity import descend
from geomob.engine.randomness import Words, new_stream, open_keyed_stream, uniform
from geomob.engine.site_tree import BAND_BITS, BAND_MASK, band_edges_km
from geomob.geo.sphere import squared_chord, vector_at
from geomob.models.daily.addresses import Blocks
from geomob.models.daily.remoteness import LEVELS
from geomob.models.daily.trip_costs import NO_ROUTE, felt_band
from geomob.models.daily.week import Reach
from geomob.prefetching import prefetch, prefetch_rows

NO_ADDRESS = -1

# Only a block with nothing near it fails so often, and then it weighs every other in turn.
_QUICK_TRIES = 100


class Pull(NamedTuple):
    """How addresses attract for one purpose."""

    mass: Floats  # of the tree's nodes
    by_band: Floats  # for each level of remoteness
    within_block: Floats  # its mean between the addresses of each block


class Scratch(NamedTuple):
    """One thread's room for drawing."""

    stream: Words
    sums: Floats


def pull_of(blocks: Blocks, mass: Floats, reach: Reach) -> Pull:
    """Prepare draws by a mass and a law of distance."""
    by_band, within = reach.at(band_edges_km(), LEVELS[:, None]), np.zeros(len(blocks.level))
    by_band[:, NO_ROUTE] = 0
    _fill_within_blocks(blocks, by_band, within)
    return Pull(mass, by_band, within)


def new_scratch(blocks: Blocks) -> Scratch:
    """Allocate room for one thread."""
    return Scratch(new_stream(), np.empty(max(np.diff(blocks.tree.row_start).max(), blocks.size)))


def draw_addresses(blocks: Blocks, pull: Pull, key: Words, agents: Ints, origins: Ints) -> Ints:
    """Draw one address for each agent, from their origin."""
    found = np.empty(len(agents), np.int64)
    _fill_addresses(blocks, pull, new_scratch(blocks), key, agents, origins, found)
    return found


def total_pulls(blocks: Blocks, pull: Pull, origins: Ints) -> Floats:
    """Return roughly how strongly all addresses together attract from each origin."""
    totals = np.empty(len(origins))
    _fill_totals(blocks, pull, new_scratch(blocks).sums, origins, totals)
    return totals


@inlined
def _pull_between(
    blocks: Blocks, by_band: Floats, vectors: Floats, ends: tuple[int, int], groups: tuple[int, int]
) -> float:
    """Return the pull of a unit of mass at one point on another."""
    chord2 = squared_chord(vector_at(vectors, ends[0]), vector_at(vectors, ends[1]))
    return by_band[np.uint64(felt_band(blocks.costs, 0, groups[0], groups[1], chord2))]


@kernel
def _fill_within_blocks(blocks: Blocks, by_band: Floats, within: Floats) -> None:
    size = blocks.size
    for block in blocks.tree.site_of_row:
        own = by_band[blocks.level[block]]
        for a in range(block * size, (block + 1) * size):
            for b in range(block * size, a):
                within[block] += _pull_between(blocks, own, blocks.vectors, (a, b), (0, 0))
        within[block] /= size * (size - 1) / 2


@inlined
def _add_up_row(blocks: Blocks, pull: Pull, sums: Floats, origin: int) -> float:
    """Add up bounds on the pull of all other blocks, and return the total with the origin's own."""
    tree, by_band = blocks.tree, pull.by_band[blocks.level[origin]]
    start, total = tree.row_start[origin], 0.0
    prefetch_rows(tree.entries, start, tree.row_start[origin + 1])
    prefetch(tree.vectors, origin)
    prefetch(pull.within_block, origin)
    for slot in range(np.uint64(tree.row_start[origin + 1] - start)):
        entry = tree.entries[np.uint64(start) + slot]
        total += pull.mass[np.uint64(entry >> BAND_BITS)] * by_band[np.uint64(entry & BAND_MASK)]
        sums[slot] = total
    return total + pull.mass[len(tree.vectors) + origin] * pull.within_block[origin]


@kernel
def _fill_totals(blocks: Blocks, pull: Pull, sums: Floats, origins: Ints, totals: Floats) -> None:
    for row, origin in enumerate(origins):
        totals[row] = _add_up_row(blocks, pull, sums, origin // blocks.size)


@inlined
def pull_on_block(blocks: Blocks, pull: Pull, origin: int, block: int) -> float:
    """Return how a unit of mass in one block attracts from another, or from itself."""
    if block == origin:
        return pull.within_block[origin]
    by_band, groups = (
        pull.by_band[blocks.level[origin]],
        (blocks.group[origin], blocks.group[block]),
    )
    return _pull_between(blocks, by_band, blocks.tree.vectors, (origin, block), groups)


@kernel
def _draw_from_all_blocks(blocks: Blocks, pull: Pull, stream: Words, origin: int) -> int:
    """With no route to any mass, this gives the origin's own block."""
    found, total, leaves = origin, 0.0, len(blocks.tree.vectors)
    for block in range(leaves):
        if pull.mass[leaves + block]:
            own = pull.mass[leaves + block] * pull_on_block(blocks, pull, origin, block)
            total += own
            if uniform(stream) * total < own:
                found = block
    return found


@inlined
def _draw_block(blocks: Blocks, pull: Pull, scratch: Scratch, origin: int) -> int:
    tree, (stream, sums), by_band = blocks.tree, scratch, pull.by_band[blocks.level[origin]]
    start, total = tree.row_start[origin], _add_up_row(blocks, pull, sums, origin)
    count = tree.row_start[origin + 1] - start
    for _ in range(_QUICK_TRIES):
        target, passed = uniform(stream) * total, 0
        for slot in range(np.uint64(count)):
            passed += sums[slot] <= target
        if passed == count:
            return origin
        entry = int(tree.entries[start + passed])
        block = descend(pull.mass, entry >> BAND_BITS, stream)
        prefetch_rows(blocks.vectors, block * blocks.size, (block + 1) * blocks.size)
        height = uniform(stream) * by_band[entry & BAND_MASK]
        groups = blocks.group[origin], blocks.group[block]
        if height < _pull_between(blocks, by_band, tree.vectors, (origin, block), groups):
            return block
    return _draw_from_all_blocks(blocks, pull, stream, origin)


@inlined
def _add_up_doors(
    blocks: Blocks,
    by_band: Floats,
    sums: Floats,
    ends: tuple[int, int],
    groups: tuple[int, int],
    taken: tuple[int, int],
) -> float:
    """Add up the pulls of a block's addresses. ``ends`` are the origin and the first of those."""
    (origin, first), total = ends, 0.0
    for door in range(blocks.size):
        address = first + door
        is_open = (address != origin) & (address != taken[0]) & (address != taken[1])
        total += is_open * _pull_between(blocks, by_band, blocks.vectors, (origin, address), groups)
        sums[door] = total
    return total


@inlined
def add_up_doors(
    blocks: Blocks, pull: Pull, sums: Floats, origin: int, block: int, taken: tuple[int, int]
) -> float:
    """Add up the pulls of a block's addresses that are neither the origin nor ``taken``."""
    own = origin // blocks.size
    by_band, ends = pull.by_band[blocks.level[own]], (origin, block * blocks.size)
    groups = blocks.group[own], blocks.group[block]
    if groups[0] == groups[1]:
        # Constant groups let the compiler drop the costs from the loop that most trips take.
        return _add_up_doors(blocks, by_band, sums, ends, (0, 0), taken)
    return _add_up_doors(blocks, by_band, sums, ends, groups, taken)


@inlined
def draw_address(
    blocks: Blocks, pull: Pull, scratch: Scratch, origin: int, taken: tuple[int, int]
) -> int:
    """Draw an address that is neither the origin nor ``taken``, from the scratch's open stream."""
    prefetch(blocks.vectors, origin)
    block = _draw_block(blocks, pull, scratch, origin // blocks.size)
    first, total = (
        block * blocks.size,
        add_up_doors(blocks, pull, scratch.sums, origin, block, taken),
    )
    target = uniform(scratch.stream) * total
    for door in range(blocks.size - 1):
        first += scratch.sums[door] <= target
    return first


@kernel
def _fill_addresses(
    blocks: Blocks, pull: Pull, scratch: Scratch, key: Words, agents: Ints, origins: Ints, out: Ints
) -> None:
    nothing = widened(NO_ADDRESS)  # For a constant, the draw would be compiled again.
    for row in range(len(agents)):
        open_keyed_stream(scratch.stream, key, agents[row], 0, 0)
        out[row] = draw_address(blocks, pull, scratch, origins[row], (nothing, nothing))
