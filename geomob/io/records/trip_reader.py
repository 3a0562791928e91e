"""Convert the rows of a table of trips, as they are or to the visits that they lead to."""

from collections.abc import Iterable, Iterator
from typing import NoReturn

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from geomob.compiled import Ints
from geomob.errors import InputError, listing
from geomob.io.columns.carried import Carried
from geomob.io.columns.clocks import find_trip_clocks
from geomob.io.columns.ends import Ends
from geomob.io.columns.people import find_user, is_blank, people_columns, read_ids, with_nulls
from geomob.io.columns.places import or_own_points
from geomob.io.columns.positions import BLANK
from geomob.io.columns.spans import find_trip_length
from geomob.io.columns.volumes import read_volumes, volume_columns
from geomob.io.records.flow_checks import FlowColumn
from geomob.io.records.reader import Columns, Faults, Reader
from geomob.io.sources.opening import Source
from geomob.io.table import Table
from geomob.notices import NOT_PEOPLE
from geomob.records.column_names import VEHICLE_NAMES
from geomob.records.locating import point_ids
from geomob.records.table import MICROSECONDS_PER_DAY, NO_TIME, TRIP_COLUMNS
from geomob.records.trips.from_visits import CARRIED
from geomob.records.trips.table import ENDS


class TripReader(Reader):
    """Reads a table with two places in each row. No row needs a person or a time."""

    _needs_both_ends = True

    def __init__(self, source: Source, ends: Ends, user: str | None, flow: str | None) -> None:
        super().__init__(source)
        head = source.head
        self._ends, self._user = ends, user
        if source.options["user"] is None and user in head.named(VEHICLE_NAMES):
            source.marks[NOT_PEOPLE] = True
        self._flows = FlowColumn(source, ends, flow, has_people=bool(user)) if flow else None
        self.has_ids = ends.ids is not None
        self._departure, self._arrival = find_trip_clocks(source)
        self._length = find_trip_length(head) if self._departure and not self._arrival else None
        self._carried = Carried(head, self._carried_roles(), self.ledger)
        roles = {
            "user": user and f"'{user}'",
            "departure": self._departure,
            "arrival": self._arrival or self._length,
            "number of trips": flow and f"'{flow}'",
        } | {role: f"'{name}'" for role, name in self._carried.columns.items()}
        named = "".join(f", {role} from {name}" for role, name in roles.items() if name)
        self.ledger.quote(f"Took {ends}{named}.", "Took each row as a trip.")

    def _carried_roles(self) -> Iterable[str]:
        return TRIP_COLUMNS

    def __iter__(self) -> Iterator[pa.Table]:
        yield from super().__iter__()
        if self._flows:
            self._flows.check()

    def convert(self, chunk: Table, faults: Faults) -> Columns:
        """Return the ends, and any user, departure, arrival, flow, mode and length by route."""
        columns: Columns = {}
        if self._user:
            columns["user"] = with_nulls(read_ids(self.source.head, chunk, self._user))
        columns |= self._times(chunk)
        ends = self._end(chunk, 0, faults) | self._end(chunk, 1, faults)
        flow = {"flow": self._flows.read(chunk, ends, faults)} if self._flows else {}
        return columns | ends | flow | self._carried(chunk)

    def _times(self, chunk: Table) -> dict[str, Ints]:
        if self._departure is None:
            return {"arrival": self._arrival(chunk, self.ledger).earliest} if self._arrival else {}
        times = {"departure": (left := self._departure(chunk, self.ledger).earliest)}
        if self._arrival:
            arrived = self._arrival.after(left, chunk)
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
            length = self._length(chunk)
            times["arrival"] = np.where(np.minimum(left, length) == NO_TIME, NO_TIME, left + length)
        return times

    def _end(self, chunk: Table, side: int, faults: Faults) -> Columns:
        end, columns = ENDS[side], Columns()
        if names := self._ends.ids:
            columns[end] = ids = read_ids(self.source.head, chunk, names[side], names)
        if self._ends.points is None:
            faults.add(f"with no {end}", is_blank(ids))
            return columns
        where = self._ends.points[side]
        lon, lat, impossible = self.screen(*where.read(chunk))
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

    def __init__(self, source: Source, ends: Ends) -> None:
        head, options = source.head, source.options
        if options["user"] is None and not people_columns(head):
            refuse_flows()
        for name in volume_columns(head):
            if (read_volumes(head, name) != 1).any():
                raise InputError(
                    f"By its '{name}', a row stands for a number of trips, and not for one "
                    "person's. geomob flows counts such rows, if no option for preparing records "
                    "is given."
                )
        if ends.points is None:
            raise InputError("The trips' ends have no coordinates. Give a table of `locations`.")
        super().__init__(source, ends, find_user(head, options["user"]), flow=None)
        if not (self._departure or self._arrival):
            raise InputError(f"No column looks like the `time`. Name one of {listing(head)}.")

    def _carried_roles(self) -> Iterable[str]:
        head = self.source.head
        if (name := head.first("represents")) and not _is_of_people(head, name, self._user):
            self.ledger.quote(f"Passed over '{name}', as it is not one number for each person.")
            return (role for role in CARRIED if role != "represents")
        return CARRIED

    def convert(self, chunk: Table, faults: Faults) -> Columns:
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
        } | {role: trips[role] for role in self._carried.columns}


def _is_of_people(head: Table, name: str, user: str | None) -> bool:
    """Say whether a column has one weight for each person, and not one for each trip."""
    try:
        weights = pd.Series(read_volumes(head, name))
    except InputError:
        return False
    people = head[user].to_numpy() if user else np.zeros(len(head))
    return not weights.hasnans and bool((weights.groupby(people).nunique() == 1).all())


def refuse_flows() -> NoReturn:
    """Send a table with no people in it to where it can be used."""
    raise InputError(
        "These are trips or flows between places, with no people in them. geomob flows "
        "(read_trips in Python) counts and maps them. If a column holds people, name it as the "
        "`user`."
    )
