"""Read a tessellation."""

from contextlib import suppress
from pathlib import Path
from typing import Unpack

import geopandas as gpd
import numpy as np
import pandas as pd

from geomob.errors import InputError, log
from geomob.files import AnyPath, existing_file
from geomob.io.counts import as_relevance, refuse_total
from geomob.io.gis.layer_ids import id_columns, indexed_by_id
from geomob.io.gis.layers import as_features, read_rows
from geomob.io.options import ZoneReading
from geomob.io.origins import marks_of, refuse_real_places
from geomob.io.table import Table
from geomob.io.text.values import to_numbers
from geomob.options import Column, with_options
from geomob.resources import stage
from geomob.territory.cleaning import (
    clean_geometry,
    merge_identical_places,
    require_listed_once,
    without_copies,
)
from geomob.territory.parts import describe_parts, key_of_parts, with_parts_joined
from geomob.territory.territory import check_relevance, check_tessellation


@stage("Reading the zones")
@with_options
def read_tessellation(
    path: AnyPath,
    *,
    relevance: Column | None = None,
    jobs: str | None = None,
    attraction: str | None = None,
    **options: Unpack[ZoneReading],
) -> gpd.GeoDataFrame:
    """Read zones or places from a file.

    Invalid polygons are repaired, features without geometry and exact copies of polygons are left
    out, and places with identical coordinates are merged. Each is counted in the ``geomob`` log.

    Parameters
    ----------
    path : path
        A shapefile, GeoPackage or GeoJSON (also compressed), Parquet with geometry, or a table of
        points or WKT.
    relevance : str or int, optional
        The column that says how much each location attracts, such as population. By default, one
        named ``relevance``. Columns are given by name, in any letter case, or by 0-based position.
    jobs, attraction : str, optional
        The columns that ``simulate`` will be given. Like the relevance, they are then read as
        numbers even if stored as text, and added up where places are merged.

    Returns
    -------
    GeoDataFrame
        The file's columns and ``relevance``, in the file's CRS, indexed by location id.

    Notes
    -----
    Files
        A shapefile may be zipped, even in a subfolder, and a GeoPackage or GeoJSON packed as
        ``.gz``. Heights and M values are ignored. ``lon`` and ``lat`` are used in place of any WKT.
        An option that does not apply to the file is refused, and so is a file that is cut short. In
        ``where``, text goes in single quotes, double quotes or brackets mark a column, and
        ``row_number`` counts the rows from 0.

    Ids
        Leading zeros are kept, and binary ids become hexadecimal text. A default column with
        repeats or blanks is not used. Where each island of a zone has a row that repeats the zone's
        name and count, give that name as ``id`` to join the parts, or ``"row_number"`` if each has
        its own count.

    Places
        Features at exactly (0, 0) are left out. Places with identical coordinates merge into the
        one with the smallest id, and their relevance is summed. ``merged_ids`` lists the others, so
        that flows and counts that name them still find their place. A place that is listed twice
        under one id is refused, and so is one whose count is the sum of all the others.

    A wrong CRS
        A layer is refused if it is labelled with a projection but fits degrees, if it is labelled
        with degrees but is mostly too large for them, or if it lies over 1,000 km outside its
        projection's area. Give its real ``crs``. The same holds for populations, roads and records.

    Overlaps
        Two polygons overlap if one holds the middle of the other, and they share over a fifth of
        the smaller. Slivers, and specks under 100 m², are harmless. An outline with no relevance
        may overlap freely, as may a boundary.

    The 180° meridian
        In degrees, an edge is a straight line on a map of longitude and latitude. It crosses 180°
        only if its ends are within 40° of each other across that line. Write a wider box with
        longitudes beyond it, such as 120° to 240°. To see such a territory whole, give the QGIS
        project a local CRS, such as EPSG:3460 for Fiji.

    Examples
    --------
    >>> zones = geomob.read_tessellation("sample_data/tuscany.shp", relevance="population")
    >>> len(zones), int(zones["relevance"].sum())
    (273, 3651152)
    """
    file = existing_file(path)
    features = as_features(zone_rows(file, options), file, options)
    zones = as_tessellation(features, file, relevance, options, jobs=jobs, attraction=attraction)
    return with_source(zones, file, relevance=relevance, **options)


def zone_rows(file: Path, options: ZoneReading) -> Table:
    """Read a file of zones as it is stored."""
    asked = f"{options['id']} {options['where']}"
    return read_rows(file, options["layer"], options["encoding"], asked=asked)


def as_tessellation(
    features: gpd.GeoDataFrame,
    file: Path,
    relevance: Column | None,
    options: ZoneReading,
    **further: str | None,
) -> gpd.GeoDataFrame:
    """Make zones of a layer's features. ``further`` names more columns of counts, by option."""
    id, where = options["id"], options["where"]
    features = without_copies(features)
    zones = clean_geometry(features)
    weights = Table(zones).find("relevance", relevance, ["relevance"])
    if weights is not None and len(zones) < len(features):
        _report_nowhere(features[weights].drop(zones.index))
    keys = Table(zones).named(["id"]) if id is None else id_columns(Table(zones), id)
    if id is not None and keys:
        zones = with_parts_joined(zones, keys[0], weights)
    elif id is None and weights is not None and (key := key_of_parts(zones, weights)):
        raise InputError(
            f"{describe_parts(zones, key, weights)} Give `id` {key} to join the parts, or `id` "
            "row_number if each polygon has a count of its own."
        )
    values = None if weights is None else zones[weights]
    if weights is not None and keys:
        require_listed_once(zones, keys[0], weights)
    amounts = {Table(zones).resolve(option, name) for option, name in further.items() if name}
    zones = indexed_by_id(zones.assign(**{n: as_relevance(zones[n], zones) for n in amounts}), id)
    if values is not None:
        zones = zones.drop(columns=[n for n in zones if n != weights and n.lower() == "relevance"])
        zones["relevance"] = as_relevance(values.set_axis(zones.index), zones)
    if weights is not None:
        check_relevance(zones["relevance"].rename(weights))
    if (zones.geom_type == "Point").all():
        refuse_real_places(zones, file)
        if weights is not None:
            refuse_total(zones["relevance"].to_numpy(), weights, where)
        zones = merge_identical_places(zones, amounts)
    check_tessellation(zones)
    return zones


def _report_nowhere(counts: pd.Series) -> None:
    """Say how many people were in the features that have no place."""
    with suppress(InputError):  # Such a row may be a note, with words for its count.
        if (lost := np.nansum(to_numbers(counts))) > 0:
            log.warning(f"With them, {lost:,.0f} of '{counts.name}' is left out.")


def with_source(zones: gpd.GeoDataFrame, file: Path, **options: object) -> gpd.GeoDataFrame:
    """Note on zones which file they came from and how it was read, for the record of a run."""
    chosen = {name: str(value) for name, value in options.items() if value is not None}
    zones.attrs = {"source": str(file.resolve()), "options": chosen} | marks_of(file)
    return zones
