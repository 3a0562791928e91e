"""Give zones a relevance from polygons, points, visits, a raster or a census table."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple, Unpack

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from geomob.compiled import Array, Floats
from geomob.errors import InputError, listing, log
from geomob.files import AnyPath, existing_file
from geomob.frames import takes_arrow
from geomob.io.columns.keys import chosen_key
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
from geomob.io.gis.pixels import nodata_of
from geomob.io.gis.rasters import is_raster, sum_raster
from geomob.io.gis.table_features import has_positions, with_natural_types
from geomob.io.options import CountReading
from geomob.io.table import Table
from geomob.notices import with_credits
from geomob.options import require_choices, set_among, with_options
from geomob.resources import stage
from geomob.settlement.options import Adding
from geomob.settlement.sharing import shared_out
from geomob.settlement.towns import GEONAMES
from geomob.territory.cleaning import clean_geometry, require_listed_once, without_copies
from geomob.territory.joining import zones_of_rows
from geomob.territory.lookup import degrees_of_records
from geomob.territory.overlaps import describe_overlaps
from geomob.territory.parts import describe_parts, key_of_parts
from geomob.territory.relevance import report_empty, report_outside, sum_by_zone
from geomob.territory.selection import columns_in, select, sql_name
from geomob.territory.territory import (
    Territory,
    Zones,
    as_boundary,
    check_relevance,
    frame_of,
    has_own_ids,
)
from geomob.territory.tiling import nearest_land


@takes_arrow
@with_options
def add_relevance(
    tessellation: Zones, source: pd.DataFrame | AnyPath, **options: Unpack[Adding]
) -> gpd.GeoDataFrame:
    """Move a population, or any other count, onto zones.

    The total is kept, except for what lies outside every zone, which the ``geomob`` log reports.

    Parameters
    ----------
    tessellation : GeoDataFrame or Region
        Zones, which must not lie on one another, or places.
    source : GeoDataFrame, DataFrame, Arrow or polars table, or path
        Polygons side by side, shared out by where people live; points or visits; a GeoTIFF; or a
        table with no coordinates and one row for each zone, which is joined on the zones' codes.
        A frame takes no option but ``column`` and ``code``.

    Returns
    -------
    GeoDataFrame
        A copy of the tessellation with a new ``relevance``.

    Notes
    -----
    Zones that are points take the counts that are nearest to them. A column such as ``pop_density``
    is never taken unasked, and one whose largest value is a placeholder, such as a repeated 99999,
    is refused.

    Rasters
        A pixel is shared out by its land in each zone. Values beyond a billion mean no data. A
        raster is refused until you give ``nodata`` or ``per`` if it has a negative value or a
        largest one like 65535, if its name or tags speak of density, or if it puts over 1 million
        people on 1 km² or 45 million on 1,000.

    Coasts
        A pixel gives all its people to the zones that touch it if it borders on one with no data,
        and no neighbour with data lies wholly outside the zones. If the zones touch every inhabited
        pixel and others are empty, the raster's whole population is kept. The log says how many
        people that adds. A raster that was masked to an inland border looks the same, so use the
        unmasked one.

    Tables
        A table is joined on the column that matches the zones' ids, or another of their unique
        columns. 6001 matches ``06001`` and ``0500000US06001``, and names match in any case, with or
        without accents. A join that is in doubt is refused, with the option to give. ``where`` can
        pick a year, leave out marks for withheld counts, or list groups to add up, as in
        ``sex IN ('F', 'M')``. Rows that match no zone are left out, and zones with no row get 0.

    Eurostat
        Its ``.tsv`` files are read as published, with a column for each dimension and each year.
        Flags such as the ``b`` in ``800 b`` are dropped, and counts in ``THS`` are multiplied by
        1,000. A rate such as ``PC`` is refused unless ``where`` picks it.

    Examples
    --------
    >>> int(geomob.add_relevance(zones, visits)["relevance"].sum()) == len(visits)
    True
    """
    counts = read_counts(source, options)
    if options["spread"] is not None and not holds_polygons(counts.table.rows):
        raise InputError("`spread` applies only to polygons. Leave it out.")
    return with_counts(frame_of(tessellation), counts)


class Counts(NamedTuple):
    """A source of relevance, opened. A raster is read only when it is summed."""

    kind: Literal["raster", "shapes", "codes"]
    table: Table
    file: Path | None
    options: Adding


def read_counts(source: pd.DataFrame | AnyPath, options: Adding) -> Counts:
    """Open a source of relevance, refusing the options that do not apply to it."""

    def refuse(names: str, what: str) -> None:
        for name in set_among(options, names):
            raise InputError(f"`{name}` does not apply to {what}. Leave it out.")

    column, code, where = options["column"], options["code"], options["where"]
    require_choices(CountReading, options)
    if not isinstance(source, str | os.PathLike):
        refuse("nodata per decimal", "a frame")
        if not isinstance(source, pd.DataFrame) or source.empty:
            raise InputError("The source of relevance must be a file, or a frame with some rows.")
        refuse("layer where crs encoding lon lat", "a frame")
        placed = isinstance(source, gpd.GeoDataFrame) or {"lon", "lat"} <= set(source.columns)
        if placed and code is None:
            return Counts("shapes", Table(source), None, options)
        has_codes = any(name and name not in source for name in source.index.names)
        return Counts("codes", Table(source.reset_index(drop=not has_codes)), None, options)

    file = existing_file(source)
    if is_raster(file):
        refuse("code layer where encoding lon lat decimal", "a raster")
        nodata_of(options)  # Refuse a bad one before any long work.
        return Counts("raster", Table(pd.DataFrame()), file, options)
    refuse("nodata per", f"{file.name}, which is no raster")
    layer, encoding = options["layer"], options["encoding"]
    if layer is None and is_eurostat(file):
        table = read_eurostat(file, encoding)
    else:
        table = read_rows(file, layer, encoding, asked=f"{code} {where}").headed_by(column)
    is_placed = isinstance(table.rows, gpd.GeoDataFrame) or set_among(options, "lon lat")
    if code is None and (is_placed or has_positions(table)):
        refuse("decimal", "points or polygons")
        return Counts("shapes", Table(as_features(table, file, options)), file, options)
    refuse("crs lon lat", "a table that is joined on its codes")
    if where is not None:
        kept = select(with_natural_types(table, None), where).index
        table = table.with_rows(table.rows.iloc[kept])
    return Counts("codes", table, file, options)


def with_counts(tessellation: gpd.GeoDataFrame, counts: Counts) -> gpd.GeoDataFrame:
    """Return a copy of the zones whose relevance is these counts."""
    has_old = isinstance(tessellation, pd.DataFrame) and "relevance" in tessellation
    territory = Territory(tessellation.drop(columns="relevance") if has_old else tessellation)
    relevance, is_pictured = counts_by_zone(territory.apart(), counts)
    report_empty(territory, relevance)
    log.info(f"The zones' relevance is {relevance.sum():,.0f} in all.")
    tessellation = tessellation.assign(relevance=relevance)
    tessellation.attrs = with_credits(tessellation.attrs, GEONAMES if is_pictured else None)
    if counts.file:
        given: dict[str, object] = dict(counts.options)
        column = None if given["column"] is None else str(given["column"])
        chosen = {"population": counts.file.name, "column": column}
        for name in set_among(given, "code decimal nodata per"):
            chosen[f"population_{name}"] = str(given[name])
        tessellation.attrs = tessellation.attrs | {
            "options": tessellation.attrs.get("options", {}) | chosen
        }
    return tessellation


@stage("Counting each zone's people")
def counts_by_zone(territory: Territory, counts: Counts) -> tuple[Array, bool]:
    """Return what each zone gets of the counts, and whether the built-in picture had a part."""
    if counts.kind == "codes":
        return _from_codes(territory, counts), False
    if counts.kind == "raster" and counts.file:
        amounts, total = sum_raster(territory, counts.file, counts.options)
        report_outside(amounts.sum(), total, f"counts in {counts.file.name}")
        return amounts, False
    source, name, amounts, total = counted_shapes(counts)
    if holds_polygons(source):
        relevance, is_pictured = _from_polygons(
            territory, source, amounts, counts.options["spread"]
        )
    else:
        relevance, is_pictured = sum_by_zone(territory, *degrees_of_records(source), amounts), False
    report_outside(relevance.sum(), total, "records" if name is None else f"'{name}'")
    return relevance, is_pictured


def _amounts(source: Table, name: str, counts: Counts) -> Floats:
    decimal = DECIMAL_MARKS.get(counts.options["decimal"] or "") or source.decimal_hint()
    try:
        amounts = as_relevance(source[name], source.rows, decimal)
    except InputError as error:
        if counts.kind != "codes" or not counts.file or "or a thousand" not in str(error):
            raise
        raise InputError(
            f"{str(error).partition(' Save')[0]} Give the `decimal` mark: comma if 1.200 is over "
            "a thousand, or point if 1,200 is."
        ) from None
    amounts = amounts * unit_sizes(source, counts.options["where"])
    check_relevance(pd.Series(amounts, source.rows.index, name=name), "rows")
    return amounts


def _from_codes(territory: Territory, counts: Counts) -> Array:
    table, code = counts.table, counts.options["code"]
    name = count_column(table, counts.options["column"])
    if name is None:
        raise InputError(
            f"The table needs a `column` of counts, from {listing(table)}. For a table of "
            "points, give `lon` and `lat`."
        )
    chosen = [] if code is None else list(dict.fromkeys(chosen_key(table, "code", code)))
    codes = {own: table.ids(own).to_pandas() for own in chosen}
    for own in table.rows.columns.drop([name, "geometry", *chosen], errors="ignore"):
        with suppress(InputError):  # A column of numbers such as 1.2E+11 holds no codes.
            codes[own] = table.ids(own).to_pandas()
    text = pd.DataFrame({str(own): codes[own] for own in table if own in codes})
    zone = zones_of_rows(territory, text.mask(text == ""), chosen, counts.options["where"])
    return np.bincount(
        zone, _amounts(table.with_rows(table.rows.iloc[zone.index]), name, counts), len(territory)
    )


def holds_polygons(source: pd.DataFrame) -> bool:
    """Say whether a source of counts is polygons, and not points."""
    return (
        isinstance(source, gpd.GeoDataFrame)
        and (shapely.get_dimensions(source.geometry) == 2).any()
    )


def counted_shapes(counts: Counts) -> tuple[pd.DataFrame, str | None, Floats, float]:
    """Check points or polygons. Return them, their column, its counts, and the file's total."""
    source, where = counts.table.rows, counts.options["where"]
    name = count_column(counts.table, counts.options["column"])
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
    if holds_polygons(source):
        if name is None:
            numeric = listing(source.select_dtypes("number").columns)
            raise InputError(f"The polygons need a `column` of counts (numeric: {numeric}).")
        if (key := key_of_parts(source, name)) and not columns_in(where, [key]):
            remedy = f'give `where` "{sql_name(key)} IS NOT NULL"' if counts.file else "drop it"
            raise InputError(
                f"{describe_parts(source, key, name)} Dissolve them by '{key}' first or, if that "
                f"column names no zones, {remedy}."
            )
        source = source.drop(columns=name)
    else:
        if name is None and "location" not in source:
            log.info("With no `column` of counts, each point counts 1.")
        if name is not None and counts.file:
            refuse_total(amounts, name, where)
    return source, name, amounts, total


def _from_polygons(
    territory: Territory, source: gpd.GeoDataFrame, amounts: Floats, spread: str | None
) -> tuple[Floats, bool]:
    land = as_boundary(source)
    # A polygon with nobody in it, such as a lake or a frame, may lie on any other.
    overlaps = land.overlaps.among(amounts > 0)
    if len(overlaps.part):
        raise InputError(describe_overlaps(overlaps, land.shapes, source, "polygon"))
    if not territory.is_points:
        return shared_out(territory.shapes, land, amounts, spread)
    first = np.flatnonzero(~territory.frame.geometry.duplicated())
    cells, relevance = nearest_land(land, territory.shapes[first]), np.zeros(len(territory))
    relevance[first], is_pictured = shared_out(cells, land, amounts, spread)
    return relevance, is_pictured
