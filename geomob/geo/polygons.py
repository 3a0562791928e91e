"""Area, anchor and extent of polygons in degrees."""

import numpy as np
import shapely

from geomob.compiled import Array, Floats
from geomob.geo.sphere import EARTH_RADIUS_KM, degrees_of, unit_vectors


def area_km2(shapes: Array) -> Floats:
    """Return the area of each polygon on the sphere."""

    def equal_area(lon: Floats, lat: Floats) -> tuple[Floats, Floats]:
        return np.radians(lon), np.sin(np.radians(lat))

    shapes = np.array(shapes)
    wide = shapely.length(shapes) > 0.2
    shapes[wide] = shapely.segmentize(shapes[wide], 0.05)
    flat = shapely.transform(shapes, equal_area, interleaved=False)
    return shapely.area(flat) * EARTH_RADIUS_KM**2


def centre_of_area(shapes: Array) -> tuple[float, float]:
    """Return the middle of a territory, rounded so that small edits leave it in place."""
    parts = shapely.get_parts(shapes)
    vectors = unit_vectors(*shapely.get_coordinates(shapely.centroid(parts)).T)
    lon, lat = degrees_of(area_km2(parts) @ vectors)
    return round(float(lon), 2), round(float(lat), 2)


def anchors(shapes: Array) -> tuple[Floats, Floats]:
    """Return a point inside each polygon: its centroid where that will do."""
    points = shapely.centroid(shapes)
    for row in np.flatnonzero(~shapely.contains(shapes, points)):
        points[row] = _inner_point(shapes[row])
    return shapely.get_x(points), shapely.get_y(points)


def _inner_point(shape: shapely.Geometry) -> shapely.Point:
    """Take the largest part's centroid, or else the middle of its widest stretch at that height."""
    parts = shapely.get_parts(shape)
    part = parts[np.argmax(shapely.area(parts))]
    centre = part.centroid
    if not part.contains(centre):
        west, _, east, _ = part.bounds
        line = shapely.LineString([(west, centre.y), (east, centre.y)])
        stretches = shapely.get_parts(part.intersection(line))
        centre = stretches[np.argmax(shapely.length(stretches))].centroid
    return centre if part.contains(centre) else part.point_on_surface()


def western_edge(parts: Array) -> float:
    """Return the longitude where a territory begins, going east: about 177 for Fiji."""
    bounds = shapely.bounds(parts)
    bounds = bounds[np.argsort(bounds[:, 0])]
    reached = np.maximum.accumulate(bounds[:, 2])
    gaps = bounds[:, 0] - np.append(reached[-1] - 360, reached[:-1])
    return float(bounds[np.argmax(gaps), 0])


def unrolled(parts: Array, west: float) -> Array:
    """Move the parts that lie before ``west`` on by 360°, so that a territory is in one piece."""
    parts = parts.copy()
    behind = shapely.bounds(parts)[:, 0] < west
    parts[behind] = shapely.transform(parts[behind], lambda points: np.add(points, (360, 0)))
    return parts
