"""A k-d tree over locations, and for each one a short row of nodes that covers all the others.

The tree is a complete binary heap: node 1 is the root, and site s is the leaf ``leaves + s``. A row
lists near sites singly and far nodes whole. Each entry packs its node with the *band* of the least
chord from the origin to the node's box; bands are the leading bits of the squared chord as a float.
"""

from typing import NamedTuple

import numpy as np

from geomob.compiled import Array, Floats, Ints, inlined, kernel
from geomob.errors import TooLargeError
from geomob.geo.sphere import EARTH_RADIUS_KM, arcs_km, centre_of, unit_vectors
from geomob.resources import require_memory, run_in_threads, spans

BAND_BITS = 9
BAND_MASK = 2**BAND_BITS - 1
FINER_BITS = 3
MOST_LOCATIONS = 2**21
SITES_PER_TASK = 4096

_BAND_SHIFT = 49
_FIRST_BAND = (1023 - 61) << 3


class SiteTree(NamedTuple):
    """Locations in tree order. Leaves left over from the power of two are empty sites."""

    site_of_row: Ints
    vectors: Floats
    row_start: Ints
    entries: Array


def site_tree(
    lon: Floats, lat: Floats, reachable: Array, min_distance_km: float, workers: int | None
) -> SiteTree:
    """Sort locations into the tree, and list each one's view of the ``reachable`` others."""
    if len(lon) > MOST_LOCATIONS:
        raise TooLargeError(
            f"Gravity takes at most {MOST_LOCATIONS:,} locations, not {len(lon):,}. "
            "Use larger zones."
        )
    points = _turned_to_face(lon, lat)
    site_of_row, leaves = _sort_into_leaves(points)
    vectors = np.full((leaves, 3), np.nan)
    vectors[site_of_row] = points
    live = site_of_row[reachable]
    boxes = np.full((leaves, 6), np.inf)
    boxes[live] = np.hstack([vectors[live], -vectors[live]])
    boxes = up_the_tree(boxes, np.minimum)
    counts = up_the_tree(np.bincount(live, minlength=leaves), np.add)
    floor2 = (min_distance_km / EARTH_RADIUS_KM) ** 2

    row_start = np.zeros(leaves + 1, np.int64)
    entries = np.empty(0, np.int32)

    def list_rows(sites: slice) -> None:
        _list_rows(vectors, boxes, counts, floor2, sites.start, sites.stop, row_start, entries)

    run_in_threads(list_rows, spans(leaves, SITES_PER_TASK), workers)
    np.cumsum(row_start, out=row_start)
    require_memory(16 * row_start[-1], "The gravity tables", "Use larger zones.")
    entries = np.empty(row_start[-1], np.int32)
    run_in_threads(list_rows, spans(leaves, SITES_PER_TASK), workers)
    return SiteTree(site_of_row, vectors, row_start, entries)


def up_the_tree(leaves: Array, combine: np.ufunc) -> Array:
    """Extend values on the leaves to every node."""
    nodes = np.concatenate([np.zeros_like(leaves), leaves])
    width = len(leaves) // 2
    while width:
        children = nodes[2 * width : 4 * width]
        nodes[width : 2 * width] = combine(children[::2], children[1::2])
        width //= 2
    return nodes


def band_edges_chord2(finer_bits: int = 0) -> Floats:
    """Return the least squared chord in each band, and in one more beyond the last."""
    bands = np.arange((BAND_MASK + 1 << finer_bits) + 1) + (_FIRST_BAND << finer_bits)
    chord2 = (bands << _BAND_SHIFT - finer_bits).view(np.float64)
    chord2[0] = 0
    return chord2


def band_edges_km(finer_bits: int = 0) -> Floats:
    """Return those as distances."""
    return arcs_km(band_edges_chord2(finer_bits))


@inlined
def band_of(chord2: float) -> int:
    """Return the band that a squared chord falls in."""
    return fine_band_of(chord2) >> FINER_BITS


@inlined
def fine_band_of(chord2: float) -> int:
    """Return the same, where each band is cut into ``2 ** FINER_BITS``."""
    leading = int(np.float64(chord2).view(np.int64)) >> _BAND_SHIFT - FINER_BITS
    return max(leading - (_FIRST_BAND << FINER_BITS), 0)


def _turned_to_face(lon: Floats, lat: Floats) -> Floats:
    """Rotate the globe so that the territory lies flat between two axes, for tight boxes."""
    centre_lon, centre_lat = np.round(centre_of(lon, lat))
    x, y, z = unit_vectors(lon - centre_lon, lat).T
    cos, sin = np.cos(np.radians(centre_lat)), np.sin(np.radians(centre_lat))
    return np.column_stack([x * cos + z * sin, y, z * cos - x * sin])


def _sort_into_leaves(points: Floats) -> tuple[Ints, int]:
    """Halve every node along its widest axis, one level at a time."""
    count = len(points)
    depth = max(count - 1, 1).bit_length()
    ranks = np.argsort(np.argsort(points, axis=0, kind="stable"), axis=0)
    order = np.arange(count)
    for level in range(depth):
        first = np.arange(2**level) * count >> level
        node = np.repeat(np.arange(2**level), np.diff(first, append=count))
        placed = points[order]
        extent = np.maximum.reduceat(placed, first) - np.minimum.reduceat(placed, first)
        order = order[np.argsort(node * count + ranks[order, extent.argmax(axis=1)[node]])]
    site_of_row = np.empty(count, np.int64)
    site_of_row[order] = np.flatnonzero(np.diff(np.arange(2**depth + 1) * count >> depth))
    return site_of_row, 2**depth


@kernel
def _list_rows(
    vectors: Floats,
    boxes: Floats,
    counts: Ints,
    floor2: float,
    first: int,
    stop: int,
    row_start: Ints,
    entries: Array,
) -> None:
    """Write the rows of some sites or, given no room for entries, only their lengths."""
    leaves = len(vectors)
    for site in range(first, stop):
        if np.isnan(vectors[site, 0]):
            continue
        length = 0
        # The siblings of a leaf's ancestors hold every other site exactly once.
        ancestor = leaves + site
        while ancestor > 1:
            node = top = ancestor ^ 1
            while True:
                if counts[node]:
                    gap2 = diagonal2 = 0.0
                    for axis in range(3):
                        low, high, at = (
                            boxes[node, axis],
                            -boxes[node, axis + 3],
                            vectors[site, axis],
                        )
                        gap2 += max(low - at, at - high, 0.0) ** 2
                        diagonal2 += (high - low) ** 2
                    if node < leaves and (counts[node] == 1 or diagonal2 > max(gap2, floor2)):
                        node *= 2
                        continue
                    if len(entries):
                        entries[row_start[site] + length] = node << BAND_BITS | band_of(gap2)
                    length += 1
                while node != top and node & 1:
                    node >>= 1
                if node == top:
                    break
                node += 1
            ancestor >>= 1
        if not len(entries):
            row_start[site + 1] = length
