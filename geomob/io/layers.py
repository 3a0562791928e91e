"""Open a GIS file, or a table of points, as a GeoDataFrame with a CRS."""

import json
import sqlite3
import warnings
import zipfile
from contextlib import closing
from pathlib import Path, PurePosixPath
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyogrio
from pyogrio.errors import DataLayerError, DataSourceError

from geomob.errors import InputError, MissingFileError, listing, log
from geomob.files import require_known_version
from geomob.geo.projection import WGS84, parse_crs
from geomob.io.delimited import text_encoding
from geomob.io.tables import LAT_NAMES, LON_NAMES, Column, is_table, read_table, require_column
from geomob.io.values import decimal_mark, to_natural_type, to_numbers

VERSION_KEY = "geomob_format_version"

_ARCHIVED_SUFFIXES = (".shp", ".gpkg", ".geojson", ".fgb", ".gml", ".kml", ".tab")


def read_layer(
    file: Path,
    *,
    layer: str | None = None,
    where: str | None = None,
    crs: Any = None,
    encoding: str | None = None,
    lon: Column | None = None,
    lat: Column | None = None,
    own_layer: str = "zones",
) -> gpd.GeoDataFrame:
    """Read features. ``own_layer`` is taken from geomob's own files when none is named."""
    crs = None if crs is None else parse_crs(crs)
    if is_table(file):
        frame = points_from_table(read_table(file, encoding, layer), lon, lat, crs)
    elif file.suffix.lower() in (".parquet", ".geoparquet"):
        frame = _read_parquet(file, lon, lat, crs)
    else:
        frame = _read_with_gdal(file, layer, encoding, own_layer)
        if not isinstance(frame, gpd.GeoDataFrame):
            frame = points_from_table(frame, lon, lat, crs)
    if crs is not None:
        if frame.crs not in (None, crs):
            log.warning(f"{file.name} says it is in '{frame.crs.name}'. `crs` overrules that.")
        frame = frame.set_crs(crs, allow_override=True)
    if frame.crs is None or frame.crs.name.startswith("Undefined"):
        why = " (its .prj file is missing)" if file.suffix.lower() in (".shp", ".zip") else ""
        raise InputError(
            f"{file.name} does not say its CRS{why}. Give its `crs`, such as EPSG:4326 for degrees."
        )
    if frame.empty:
        raise InputError(f"{file.name} has no features.")
    frame = frame.rename_geometry("geometry") if "geometry" not in frame else frame
    return frame if where is None else _select(frame, where)


def points_from_table(
    table: pd.DataFrame, lon: Column | None, lat: Column | None, crs: Any
) -> gpd.GeoDataFrame:
    """Make points from two columns, and give the columns of text their natural types."""
    x_name = require_column(table, lon, "lon", LON_NAMES)
    y_name = require_column(table, lat, "lat", LAT_NAMES)
    decimal = decimal_mark(table[x_name], table[y_name])
    x, y = (to_numbers(table[name], decimal or ".") for name in (x_name, y_name))
    typed = table.assign(**{x_name: x, y_name: y})
    delimiter = table.attrs.get("delimiter")
    if decimal != ",":
        # Where semicolons part the cells, 117.000 may be thousands even beside 43.7167.
        decimal = {",": ".", ";": None}.get(str(delimiter), decimal)
    for name, dtype in typed.dtypes.items():
        if isinstance(dtype, pd.ArrowDtype):
            typed[name] = to_natural_type(typed[name], decimal)
    typed = typed.drop(columns=[n for n in typed if str(n).isdecimal() and typed[n].isna().all()])
    points = gpd.points_from_xy(x, y)
    points[np.isnan(x + y)] = None
    return gpd.GeoDataFrame(typed.reset_index(drop=True), geometry=points, crs=crs or WGS84)


def parquet_metadata(file: Path) -> dict[str, str]:
    """Return a Parquet file's metadata, refusing a file from a later geomob."""
    try:
        stored = pq.read_schema(file).metadata or {}
    except (pa.ArrowInvalid, OSError):
        raise InputError(f"{file.name} is not a whole Parquet file.") from None
    metadata = {key.decode(): value.decode(errors="replace") for key, value in stored.items()}
    version = json.loads(metadata.get("PANDAS_ATTRS", "{}")).get(VERSION_KEY, 0)
    require_known_version(int(metadata.get(VERSION_KEY, version)), file)
    return metadata


def _read_parquet(file: Path, lon: Column | None, lat: Column | None, crs: Any) -> Any:
    is_geoparquet = "geo" in parquet_metadata(file)
    table = gpd.read_parquet(file) if is_geoparquet else pd.read_parquet(file)
    table = table.reset_index(drop=table.index.name is None or table.index.name in table)
    return table if is_geoparquet else points_from_table(table, lon, lat, crs)


