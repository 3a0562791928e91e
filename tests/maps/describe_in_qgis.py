"""Print, as JSON, what QGIS makes of each layer of a GeoPackage. Runs in QGIS's own Python."""

import json
import sys

from qgis import core
from qgis.PyQt.QtCore import QDateTime, QSize, Qt


def painted_pixels(layer):
    settings = core.QgsMapSettings()
    settings.setLayers([layer])
    settings.setDestinationCrs(layer.crs())
    settings.setOutputSize(QSize(100, 100))
    settings.setExtent(layer.extent())
    job = core.QgsMapRendererSequentialJob(settings)
    job.start()
    job.waitForFinished()
    image = job.renderedImage()
    return sum(image.pixel(x, y) != 0xFFFFFFFF for x in range(100) for y in range(100))


def features_in_first_hour(layer):
    ends = (
        QDateTime.fromString(f"2025-01-06T0{hour}:00:00Z", Qt.DateFormat.ISODate) for hour in (0, 1)
    )
    context = core.QgsVectorLayerTemporalContext()
    context.setLayer(layer)
    condition = layer.temporalProperties().createFilterString(context, core.QgsDateTimeRange(*ends))
    return sum(1 for _ in layer.getFeatures(condition))


def describe(layer):
    layer.loadDefaultStyle()
    used, timing = (
        layer.renderer().usedAttributes(core.QgsRenderContext()),
        layer.temporalProperties(),
    )
    return {
        "crs": layer.crs().authid(),
        "renderer": layer.renderer().type(),
        "missing_fields": sorted(set(used) - set(layer.fields().names())),
        "rights": layer.metadata().rights(),
        "constraints": [own.constraint for own in layer.metadata().constraints()],
        "painted": painted_pixels(layer),
        "has_labels": layer.labelsEnabled(),
        "in_first_hour": features_in_first_hour(layer) if timing.isActive() else None,
    }


def main(path):
    found = core.QgsProviderRegistry.instance().providerMetadata("ogr").querySublayers(path)
    layers = [core.QgsVectorLayer(entry.uri(), entry.name(), "ogr") for entry in found]
    print(json.dumps({layer.name(): describe(layer) for layer in layers if layer.isSpatial()}))


if __name__ == "__main__":
    application = core.QgsApplication([], False)
    application.initQgis()
    main(sys.argv[1])
    application.exitQgis()
