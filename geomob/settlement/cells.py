"""Cut a territory into cells, and give them their people."""

from typing import Unpack

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from geomob.compiled import Array, Floats
from geomob.errors import InputError, listing, log, require_choice
from geomob.geo.index import NOWHERE, SpatialIndex, tiles_holding
from geomob.geo.projection import polygons_from_degrees
from geomob.io.counts import likely_counts
from geomob.notices import CREDIT
from geomob.options import with_options
from geomob.resources import stage
from geomob.settlement.options import Spreading
from geomob.settlement.picture import picture_of
from geomob.settlement.sharing import shared_out
from geomob.settlement.towns import (
    ESTIMATE_COLUMN,
    GEONAMES,
    holds_estimate,
    named_within,
    say_estimate,
    town_names,
    towns,
)
from geomob.territory.territory import Boundary, Territory, as_boundary, frame_of
from geomob.territory.tiling import round_size_km, tiles_of

SHAPES = ("square", "hexagon", "h3", "voronoi")


@stage("Making the cells")
@with_options
def tessellate(
    boundary: Boundary,
    *,
    shape: str | None = None,
    size_km: float | None = None,
    points: gpd.GeoDataFrame | None = None,
    **options: Unpack[Spreading],
) -> gpd.GeoDataFrame:
    """Cover a territory with cells, clipped to it, with no gaps or overlaps.

    Parameters
    ----------
    boundary : GeoDataFrame, GeoSeries or polygon
        Polygons in any CRS. A bare polygon is taken to be in degrees. They may overlap, unless
        they have a relevance.
    shape : {"square", "hexagon", "h3", "voronoi"}, optional
        By default squares, or Voronoi cells if there are ``points``.
    size_km : float, optional
        A cell's width on the ground, from side to side. H3 takes its nearest resolution. By
        default, a round size that makes a few thousand cells.
    points : GeoDataFrame, optional
        Places, such as phone towers, whose Voronoi cells take their ids and columns. Those
        outside the boundary are left out, and counted in the ``geomob`` log.

    Returns
    -------
    GeoDataFrame
        Cells in the boundary's CRS, with ``area_km2`` and ``relevance``. That is the points'
        relevance, or else the boundary's, shared out by where people live. If neither has one, it
        is 1 for each point, or the people whom GeoNames suggests for a grid cell. Where that knows
        of nobody, or with an even ``spread``, it is the cell's area. An estimate is repeated in
        ``geonames_estimate``, by which later runs know it for one.

    Notes
    -----
    A whole square has the area size², and a whole hexagon 0.866 of that. Both lie on an equal-area
    projection that is centred on the territory, so their area is right on the sphere, and within
    0.9% on the ellipsoid. Their widths are off by 0.3% at 1,000 km from the centre, by 2% at 2,500
    km and by 7% at 4,500 km. Voronoi cells are drawn on a stereographic projection. H3 cells keep
    H3's ids, and need the extra ``h3``.

    Cells that are saved as GeoJSON are always in WGS 84.

    Examples
    --------
    >>> cells = geomob.tessellate(zones, shape="hexagon", size_km=10)
    >>> round(cells["area_km2"].max()), round(cells["relevance"].sum())
    (87, 3651152)
    """
    shape = shape or ("square" if points is None else "voronoi")
    require_choice("shape", shape, SHAPES)
    if (shape == "voronoi") != (points is not None):
        raise InputError("`points` and the `shape` voronoi go together. Give both or neither.")
    if points is not None and size_km is not None:
        raise InputError("Voronoi cells take their size from the `points`. Leave out `size_km`.")
    land, boundary = as_boundary(boundary), frame_of(boundary)
    has_relevance = isinstance(boundary, gpd.GeoDataFrame) and "relevance" in boundary
    counts = Territory(boundary) if has_relevance else None
    if counts and points is None:
        counts.apart()  # before the long work
    table, shapes = tiles_of(land, shape, size_km, points)
    spread, is_pictured = options["spread"], False
    if "relevance" in table or (points is not None and not counts):
        if spread is not None:
            raise InputError("`spread` does not apply: each cell takes the relevance of its point.")
        table["relevance"] = table.get("relevance", 1.0)
    elif counts:
        table["relevance"], is_pictured = shared_out(shapes, land, counts.relevance, spread)
        if holds_estimate(counts.frame):
            table[ESTIMATE_COLUMN], is_pictured = table["relevance"], True
    elif spread != "even" and (people := _estimate(land, shapes)).any():
        table["relevance"], is_pictured = people, True
        table[ESTIMATE_COLUMN] = people
        say_estimate(people.sum())
    else:
        table["relevance"] = table["area_km2"]
    is_uncounted = points is None and not counts and isinstance(boundary, gpd.GeoDataFrame)
    if is_uncounted and (names := likely_counts(boundary)):
        log.warning(
            f"The boundary's {listing(names)} may count its people, but is not used. To share it "
            "among the cells, name it with `relevance`."
        )
    return _as_zones(table, shapes, land, is_pictured)


def named_cells(land: Territory) -> gpd.GeoDataFrame:
    """Cut some land into a few thousand hexagons, with their people and their largest ``town``."""
    table, shapes = tiles_of(land, "hexagon", round_size_km(land), None)
    cells = _as_zones(table.assign(relevance=_estimate(land, shapes)), shapes, land, True)
    return cells.assign(town=largest_towns(SpatialIndex(shapes, np.arange(len(shapes))), shapes))


def largest_towns(index: SpatialIndex, shapes: Array) -> Array:
    """Return the name of the largest town in each polygon, or None."""
    world, rows = towns(), named_within(*shapely.total_bounds(shapes))
    rows = rows[np.argsort(world.listed[rows], kind="stable")]
    zone, names = index.find(world.lon[rows], world.lat[rows]), np.full(len(shapes), None)
    names[zone[zone != NOWHERE]] = town_names()[rows[zone != NOWHERE]]
    return names


def _estimate(land: Territory, shapes: Array) -> Floats:
    dots = picture_of(land, len(shapes))
    zone = tiles_holding(shapes, dots.lon, dots.lat)
    return np.bincount(zone + 1, dots.people, len(shapes) + 1)[1:].astype(np.float64)


def _as_zones(
    table: pd.DataFrame, shapes: Array, land: Territory, is_pictured: bool
) -> gpd.GeoDataFrame:
    geometry = polygons_from_degrees(shapes, land.crs)
    tiles = gpd.GeoDataFrame(table.rename_axis("zone"), geometry=geometry, crs=land.crs)
    tiles.attrs = {CREDIT: GEONAMES} if is_pictured else {}
    return tiles
