"""Read the roads that cars may use, from OpenStreetMap or from any layer of lines."""

import os
from collections.abc import Mapping
from importlib.resources import as_file, files
from pathlib import Path
from typing import TypeAlias

import geopandas as gpd
import numpy as np
import pyogrio
import shapely
from pyogrio.errors import DataLayerError, DataSourceError, FeatureError

from geomob.compiled import Floats
from geomob.errors import InputError, TooLargeError, counted, listing, log
from geomob.files import AnyPath, existing_file
from geomob.geo.projection import CrsLike, to_degrees
from geomob.geo.sphere import haversine_km
from geomob.io.columns.driving import describe_columns, directions, speeds_kmh, with_osm_tags
from geomob.io.gis.gdal_paths import gdal_path
from geomob.io.gis.layers import read_layer
from geomob.io.options import Column
from geomob.io.roads.credits import credit_of
from geomob.io.table import Table
from geomob.resources import require_memory
from geomob.territory.selection import select
from geomob.territory.tessellation import check_degrees

Roads: TypeAlias = gpd.GeoDataFrame | AnyPath

MOST_POINTS, LARGEST_PBF_BYTES = 30_000_000, 10**9

_BYTES_PER_POINT = 300
_ADDED = ["kmh", "drive_direction", "is_ferry"]
_SMALLER = "Cut the roads to your region, or keep only the main ones, with QGIS or osmium."


def read_roads(
    path: AnyPath,
    *,
    speed: Column | None = None,
    road_class: Column | None = None,
    speeds: Mapping[str, float] | None = None,
    oneway: Column | None = None,
    layer: str | None = None,
    where: str | None = None,
    crs: CrsLike | None = None,
    encoding: str | None = None,
) -> gpd.GeoDataFrame:
    """Read the roads and ferries that cars may use, with their speeds and directions.

    Every function that takes ``roads`` also takes a path, so this is needed only for its options.

    Parameters
    ----------
    path : path
        An OpenStreetMap extract (``.osm.pbf`` or ``.osm``), or lines in any GIS file.
    speed, road_class, oneway : str or int, optional
        The columns, if they lack the usual names. A speed is in km/h, unless its name says mph.
    speeds : dict, optional
        The km/h of some classes, in place of geomob's own and of speed limits. 0 shuts a class.
    layer, where, crs, encoding
        As for ``read_tessellation``.

    Returns
    -------
    GeoDataFrame
        The lines with their own columns, and ``kmh``, ``is_ferry`` and ``drive_direction``, which
        is "forward", "backward" or "both".

    Examples
    --------
    >>> roads = geomob.read_roads("sample_data/invented_roads.geojson", speeds={"primary": 70})
    >>> roads.groupby("class")["kmh"].max().round().to_dict()
    {'ferry': 26.0, 'primary': 70.0, 'tertiary': 40.0}
    """
    file = existing_file(path)
    is_osm = file.suffix.lower() in (".pbf", ".osm")
    if is_osm:
        for name, value in {"layer": layer, "crs": crs, "encoding": encoding}.items():
            if value is not None:
                raise InputError(f"`{name}` does not apply to an OpenStreetMap file.")
        lines = _read_osm(file)
        lines = lines if where is None else select(lines, where)
    else:
        options = {"layer": layer, "where": where, "encoding": encoding}
        lines = read_layer(file, crs=crs, own_layer="roads", **options)
    roads = _drivable(lines, speed, road_class, speeds, oneway)
    if not is_osm:
        log.info(describe_columns(Table(with_osm_tags(lines[:0])), speed, road_class, oneway))
    roads.attrs = {"source": str(file), "credit": credit_of(lines)}
    return roads


