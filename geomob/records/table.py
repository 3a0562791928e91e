"""The one check of a visits table, and the flat arrays that kernels take from it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from geomob.compiled import Array, Floats, Ints, kernel
from geomob.errors import InputError, listing
from geomob.territory.tessellation import check_degrees

COLUMNS = ("user", "time", "location", "lon", "lat")
MICROSECONDS_PER_MINUTE = 60_000_000
MICROSECONDS_PER_HOUR = 3_600_000_000
ROWS_PER_BATCH = 250_000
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

    def __reduce__(self) -> tuple[Any, ...]:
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

    def values_at(self, column: str, rows: Ints) -> Any:
        """Return some of a column's values, as plain ids rather than categories."""
        values = self.frame[column].array.take(rows)
        if isinstance(values, pd.Categorical):
            return values.categories.array.take(values.codes)
        return values

    def dwell(self) -> Ints:
        """Return the microseconds of each visit: its duration, or the time to the next record."""
        until_next = np.diff(self.time, append=0)
        until_next[self.offsets[1:] - 1] = 0
        if "duration" not in self.frame:
            return until_next
        duration = self.frame["duration"]
        if not pd.api.types.is_timedelta64_dtype(duration) or duration.min() < pd.Timedelta(0):
            raise InputError("'duration' must hold time spans (timedelta) that are not negative.")
        spans = duration.to_numpy("timedelta64[us]")
        return np.where(np.isnat(spans), until_next, spans.view(np.int64))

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


def as_times(microseconds: Ints) -> Any:
    """View microseconds since 1970 as zone-aware times."""
    return pd.DatetimeIndex(microseconds, dtype=UTC_TIME, copy=False).array


def microseconds_of(times: pd.Series) -> Ints:
    """Return microseconds since 1970. Times without a zone are taken as UTC."""
    index = pd.DatetimeIndex(times, copy=False)
    return (index if index.unit == "us" else index.as_unit("us")).asi8


def with_our_names(visits: pd.DataFrame) -> pd.DataFrame:
    """Refuse what is not a frame."""
    if not isinstance(visits, pd.DataFrame):
        raise InputError(
            f"Visits must be a DataFrame, not a {type(visits).__name__}. Read a file with "
            f"read_visits first."
        )
    return visits


def check_visits(visits: pd.DataFrame) -> Tracks:
    """Refuse a frame that is not a visits table; sort one that is, if it needs it."""
    visits = with_our_names(visits)
    missing = [name for name in COLUMNS if name not in visits]
    if missing:
        raise InputError(
            f"The visits lack {listing(missing)}. They have {listing(visits.columns)}."
        )
    if not pd.api.types.is_datetime64_any_dtype(visits["time"]):
        if len(visits):
            raise InputError("'time' must hold datetimes. Convert it with pandas.to_datetime.")
        visits = visits.astype({"time": UTC_TIME})
    for name in ("user", "time", "location"):
        if visits[name].hasnans:
            count = visits[name].isna().sum()
            raise InputError(f"{count:,} of {len(visits):,} visits have no '{name}'. Remove them.")
    try:
        lon, lat = (_frozen(visits[axis].to_numpy(np.float64)) for axis in ("lon", "lat"))
    except (TypeError, ValueError):
        raise InputError("'lon' and 'lat' must hold numbers, in degrees.") from None
    check_degrees(lon, lat)

    user, location = sort_keys(visits["user"]), sort_keys(visits["location"])
    time = _frozen(microseconds_of(visits["time"]))
    if not _is_sorted(user, time, location):
        order = np.lexsort((location, time, user))
        visits = visits.take(order)
        user, time, location, lon, lat = (
            _frozen(a[order]) for a in (user, time, location, lon, lat)
        )
    changes = np.flatnonzero(user[1:] != user[:-1]) + 1
    offsets = np.concatenate([[0], changes, [len(user)]]) if len(user) else np.zeros(1, np.int64)
    return Tracks(visits, offsets, time, location, lon, lat)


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
def _is_sorted(user: Ints, time: Ints, location: Ints) -> bool:
    faults = 0
    for row in range(len(user) - 1):
        earlier = (time[row + 1] < time[row]) | (
            (time[row + 1] == time[row]) & (location[row + 1] < location[row])
        )
        faults += (user[row + 1] < user[row]) | ((user[row + 1] == user[row]) & earlier)
    return faults == 0
