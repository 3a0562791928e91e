"""Exact gravity draws without an N × N matrix.

Pick an entry of the origin's row as if all of its relevance stood at its least distance, pick a
site in it by relevance, and accept that site by how much its true pull falls short.
"""

from typing import NamedTuple

import numpy as np

from geomob.compiled import Floats, inlined
from geomob.engine.randomness import Words, uniform
from geomob.engine.site_tree import (
    BAND_BITS,
    BAND_MASK,
    SiteTree,
    band_edges_km,
    band_of,
)
from geomob.engine.walk import NO_SITE
from geomob.geo.sphere import arc_km, squared_chord, vector_at
from geomob.prefetching import prefetch


class Decay(NamedTuple):
    """How pull falls with distance, and its greatest value in each band."""

    exponent: float
    min_distance_km: float
    ceiling: Floats


def distance_decay(exponent: float, min_distance_km: float, finer_bits: int = 0) -> Decay:
    """Prepare the pull ``max(r, min_distance_km) ** -exponent``."""
    ceiling = np.maximum(band_edges_km(finer_bits), min_distance_km) ** -float(exponent)
    return Decay(float(exponent), float(min_distance_km), ceiling)


@inlined
def pull(decay: Decay, chord2: float) -> float:
    """Return the pull of a unit of relevance, at a squared chord."""
    return max(arc_km(chord2), decay.min_distance_km) ** -decay.exponent


@inlined
def descend(mass: Floats, node: int, stream: Words) -> int:
    """Pick a site under a node, in proportion to mass."""
    leaves = len(mass) // 2
    target = uniform(stream) * mass[node]
    while node < leaves:
        prefetch(mass, 8 * node)  # Its descendants three levels down lie side by side.
        left = mass[np.uint64(2 * node)]
        # The second test keeps rounding from ever reaching a site without mass.
        go_right = (target >= left) & (mass[np.uint64(2 * node + 1)] > 0)
        target -= left * go_right
        node = 2 * node + go_right
    return node - leaves


@inlined
def is_under(decay: Decay, band: int, height: float, chord2: float) -> bool:
    """Say whether a height is under the pull. The band's bounds mostly spare the exact test."""
    surely = height < decay.ceiling[np.uint64(band + 1)]
    if surely != (height < decay.ceiling[np.uint64(band)]):
        return height < pull(decay, chord2)
    return surely


@inlined
def draw_by_scan(
    tree: SiteTree, sums: Floats, mass: Floats, decay: Decay, stream: Words, origin: int
) -> int:
    """Draw a site other than the origin by weighing its row afresh, for ``mass`` that changes."""
    start = tree.row_start[origin]
    count = tree.row_start[origin + 1] - start
    total = 0.0
    for slot in range(np.uint64(count)):
        entry = tree.entries[np.uint64(start) + slot]
        total += mass[np.uint64(entry >> BAND_BITS)] * decay.ceiling[np.uint64(entry & BAND_MASK)]
        sums[slot] = total
    while total > 0:
        target = uniform(stream) * total
        passed = 0
        for slot in range(np.uint64(count)):
            passed += sums[slot] <= target
        if passed < count:
            entry = int(tree.entries[start + passed])
            site = descend(mass, entry >> BAND_BITS, stream)
            chord2 = squared_chord(vector_at(tree.vectors, origin), vector_at(tree.vectors, site))
            # Accept it by its true pull over the entry's ceiling.
            height = uniform(stream) * decay.ceiling[entry & BAND_MASK]
            if is_under(decay, band_of(chord2), height, chord2):
                return site
    return NO_SITE


@inlined
def set_mass(mass: Floats, site: int, value: float) -> None:
    """Change one site's mass. Sums are redone, not adjusted, so an emptied node is exactly 0."""
    node = np.uint64(len(mass) // 2 + site)
    while node:
        mass[node] = value
        value += mass[node ^ np.uint64(1)]
        node >>= np.uint64(1)


@inlined
def restore_mass(mass: Floats, original: Floats, site: int) -> None:
    """Undo the changes on the way from one site to the root."""
    node = len(mass) // 2 + site
    while node and mass[node] != original[node]:
        mass[node] = original[node]
        node >>= 1
