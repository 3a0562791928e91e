"""Convert the rows of a table with one place in each."""

import numpy as np
import pyarrow as pa

from geomob.io.columns.clocks import find_stay_clocks
from geomob.io.columns.keys import key_ids
from geomob.io.columns.people import IdReader, find_user, is_blank
from geomob.io.columns.places import find_place, or_own_points
from geomob.io.columns.residents import ResidentColumns
from geomob.io.columns.spans import find_stay, find_trip_to_visit
from geomob.io.records.reader import Columns, Faults, Reader
from geomob.io.sources.opening import Source
from geomob.io.table import Table
from geomob.records.table import NO_TIME


class VisitReader(Reader):
    """Reads a table with one place in each row."""

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        head, options = source.head, source.options
        self._user = find_user(head, options["user"])
        self._arrival, self._departure = find_stay_clocks(source)
        self._place = find_place(source)
        self.has_ids = bool(self._place.ids)
        self._ids = {name: IdReader(head, name) for name in (self._user, *self._place.ids) if name}
        self._stay, self._travel = find_stay(head), find_trip_to_visit(head)
        if options["departure"] is not None:
            self._stay = None
        elif self._stay:
            self._departure = None
        self._residents = ResidentColumns(head)
        roles = {
            "user": self._user and f"'{self._user}'",
            "time": self._arrival,
            "departure": self._departure,
            "duration": self._stay,
            "location": " and ".join(f"'{name}'" for name in self._place.ids),
        } | self._residents.roles()
        named = ", ".join(f"{role} from {name}" for role, name in roles.items() if name)
        self.ledger.quote(f"Took {named}, and coordinates from {self._place.points.description}.")

    def convert(self, chunk: Table, faults: Faults) -> Columns:
        """Return user, time, lon, lat, and any location, durations and columns of residents."""
        user = pa.array(np.zeros(len(chunk), np.int64))
        if self._user:
            user = self._ids[self._user](chunk, self._user)
        lon, lat, impossible = self.screen(*self._place.points.read(chunk))
        time = self._arrival(chunk, self.ledger).in_order_of(user)
        faults.add("with no user", is_blank(user))
        faults.add("with no usable time", time == NO_TIME)
        faults.add_points(self._place.points, np.isnan(lon), impossible)
        columns: Columns = {"user": user, "time": time, "lon": lon, "lat": lat}
        if self._departure:
            left = self._departure.after(time, chunk)
            faults.add("that end before they begin", (left != NO_TIME) & (left < time))
            columns["duration"] = np.where(left == NO_TIME, NO_TIME, left - time)
        for name, span in (("duration", self._stay), ("trip_duration", self._travel)):
            if span:
                columns[name] = span(chunk)
        if key := self._place.ids:
            ids = key_ids(chunk, key) if len(key) > 1 else self._ids[key[0]](chunk, key[0])
            columns["location"], unnamed = or_own_points(ids, lon, lat)
            self.ledger.count(
                "Took the point of {rows} with no location id as a location of its own.",
                np.count_nonzero(unnamed & faults.keep),
            )
        return columns | self._residents(chunk, self.ledger)
