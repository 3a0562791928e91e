"""Cut a territory into cells."""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from pyproj import CRS

from geomob.compiled import Array
from geomob.errors import InputError, log, require_between
from geomob.geo.clipping import clip
from geomob.geo.index import NOWHERE
from geomob.geo.polygons import area_km2, centre_of_area
from geomob.geo.projection import (
    WGS84,
    cut_at_180,
    local_projection,
    reproject,
)
from geomob.geo.sphere import EARTH_RADIUS_KM, haversine_km
from geomob.territory import cells
from geomob.territory.cleaning import merge_identical_places
from geomob.territory.relevance import report_outside
from geomob.territory.territory import Territory

_FARTHEST_KM = 16_000
_EDGE_STEP_METRES = 2000
_SPECK_KM2 = 1e-10


def tiles_of(
    land: Territory, shape: str, size_km: float | None, points: gpd.GeoDataFrame | None
) -> tuple[pd.DataFrame, Array]:
    """Return a row for each cell, with its ``area_km2``, and their shapes in degrees."""
    table, shapes = _grid(land, shape, size_km) if points is None else _around_points(land, points)
    table = table.assign(area_km2=area_km2(shapes))
    kept = (table["area_km2"] > _SPECK_KM2).to_numpy()
    table = table[kept].copy()
    return table.reset_index(drop=True) if points is None and shape != "h3" else table, shapes[kept]


def round_size_km(land: Territory) -> float:
    """Return a round width that cuts some land into a few thousand cells."""
    area, sizes = (
        area_km2(np.array([land.outline])).sum(),
        np.outer(10.0 ** np.arange(-2, 3), [1, 2, 5]).ravel(),
    )
    return float(sizes[np.abs(np.log(area / sizes**2 / 3000)).argmin()])


def _flattened(land: Territory, kind: str) -> tuple[CRS, shapely.Geometry, float]:
    """Return a plane centred on the land, the land in it, and how far the land reaches."""
    centre = centre_of_area(land.shapes)
    parts = shapely.segmentize(shapely.get_parts(land.outline), 0.05)
    reach_km = haversine_km(*centre, *shapely.get_coordinates(parts).T).max()
    if reach_km > _FARTHEST_KM:
        raise InputError("The boundary goes round the globe. Pick a part of it with `where`.")
    plane = local_projection(kind, *centre)
    return plane, shapely.multipolygons(reproject(parts, WGS84, plane)), reach_km


def _clipped(whole: Array, plane: CRS, land: Territory) -> Array:
    shapes = reproject(shapely.segmentize(whole, _EDGE_STEP_METRES), plane, WGS84)
    return clip(cut_at_180(shapes, drawn_in_degrees=False), land.outline)


def _grid(land: Territory, shape: str, size_km: float | None) -> tuple[pd.DataFrame, Array]:
    area = area_km2(np.array([land.outline])).sum()
    if size_km is None:
        size_km = round_size_km(land)
        log.info(f"Chose a `size_km` of {size_km:g}.")
    require_between("size_km", size_km, 0.001, 2000)
    cell_area = size_km**2 * (1 if shape == "square" else cells.HEXAGON_AREA)
    cells.require_few_cells(
        area / (cells.h3_resolution(size_km)[1] if shape == "h3" else cell_area)
    )

    plane, outline, reach_km = _flattened(land, "laea")
    if shape == "h3":
        ids, whole = cells.h3_cells(outline, plane, size_km)
        return pd.DataFrame(index=ids), _clipped(whole, plane, land)
    stretch = 1 / np.cos(reach_km / EARTH_RADIUS_KM / 2) - 1
    if stretch > 0.01:
        log.warning(
            f"The farthest cells keep their area, but are up to {stretch:.0%} out of shape."
        )
    whole = (cells.squares if shape == "square" else cells.hexagons)(outline, 1000 * size_km)
    return pd.DataFrame(index=range(len(whole))), _clipped(whole, plane, land)


def _around_points(land: Territory, points: gpd.GeoDataFrame) -> tuple[pd.DataFrame, Array]:
    if not Territory(points).is_points:
        raise InputError("`points` must be points, and these are polygons.")
    places = Territory(merge_identical_places(points))
    inside = land.index.find(*places.anchors) != NOWHERE
    report_outside(inside.sum(), len(inside), "points")
    if places.has_relevance and places.relevance[inside].any():
        report_outside(places.relevance[inside].sum(), places.relevance.sum(), "of their relevance")
    table = places.frame[inside].drop(columns=places.frame.active_geometry_name)
    return pd.DataFrame(table), nearest_land(land, places.shapes[inside])


def nearest_land(land: Territory, points: Array) -> Array:
    """Return the land that is nearest to each of some distinct points, all in degrees."""
    cells.require_few_cells(len(points))
    # A stereographic plane keeps angles, so near neighbours compare distances as on the sphere.
    plane, outline, _ = _flattened(land, "stere")
    return _clipped(cells.voronoi_cells(outline, reproject(points, WGS84, plane)), plane, land)
