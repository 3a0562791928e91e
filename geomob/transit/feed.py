"""One GTFS feed, read and checked."""

from collections import Counter
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from geomob.compiled import Flags, Ints
from geomob.errors import InputError, TooLargeError, counted, log
from geomob.transit.calendar import Calendar
from geomob.transit.calls import DAY, NEEDED, OPTIONAL, read_calls
from geomob.transit.tables import SMALLER, FeedFiles, Table
from geomob.transit.transfers import with_rules

MOST_CALLS = 30_000_000

_EMPTY_SEA_DEGREES = 4


class Feed:
    """Its stops are those that trips call at. A *run* is a trip, or one repeat of it."""

    def __init__(self, files: FeedFiles) -> None:
        self.name, self.sha256, self.clock = files.name, files.sha256(), _clock(files)
        self._path = files.path
        stops, trips = _stops(files), _trips(files)
        table = _filled(files.table("stop_times", NEEDED, OPTIONAL))
        _require_few_calls(len(table), self.name)
        faults: Counter[str] = Counter()
        calls = read_calls(table, trips.index, stops, faults)
        found = "; ".join(f"{counted(n, 'stop time')} {why}" for why, n in faults.items() if n)
        if not calls.boards.any():
            raise InputError(f"{self.name} has no trip to ride between two stops. {found}".strip())
        if found:
            log.warning(f"In {self.name}: {found}.")
        self.calls, rows, self.rules = with_rules(files, calls, stops, trips)
        self.lon, self.lat = stops["lon"].to_numpy()[rows], stops["lat"].to_numpy()[rows]

        self.first_call = np.searchsorted(self.calls.trip, np.arange(len(trips) + 1))
        self.run_trip, self.run_start = self._runs(files, trips.index)
        first, last = self.first_call[self.run_trip], self.first_call[self.run_trip + 1] - 1
        self.run_end = self.run_start + self.calls.arrive[last] - self.calls.depart[first]
        service, services = pd.factorize(trips["service"].to_numpy()[self.run_trip])
        self._run_service = service
        self.calendar = Calendar(files, pd.Index(services, dtype=object), np.bincount(service))

    def __fspath__(self) -> str:
        # So a feed that has been read still names the file that no output may replace.
        return str(self._path)

    def runs_on(self, day: int) -> Flags:
        """Mark the runs of a day of service."""
        return self.calendar.running(day)[self._run_service]

    @property
    def days_spanned(self) -> int:
        """For how many days after its own a day's service may go on."""
        return int(self.run_end.max()) // DAY + 1

    def _runs(self, files: FeedFiles, trips: pd.Index) -> tuple[Ints, Ints]:
        """Return each run's trip, and when it leaves its first stop."""
        table = files.table(
            "frequencies", "trip_id start_time end_time headway_secs", "exact_times"
        )
        lengths, trip = np.diff(self.first_call), table.rows_in("trip_id", trips)
        is_used = (trip >= 0) & (lengths[trip] > 0)
        trip, headway = trip[is_used], table.numbers("headway_secs")[is_used]
        start, end = table.seconds("start_time")[is_used], table.seconds("end_time")[is_used]
        end = np.where(end < start - DAY / 2, end + DAY, end)
        if len(wrong := trip[~((headway > 0) & (end >= start))]):
            raise InputError(
                f"{table.name} needs a headway_secs above 0, and an end_time after the start_time, "
                f"for the trip '{trips[wrong[0]]}'. Correct that row."
            )
        repeats = np.ceil((end - start) / headway)
        once = np.setdiff1d(np.flatnonzero(lengths), trip)
        _require_few_calls(lengths[once].sum() + repeats @ lengths[trip], self.name)
        if (table.numbers("exact_times")[is_used] != 1).any():
            log.info(
                f"{self.name} gives some trips only a frequency. They are taken to run at whole "
                "headways from its start."
            )
        row, turn = each_of(repeats.astype(np.int64))
        starts = np.r_[self.calls.depart[self.first_call[once]], start[row] + turn * headway[row]]
        if not len(starts):
            raise InputError(f"{table.name} gives no trip any time in which to run.")
        return np.r_[once, trip[row]], starts.astype(np.int64)


def each_of(counts: Ints) -> tuple[Ints, Ints]:
    """Repeat each row so many times. Return the rows, and which repeat each is, from 0."""
    rows = np.arange(len(counts)).repeat(counts)
    return rows, np.arange(len(rows)) - (counts.cumsum() - counts)[rows]


def _require_few_calls(count: float, name: str) -> None:
    if count > MOST_CALLS:
        raise TooLargeError(
            f"A feed may have {MOST_CALLS:,} stop times, counting each repeat by frequency, and "
            f"{name} has {count:,.0f}. {SMALLER}"
        )


def _filled(table: Table) -> Table:
    if not len(table):
        raise InputError(f"{table.name} is missing or empty, and a GTFS feed needs it.")
    return table


def _clock(files: FeedFiles) -> ZoneInfo | None:
    """Return the agency's time zone, in which all the feed's times are."""
    table = files.table("agency", "", "agency_timezone")
    name = next(filter(None, table.text("agency_timezone")), None)
    try:
        return ZoneInfo(name) if name else None
    except (KeyError, ValueError, OSError):
        log.warning(
            f"{table.name} names no known time zone, but '{name}'. Its times count as local."
        )
        return None


def _by_id(table: Table, column: str, **values: object) -> pd.DataFrame:
    """Keep a row that is repeated once, but refuse an id that has two meanings."""
    rows = pd.DataFrame({column: table.text(column), **values}).drop_duplicates()
    ids = pd.Index(rows.pop(column), dtype=object)
    if ids.has_duplicates:
        raise InputError(
            f"{table.name} has different rows for the {column} '{ids[ids.duplicated()][0]}'. Keep "
            "one. If feeds were joined, give each as a `transit` of its own."
        )
    return rows.set_axis(ids)


def _trips(files: FeedFiles) -> pd.DataFrame:
    table = _filled(files.table("trips", "trip_id service_id", "route_id"))
    return _by_id(table, "trip_id", service=table.text("service_id"), route=table.text("route_id"))


def _stops(files: FeedFiles) -> pd.DataFrame:
    table = files.table("stops", "stop_id stop_lon stop_lat", "location_type parent_station")
    lon, lat = _filled(table).numbers("stop_lon"), table.numbers("stop_lat")
    if (is_wrong := (np.abs(lon) > 180) | (np.abs(lat) > 90)).any():
        raise InputError(
            f"{table.name} puts a stop at stop_lon {lon[is_wrong][0]:g} and stop_lat "
            f"{lat[is_wrong][0]:g}, which are no degrees. Correct that row."
        )
    # Agencies put a stop with no position at 0, 0, where all such stops would be one interchange.
    off = np.hypot(lon, lat)
    if not ((off > 0) & (off < _EMPTY_SEA_DEGREES)).any():
        lat = np.where(off == 0, np.nan, lat)
    stops = _by_id(
        table,
        "stop_id",
        lon=np.where(np.isnan(lat), np.nan, lon),
        lat=lat,
        is_stop=~(table.numbers("location_type") > 0),
        parent=table.text("parent_station"),
    )
    return stops.assign(parent=stops.index.get_indexer(pd.Index(stops["parent"], dtype=object)))
