"""Shrink a graph to the nodes at which a route can begin, end or choose.

No route enters a dead end unless it starts or ends there. Without those, most of a town's junctions
only lead on, so the links between two that offer a choice are one *passage*.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from geomob.compiled import Flags, Ints

_DEEPEST_DEAD_END = 50  # in links. The rest of a deeper one stays, and only costs time.


class Passages(NamedTuple):
    """They are in the order of their tails. Their nodes are numbered anew, in the old order."""

    tail: Ints
    head: Ints
    first: Ints  # Where each one's links begin in `link`.
    link: Ints
    node: Ints  # The old number of each node.


def passages_of(tail: Ints, head: Ints, is_end: Flags) -> Passages:
    """Join links that are sorted by tail and head. ``is_end`` marks the nodes that must stay."""
    nodes = len(is_end)
    neighbours = _neighbours_outside_dead_ends(tail, head, is_end)
    link = np.flatnonzero((tail != head) & (neighbours[tail] > 0) & (neighbours[head] > 0))
    tail, head = tail[link], head[link]
    leaving = np.bincount(tail, minlength=nodes)
    leads_on = (neighbours == 2) & ~is_end & (leaving == np.bincount(head, minlength=nodes))
    parallel = np.flatnonzero((np.diff(tail) == 0) & (np.diff(head) == 0))
    leads_on[tail[parallel]] = leads_on[head[parallel]] = False

    before = np.flatnonzero(leads_on[head])
    after = (leaving.cumsum() - leaving)[head[before]]
    after += head[after] == tail[before]  # The other way out is the way back.
    joins = coo_array((np.ones(len(before), np.bool_), (before, after)), shape=(len(link),) * 2)
    count, chain = connected_components(joins, directed=False)

    # A ring with no junction has no first link, and so no number.
    starts, stops = np.flatnonzero(~leads_on[tail]), np.flatnonzero(~leads_on[head])
    number, last_node = np.full((2, count), -1)
    number[chain[starts]], last_node[chain[stops]] = np.arange(len(starts)), head[stops]
    passage = number[chain]
    order = np.argsort(passage, kind="stable")[np.count_nonzero(passage < 0) :]
    node = np.flatnonzero(is_end | ((neighbours > 0) & ~leads_on))
    ends = np.searchsorted(node, [tail[starts], last_node[chain[starts]]])
    first = np.searchsorted(passage[order], np.arange(len(starts) + 1))
    return Passages(ends[0], ends[1], first, link[order], node)


def _neighbours_outside_dead_ends(tail: Ints, head: Ints, is_end: Flags) -> Ints:
    nodes = len(is_end)
    pairs = np.sort((np.minimum(tail, head) * nodes + np.maximum(tail, head))[tail != head])
    a, b = np.divmod(pairs[np.diff(pairs, prepend=-1) != 0], nodes)
    neighbours = np.bincount(np.append(a, b), minlength=nodes)
    for _ in range(_DEEPEST_DEAD_END):
        is_tip = (neighbours == 1) & ~is_end
        if not (is_cut := is_tip[a] | is_tip[b]).any():
            break
        np.subtract.at(neighbours, np.append(a[is_cut], b[is_cut]), 1)
        a, b = a[~is_cut], b[~is_cut]
    return neighbours
