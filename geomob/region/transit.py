"""The timetables of public transport.

For each day of the week, the daily model takes a date with the median number of trips, which the
run's record lists as ``transit_days``. Each address belongs to the nearest of at most 1,500 hubs,
if one is within 30 minutes' walk, and the best journeys between hubs are found at ten times of day.
With roads, the walk between an address and a stop is estimated from the walks between each and the
hub.
"""

import hashlib
import os
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any
from zoneinfo import ZoneInfo

import geopandas as gpd
import numpy as np
from scipy.spatial import KDTree

from geomob.compiled import Flags, Floats, Ints
from geomob.errors import InputError, log
from geomob.files import existing_file
from geomob.geo.index import NOWHERE
from geomob.geo.sphere import squared_chords, unit_vectors
from geomob.modes import DETOUR
from geomob.records.calendar import zone_clocks
from geomob.region.input import Input
from geomob.resources import stage
from geomob.territory.territory import Territory, territory_of
from geomob.transit.calendar import WEEKDAYS, date_of
from geomob.transit.departure import clock_of
from geomob.transit.feed import Feed
from geomob.transit.rides import Rides
from geomob.transit.tables import FeedFiles
from geomob.transit.timetable import Lines
from geomob.transit.week import Week

STRAIGHT_WALKS = f"With no `roads`, walks are taken as {DETOUR} times the straight line."

_NEAR_KM = 5
_SHORT_DAY_SECONDS = 8 * 3600


def week_with(
    drawn: Sequence[Feed], transit: "Transit | None", territory: Territory
) -> tuple[Week, Ints]:
    """Return the journeys that use some new lines, and which of those each stop is on, or -1."""
    lines = Lines(transit.feeds if transit else (), drawn)
    line = np.arange(-1, len(drawn)).repeat([lines.first_drawn, *(len(own.lon) for own in drawn)])
    is_near = np.concatenate([_near(feed, territory) for feed in lines.feeds])
    clock = transit.clock if transit else ZoneInfo(zone_clocks(territory, None)[0][0])
    return Week(lines, clock, is_near), line


class Transit(Input):
    """It is given as the path of a GTFS feed, or as several. They are read and checked at once."""

    def __init__(self, name: str, given: Any, territory: Territory) -> None:
        self.feeds = _feeds(given)
        super().__init__(name, self.feeds, territory)
        self._is_near = np.concatenate([_near(feed, territory) for feed in self.feeds])

    @classmethod
    def read(cls, file: Any, zones: gpd.GeoDataFrame, **reading: Any) -> list[Feed]:
        """Read a command's feeds, and check them before it goes on to its roads."""
        return cls("transit", file, territory_of(zones)).feeds

    @cached_property
    def lines(self) -> Lines:
        """The feeds together."""
        return Lines(self.feeds)

    @cached_property
    def clock(self) -> ZoneInfo:
        """The time zone of departures."""
        return clock_of(self.feeds, zone_clocks(self.territory, None)[0][0])

    @cached_property
    def _typical_days(self) -> str:
        return "; ".join(
            f"{feed.name}: "
            + ", ".join(
                f"{name[:3]} {'none' if day is None else date_of(day)}"
                for name, day in zip(WEEKDAYS, feed.calendar.typical_days(), strict=True)
            )
            for feed in self.feeds
        )

    @cached_property
    def _week(self) -> Week:
        log.info(f"Each day of the week has a typical day's service. {self._typical_days}.")
        return Week(self.lines, self.clock, self._is_near)

    def rides(
        self, vectors: Floats, weekdays: Iterable[int], roads: Any, workers: int | None = None
    ) -> Rides:
        """Prepare trips between some addresses. ``roads`` is the region's input, or None."""
        if roads is None and "_week" not in vars(self):
            log.info(STRAIGHT_WALKS)
        return self._week.rides(vectors, weekdays, roads, workers)

    @cached_property
    def record(self) -> dict[str, object]:
        """The feeds' names, a hash of their timetables, and the dates that stand for the week."""
        sha256 = hashlib.sha256("".join(feed.sha256 for feed in self.feeds).encode()).hexdigest()
        names = ", ".join(feed.name for feed in self.feeds)
        record = {"transit": names, "transit_sha256": sha256, "transit_days": self._typical_days}
        short = "; ".join(filter(None, map(_short_day, self.feeds)))
        return {**record, "transit_hours": short} if short else {**record}


def _short_day(feed: Feed) -> str:
    """Give a feed's hours if they are only part of a weekday, as those of a cut one are."""
    days = [day for day in feed.calendar.typical_days()[:5] if day is not None]
    starts = feed.run_start[feed.runs_on(days[0])] if days else ()
    if not len(starts) or np.ptp(starts) >= _SHORT_DAY_SECONDS:
        return ""
    first, last = (f"{own // 3600:02}:{own // 60 % 60:02}" for own in (min(starts), max(starts)))
    return f"{feed.name} has departures only from {first} to {last}"


@stage("Reading the timetables")
def _feeds(given: Any) -> list[Feed]:
    paths = list(given) if isinstance(given, list | tuple) else [given]
    if not paths or not all(isinstance(path, str | os.PathLike) for path in paths):
        raise InputError("`transit` must be the path of a GTFS zip or folder, or a list of them.")
    if all(isinstance(path, Feed) for path in paths):
        return paths
    # Every feed's size is checked before any is read.
    files = [FeedFiles(path) for path in dict.fromkeys(existing_file(p).absolute() for p in paths)]
    return [Feed(own) for own in files]


def are_near(lon: Floats, lat: Floats, zones: Territory) -> Flags:
    """Mark the stops that are in a zone, or near one's middle."""
    chords, _ = KDTree(unit_vectors(*zones.anchors)).query(unit_vectors(lon, lat))
    is_near = chords**2 <= squared_chords(_NEAR_KM)
    return is_near if zones.is_points else is_near | (zones.index.find(lon, lat) != NOWHERE)


def _near(feed: Feed, zones: Territory) -> Flags:
    if not (is_near := are_near(feed.lon, feed.lat, zones)).any():
        raise InputError(
            f"{feed.name} has no stop in or near the zones. Its stops lie at "
            f"{_extent(feed.lon, feed.lat)}, and the zones at {_extent(*zones.anchors)}. Give "
            "this place's feed as `transit`, or check the zones' CRS."
        )
    return is_near


def _extent(lon: Floats, lat: Floats) -> str:
    return (
        f"longitudes {lon.min():.2f} to {lon.max():.2f} and latitudes {lat.min():.2f} to "
        f"{lat.max():.2f}"
    )