def as_roads(roads: Roads) -> gpd.GeoDataFrame:
    """Take a file, or a frame of lines, or what ``read_roads`` returned."""
    if isinstance(roads, str | os.PathLike):
        return read_roads(roads)
    if not isinstance(roads, gpd.GeoDataFrame) or roads.crs is None:
        raise InputError("`roads` must be a file, or a GeoDataFrame of lines with a CRS.")
    if set(_ADDED) <= set(roads):
        # The user may have changed these, and they overrule all else.
        own = _drivable(roads[[*_ADDED, roads.active_geometry_name]].reset_index(drop=True))
        return roads.iloc[own.index].assign(**{name: own[name].array for name in _ADDED})
    return _drivable(roads)


def _read_osm(file: Path) -> gpd.GeoDataFrame:
    if file.suffix.lower() == ".pbf" and (size := file.stat().st_size) > LARGEST_PBF_BYTES:
        raise TooLargeError(
            f"{file.name} has {size / 1e9:.1f} GB, and the most is {LARGEST_PBF_BYTES / 1e9:g}. "
            + _SMALLER
        )
    try:
        with as_file(files("geomob.io.gis") / "osm_roads.ini") as settings:
            ways = pyogrio.read_dataframe(
                gdal_path(file),
                layer="lines",
                where="highway IS NOT NULL OR route = 'ferry'",
                CONFIG_FILE=str(settings),
            )
    except (DataSourceError, DataLayerError, FeatureError) as error:
        reason = str(error).replace(str(file.resolve()), file.name).split("; ")[0]
        raise InputError(f"{file.name} cannot be read as OpenStreetMap data: {reason}") from None
    if ways.empty:
        raise InputError(f"{file.name} has no roads.")
    return ways.astype({"osm_id": np.int64})


def _drivable(
    lines: gpd.GeoDataFrame,
    speed: Column | None = None,
    road_class: Column | None = None,
    speeds: Mapping[str, float] | None = None,
    oneway: Column | None = None,
) -> gpd.GeoDataFrame:
    lines = with_osm_tags(lines.reset_index(drop=True))
    is_osm = {"osm_id", "highway"} <= set(lines) and (speed, road_class) == (None, None)
    shapes = lines.geometry.to_numpy()
    is_line = (shapely.get_dimensions(shapes) == 1) & ~shapely.is_empty(shapes)
    if not is_line.any():
        kinds = listing(lines.geom_type.dropna().unique())
        raise InputError(f"The `roads` must be lines, and these are {kinds}.")
    if not is_line.all():
        log.warning(f"Left out {counted((~is_line).sum(), 'feature')} of the roads with no line.")
    _require_few(int(shapely.get_num_coordinates(shapes).sum()))
    table = Table(lines := lines[is_line])
    kmh, is_ferry = speeds_kmh(
        table, _lengths_km(lines), speed=speed, road_class=road_class, speeds=speeds, is_osm=is_osm
    )
    if not kmh.any():
        raise InputError(f"Cars may use none of the {len(lines):,} `roads`.")
    direction = directions(table, oneway, is_osm)
    return lines.assign(kmh=kmh, drive_direction=direction, is_ferry=is_ferry)[kmh > 0]


def _require_few(points: int) -> None:
    if points > MOST_POINTS:
        raise TooLargeError(
            f"The roads have {points:,} points, and the most is {MOST_POINTS:,}. {_SMALLER}"
        )
    require_memory(points * _BYTES_PER_POINT, "The network of roads", _SMALLER)


def _lengths_km(lines: gpd.GeoDataFrame) -> Floats:
    parts, owner = shapely.get_parts(lines.geometry.to_numpy(), return_index=True)
    points, part = shapely.get_coordinates(parts, return_index=True)
    if lines.crs.is_geographic:
        check_degrees(*points.T)
    lon, lat = to_degrees(points[:, 0], points[:, 1], lines.crs)
    if not np.isfinite(lon).all():
        raise InputError(f"The roads do not fit '{lines.crs.name}'. Give their right `crs`.")
    steps = haversine_km(lon[:-1], lat[:-1], lon[1:], lat[1:]) * (np.diff(part) == 0)
    return np.bincount(owner[part[1:]], steps, len(lines)).astype(np.float64)
