"""Each person's distinct locations, ranked by weight: the basis of every measure of a person."""

import math
from typing import NamedTuple

import numpy as np

from geomob.compiled import Array, Flags, Floats, Ints, inlined, kernel
from geomob.errors import require_choice
from geomob.geo.sphere import degrees_of, unit_vector
from geomob.records.table import Tracks

WEIGHTS = ("visits", "dwell")


class Places(NamedTuple):
    """Person i's places are ``offsets[i]`` up to ``offsets[i + 1]``, heaviest first."""

    offsets: Ints
    first_row: Ints
    visits: Ints
    weight: Floats
    vectors: Floats
    is_scattered: Flags  # whether its rows disagree on coordinates
    of_row: Ints

    def without_rows(self) -> "Places":
        """Copy only what a radius needs, to let go of the memory that goes by visits."""
        none, weight, vectors = np.empty(0, np.int64), self.weight.copy(), self.vectors.copy()
        return Places(self.offsets, none, none, weight, vectors, none.astype(np.bool_), none)


def rank_places(tracks: Tracks, weight: str = "visits", *, locate: bool = True) -> Places:
    """Group visits into places. Ties go to the earlier first visit.

    A location whose rows disagree on coordinates stands at their mean. Without ``locate``,
    places get no vectors, which saves half the time.
    """
    require_choice("weight", weight, WEIGHTS)
    rows = len(tracks.time)
    longest = int(np.diff(tracks.offsets).max(initial=1))
    dwell = tracks.dwell() if weight == "dwell" else np.empty(0, np.int64)
    places = Places(
        offsets=np.zeros(len(tracks) + 1, np.int64),
        first_row=np.empty(rows, np.int64),
        visits=np.empty(rows, np.int64),
        weight=np.empty(rows),
        vectors=np.empty((rows * locate, 3)),
        is_scattered=np.empty(rows, np.bool_),
        of_row=np.empty(rows, np.int64),
    )
    table, scratch = np.empty(4 * longest, np.int32), np.empty((5, longest), np.int64)
    _rank(tracks.offsets, tracks.location, tracks.lon, tracks.lat, dwell, table, scratch, places)
    used = slice(places.offsets[-1])
    return places._replace(**{name: getattr(places, name)[used] for name in Places._fields[1:-1]})


def person_of_place(places: Places) -> Ints:
    """Return the number of each place's person."""
    return np.repeat(np.arange(len(places.offsets) - 1), np.diff(places.offsets))


def usual_places(places: Places, rows: Flags) -> Ints:
    """Return each person's place with most of these rows. Ties, even at 0, go to the heavier."""
    count = len(places.visits)
    ranking = np.bincount(places.of_row[rows], minlength=count) * count - np.arange(count)
    return -np.maximum.reduceat(ranking, places.offsets[:-1]) % max(count, 1)


def home_places(tracks: Tracks, places: Places) -> Ints:
    """Return the place of each person's home visits, or else their heaviest."""
    if "activity" not in tracks.frame:
        return places.offsets[:-1]
    return usual_places(places, tracks.has_activity("home"))


def coordinates_of(
    places: Places, tracks: Tracks, which: Ints | slice = slice(None)
) -> tuple[Floats, Floats]:
    """Return each place's longitude and latitude, to the last bit where its rows agree."""
    rows, moved = places.first_row[which], places.is_scattered[which]
    lon, lat = tracks.lon.take(rows), tracks.lat.take(rows)
    if moved.any():
        lon[moved], lat[moved] = degrees_of(places.vectors[which][moved])
    return lon, lat


@inlined
def group_rows(
    start: int, stop: int, location: Ints, table: Array, first_row: Ints, of_row: Ints
) -> int:
    """Number one person's locations in order of first visit, through a hash table."""
    bits = 1
    while 1 << bits < 2 * (stop - start):
        bits += 1
    for slot in range(1 << bits):
        table[slot] = -1
    count = 0
    for row in range(start, stop):
        key = location[row]
        slot = (key * 0x1E3779B97F4A7C15 >> (64 - bits)) & ((1 << bits) - 1)
        while table[slot] >= 0 and location[first_row[table[slot]]] != key:
            slot = (slot + 1) & ((1 << bits) - 1)
        if table[slot] < 0:
            table[slot], first_row[count] = count, row
            count += 1
        of_row[row] = table[slot]
    return count


