"""The one check of a visits table, and the flat arrays that kernels take from it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from geomob.compiled import Array, Flags, Floats, Ints, kernel
from geomob.errors import InputError, listing
from geomob.modes import MODE_NAMES
from geomob.records.other_names import with_our_names
from geomob.resources import in_threads, spans
from geomob.territory.territory import check_degrees

COLUMNS = ("user", "time", "location", "lon", "lat")
SPAN_COLUMNS = ("duration", "trip_duration")
RESIDENT_COLUMNS = ("zone", "activity", "represents")
TRIP_COLUMNS = ("mode", "route_km")  # of the trip that led to the visit
MICROSECONDS_PER_MINUTE = 60_000_000
MICROSECONDS_PER_HOUR = 3_600_000_000
MICROSECONDS_PER_DAY = LONGEST_SILENCE = 24 * MICROSECONDS_PER_HOUR
ROWS_PER_BATCH = 250_000
NO_TIME = np.iinfo(np.int64).min
ACTIVITIES = pd.CategoricalDtype(["home", "work", "school", "other"])
MODES = pd.CategoricalDtype(MODE_NAMES)
UTC_TIME = pd.DatetimeTZDtype("us", "UTC")


@dataclass(frozen=True)
class Tracks:
    """Checked visits in order. Person i has rows ``offsets[i]`` up to ``offsets[i + 1]``."""

    frame: pd.DataFrame
    offsets: Ints
    time: Ints
    location: Ints  # equal for equal ids
    lon: Floats
    lat: Floats

    def __reduce__(self) -> tuple[Callable[[pd.DataFrame], "Tracks"], tuple[pd.DataFrame]]:
        # The arrays are views of the frame, and would be sent twice.
        return check_visits, (self.frame,)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def users(self) -> pd.Index:
        """The people's ids."""
        return pd.Index(self.values_at("user", self.offsets[:-1]), name="user")

    @cached_property
    def person(self) -> Ints:
        """The number of each row's person."""
        return np.repeat(np.arange(len(self)), np.diff(self.offsets))

    def values_at(self, column: str, rows: Ints) -> ExtensionArray:
        """Return some of a column's values, as plain ids rather than categories."""
        values = self.frame[column].array.take(rows)
        if isinstance(values, pd.Categorical):
            return values.categories.array.take(values.codes, allow_fill=True)
        return values

    @cached_property
    def represents(self) -> Floats | None:
        """How many people each person stands for, if the visits say."""
        if "represents" not in self.frame:
            return None
        column = self.frame["represents"]
        if len(column) and not pd.api.types.is_numeric_dtype(column):
            raise InputError("'represents' must hold numbers. Convert it with pandas.to_numeric.")
        of_row = column.to_numpy(np.float64, na_value=np.nan)
        of_person = of_row[self.offsets[:-1]]
        for fault, rows in (
            ("is missing, infinite or negative", ~(np.isfinite(of_row) & (of_row >= 0))),
            ("differs between a person's visits", of_row != of_person[self.person]),
        ):
            if rows.any():
                raise InputError(
                    f"'represents' {fault} (first: user {self.users[self.person[rows.argmax()]]}). "
                    "Give each person one number of people, or drop the column."
                )
        return of_person

    @property
    def weights(self) -> Floats:
        """How many people each person stands for, which is 1 unless the visits say."""
        return np.ones(len(self)) if self.represents is None else self.represents

    def represents_at(self, rows: Ints | Flags | slice = slice(None)) -> Floats | None:
        """Return how many people some rows stand for, if the visits say."""
        return None if self.represents is None else self.represents[self.person[rows]]

    def has_activity(self, name: str) -> Flags:
        """Mark the visits with this ``activity``."""
        return self.frame["activity"].isin([name]).to_numpy(np.bool_)

    def period(self) -> tuple[int, int]:
        """Return the first and the last time of anybody."""
        return int(self.time[self.offsets[:-1]].min()), int(self.time[self.offsets[1:] - 1].max())

    def next_times(self, after_last: int) -> Ints:
        """Return when each visit's next one begins, or the time given after a person's last."""
        following = np.roll(self.time, -1)
        following[self.offsets[1:] - 1] = after_last
        return following

    def dwell(self, longest_silence: float = LONGEST_SILENCE) -> Ints:
        """Return the microseconds of each visit: its duration, or else the time until leaving.

        A silence longer than the limit says nothing of where a person was, so it counts as 0.
        """
        stated = self.spans("duration")
        if stated is not None and not (stated == NO_TIME).any():
            return stated
        until_next = np.diff(self.time, append=0)
        if (travel := self.spans("trip_duration")) is not None:
            until_next[:-1] -= np.minimum(travel[1:].clip(0), until_next[:-1])
        until_next[self.offsets[1:] - 1] = 0
        until_next[until_next > longest_silence] = 0
        return until_next if stated is None else np.where(stated == NO_TIME, until_next, stated)

    def spans(self, column: str) -> Ints | None:
        """Return a column of time spans in microseconds, with NO_TIME for the missing."""
        if column not in self.frame:
            return None
        spans = self.frame[column]
        if not pd.api.types.is_timedelta64_dtype(spans) or spans.min() < pd.Timedelta(0):
            raise InputError(f"'{column}' must hold time spans (timedelta) that are not negative.")
        return spans.to_numpy("timedelta64[us]").view(np.int64)

    @cached_property
    def follows_trip(self) -> Flags:
        """Whether the person came to each visit straight from the one before."""
        travel = self.spans("trip_duration")
        follows = np.ones(len(self.time), np.bool_) if travel is None else travel != NO_TIME
        follows[self.offsets[:-1]] = False
        return follows

    def people(self, span: slice) -> "Tracks":
        """Return a view of some consecutive people."""
        offsets = self.offsets[span.start : span.stop + 1]
        rows = slice(offsets[0], offsets[-1])
        arrays = (self.time[rows], self.location[rows], self.lon[rows], self.lat[rows])
        return Tracks(self.frame.iloc[rows], offsets - offsets[0], *arrays)

    def batches(self, rows: int = ROWS_PER_BATCH) -> list["Tracks"]:
        """Cut into whole people with about this many rows each. There is always one batch."""
        cuts = np.searchsorted(self.offsets, np.arange(rows, self.offsets[-1], rows))
        cuts = np.unique(cuts[cuts < len(self)])
        firsts, stops = [0, *cuts], [*cuts, len(self)]
        return [self.people(slice(a, b)) for a, b in zip(firsts, stops, strict=True)]


