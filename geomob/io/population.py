"""Give zones a relevance from polygons, points, visits, a raster or a census table."""

import os
import re
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any, Literal, NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from geomob.compiled import Array, Floats
from geomob.errors import InputError, listing, log
from geomob.files import AnyPath, existing_file
from geomob.io.gis.layers import as_features, read_rows
from geomob.io.gis.rasters import RASTER_SUFFIXES, sum_raster
from geomob.io.gis.selection import select
from geomob.io.gis.table_features import decimal_hint, has_positions, with_natural_types
from geomob.io.tessellations import as_relevance
from geomob.io.text.tables import Column, find_column, named_column
from geomob.io.text.values import id_text
from geomob.territory.cleaning import clean_geometry
from geomob.territory.joining import zones_of_rows
from geomob.territory.lookup import degrees_of_records
from geomob.territory.relevance import report_empty, report_outside, spread_by_area, sum_by_zone
from geomob.territory.tessellation import Territory, as_boundary, check_relevance
from geomob.territory.tiling import nearest_land


def add_relevance(
    tessellation: gpd.GeoDataFrame,
    source: pd.DataFrame | AnyPath,
    *,
    column: Column | None = None,
    code: Column | None = None,
    **reading: Any,
) -> gpd.GeoDataFrame:
    """Move a population, or any other count, onto zones.

    The total is kept, except for what lies outside every zone, which the ``geomob`` log reports.

    Parameters
    ----------
    tessellation : GeoDataFrame
        Zones or places.
    source : GeoDataFrame, DataFrame or path
        Polygons, which are shared out by area; points or visits; a GeoTIFF of counts; or a table
        with no coordinates and one row for each zone, which is joined on the zones' codes.
    column : str or int, optional
        The column of counts, or a raster's band from 1. By default one named ``relevance``,
        or like ``population`` or ``POP2020``. Points with no such column count 1 each.
    code : str or int, optional
        The column of a table that holds the zones' codes. By default, the one that is named like
        a column of the zones, or else the one that holds their ids.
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
    return with_counts(tessellation, read_counts(source, column=column, code=code, **reading))


class Counts(NamedTuple):
    """A source of relevance, opened. A raster is read only when it is summed."""

    kind: Literal["raster", "shapes", "codes"]
    rows: pd.DataFrame
    file: Path | None
    column: Column | None
    code: Column | None = None
    crs: Any = None


def read_counts(
    source: pd.DataFrame | AnyPath,
    *,
    column: Column | None = None,
    code: Column | None = None,
    **reading: Any,
) -> Counts:
    """Open a source of relevance, refusing the options that do not apply to it."""
    given = {name: value for name, value in reading.items() if value is not None}
    if not isinstance(source, str | os.PathLike):
        if not isinstance(source, pd.DataFrame) or source.empty:
            raise InputError("The source of relevance must be a file, or a frame with some rows.")
        _require_only(given, (), "a frame")
        placed = isinstance(source, gpd.GeoDataFrame) or {"lon", "lat"} <= set(source.columns)
        if placed and code is None:
            return Counts("shapes", source, None, column)
        has_codes = any(name and name not in source for name in source.index.names)
        return Counts("codes", source.reset_index(drop=not has_codes), None, column, code)

    file = existing_file(source)
    if file.suffix.lower() in RASTER_SUFFIXES:
        _require_only(given if code is None else ["code"], ("crs",), "a raster")
        return Counts("raster", pd.DataFrame(), file, column, crs=given.get("crs"))
    _require_only(given, ("layer", "where", "crs", "encoding", "lon", "lat"), "a file")
    layer, encoding = given.pop("layer", None), given.pop("encoding", None)
    rows = read_rows(file, layer, encoding, asked=f"{code} {given.get('where')}")
    if code is None and (
        isinstance(rows, gpd.GeoDataFrame) or given.keys() & {"lon", "lat"} or has_positions(rows)
    ):
        return Counts("shapes", as_features(rows, file, **given), file, column)
    _require_only(given, ("where",), "a table that is joined on its codes")
    if "where" in given:
        rows = rows.iloc[select(with_natural_types(rows, None), given["where"]).index]
    return Counts("codes", rows, file, column, code)


def _require_only(given: Iterable[str], allowed: Collection[str], what: str) -> None:
    for name in given:
        if name not in allowed:
            raise InputError(f"`{name}` does not apply to {what}. Leave it out.")


def with_counts(tessellation: gpd.GeoDataFrame, counts: Counts) -> gpd.GeoDataFrame:
    """Return a copy of the zones whose relevance is these counts."""
    has_old = isinstance(tessellation, pd.DataFrame) and "relevance" in tessellation
    territory = Territory(tessellation.drop(columns="relevance") if has_old else tessellation)
    if counts.kind == "codes":
        relevance = _from_codes(territory, counts)
    elif counts.kind == "raster" and counts.file:
        relevance, total = sum_raster(territory, counts.file, counts.column, counts.crs)
        report_outside(relevance.sum(), total, f"counts in {counts.file.name}")
    else:
        relevance = _from_shapes(territory, counts.rows, counts.column)
    report_empty(relevance)
    log.info(f"The zones' relevance is {relevance.sum():,.0f} in all.")
    tessellation = tessellation.assign(relevance=relevance)
    if counts.file:
        column = None if counts.column is None else str(counts.column)
        chosen = {"population": counts.file.name, "column": column}
        chosen |= {} if counts.code is None else {"population_code": str(counts.code)}
        tessellation.attrs = tessellation.attrs | {
            "options": tessellation.attrs.get("options", {}) | chosen
        }
    return tessellation


def _count_column(source: pd.DataFrame, column: Column | None) -> str | None:
    name = find_column(source, column, "column", ["relevance"])
    usual = [own for own in source if re.fullmatch(r"(?i)pop(ulation)?([\W\d_].*)?", str(own))]
    return name or find_column(source, None, "column", usual)


def _amounts(source: pd.DataFrame, name: str) -> Floats:
    amounts = as_relevance(source[name], source, decimal_hint(source))
    check_relevance(pd.Series(amounts, source.index, name=name), "rows")
    return amounts


def _from_codes(territory: Territory, counts: Counts) -> Array:
    table = counts.rows
    name = _count_column(table, counts.column)
    if name is None:
        raise InputError(
            f"The table needs a `column` of counts, from {listing(table.columns)}. For a table of "
            "points, give `lon` and `lat`."
        )
    columns = table.columns.drop([name, "geometry"], errors="ignore")
    if counts.code is not None:
        columns = pd.Index([named_column(table, counts.code, "code")])
    codes = pd.DataFrame({column: id_text(table[column]).to_pandas() for column in columns})
    zone = zones_of_rows(territory, codes.mask(codes == ""), counts.code is not None)
    return np.bincount(zone, _amounts(table.iloc[zone.index], name), len(territory))


def _from_shapes(territory: Territory, source: pd.DataFrame, column: Column | None) -> Floats:
    name = _count_column(source, column)
    amounts = np.ones(len(source)) if name is None else _amounts(source, name)
    total = float(amounts.sum())
    if isinstance(source, gpd.GeoDataFrame) and source.crs is not None:
        source = clean_geometry(source.reset_index(drop=True))
        amounts = amounts[source.index]
    if (
        isinstance(source, gpd.GeoDataFrame)
        and (shapely.get_dimensions(source.geometry) == 2).any()
    ):
        if name is None:
            numeric = listing(source.select_dtypes("number").columns)
            raise InputError(f"The polygons need a `column` of counts (numeric: {numeric}).")
        relevance = _from_polygons(territory, source, amounts)
    else:
        if name is None and "location" not in source:
            log.info("With no `column` of counts, each point counts 1.")
        relevance = sum_by_zone(territory, *degrees_of_records(source), amounts)
    report_outside(relevance.sum(), total, "records" if name is None else f"'{name}'")
    return relevance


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
