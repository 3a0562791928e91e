"""Convert the rows of a table of trips."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from geomob.compiled import Ints
from geomob.io.columns.clocks import find_trip_clocks
from geomob.io.columns.ends import Ends
from geomob.io.columns.people import IdReader, is_blank
from geomob.io.columns.places import or_own_points
from geomob.io.columns.spans import find_trip_length
from geomob.io.columns.volumes import TOTALS, category_columns, read_volumes
from geomob.io.options import Reading
from geomob.io.records.flow_checks import FlowChecks
from geomob.io.records.picking import Repeats, picks_all
from geomob.io.records.reader import Columns, Faults, Reader
from geomob.io.sources.opening import Source
from geomob.io.table import Table
from geomob.io.text.values import as_text
from geomob.records.table import MICROSECONDS_PER_DAY, NO_TIME
from geomob.records.trips.table import ENDS


class TripReader(Reader):
    """Reads a table with two places in each row. No row needs a person or a time."""

    _needs_both_ends = True

    def __init__(
        self,
        source: Source,
        options: Reading,
        ends: Ends,
        user: str | None,
        flow: str | None,
        where: str | None = None,
    ) -> None:
        super().__init__(source)
        head = source.head
        self._ends, self._user, self._flow = ends, user, flow
        categories = category_columns(head, ends, flow) if flow and not user else []
        self._repeats = Repeats([] if picks_all(where) else categories, where)
        self._checks = FlowChecks(flow, ends.ids or (), where) if flow else None
        self.has_ids = ends.ids is not None
        self._end_ids = IdReader(head, *ends.ids or ())
        self._user_ids = IdReader(head, *filter(None, [user]))
        self._departure, self._arrival = find_trip_clocks(source, options)
        self._length = find_trip_length(head) if self._departure and not self._arrival else None
        roles = {
            "user": user and f"'{user}'",
            "departure": self._departure,
            "arrival": self._arrival or self._length,
            "number of trips": flow and f"'{flow}'",
        }
        named = "".join(f", {role} from {name}" for role, name in roles.items() if name)
        self.ledger.quote(f"Took {ends}{named}.", "Took each row as a trip.")

    def __iter__(self) -> Iterator[pa.Table]:
        yield from super().__iter__()
        self._repeats.check()
        if self._checks:
            self._checks.check(self.source.chunks)

    def convert(self, chunk: Table, faults: Faults) -> Columns:
        """Return the ends, and any user, departure, arrival and flow."""
        columns: Columns = {}
        if self._user:
            user = self._user_ids(chunk, self._user)
            columns["user"] = pc.if_else(is_blank(user), None, user)
        columns |= self._times(chunk)
        for side in range(len(ENDS)):
            columns |= self._end(chunk, side, faults)
        if self._flow and self._checks:
            columns["flow"] = flow = read_volumes(chunk, self._flow)
            faults.add("with no flow", np.isnan(flow))
            for name in self._ends.ids or ():
                is_total = pc.match_substring_regex(as_text(chunk[name]), TOTALS)
                faults.add("of totals", is_total.to_numpy())
            self._checks.add(chunk, flow, faults.keep)
            pair = (
                ENDS if self.has_ids else [f"{e}_{axis}" for e in ENDS for axis in ("lon", "lat")]
            )
            self._repeats.add(chunk, {name: columns[name] for name in pair}, faults.keep)
        return columns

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
        if self._ends.ids:
            columns[end] = ids = self._end_ids(chunk, self._ends.ids[side])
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
