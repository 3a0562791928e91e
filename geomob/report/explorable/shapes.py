"""Geometry as the script takes it: whole steps on a Mercator plane, which pack tightly."""

from typing import Any, NamedTuple, Self

import numpy as np
import shapely

from geomob.compiled import Array, Floats, Ints
from geomob.geo.polygons import western_edge
from geomob.geo.sphere import EARTH_RADIUS_KM
from geomob.geo.world import lakes, land

RADIUS = 1000 * EARTH_RADIUS_KM
MOST_VERTICES = 400_000

_METRES_PER_DEGREE, _FURTHEST_LATITUDE = np.radians(RADIUS), 85
_FINEST_METRES, _STEPS_ACROSS = 2, 100_000
# The built-in coast is true to a kilometre or two, so it would mislead on the map of a city.
_LEAST_METRES_WITH_LAND, _LAND_STEPS_ACROSS, _LAND_MARGIN = 80_000, 3000, 1.5


class Plane(NamedTuple):
    """Mercator's, in metres at the equator, cut on the far side of the globe from some zones."""

    middle: float  # a longitude
    box: tuple[float, float, float, float]  # of the zones

    @classmethod
    def around(cls, shapes: Array) -> Self:
        """Centre it on shapes in degrees, which may lie on both sides of 180°."""
        parts = shapely.get_parts(shapes)
        west, (starts, south, ends, north) = western_edge(parts), shapely.bounds(parts).T
        half = ((ends + 360 * (starts < west)).max() - west) / 2
        low, high = _northing(np.array([south.min(), north.max()])).tolist()
        reach = float(half * _METRES_PER_DEGREE)
        return cls(float(west + half), (-reach, low, reach, high))

    @property
    def span(self) -> float:
        """The longer side of the box."""
        return max(self.box[2] - self.box[0], self.box[3] - self.box[1])

    def xy(self, lon: Floats, lat: Floats, turns: Array | None = None) -> Floats:
        """Place points. Each is taken so many ``turns`` west, or else the nearest way."""
        turns = np.rint((lon - self.middle) / 360) if turns is None else turns
        x = (lon - self.middle - 360 * turns) * _METRES_PER_DEGREE
        return np.column_stack([x, _northing(lat)])

    def reach(self, margin: float) -> list[float]:
        """Return the box, with so many of its spans around it."""
        more = margin * self.span
        half = min(self.box[2] + more, 180 * float(_METRES_PER_DEGREE))
        return [-half, self.box[1] - more, half, self.box[3] + more]

    def window(self, margin: float) -> list[tuple[float, float, float, float]]:
        """Return that in degrees, as two boxes if it crosses 180°."""
        _, low, east, high = self.reach(margin)
        half, ends = east / _METRES_PER_DEGREE, np.array([low, high])
        south, north = np.degrees(np.arctan(np.sinh(ends / RADIUS))).tolist()
        middles = (self.middle + turn for turn in (-360, 0, 360))
        return [(own - half, south, own + half, north) for own in middles if abs(own) - half < 180]

    def packed(self, shapes: Array) -> dict[str, Any]:
        """Lay out shapes in degrees, all of one dimension, as paths.

        Vertices move to a grid, as coarse as their number demands. Neighbours' shared vertices move
        together, so that no gap opens between zones.
        """
        paths, shape_of_path = shapely.get_parts(shapes, return_index=True)
        is_area = bool(len(paths)) and shapely.get_dimensions(paths[0]) == 2
        if is_area:
            paths, part = shapely.get_rings(paths, return_index=True)
            shape_of_path = shape_of_path[part]
        degrees, path = shapely.get_coordinates(paths, return_index=True)
        turns = None
        if is_area:  # A ring stays in one piece, even if it touches the plane's cut.
            west, _, east, _ = shapely.bounds(paths).T
            turns = np.rint(((west + east) / 2 - self.middle) / 360)[path]
        xy = self.xy(degrees[:, 0], degrees[:, 1], turns)
        step, steps, path = _on_grid(xy, path, max(self.span / _STEPS_ACROSS, _FINEST_METRES))
        x, y = np.diff(steps, axis=0, prepend=0).T
        return {
            "step": step,
            "paths": np.bincount(shape_of_path, minlength=len(shapes)).tolist(),
            "vertices": np.bincount(path, minlength=len(paths)).tolist(),
            "x": x.tolist(),
            "y": y.tolist(),
        }

    def backdrop(self) -> dict[str, Any] | None:
        """Lay out the land and the water, unless the zones are too small for a rough coast."""
        if self.span < _LEAST_METRES_WITH_LAND:
            return None
        layers = {"land": self._packed_near(land()), "lakes": self._packed_near(lakes())}
        return layers | {"sea": self.reach(_LAND_MARGIN)}

    def _packed_near(self, polygons: Array) -> dict[str, Any]:
        boxes, step = self.window(_LAND_MARGIN), self.span / _METRES_PER_DEGREE / _LAND_STEPS_ACROSS
        pieces = np.concatenate([shapely.clip_by_rect(polygons, *own) for own in boxes])
        pieces = shapely.simplify(shapely.get_parts(pieces), step, preserve_topology=False)
        return self.packed(pieces[shapely.area(pieces) > 4 * step**2])


def _northing(lat: Floats) -> Floats:
    return RADIUS * np.arcsinh(
        np.tan(np.radians(lat.clip(-_FURTHEST_LATITUDE, _FURTHEST_LATITUDE)))
    )


def _on_grid(xy: Floats, path: Ints, step: float) -> tuple[float, Ints, Ints]:
    """Return the grid's step, the vertices that differ from the one before, and their paths."""
    is_first = np.diff(path, prepend=-1) != 0
    most = max(MOST_VERTICES, 8 * is_first.sum())
    while True:
        steps = np.rint(xy / step).astype(np.int64)
        kept = is_first | np.diff(steps, axis=0, prepend=0).any(axis=1)
        if kept.sum() <= most:
            return step, steps[kept], path[kept]
        step *= 2
