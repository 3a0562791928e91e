"""Mend the geometry that agencies ship, and say what was mended."""

from collections.abc import Iterable

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from geomob.errors import InputError, counted, log
from geomob.geo.projection import cut_at_180, repaired
from geomob.territory.lookup import is_somewhere
from geomob.territory.matching import MERGED_IDS
from geomob.territory.selection import advice_on_repeats
from geomob.territory.territory import check_degrees

_POINT, _MULTIPOINT, _COLLECTION = 0, 4, 7


def clean_geometry(features: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """Repair invalid polygons, and leave out features that are nowhere."""
    shapes = np.array(shapely.force_2d(features.geometry.to_numpy()))
    kinds = shapely.get_type_id(shapes)
    single = (kinds == _MULTIPOINT) & (shapely.get_num_geometries(shapes) == 1)
    shapes[single] = shapely.get_geometry(shapes[single], 0)
    for row in np.flatnonzero(kinds == _COLLECTION):
        parts = shapely.get_parts(shapes[row])
        shapes[row] = shapely.union_all(repaired(parts[shapely.get_dimensions(parts) == 2]))

    is_polygon = shapely.get_dimensions(shapes) == 2
    invalid = is_polygon & ~shapely.is_valid(shapes)
    if features.crs.is_geographic:
        check_degrees(*shapely.get_coordinates(shapes).T)
        shapes[is_polygon] = cut_at_180(shapes[is_polygon], drawn_in_degrees=True)
        points = np.flatnonzero((shapely.get_type_id(shapes) == _POINT) & ~shapely.is_empty(shapes))
        shapes[points[~is_somewhere(*shapely.get_coordinates(shapes[points]).T)]] = None
    if invalid.any():
        shapes[invalid] = repaired(shapes[invalid])
        log.warning(f"Repaired {counted(invalid.sum(), 'invalid polygon')}.")

    nowhere = shapely.is_missing(shapes) | shapely.is_empty(shapes)
    if nowhere.all():
        raise InputError("No feature has a geometry.")
    if nowhere.any():
        log.warning(
            f"Left out {counted(nowhere.sum(), 'feature')} with no geometry, or at exactly (0, 0) "
            f"(first: row {features.index[nowhere.argmax()]})."
        )
    cleaned = features.set_geometry(gpd.array.from_shapely(shapes, crs=features.crs))
    return cleaned[~nowhere]


def without_copies(features: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """Keep one of the polygons that are listed again, with the same shape and the same cells."""
    shapes = features.geometry.to_numpy()
    alike = pd.DataFrame(shapely.bounds(shapes)).duplicated(keep=False).to_numpy()
    rows = np.flatnonzero(alike & (shapely.get_dimensions(shapes) == 2))
    cells = pd.DataFrame(features.iloc[rows]).drop(columns=features.active_geometry_name)
    cells = cells.astype(str).assign(geometry=shapely.to_wkb(shapely.normalize(shapes[rows])))
    copies = rows[cells.duplicated().to_numpy()]
    if not len(copies):
        return features
    log.warning(f"Left out {counted(len(copies), 'polygon')} that the layer lists again, exactly.")
    return features.iloc[np.delete(np.arange(len(features)), copies)]


def require_listed_once(features: gpd.GeoDataFrame, key: str, counts: str) -> None:
    """Refuse places with counts that come again under one id at one point, as for each year."""
    ids = features[key]
    if ids.is_unique or not (features.geom_type == "Point").all():
        return
    places = pd.DataFrame(shapely.bounds(features.geometry.to_numpy())).assign(id=ids.array)
    again = places.duplicated().to_numpy() & ids.notna().to_numpy()
    if again.any():
        first = ids.iloc[again.argmax()]
        raise InputError(
            f"The same place is listed again in {counted(again.sum(), 'row')} (first: "
            f"'{key}' {first}), so its count would be added to itself. "
            + advice_on_repeats(features.drop(columns=counts), ids.isin([first]).to_numpy())
        )


def merge_identical_places(
    places: gpd.GeoDataFrame, amounts: Iterable[str] = ()
) -> gpd.GeoDataFrame:
    """Make places at one point into the one with the least id, adding up relevance and amounts."""
    point, distinct = pd.factorize(places.geometry.x + 1j * places.geometry.y)
    if len(distinct) == len(places):
        return places
    log.warning(
        f"Merged {counted(len(places) - len(distinct), 'place')} into others at identical "
        f"coordinates, leaving {len(distinct):,}."
    )
    for name in {"relevance", *amounts} & set(places.columns):
        places = places.assign(**{name: places[name].groupby(point).transform("sum")})
    by_id = places.index.argsort()
    kept = np.sort(by_id[np.unique(point[by_id], return_index=True)[1]])
    if places.index.name is not None:
        absorbed = np.delete(np.arange(len(places)), kept)
        ids = pd.Series(places.index[absorbed].astype(str)).groupby(point[absorbed]).agg("|".join)
        places = places.assign(**{MERGED_IDS: ids.reindex(point).array})
    return places.iloc[kept]
