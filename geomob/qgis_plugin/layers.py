"""Hand the project's layers to geomob, and add its results to the map."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from qgis.core import (
    Qgis,
    QgsFeature,
    QgsFeatureRequest,
    QgsField,
    QgsFields,
    QgsProcessingException,
    QgsProcessingFeatureSource,
    QgsProviderRegistry,
    QgsVectorFileWriter,
    QgsVectorLayer,
    QgsWkbTypes,
)
from qgis.PyQt.QtCore import QDateTime, QMetaType, Qt, QVariant

from .stored import stored_texts

# QGIS 3.38 changed how a field's type is given.
_TEXT = QMetaType.Type.QString if Qgis.versionInt() >= 33800 else QVariant.String
_ID_COLUMNS = ("user", "location", "zone", "home", "home_zone", "origin", "destination")
_HIDDEN = ("visits", "trips")
# These would cover the commuting lines, and the zones' gain at midday.
_HIDDEN_BESIDE_COMMUTING = ("people", "flows")


def features_of(source: Any) -> Any:
    """Iterate over a layer's features, which it must have."""
    if source.featureCount() == 0:
        raise QgsProcessingException(f"'{source.sourceName()}' has no features, or none selected.")
    # geomob repairs invalid polygons itself, and counts them.
    unchecked = QgsProcessingFeatureSource.Flag.FlagSkipGeometryValidityChecks
    return source.getFeatures(QgsFeatureRequest(), unchecked)


def save_features(
    source: Any,
    origin: dict[str, Any],
    folder: Path,
    context: Any,
    feedback: Any,
    features: list[Any] | None = None,
) -> str:
    """Write just what QGIS shows of a layer: its selection, filter, edits and CRS.

    Its ``features`` may be given, in the order that they are to have.
    """
    rows = features or features_of(source)
    folder.mkdir()
    stored = stored_texts(origin, source.fields(), folder)
    # As text, a time keeps its zone or its lack of one. A GeoPackage would call it UTC.
    times = {field.name() for field in source.fields() if field.type() == QMetaType.Type.QDateTime}
    texts = times | set(stored)
    path = str(folder / (re.sub(r"[^\w -]", "_", source.sourceName() or "layer")[:60] + ".gpkg"))
    fields = QgsFields()
    for field in source.fields():
        fields.append(QgsField(field.name(), _TEXT) if field.name() in texts else field)
    options = QgsVectorFileWriter.SaveVectorOptions()
    options.driverName, options.layerName = "GPKG", "input"
    options.layerOptions = ["FID=geomob_row", "GEOMETRY_NAME=geomob_shape", "SPATIAL_INDEX=NO"]
    kind = (
        source.wkbType()
        if source.wkbType() == QgsWkbTypes.Type.NoGeometry
        else QgsWkbTypes.Type.Unknown
    )
    writer = QgsVectorFileWriter.create(
        path, fields, kind, source.sourceCrs(), context.transformContext(), options
    )
    failure = f"'{source.sourceName()}' cannot be copied"
    if writer.hasError():
        raise QgsProcessingException(f"{failure}: {writer.errorMessage()}")
    for feature in rows:
        if feedback.isCanceled():
            break
        copy = QgsFeature(fields)
        copy.setGeometry(feature.geometry())
        copy.setAttributes(feature.attributes())
        # Until a feature is saved, older QGIS fills its key with a word, such as Autogenerate.
        for field in fields if feature.id() < 0 else ():
            if field.isNumeric() and isinstance(feature[field.name()], str):
                copy[field.name()] = None
        for name in texts:
            copy[name] = _as_text(stored.get(name, {}).get(feature.id(), feature[name]))
        if not writer.addFeature(copy):
            raise QgsProcessingException(f"{failure}: {writer.errorMessage()}")
    return path  # The writer closes the file as it goes out of scope.


def _as_text(value: Any) -> Any:
    if not isinstance(value, QDateTime):
        return value
    iso = Qt.DateFormat.ISODateWithMs
    if value.isValid() or value.isNull():
        return value.toString(iso)
    # The computer's clocks skip this time, but the records' clocks need not.
    return f"{value.date().toString(iso)}T{value.time().toString(iso)}"


def add_results(path: str, title: str, project: Any) -> None:
    """Add a GeoPackage's layers as a group, or a table by itself. Other files hold no layer."""
    suffix = Path(path).suffix.lower()
    if suffix == ".gpkg":
        _add_group(path, title, project)
    elif suffix == ".csv":
        project.addMapLayer(_csv_table(path, title))
    elif suffix == ".parquet":
        project.addMapLayer(QgsVectorLayer(path, title, "ogr"))


def _csv_table(path: str, title: str) -> Any:
    """Keep ids such as 007 as text. Before QGIS 3.24, that means keeping every field as text."""
    types = "&".join(f"field={name}:text" for name in _ID_COLUMNS)
    types = types if Qgis.versionInt() >= 32400 else "detectTypes=no"
    address = f"{Path(path).resolve().as_uri()}?type=csv&geomType=none&{types}"
    return QgsVectorLayer(address, title, "delimitedtext")


def _add_group(path: str, title: str, project: Any) -> None:
    """Keep the file's order and styles, and switch the tracks off."""
    found = QgsProviderRegistry.instance().providerMetadata("ogr").querySublayers(path)
    found.sort(key=lambda sublayer: sublayer.layerNumber())
    addresses = {own.name(): own.uri() for own in found if own.name() != "layer_styles"}
    hidden = _HIDDEN + (_HIDDEN_BESIDE_COMMUTING if "commuting" in addresses else ())
    group = project.layerTreeRoot().insertGroup(0, title)
    for name, address in addresses.items():
        layer = QgsVectorLayer(address, name, "ogr")
        layer.loadDefaultStyle()  # The constructor alone leaves the time settings off.
        project.addMapLayer(layer, False)
        node = group.addLayer(layer)
        node.setItemVisibilityChecked(name not in hidden)
        node.setExpanded(name not in hidden)
    # The panel opens a group only on a change.
    group.setExpanded(False)
    group.setExpanded(True)
