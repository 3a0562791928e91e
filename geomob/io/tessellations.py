"""Read a tessellation."""

import geopandas as gpd
import pandas as pd

from geomob.compiled import Floats
from geomob.errors import InputError, listing
from geomob.files import AnyPath, existing_file
from geomob.geo.projection import CrsLike
from geomob.io.gis.layer_ids import indexed_by_id
from geomob.io.gis.layers import read_layer
from geomob.io.options import Column
from geomob.io.table import Table
from geomob.io.text.values import to_numbers
from geomob.territory.cleaning import clean_geometry, merge_identical_places
from geomob.territory.tessellation import check_relevance, check_tessellation


def read_tessellation(
    path: AnyPath,
    *,
    relevance: Column | None = None,
    jobs: str | None = None,
    attraction: str | None = None,
    id: Column | None = None,
    layer: str | None = None,
    where: str | None = None,
    crs: CrsLike | None = None,
    encoding: str | None = None,
    lon: Column | None = None,
    lat: Column | None = None,
) -> gpd.GeoDataFrame:
    """Read zones or places from a file.

    Invalid polygons are repaired, features without geometry are left out, and places with identical
    coordinates are merged. Each is counted in the ``geomob`` log.

    Parameters
    ----------
    path : path
        A shapefile (also zipped), GeoPackage, GeoJSON, GeoParquet, or a table of points or WKT.
    relevance : str or int, optional
        The column that says how much each location attracts, such as population. By default, one
        named ``relevance``. Columns are given by name, in any letter case, or by 0-based position.
    jobs, attraction : str, optional
        The columns that ``simulate`` will be given. Like the relevance, they are then read as
        numbers even if stored as text, and added up where places are merged.
    id : str or int, optional
        The column of unique ids. By default one named ``zone``, ``id`` or ``tile_id``, or else row
        numbers, which no code from another file matches. ``"fid"`` is the file's own key, and
        ``"row_number"`` makes the row numbers real ids.
    layer : str, optional
        The layer, where the file has several.
    where : str, optional
        An SQL condition that picks features, such as ``"name = 'Toscana'"``.
    crs : optional
        The CRS of the coordinates, if the file states none or a wrong one. Tables default to
        degrees.
    encoding : str, optional
        The text's encoding, if it is neither declared, Unicode nor Windows-1252.
    lon, lat : str or int, optional
        A table's coordinate columns, if they lack the usual names.

    Returns
    -------
    GeoDataFrame
        The file's columns and ``relevance``, in the file's CRS, indexed by location id.

    Examples
    --------
    >>> zones = geomob.read_tessellation("sample_data/tuscany.shp", relevance="population")
    >>> len(zones), int(zones["relevance"].sum())
    (273, 3651152)
    """
    file = existing_file(path)
    zones = clean_geometry(
        read_layer(
            file, layer=layer, where=where, crs=crs, encoding=encoding, lon=lon, lat=lat, id=id
        )
    )
    weights = Table(zones).find("relevance", relevance, ["relevance"])
    values = None if weights is None else zones[weights]
    further = {"jobs": jobs, "attraction": attraction}
    amounts = {Table(zones).resolve(option, name) for option, name in further.items() if name}
    zones = indexed_by_id(zones.assign(**{n: as_relevance(zones[n], zones) for n in amounts}), id)
    if values is not None:
        zones = zones.drop(columns=[n for n in zones if n != weights and n.lower() == "relevance"])
        zones["relevance"] = as_relevance(values.set_axis(zones.index), zones)
    if weights is not None:
        check_relevance(zones["relevance"].rename(weights))
    if (zones.geom_type == "Point").all():
        zones = merge_identical_places(zones, amounts)
    check_tessellation(zones)
    options = {"layer": layer, "where": where, "crs": crs, "encoding": encoding}
    options |= {"relevance": relevance, "id": id, "lon": lon, "lat": lat}
    chosen = {name: str(value) for name, value in options.items() if value is not None}
    zones.attrs = {"source": str(file.resolve()), "options": chosen}
    return zones


def as_relevance(values: pd.Series, zones: pd.DataFrame, decimal: str | None = None) -> Floats:
    """Read a column of counts."""
    if not values.head(100).astype(str).str.match(r"[-+\d.,]").any():
        numeric = listing(zones.select_dtypes("number").columns)
        raise InputError(f"'{values.name}' holds no numbers. Choose a column from {numeric}.")
    return to_numbers(values, decimal)
