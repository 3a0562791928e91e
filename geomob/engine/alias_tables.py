"""Tables that make a gravity draw three look-ups, where relevance never changes."""

from typing import NamedTuple

import numpy as np

from geomob.compiled import Array, Floats, Ints, inlined, kernel
from geomob.engine.gravity import Decay, distance_decay
from geomob.engine.sampling import fill_alias
from geomob.engine.site_tree import BAND_BITS, BAND_MASK, FINER_BITS, SITES_PER_TASK, SiteTree
from geomob.resources import run_in_threads, spans


class AliasTables(NamedTuple):
    """Alias tables over each site's row of entries, and over the sites under each node."""

    vectors: Floats
    decay: Decay
    fine_decay: Decay  # in narrower bands, which more often spare the exact pull
    row_start: Ints
    entries: Array  # for each slot of a row: a threshold, its own entry and its alias
    sites: Array  # for each height above the leaves and each site: the same, of sites


def alias_tables(tree: SiteTree, mass: Floats, decay: Decay, workers: int | None) -> AliasTables:
    """Prepare the draws of an entry by its pull, and of a site under it by its mass."""
    leaves = len(tree.vectors)
    entries, sites = (
        np.empty((len(tree.entries), 3), np.int32),
        np.empty((leaves.bit_length() * leaves, 3), np.int32),
    )
    fine = distance_decay(decay.exponent, decay.min_distance_km, FINER_BITS)
    tables = AliasTables(tree.vectors, decay, fine, tree.row_start, entries, sites)

    def scratch(size: int) -> tuple[Floats, Ints, Ints]:
        return np.empty(size), np.empty(size, np.int64), np.empty(size, np.int64)

    widest = np.diff(tree.row_start).max()
    run_in_threads(
        lambda own: _fill_rows(tables, tree.entries, mass, own.start, own.stop, *scratch(widest)),
        spans(leaves, SITES_PER_TASK),
        workers,
    )
    run_in_threads(
        lambda height: _fill_nodes(tables, mass, height, *scratch(2**height)),
        range(leaves.bit_length()),
        workers,
    )
    return tables


@inlined
def _threshold(chance: float) -> int:
    return min(int(chance * 2.0**31), 2**31 - 1)


@kernel
def _fill_rows(
    tables: AliasTables,
    entries: Array,
    mass: Floats,
    first: int,
    stop: int,
    weights: Floats,
    alias: Ints,
    queue: Ints,
) -> None:
    for site in range(first, stop):
        start = tables.row_start[site]
        count = tables.row_start[site + 1] - start
        for slot in range(count):
            entry = entries[start + slot]
            node = entry >> BAND_BITS
            weights[slot] = mass[node] * tables.decay.ceiling[entry & BAND_MASK]
        fill_alias(weights, count, alias, queue)
        for slot in range(count):
            tables.entries[start + slot, 0] = _threshold(weights[slot])
            tables.entries[start + slot, 1] = entries[start + slot]
            tables.entries[start + slot, 2] = entries[start + alias[slot]]


@kernel
def _fill_nodes(
    tables: AliasTables, mass: Floats, height: int, weights: Floats, alias: Ints, queue: Ints
) -> None:
    leaves, width = len(tables.vectors), 1 << height
    for first in range(0, leaves, width):
        if mass[(leaves + first) >> height] > 0:
            for slot in range(width):
                weights[slot] = mass[leaves + first + slot]
            fill_alias(weights, width, alias, queue)
            for slot in range(width):
                row = height * leaves + first + slot
                tables.sites[row, 0] = _threshold(weights[slot])
                tables.sites[row, 1] = first + slot
                tables.sites[row, 2] = first + alias[slot]
