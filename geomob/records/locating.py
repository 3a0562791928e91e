"""Turn points into locations: as they are, by clustering, or by zone."""

import numpy as np
import pandas as pd

from geomob.compiled import Floats, Ints
from geomob.geo.clusters import cluster_labels
from geomob.geo.index import NOWHERE
from geomob.geo.narrowing import narrowed
from geomob.geo.sphere import degrees_of, haversine_km, unit_vectors
from geomob.records.ledger import Ledger
from geomob.records.options import CLUSTER_KM, STOP_MINUTES
from geomob.records.table import MICROSECONDS_PER_DAY, MICROSECONDS_PER_MINUTE, Tracks, check_visits
from geomob.records.trips.from_visits import only_visits
from geomob.territory.territory import Territory

SAMPLE_ROWS = 200_000

_LEAST_CROWD, _SHORTEST_TRACK = 5, 20  # in fixes that share a time
_TRACK_STEP_KM = 0.2
_STILL_SHARE = 0.8


def point_ids(lon: Floats, lat: Floats) -> Ints:
    """Number each point by its coordinates, to the centimetre.

    These give the point away, so they are only for working. ``Sites.named`` replaces them.
    """
    east, north = (np.rint(axis * 1e7).astype(np.int64) for axis in (lon + 180, lat + 90))
    return north * 3_600_000_000 + east % 3_600_000_000


def lacks_locations(visits: pd.DataFrame) -> bool:
    """Say whether records are bare points, as GPS fixes are."""
    if "location" not in visits:
        return True
    location = visits["location"]
    return bool(len(location) and pd.isna(location.iloc[0]) and location.isna().all())


def as_points(visits: pd.DataFrame) -> Tracks:
    """Check records, taking each distinct point as a location for now."""
    tracks = check_visits(visits.assign(location=0))
    return check_visits(tracks.frame.assign(location=point_ids(tracks.lon, tracks.lat)))


def sample_of(tracks: Tracks) -> Tracks:
    """Return the first records, from which the kind of data is judged."""
    return check_visits(tracks.frame.iloc[:SAMPLE_ROWS])


def is_log(points: Tracks) -> bool:
    """Say whether these are a logger's fixes: minutes apart, and ticking on or never recurring."""
    if coarse_tick(points):
        return True
    gaps = np.diff(points.time)[np.diff(points.person) == 0]
    close = np.count_nonzero((gaps > 0) & (gaps < STOP_MINUTES * MICROSECONDS_PER_MINUTE))
    if close < 10 or 2 * close < np.count_nonzero(gaps):
        return False
    steady = np.mean(np.abs(gaps - np.median(gaps)) <= 0.2 * np.median(gaps)) > 0.5
    if steady and np.mean(np.diff(points.location) == 0) > 0.5:
        return True
    return _seldom_recur(points)


def coarse_tick(points: Tracks) -> int:
    """Return the step of a log's times, if they were cut to dates or hours, or else 0.

    The fixes that share a time are then enough for one every 20 minutes, or they trace a path.
    Calls and check-ins with only a date are fewer, or leap between the same few points.
    """
    is_same_person = np.diff(points.person) == 0
    gaps = np.diff(points.time)[is_same_person]
    tick = int(gaps[gaps > 0].min(initial=MICROSECONDS_PER_DAY))
    stops_in_tick = tick / (STOP_MINUTES * MICROSECONDS_PER_MINUTE)
    if not len(gaps) or stops_in_tick <= 1:
        return 0
    is_new_time = np.append(True, ~is_same_person | (np.diff(points.time) != 0))
    instant = np.cumsum(is_new_time)
    crowd = np.median(np.bincount(instant)[instant])
    if crowd < _LEAST_CROWD:
        return 0
    km = haversine_km(points.lon[:-1], points.lat[:-1], points.lon[1:], points.lat[1:])
    steps_km = km[is_same_person]
    # A logger with few decimals repeats its point while its person is still.
    if crowd >= max(stops_in_tick, _SHORTEST_TRACK) and _STILL_SHARE < np.mean(steps_km == 0) < 1:
        return tick
    distinct = np.median(np.bincount(instant, is_new_time | np.append(True, km > 0))[instant])
    is_dense = distinct >= max(stops_in_tick, _LEAST_CROWD)
    is_path = distinct >= _SHORTEST_TRACK and np.median(steps_km) < _TRACK_STEP_KM
    return tick if (is_dense or is_path) and _seldom_recur(points) else 0


def _seldom_recur(points: Tracks) -> bool:
    arrivals = points.location[np.append(True, np.diff(points.location) != 0)]
    return bool(np.mean(np.unique(arrivals, return_counts=True)[1] == 1) > 0.5) or is_scattered(
        points
    )


def is_scattered(points: Tracks) -> bool:
    """Say whether people come back near their points, as with GPS, more than exactly to them."""
    labels = _cluster_of_rows(points, CLUSTER_KM / 2)
    own_points = len(pd.MultiIndex.from_arrays([points.person, points.location]).unique())
    near_repeats = own_points - len(np.unique(labels))
    exact_repeats = len(points.location) - len(np.unique(points.location))
    return 4 * near_repeats > min(exact_repeats, 2 * own_points)


def _cluster_of_rows(tracks: Tracks, radius_km: float) -> Ints:
    """Label the points of each person that chain within a radius."""
    point, distinct = pd.factorize(point_ids(tracks.lon, tracks.lat))
    _, first, of_row = np.unique(
        tracks.person * len(distinct) + point, return_index=True, return_inverse=True
    )
    offsets = np.searchsorted(tracks.person[first], np.arange(len(tracks) + 1))
    vectors = unit_vectors(tracks.lon[first], tracks.lat[first])
    return next(cluster_labels(offsets, vectors, [radius_km]))[of_row]


def by_cluster(tracks: Tracks, radius_km: float) -> pd.DataFrame:
    """Move each person's stops that lie within a radius of one spot to their common centre."""
    vectors = unit_vectors(tracks.lon, tracks.lat)
    labels = narrowed(_cluster_of_rows(tracks, radius_km), vectors, radius_km)
    sums = [np.bincount(labels, axis) for axis in vectors.T]
    lon, lat = (axis.round(7)[labels] for axis in degrees_of(np.column_stack(sums)))
    return tracks.frame.assign(location=point_ids(lon, lat), lon=lon, lat=lat)


def by_zone(tracks: Tracks, territory: Territory, ledger: Ledger) -> pd.DataFrame:
    """Move each stop to the anchor of its zone."""
    rows = territory.index.find(tracks.lon, tracks.lat)
    inside = rows != NOWHERE
    ledger.leave_out("outside every zone", np.sum(~inside))
    lon, lat = (axis[rows[inside]] for axis in territory.anchors)
    return only_visits(tracks, inside).frame.assign(
        location=territory.ids[rows[inside]], lon=lon, lat=lat
    )
