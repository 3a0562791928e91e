"""The Lempel-Ziv estimate of a sequence's entropy, in linear time.

A suffix automaton has a state for each set of runs that end at the same positions. It tells in one
step whether a run, made one symbol longer, has already occurred.
"""

import math
from typing import NamedTuple

import numpy as np

from geomob.compiled import Array, Floats, Ints, inlined, kernel

_NONE = -1
_MOST_FOR_BITS = 62


class _Automaton(NamedTuple):
    length: Array  # of each state's longest run
    shorter: Array  # the state of that run's longest suffix in another state
    first_end: Array  # where its runs first end
    last_edge: Array
    source: Array  # of each edge
    symbol: Array
    target: Array
    sibling: Array  # the edge added before it to the same state
    table: Array  # edges, hashed by source and symbol


def lempel_ziv_bits(offsets: Ints, symbols: Ints) -> Floats:
    """Return n log2(n) over the summed lengths of the shortest new run from each position."""
    longest = int(np.diff(offsets).max(initial=1))
    # n symbols make under 2n states and 3n edges.
    sizes = [2 * longest] * 4 + [3 * longest] * 4 + [8 * longest]
    bits = np.empty(len(offsets) - 1)
    runs = _Automaton(*(np.empty(size, np.int32) for size in sizes))
    _fill_bits(offsets, symbols, runs, np.empty(_MOST_FOR_BITS, np.int64), bits)
    return bits


@inlined
def _slot(runs: _Automaton, mask: int, state: int, symbol: int) -> int:
    """Return the place in the table that holds an edge, or would."""
    slot = ((int(state) * 0x4F1BBCDD + int(symbol) * 0x2545F491) >> 12) & mask
    while runs.table[slot] != _NONE:
        edge = runs.table[slot]
        if (runs.source[edge] == state) & (runs.symbol[edge] == symbol):
            break
        slot = (slot + 1) & mask
    return slot


@inlined
def _add_edge(runs: _Automaton, slot: int, edge: int, state: int, symbol: int, to: int) -> None:
    runs.source[edge], runs.symbol[edge], runs.target[edge] = state, symbol, to
    runs.sibling[edge] = runs.last_edge[state]
    runs.table[slot] = runs.last_edge[state] = edge


@inlined
def _add_state(runs: _Automaton, state: int, length: int, shorter: int, first_end: int) -> None:
    runs.length[state], runs.shorter[state] = length, shorter
    runs.first_end[state], runs.last_edge[state] = first_end, _NONE


@inlined
def _build(runs: _Automaton, mask: int, symbols: Ints) -> None:
    for slot in range(mask + 1):
        runs.table[slot] = _NONE
    _add_state(runs, 0, 0, _NONE, _NONE)
    states, edges, whole = 1, 0, 0
    for at, symbol in enumerate(symbols):
        state, whole = whole, states
        _add_state(runs, whole, at + 1, 0, at)
        states += 1
        while state != _NONE:
            slot = _slot(runs, mask, state, symbol)
            if runs.table[slot] != _NONE:
                break
            _add_edge(runs, slot, edges, state, symbol, whole)
            state, edges = runs.shorter[state], edges + 1
        if state == _NONE:
            continue
        known = runs.shorter[whole] = runs.target[runs.table[slot]]
        if runs.length[known] == runs.length[state] + 1:
            continue

        # Only the shorter runs of the known state end here too, so they move to a copy of it.
        copy, states, edge = states, states + 1, runs.last_edge[known]
        _add_state(runs, copy, runs.length[state] + 1, runs.shorter[known], runs.first_end[known])
        runs.shorter[known] = runs.shorter[whole] = copy
        while edge != _NONE:
            onward = runs.symbol[edge]
            _add_edge(runs, _slot(runs, mask, copy, onward), edges, copy, onward, runs.target[edge])
            edge, edges = runs.sibling[edge], edges + 1
        while state != _NONE:
            edge = runs.table[_slot(runs, mask, state, symbol)]
            if runs.target[edge] != known:
                break
            runs.target[edge], state = copy, runs.shorter[state]


@inlined
def _new_run_lengths(runs: _Automaton, mask: int, symbols: Ints) -> int:
    """A run that was seen before is still so without its first symbol, so matches carry over."""
    total = state = matched = 0
    for at in range(len(symbols)):
        while at + matched < len(symbols):
            longer = runs.target[runs.table[_slot(runs, mask, state, symbols[at + matched])]]
            if runs.first_end[longer] >= at:
                break
            state, matched = longer, matched + 1
        total += matched + 1
        if matched:
            matched -= 1
            if matched == runs.length[runs.shorter[state]]:
                state = runs.shorter[state]
    return total


@inlined
def _short_new_run_lengths(symbols: Ints, same: Ints) -> int:
    """The same sum for a sequence so short that a set of its positions is the bits of a number."""
    for at in range(len(symbols)):
        same[at] = 0
        for earlier in range(at):
            same[at] |= int(symbols[earlier] == symbols[at]) << earlier
    total = 0
    for at in range(len(symbols)):
        ends, ahead = same[at], at + 1
        total += 1 + (ends != 0)
        while ends and ahead < len(symbols):
            ends, ahead = (ends << 1) & same[ahead] & ((1 << at) - 1), ahead + 1
            total += ends != 0
    return total


@kernel
def _fill_bits(offsets: Ints, symbols: Ints, runs: _Automaton, same: Ints, bits: Floats) -> None:
    for person in range(len(bits)):
        own, slots = symbols[offsets[person] : offsets[person + 1]], 4
        if len(own) <= _MOST_FOR_BITS:
            total = _short_new_run_lengths(own, same)
        else:
            while slots < 4 * len(own):
                slots *= 2
            _build(runs, slots - 1, own)
            total = _new_run_lengths(runs, slots - 1, own)
        bits[person] = len(own) * math.log2(len(own)) / total
