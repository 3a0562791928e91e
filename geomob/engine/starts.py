"""Where agents begin: drawn by relevance, or where the user says."""

from collections.abc import Hashable
from typing import TypeAlias

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from numpy.typing import ArrayLike

from geomob.compiled import Array, Flags, Floats, Ints
from geomob.engine.randomness import STARTS, stream_key, uniforms
from geomob.errors import InputError
from geomob.geo.index import NOWHERE
from geomob.geo.polygons import area_km2
from geomob.geo.projection import WGS84, to_degrees
from geomob.territory.tessellation import Territory, check_degrees

Starts: TypeAlias = Hashable | ArrayLike | pd.DataFrame

_MOST_ROUNDS = 20_000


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


def within(boundary: Territory | None, lon: Floats, lat: Floats) -> Flags:
    """Say which points lie inside a boundary. Without one, all do."""
    if boundary is None:
        return np.ones(len(lon), np.bool_)
    return boundary.index.find(lon, lat) != NOWHERE


def require_overlap(weights: Floats) -> Floats:
    """Pass on weights, unless the boundary has left none."""
    if not weights.any():
        raise InputError(
            "No location with relevance lies inside the `boundary`. Check that both cover the same "
            "place, and that each has the right CRS."
        )
    return weights


class LocationStarts:
    """Starts at the tessellation's own locations, as its rows."""

    def __init__(
        self, territory: Territory, weights: Floats, inside: Flags, given: Array | None, seed: int
    ) -> None:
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
        share = uniforms(self._key, np.arange(agents.start, agents.stop), 1)[0]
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
        weights = territory.relevance if territory.has_relevance else None
        if territory.is_points:
            share = within(boundary, *territory.anchors).astype(np.float64)
        else:
            area = self._cut_into_parts(boundary)
            share = self._part_share_by_zone(area)
            weights = area if weights is None else weights
        weights = share if weights is None else weights * share
        weights = require_overlap(weights) if given is None else share + 1
        self._zones = LocationStarts(territory, weights, share > 0, given, seed)

    def _cut_into_parts(self, boundary: Territory | None) -> Floats:
        """Keep the pieces of each zone that lie inside the boundary; return whole zones' areas."""
        shapes = self._territory.shapes
        clipped = boundary is not None and boundary is not self._territory
        area = area_km2(shapes)
        if boundary is not None and clipped:
            outline = shapely.union_all(boundary.shapes)
            shapely.prepare(outline)
            cut = ~shapely.contains(outline, shapes)
            shapes = shapes.copy()
            shapes[cut] = shapely.intersection(shapes[cut], outline)
        parts, owner = shapely.get_parts(shapes, return_index=True)
        solid = shapely.area(parts) > 0
        self._parts, self._owner = parts[solid], owner[solid]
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
        zones = self._zones(agents)
        if self._territory.is_points:
            return np.column_stack([axis[zones] for axis in self._territory.anchors])
        numbers = np.arange(agents.start, agents.stop)
        first, stop = self._first_part[zones], self._first_part[zones + 1]
        low, high = self._part_sums[first], self._part_sums[stop]
        target = low + uniforms(self._key, numbers, 1, turn=1)[0] * (high - low)
        part = (np.searchsorted(self._part_sums, target, side="right") - 1).clip(first, stop - 1)
        return self._uniform_points(self._parts[part], numbers)

    def _uniform_points(self, polygons: Array, agents: Ints) -> Floats:
        """Throw points at each polygon's box, evenly on the sphere, until one lands inside."""
        shapely.prepare(polygons)
        west, south, east, north = shapely.bounds(polygons).T
        bottom, top = np.sin(np.radians(south)), np.sin(np.radians(north))
        points = np.empty((len(agents), 2))
        todo = np.arange(len(agents))
        for turn in range(2, _MOST_ROUNDS):
            across, up = uniforms(self._key, agents[todo], 2, turn)
            lon = west[todo] + across * (east[todo] - west[todo])
            lat = np.degrees(np.arcsin(bottom[todo] + up * (top[todo] - bottom[todo])))
            points[todo] = np.column_stack([lon, lat])
            todo = todo[~shapely.contains_xy(polygons[todo], lon, lat)]
            if len(todo) == 0:
                return points
        # Only hairline slivers are left, where any inner point is as good as another.
        points[todo] = shapely.get_coordinates(shapely.point_on_surface(polygons[todo]))
        return points
