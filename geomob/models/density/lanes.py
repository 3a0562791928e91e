"""Default d-EPR's walk, for many agents at a time.

A draw is a chain of look-ups in tables too large for the processor's cache. Taking each link for
all lanes in turn lets their waits overlap, and lets vector instructions make the random numbers.
Every agent has its own numbers, so its path is the same as if it had walked alone.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from geomob.compiled import Array, Floats, Ints, inlined, kernel, widened
from geomob.engine.alias_tables import AliasTables
from geomob.engine.gravity import is_under
from geomob.engine.randomness import Words, fraction, halves, next_word, nth_word, open_stream
from geomob.engine.site_tree import BAND_BITS, BAND_MASK, fine_band_of
from geomob.engine.walk import Cohort, by_frequency, return_once
from geomob.geo.sphere import chord2_between
from geomob.prefetching import prefetch

_LANES, _AT_ONCE, _ROWS_AHEAD = 32, 6, 24
_U: Any = np.uint64  # numba skips the test for a negative index if its type is unsigned

# A lane is a column of one flat table, whose rows begin at these. Constant distances spare the
# processor's registers, and show the compiler that no two rows overlap.
(
    _FIRST,  # the agent's rows of the cohort's path
    _ROW,  # the first that is not made yet
    _STOP,
    _DISTINCT,
    _WORDS,  # where its random sequence for exploring begins
    _USED,  # how many words of that
    _ORIGIN,
    _SLOT,  # a random number, and then the slot of an alias table that it picks
    _COIN,  # decides between that slot and its alias
    _SITE_WORD,  # the same two, for the second table
    _SITE,
    _IS_ACCEPTED,
    _LENGTH,
) = range(0, 13 * _LANES, _LANES)


class _Lanes(NamedTuple):
    width: int  # how many are in use
    table: Ints
    heights: Floats  # a proposal is accepted if its pull is higher
    streams: Words
    seen: Array  # for each site, a bit for each lane
    coins: Array  # for each row of the path, which explores if its coin is under the chance
    chances: Ints  # by the number of distinct sites, in the coins' units


def walk_in_lanes(tables: AliasTables, cohort: Cohort) -> None:
    """Fill the cohort's path, whose starts are already in place."""
    chances = np.ceil(cohort.choices.explore_chance * 2**32).astype(np.int64)
    if not cohort.choices.return_to_current:
        chances[1] = 2**32  # There is nowhere to return to yet.
    agents = len(cohort.offsets) - 1
    width = math.ceil(agents / math.ceil(agents / _LANES))  # Few are then idle at the end.
    lanes = _Lanes(
        width,
        np.zeros(_LENGTH, np.int64),
        np.empty(width),
        np.empty((width, 4), _U),
        np.zeros(len(tables.vectors), np.uint32),
        np.empty(len(cohort.path), np.uint32),
        chances,
    )
    _walk(tables, cohort, lanes)


@inlined
def _begin(cohort: Cohort, lanes: _Lanes, lane: int, agent: int) -> None:
    """Toss all of an agent's coins, and note at each step the earlier one that it may return to."""
    own, first, stop = lanes.table, cohort.offsets[agent], cohort.offsets[agent + 1]
    for row in range(_U(own[_FIRST + lane]), _U(own[_STOP + lane])):
        lanes.seen[np.uint32(cohort.path[row])] &= ~np.uint32(1 << lane)
    lanes.seen[cohort.path[first]] |= 1 << lane
    own[_FIRST + lane], own[_ROW + lane], own[_STOP + lane] = first, first + 1, stop
    stream = lanes.streams[lane]
    open_stream(stream, cohort.key, cohort.first_agent + agent, 0)
    own[_DISTINCT + lane], own[_USED + lane] = 1, 0
    own[_WORDS + lane], words = np.int64(next_word(stream)), next_word(stream)
    for step in range(1, stop - first):
        lanes.coins[_U(first + step)], share = halves(nth_word(words, step))
        cohort.path[_U(first + step)] = share * step >> 32


@inlined
def _return(path: Ints, lanes: _Lanes, first: int, row: int, stop: int, chance: int) -> int:
    """Make returns from a row on, and give the row that explores, or ``stop``.

    Several rows are written at a time, as no processor could predict the end of a plain loop.
    Those from the one that explores are only copied onto themselves.
    """
    prefetch(lanes.coins, row + _ROWS_AHEAD)
    prefetch(path, row + _ROWS_AHEAD)
    made = _AT_ONCE
    while made == _AT_ONCE and row + _AT_ONCE <= stop:
        made, returning = 0, -1  # All bits are set, until a coin is under the chance.
        for ahead in range(_AT_ONCE):
            at = row + ahead
            returning &= (chance - 1 - lanes.coins[_U(at)]) >> 63
            path[_U(at)] = path[_U(at + (returning & (first + path[_U(at)] - at)))]
            made -= returning
        row += made
    while row < stop and lanes.coins[_U(row)] >= chance:
        path[_U(row)] = path[_U(first + path[_U(row)])]
        row += 1
    return row


