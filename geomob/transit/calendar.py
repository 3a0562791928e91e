"""The days on which a feed's services run. A day is a number, counted from 1970."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.ndimage import maximum_filter1d

from geomob.compiled import Flags, Floats, Ints
from geomob.errors import InputError
from geomob.transit.tables import FeedFiles

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_ADDED = 1


def weekday_of(day: Ints | int) -> Ints:
    """Count from Monday. 1970 began on a Thursday."""
    return np.add(day, 3) % 7


def date_of(day: int) -> str:
    """Write a day as 2024-01-31."""
    return str(np.datetime64(int(day), "D"))


class Calendar:
    """``trips`` has the number of trips of each of the ``services``."""

    def __init__(self, files: FeedFiles, services: pd.Index, trips: Ints) -> None:
        self.name, self._trips = files.name, trips
        columns = [name.lower() for name in WEEKDAYS]
        weekly = files.table("calendar", f"service_id start_date end_date {' '.join(columns)}")
        service = weekly.rows_in("service_id", services)
        is_used = service >= 0
        self._service = service[is_used]
        self._start, self._end = (weekly.days(own)[is_used] for own in ("start_date", "end_date"))
        self._week = np.array([weekly.numbers(own)[is_used] == 1 for own in columns])

        dated = files.table("calendar_dates", "service_id date exception_type")
        exceptions = pd.DataFrame(
            {
                "service": dated.rows_in("service_id", services),
                "day": dated.days("date"),
                "runs": dated.numbers("exception_type") == _ADDED,
            }
        )
        self._exceptions = exceptions[exceptions["service"] >= 0].drop_duplicates(
            ["service", "day"], keep="last"
        )
        self.days, self.trips_by_day = self._counted()
        if not len(self.days):
            raise InputError(
                f"{self.name} runs on no day: neither calendar.txt nor calendar_dates.txt gives a "
                "date to the service_id of any trip."
            )

    def running(self, day: int) -> Flags:
        """Mark the services of a day."""
        runs = np.zeros(len(self._trips), bool)
        is_due = (self._start <= day) & (day <= self._end) & self._week[weekday_of(day)]
        runs[self._service[is_due]] = True
        own = self._exceptions[self._exceptions["day"] == day]
        runs[own["service"]] = own["runs"]
        return runs

    def _counted(self) -> tuple[Ints, Floats]:
        """Return the days on which anything runs, and the trips of each."""
        named = np.concatenate([self._start, self._end, self._exceptions["day"]])
        days = np.arange(named.min(), named.max() + 1) if len(named) else named
        if not len(days):
            return days, np.zeros(0)
        trips = np.zeros(len(days))
        for weekday, runs in enumerate(self._week & (self._start <= self._end)):
            steps, amounts = np.zeros(len(days) + 1), self._trips[self._service[runs]]
            np.add.at(steps, self._start[runs] - days[0], amounts)
            np.subtract.at(steps, self._end[runs] + 1 - days[0], amounts)
            trips += steps[:-1].cumsum() * (weekday_of(days) == weekday)
        # An exception takes the place of whatever the weekly rows said of its service.
        rows = pd.DataFrame({"service": self._service, "row": np.arange(len(self._service))})
        service, day, row = self._exceptions.merge(rows)[["service", "day", "row"]].to_numpy().T
        was_due = (self._start[row] <= day) & (day <= self._end[row])
        was_due &= self._week[weekday_of(day), row]
        np.subtract.at(trips, day - days[0], self._trips[service] * was_due)
        service, day, runs = self._exceptions.to_numpy(np.int64).T
        np.add.at(trips, day - days[0], self._trips[service] * runs)
        return days[trips > 0], trips[trips > 0]

    def __str__(self) -> str:
        weekdays = [f"{WEEKDAYS[own]}s" for own in np.unique(weekday_of(self.days))]
        which = "" if len(weekdays) == 7 else f", on {', '.join(weekdays)}"
        return f"{self.name} runs from {date_of(self.days[0])} to {date_of(self.days[-1])}{which}"

    def typical_days(self) -> list[int | None]:
        """For each day of the week, find a date with its median service, unless that is none."""
        days = np.arange(self.days[0], self.days[-1] + 1)
        trips = np.zeros(len(days))
        trips[self.days - days[0]] = self.trips_by_day
        # A few services often run on for years after the rest of the timetable has ended.
        is_in_season = maximum_filter1d(trips, 7) >= trips.max() / 2
        typical: list[int | None] = []
        for weekday in range(7):
            own = np.flatnonzero(is_in_season & (weekday_of(days) == weekday))
            median = np.sort(trips[own])[len(own) // 2] if len(own) else 0
            typical.append(int(days[own[trips[own] == median][0]]) if median else None)
        return typical


def busy_day(calendars: Sequence[Calendar]) -> int:
    """Find the first of the busiest days on which every feed runs: a weekday, if there is one."""
    shares = [pd.Series(own.trips_by_day / own.trips_by_day.max(), own.days) for own in calendars]
    busy = pd.concat(shares, axis=1, join="inner").sum(axis=1).sort_index()
    if busy.empty:
        raise InputError(
            f"The feeds share no day: {'; '.join(map(str, calendars))}. Give feeds of one period."
        )
    on_weekdays = busy[weekday_of(busy.index.to_numpy()) < 5]
    return int((busy if on_weekdays.empty else on_weekdays).idxmax())
