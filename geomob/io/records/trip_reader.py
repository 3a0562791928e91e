"""Convert the rows of a table of trips: as trips, or as the travels of people."""

import re
from typing import NoReturn

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from geomob.compiled import Floats, Ints
from geomob.errors import InputError, listing
from geomob.io.records.clocks import Clock, find_date_as_time, find_moment, find_plain_time
from geomob.io.records.columns import or_own_points
from geomob.io.records.end_names import ARRIVING_WORDS, LEAVING_WORDS, end_pairs, words_of
from geomob.io.records.ends import Ends
from geomob.io.records.people import USER_NAMES, VEHICLE_NAMES, IdReader, find_user, is_blank
from geomob.io.records.positions import BLANK
from geomob.io.records.reader import Columns, Faults, Reader, find_span, read_spans
from geomob.io.sources.opening import Source
from geomob.io.sources.options import Reading
from geomob.io.text.tables import Column, columns_named, find_column, is_none, plain_name
from geomob.io.text.values import as_text, describe_cell, is_missing, to_numbers
from geomob.records.locating import point_ids
from geomob.records.table import MICROSECONDS_PER_DAY, NO_TIME
from geomob.records.trips import ENDS

_VOLUMES = (
    r"(.*[\W_])?flows?|((n|num|no|number|total)(_of)?[\W_]*)?(trips|journeys|commuters)"
    r"|trip[\W_]*count|volume"
)
TOTALS = (
    r"(?i)^((grand |sub|row |column )?tota+l(e|s|es)?( trips| flows?)?|(ins)?gesamt|ensemble|sum"
    r"|all zones)$"
)
_MAYBE_VOLUMES = ("count", "weight", "n")
_NO_VOLUMES = (
    "duration|distance|length|km|miles|minutes|seconds|speed|fare|price|cost|time$|date$|id$"
    "|^(index|unnamed0|year|month|day|hour|age)$"
)
_TRIP_IDS = ("trip_id", "ride_id", "rental_id", "journey_id", "tid")