def _read_with_gdal(file: Path, layer: str | None, encoding: str | None, own_layer: str) -> Any:
    try:
        source, layer, siblings = _choose_layer(file, layer, own_layer)
        is_shapefile = source.lower().endswith(".shp")
        if is_shapefile and ".dbf" not in siblings:
            log.warning(f"{file.name} lacks its .dbf file, so it has no columns.")
        with warnings.catch_warnings():
            # GDAL's remarks on ring order and the like: the geometry is repaired afterwards.
            warnings.simplefilter("ignore", RuntimeWarning)
            frame = pyogrio.read_dataframe(source, layer=layer, encoding=encoding, force_2d=True)
        if is_shapefile and encoding is None and ".cpg" not in siblings:
            return _decoded_again(frame)
        return frame
    except (UnicodeError, LookupError):
        raise InputError(f"The text in {file.name} cannot be read. Give its `encoding`.") from None
    except (DataSourceError, DataLayerError, zipfile.BadZipFile) as error:
        reason = str(error).split(";")[0].replace(str(file.resolve()), file.name)
        raise InputError(f"{file.name} cannot be opened as a GIS file: {reason}") from None


def _choose_layer(file: Path, layer: str | None, own_layer: str) -> tuple[str, str, set[str]]:
    """Return GDAL's path to the layer, its name, and the suffixes of the files named like it."""
    # An absolute path is never taken for a web address or a connection string.
    file = file.resolve()
    if file.suffix.lower() == ".zip":
        with zipfile.ZipFile(file) as archive:
            inside = [name for name in archive.namelist() if "__MACOSX" not in name]
        members = [f"/vsizip/{file.as_posix()}/{name}" for name in inside]
    else:
        members = [path.as_posix() for path in (file if file.is_dir() else file.parent).iterdir()]
    sources = [file.as_posix()]
    if file.is_dir() or file.suffix.lower() == ".zip":
        sources = [name for name in sorted(members) if name.lower().endswith(_ARCHIVED_SUFFIXES)]
        sources = sources or [file.as_posix()]
    present = {member.lower() for member in members}
    if any(
        name.endswith(".shp") and name[:-1] + "x" not in present for name in map(str.lower, sources)
    ):
        raise MissingFileError(
            f"{file.name} lacks its .shx file. Copy the .shx, .dbf and .prj too."
        )
    listed = [(source, *found) for source in sources for found in pyogrio.list_layers(source)]
    found = [entry[:2] for entry in listed if entry[2]] or [entry[:2] for entry in listed]
    if not found:
        raise InputError(f"{file.name} has no layers.")
    if file.suffix.lower() == ".gpkg":
        metadata = pyogrio.read_info(found[0][0], layer=found[0][1])["dataset_metadata"] or {}
        require_known_version(int(metadata.get(VERSION_KEY, 0)), file)
        layer = layer or (own_layer if VERSION_KEY in metadata and len(found) > 1 else None)

    names = [name for _, name in found]
    if len(set(names)) < len(names):
        names = [source.removeprefix(f"/vsizip/{file.as_posix()}/") for source, _ in found]
    chosen = [i for i, name in enumerate(names) if layer is None or name.lower() == layer.lower()]
    if len(chosen) != 1:
        fault = f"has {len(names)} layers" if chosen else f"has no layer '{layer}'"
        raise InputError(f"{file.name} {fault}. Choose a `layer` from {listing(names, 40)}.")
    source, name = found[chosen[0]]
    stem = PurePosixPath(source).with_suffix("")
    paths = map(PurePosixPath, members)
    return source, name, {path.suffix.lower() for path in paths if path.with_suffix("") == stem}


def _decoded_again(frame: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """Redo a shapefile's text, which GDAL reads as Latin-1 when no .cpg file says otherwise."""
    textual = [name for name in frame if pd.api.types.infer_dtype(frame[name]) == "string"]
    words = [*frame.columns, *(word for name in textual for word in frame[name].dropna().unique())]
    accented = [word for word in words if not word.isascii()]
    if not accented or max("".join(accented)) > "\xff":
        return frame
    encoding = text_encoding("\n".join(accented).encode("latin-1"))
    mended = {word: word.encode("latin-1").decode(encoding) for word in accented}
    for name in textual:
        frame[name] = frame[name].map(lambda word: mended.get(word, word))
    return frame.rename(columns=mended)


def _select(frame: gpd.GeoDataFrame, where: str) -> gpd.GeoDataFrame:
    """Keep the rows that meet an SQL condition, in one dialect whatever the format."""
    used = [name for name in frame if name != "geometry" and str(name).lower() in where.lower()]
    table = pd.DataFrame(frame[used]).reset_index(drop=True)
    try:
        with closing(sqlite3.connect(":memory:")) as database:
            table.to_sql("features", database, index_label="_row")
            rows = database.execute(f"SELECT _row FROM features WHERE ({where})").fetchall()
    except (sqlite3.Error, pd.errors.DatabaseError) as error:
        raise InputError(
            f"`where` failed: {error}. Write it like name = 'Toscana'. "
            f"The columns are {listing(frame.columns.drop('geometry'), 30)}."
        ) from None
    if not rows:
        examples = "".join(f" '{n}' holds {listing(frame[n].unique(), 5)}." for n in used[:2])
        raise InputError(f"No feature meets `where` {where}.{examples} Text goes in 'quotes'.")
    return frame.iloc[sorted(row for (row,) in rows)]
