"""GPS fixes that are wrong: impossible jumps, and brief strays from a stay."""

import numpy as np

from geomob.compiled import Flags, Floats, Ints, inlined, kernel
from geomob.geo.sphere import arc_km, chord2_between, squared_chords
from geomob.records.table import MICROSECONDS_PER_HOUR, MICROSECONDS_PER_MINUTE, Tracks

FEW_FIXES = 3
COARSEST_FIX_KM = 2.0

_LONGEST_SPIKE = 10
_LONGEST_BURST = 10 * MICROSECONDS_PER_MINUTE
_LONGEST_WAKING = 5 * MICROSECONDS_PER_MINUTE
_NOISE_KM = 0.2
_SHORTEST_FLIGHT_KM, _FASTEST_FLIGHT = 150, 1300 / MICROSECONDS_PER_HOUR
_LONGEST_WILD_END = 20 * MICROSECONDS_PER_MINUTE


def impossible_jumps(tracks: Tracks, vectors: Floats, max_speed_kmh: float) -> tuple[Flags, int]:
    """Mark excursions that nobody could have made at this speed, and count the jumps left."""
    spike = np.zeros(len(tracks.time), np.bool_)
    speed = max_speed_kmh / MICROSECONDS_PER_HOUR
    return spike, _mark_spikes(tracks.offsets, tracks.time, vectors, speed, spike)


@inlined
def _can_go(time: Ints, vectors: Floats, speed: float, a: int, b: int) -> bool:
    km, elapsed = arc_km(chord2_between(vectors, a, b)), time[b] - time[a]
    return km <= _NOISE_KM + speed * elapsed or (
        _SHORTEST_FLIGHT_KM <= km <= _FASTEST_FLIGHT * elapsed
    )


@inlined
def _fixes_near(vectors: Floats, first: int, end: int, step: int, reach: float) -> int:
    """Count the fixes from one towards the row ``end`` that keep within a squared chord of it."""
    row = first
    while row != end and chord2_between(vectors, first, row) <= reach:
        row += step
    return abs(row - first)


@inlined
def _jump_back(time: Ints, vectors: Floats, speed: float, left: int, start: int, stop: int) -> int:
    """Return the row at which a second impossible jump undoes the one from ``left``, or else 0."""
    half_way = chord2_between(vectors, left, left + 1) / 4
    away = _fixes_near(vectors, left + 1, stop, 1, half_way)
    back = left + 1 + away
    if (
        back == stop
        or chord2_between(vectors, left, back) > half_way
        or _can_go(time, vectors, speed, back - 1, back)
        or not _can_go(time, vectors, speed, left, back)
    ):
        return 0
    # Of the two spots, the true one has more fixes.
    before = _fixes_near(vectors, left, max(start - 1, left - away), -1, half_way)
    after = _fixes_near(vectors, back, min(stop, back + away), 1, half_way)
    return back if before + after > away else 0


@kernel
def _mark_spikes(offsets: Ints, time: Ints, vectors: Floats, speed: float, spike: Flags) -> int:
    kept_jumps = 0
    for person in range(len(offsets) - 1):
        start, stop = offsets[person], offsets[person + 1]
        # A receiver's very first fix is often wild, and has nothing before it to be judged by.
        if (
            stop - start > 2
            and _can_go(time, vectors, speed, start + 1, start + 2)
            and not _can_go(time, vectors, speed, start, start + 1)
            and not _can_go(time, vectors, speed, start, min(start + _LONGEST_SPIKE, stop - 1))
        ):
            spike[start] = True
            start += 1
        good = start
        while good + 1 < stop:
            if _can_go(time, vectors, speed, good, good + 1):
                good += 1
                continue
            undone = _jump_back(time, vectors, speed, good, start, stop)
            back = max(undone, good + 2)
            limit = min(stop, good + 2 + _LONGEST_SPIKE)
            while back < limit and not _can_go(time, vectors, speed, good, back):
                back += 1
            stays_away = back == stop and time[stop - 1] - time[good + 1] >= _LONGEST_WILD_END
            if stays_away or (not undone and back == good + 2 + _LONGEST_SPIKE):
                back = good + 1  # The track never comes back, so the move was real.
                kept_jumps += 1
            for row in range(good + 1, back):
                spike[row] = True
            good = back
    return kept_jumps


