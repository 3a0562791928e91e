"""Find the polygon that holds a point, or the place nearest to it, through an R-tree."""

import threading

import numpy as np
import pandas as pd
import rtree
import shapely

from geomob.compiled import Array, Floats, Ints
from geomob.geo.projection import EDGE_TOLERANCE_DEGREES
from geomob.geo.sphere import unit_vectors
from geomob.resources import spans

NOWHERE = -1
_POINTS_PER_QUERY = 100_000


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
        self._lock = threading.Lock()

    def find(self, lon: Floats, lat: Floats) -> Ints:
        """Return the row of each point's shape, or NOWHERE."""
        inverse, points = pd.factorize(lon + 1j * lat)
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
