"""The calls that trips make at stops, from stop_times.txt: in order, mended, and all timed."""

from collections import Counter
from typing import NamedTuple

import numpy as np
import pandas as pd

from geomob.compiled import Array, Flags, Floats, Ints
from geomob.geo.sphere import haversine_km
from geomob.transit.tables import Table

DAY = 86_400
NEEDED = "trip_id stop_id stop_sequence"
OPTIONAL = (
    "arrival_time departure_time pickup_type drop_off_type shape_dist_traveled "
    "start_pickup_drop_off_window end_pickup_drop_off_window"
)

_NOBODY = 1  # as a pickup_type or a drop_off_type
_ROUNDING_SECONDS = 60


class Calls(NamedTuple):
    """Sorted by trip, and then in the trip's order."""

    trip: Array
    stop: Array
    arrive: Array  # seconds into the day of service
    depart: Array
    boards: Flags
    alights: Flags
    along: Floats  # how far the trip has come, in any unit until the calls are timed, then in km

    def only(self, rows: Array) -> "Calls":
        """Keep some rows."""
        return Calls._make(column[rows] for column in self)

    @property
    def is_first(self) -> Flags:
        """Whether each is the first of its trip."""
        return np.diff(self.trip, prepend=-1) != 0


def read_calls(table: Table, trips: pd.Index, stops: pd.DataFrame, faults: Counter[str]) -> Calls:
    """Read the calls at known ``stops``, and count in ``faults`` what is left out or mended."""
    arrive, depart = table.seconds("arrival_time"), table.seconds("departure_time")
    calls = Calls(
        table.rows_in("trip_id", trips).astype(np.int32),
        table.rows_in("stop_id", stops.index).astype(np.int32),
        np.where(np.isnan(arrive), depart, arrive),
        np.where(np.isnan(depart), arrive, depart),
        table.numbers("pickup_type") != _NOBODY,
        table.numbers("drop_off_type") != _NOBODY,
        table.numbers("shape_dist_traveled"),
    )
    sequence = table.numbers("stop_sequence")
    has_window = table.has("start_pickup_drop_off_window") | table.has("end_pickup_drop_off_window")
    is_kept = np.ones(len(table), bool)
    for fault, rows in {
        "left out, as service on demand": has_window & np.isnan(calls.arrive),
        "left out, as trips.txt lacks their trip": calls.trip < 0,
        "left out, as stops.txt does not place their stop": ~np.isin(
            calls.stop, np.flatnonzero(stops["lon"].notna())
        ),
        "left out, as they have no stop_sequence": np.isnan(sequence),
    }.items():
        faults[fault] += int((rows & is_kept).sum())
        is_kept &= ~rows
    order = np.flatnonzero(is_kept)
    order = order[np.lexsort((sequence[order], calls.trip[order]))]
    keys = (calls.trip, calls.stop, sequence)
    order = order[np.any([np.diff(own[order], prepend=-1) != 0 for own in keys], axis=0)]

    calls = _between_timed(calls.only(order), faults)
    calls = _going_forward(calls, faults)
    calls = calls.only(np.bincount(calls.trip)[calls.trip] > 1)
    calls = _timed(calls, stops["lon"].to_numpy()[calls.stop], stops["lat"].to_numpy()[calls.stop])
    is_stop = stops["is_stop"].to_numpy()[calls.stop]
    faults["passed through, as they name a station and not its platform"] += int((~is_stop).sum())
    return calls._replace(boards=calls.boards & is_stop, alights=calls.alights & is_stop)


def _last_marked(marks: Flags) -> Ints:
    """Find the nearest marked row at or before each, or else the first row."""
    return np.maximum.accumulate(np.where(marks, np.arange(len(marks)), 0))


def _timed_around(calls: Calls) -> tuple[Ints, Ints]:
    """Find the nearest rows with a time, at or before each, and at or after it."""
    is_timed = ~np.isnan(calls.arrive)
    return _last_marked(is_timed), len(is_timed) - 1 - _last_marked(is_timed[::-1])[::-1]


def _between_timed(calls: Calls, faults: Counter[str]) -> Calls:
    is_between = np.all(
        [
            (calls.trip[row] == calls.trip) & ~np.isnan(calls.arrive[row])
            for row in _timed_around(calls)
        ],
        axis=0,
    )
    faults["left out, as they lie before a trip's first time or after its last"] += int(
        (~is_between).sum()
    )
    return calls.only(is_between)


def _going_forward(calls: Calls, faults: Counter[str]) -> Calls:
    """Read 02:15 after 22:30 as 26:15. Leave out a trip that still goes back in time."""
    rows = np.flatnonzero(~np.isnan(calls.arrive))
    trip = calls.trip[rows].repeat(2)
    times = pd.Series(np.column_stack([calls.arrive[rows], calls.depart[rows]]).ravel())
    days = (times.groupby(trip).diff() < -DAY / 2).groupby(trip).cumsum()
    times += DAY * days
    forward = times.groupby(trip).cummax()
    calls.arrive[rows], calls.depart[rows] = forward.to_numpy().reshape(-1, 2).T
    is_lost = np.isin(calls.trip, trip[forward - times > _ROUNDING_SECONDS])
    faults["moved to the next day, as their trip passes midnight"] += int((days[1::2] > 0).sum())
    faults["left out, as their trip goes back in time"] += int(is_lost.sum())
    return calls.only(~is_lost)


def _timed(calls: Calls, lon: Floats, lat: Floats) -> Calls:
    """Fill in blank times by the feed's own distances, or else by those between the stops."""
    hops = haversine_km(np.roll(lon, 1), np.roll(lat, 1), lon, lat)
    km = pd.Series(np.where(calls.is_first, 0, hops)).groupby(calls.trip).cumsum().to_numpy()
    blank = np.flatnonzero(np.isnan(calls.arrive))
    before, after = (rows[blank] for rows in _timed_around(calls))
    share = (blank - before) / (after - before)
    for along in (km, calls.along):
        # How many steps so far have been unknown or backward. A gap must add none.
        doubts = np.cumsum(~(np.diff(along, prepend=0) >= 0))
        span = along[after] - along[before]
        is_usable = (doubts[after] == doubts[before]) & (span > 0)
        np.divide(along[blank] - along[before], span, out=share, where=is_usable)
    times = calls.depart[before] + share * (calls.arrive[after] - calls.depart[before])
    calls.arrive[blank] = calls.depart[blank] = times.round()
    return calls._replace(
        arrive=calls.arrive.astype(np.int32), depart=calls.depart.astype(np.int32), along=km
    )
