"""Open a GIS file, or a table of points or WKT, as a GeoDataFrame with a CRS."""

import warnings
import zipfile
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from importlib.resources.abc import Traversable
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

import geopandas as gpd
import pandas as pd
import pyarrow as pa
import pyogrio
from pyogrio.errors import DataLayerError, DataSourceError

from geomob.errors import InputError, counted, listing, log
from geomob.files import VERSION_KEY, require_known_version
from geomob.geo.projection import parse_crs
from geomob.io.gis.gdal_paths import gdal_path
from geomob.io.gis.layer_crs import settled_crs
from geomob.io.gis.layer_ids import exact_ids, id_columns, with_key
from geomob.io.gis.parquet import read_parquet
from geomob.io.gis.shapefiles import decoded_again, require_whole_shapefile
from geomob.io.gis.table_features import OwnGeometryError, features_from_table
from geomob.io.table import Table
from geomob.io.text.archives import ONE_FILE_LAYERS, is_packed_layer, unpacked
from geomob.io.text.tables import is_table, read_table
from geomob.territory.selection import select

_ARCHIVED_SUFFIXES = (*ONE_FILE_LAYERS, ".shp", ".tab")


class _Dataset(NamedTuple):
    """A GIS file, on disk or in a zip. ``parts`` are the files named like it, by suffix."""

    name: str
    address: str
    parts: dict[str, Traversable]

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower()


def read_rows(
    file: Path, layer: str | None, encoding: str | None, own_layer: str = "zones", asked: str = ""
) -> Table:
    """Read a layer or a table as it is stored. ``asked`` holds the names that the user wrote.

    ``own_layer`` is taken from geomob's own files when none is named. Zones and places also get
    their key as a column.
    """
    if is_packed_layer(file):
        with unpacked(file) as content:
            return read_rows(content, layer, encoding, own_layer, asked)
    suffix = file.suffix.lower()
    is_parquet = suffix in (".parquet", ".geoparquet")
    if layer is not None and (is_parquet or (is_table(file) and suffix != ".xlsx")):
        raise InputError(f"{file.name} has no layers. Leave out `layer`.")
    if encoding is not None and (is_parquet or suffix == ".xlsx"):
        raise InputError(f"The text in {file.name} is always Unicode. Leave out `encoding`.")
    if is_table(file):
        return read_table(file, encoding, layer)
    if is_parquet:
        return read_parquet(file)
    try:
        with ExitStack() as archives, warnings.catch_warnings():
            # GDAL's remarks on ring order and the like: the geometry is repaired afterwards.
            warnings.simplefilter("ignore", RuntimeWarning)
            # Measures along a shape are of no more use here than heights.
            warnings.filterwarnings("ignore", r"Measured \(M\) geometry", UserWarning)
            dataset, layer = _choose_layer(file, _datasets(file, archives), layer, own_layer)
            return Table(_read_with_gdal(dataset, layer, encoding, own_layer, asked))
    except (UnicodeError, LookupError):
        raise InputError(f"The text in {file.name} cannot be read. Give its `encoding`.") from None
    except (DataSourceError, DataLayerError, zipfile.BadZipFile) as error:
        reason = str(error).replace(str(file.resolve()), file.name).split("; ")[0]
        raise InputError(f"{file.name} cannot be opened as a GIS file: {reason}") from None


def holds_only_polygons(file: Path) -> bool:
    """Say whether a GIS file states that all its layers are polygons, without reading them."""
    if file.suffix.lower() in _ARCHIVED_SUFFIXES:
        with suppress(DataSourceError, InputError), ExitStack() as archives:
            kinds = [kind for own in _datasets(file, archives) for _, kind in _layers_of(own)]
            return {"Polygon" in kind for kind in kinds if kind} == {True}
    return False


def as_features(table: Table, file: Path, options: Mapping[str, Any]) -> gpd.GeoDataFrame:
    """Give a file's rows a geometry and a CRS, and pick among them, by any options of zones."""
    lon, lat, id, where, crs = map(options.get, ("lon", "lat", "id", "where", "crs"))
    crs = None if crs is None else parse_crs(crs)
    if table.rows.empty:
        raise InputError(f"{file.name} has no features.")
    if not isinstance(table.rows, gpd.GeoDataFrame):
        frame = features_from_table(table, lon, lat, crs, id_columns(table, id))
    elif lon is not None or lat is not None:
        raise OwnGeometryError(f"{file.name} has its own geometry. Leave out `lon` and `lat`.")
    else:
        frame = table.rows
    frame = frame.set_crs(settled_crs(frame.geometry, crs, file.name), allow_override=True)
    frame = frame.rename_geometry("geometry") if "geometry" not in frame else frame
    return frame if where is None else select(frame, where)


