"""Geometry between the user's CRS and WGS 84 degrees, where all measuring is done."""

from functools import lru_cache
from typing import TypeAlias

import numpy as np
import shapely
from pyproj import CRS, Transformer
from pyproj.exceptions import CRSError, ProjError
from shapely.affinity import translate

from geomob.compiled import Array, Floats
from geomob.errors import InputError
from geomob.geo.sphere import EARTH_RADIUS_KM, haversine_km, wrap_longitude

CrsLike: TypeAlias = CRS | str | int

WGS84 = CRS.from_epsg(4326)

# An edge that is straight in a projection bends in degrees. In steps this short, it strays by
# under 2 cm up to 75° of latitude.
_EDGE_STEP_METRES = 500
EDGE_TOLERANCE_DEGREES = 2e-7

# An edge drawn in degrees is straight on the map, unless its ends lie this close across the seam.
_SEAM_DEGREES = 40


def parse_crs(crs: CrsLike) -> CRS:
    """Understand a CRS however the user wrote it."""
    try:
        return CRS.from_user_input(crs)
    except CRSError:
        raise InputError(f"`crs` {crs!r} is not a known CRS. Write it like EPSG:32632.") from None


@lru_cache(maxsize=32)
def _transformer(source: CRS, target: CRS) -> Transformer:
    try:
        return Transformer.from_crs(source, target, always_xy=True)
    except ProjError:
        raise InputError(
            f"The CRS '{source.name}' cannot be placed on the Earth. Give the right one with `crs`."
        ) from None


def to_degrees(x: Floats, y: Floats, crs: CRS) -> tuple[Floats, Floats]:
    """Return the WGS 84 longitude and latitude of coordinates in ``crs``."""
    lon, lat = _transformer(crs, WGS84).transform(x, y)
    with np.errstate(invalid="ignore"):
        return wrap_longitude(np.asarray(lon)), np.asarray(lat)


def from_degrees(lon: Floats, lat: Floats, crs: CRS) -> tuple[Floats, Floats]:
    """Return coordinates in ``crs``, or NaN for a point that the CRS cannot show."""
    x, y = (np.asarray(axis) for axis in _transformer(WGS84, crs).transform(lon, lat))
    if crs.is_geographic:
        return x, y
    with np.errstate(invalid="ignore"):
        comes_back = haversine_km(lon, lat, *to_degrees(x, y, crs)) < 0.1
    return np.where(comes_back, x, np.nan), np.where(comes_back, y, np.nan)


def local_projection(kind: str, lon: float, lat: float) -> CRS:
    """Return an azimuthal projection of the sphere, in metres, centred on a point."""
    return CRS.from_dict({"proj": kind, "lon_0": lon, "lat_0": lat, "R": 1000 * EARTH_RADIUS_KM})


def reproject(shapes: Array, source: CRS, target: CRS) -> Array:
    """Move each vertex from one CRS to another."""
    return shapely.transform(shapes, _transformer(source, target).transform, interleaved=False)


def polygons_in_degrees(polygons: Array, crs: CRS) -> Array:
    """Return polygons in WGS 84 that cover the same ground, cut in two where they cross 180°."""
    if not crs.is_geographic:
        step = _EDGE_STEP_METRES / crs.axis_info[0].unit_conversion_factor
        # Coordinates in the wrong unit must not turn into billions of vertices.
        polygons = shapely.segmentize(polygons, max(step, shapely.length(polygons).sum() / 2e7))
    shapes = reproject(polygons, crs, WGS84)
    if not np.isfinite(shapely.bounds(shapes)).all():
        raise InputError(f"The coordinates do not fit '{crs.name}'. Give the right one with `crs`.")
    return cut_at_180(shapes, drawn_in_degrees=crs.is_geographic)


def polygons_from_degrees(shapes: Array, crs: CRS) -> Array:
    """Return polygons in ``crs``, joined again at 180° unless its map ends there."""
    if crs == WGS84:
        return shapes
    moved = reproject(shapes, WGS84, crs)
    invalid = ~shapely.is_valid(moved)
    moved[invalid] = repaired(moved[invalid])
    return moved


def cut_at_180(polygons: Array, *, drawn_in_degrees: bool) -> Array:
    """Fold polygons in degrees into ±180°. Edges that came from a projection go the short way."""
    longest = 360 - _SEAM_DEGREES if drawn_in_degrees else 180
    shapes = np.array(polygons)
    west, _, east, _ = shapely.bounds(shapes).T
    for row in np.flatnonzero((east - west > longest) | (east > 180) | (west < -180)):
        shapes[row] = _cut_polygon(shapes[row], longest)
    return shapes


def repaired(shapes: Array | shapely.Geometry) -> Array | shapely.Geometry:
    """Make polygons valid without losing area, as ``buffer(0)`` can."""
    return shapely.make_valid(shapes, method="structure", keep_collapsed=False)


def _cut_polygon(shape: shapely.Geometry, longest: float) -> shapely.Geometry:
    pieces = []
    for part in shapely.get_parts(shape):
        west, _, east, _ = part.bounds
        if west >= -180 and east <= 180 and east - west <= longest:
            pieces.append(repaired(part))
            continue
        shell, *holes = (_ring_on_map(ring, longest) for ring in shapely.get_rings(part))
        pieces.append(shell.difference(shapely.union_all(holes)) if holes else shell)
    return shapely.union_all(pieces)


def _ring_on_map(ring: shapely.LinearRing, longest: float) -> shapely.Geometry:
    """Fill a ring whose edges over ``longest`` go the other way round, and fold it into ±180°."""
    points = shapely.get_coordinates(ring)
    steps = np.diff(points[:, 0])
    crosses = np.abs(steps) > longest
    # An edge from -180 to 180 may be the side of a world map rather than a step of no length.
    on_side = np.abs(points[:, 0]) == 180
    crosses &= ~(on_side[1:] & on_side[:-1] & (on_side.all() | (np.abs(points[1:, 1]) > 89)))
    turns = np.where(crosses, -np.sign(steps), 0)
    points[1:, 0] += 360 * np.cumsum(turns)
    if turns.sum():
        pole = np.copysign(90, points[:, 1].mean())
        points = np.vstack([points, [points[-1, 0], pole], [points[0, 0], pole]])
    filled = repaired(shapely.Polygon(points))
    world = shapely.box(-180, -90, 180, 90)
    copies = [translate(filled, shift).intersection(world) for shift in (-360, 0, 360)]
    parts = shapely.get_parts(copies)
    return shapely.union_all(parts[shapely.area(parts) > 0])
