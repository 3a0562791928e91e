"""Give zones a relevance from polygons, points, visits, a raster or a census table."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from geomob.compiled import Array, Floats
from geomob.errors import InputError, listing, log, require_choice
from geomob.files import AnyPath, existing_file
from geomob.frames import takes_arrow
from geomob.geo.projection import CrsLike
from geomob.io.counts import (
    DECIMAL_MARKS,
    as_relevance,
    count_column,
    is_population,
    refuse_total,
    unit_sizes,
)
from geomob.io.eurostat import is_eurostat, read_eurostat
from geomob.io.gis.layers import as_features, read_rows
from geomob.io.gis.pixels import PixelOptions
from geomob.io.gis.rasters import is_raster, sum_raster
from geomob.io.gis.table_features import has_positions, with_natural_types
from geomob.io.table import Table
from geomob.options import Column
from geomob.territory.cleaning import clean_geometry, require_listed_once, without_copies
from geomob.territory.joining import zones_of_rows
from geomob.territory.lookup import degrees_of_records
from geomob.territory.overlaps import describe_overlaps
from geomob.territory.parts import describe_parts, key_of_parts
from geomob.territory.relevance import report_empty, report_outside, spread_by_area, sum_by_zone
from geomob.territory.selection import columns_in, select, sql_name
from geomob.territory.territory import Territory, as_boundary, check_relevance, has_own_ids
from geomob.territory.tiling import nearest_land


@takes_arrow
def add_relevance(
    tessellation: gpd.GeoDataFrame,
    source: pd.DataFrame | AnyPath,
    *,
    column: Column | None = None,
    code: Column | None = None,
    layer: str | None = None,
    where: str | None = None,
    crs: CrsLike | None = None,
    encoding: str | None = None,
    lon: Column | None = None,
    lat: Column | None = None,
    nodata: float | str | None = None,
    per: str | None = None,
    decimal: str | None = None,
) -> gpd.GeoDataFrame:
    """Move a population, or any other count, onto zones.

    The total is kept, except for what lies outside every zone, which the ``geomob`` log reports.

    Parameters
    ----------
    tessellation : GeoDataFrame
        Zones, which must not lie on one another, or places.
    source : GeoDataFrame, DataFrame, Arrow or polars table, or path
        Polygons side by side, which are shared out by area; points or visits; a GeoTIFF; or a
        table with no coordinates and one row for each zone, which is joined on the zones' codes.
    column : str or int, optional
        The column of counts, or a raster's band from 1. By default one named ``relevance``,
        or like ``population`` or ``POP2020``. Points with no such column count 1 each.
    code : str or int, optional
        The column of a table that holds the zones' codes, or their parts, as ``"STATE,COUNTY"``.
        It is needed where the columns could be matched to the zones in more than one way.
    layer, where, crs, encoding, lon, lat : optional
        As for ``read_tessellation``, where the source is a file.
    nodata : float or "none", optional
        A value that marks missing data in a raster, if the file does not declare it.
    per : {"pixel", "km2", "ha"}, optional
        What a raster's values are counts of people in. By default, each pixel.
    decimal : {"comma", "point"}, optional
        The decimal mark in a table of codes, where its counts could be read either way.

    Returns
    -------
    GeoDataFrame
        A copy of the tessellation with a new ``relevance``.

    Examples
    --------
    >>> int(geomob.add_relevance(zones, visits)["relevance"].sum()) == len(visits)
    True
    """
    counts = read_counts(
        source, column=column, code=code, layer=layer, where=where, crs=crs, encoding=encoding,
        lon=lon, lat=lat, nodata=nodata, per=per, decimal=decimal,
    )  # fmt: skip
    return with_counts(tessellation, counts)


class Counts(NamedTuple):
    """A source of relevance, opened. A raster is read only when it is summed."""

    kind: Literal["raster", "shapes", "codes"]
    table: Table
    file: Path | None
    column: Column | None
    code: Column | None = None
    crs: CrsLike | None = None
    pixels: PixelOptions = PixelOptions()
    where: str | None = None
    decimal: str | None = None


def read_counts(
    source: pd.DataFrame | AnyPath,
    *,
    column: Column | None = None,
    code: Column | None = None,
    layer: str | None = None,
    where: str | None = None,
    crs: CrsLike | None = None,
    encoding: str | None = None,
    lon: Column | None = None,
    lat: Column | None = None,
    nodata: float | str | None = None,
    per: str | None = None,
    decimal: str | None = None,
) -> Counts:
    """Open a source of relevance, refusing the options that do not apply to it."""
    require_choice("decimal", decimal or "point", DECIMAL_MARKS)
    if not isinstance(source, str | os.PathLike):
        _refuse("a frame", nodata=nodata, per=per, decimal=decimal)
        if not isinstance(source, pd.DataFrame) or source.empty:
            raise InputError("The source of relevance must be a file, or a frame with some rows.")
        _refuse("a frame", layer=layer, where=where, crs=crs, encoding=encoding, lon=lon, lat=lat)
        placed = isinstance(source, gpd.GeoDataFrame) or {"lon", "lat"} <= set(source.columns)
        if placed and code is None:
            return Counts("shapes", Table(source), None, column)
        has_codes = any(name and name not in source for name in source.index.names)
        return Counts("codes", Table(source.reset_index(drop=not has_codes)), None, column, code)

    file = existing_file(source)
    if is_raster(file):
        _refuse(
            "a raster", code=code, layer=layer, where=where, encoding=encoding, lon=lon, lat=lat
        )
        _refuse("a raster", decimal=decimal)
        pixels = PixelOptions(nodata, per)
        return Counts("raster", Table(pd.DataFrame()), file, column, crs=crs, pixels=pixels)
    _refuse(f"{file.name}, which is no raster", nodata=nodata, per=per)
    if layer is None and is_eurostat(file):
        table = read_eurostat(file, encoding)
    else:
        table = read_rows(file, layer, encoding, asked=f"{code} {where}").headed_by(column)
    is_placed = isinstance(table.rows, gpd.GeoDataFrame) or (lon, lat) != (None, None)
    if code is None and (is_placed or has_positions(table)):
        _refuse("points or polygons", decimal=decimal)
        features = as_features(table, file, where=where, crs=crs, lon=lon, lat=lat)
        return Counts("shapes", Table(features), file, column, where=where)
    _refuse("a table that is joined on its codes", crs=crs, lon=lon, lat=lat)
    if where is not None:
        kept = select(with_natural_types(table, None), where).index
        table = table.with_rows(table.rows.iloc[kept])
    return Counts("codes", table, file, column, code, where=where, decimal=decimal)


def _refuse(what: str, **options: object) -> None:
    for name, value in options.items():
        if value is not None:
            raise InputError(f"`{name}` does not apply to {what}. Leave it out.")


def with_counts(tessellation: gpd.GeoDataFrame, counts: Counts) -> gpd.GeoDataFrame:
    """Return a copy of the zones whose relevance is these counts."""
    has_old = isinstance(tessellation, pd.DataFrame) and "relevance" in tessellation
    territory = Territory(tessellation.drop(columns="relevance") if has_old else tessellation)
    relevance = counts_by_zone(territory.apart(), counts)
    report_empty(territory, relevance)
    log.info(f"The zones' relevance is {relevance.sum():,.0f} in all.")
    tessellation = tessellation.assign(relevance=relevance)
    if counts.file:
        column = None if counts.column is None else str(counts.column)
        chosen = {"population": counts.file.name, "column": column}
        chosen |= {} if counts.code is None else {"population_code": str(counts.code)}
        chosen |= {} if counts.decimal is None else {"population_decimal": counts.decimal}
        chosen |= {
            f"population_{k}": str(v) for k, v in vars(counts.pixels).items() if v is not None
        }
        tessellation.attrs = tessellation.attrs | {
            "options": tessellation.attrs.get("options", {}) | chosen
        }
    return tessellation


def counts_by_zone(territory: Territory, counts: Counts) -> Array:
    """Return what each zone gets of the counts."""
    if counts.kind == "codes":
        return _from_codes(territory, counts)
    if counts.kind == "raster" and counts.file:
        amounts, total = sum_raster(
            territory, counts.file, counts.column, counts.crs, counts.pixels
        )
        report_outside(amounts.sum(), total, f"counts in {counts.file.name}")
        return amounts
    return _from_shapes(territory, counts)


def _amounts(source: Table, name: str, counts: Counts) -> Floats:
    decimal = DECIMAL_MARKS[counts.decimal] if counts.decimal else source.decimal_hint()
    try:
        amounts = as_relevance(source[name], source.rows, decimal)
    except InputError as error:
        if counts.kind != "codes" or not counts.file or "or a thousand" not in str(error):
            raise
        raise InputError(
            f"{str(error).partition(' Save')[0]} Give the `decimal` mark: comma if 1.200 is over "
            "a thousand, or point if 1,200 is."
        ) from None
    amounts = amounts * unit_sizes(source, counts.where)
    check_relevance(pd.Series(amounts, source.rows.index, name=name), "rows")
    return amounts


def _from_codes(territory: Territory, counts: Counts) -> Array:
    table = counts.table
    name = count_column(table, counts.column)
    if name is None:
        raise InputError(
            f"The table needs a `column` of counts, from {listing(table)}. For a table of "
            "points, give `lon` and `lat`."
        )
    chosen = [] if counts.code is None else _code_columns(table, counts.code)
    codes = {own: table.ids(own).to_pandas() for own in chosen}
    for own in table.rows.columns.drop([name, "geometry", *chosen], errors="ignore"):
        with suppress(InputError):  # A column of numbers such as 1.2E+11 holds no codes.
            codes[own] = table.ids(own).to_pandas()
    text = pd.DataFrame({str(own): codes[own] for own in table if own in codes})
    zone = zones_of_rows(territory, text.mask(text == ""), chosen, counts.where)
    return np.bincount(
        zone, _amounts(table.with_rows(table.rows.iloc[zone.index]), name, counts), len(territory)
    )


def _code_columns(table: Table, code: Column) -> list[str]:
    """Return the column of codes, or the columns of their parts."""
    parts = [code] if code in list(table) else [own.strip() for own in str(code).split(",")]
    return list(dict.fromkeys(table.resolve("code", part) for part in parts))


def _from_shapes(territory: Territory, counts: Counts) -> Floats:
    source, name = counts.table.rows, count_column(counts.table, counts.column)
    is_layer = isinstance(source, gpd.GeoDataFrame) and source.crs is not None
    if is_layer and name is not None:
        # Polygons that are alike but for their ids are no copies, wherever a frame keeps those.
        is_named = has_own_ids(source) and source.index.name not in source
        source = without_copies(source.reset_index() if is_named else source)
        # Other counts, such as the hours of visits, are meant to be added up at a place.
        if is_population(name) and (ids := Table(source).named(["id"])):
            require_listed_once(source, ids[0], name)
    amounts = np.ones(len(source)) if name is None else _amounts(Table(source), name, counts)
    total = float(amounts.sum())
    if is_layer:
        labels, source = source.index, clean_geometry(source.reset_index(drop=True))
        amounts, source = amounts[source.index], source.set_axis(labels[source.index])
    if (
        isinstance(source, gpd.GeoDataFrame)
        and (shapely.get_dimensions(source.geometry) == 2).any()
    ):
        if name is None:
            numeric = listing(source.select_dtypes("number").columns)
            raise InputError(f"The polygons need a `column` of counts (numeric: {numeric}).")
        if (key := key_of_parts(source, name)) and not columns_in(counts.where, [key]):
            remedy = f'give `where` "{sql_name(key)} IS NOT NULL"' if counts.file else "drop it"
            raise InputError(
                f"{describe_parts(source, key, name)} Dissolve them by '{key}' first or, if that "
                f"column names no zones, {remedy}."
            )
        relevance = _from_polygons(territory, source.drop(columns=name), amounts)
    else:
        if name is None and "location" not in source:
            log.info("With no `column` of counts, each point counts 1.")
        if name is not None and counts.file:
            refuse_total(amounts, name, counts.where)
        relevance = sum_by_zone(territory, *degrees_of_records(source), amounts)
    report_outside(relevance.sum(), total, "records" if name is None else f"'{name}'")
    return relevance


def _from_polygons(territory: Territory, source: gpd.GeoDataFrame, amounts: Floats) -> Floats:
    land = as_boundary(source)
    # A polygon with nobody in it, such as a lake or a frame, may lie on any other.
    overlaps = land.overlaps.among(amounts > 0)
    if len(overlaps.part):
        raise InputError(describe_overlaps(overlaps, land.shapes, source, "polygon"))
    if not territory.is_points:
        return spread_by_area(territory.shapes, land.shapes, amounts)
    first = np.flatnonzero(~territory.frame.geometry.duplicated())
    relevance = np.zeros(len(territory))
    relevance[first] = spread_by_area(
        nearest_land(land, territory.shapes[first]), land.shapes, amounts
    )
    return relevance
