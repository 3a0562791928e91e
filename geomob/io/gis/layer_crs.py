"""Settle the CRS of a layer: the user's if given, or else its own, where that makes sense."""

import geopandas as gpd
import numpy as np
from pyproj import CRS

from geomob.errors import InputError, log
from geomob.geo.crs_checks import refuse_degrees, refuse_far_away, sampled_corners
from geomob.geo.projection import CrsLike, parse_crs
from geomob.territory.territory import check_degrees


def settled_crs(geometry: gpd.GeoSeries, chosen: CrsLike | None, name: str = "The layer") -> CRS:
    """Return the CRS to read some shapes in. ``name`` is their file's."""
    stated = geometry.crs
    crs = stated if chosen is None else parse_crs(chosen)
    if crs is None or crs.name.startswith("Undefined"):
        why = " (its .prj file is missing)" if name.lower().endswith((".shp", ".zip")) else ""
        raise InputError(
            f"{name} does not say its CRS{why}. Give its `crs`, such as EPSG:4326 for degrees."
        )
    x, y = sampled_corners(np.asarray(geometry.array))
    # A few impossible points are faults of their own, which each reader counts or refuses.
    if crs.is_geographic and len(x) and ((np.abs(x) > 360) | (np.abs(y) > 90)).mean() >= 0.5:
        check_degrees(x, y)
    # A CRS of the user's own making may well be centred on a small site.
    if chosen is None or crs.area_of_use:
        refuse_degrees(x, y, crs, name, "Give `crs` EPSG:4326.")
    if chosen is None:
        refuse_far_away(x, y, crs, name)
    elif stated not in (None, crs):
        log.warning(f"{name} says it is in '{stated.name}'. `crs` overrules that.")
    return crs
