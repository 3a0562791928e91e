"""Hand the project's layers to geomob, and add its results to the map."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from osgeo import ogr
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


def save_features(
    source: Any, origin: dict[str, Any], folder: Path, context: Any, feedback: Any
) -> str:
    """Write just what QGIS shows of a layer: its selection, filter, edits and CRS."""
    if source.featureCount() == 0:
        raise QgsProcessingException(f"'{source.sourceName()}' has no features, or none selected.")
    folder.mkdir()
    times = [field.name() for field in source.fields() if field.type() == QVariant.DateTime]
    offsets = _stored_offsets(origin, times)
    path = str(folder / (re.sub(r"[^\w -]", "_", source.sourceName() or "layer")[:60] + ".gpkg"))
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
        copy.setAttributes(feature.attributes())
        for name in times:
            copy[name] = _as_text(feature[name], offsets.get((feature.id(), name)))
        if not writer.addFeature(copy):
            raise QgsProcessingException(
                f"'{source.sourceName()}' cannot be copied: {writer.errorMessage()}"
            )
    return path  # The writer closes the file as it goes out of scope.


def _stored_offsets(origin: dict[str, Any], names: list[str]) -> dict[tuple[int, str], int]:
    """Read the times' seconds east of UTC from the layer's file, as older QGIS drops them."""
    dataset = (
        ogr.Open(origin["path"])
        if names and origin.get("provider") == "ogr" and "path" in origin
        else None
    )
    if dataset is None:
        return {}
    offsets = {}
    for feature in dataset.GetLayer(origin.get("layerName") or origin.get("layerId") or 0):
        for name in (name for name in names if feature.GetFieldIndex(name) >= 0):
            flag = feature.GetFieldAsDateTime(name)[-1]
            if flag > 1:  # 100 is UTC, and each step from it a quarter of an hour.
                offsets[feature.GetFID(), name] = 900 * (flag - 100)
    return offsets


def _as_text(time: Any, offset: int | None) -> Any:
    if not isinstance(time, QDateTime):
        return time
    if offset is not None and time.timeSpec() == Qt.TimeSpec.LocalTime:
        time = QDateTime(time.date(), time.time(), Qt.TimeSpec.OffsetFromUTC, offset)
    return time.toString(Qt.DateFormat.ISODateWithMs)


def origin_of(layer: Any) -> dict[str, Any]:
    """Return a layer's provider and, if it has them, its file's path and its name in there."""
    if layer is None:
        return {}
    parts = QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source())
    return {
        "provider": layer.providerType(),
        **{name: part for name, part in parts.items() if part},
    }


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
    # The panel opens a group only on a change.
    group.setExpanded(False)
    group.setExpanded(True)
