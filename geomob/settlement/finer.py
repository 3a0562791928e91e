"""Turn a population that is finer than the zones into dots."""

from functools import partial

import geopandas as gpd
import numpy as np
import shapely
from scipy.spatial import KDTree

from geomob.compiled import Floats
from geomob.geo.projection import WGS84
from geomob.geo.sphere import arcs_km, unit_vectors, wrap_longitude
from geomob.geo.water import Shores
from geomob.io.gis.rasters import pixels_by_zone, within_raster
from geomob.notices import IS_REAL
from geomob.records.column_names import TIME_NAMES
from geomob.settlement.counts import Counts, counted_shapes, holds_polygons
from geomob.settlement.dots import Dots
from geomob.settlement.layers import Finer, settlement_of
from geomob.settlement.streets import Streets
from geomob.territory.lookup import degrees_of_records
from geomob.territory.territory import Territory, as_boundary

TOWN_PEOPLE_PER_KM2 = 2500

_LEAST_KM = 0.02
# A point whose people reach further than this, some 200 m, is a town and not a door or a block.
_TOWN_DEGREES = 0.002
# A pixel that reaches further than this from its middle knows less of the shore than we do.
_COARSE_DEGREES, _PARTS = 0.015, 12


def shows_homes(counts: Counts) -> bool:
    """Say whether a source tells where in a zone its people live.

    Visits are not used, as an agent's home would then point to a real person's.
    """
    rows = counts.table.rows
    if counts.kind == "codes" or rows.attrs.get(IS_REAL):
        return False
    return bool(holds_polygons(rows)) or not counts.table.named(["user", "location", *TIME_NAMES])


def finer_dots(territory: Territory, counts: Counts, streets: Streets | None) -> Finer | None:
    """Return the people in each zone, unless the source says nothing of where they live in it."""
    if not shows_homes(counts):
        return None
    if counts.kind == "raster" and counts.file:
        columns = pixels_by_zone(territory, counts.file, counts.options)
        pixels = _ashore(Dots(*columns, is_trusted=np.ones(len(columns[0]), np.bool_)), territory)
        return Finer(pixels, partial(within_raster, territory, counts.file, counts.options))
    source, _, amounts, _ = counted_shapes(counts)
    if holds_polygons(source):
        dots = _in_polygons(as_boundary(source[amounts > 0]), amounts[amounts > 0], streets)
    else:
        dots = _around_points(*degrees_of_records(source), amounts)
        dots = _towns_on_streets(dots, streets) if streets else dots
    return Finer(dots.within(territory))


def _ashore(pixels: Dots, territory: Territory) -> Dots:
    """Move the people of each coarse pixel on a coast to its dry part, if it has any."""
    shores, rows = Shores(), np.flatnonzero(pixels.north > _COARSE_DEGREES)
    glance = _cut_up(pixels.only(rows), 3)
    rows = rows[~shores.is_dry(glance.lon, glance.lat).reshape(-1, 3**2).all(axis=1)]
    parts = _cut_up(pixels.only(rows), _PARTS)
    is_kept = shores.is_dry(parts.lon, parts.lat)
    is_kept &= territory.index.find(parts.lon, parts.lat) == parts.zone
    kept = is_kept.reshape(-1, _PARTS**2).sum(axis=1)
    parts = parts._replace(people=parts.people / kept.clip(1).repeat(_PARTS**2))
    whole = np.delete(np.arange(len(pixels.lon)), rows[kept > 0])
    return Dots.joined([pixels.only(whole), parts.only(is_kept)])


def _cut_up(dots: Dots, side: int) -> Dots:
    """Cut each dot into a square of smaller ones, each with all of its people."""
    parts = dots.only(np.arange(len(dots.lon)).repeat(side**2))
    steps = np.indices((side, side)).reshape(2, -1) * 2 + 1 - side
    across, up = np.tile(steps, len(dots.lon))
    east, north = parts.east / side, parts.north / side
    lon, lat = wrap_longitude(parts.lon + across * east), parts.lat + up * north
    return parts._replace(lon=lon, lat=lat, east=east, north=north)


def _around_points(lon: Floats, lat: Floats, people: Floats) -> Dots:
    """Give each point room for its people, up to half of the way to its neighbour."""
    vectors = unit_vectors(lon, lat)
    apart_km = arcs_km(
        KDTree(np.unique(vectors, axis=0)).query(vectors, 2)[0][:, 1].clip(max=1) ** 2
    )
    km = np.minimum(np.sqrt(people / TOWN_PEOPLE_PER_KM2), apart_km) / 2
    return Dots.squares(lon, lat, km.clip(_LEAST_KM), people)


def _towns_on_streets(dots: Dots, streets: Streets) -> Dots:
    """Settle the square of each town as a polygon, so that its homes lie along its streets."""
    is_town = (dots.north > _TOWN_DEGREES) & (dots.people > 0)
    if not is_town.any():
        return dots
    towns = dots.only(is_town)
    middle, reach = np.array([towns.lon, towns.lat]), np.array([towns.east, towns.north])
    squares = gpd.GeoDataFrame(geometry=shapely.box(*middle - reach, *middle + reach), crs=WGS84)
    settled = _in_polygons(as_boundary(squares), towns.people, streets)
    return Dots.joined([dots.only(~is_town), settled])


def _in_polygons(polygons: Territory, people: Floats, streets: Streets | None) -> Dots:
    """Settle each polygon as if it were a zone."""
    dots = settlement_of(polygons, people, None, streets).dots
    rest = Dots.filling(polygons.shapes, people * (1 - dots.by_zone(len(polygons))).clip(0))
    return Dots.joined([dots._replace(people=dots.people * people[dots.zone]), rest])