@inlined
def _reach_exploring(tables: AliasTables, cohort: Cohort, lanes: _Lanes, lane: int) -> bool:
    """Make a lane's returns and pick a slot of its origin's row, unless its agent has ended."""
    own, path = lanes.table, cohort.path
    first, row, stop = own[_FIRST + lane], own[_ROW + lane], own[_STOP + lane]
    distinct = own[_DISTINCT + lane]
    chance = lanes.chances[_U(distinct)]
    while True:
        if cohort.choices.return_to_current:
            row = _return(path, lanes, first, row, stop, chance)
        if row == stop:
            own[_ROW + lane] = row
            return False
        origin = _U(path[_U(row - 1)])
        start = tables.row_start[origin]
        slots = tables.row_start[origin + _U(1)] - start
        if lanes.coins[_U(row)] < chance and slots:
            slot = start + (own[_SLOT + lane] * slots >> 32)
            prefetch(tables.entries, slot)
            own[_ORIGIN + lane], own[_ROW + lane], own[_SLOT + lane] = origin, row, slot
            return True
        stream, choices = lanes.streams[lane], cohort.choices
        return_once(by_frequency, 0, choices, stream, path[first:], row - first, distinct)
        row += 1


@inlined
def _draw_numbers(lanes: _Lanes, lane: int) -> None:
    """Draw all that a lane's next proposal takes."""
    own = lanes.table
    words, used = _U(own[_WORDS + lane]), own[_USED + lane]
    own[_SLOT + lane], own[_COIN + lane] = halves(nth_word(words, used))
    own[_SITE_WORD + lane] = np.int64(nth_word(words, used + 1))
    lanes.heights[lane] = fraction(nth_word(words, used + 2))
    own[_USED + lane] = used + 3


@inlined
def _log2(number: int) -> int:
    return (int(np.float64(number).view(np.int64)) >> 52) - 1023


@inlined
def _chosen(slots: Array, slot: int, coin: int) -> int:
    """Choose by a look-up, which the compiler cannot turn into a branch."""
    return slots[_U(slot), _U(1 + (coin >> 1 >= slots[_U(slot), 0]))]


@inlined
def _propose(tables: AliasTables, lanes: _Lanes) -> None:
    """Draw an entry of each origin's row, and a site under it. No stage branches on its loads."""
    own, leaves = lanes.table, len(tables.vectors)
    for lane in range(lanes.width):
        entry = own[_SITE + lane] = _chosen(tables.entries, own[_SLOT + lane], own[_COIN + lane])
        lanes.heights[lane] *= tables.decay.ceiling[_U(entry & BAND_MASK)]
    for lane in range(lanes.width):
        node = own[_SITE + lane] >> BAND_BITS
        level = _log2(leaves) - _log2(node)
        position, own[_COIN + lane] = halves(_U(own[_SITE_WORD + lane]))
        own[_SLOT + lane] = (level - 1) * leaves + (node << level) + (position >> (32 - level))
    for lane in range(lanes.width):
        prefetch(tables.sites, own[_SLOT + lane])
    for lane in range(lanes.width):
        site = own[_SITE + lane] = _chosen(tables.sites, own[_SLOT + lane], own[_COIN + lane])
        prefetch(tables.vectors, site)


@inlined
def _accept(tables: AliasTables, path: Ints, lanes: _Lanes) -> None:
    """Make a step of each proposal that is under its pull."""
    own = lanes.table
    for lane in range(lanes.width):
        chord2 = chord2_between(tables.vectors, _U(own[_ORIGIN + lane]), _U(own[_SITE + lane]))
        is_accepted = is_under(tables.fine_decay, fine_band_of(chord2), lanes.heights[lane], chord2)
        own[_IS_ACCEPTED + lane] = is_accepted
    for lane in range(lanes.width):
        row, site, accepted = own[_ROW + lane], _U(own[_SITE + lane]), own[_IS_ACCEPTED + lane]
        if row < own[_STOP + lane]:
            # A rejected site is written too, and overwritten by the next try: that saves a branch.
            path[_U(row)], seen = site, lanes.seen[site]
            lanes.seen[site] = seen | accepted << lane
            own[_DISTINCT + lane] += accepted & ~(seen >> lane)
            own[_ROW + lane] = row + accepted


@kernel
def _walk(tables: AliasTables, cohort: Cohort, lanes: _Lanes) -> None:
    agents, waiting = len(cohort.offsets) - 1, widened(0)
    while True:
        for lane in range(lanes.width):
            _draw_numbers(lanes, lane)
        idle = 0
        for lane in range(lanes.width):
            while not _reach_exploring(tables, cohort, lanes, lane):
                if waiting == agents:
                    # It proposes like the others, from any real site, and takes no step.
                    lanes.table[_SLOT + lane], lanes.table[_ORIGIN + lane] = 0, cohort.path[0]
                    idle += 1
                    break
                _begin(cohort, lanes, lane, waiting)
                _draw_numbers(lanes, lane)
                waiting += 1
        if idle == lanes.width:
            return
        _propose(tables, lanes)
        _accept(tables, cohort.path, lanes)
