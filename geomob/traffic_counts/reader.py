"""Read the sites at which vehicles were counted."""

import os
from pathlib import Path
from typing import TypeAlias

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from geomob.compiled import Floats
from geomob.errors import InputError, counted, log
from geomob.files import AnyPath, existing_file
from geomob.frames import as_pandas
from geomob.geo.projection import WGS84
from geomob.io.gis.layers import as_features, read_rows
from geomob.io.table import Table, plain_name
from geomob.io.text.values import refuse_cells, to_numbers
from geomob.options import Column, refuse
from geomob.traffic_counts.options import SiteReading

Counts: TypeAlias = AnyPath | pd.DataFrame

_COUNTS = (
    "count", "counts", "traffic_count", "daily_count", "aadt", "aadf", "adt", "aawdt", "awdt",
    "all_motor_vehicles", "vehicles", "vehicles_per_day", "volume", "dtv", "tmja", "tgm", "imd",
)  # fmt: skip
_BEARINGS = ("bearing", "heading", "azimuth")
_DIRECTIONS = ("direction", "direction_of_travel", "dir")
_ROADS = ("ref", "road_number", "road_name", "road", "route", "route_name", "street", "street_name")
_CLASSES = ("road_class", "highway", "facility", "functional_class", "fclass")

_COMPASS = ("n", "ne", "e", "se", "s", "sw", "w", "nw")
_BOTH_WAYS = ("", "both", "bothways", "bothdirections", "twoway", "2way", "c", "combined", "all")


def read_sites(counts: Counts, options: SiteReading) -> gpd.GeoDataFrame:
    """Return points in degrees with their own columns, and those that the matching uses.

    These are ``count``, ``bearing``, which is NaN for both directions, ``road`` and ``road_class``.
    """
    counts = as_pandas(counts)
    if isinstance(counts, pd.DataFrame):
        refuse(options, "layer encoding", "the counts are a frame")
        stored, file = Table.of(counts), Path("The table of counts")
    elif isinstance(counts, str | os.PathLike):
        file = existing_file(counts)
        stored = read_rows(file, options["layer"], options["encoding"], asked=f"{options['where']}")
    else:
        raise InputError("The traffic counts must be a file, or a table with a row for each site.")
    sites = as_features(stored, file, options).to_crs(WGS84).reset_index(drop=True)
    table = Table(sites.drop(columns="geometry"), stored.form)
    column = table[table.require("count", options["count"], _COUNTS)]
    vehicles = to_numbers(column, stored.decimal_hint())
    refuse_cells(column, (vehicles < 0) | np.isinf(vehicles), ". Leave a missing count blank.")
    sites = sites.assign(
        count=vehicles,
        bearing=_bearings(table, options["bearing"]),
        road=_words(table, "road", options["road"], _ROADS),
        road_class=_words(table, "road_class", options["road_class"], _CLASSES),
        geometry=_points(sites.geometry),
    )
    is_whole = sites["count"].notna() & np.isfinite(sites.geometry.x + sites.geometry.y)
    if not is_whole.any():
        raise InputError("No site has both a count and a position.")
    if not is_whole.all():
        log.warning(f"Left out {counted((~is_whole).sum(), 'site')} with no count or no position.")
    _refuse_repeats(sites[is_whole])
    return sites[is_whole]


def _points(shapes: gpd.GeoSeries) -> gpd.GeoSeries:
    """Take a count that is drawn along its road at the middle of the line."""
    points = shapes.to_numpy().copy()
    is_line = shapes.geom_type.isin(["LineString", "MultiLineString"]).to_numpy()
    points[is_line] = shapely.line_interpolate_point(points[is_line], 0.5, normalized=True)
    if (shapely.get_dimensions(points) == 2).any():
        raise InputError("The traffic counts are polygons. They must be points or lines.")
    points[shapely.is_empty(points)] = None
    return gpd.GeoSeries(shapely.centroid(points), crs=shapes.crs)


def _words(table: Table, option: str, chosen: Column | None, usual: tuple[str, ...]) -> pd.Series:
    name = None if table.is_none(chosen) else table.find(option, chosen) or table.first(*usual)
    return (table[name] if name else pd.Series(None, table.rows.index)).astype("string")


def _bearings(table: Table, chosen: Column | None) -> Floats:
    """Read degrees, or the points of the compass as in 'N', 'NB' and 'northbound'."""
    in_degrees = None if table.is_none(chosen) else table.find("bearing", chosen, _BEARINGS)
    name = None if table.is_none(chosen) else in_degrees or table.first(*_DIRECTIONS)
    if name is None:
        return np.full(len(table), np.nan)
    column = table[name]
    words = column.astype("string").fillna("").map(plain_name).astype("string")
    letters = words.str.replace(r"orth|outh|ast|est|(?<=.)b(ound)?$", "", regex=True)
    bearings = letters.map({point: 45.0 * n for n, point in enumerate(_COMPASS)}).astype(float)
    is_other = bearings.isna() & ~words.isin(_BOTH_WAYS)
    if in_degrees is None:  # A `direction` of 1 or 2 is a code, and no angle.
        why = (
            ", which is no point of the compass. Name a column of degrees with `bearing`, or none."
        )
        refuse_cells(column, is_other, why)
        return bearings.to_numpy()
    degrees = to_numbers(column.where(is_other), table.decimal_hint())
    refuse_cells(column, (degrees < -180) | (degrees > 360), ", which is no bearing in degrees.")
    return np.where(is_other, degrees % 360, bearings)


def _refuse_repeats(sites: gpd.GeoDataFrame) -> None:
    """Hours, or years, would each be compared with a whole day of today's traffic."""
    keys = sites[["bearing", "road"]].assign(lon=sites.geometry.x, lat=sites.geometry.y)
    if len(again := keys[keys.duplicated()]):
        raise InputError(
            f"The site at {again['lon'].iloc[0]:.5f}, {again['lat'].iloc[0]:.5f} has several "
            "counts. If they are years, pick one with `where`. If they are hours or lanes, add "
            "them up. If they are directions, name their column with `bearing`."
        )
