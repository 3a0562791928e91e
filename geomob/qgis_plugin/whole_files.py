"""Tell when a layer is just what its file holds, so that geomob can read that and not a copy.

That may be a GeoPackage, GeoJSON, FlatGeobuf, a shapefile with a ``.cpg`` file, or a UTF-8 text
table whose first line is its header. Text that QGIS draws as points is read directly only as
records. A layer is copied if it has a filter, a selection, unsaved edits, joined or virtual fields,
or a CRS or encoding that the user changed.
"""

from __future__ import annotations

import csv
from pathlib import Path
from typing import Any, NamedTuple

from qgis import core
from qgis.PyQt.QtCore import QUrl, QUrlQuery

_GIS_FORMATS = (".shp", ".gpkg", ".geojson", ".fgb")
_TEXT_FORMATS = (".csv", ".tsv", ".txt")
# geomob refuses these layers of its own maps if they draw only part of a run, but not their copies.
_DRAWN_IN_PART = ("visits", "trips", "flows", "commuting")
# The settings of delimited text that change no value, or that are checked or passed on.
_PLAIN_TEXT_SETTINGS = {
    *("type", "delimiter", "encoding", "xField", "yField", "crs", "geomType"),
    *("detectTypes", "maxFields", "spatialIndex", "subsetIndex", "watchFile"),
}
_LONGEST_HEADER = 100_000


class LayerFile(NamedTuple):
    """A file, and the options that make geomob read it as QGIS does."""

    path: str
    reading: dict[str, str]


def whole_file(given: Any, layer: Any, named_fields: set[str]) -> LayerFile | None:
    """Return a layer's file, unless QGIS shows more, less or other than the file holds."""
    is_vector = isinstance(layer, core.QgsVectorLayer)
    if _is_narrowed(given) or (is_vector and _is_altered(layer)):
        return None
    if isinstance(given, str) and given.lower().endswith(".gpkg") and Path(given).is_file():
        return LayerFile(given, {})  # Of an earlier result's layers, geomob knows which it needs.
    if not is_vector:
        return None
    parts = core.QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source())
    file = Path(parts.get("path") or "")
    if not file.is_file():
        return None
    if layer.providerType() == "delimitedtext":
        return _text_file(layer, file)
    # Anything more in an address is a filter, an archive or an option of GDAL's.
    is_plain = {name for name in parts if parts[name]} <= {"path", "layerName", "layerId"}
    if layer.providerType() != "ogr" or not is_plain or not _has_own_encoding(layer, file):
        return None
    if file.suffix.lower() in _TEXT_FORMATS and not layer.isSpatial():
        return LayerFile(str(file), {}) if _has_plain_header(layer, file) else None
    # To QGIS a GeoPackage's key is a field. geomob keeps it only as the zones' id.
    keys = {layer.fields()[at].name() for at in layer.primaryKeyAttributes()}
    if file.suffix.lower() not in _GIS_FORMATS or keys - {"fid"} or keys & named_fields:
        return None
    return _gis_file(file, parts.get("layerName"))


def _is_narrowed(given: Any) -> bool:
    return isinstance(given, core.QgsProcessingFeatureSourceDefinition) and bool(
        given.selectedFeaturesOnly
        or given.featureLimit >= 0
        or getattr(given, "filterExpression", "")  # QGIS 3.22 has none.
    )


def _is_altered(layer: Any) -> bool:
    provider = layer.dataProvider()
    return provider is None or bool(
        layer.subsetString()
        or layer.isModified()
        or layer.fields().names() != provider.fields().names()  # Joined and virtual fields.
        or layer.crs() != provider.crs()
    )


def _has_own_encoding(layer: Any, file: Path) -> bool:
    encoding = layer.dataProvider().encoding()
    if file.suffix.lower() != ".shp":
        return encoding.upper() == "UTF-8"
    # With no .cpg file, QGIS and geomob would each make their own guess.
    if not file.with_suffix(".cpg").is_file():
        return False
    options = core.QgsVectorLayer.LayerOptions(False)
    untouched = core.QgsVectorLayer(str(file), "", "ogr", options)
    return encoding == untouched.dataProvider().encoding()


def _gis_file(file: Path, name: str | None) -> LayerFile | None:
    gdal = core.QgsProviderRegistry.instance().providerMetadata("ogr")
    if len({own.name() for own in gdal.querySublayers(str(file))} - {"layer_styles"}) == 1:
        return LayerFile(str(file), {})
    return LayerFile(str(file), {"layer": name}) if name and name not in _DRAWN_IN_PART else None


def _text_file(layer: Any, file: Path) -> LayerFile | None:
    query = QUrlQuery(QUrl.fromEncoded(layer.source().encode()))
    settings = dict(query.queryItems(QUrl.ComponentFormattingOption.FullyDecoded))
    if not (
        file.suffix.lower() in _TEXT_FORMATS
        and settings.keys() <= _PLAIN_TEXT_SETTINGS
        and settings.get("type", "csv") == "csv"
        and settings.get("encoding", "UTF-8").upper() == "UTF-8"
        and _has_plain_header(layer, file)
    ):
        return None
    if not layer.isSpatial():
        return LayerFile(str(file), {})
    crs = layer.crs().authid()
    if not ({"xField", "yField"} <= settings.keys() and crs.startswith("EPSG:")):
        return None
    reading = {"lon": settings["xField"], "lat": settings["yField"]}
    return LayerFile(str(file), reading if crs == "EPSG:4326" else {**reading, "crs": crs})


def _has_plain_header(layer: Any, file: Path) -> bool:
    """Say whether the first line, split in a usual way, names just the fields that QGIS shows."""
    with file.open(encoding="utf-8-sig", errors="replace") as text:
        header = text.readline(_LONGEST_HEADER)
    names = layer.fields().names()
    return any(next(csv.reader([header], delimiter=mark), []) == names for mark in ",;\t")