class TripReader(Reader):
    """Reads a table with two places in each row. No row needs a person or a time."""

    _needs_both_ends = True

    def __init__(self, source: Source, options: Reading, ends: Ends, flow: Column | None) -> None:
        super().__init__(source)
        head, self._ends = source.head, ends
        self.has_ids = ends.ids is not None
        self._end_ids = IdReader(head, *ends.ids or ())
        self.user = self._find_user(head, options)
        self._user_ids = IdReader(head, *filter(None, [self.user]))
        self._departure, self._arrival = self._find_clocks(options)
        self._length = None
        if self._departure and not self._arrival:
            self._length = find_span(head, "(trip)?duration|trip|traveltime")
        self.flow = self._find_flow(head, flow)
        roles = {
            "user": self.user and f"'{self.user}'",
            "departure": self._departure,
            "arrival": self._arrival or (self._length and f"'{self._length[0]}'"),
            "number of trips": self.flow and f"'{self.flow}'",
        }
        named = "".join(f", {role} from {name}" for role, name in roles.items() if name)
        self.ledger.quote(f"Took {ends}{named}.", "Took each row as a trip.")

    def _find_user(self, head: pd.DataFrame, options: Reading) -> str | None:
        if options.user is not None:
            return find_user(head, options.user)
        found = columns_named(head, USER_NAMES) or columns_named(head, VEHICLE_NAMES)
        return found[0] if len(found) == 1 else None

    def _find_clocks(self, options: Reading) -> tuple[Clock | None, Clock | None]:
        source, head = self.source, self.source.head
        if is_none(options.time, head):
            options.refuse("departure date time_format", "`time` is none")
            return None, None
        leaving = None
        if not is_none(options.departure, head):
            leaving = find_column(head, options.departure, "departure", [])
            leaving = leaving or find_moment(head, "departure", LEAVING_WORDS)
        arriving = find_column(head, options.time, "time", [])
        if arriving is not None and arriving == leaving:
            leaving = None  # The user wants to go by this time alone.
        elif arriving is None:
            arriving = find_moment(head, "time", ARRIVING_WORDS)
        if not (leaving or arriving):
            arriving = find_plain_time(head, options) or find_date_as_time(head, options)
        elif not leaving and options.time is None and options.departure is None:
            leaving = find_plain_time(head, options)
        if not (leaving or arriving):
            options.refuse("date time_format", "no column looks like the `time`")
        if leaving and arriving and (date := find_column(head, options.date, "date", [])):
            shared = [len({*words_of(date)} & {*words_of(name)}) for name in (leaving, arriving)]
            if shared[1] > shared[0]:
                arrival = Clock(source, options, arriving)
                return Clock(source, options, leaving, arrival), arrival
        departure = Clock(source, options, leaving) if leaving else None
        return departure, Clock(source, options, arriving, departure) if arriving else None

    def _find_flow(self, head: pd.DataFrame, chosen: Column | None) -> str | None:
        """Return the column of volumes, or None if each row is one trip. Never guess at either."""
        if is_none(chosen, head):
            return None
        if found := find_column(head, chosen, "flow", volume_columns(head)):
            return found
        are_single = _lists_single_trips(head)
        maybe = find_column(head, None, "flow", _MAYBE_VOLUMES)
        if maybe and not are_single:
            return maybe
        paired = {name for pair in end_pairs(head) for name in pair[:2]}
        unused = head.columns.difference([*paired, *self._ends.columns, *(self._ends.ids or ())])
        numeric = [name for name in unused if _may_be_volume(name, head)]
        if maybe or (numeric and not are_single):
            raise InputError(
                "The `origin` and `destination` are clear, but not whether a row is one trip or "
                "many. Set `flow` to none if each is one, or else to the column of volumes: "
                f"{listing([maybe] if maybe else numeric)}."
            )
        return None

    def convert(self, chunk: pd.DataFrame, faults: Faults) -> Columns:
        """Return the ends, and any user, departure, arrival and flow."""
        columns: Columns = {}
        if self.user:
            columns["user"] = self._user_ids(chunk[self.user])
        columns |= self._times(chunk)
        for side in range(len(ENDS)):
            columns |= self._end(chunk, side, faults)
        if self.flow:
            columns["flow"] = flow = read_volumes(chunk[self.flow])
            faults.add("with no flow", np.isnan(flow))
            for name in self._ends.ids or ():
                is_total = pc.match_substring_regex(as_text(chunk[name]), TOTALS)
                faults.add("of totals", is_total.to_numpy())
        return columns

    def _times(self, chunk: pd.DataFrame) -> dict[str, Ints]:
        if self._departure is None:
            return {"arrival": self._arrival(chunk, self.ledger).earliest} if self._arrival else {}
        times = {"departure": (left := self._departure(chunk, self.ledger).earliest)}
        if self._arrival:
            arrived = self.ending(self._arrival, chunk, left)
            is_early = (arrived != NO_TIME) & (arrived < left)
            if self._departure.borrows_date:
                times["departure"] = left - MICROSECONDS_PER_DAY * is_early
            else:
                arrived = np.where(is_early, NO_TIME, arrived)
                self.ledger.count(
                    "Took the arrival of {rows} that end before they begin as unknown.",
                    is_early.sum(),
                    is_warning=True,
                )
            times["arrival"] = arrived
        elif self._length:
            length = read_spans(chunk[self._length[0]], self._length[1])
            times["arrival"] = np.where(np.minimum(left, length) == NO_TIME, NO_TIME, left + length)
        return times

    def _end(self, chunk: pd.DataFrame, side: int, faults: Faults) -> Columns:
        end, columns = ENDS[side], Columns()
        if self._ends.ids:
            columns[end] = ids = self._end_ids(chunk[self._ends.ids[side]])
        if self._ends.points is None:
            faults.add(f"with no {end}", is_blank(ids))
            return columns
        where = self._ends.points[side]
        lon, lat, impossible = self.points(where, chunk)
        is_nowhere = np.isnan(lon)
        if self._ends.ids:
            columns[end], _ = or_own_points(ids, lon, lat)
            is_nowhere = is_nowhere & is_blank(ids)
        if self._needs_both_ends:
            faults.add_points(where, is_nowhere, impossible & is_nowhere)
        return columns | {f"{end}_lon": lon, f"{end}_lat": np.where(np.isnan(lon), np.nan, lat)}


