"""Work out which column of the records plays which role."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from geomob.errors import InputError, listing
from geomob.files import AnyPath, existing_file
from geomob.geo.sphere import haversine_km
from geomob.io import positions
from geomob.io.record_files import Source
from geomob.io.tables import LAT_NAMES, LON_NAMES, Column, find_column, require_column
from geomob.io.values import as_text, id_text, is_missing

_PEOPLE = ("user", "caller", "vehicle", "device", "person", "agent", "subscriber", "individual")
USER_NAMES = (*_PEOPLE, *(f"{name}_id" for name in _PEOPLE), "uid", "username", "imsi", "msisdn")
_TIME_NAMES = (
    "time", "timestamp", "datetime", "ts", "epoch", "utc_time", "utc_timestamp", "local_time",
    "unix_time", "checkin_time", "created_at", "tracked_at", "started_at", "arrival_time",
)  # fmt: skip
_LEAVING_NAMES = ("finished_at", "leaving_datetime")
_ENDS = {
    "origin": ("origin", "orig", "o", "from", "start"),
    "destination": ("destination", "dest", "d", "to", "end"),
}
_CLOCK_ONLY = r"^\d\d?[:.]\d\d([:.]\d\d([.,]\d+)?)? ?([AaPp][Mm])?$"


@dataclass(frozen=True, kw_only=True)
class Reading:
    """The options of ``read_visits``."""

    user: Column | None = None
    time: Column | None = None
    date: Column | None = None
    lon: Column | None = None
    lat: Column | None = None
    location: Column | None = None
    locations: AnyPath | None = None
    location_id: Column | None = None
    coordinates: Column | None = None
    origin: Column | None = None
    destination: Column | None = None
    order: str | None = None
    time_format: str | None = None
    timezone: str | None = None
    crs: Any = None
    encoding: str | None = None
    layer: str | None = None


class RecordColumns:
    """The columns of a source that hold who, when and where."""

    def __init__(self, source: Source, options: Reading) -> None:
        self._chunks = source.chunks
        self._options = options
        head = next(source.chunks())
        self.user = self._find_user(head)
        self.time, self.date = self._find_time(head)
        self.leaving = find_column(head, None, "time", _LEAVING_NAMES)
        self.location: str | None = None
        self.origin_id: str | None = None
        self.origin: positions.Positions | None = None
        self.where = self._find_positions(head)

    def __str__(self) -> str:
        roles = {"user": self.user, "date": self.date, "time": self.time, "location": self.location}
        named = ", ".join(f"{role} from '{name}'" for role, name in roles.items() if name)
        return f"Took {named}, and coordinates from {self.where.description}."

    def _find_user(self, head: pd.DataFrame) -> str | None:
        if _is_none(self._options.user, head):
            return None
        found = find_column(head, self._options.user, "user", USER_NAMES)
        try:
            return found or require_column(head, None, "user", ["id"])
        except InputError as error:
            raise InputError(f"{error} For one person's records, set `user` to none.") from None

    def _find_time(self, head: pd.DataFrame) -> tuple[str, str | None]:
        time = find_column(head, self._options.time, "time", _TIME_NAMES)
        time = time or find_column(head, None, "time", ["start", "start_time"])
        time = time or require_column(head, None, "time", ["date"])
        cells = as_text(head[time].head(1000))
        is_clock = (
            pc.any(pc.match_substring_regex(cells, _CLOCK_ONLY)).as_py()
            and head[time].dtype.kind != "f"
        )
        if self._options.date is not None or is_clock:
            return time, require_column(head, self._options.date, "date", ["date", "day"])
        is_short = pc.all(pc.match_substring_regex(cells, r"^\d{0,6}$")).as_py()
        date = (
            find_column(head.drop(columns=time), None, "date", ["date", "day"])
            if is_short
            else None
        )
        return time, date

    def time_cells(self, chunk: pd.DataFrame) -> pd.Series:
        """Return the times, joined to their dates if those stand apart."""
        if self.date is None:
            return chunk[self.time]
        date = pc.replace_substring_regex(as_text(chunk[self.date]), r"[ T]00:00(:00)?$", "")
        clock = as_text(chunk[self.time])
        if "%" not in (self._options.time_format or "") and (
            pc.max(pc.utf8_length(clock)).as_py() or 0
        ) in (5, 6):
            digits = pc.if_else(pc.ascii_is_decimal(clock), pc.utf8_lpad(clock, 6, "0"), clock)
            clock = pc.replace_substring_regex(digits, r"^(\d\d)(\d\d)(\d\d)$", r"\1:\2:\3")
        joined = pc.if_else(
            pc.or_(is_missing(date), is_missing(clock)),
            "",
            pc.binary_join_element_wise(date, clock, " "),
        )
        cells = pd.Series(
            pd.arrays.ArrowExtensionArray(joined), chunk.index, name=f"{self.date} {self.time}"
        )
        cells.attrs = chunk.attrs
        return cells

    def _find_positions(self, head: pd.DataFrame) -> positions.Positions:
        options = self._options
        origin, destination = (
            find_column(head, getattr(options, end), end, [end]) for end in _ENDS
        )
        if options.locations is not None:
            self.location = destination or require_column(
                head, options.location, "location", positions.LOCATION_NAMES
            )
            places = positions.read_locations(
                existing_file(options.locations), self.location, options.location_id, options.lon,
                options.lat, options.crs, options.encoding,
            )  # fmt: skip
            if origin and destination:
                self.origin_id, self.origin = origin, positions.from_lookup(origin, places)
            return positions.from_lookup(self.location, places)

        pairs = [name for name in head if positions.holds_pairs(head[name])]
        pair = find_column(head, options.coordinates, "coordinates", [])
        if pair is None and (options.lon is not None or find_column(head, None, "lon", LON_NAMES)):
            where = self._two_columns(head)
        elif pair is None and origin in pairs and destination in pairs:
            self.origin, where = self._pairs(origin, destination)
            return where
        elif pair or len(pairs) == 1:
            (where,) = self._pairs(pair or pairs[0])
        elif pairs:
            raise InputError(
                f"{listing(pairs)} each hold pairs. Choose `coordinates`, or `origin` and "
                f"`destination`."
            )
        elif all(ends := [self._end_columns(head, end) for end in _ENDS]):
            self.origin, where = (positions.from_columns(x, y, options.crs) for x, y in ends)
            return where
        elif (
            find_column(head, options.location, "location", positions.LOCATION_NAMES) or destination
        ):
            raise InputError(
                "The records have no coordinates. Give `lon` and `lat`, or a table of `locations`."
            )
        else:
            where = self._two_columns(head)
        self.location = self._find_location(head.drop(columns=pairs), where.read(head))
        return where

    def _two_columns(self, head: pd.DataFrame) -> positions.Positions:
        lon = require_column(head, self._options.lon, "lon", LON_NAMES)
        return positions.from_columns(
            lon, require_column(head, self._options.lat, "lat", LAT_NAMES), self._options.crs
        )

    def _end_columns(self, head: pd.DataFrame, end: str) -> list[str]:
        usual = [
            [prefix + name for prefix in _ENDS[end] for name in axis]
            for axis in (LON_NAMES, LAT_NAMES)
        ]
        x, y = (find_column(head, None, end, names) for names in usual)
        return [x, y] if x and y else []

    def _pairs(self, *names: Any) -> list[positions.Positions]:
        cells = (chunk[name] for chunk in self._chunks() for name in names)
        order = positions.pair_order(self._options.order, cells, self._options.crs)
        return [positions.from_pairs(name, order, self._options.crs) for name in names]

    def _find_location(self, head: pd.DataFrame, points: Any) -> str | None:
        chosen = self._options.location
        name = (
            None
            if _is_none(chosen, head)
            else find_column(head, chosen, "location", positions.LOCATION_NAMES)
        )
        if name is None or chosen is not None or head.empty:
            return name
        table = pd.DataFrame(
            {"id": id_text(head[name]).to_pandas(), "lon": points[0], "lat": points[1]}
        )
        if (table["id"] == "").all():
            return None
        first = table.groupby("id").transform("first")
        if np.mean(haversine_km(table["lon"], table["lat"], first["lon"], first["lat"]) > 1) > 0.1:
            raise InputError(
                f"'{name}' looks like the location, but rows that share one lie kilometres apart. "
                f"Set `location` to {name} to use it anyway, or to none."
            )
        return name


def _is_none(option: Column | None, head: pd.DataFrame) -> bool:
    return str(option).lower() == "none" and option is not None and option not in head
