"""Where agents begin: drawn by relevance, or where the user says."""

from collections.abc import Hashable
from functools import cache
from threading import Lock
from typing import TypeAlias

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from numpy.typing import ArrayLike

from geomob.compiled import Array, Flags, Floats, Ints
from geomob.engine.randomness import STARTS, dealt, stream_key, uniforms
from geomob.errors import InputError
from geomob.geo.index import NOWHERE
from geomob.geo.polygons import area_km2
from geomob.geo.projection import WGS84, to_degrees
from geomob.region.bounds import cut_to, kept_inside, require_overlap, within
from geomob.settlement.dots import Dots
from geomob.settlement.scattering import Evenly, Scatter
from geomob.territory.territory import Territory, check_degrees

Starts: TypeAlias = Hashable | ArrayLike | pd.DataFrame

# A polygon that fills less of its box than this is cut into triangles, as few throws would hit it.
_LEAST_FILL, _MOST_THROWS = 0.01, 3000
_FIRST_JITTER = _MOST_THROWS + 1


def is_one_start(starts: object) -> bool:
    """Tell a bare id or point, which every agent shares, from a list with one for each."""
    return isinstance(starts, shapely.Geometry) or np.isscalar(starts)


def parse_starts(starts: Starts, territory: Territory) -> Array:
    """Return given starts as rows of the tessellation, or as pairs of longitude and latitude."""
    if is_one_start(starts):
        starts = [starts]
    if isinstance(starts, pd.DataFrame) and not isinstance(starts, gpd.GeoDataFrame):
        starts = starts[["lon", "lat"]] if {"lon", "lat"} <= set(starts) else starts
    values = np.asarray(starts.geometry if isinstance(starts, gpd.GeoDataFrame) else starts)
    if values.size == 0:
        raise InputError("`starts` is empty.")
    if isinstance(values.flat[0], shapely.Geometry):
        if (shapely.get_type_id(values) != 0).any() or shapely.is_empty(values).any():
            raise InputError("`starts` must be points or location ids.")
        crs = getattr(starts, "crs", None)
        x, y = shapely.get_coordinates(values).T
        values = np.column_stack(to_degrees(x, y, crs) if crs else (x, y))
    if values.ndim == 2 and values.shape[1] == 2:
        lon, lat = values.astype(np.float64).T
        check_degrees(lon, lat)
        return np.column_stack(to_degrees(lon, lat, WGS84))
    rows = territory.ids.get_indexer(values.ravel())
    _refuse(rows == NOWHERE, values, "are not location ids", "Use ids from the zones' index.")
    return rows.astype(np.int64)


def _refuse(bad: Flags, starts: Array | pd.Index, fault: str, remedy: str) -> None:
    if bad.any():
        first = starts[bad.argmax()]
        raise InputError(
            f"{bad.sum():,} of {len(bad):,} `starts` {fault} (first: {first}). {remedy}"
        )


def _refuse_outside(outside: Flags, starts: Array | pd.Index) -> None:
    _refuse(outside, starts, "lie outside the boundary", "Move or remove them.")


class LocationStarts:
    """Starts at the tessellation's own locations, as its rows."""

    def __init__(
        self,
        territory: Territory,
        weights: Floats,
        inside: Flags,
        given: Array | None,
        seed: int,
        are_dealt: bool = False,
    ) -> None:
        """Agents who ``are_dealt`` fill the zones in proportion, however many of them there are."""
        self._are_dealt = are_dealt
        self._key = stream_key(seed, STARTS)
        self._order = np.argsort(territory.rank)
        self._sums = np.cumsum(weights[self._order] / weights.max())
        if given is not None:
            if given.ndim == 2:
                rows = territory.index.find(*given.T)
                _refuse(rows == NOWHERE, given, "lie in no zone", "Points are lon, lat in degrees.")
                given = rows
            _refuse_outside(~inside[given], territory.ids[given])
        self._given = given

    def __call__(self, agents: slice) -> Ints:
        """Return the starts of some agents."""
        if self._given is not None:
            return self._given[agents]
        numbers = np.arange(agents.start, agents.stop)
        if self._are_dealt:
            share = dealt(self._key, numbers, 0)
        else:
            share = uniforms(self._key, numbers, 1)[0]
        return self._order[np.searchsorted(self._sums, share * self._sums[-1], side="right")]