def _read_with_gdal(
    dataset: _Dataset, layer: str, encoding: str | None, own_layer: str, asked: str
) -> pd.DataFrame:
    is_shapefile = dataset.suffix == ".shp"
    options: dict[str, Any] = {"layer": layer, "encoding": encoding}
    if is_shapefile:
        require_whole_shapefile(dataset.parts)
        options["ADJUST_TYPE"] = True  # or else a field 19 digits wide is read as floats
    elif own_layer in ("zones", "roads") and dataset.suffix in (".geojson", ".json"):
        # Or else an id such as 2024-01-02 becomes a date, and a ferry's 01:15 a time of day.
        options["DATE_AS_STRING"] = True
    info = pyogrio.read_info(dataset.address, **options)
    frame = pyogrio.read_dataframe(
        dataset.address, force_2d=True, fid_as_index=True, on_invalid="fix", **options
    )
    if (missing := info["features"] - len(frame)) > 0:
        if not is_shapefile:
            raise InputError(
                f"Only {len(frame):,} of the {info['features']:,} features of {dataset.name} can "
                "be read. Copy or download it again."
            )
        log.warning(f"Left out {counted(missing, 'feature')} that {dataset.name} marks as deleted.")

    def stored(name: str) -> pa.ChunkedArray:
        table = pyogrio.read_arrow(dataset.address, columns=[name], read_geometry=False, **options)
        return table[1][name]

    whole = [n for n, kind in zip(info["fields"], info["dtypes"], strict=True) if "int" in kind]
    frame = exact_ids(frame, whole, stored)
    if is_shapefile and encoding is None and ".cpg" not in dataset.parts:
        frame = decoded_again(frame)
    if own_layer == "zones":
        geojson = dataset.parts[dataset.suffix] if info["driver"] == "GeoJSON" else None
        frame = with_key(frame, info["fid_column"], geojson, asked)
    return frame.reset_index(drop=True)


def _datasets(file: Path, archives: ExitStack) -> list[_Dataset]:
    """List the GIS files in a zip or a folder, or else the file itself."""
    file = file.resolve()
    is_zip = file.suffix.lower() == ".zip"
    members: dict[str, Traversable]
    if is_zip:
        archive = archives.enter_context(zipfile.ZipFile(file))
        names = [name for name in archive.namelist() if "__MACOSX" not in name]
        members = {name: zipfile.Path(archive, name) for name in names}
    else:
        members = {path.name: path for path in (file if file.is_dir() else file.parent).iterdir()}

    def dataset(name: str, address: str) -> _Dataset:
        stem = PurePosixPath(name).with_suffix("")
        alike = (path for path in map(PurePosixPath, members) if path.with_suffix("") == stem)
        return _Dataset(name, address, {path.suffix.lower(): members[str(path)] for path in alike})

    inside = sorted(name for name in members if name.lower().endswith(_ARCHIVED_SUFFIXES))
    if is_zip:
        root = f"/vsizip/{file.as_posix()}"
        found = [dataset(name, f"{root}/{name}") for name in inside]
        return found or [_Dataset(file.name, root, {})]
    if file.is_dir() and inside:
        return [dataset(name, gdal_path(file / name)) for name in inside]
    return [dataset(file.name, gdal_path(file))]


def _choose_layer(
    file: Path, datasets: list[_Dataset], layer: str | None, own_layer: str
) -> tuple[_Dataset, str]:
    listed = [(dataset, *found) for dataset in datasets for found in _layers_of(dataset)]
    spatial = [entry[:2] for entry in listed if entry[2]]
    found = spatial if spatial and layer is None else [entry[:2] for entry in listed]
    if not found:
        raise InputError(f"{file.name} has no layers.")
    if file.suffix.lower() == ".gpkg":
        metadata = pyogrio.read_info(found[0][0].address, layer=found[0][1])["dataset_metadata"]
        version = int((metadata or {}).get(VERSION_KEY, 0))
        require_known_version(version, file)
        layer = layer or (own_layer if version and len(found) > 1 else None)

    names = [name for _, name in found]
    if len(set(names)) < len(names):
        names = [dataset.name for dataset, _ in found]
    chosen = [i for i, name in enumerate(names) if layer is None or name.lower() == layer.lower()]
    if len(chosen) != 1:
        fault = f"has {len(names)} layers" if chosen else f"has no layer '{layer}'"
        raise InputError(f"{file.name} {fault}. Choose a `layer` from {listing(names, 40)}.")
    return found[chosen[0]]


def _layers_of(dataset: _Dataset) -> list[tuple[str, str | None]]:
    """Return each layer's name and kind of geometry."""
    try:
        return [(name, kind) for name, kind in pyogrio.list_layers(dataset.address)]
    except DataSourceError:
        if dataset.suffix == ".shp":
            require_whole_shapefile(dataset.parts)
        raise
