"""Convert people's trips to the visits that they lead to."""

from typing import NoReturn

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from geomob.errors import InputError, listing
from geomob.io.columns.ends import Ends
from geomob.io.columns.people import find_user, is_blank, people_columns
from geomob.io.columns.positions import BLANK
from geomob.io.columns.volumes import read_volumes, volume_columns
from geomob.io.options import Reading
from geomob.io.records.reader import Columns, Faults
from geomob.io.records.trip_reader import TripReader
from geomob.io.sources.opening import Source
from geomob.io.table import Table
from geomob.records.locating import point_ids
from geomob.records.table import NO_TIME
from geomob.records.trips.table import ENDS


class TravelReader(TripReader):
    """Reads trips to make visits of them, so each needs a person, a time and one end."""

    _needs_both_ends = False

    def __init__(self, source: Source, options: Reading, ends: Ends) -> None:
        head = source.head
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
        super().__init__(source, options, ends, find_user(head, options["user"]), flow=None)
        if not (self._departure or self._arrival):
            raise InputError(f"No column looks like the `time`. Name one of {listing(head)}.")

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
        }


def refuse_flows() -> NoReturn:
    """Send a table with no people in it to where it can be used."""
    raise InputError(
        "These are trips or flows between places, with no people in them. geomob flows "
        "(read_trips in Python) counts and maps them. If a column holds people, name it as the "
        "`user`."
    )
