"""From GPS fixes to stops: stays, and the gaps between trips."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from geomob.compiled import Floats, Ints, inlined, kernel
from geomob.geo.sphere import (
    arc_km,
    chord2_between,
    degrees_of,
    squared_chord,
    squared_chords,
    unit_vectors,
    vector_at,
)
from geomob.records.locating import point_ids
from geomob.records.strays import COARSEST_FIX_KM, FEW_FIXES
from geomob.records.table import (
    MICROSECONDS_PER_HOUR,
    MICROSECONDS_PER_MINUTE,
    Tracks,
    as_spans,
    as_times,
)
from geomob.records.trips.routes import route_km

_BRIEF_ABSENCE = 5 * MICROSECONDS_PER_MINUTE
# The slowest that anybody travels: on foot for 4 km, and faster the farther they go.
_HOURS_PER_KM, _HOURS_PER_ROOT_KM = 0.25, 0.5


class _Rule(NamedTuple):
    near: float  # the squared chord of a stay's radius
    coarse: float  # and of how far one may get before a receiver wakes
    least_time: int
    longest_silence: float
    stays: bool
    gaps: bool


class _Stops(NamedTuple):
    first_row: Ints
    last_row: Ints
    end: Ints
    sums: Floats  # of the fixes' vectors, each weighted by the time that it stands for


def find_stops(
    fixes: Tracks, vectors: Floats, kind: str, km: float, minutes: float, longest_silence: float
) -> pd.DataFrame:
    """Return a visit, with its duration, for each stay within ``km`` or each end of a trip.

    ``kind`` is "stays", "gaps" or "both". A visit's ``route_km`` is the length of the way to it.
    """
    size = len(fixes.time)
    first_row, last_row, end = np.empty((3, size), np.int64)
    stops = _Stops(first_row, last_row, end, np.zeros((size, 3)))
    rule = _Rule(
        float(squared_chords(km)),
        float(squared_chords(COARSEST_FIX_KM)),
        int(minutes * MICROSECONDS_PER_MINUTE),
        float(longest_silence),
        stays=kind != "gaps",
        gaps=kind != "stays",
    )
    count = _find_stops(fixes.offsets, fixes.time, vectors, rule, stops)
    rows = stops.first_row[:count]
    lon, lat = (axis.round(7) for axis in degrees_of(stops.sums[:count]))
    columns = {"user": fixes.values_at("user", rows), "time": as_times(fixes.time[rows])}
    columns |= {"location": point_ids(lon, lat), "lon": lon, "lat": lat}
    duration = as_spans(stops.end[:count] - fixes.time[rows])
    centres = unit_vectors(lon, lat)
    along = route_km(fixes.offsets, fixes.time, vectors, rows, last_row[:count], centres)
    return pd.DataFrame(columns | {"duration": duration, "route_km": along})


@inlined
def _direction(sums: Floats, row: int) -> tuple[float, float, float]:
    x, y, z = vector_at(sums, row)
    length = (x * x + y * y + z * z) ** 0.5
    return x / length, y / length, z / length


@inlined
def _is_silence(time: Ints, rule: _Rule, row: int) -> bool:
    """Say whether the logger was off after this fix for too long to tell where its person was."""
    return time[row + 1] - time[row] > rule.longest_silence


@inlined
def _is_break(time: Ints, vectors: Floats, rule: _Rule, row: int) -> bool:
    """Say whether a gap after this fix parts two trips. One in a tunnel or in the air does not."""
    gap = time[row + 1] - time[row]
    if gap <= rule.least_time:
        return False
    chord2 = chord2_between(vectors, row, row + 1)
    km = arc_km(chord2)
    slowest = min(_HOURS_PER_KM * km, _HOURS_PER_ROOT_KM * km**0.5) * MICROSECONDS_PER_HOUR
    return chord2 <= rule.near or gap > min(slowest, rule.longest_silence)


@inlined
def _gap_after(time: Ints, vectors: Floats, rule: _Rule, row: int, start: int, stop: int) -> int:
    """Return the time that the fixes on either side stand for, as a weight."""
    if not start <= row < stop - 1 or _is_silence(time, rule, row):
        return rule.least_time
    gap = time[row + 1] - time[row]
    return gap if _is_break(time, vectors, rule, row) else min(gap, rule.least_time)


@kernel
def _find_stops(offsets: Ints, time: Ints, vectors: Floats, rule: _Rule, stops: _Stops) -> int:
    count = 0
    for person in range(len(offsets) - 1):
        start, stop, own_first = offsets[person], offsets[person + 1], count
        first = after_stop = start
        while first < stop:
            last = first
            while (
                rule.stays
                and last + 1 < stop
                and not _is_silence(time, rule, last)
                and chord2_between(vectors, first, last + 1) <= rule.near
            ):
                last += 1
            begins_trip = first == start or _is_break(time, vectors, rule, first - 1)
            ends_trip = last + 1 == stop or _is_break(time, vectors, rule, last)
            is_stay = rule.stays and time[last] - time[first] >= rule.least_time
            if not (is_stay or (rule.gaps and (begins_trip or ends_trip))):
                first += 1
                continue

            # A receiver needs a while to find itself, so a trip's first fix is already on the way.
            if (
                begins_trip
                and count > own_first
                and first == after_stop
                and not (is_stay or ends_trip)
                and time[last] - time[first] < _BRIEF_ABSENCE
                and squared_chord(vector_at(vectors, first), _direction(stops.sums, count - 1))
                <= rule.coarse
            ):
                if _is_silence(time, rule, first - 1):
                    for axis in range(3):
                        stops.sums[count, axis] = stops.sums[count - 1, axis]
                    stops.first_row[count] = first
                    count += 1
                stops.last_row[count - 1], stops.end[count - 1] = last, time[last]
                first = after_stop = last + 1
                continue

            for row in range(first, last + 1):
                before = _gap_after(time, vectors, rule, row - 1, start, stop)
                if not ends_trip and time[last] - time[row] < _BRIEF_ABSENCE:
                    before = min(before, rule.least_time)  # It may be on the way already.
                after = _gap_after(time, vectors, rule, row, start, stop)
                for axis in range(3):
                    stops.sums[count, axis] += (before + after + 1) * vectors[row, axis]
            # Noise, or parking and driving off, can cut one stop in two.
            brief = max(_BRIEF_ABSENCE, rule.least_time * (first - after_stop <= FEW_FIXES))
            resumes = count > own_first and time[first] - stops.end[count - 1] <= rule.stays * brief
            if (
                resumes
                and squared_chord(_direction(stops.sums, count), _direction(stops.sums, count - 1))
                <= rule.near
            ):
                for axis in range(3):
                    stops.sums[count - 1, axis] += stops.sums[count, axis]
                    stops.sums[count, axis] = 0
            else:
                stops.first_row[count] = first
                count += 1
            stops.last_row[count - 1] = last
            is_parked = rule.gaps and ends_trip and last + 1 < stop
            stops.end[count - 1] = time[last + (is_parked and not _is_silence(time, rule, last))]
            first = after_stop = last + 1
    return count
