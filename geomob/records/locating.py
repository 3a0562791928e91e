"""Turn points into locations: as they are, by clustering, or by zone."""

import numpy as np
import pandas as pd

from geomob.compiled import Floats, Ints
from geomob.geo.clusters import cluster_labels
from geomob.geo.index import NOWHERE
from geomob.geo.sphere import degrees_of, unit_vectors
from geomob.records.ledger import Ledger
from geomob.records.table import MICROSECONDS_PER_MINUTE, Tracks, check_visits
from geomob.territory.tessellation import Territory

STOP_MINUTES = 20.0
CLUSTER_KM = 0.1
SAMPLE_ROWS = 200_000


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
    gaps = np.diff(points.time)[np.diff(points.person) == 0]
    close = np.count_nonzero((gaps > 0) & (gaps < STOP_MINUTES * MICROSECONDS_PER_MINUTE))
    if close < 10 or 2 * close < np.count_nonzero(gaps):
        return False
    steady = np.mean(np.abs(gaps - np.median(gaps)) <= 0.2 * np.median(gaps)) > 0.5
    if steady and np.mean(np.diff(points.location) == 0) > 0.5:
        return True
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
    point, distinct = pd.factorize(point_ids(tracks.lon, tracks.lat))
    _, first, of_row = np.unique(
        tracks.person * len(distinct) + point, return_index=True, return_inverse=True
    )
    offsets = np.searchsorted(tracks.person[first], np.arange(len(tracks) + 1))
    vectors = unit_vectors(tracks.lon[first], tracks.lat[first])
    return next(cluster_labels(offsets, vectors, [radius_km]))[of_row]


def by_cluster(tracks: Tracks, radius_km: float) -> pd.DataFrame:
    """Move each person's stops that chain within a radius to their common centre."""
    labels = _cluster_of_rows(tracks, radius_km)
    sums = [np.bincount(labels, axis) for axis in unit_vectors(tracks.lon, tracks.lat).T]
    lon, lat = (axis.round(7)[labels] for axis in degrees_of(np.column_stack(sums)))
    return tracks.frame.assign(location=point_ids(lon, lat), lon=lon, lat=lat)


def by_zone(tracks: Tracks, territory: Territory, ledger: Ledger) -> pd.DataFrame:
    """Move each stop to the anchor of its zone."""
    rows = territory.index.find(tracks.lon, tracks.lat)
    inside = rows != NOWHERE
    ledger.leave_out("outside every zone", np.sum(~inside))
    lon, lat = (axis[rows[inside]] for axis in territory.anchors)
    return tracks.only(inside).frame.assign(location=territory.ids[rows[inside]], lon=lon, lat=lat)
