"""Give zones a relevance from polygons, points, visits or a raster."""

import os
import re
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from geomob.compiled import Floats
from geomob.errors import InputError, listing, log
from geomob.files import AnyPath, existing_file
from geomob.io.layers import read_layer
from geomob.io.rasters import RASTER_SUFFIXES, sum_raster
from geomob.io.tables import Column, find_column
from geomob.io.tessellations import as_relevance
from geomob.territory.cleaning import clean_geometry
from geomob.territory.lookup import degrees_of_records
from geomob.territory.relevance import report_outside, spread_by_area, sum_by_zone
from geomob.territory.tessellation import Territory, as_boundary, check_relevance
from geomob.territory.tiling import nearest_land


def add_relevance(
    tessellation: gpd.GeoDataFrame,
    source: pd.DataFrame | AnyPath,
    *,
    column: Column | None = None,
    **reading: Any,
) -> gpd.GeoDataFrame:
    """Move a population, or any other count, onto zones.

    The total is kept, except for what lies outside every zone, which the ``geomob`` log reports.

    Parameters
    ----------
    tessellation : GeoDataFrame
        Zones or places.
    source : GeoDataFrame, DataFrame or path
        Polygons, which are shared out by area; points or visits; or a GeoTIFF of counts.
    column : str or int, optional
        The column of counts, or a raster's band from 1. By default one named ``relevance``,
        or like ``population`` or ``POP2020``. Points with no such column count 1 each.
    **reading
        ``layer``, ``where``, ``crs``, ``encoding``, ``lon`` and ``lat``, as for
        ``read_tessellation``, where the source is a file.

    Returns
    -------
    GeoDataFrame
        A copy of the tessellation with a new ``relevance``.

    Examples
    --------
    >>> int(geomob.add_relevance(zones, visits)["relevance"].sum()) == len(visits)
    True
    """
    has_old = isinstance(tessellation, pd.DataFrame) and "relevance" in tessellation
    territory = Territory(tessellation.drop(columns="relevance") if has_old else tessellation)
    tessellation = tessellation.copy()
    if isinstance(source, str | os.PathLike):
        file = existing_file(source)
        chosen = {"population": file.name, "column": None if column is None else str(column)}
        tessellation.attrs = tessellation.attrs | {
            "options": tessellation.attrs.get("options", {}) | chosen
        }
        if file.suffix.lower() in RASTER_SUFFIXES:
            return tessellation.assign(
                relevance=sum_raster(territory, file, column, reading.get("crs"))
            )
        source = read_layer(file, **reading)
    if not isinstance(source, pd.DataFrame) or source.empty:
        raise InputError("The source of relevance must be a file, or a frame with some rows.")

    amounts, what = _amounts(source, column)
    total = float(amounts.sum())
    if isinstance(source, gpd.GeoDataFrame) and source.crs is not None:
        source = clean_geometry(source.reset_index(drop=True))
        amounts = amounts[source.index]
    if (
        isinstance(source, gpd.GeoDataFrame)
        and (shapely.get_dimensions(source.geometry) == 2).any()
    ):
        if what == "records":
            numeric = listing(source.select_dtypes("number").columns)
            raise InputError(f"The polygons need a `column` of counts (numeric: {numeric}).")
        relevance = _from_polygons(territory, source, amounts)
    else:
        relevance = sum_by_zone(territory, *degrees_of_records(source), amounts)
    report_outside(relevance.sum(), total, what)
    log.info(f"The zones' relevance is {relevance.sum():,.0f} {what} in all.")
    return tessellation.assign(relevance=relevance)


def _amounts(source: pd.DataFrame, column: Column | None) -> tuple[Floats, str]:
    name = find_column(source, column, "column", ["relevance"])
    usual = [own for own in source if re.fullmatch(r"(?i)pop(ulation)?([\W\d_].*)?", str(own))]
    name = name or find_column(source, None, "column", usual)
    if name is None:
        if "location" not in source:
            log.info("With no `column` of counts, each point counts 1.")
        return np.ones(len(source)), "records"
    amounts = as_relevance(source[name], source)
    check_relevance(pd.Series(amounts, source.index, name=name), "rows")
    return amounts, f"'{name}'"


def _from_polygons(territory: Territory, source: gpd.GeoDataFrame, amounts: Floats) -> Floats:
    land = as_boundary(source)
    if not territory.is_points:
        return spread_by_area(territory.shapes, land.shapes, amounts)
    first = np.flatnonzero(~territory.frame.geometry.duplicated())
    relevance = np.zeros(len(territory))
    relevance[first] = spread_by_area(
        nearest_land(land, territory.shapes[first]), land.shapes, amounts
    )
    return relevance
