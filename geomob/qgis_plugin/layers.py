"""Hand the project's layers to geomob, and add its results to the map."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from qgis.core import (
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
from qgis.PyQt.QtCore import QDateTime, Qt, QVariant

_TOP_TO_BOTTOM = ("people", "visits", "trips", "flows", "zones", "residuals", "scores", "run")
_HIDDEN = ("visits", "trips")


def save_features(source: Any, folder: Path, context: Any, feedback: Any) -> str:
    """Write just what QGIS shows of a layer: its selection, filter, edits and CRS."""
    folder.mkdir()
    path = str(folder / (re.sub(r"[^\w -]", "_", source.sourceName())[:60] + "_.gpkg"))
    fields = QgsFields()
    for field in source.fields():
        # As text, a time keeps its zone or its lack of one. A GeoPackage would call it UTC.
        fields.append(
            QgsField(field.name(), QVariant.String) if field.type() == QVariant.DateTime else field
        )
    options = QgsVectorFileWriter.SaveVectorOptions()
    options.driverName, options.layerName = "GPKG", "input"
    options.layerOptions = ["FID=geomob_row", "SPATIAL_INDEX=NO"]
    kind = (
        source.wkbType()
        if source.wkbType() == QgsWkbTypes.Type.NoGeometry
        else QgsWkbTypes.Type.Unknown
    )
    writer = QgsVectorFileWriter.create(
        path, fields, kind, source.sourceCrs(), context.transformContext(), options
    )
    # geomob repairs invalid polygons itself, and counts them.
    unchecked = QgsProcessingFeatureSource.Flag.FlagSkipGeometryValidityChecks
    for feature in source.getFeatures(QgsFeatureRequest(), unchecked):
        if feedback.isCanceled():
            break
        copy = QgsFeature(fields)
        copy.setGeometry(feature.geometry())
        copy.setAttributes([_stored(value) for value in feature.attributes()])
        if not writer.addFeature(copy):
            raise QgsProcessingException(
                f"'{source.sourceName()}' cannot be copied: {writer.errorMessage()}"
            )
    return path  # The writer closes the file as it goes out of scope.


def _stored(value: Any) -> Any:
    return value.toString(Qt.DateFormat.ISODateWithMs) if isinstance(value, QDateTime) else value


def file_of(layer: Any) -> Path | None:
    """Return the file behind a layer, if it has one."""
    path = (
        QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source()).get("path")
    )
    return Path(path).resolve() if path else None


def add_results(path: str, title: str, project: Any) -> None:
    """Add a GeoPackage's layers as a group, with their own styles, and tracks switched off."""
    found = QgsProviderRegistry.instance().providerMetadata("ogr").querySublayers(path)
    addresses = {sublayer.name(): sublayer.uri() for sublayer in found}
    group = project.layerTreeRoot().insertGroup(0, title)
    for name in filter(addresses.__contains__, _TOP_TO_BOTTOM):
        layer = QgsVectorLayer(addresses[name], name, "ogr")
        layer.loadDefaultStyle()  # The constructor alone leaves the time settings off.
        project.addMapLayer(layer, False)
        node = group.addLayer(layer)
        node.setItemVisibilityChecked(name not in _HIDDEN)
        node.setExpanded(name not in _HIDDEN)
    group.setExpanded(True)
