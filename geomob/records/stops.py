"""From GPS fixes to stops: gaps between trips, stays, and impossible jumps."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from geomob.compiled import Flags, Floats, Ints, inlined, kernel
from geomob.geo.sphere import arc_km, degrees_of, squared_chord, unit_vectors, vector_at
from geomob.records.locating import point_ids
from geomob.records.table import (
    MICROSECONDS_PER_HOUR,
    MICROSECONDS_PER_MINUTE,
    Tracks,
    as_spans,
    as_times,
)

_BRIEF_ABSENCE = 5 * MICROSECONDS_PER_MINUTE
_LONGEST_SPIKE = 10
_NOISE_KM = 0.2
_SHORTEST_FLIGHT_KM, _FASTEST_FLIGHT = 150, 1300 / MICROSECONDS_PER_HOUR
_LONGEST_WILD_END = 20 * MICROSECONDS_PER_MINUTE


class _Rule(NamedTuple):
    radius_km: float
    least_time: int
    longest_silence: float
    stays: bool
    gaps: bool


class _Stops(NamedTuple):
    first_row: Ints
    end: Ints
    sums: Floats  # of the fixes' vectors, each weighted by the time that it stands for


def find_stops(
    fixes: Tracks,
    radius_km: float,
    minutes: float,
    longest_silence: float,
    *,
    stays: bool,
    gaps: bool,
) -> pd.DataFrame:
    """Return one visit, with its duration, for each stay or each end of a trip."""
    size = len(fixes.time)
    stops = _Stops(np.empty(size, np.int64), np.empty(size, np.int64), np.zeros((size, 3)))
    rule = _Rule(
        float(radius_km),
        int(minutes * MICROSECONDS_PER_MINUTE),
        float(longest_silence),
        stays,
        gaps,
    )
    count = _find_stops(fixes.offsets, fixes.time, unit_vectors(fixes.lon, fixes.lat), rule, stops)
    rows = stops.first_row[:count]
    lon, lat = (axis.round(7) for axis in degrees_of(stops.sums[:count]))
    columns = {"user": fixes.values_at("user", rows), "time": as_times(fixes.time[rows])}
    columns |= {"location": point_ids(lon, lat), "lon": lon, "lat": lat}
    duration = as_spans(stops.end[:count] - fixes.time[rows])
    return pd.DataFrame(columns | {"duration": duration})


@inlined
def _km(vectors: Floats, a: int, b: int) -> float:
    return arc_km(squared_chord(vector_at(vectors, a), vector_at(vectors, b)))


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
def _gap_after(time: Ints, rule: _Rule, row: int, start: int, stop: int) -> int:
    is_known = start <= row < stop - 1 and not _is_silence(time, rule, row)
    return time[row + 1] - time[row] if is_known else rule.least_time


@kernel
def _find_stops(offsets: Ints, time: Ints, vectors: Floats, rule: _Rule, stops: _Stops) -> int:
    count = 0
    for person in range(len(offsets) - 1):
        start, stop, own_first = offsets[person], offsets[person + 1], count
        first = start
        while first < stop:
            last = first
            while (
                rule.stays
                and last + 1 < stop
                and not _is_silence(time, rule, last)
                and _km(vectors, first, last + 1) <= rule.radius_km
            ):
                last += 1
            begins_trip = first == start or time[first] - time[first - 1] > rule.least_time
            ends_trip = last + 1 == stop or time[last + 1] - time[last] > rule.least_time
            is_stay = rule.stays and time[last] - time[first] >= rule.least_time
            if not (is_stay or (rule.gaps and (begins_trip or ends_trip))):
                first += 1
                continue

            for row in range(first, last + 1):
                before = _gap_after(time, rule, row - 1, start, stop)
                after = _gap_after(time, rule, row, start, stop)
                for axis in range(3):
                    stops.sums[count, axis] += (before + after + 1) * vectors[row, axis]
            # Noise, or parking and driving off, can cut one stop in two.
            resumes = (
                count > own_first
                and time[first] - stops.end[count - 1] <= rule.stays * _BRIEF_ABSENCE
            )
            if (
                resumes
                and arc_km(
                    squared_chord(_direction(stops.sums, count), _direction(stops.sums, count - 1))
                )
                <= rule.radius_km
            ):
                for axis in range(3):
                    stops.sums[count - 1, axis] += stops.sums[count, axis]
                    stops.sums[count, axis] = 0
            else:
                stops.first_row[count] = first
                count += 1
            is_parked = rule.gaps and ends_trip and last + 1 < stop
            stops.end[count - 1] = time[last + (is_parked and not _is_silence(time, rule, last))]
            first = last + 1
    return count


def impossible_jumps(tracks: Tracks, max_speed_kmh: float) -> Flags:
    """Mark brief excursions that nobody could have made at this speed."""
    spike = np.zeros(len(tracks.time), np.bool_)
    vectors = unit_vectors(tracks.lon, tracks.lat)
    _mark_spikes(tracks.offsets, tracks.time, vectors, max_speed_kmh / MICROSECONDS_PER_HOUR, spike)
    return spike


@inlined
def _can_go(time: Ints, vectors: Floats, speed: float, a: int, b: int) -> bool:
    km, elapsed = _km(vectors, a, b), time[b] - time[a]
    return km <= _NOISE_KM + speed * elapsed or (
        _SHORTEST_FLIGHT_KM <= km <= _FASTEST_FLIGHT * elapsed
    )


@kernel
def _mark_spikes(offsets: Ints, time: Ints, vectors: Floats, speed: float, spike: Flags) -> None:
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
            back = good + 1
            while back < min(stop, good + 2 + _LONGEST_SPIKE) and not _can_go(
                time, vectors, speed, good, back
            ):
                back += 1
            stays_away = back == stop and time[stop - 1] - time[good + 1] >= _LONGEST_WILD_END
            if stays_away or back == good + 2 + _LONGEST_SPIKE:
                back = good + 1  # The track never comes back, so the move was real.
            for row in range(good + 1, back):
                spike[row] = True
            good = back