def as_times(microseconds: Ints) -> ExtensionArray:
    """View microseconds since 1970 as zone-aware times."""
    return pd.DatetimeIndex(microseconds, dtype=UTC_TIME, copy=False).array


def as_spans(microseconds: Ints) -> Array:
    """View microseconds as spans of time, which are missing at NO_TIME."""
    return microseconds.view("timedelta64[us]")


def microseconds_of(times: pd.Series) -> Ints:
    """Return microseconds since 1970. Times without a zone are taken as UTC."""
    index = pd.DatetimeIndex(times, copy=False)
    return (index if index.unit == "us" else index.as_unit("us")).asi8


def check_visits(visits: pd.DataFrame) -> Tracks:
    """Refuse a frame that is not a visits table; sort one that is. Tied times keep their order."""
    visits = with_our_names(visits)
    missing = [name for name in COLUMNS if name not in visits]
    if missing and {"origin", "origin_lon"} & set(visits.columns):
        raise InputError("These are trips or flows. Read trips as visits with read_visits first.")
    if missing:
        raise InputError(
            f"The visits lack {listing(missing)}. They have {listing(visits.columns)}."
        )
    if not pd.api.types.is_datetime64_any_dtype(visits["time"]):
        if len(visits):
            raise InputError("'time' must hold datetimes. Convert it with pandas.to_datetime.")
        visits = visits.astype({"time": UTC_TIME})
    for name in ("user", "location"):
        if visits[name].dtype != np.int64 and visits[name].hasnans:
            _refuse_missing(visits, name)
    try:
        lon, lat = (_frozen(visits[axis].to_numpy(np.float64)) for axis in ("lon", "lat"))
    except (TypeError, ValueError):
        raise InputError("'lon' and 'lat' must hold numbers, in degrees.") from None
    user, location = sort_keys(visits["user"]), sort_keys(visits["location"])
    time = _frozen(microseconds_of(visits["time"]))
    offsets = _offsets_if_sound(user, time, lon, lat)
    if offsets is None:
        _refuse_missing(visits, "time")
        check_degrees(lon, lat)
        order = _by_user_and_time(user, time)
        visits = _reordered(visits, order)
        # Whole-number ids are their own keys, and are already in the new order.
        user, location = (
            sort_keys(visits[name]) if visits[name].dtype == np.int64 else _frozen(keys[order])
            for name, keys in (("user", user), ("location", location))
        )
        lon, lat = (_frozen(visits[axis].to_numpy(np.float64)) for axis in ("lon", "lat"))
        time = _frozen(microseconds_of(visits["time"]))
        offsets = np.concatenate([[0], np.flatnonzero(user[1:] != user[:-1]) + 1, [len(user)]])
    return Tracks(visits, offsets, time, location, lon, lat)