def stray_fixes(tracks: Tracks, vectors: Floats, radius_km: float, minutes: float) -> Flags:
    """Mark the few fixes that leap out of a stay of this radius and length, and are no stop."""
    stray = np.zeros(len(tracks.time), np.bool_)
    near, coarse = (float(squared_chords(km)) for km in (radius_km, COARSEST_FIX_KM))
    least_time = int(minutes * MICROSECONDS_PER_MINUTE)
    _mark_strays(tracks.offsets, tracks.time, vectors, near, coarse, least_time, stray)
    return stray


@inlined
def _way_back(
    time: Ints, vectors: Floats, near: float, least_time: int, left: int, stop: int
) -> int:
    """Return the row at which somebody is back after too little for a stop, or else 0."""
    for row in range(left + 1, min(stop, left + 2 + _LONGEST_SPIKE)):
        is_brief = row - left - 1 <= FEW_FIXES or time[row] - time[left] <= _LONGEST_BURST
        if not is_brief or time[row] - time[row - 1] > least_time:
            break
        if chord2_between(vectors, left, row) <= near:
            return row
        if time[row] - time[left + 1] >= least_time:
            break
    return 0


@inlined
def _stays(
    time: Ints, vectors: Floats, near: float, least_time: int, first: int, end: int, step: int
) -> bool:
    """Say whether a stay runs from a fix towards the row ``end``, which may be earlier."""
    for row in range(first + step, end, step):
        if chord2_between(vectors, first, row) > near:
            break
        if abs(time[row] - time[first]) >= least_time:
            return True
    return False


@inlined
def _cut_short(
    time: Ints, vectors: Floats, near: float, least_time: int, first: int, end: int, step: int
) -> int:
    """Count the fixes from a leap to a gap or the row ``end``, if few and brief, or return 0."""
    for fixes in range(1, _LONGEST_SPIKE + 1):
        row = first + step * (fixes - 1)
        is_long = abs(time[row] - time[first - step]) > _LONGEST_WAKING
        if is_long or chord2_between(vectors, first, row) > near:
            break
        if row + step == end:
            return fixes
        if abs(time[row + step] - time[row]) > least_time:
            # A fix at the same spot beyond the gap bears them out.
            return fixes * (chord2_between(vectors, row, row + step) > near)
    return 0


@kernel
def _mark_strays(
    offsets: Ints,
    time: Ints,
    vectors: Floats,
    near: float,
    coarse: float,
    least_time: int,
    stray: Flags,
) -> None:
    for person in range(len(offsets) - 1):
        start, stop = offsets[person], offsets[person + 1]
        row, is_at_rest = start, False
        while row < stop:
            if row + 1 < stop and chord2_between(vectors, row, row + 1) <= near:
                row, is_at_rest = row + 1, True
                continue
            # Without rest on one side, nothing tells which of the two spots is the true one.
            back = _way_back(time, vectors, near, least_time, row, stop)
            rests_after = 0 < back < stop - 1 and chord2_between(vectors, back, back + 1) <= near
            if back > 0 and (is_at_rest or rests_after):
                for away in range(row + 1, back):
                    stray[away] = True
                row, is_at_rest = back, True
                continue
            # A receiver is often far off as it wakes or sleeps, with no fix beyond to show it.
            is_first = row == start or time[row] - time[row - 1] > least_time
            is_last = row + 1 == stop or time[row + 1] - time[row] > least_time
            if not is_at_rest and is_first != is_last:
                step, end = (1, stop) if is_first else (-1, start - 1)
                stray[row] |= chord2_between(vectors, row, row + step) <= coarse and _stays(
                    time, vectors, near, least_time, row + step, end, step
                )
            # It may also repeat its mistake for a few minutes.
            if row + 1 < stop and chord2_between(vectors, row, row + 1) <= coarse:
                waking = _cut_short(time, vectors, near, least_time, row, start - 1, -1)
                if waking and _stays(time, vectors, near, least_time, row + 1, stop, 1):
                    for away in range(waking):
                        stray[row - away] = True
                fading = _cut_short(time, vectors, near, least_time, row + 1, stop, 1)
                if fading and _stays(time, vectors, near, least_time, row, start - 1, -1):
                    for away in range(fading):
                        stray[row + 1 + away] = True
            row, is_at_rest = row + 1, False
