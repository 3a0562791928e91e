"""Ids for the ends of trips: one for each point, which says nothing of where the point is."""

import hashlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Self

import geopandas as gpd
import numpy as np
import pandas as pd
from pandas.util import hash_array

from geomob.compiled import Ints
from geomob.geo.projection import WGS84
from geomob.records.locating import point_ids
from geomob.records.sites import in_place_of, spell_their_points
from geomob.records.trips.table import ENDS, end_ids, end_points, has_ids, has_points

_NO_POINT = -1


@dataclass(frozen=True)
class EndIds:
    """The id to show for each that ``end_ids`` gives, whatever the batches or the order of rows."""

    given: pd.Index
    shown: pd.Index

    @classmethod
    def of(cls, tables: Iterable[pd.DataFrame], *, merge: bool) -> Self:
        """Number the ends that have only a point. If ``merge``, ids at one point take the least."""
        parts = []
        for trips in tables:
            points = _points_of(trips)
            parts.append(_extremes(end_ids(trips), points, points))
        ends = pd.concat(parts)
        ends = _extremes(ends["id"], ends["least"].to_numpy(), ends["most"].to_numpy())
        given, points = pd.Index(ends["id"].array), ends["most"].to_numpy()
        has_one_point = (ends["least"].to_numpy() == points) & (points != _NO_POINT)

        shown = given.array.copy()
        if (made := has_one_point & spell_their_points(given, points)).any():
            shown[made] = in_place_of(given[made], points[made], _numbers(points[made], tables))
        if merge:
            rows = np.flatnonzero(has_one_point)
            # The ids are in order, so the first at a point is the least.
            shown[rows] = shown[pd.Series(rows).groupby(points[rows]).transform("first").to_numpy()]
        return cls(given, pd.Index(shown))

    @property
    def merged(self) -> int:
        """How many ids gave way to another at their point."""
        return len(self.given) - self.shown.nunique()

    def rows_in(self, trips: pd.DataFrame) -> Ints:
        """Return where each origin, and then each destination, is in ``given``, or else -1."""
        return self.given.get_indexer(end_ids(trips)).astype(np.int64)

    def named(self, trips: pd.DataFrame) -> pd.DataFrame:
        """Return trips with the ids to show."""
        if has_ids(trips) and self.shown.equals(self.given):
            return trips
        ids = self.shown.array.take(self.rows_in(trips), allow_fill=True)
        return trips.assign(**dict(zip(ENDS, (ids[: len(trips)], ids[len(trips) :]), strict=True)))


def hiding_points(tables: Iterable[pd.DataFrame]) -> Callable[[pd.DataFrame], pd.DataFrame]:
    """Return what replaces the ids that a reader made of points, where the file had none."""
    for trips in tables:
        if not (has_ids(trips) and has_points(trips)):
            break
        ids = end_ids(trips)
        if (ids < 0 if pd.api.types.is_numeric_dtype(ids) else ids.str.startswith("-")).any():
            return EndIds.of(tables, merge=False).named
    return lambda trips: trips


def end_places(tables: Iterable[pd.DataFrame]) -> gpd.GeoDataFrame:
    """Make a tessellation of the trips' own ends, each at its first point, origins first."""
    origins, destinations, ids = [], [], EndIds.of(tables, merge=True)
    for trips in map(ids.named, tables):
        lon, lat = end_points(trips)
        ends = pd.DataFrame({"location": end_ids(trips), "lon": lon, "lat": lat})
        origins.append(ends[: len(trips)].dropna().drop_duplicates("location"))
        destinations.append(ends[len(trips) :].dropna().drop_duplicates("location"))
    places = pd.concat(origins + destinations).groupby("location").first()
    return gpd.GeoDataFrame(
        geometry=gpd.points_from_xy(places["lon"], places["lat"]), index=places.index, crs=WGS84
    )


def _extremes(ids: pd.Series, least: Ints, most: Ints) -> pd.DataFrame:
    """Return the ids in order, with their least and most point: equal if they have only one."""
    of_row, distinct = pd.factorize(ids, sort=True)
    # The spare last entry is for blank ids.
    low, high = np.full(len(distinct) + 1, 2**63 - 1), np.full(len(distinct) + 1, _NO_POINT)
    np.minimum.at(low, of_row, least)
    np.maximum.at(high, of_row, most)
    return pd.DataFrame({"id": distinct, "least": low[:-1], "most": high[:-1]})


def _points_of(trips: pd.DataFrame) -> Ints:
    if not has_points(trips):
        return np.full(2 * len(trips), _NO_POINT)
    lon, lat = end_points(trips)
    with np.errstate(invalid="ignore"):
        return np.where(np.isnan(lon + lat), _NO_POINT, point_ids(lon, lat))


def _numbers(points: Ints, tables: Iterable[pd.DataFrame]) -> Ints:
    """Number points in a shuffled order, which only somebody who has all the trips can repeat.

    Trips may have no person or time to be named after. The numbers do not begin at 0, so that two
    tables do not give one id to different places.
    """
    secret = 0
    for trips in tables:
        origins, destinations = _points_of(trips).reshape(2, -1)
        secret += int(hash_array(hash_array(origins) + destinations.view(np.uint64)).sum())
    digest = hashlib.sha256((secret % 2**64).to_bytes(8)).digest()
    key, first = int.from_bytes(digest[:7]), int.from_bytes(digest[-2:]) << 32
    return first + hash_array(points ^ key).argsort().argsort()
