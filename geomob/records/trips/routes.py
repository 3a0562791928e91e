"""The length of a trip along its GPS fixes.

Adding up the steps would count every jitter and every wild fix as travel. So wild fixes are passed
over, near ones are averaged, and the line is simplified before it is measured. The noisier
the trip's fixes are, the coarser the line becomes.
"""

from typing import NamedTuple

import numpy as np

from geomob.compiled import Flags, Floats, Ints, inlined, kernel
from geomob.geo.sphere import (
    EARTH_RADIUS_KM,
    Vector,
    arc_km,
    chord2_between,
    squared_chord,
    vector_at,
)
from geomob.records.strays import FEW_FIXES
from geomob.records.table import MICROSECONDS_PER_HOUR, MICROSECONDS_PER_MINUTE

# Lengths are chords of the unit sphere.
_FINEST, _LEAP, _UNSEEN = (km / EARTH_RADIUS_KM for km in (0.015, 0.1, 0.2))
# So that one turn on the spot is not taken for a noisy receiver.
_CALM_STEPS = 5
_WALKING = 5 / EARTH_RADIUS_KM / MICROSECONDS_PER_HOUR
# Going round a square corner is 1.41 times the straight line.
_WILD_DETOUR, _WILD_SPEEDUP = 1.5, 2.0
_LONG_GAP, _LONG_REST = 6 * MICROSECONDS_PER_MINUTE, 20 * MICROSECONDS_PER_MINUTE
_SHORTEST_RUN = MICROSECONDS_PER_MINUTE // 15
# Simplifying a stretch may take the square of its points in time.
_MOST_POINTS = 128


class _Fixes(NamedTuple):
    time: Ints
    vectors: Floats


def route_km(
    offsets: Ints, time: Ints, vectors: Floats, first_row: Ints, last_row: Ints, centres: Floats
) -> Floats:
    """Return the length of the way to each stop, given its rows among the fixes and its centre.

    It is NaN for a person's first stop, and where the fixes do not show the way.
    """
    person = np.searchsorted(offsets, first_row, "right")
    km = np.full(len(first_row), np.nan)
    line = np.empty(((first_row[1:] - last_row[:-1]).max(initial=0) + 3, 3))
    is_kept = np.empty(len(line), np.bool_)
    _measure(
        _Fixes(time, vectors), first_row, last_row, offsets[person], centres, line, is_kept, km
    )
    return km


@inlined
def _has_gap(fixes: _Fixes, left: int, reached: int) -> bool:
    """Say whether somebody may have gone anywhere, unseen, between two rows."""
    for row in range(left, reached):
        gap = fixes.time[row + 1] - fixes.time[row]
        if gap > _LONG_REST or (
            (gap > _LONG_GAP or reached == left + 1)
            and chord2_between(fixes.vectors, row, row + 1) > _UNSEEN**2
        ):
            return True
    return False


@inlined
def _jitter(fixes: _Fixes, left: int, reached: int) -> float:
    """Return the usual size of the small steps that go back on the one before, as noise does."""
    total, count, before = 0.0, _CALM_STEPS, chord2_between(fixes.vectors, left, left + 1)
    for row in range(left + 1, reached):
        after = chord2_between(fixes.vectors, row, row + 1)
        backward = (before + after - chord2_between(fixes.vectors, row - 1, row + 1)) / 2
        if 0 < backward < _LEAP**2:
            total, count = total + backward, count + 1
        before = after
    return (total / count) ** 0.5


@inlined
def _speed(fixes: _Fixes, row: int) -> float:
    """Return the speed of the step that follows a fix."""
    elapsed = max(fixes.time[row + 1] - fixes.time[row], 1)
    return chord2_between(fixes.vectors, row, row + 1) ** 0.5 / elapsed


