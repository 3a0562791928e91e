"""Find the polygon that holds a point, or the place nearest to it, through an R-tree.

After many points, a raster answers for those that are clear of every edge.
"""

import threading
from typing import NamedTuple

import numpy as np
import pandas as pd
import rtree
import shapely
from scipy.spatial import KDTree

from geomob.compiled import Array, Floats, Ints
from geomob.geo.boundary import cells_near_edges
from geomob.geo.projection import EDGE_TOLERANCE_DEGREES
from geomob.geo.sphere import unit_vectors
from geomob.resources import spans

NOWHERE = -1
_POINTS_PER_QUERY = 100_000
_NEAR_EDGE = -2
_CELLS = 2**23
# A raster is made once the tree is asked for about as much work as it takes.
_POINTS_BEFORE_RASTER, _POINTS_PER_PART = 50_000, 200


class _Raster(NamedTuple):
    """The shape that holds each whole cell, row by row. The outermost cells are in none."""

    west: float
    south: float
    size: float
    shape: tuple[int, int]
    found: Array

    def find(self, lon: Floats, lat: Floats) -> Ints:
        # Unlike clip, fmax turns NaN into the first row or column.
        row, column = (
            np.minimum(np.fmax((degrees - least) / self.size, 0), count - 1).astype(np.int32)
            for degrees, least, count in zip(
                (lat, lon), (self.south, self.west), self.shape, strict=True
            )
        )
        return self.found.take(row * self.shape[1] + column).astype(np.int64)


class SpatialIndex:
    """An index of polygons or of points, in degrees. Ties go to the shape of least ``rank``."""

    def __init__(self, shapes: Array, rank: Ints) -> None:
        self._rank = rank
        self._by_rank = np.append(np.argsort(rank), NOWHERE)
        self._holds_points = shapely.get_dimensions(shapes[0]) == 0
        if self._holds_points:
            self._owner = np.arange(len(shapes))
            low = high = unit_vectors(shapely.get_x(shapes), shapely.get_y(shapes))
        else:
            self._parts, self._owner = shapely.get_parts(shapes, return_index=True)
            bounds = shapely.bounds(self._parts)
            low, high = (
                bounds[:, :2] - EDGE_TOLERANCE_DEGREES,
                bounds[:, 2:] + EDGE_TOLERANCE_DEGREES,
            )
        layout = rtree.index.Property(
            dimension=low.shape[1],
            leaf_capacity=12,
            index_capacity=12,
            near_minimum_overlap_factor=4,
        )
        self._tree = rtree.index.Index((np.arange(len(low)), low, high), properties=layout)
        # Neither the tree nor prepared geometries may be shared between threads.
        self._lock = threading.RLock()
        self._raster: _Raster | None = None
        self._points_searched = 0

    def find(self, lon: Floats, lat: Floats) -> Ints:
        """Return the row of each point's shape, or NOWHERE."""
        if self._raster is None:
            if not self._is_busy(len(lon)):
                return self._search(lon, lat)
            with self._lock:
                self._raster = self._raster or self._rasterise()
        rows = self._raster.find(lon, lat)
        unsure = np.flatnonzero(rows == _NEAR_EDGE)
        rows[unsure] = self._search(lon[unsure], lat[unsure])
        return rows

    def _is_busy(self, asked_now: int) -> bool:
        least = max(_POINTS_BEFORE_RASTER, _POINTS_PER_PART * len(self._owner))
        return not self._holds_points and self._points_searched + asked_now > least

    def _rasterise(self) -> _Raster:
        """Cells that follow each other with no edge between are in one shape, so ask only once."""
        west, south, east, north = shapely.total_bounds(self._parts)
        width, height = east - west, north - south
        least = max(max(width, height) / 2**14, 100 * EDGE_TOLERANCE_DEGREES)
        size = max(np.sqrt(width * height / _CELLS), least)
        west, south = west - 2 * size, south - 2 * size
        shape = int(height / size) + 5, int(width / size) + 5
        is_near = cells_near_edges(self._parts, west, south, size, shape)
        starts = np.flatnonzero(np.append(True, is_near[1:] != is_near[:-1]))
        row, column = np.divmod(starts[::2], shape[1])
        of_run = np.full(len(starts), _NEAR_EDGE, np.int32)
        of_run[::2] = self._search(west + (column + 0.5) * size, south + (row + 0.5) * size)
        found = of_run.repeat(np.diff(starts, append=len(is_near)))
        return _Raster(west, south, size, shape, found)

    def _search(self, lon: Floats, lat: Floats) -> Ints:
        inverse, points = pd.factorize(lon + 1j * lat)
        self._points_searched += len(points)
        ranks = np.full(len(points) + 1, len(self._rank))
        pair_up = self._nearest if self._holds_points else self._containing
        for span in spans(len(points), _POINTS_PER_QUERY):
            with self._lock:
                point, entry = pair_up(points[span].real, points[span].imag)
            np.minimum.at(ranks, span.start + point, self._rank[self._owner[entry]])
        return self._by_rank[ranks][inverse]

    def _nearest(self, lon: Floats, lat: Floats) -> tuple[Ints, Ints]:
        vectors = unit_vectors(lon, lat)
        entry, counts = self._tree.nearest_v(vectors, vectors)[:2]
        return np.repeat(np.arange(len(lon)), counts.astype(np.int64)), entry

    def _containing(self, lon: Floats, lat: Floats) -> tuple[Ints, Ints]:
        corners = np.column_stack([lon, lat])
        entry, counts = self._tree.intersection_v(corners, corners)
        point = np.repeat(np.arange(len(lon)), counts.astype(np.int64))
        candidates = self._parts[entry]
        shapely.prepare(candidates)
        inside = shapely.intersects_xy(candidates, lon[point], lat[point])
        # Rounding can leave a point on a shared edge just outside both of its polygons.
        missed = np.bincount(point[inside], minlength=len(lon))[point] == 0
        inside[missed] = shapely.dwithin(
            candidates[missed], shapely.points(corners[point[missed]]), EDGE_TOLERANCE_DEGREES
        )
        return point[inside], entry[inside]


def tiles_holding(shapes: Array, lon: Floats, lat: Floats) -> Ints:
    """Return a polygon that holds each point, or NOWHERE. It is quickest for a fine grid."""
    rows = np.full(len(lon), NOWHERE)
    if len(shapes) * _POINTS_PER_PART > max(len(lon), _POINTS_PER_QUERY):
        # No raster would be made, and in a grid the nearest middle is nearly always the right one.
        west, south, east, north = shapely.bounds(shapes).T
        middles = KDTree(unit_vectors((west + east) / 2, (south + north) / 2))
        guess = middles.query(unit_vectors(lon, lat))[1]
        shapely.prepare(shapes)
        rows = np.where(shapely.contains_xy(shapes[guess], lon, lat), guess, NOWHERE)
    rest = np.flatnonzero(rows == NOWHERE)
    rows[rest] = SpatialIndex(shapes, np.arange(len(shapes))).find(lon[rest], lat[rest])
    return rows
