"""What one agent remembers: for each place, the other places that they have gone to from it.

A return goes to one of those in proportion to the trips there. Returns then have the same law of
distance as explorations, so trips keep their length however long the run is.
"""

from typing import NamedTuple

import numpy as np

from geomob.compiled import Ints, inlined
from geomob.references import by_reference

AT_HOME, AT_MAIN_PLACE = range(2)


@by_reference
class Memory(NamedTuple):
    """A tree of places, whose roots are home and the main place."""

    places: Ints  # how many there are so far, as an array of one
    address: Ints
    trips_to: Ints
    trips_from: Ints
    known: Ints  # places that were reached from it
    latest: Ints  # of those
    earlier: Ints  # the place that was found before it, from the same one


def new_memory(places: int) -> Memory:
    """Allocate room for one agent at a time."""
    return Memory(np.zeros(1, np.int64), *np.empty((len(Memory._fields) - 1, places + 3), np.int64))


@inlined
def _add(memory: Memory, address: int) -> int:
    place = memory.places[0]
    memory.places[0] += 1
    memory.address[place], memory.trips_to[place] = address, 1
    memory.trips_from[place] = memory.known[place] = 0
    return place


@inlined
def forget(memory: Memory, home: int, main: int) -> None:
    """Begin a new agent."""
    memory.places[0] = 0
    _add(memory, home)
    _add(memory, main)


@inlined
def remember(memory: Memory, here: int, address: int) -> int:
    """Note a trip to a new place, and return that place."""
    place = _add(memory, address)
    memory.earlier[place], memory.latest[here] = memory.latest[here], place
    memory.trips_from[here] += 1
    memory.known[here] += 1
    return place


@inlined
def recall(memory: Memory, here: int, share: float) -> int:
    """Pick a known place by a number in [0, 1), and note the trip."""
    place, left = memory.latest[here], int(share * memory.trips_from[here])
    while left >= memory.trips_to[place]:
        left, place = left - memory.trips_to[place], memory.earlier[place]
    memory.trips_to[place] += 1
    memory.trips_from[here] += 1
    return place