def _by_user_and_time(user: Ints, time: Ints) -> Ints:
    """Most files are in order of time, and then one plain sort of user and row will do."""
    row_bits, least = len(user).bit_length(), int(user.min())
    if (time[1:] < time[:-1]).any() or (int(user.max()) - least).bit_length() + row_bits > 63:
        return np.lexsort((time, user))
    keys = (user - least) << row_bits | np.arange(len(user))
    keys.sort()
    return keys & (2**row_bits - 1)


def _reordered(visits: pd.DataFrame, order: Ints) -> pd.DataFrame:
    """Take rows in a new order, with a thread for each column, as each waits mostly for memory."""
    if len(order) <= ROWS_PER_BATCH or type(visits) is not pd.DataFrame:
        return visits.take(order)
    index = visits.index.take(order)

    def taken(column: pd.Series) -> pd.Series:
        return pd.Series(column.array.take(order), index, column.dtype, copy=False)

    columns = in_threads(taken, (column for _, column in visits.items()))
    frame = pd.DataFrame(dict(enumerate(columns)), copy=False)
    frame.columns, frame.attrs = visits.columns, visits.attrs
    return frame


def _refuse_missing(visits: pd.DataFrame, name: str) -> None:
    if count := visits[name].isna().sum():
        raise InputError(f"{count:,} of {len(visits):,} visits have no '{name}'. Remove them.")


def _offsets_if_sound(user: Ints, time: Ints, lon: Floats, lat: Floats) -> Ints | None:
    """Return where people begin and end, if one pass finds the table sorted and whole."""

    def survey(rows: slice) -> Ints | None:
        firsts = np.empty(rows.stop - rows.start, np.int64)
        count = _survey(user, time, lon, lat, rows.start, rows.stop, firsts)
        return None if count < 0 else firsts[:count].copy()

    size = 4 * ROWS_PER_BATCH
    parts = list(in_threads(survey, spans(len(user), size), None if len(user) > size else 1))
    sound = [part for part in parts if part is not None]
    return np.concatenate([*sound, [len(user)]]) if len(sound) == len(parts) else None


def sort_keys(ids: pd.Series) -> Ints:
    """Return whole numbers that sort as the ids do."""
    if isinstance(ids.dtype, pd.CategoricalDtype):
        keys = ids.array.codes
        if not ids.dtype.categories.is_monotonic_increasing:
            keys = pd.factorize(ids.dtype.categories, sort=True)[0][keys]
    elif pd.api.types.is_signed_integer_dtype(ids):
        keys = ids.to_numpy(np.int64)
    else:
        keys = pd.factorize(ids, sort=True)[0]
    return _frozen(keys.astype(np.int64, copy=False))


def _frozen(values: Array) -> Array:
    """Give every column the same numba type, so that each kernel compiles only once."""
    view = np.ascontiguousarray(values).view()
    view.flags.writeable = False
    return view


@kernel
def _survey(
    user: Ints, time: Ints, lon: Floats, lat: Floats, start: int, stop: int, firsts: Ints
) -> int:
    """Note the rows where a person begins and count them, or return -1 at any fault."""
    count, one = 0, np.uint64(1)
    for block in range(start, stop, 128):
        begin, end, events = np.uint64(block), np.uint64(min(block + 128, stop)), int(block == 0)
        for row in range(begin, end):
            if not ((abs(lon[row]) <= 360) & (abs(lat[row]) <= 90) & (time[row] != NO_TIME)):
                count = -len(user) - 1
        for row in range(max(begin, one), end):
            events += (user[row] != user[row - one]) | (time[row] < time[row - one])
        # Only the few blocks with a new person or a fault need a closer look.
        for at in range(block, block + (events > 0) * int(end - begin)):
            if count < 0:
                return -1
            if at == 0 or user[at] > user[at - 1]:
                firsts[count] = at
                count += 1
            elif (user[at], time[at]) < (user[at - 1], time[at - 1]):
                return -1
    return max(count, -1)
