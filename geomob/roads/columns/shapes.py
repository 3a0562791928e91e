"""Check the roads' lines, and measure them."""

import geopandas as gpd
import numpy as np
import shapely
from pyproj import CRS

from geomob.compiled import Floats, Ints
from geomob.errors import InputError, TooLargeError, counted, listing, log
from geomob.geo.projection import to_degrees
from geomob.geo.sphere import haversine_km
from geomob.resources import require_memory
from geomob.territory.territory import check_degrees

MOST_POINTS = 30_000_000
SMALLER = "Cut the roads to your region, or keep only the main ones, with QGIS or osmium."

_BYTES_PER_POINT = 300


def only_lines(features: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """Keep the lines, which must lie on Earth and fit in memory."""
    shapes = features.geometry.to_numpy()
    is_line = (shapely.get_dimensions(shapes) == 1) & ~shapely.is_empty(shapes)
    if not is_line.any():
        kinds = listing(features.geom_type.dropna().unique())
        raise InputError(f"The `roads` must be lines, and these are {kinds}.")
    if not is_line.all():
        log.warning(f"Left out {counted((~is_line).sum(), 'feature')} of the roads with no line.")
        features, shapes = features[is_line], shapes[is_line]
    if (points := int(shapely.get_num_coordinates(shapes).sum())) > MOST_POINTS:
        raise TooLargeError(
            f"The roads have {points:,} points, and the most is {MOST_POINTS:,}. {SMALLER}"
        )
    require_memory(points * _BYTES_PER_POINT, "The network of roads", SMALLER)
    x, y = shapely.get_coordinates(shapes).T
    if features.crs.is_geographic:
        check_degrees(x, y)
    if not np.isfinite(to_degrees(x, y, features.crs)[0]).all():
        raise InputError(f"The roads do not fit '{features.crs.name}'. Give their right `crs`.")
    return features


def km_between(starts: Floats, ends: Floats, crs: CRS) -> Floats:
    """Measure from each row of x and y to its counterpart."""
    first, second = (to_degrees(own[:, 0], own[:, 1], crs) for own in (starts, ends))
    return haversine_km(*first, *second)


def lengths_km(lines: gpd.GeoSeries) -> Floats:
    """Measure lines on the sphere. None is quite 0, so that each has a speed."""
    parts, owner = shapely.get_parts(lines.to_numpy(), return_index=True)
    points, part = shapely.get_coordinates(parts, return_index=True)
    steps = km_between(points[:-1], points[1:], lines.crs) * (np.diff(part) == 0)
    return np.bincount(owner[part[1:]], steps, len(lines)).astype(np.float64).clip(1e-9)


def ends_of(lines: gpd.GeoSeries) -> tuple[Floats, Ints]:
    """Return all the lines' coordinates, and the rows of each line's first and of its last."""
    counts = shapely.get_num_coordinates(lines.to_numpy())
    last = counts.cumsum() - 1
    return shapely.get_coordinates(lines.to_numpy()), np.stack([last - counts + 1, last])
