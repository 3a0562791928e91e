"""Count a zone once where each of its islands repeats its row."""

import re

import geopandas as gpd
import pandas as pd
import shapely

from geomob.errors import counted, listing, log
from geomob.territory.matching import COUNTERS

_CODE = re.compile(r"(?i)id$|cod|fips|^zone$")


def key_of_parts(features: gpd.GeoDataFrame, counts: str) -> str | None:
    """Return a column of names or codes under which some polygons repeat their count."""
    if not _are_polygons(features) or features[counts].is_unique:
        return None
    labels = [
        name
        for name in features.columns.drop([features.active_geometry_name, counts])
        if pd.api.types.infer_dtype(features[name]) == "string" or _CODE.search(str(name))
    ]
    return next((name for name in labels if _repeats_counts(features, name, counts)), None)


def describe_parts(features: gpd.GeoDataFrame, key: str, counts: str) -> str:
    """Say what ``key_of_parts`` found."""
    first = features[key][features[key].duplicated()].dropna().iloc[0]
    return (
        f"Polygons with the same '{key}' have the same '{counts}' (first: {first}), so a zone in "
        "several parts would be counted once for each."
    )


def with_parts_joined(features: gpd.GeoDataFrame, key: str, counts: str | None) -> gpd.GeoDataFrame:
    """Make one zone of the polygons that share an id, if they repeat one row."""
    ids = features[key]
    if key == features.active_geometry_name or ids.is_unique or not _are_polygons(features):
        return features
    if counts is None:
        # Each part may have an area and a serial number of its own.
        cells = pd.DataFrame(features).select_dtypes(exclude=["geometry", "floating"])
        cells = cells[[name for name in cells if str(name).lower() not in COUNTERS]]
        are_parts = cells.astype(str).duplicated().equals(ids.duplicated())
        # A file that keeps some zone's islands in one row repeats a name only for a namesake.
        are_parts &= bool((shapely.get_num_geometries(features.geometry.to_numpy()) == 1).all())
    else:
        are_parts = _repeats_counts(features, key, counts)
    if not are_parts or ids.hasnans:
        return features
    shapes = features.geometry.groupby(ids, sort=False).agg(shapely.union_all)
    log.warning(
        f"Joined {counted(len(ids) - len(shapes), 'polygon')} to others with the same '{key}', "
        f"as parts of one zone: {listing(ids[ids.duplicated()].unique())}."
    )
    return features[~ids.duplicated()].set_geometry(shapes.to_numpy(), crs=features.crs)


def _are_polygons(features: gpd.GeoDataFrame) -> bool:
    return bool((shapely.get_dimensions(features.geometry.to_numpy()) == 2).all())


def _repeats_counts(features: gpd.GeoDataFrame, key: str, counts: str) -> bool:
    amounts = pd.to_numeric(features[counts], errors="coerce")
    if (pd.to_numeric(features[key], errors="coerce") == amounts).all():
        return False  # It is a copy of the counts.
    zones = features[counts][amounts.fillna(1) != 0].groupby(features[key])
    sizes = zones.size()
    # Unlike classes of land, most zones are in one piece, and have a count of their own.
    return bool(
        0 < (sizes > 1).sum() <= len(sizes) / 2
        and (zones.nunique() == 1).all()
        and zones.first().nunique() > min(len(sizes) / 2, 100)
    )
