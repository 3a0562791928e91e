"""Print, as JSON, the mean column of the pixels that the trips paint at each of some times."""

import json
import sys

from qgis import core
from qgis.PyQt.QtCore import QDateTime, QSize, Qt


def painted_column(layer, clock):
    start = QDateTime.fromString(f"2025-01-10T{clock}:00Z", Qt.DateFormat.ISODate)
    settings = core.QgsMapSettings()
    settings.setLayers([layer])
    settings.setDestinationCrs(layer.crs())
    settings.setOutputSize(QSize(200, 100))
    settings.setExtent(core.QgsRectangle(10, 43, 12, 44))
    settings.setIsTemporal(True)
    settings.setTemporalRange(core.QgsDateTimeRange(start, start.addSecs(300)))
    context = core.QgsExpressionContext()
    context.appendScope(core.QgsExpressionContextUtils.mapSettingsScope(settings))
    settings.setExpressionContext(context)
    job = core.QgsMapRendererSequentialJob(settings)
    job.start()
    job.waitForFinished()
    image = job.renderedImage()
    columns = [x for x in range(200) for y in range(100) if image.pixel(x, y) != 0xFFFFFFFF]
    return sum(columns) / len(columns) if columns else None


def main(path, *clocks):
    layer = core.QgsVectorLayer(f"{path}|layername=trips", "trips", "ogr")
    layer.loadDefaultStyle()
    print(json.dumps([painted_column(layer, clock) for clock in clocks]))


if __name__ == "__main__":
    application = core.QgsApplication([], False)
    application.initQgis()
    main(*sys.argv[1:])
    application.exitQgis()
