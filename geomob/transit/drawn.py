"""A line that was drawn as a row of stops, in the form of a feed."""

import hashlib

import numpy as np
import pandas as pd

from geomob.compiled import Flags, Floats
from geomob.geo.sphere import haversine_km
from geomob.transit.calendar import Calendar, weekday_of
from geomob.transit.calls import DAY, Calls
from geomob.transit.feed import Feed

_DAYS = np.arange(-25_000, 85_000)  # the years 1901 to 2202


class _EveryDay(Calendar):
    def __init__(self, name: str) -> None:
        self.name, self.days, self.trips_by_day = name, _DAYS, np.ones(len(_DAYS))

    def typical_days(self) -> list[int | None]:
        return np.argsort(weekday_of(np.arange(7))).tolist()


class DrawnLine(Feed):
    """It leaves both ends at whole headways from each midnight, and goes straight between stops."""

    def __init__(self, lon: Floats, lat: Floats, every_minutes: float, kmh: float) -> None:
        self.name, self.clock, self.lon, self.lat = "The new line", None, lon, lat
        self.sha256 = hashlib.sha256(np.r_[lon, lat, every_minutes, kmh].tobytes()).hexdigest()
        km = np.append(0, haversine_km(lon[:-1], lat[:-1], lon[1:], lat[1:]).cumsum())
        stops, along = np.arange(len(km), dtype=np.int32), np.append(km, km[-1] - km[::-1])
        seconds = np.rint(3600 * along / kmh).astype(np.int32)
        is_served = np.ones(len(along), np.bool_)
        self.calls = Calls(
            np.arange(2, dtype=np.int32).repeat(len(km)), np.append(stops, stops[::-1]),
            seconds, seconds, is_served, is_served, along,
        )  # fmt: skip
        self.first_call = len(km) * np.arange(3)
        self.rules = pd.DataFrame(np.empty((0, 3), np.int64), columns=["from", "to", "seconds"])
        starts = np.rint(np.arange(0, DAY, 60 * every_minutes)).astype(np.int64)
        self.run_trip, self.run_start = np.arange(2).repeat(len(starts)), np.tile(starts, 2)
        self.run_end, self.calendar = self.run_start + seconds[-1], _EveryDay(self.name)

    def __str__(self) -> str:
        km, minutes = self.calls.along.max(), self.calls.arrive.max() / 60
        return f"{len(self.lon)} stops over {km:,.1f} km, in {minutes:,.0f} minutes from end to end"

    def runs_on(self, day: int) -> Flags:
        """Mark every run."""
        return np.ones(len(self.run_trip), np.bool_)