@inlined
def _heaviest_first(weight: Ints, count: int, order: Ints, spare: Ints) -> tuple[Ints, Ints]:
    """Merge-sort place numbers, keeping ties in order. Returns the result and the other buffer."""
    for place in range(count):
        order[place] = place
    width = 1
    while width < count:
        for start in range(0, count, 2 * width):
            middle, stop = min(start + width, count), min(start + 2 * width, count)
            left, right = start, middle
            for out in range(start, stop):
                if right == stop or (left < middle and weight[order[left]] >= weight[order[right]]):
                    spare[out] = order[left]
                    left += 1
                else:
                    spare[out] = order[right]
                    right += 1
        order, spare = spare, order
        width *= 2
    return order, spare


@inlined
def _most_visited_first(visits: Ints, count: int, ahead: Array, order: Ints) -> None:
    """Sort place numbers by counting, which suits small whole weights. Ties keep their order."""
    most = 0
    for place in range(count):
        most = max(most, visits[place])
    for times in range(most + 1):
        ahead[times] = 0
    for place in range(count):
        ahead[visits[place] - 1] += 1
    for times in range(most, 0, -1):
        ahead[times - 1] += ahead[times]
    for place in range(count):
        order[ahead[visits[place]]] = place
        ahead[visits[place]] += 1


@kernel
def _rank(
    offsets: Ints,
    location: Ints,
    lon: Floats,
    lat: Floats,
    dwell: Ints,
    table: Array,
    scratch: Ints,
    places: Places,
) -> None:
    first_row, visits, weight = scratch[0], scratch[1], scratch[2]
    vectors = places.vectors
    for person in range(len(offsets) - 1):
        start, stop, base = offsets[person], offsets[person + 1], places.offsets[person]
        count = group_rows(start, stop, location, table, first_row, places.of_row)
        places.offsets[person + 1] = base + count
        for place in range(count):
            visits[place] = weight[place] = 0
        for row in range(start, stop):
            visits[places.of_row[row]] += 1
            weight[places.of_row[row]] += dwell[row] if len(dwell) else 1

        order, rank_of = scratch[3], scratch[4]
        if len(dwell):
            order, rank_of = _heaviest_first(weight, count, order, rank_of)
        else:
            _most_visited_first(visits, count, table, order)
        for rank in range(count):
            place, at = order[rank], base + rank
            rank_of[place], places.is_scattered[at] = at, False
            row = places.first_row[at] = first_row[place]
            places.visits[at], places.weight[at] = visits[place], weight[place]
            if len(vectors):
                vectors[at, 0], vectors[at, 1], vectors[at, 2] = unit_vector(lon[row], lat[row])

        scattered = False
        for row in range(start, stop):
            at = places.of_row[row] = rank_of[places.of_row[row]]
            first = places.first_row[at]
            if len(vectors) and (lon[row] != lon[first]) | (lat[row] != lat[first]):
                scattered = places.is_scattered[at] = True
        if scattered:
            _average_positions(start, stop, base, count, lon, lat, places)


@inlined
def _average_positions(
    start: int, stop: int, base: int, count: int, lon: Floats, lat: Floats, places: Places
) -> None:
    vectors = places.vectors
    for row in range(start, stop):
        at = places.of_row[row]
        if row != places.first_row[at]:
            vector = unit_vector(lon[row], lat[row])
            for axis in range(3):
                vectors[at, axis] += vector[axis]
    for at in range(base, base + count):
        length = math.sqrt(vectors[at, 0] ** 2 + vectors[at, 1] ** 2 + vectors[at, 2] ** 2)
        for axis in range(3):
            vectors[at, axis] /= length