@inlined
def _wild_fixes(fixes: _Fixes, here: Vector, row: int, left: int, stop: int) -> int:
    """Count the fixes from this row that leap aside and back, much faster than those around."""
    out2 = squared_chord(here, vector_at(fixes.vectors, row))
    if out2 <= _LEAP**2:
        return 0
    for back in range(row + 1, min(row + 1 + FEW_FIXES, stop - 1)):
        leap_back = chord2_between(fixes.vectors, back - 1, back) ** 0.5
        direct = squared_chord(here, vector_at(fixes.vectors, back)) ** 0.5
        if leap_back > _LEAP and out2**0.5 + leap_back > _WILD_DETOUR * direct:
            before = _speed(fixes, row - 2) if row - 2 >= left else 0.0
            out = _speed(fixes, row - 1) if row > left else np.inf
            usual = max(before, _speed(fixes, back), _WALKING)
            if min(out, _speed(fixes, back - 1)) > _WILD_SPEEDUP * usual:
                return back - row
    return 0


@inlined
def _trace(fixes: _Fixes, left: int, reached: int, stop: int, near: float, line: Floats) -> int:
    """Add the mean of each run of near fixes to a line of one point, and return its points."""
    here, first = vector_at(line, 0), vector_at(line, 0)
    row, point, count, ends = left, 0, 0, 0
    while row <= reached:
        wild = _wild_fixes(fixes, here, row, left, stop)
        if wild:
            row += wild
            continue
        here = vector_at(fixes.vectors, row)
        if count == 0 or (fixes.time[row] >= ends and squared_chord(first, here) > near**2):
            first, point, count, ends = here, point + 1, 0, fixes.time[row] + _SHORTEST_RUN
            line[point, 0], line[point, 1], line[point, 2] = here
        row, count = row + 1, count + 1
        for axis in range(3):
            line[point, axis] += (here[axis] - line[point, axis]) / count
    return point + 1


@inlined
def _farthest_aside(line: Floats, a: int, b: int, tolerance: float) -> int:
    """Return the point between two that is farthest from their segment, or 0 if all are near."""
    found, most, whole = 0, tolerance**2, chord2_between(line, a, b)
    for point in range(a + 1, b):
        from_a, from_b = chord2_between(line, a, point), chord2_between(line, b, point)
        if abs(from_a - from_b) >= whole:  # It lies beyond one end.
            aside = min(from_a, from_b)
        else:
            aside = from_a - (from_a - from_b + whole) ** 2 / (4 * whole)
        if aside > most:
            found, most = point, aside
    return found


@inlined
def _simplified_km(line: Floats, points: int, tolerance: float, is_kept: Flags) -> float:
    """Measure a line as Douglas and Peucker's method leaves it."""
    for point in range(points):
        is_kept[point] = point % _MOST_POINTS == 0 or point == points - 1
    km, start = 0.0, 0
    while start < points - 1:
        end = start + 1
        while not is_kept[end]:
            end += 1
        corner = _farthest_aside(line, start, end, tolerance)
        if corner:
            is_kept[corner] = True
        else:
            km, start = km + arc_km(chord2_between(line, start, end)), end
    return km


@kernel
def _measure(
    fixes: _Fixes,
    first_row: Ints,
    last_row: Ints,
    own_end: Ints,
    centres: Floats,
    line: Floats,
    is_kept: Flags,
    km: Floats,
) -> None:
    for stop in range(1, len(km)):
        left, reached = last_row[stop - 1], first_row[stop]
        if own_end[stop - 1] == own_end[stop] and not _has_gap(fixes, left, reached):
            line[0, 0], line[0, 1], line[0, 2] = vector_at(centres, stop - 1)
            tolerance = _FINEST + _jitter(fixes, left, reached)
            last = _trace(fixes, left, reached, own_end[stop], 2 * tolerance, line)
            line[last, 0], line[last, 1], line[last, 2] = vector_at(centres, stop)
            km[stop] = _simplified_km(line, last + 1, tolerance, is_kept)