class PointStarts:
    """Starts anywhere in the territory, as pairs of longitude and latitude."""

    def __init__(
        self, territory: Territory, boundary: Territory | None, given: Array | None, seed: int
    ) -> None:
        self._key = stream_key(seed, STARTS)
        self._points = None
        if given is not None and given.ndim == 2:
            _refuse_outside(~within(boundary, *given.T), given)
            self._points = given
            return
        self._territory = territory
        if territory.is_points:
            share = within(boundary, *territory.anchors).astype(np.float64)
            weights, what = np.ones(len(territory)), "places"
        else:
            weights, what = self._cut_into_parts(boundary), "km²"
            share = self._part_share_by_zone(weights)
            weights = weights * territory.own_share  # Land under two polygons counts once.
        if territory.has_relevance:
            weights, what = territory.relevance, "in relevance"
        if given is not None:
            weights = share + 1
        elif boundary is None or boundary is territory:
            weights = require_overlap(weights * share)
        else:
            weights = kept_inside(territory, weights, share, what)
        self._zones = LocationStarts(territory, weights, share > 0, given, seed)

    def _cut_into_parts(self, boundary: Territory | None) -> Floats:
        """Keep the pieces of each zone that lie inside the boundary; return whole zones' areas."""
        shapes = self._territory.shapes
        area = area_km2(shapes)
        if boundary is not None and boundary is not self._territory:
            shapes = cut_to(boundary, shapes)
        parts, owner = shapely.get_parts(shapes, return_index=True)
        solid = shapely.area(parts) > 0
        self._parts, self._owner = parts[solid], owner[solid]
        boxes = shapely.envelope(self._parts)
        self._is_wide = shapely.area(self._parts) >= _LEAST_FILL * shapely.area(boxes)
        return area

    def _part_share_by_zone(self, area: Floats) -> Floats:
        shares = area_km2(self._parts) / area[self._owner]
        self._part_sums = np.append(0, np.cumsum(shares))
        self._first_part = np.searchsorted(self._owner, np.arange(len(area) + 1))
        return np.diff(self._part_sums[self._first_part])

    def __call__(self, agents: slice) -> Floats:
        """Return the starts of some agents."""
        if self._points is not None:
            return self._points[agents]
        return self.points_in(self._zones(agents), np.arange(agents.start, agents.stop))

    def points_in(self, zones: Ints, numbers: Ints) -> Floats:
        """Return a point anywhere in each of some zones, which depends on its number."""
        if self._territory.is_points:
            return np.column_stack([axis[zones] for axis in self._territory.anchors])
        first, stop = self._first_part[zones], self._first_part[zones + 1]
        low, high = self._part_sums[first], self._part_sums[stop]
        target = low + uniforms(self._key, numbers, 1, turn=1)[0] * (high - low)
        part = (np.searchsorted(self._part_sums, target, side="right") - 1).clip(first, stop - 1)
        return self._uniform_points(part, numbers)

    def _uniform_points(self, part: Ints, agents: Ints) -> Floats:
        """Throw points at each polygon's box, evenly on the sphere, until one lands inside."""
        polygons = self._parts[part]
        shapely.prepare(polygons)
        west, south, east, north = shapely.bounds(polygons).T
        bottom, top = np.sin(np.radians(south)), np.sin(np.radians(north))
        points = np.empty((len(agents), 2))
        todo = np.flatnonzero(self._is_wide[part])
        for turn in range(2, _MOST_THROWS):
            if len(todo) == 0:
                break
            across, up = uniforms(self._key, agents[todo], 2, turn)
            lon = west[todo] + across * (east[todo] - west[todo])
            lat = np.degrees(np.arcsin(bottom[todo] + up * (top[todo] - bottom[todo])))
            points[todo] = np.column_stack([lon, lat])
            todo = todo[~shapely.contains_xy(polygons[todo], lon, lat)]
        left = np.append(todo, np.flatnonzero(~self._is_wide[part]))
        for own, rows in pd.Series(left).groupby(part[left]):
            shares = uniforms(self._key, agents[rows], 3, _MOST_THROWS)
            points[rows] = _in_triangles(self._parts[own], shares)
        return points


def scatter_in(
    territory: Territory,
    boundary: Territory | None,
    dots: Dots,
    seed: int,
    evenly: Evenly | None = None,
) -> Scatter:
    """Prepare to draw points by some dots, and evenly where those do not hold everybody."""
    key = stream_key(seed, STARTS)
    anywhere = cache(lambda: PointStarts(territory, boundary, np.empty(0, np.int64), seed))

    def chance(numbers: Ints, turn: int) -> Floats:
        return uniforms(key, numbers, 2, _FIRST_JITTER + turn)

    return Scatter(
        territory, boundary, dots, chance, evenly or (lambda *given: anywhere().points_in(*given).T)
    )


class SettledStarts:
    """Starts where the built-in picture has people, as pairs of longitude and latitude."""

    def __init__(
        self, territory: Territory, boundary: Territory | None, dots: Dots, seed: int
    ) -> None:
        people, self._key = dots.by_zone(len(territory)), stream_key(seed, STARTS)
        self._zones = LocationStarts(territory, people, people > 0, None, seed)
        self._scatter = scatter_in(territory, boundary, dots.scaled_to(np.ones(len(people))), seed)
        self._lock = Lock()

    def __call__(self, agents: slice) -> Floats:
        """Return the starts of some agents."""
        numbers = np.arange(agents.start, agents.stop)
        shares = uniforms(self._key, numbers, 1, turn=1)[0] * (1 - 1e-9)
        with self._lock:  # Prepared shapes may not be shared between threads.
            return self._scatter(self._zones(agents), shares, numbers).T.copy()


def _in_triangles(polygon: shapely.Polygon, shares: Floats) -> Floats:
    """Spread points evenly over a polygon of any shape, by three numbers in [0, 1) for each."""
    triangles = shapely.get_parts(shapely.constrained_delaunay_triangles(polygon))
    sums = np.cumsum(shapely.area(triangles))
    corners = shapely.get_coordinates(triangles).reshape(-1, 4, 2)
    a, b, c, _ = corners[np.searchsorted(sums, shares[0] * sums[-1])].transpose(1, 0, 2)
    return a + np.sqrt(shares[1, :, None]) * (b - a + shares[2, :, None] * (c - b))
