"""Convert the rows of a table with one place in each."""

import numpy as np
import pyarrow as pa

from geomob.io.columns.carried import Carried
from geomob.io.columns.clocks import find_stay_clocks
from geomob.io.columns.keys import key_ids
from geomob.io.columns.people import find_user, is_blank, read_ids, with_nulls
from geomob.io.columns.places import find_place, or_own_points
from geomob.io.columns.spans import find_stay, find_trip_to_visit
from geomob.io.records.reader import Columns, Faults, Reader
from geomob.io.sources.opening import Source
from geomob.io.table import Table
from geomob.records.table import NO_TIME
from geomob.records.trips.from_visits import CARRIED


class VisitReader(Reader):
    """Reads a table with one place in each row."""

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        head, options = source.head, source.options
        self._user = find_user(head, options["user"])
        self._arrival, self._departure = find_stay_clocks(source)
        self._points, self._key = find_place(source)
        self.has_ids = bool(self._key)
        self._stay, self._travel = find_stay(head), find_trip_to_visit(head)
        if options["departure"] is not None:
            self._stay = None
        elif self._stay:
            self._departure = None
        self._carried = Carried(head, CARRIED, self.ledger)
        self._zone = head.first("zone") if "activity" in self._carried.columns else None
        roles = {
            "user": self._user and f"'{self._user}'",
            "time": self._arrival,
            "departure": self._departure,
            "duration": self._stay,
            "location": " and ".join(f"'{name}'" for name in self._key),
            "zone": self._zone and f"'{self._zone}'",
        } | {role: f"'{name}'" for role, name in self._carried.columns.items()}
        named = ", ".join(f"{role} from {name}" for role, name in roles.items() if name)
        self.ledger.quote(f"Took {named}, and coordinates from {self._points.description}.")

    def convert(self, chunk: Table, faults: Faults) -> Columns:
        """Return user, time, lon, lat, and any location, durations and ``CARRIED`` columns."""
        head, user = self.source.head, pa.array(np.zeros(len(chunk), np.int64))
        if self._user:
            user = read_ids(head, chunk, self._user)
        lon, lat, impossible = self.screen(*self._points.read(chunk))
        time = self._arrival(chunk, self.ledger).in_order_of(user)
        faults.add("with no user", is_blank(user))
        faults.add("with no usable time", time == NO_TIME)
        faults.add_points(self._points, np.isnan(lon), impossible)
        columns: Columns = {"user": user, "time": time, "lon": lon, "lat": lat}
        if self._departure:
            left = self._departure.after(time, chunk)
            faults.add("that end before they begin", (left != NO_TIME) & (left < time))
            columns["duration"] = np.where(left == NO_TIME, NO_TIME, left - time)
        for name, span in (("duration", self._stay), ("trip_duration", self._travel)):
            if span:
                columns[name] = span(chunk)
        if key := self._key:
            ids = key_ids(chunk, key) if len(key) > 1 else read_ids(head, chunk, key[0])
            columns["location"], unnamed = or_own_points(ids, lon, lat)
            self.ledger.count(
                "Took the point of {rows} with no location id as a location of its own.",
                np.count_nonzero(unnamed & faults.keep),
            )
        if self._zone:
            columns["zone"] = with_nulls(read_ids(head, chunk, self._zone))
        return columns | self._carried(chunk)
