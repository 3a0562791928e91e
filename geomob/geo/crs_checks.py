"""Refuse coordinates that cannot be in the CRS that they are labelled with."""

import numpy as np
import shapely
from pyproj import CRS

from geomob.compiled import Array, Floats
from geomob.errors import InputError
from geomob.geo.projection import to_degrees
from geomob.geo.sphere import haversine_km, wrap_longitude

# Countries stretch one UTM zone over all their land, up to about 600 km past its edge.
_FARTHEST_KM = 1000
_SAMPLE = 2000


def sampled_corners(shapes: Array) -> tuple[Floats, Floats]:
    """Return two corners of some of the shapes, but for those that are nowhere."""
    boxes = shapely.bounds(shapes[:: len(shapes) // _SAMPLE + 1])
    x, y = boxes[np.isfinite(boxes).all(axis=1) & boxes.any(axis=1)].reshape(-1, 2).T
    return x, y


def refuse_degrees(x: Floats, y: Floats, crs: CRS, subject: str, remedy: str) -> None:
    """Refuse degrees that were given a projected CRS, and not converted to it."""
    if not crs.is_projected or not len(x):
        return
    # A plan that is drawn from (0, 0) is small, and not in degrees.
    is_plan = x.min() == 0 and y.min() == 0
    if np.abs(x).max() <= 360 and np.abs(y).max() <= 90 and not is_plan:
        raise InputError(
            f"{subject} is labelled '{crs.name}', but its coordinates, such as ({x[0]:.8g}, "
            f"{y[0]:.8g}), look like degrees. {remedy}"
        )


def refuse_far_away(x: Floats, y: Floats, crs: CRS, subject: str) -> None:
    """Refuse coordinates that all lie far from the part of the Earth that their CRS is for."""
    if not crs.is_projected or crs.area_of_use is None or not len(x):
        return
    west, south, east, north = crs.area_of_use.bounds
    half = ((east - west) % 360 or 360) / 2
    lon, lat = to_degrees(x, y, crs)
    on_earth = np.isfinite(lon + lat)
    lon, lat = lon[on_earth], lat[on_earth]
    nearest_lon = west + half + wrap_longitude(lon - west - half).clip(-half, half)
    km = haversine_km(lon, lat, nearest_lon, lat.clip(south, north))
    if not (km <= _FARTHEST_KM).any():
        place = f"{km.min():,.0f} km outside the area of that CRS" if len(km) else "off the Earth"
        raise InputError(
            f"{subject} is labelled '{crs.name}', which puts it {place}. Give the CRS that it is "
            f"really in as `crs`. If the label is right, give `crs` {crs.to_string()}."
        )
