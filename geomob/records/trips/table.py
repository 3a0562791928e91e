"""The trips table: each row is one trip, with two ends, a departure and an arrival."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from geomob.compiled import Flags, Floats, Ints
from geomob.errors import InputError
from geomob.geo.index import NOWHERE
from geomob.geo.sphere import haversine_km
from geomob.records.ledger import Ledger
from geomob.records.locating import SAMPLE_ROWS, point_ids
from geomob.records.table import LONGEST_SILENCE, NO_TIME, Tracks, as_spans, as_times
from geomob.records.trips.from_visits import without_trips
from geomob.territory.matching import zones_named
from geomob.territory.territory import Territory, has_own_ids

ENDS = ("origin", "destination")

_SAME_STOP_KM = 0.2


def is_trips(table: object) -> bool:
    """Say whether something is a table of trips, rather than of visits."""
    return (
        isinstance(table, pd.DataFrame)
        and not {"lon", "lng", "geometry"} & set(table.columns)
        and (has_ids(table) or has_points(table))
    )


def has_ids(trips: pd.DataFrame) -> bool:
    """Say whether trips name their ends."""
    return all(end in trips for end in ENDS)


def has_points(trips: pd.DataFrame) -> bool:
    """Say whether trips give the coordinates of their ends."""
    return all(f"{end}_{axis}" in trips for end in ENDS for axis in ("lon", "lat"))


def end_points(trips: pd.DataFrame) -> tuple[Floats, Floats]:
    """Return the longitudes and latitudes of all origins, and then of all destinations."""
    lon, lat = (
        np.concatenate([trips[f"{end}_{axis}"].to_numpy(np.float64) for end in ENDS])
        for axis in ("lon", "lat")
    )
    return lon, lat


def end_ids(trips: pd.DataFrame) -> pd.Series:
    """Return the ids of all origins, and then of all destinations.

    A bare point stands for itself, so its id is only for working. ``EndIds`` has one to show.
    """
    if has_ids(trips):
        return pd.concat([trips[end] for end in ENDS], ignore_index=True)
    return pd.Series(point_ids(*end_points(trips)))


def distinct_end_ids(tables: Iterable[pd.DataFrame]) -> pd.Series:
    """Return each id that stands at an end in any of these tables of trips."""
    return pd.concat(end_ids(trips).drop_duplicates() for trips in tables).drop_duplicates()


@dataclass(frozen=True)
class EndFinder:
    """Finds the zones of trips' ends, in the same way for every table of one source."""

    territory: Territory
    trusts_ids: bool

    @classmethod
    def judging_by(cls, trips: pd.DataFrame, territory: Territory) -> Self:
        """Trust ids beside points only if the points show that they are the zones' ids.

        Bike station 7 has nothing to do with zone 7.
        """
        if not (has_ids(trips) and has_points(trips) and has_own_ids(territory.frame)):
            return cls(territory, not has_points(trips))
        sample = trips.iloc[:: len(trips) // SAMPLE_ROWS + 1]
        found = territory.index.find(*end_points(sample))
        agree = zones_named(territory.frame, end_ids(sample)) == found
        return cls(territory, bool(agree[found != NOWHERE].sum() > 0.8 * (found != NOWHERE).sum()))

    def zones_of_ends(self, trips: pd.DataFrame) -> Ints:
        """Return the row of each origin's zone and of each destination's, or NOWHERE."""
        if not self.trusts_ids:
            return self.territory.index.find(*end_points(trips)).reshape(2, -1)
        rows = zones_named(self.territory.frame, end_ids(trips))
        if has_points(trips) and (unnamed := rows == NOWHERE).any():
            rows[unnamed] = self.territory.index.find(*(a[unnamed] for a in end_points(trips)))
        return rows.reshape(2, -1)


def trip_times(trips: pd.DataFrame) -> pd.Series:
    """Return when each trip arrives, or leaves if that is the table's only time."""
    for name in ("arrival", "time", "departure"):
        if name in trips:
            return trips[name]
    raise InputError("To count by `every`, the trips need a `time`, and they have none.")


def stays_between(arrivals: Tracks, ledger: Ledger) -> pd.DataFrame:
    """Turn people's trips, sorted by arrival, into visits that last until the next departure.

    The frame has each trip's ``departure`` and its origin. An origin is a visit too, unless the
    trip before ended there, and no trip leads to it.
    """
    trips, is_first = arrivals.frame, np.diff(arrivals.person, prepend=-1) != 0
    before = np.where(is_first, NO_TIME, np.roll(arrivals.time, 1))
    departure = np.maximum(trips["departure"].to_numpy(), before)
    ledger.count(
        "Took {rows} that left before the same person's previous trip arrived as leaving then. "
        "If there are many, `user` is not one person or vehicle.",
        np.sum(departure != trips["departure"].to_numpy()),
        is_warning=True,
    )
    lon, lat = trips["origin_lon"].to_numpy(), trips["origin_lat"].to_numpy()
    has_origin = ~np.isnan(lon)
    is_lost = trips["is_lost"].to_numpy()
    is_new = has_origin & (is_first | np.roll(is_lost, 1) | ~_begins_where_last_ended(arrivals))
    ledger.count(
        "Took only one end of {rows}, and no trip, as the other end is not known.",
        np.sum(is_lost | ~has_origin),
        is_warning=True,
    )
    ledger.count(
        "Made a visit of the origin of {rows}, as no earlier trip ended there.", is_new.sum()
    )
    stay = np.roll(departure, -1) - arrivals.time
    # A long silence is left open, for `max_gap_hours` to judge.
    stay = np.where(stay > LONGEST_SILENCE, NO_TIME, stay)
    stay[arrivals.offsets[1:] - 1] = 0
    destinations = trips.assign(
        duration=as_spans(stay),
        trip_duration=as_spans(np.where(has_origin, arrivals.time - departure, NO_TIME)),
    )
    origins = trips[is_new].assign(
        time=as_times(departure[is_new]),
        location=trips["origin"][is_new],
        lon=lon[is_new],
        lat=lat[is_new],
        duration=as_spans(np.zeros(is_new.sum(), np.int64)),
        trip_duration=as_spans(np.full(is_new.sum(), NO_TIME)),
    )
    destinations = without_trips(destinations, ~has_origin)
    origins = without_trips(origins, np.ones(len(origins), np.bool_))
    if "activity" in trips:
        origins["activity"] = _activities_at(origins, destinations[~is_lost])
    rows = np.append(np.flatnonzero(is_new), np.flatnonzero(~is_lost))
    return pd.concat([origins, destinations[~is_lost]]).take(np.argsort(rows, kind="stable"))


def _activities_at(origins: pd.DataFrame, destinations: pd.DataFrame) -> ExtensionArray:
    """A trip tells only what it led to. Take what its person always does at its origin, if any."""
    place = ["user", "location"]
    done = destinations[[*place, "activity"]].dropna().drop_duplicates()
    sure = done.drop_duplicates(place, keep=False)
    return origins[place].merge(sure, "left", place)["activity"].array


def _begins_where_last_ended(arrivals: Tracks) -> Flags:
    trips = arrivals.frame
    lon, lat = trips["origin_lon"].to_numpy(), trips["origin_lat"].to_numpy()
    origin, destination = trips["origin"].to_numpy(), trips["location"].to_numpy()
    km = haversine_km(lon, lat, np.roll(arrivals.lon, 1), np.roll(arrivals.lat, 1))
    # Two stations may be neighbours, while a bare point is never met exactly again.
    is_near = (km <= _SAME_STOP_KM) & ~trips["is_named"].to_numpy()
    return (origin == np.roll(destination, 1)) | is_near