class TravelReader(TripReader):
    """Reads trips to make visits of them, so each needs a person, a time and one end."""

    _needs_both_ends = False

    def __init__(self, source: Source, options: Reading, ends: Ends) -> None:
        head = source.head
        has_people = options.user is not None or columns_named(head, (*USER_NAMES, *VEHICLE_NAMES))
        if not has_people:
            refuse_flows()
        for name in volume_columns(head):
            if (read_volumes(head[name]) != 1).any():
                raise InputError(
                    f"By its '{name}', a row stands for a number of trips, and not for one "
                    "person's. geomob flows counts such rows, if no option for preparing records "
                    "is given."
                )
        if ends.points is None:
            raise InputError("The trips' ends have no coordinates. Give a table of `locations`.")
        super().__init__(source, options, ends, "none")
        if not (self._departure or self._arrival):
            raise InputError(f"No column looks like the `time`. Name one of {listing(head)}.")

    def _find_user(self, head: pd.DataFrame, options: Reading) -> str | None:
        return find_user(head, options.user)

    def convert(self, chunk: pd.DataFrame, faults: Faults) -> Columns:
        """Return each trip as a visit to its destination, with its departure and its origin."""
        trips = super().convert(chunk, faults)
        user = trips.get("user", pa.array(np.zeros(len(chunk), np.int64)))
        arrival = np.asarray(trips.get("arrival", trips.get("departure")))
        departure = np.asarray(trips.get("departure", arrival))
        departure = np.where(departure == NO_TIME, arrival, departure)
        start, end = (np.array([trips[f"{end}_lon"], trips[f"{end}_lat"]]) for end in ENDS)
        origin, location = (
            trips[name] if self.has_ids else pa.array(point_ids(*np.nan_to_num(point)))
            for name, point in zip(ENDS, (start, end), strict=True)
        )
        # A trip whose arrival is lost still shows when and where its person left.
        is_lost = np.isnan(end[0]) | (arrival == NO_TIME)
        lon, lat = np.where(is_lost, start, end)
        assert self._ends.points is not None
        faults.add("with no user", is_blank(user))
        faults.add("with no usable time", departure == NO_TIME)
        faults.add(self._ends.points[0].blank_reason, np.isnan(lon), BLANK)
        return {
            "user": user,
            "time": np.where(is_lost, departure, arrival),
            "location": pc.if_else(is_lost, origin, location),
            "lon": lon,
            "lat": lat,
            "departure": departure,
            "origin": pc.if_else(np.isnan(start[0]), location, origin),
            "origin_lon": start[0],
            "origin_lat": start[1],
            "is_named": np.full(len(chunk), self.has_ids),
            "is_lost": is_lost,
        }


def refuse_flows() -> NoReturn:
    """Send a table with no people in it to where it can be used."""
    raise InputError(
        "These are trips or flows between places, with no people in them. geomob flows "
        "(read_trips in Python) counts and maps them. If a column holds people, name it as the "
        "`user`."
    )


def volume_columns(head: pd.DataFrame) -> list[str]:
    """Return the columns whose names say that they count trips. One called flow comes alone."""
    found = [name for name in head if re.fullmatch(_VOLUMES, name.lower())]
    return columns_named(head, ["flow"]) or found


def read_volumes(column: pd.Series) -> Floats:
    """Read numbers of trips, NaN where they are missing."""
    amounts = to_numbers(column, "." if column.attrs.get("delimiter") == "," else None)
    if (bad := (amounts < 0) | np.isinf(amounts)).any():
        raise InputError(
            f"{describe_cell(column, bad.argmax())}. If that marks missing data, set those to 0."
        )
    return amounts


def _lists_single_trips(head: pd.DataFrame) -> bool:
    """Say whether a table shows that each row is one trip: by a person, an id or two times."""
    if columns_named(head, (*USER_NAMES, *VEHICLE_NAMES, *_TRIP_IDS)):
        return True
    names = " ".join(map(plain_name, head))
    has_times = any(
        re.search("time|^at$|^date$|^$", pair.stem) and _are_moments(head[pair.origin])
        for pair in end_pairs(head)
    )
    return has_times or "pickup" in names


def _are_moments(column: pd.Series) -> bool:
    """Tell the times of single trips from those of slices, which are whole hours or days."""
    text = as_text(column.head(1000))
    is_moment = pc.match_substring_regex(text, r"\d:(\d[1-9]|[1-5]0)|^\d{9,}")
    return bool(pc.any(is_moment).as_py())


def _holds_numbers(column: pd.Series) -> bool:
    if column.dtype.kind in "iufbmM":
        return column.dtype.kind in "iuf"
    text = as_text(column.head(1000))
    cells = text.filter(pc.invert(is_missing(text)))
    is_number = pc.match_substring_regex(cells, r"^\d+([.,' ]\d{3})*([.,]\d+)?$").to_numpy()
    return len(cells) > 0 and bool(is_number.mean() > 0.5)


def _may_be_volume(name: str, head: pd.DataFrame) -> bool:
    """Say whether a column holds numbers, and its name does not show them to be something else."""
    # pandas and R leave the rows' numbers in a first column with no name.
    is_index = name == "0" and head.attrs.get("has_header", True)
    return not (is_index or re.search(_NO_VOLUMES, plain_name(name))) and _holds_numbers(head[name])
