"""Draw docs/images/egypt.png with the map's own styles. Run it in QGIS's Python, from the root:

geomob simulate sample_data/egypt.geojson --model daily --seed 1 -o egypt.gpkg
QT_QPA_PLATFORM=offscreen python3 docs/site/make_egypt_picture.py egypt.gpkg

The picture that is kept was then cut to 256 colours.
"""

import sys

from qgis import core
from qgis.PyQt.QtCore import QSize, Qt
from qgis.PyQt.QtGui import QFont, QImage, QPainter
from qgis.PyQt.QtXml import QDomDocument

SIDE, MARGIN = 520, 24
CREDIT = "Simulated. Outline: Natural Earth. Places © GeoNames, CC BY 4.0."


def layer_of(name, style=None):
    layer = core.QgsVectorLayer(f"{sys.argv[1]}|layername={name}", name, "ogr")
    layer.loadDefaultStyle()
    if style:
        _, ids, names, *_ = layer.listStylesInDatabase()
        document = QDomDocument()
        document.setContent(layer.getStyleFromDatabase(ids[names.index(style)])[0])
        layer.importNamedStyle(document)
    return layer


def drawn(layers, degrees):
    settings, plane = core.QgsMapSettings(), core.QgsCoordinateReferenceSystem("EPSG:3857")
    to_plane = core.QgsCoordinateTransform(layers[0].crs(), plane, core.QgsProject.instance())
    settings.setLayers(layers)
    settings.setDestinationCrs(plane)
    settings.setOutputSize(QSize(SIDE, SIDE))
    settings.setExtent(to_plane.transformBoundingBox(core.QgsRectangle(*degrees)))
    context = core.QgsExpressionContext()
    context.appendScope(core.QgsExpressionContextUtils.mapSettingsScope(settings))
    settings.setExpressionContext(context)
    job = core.QgsMapRendererSequentialJob(settings)
    job.start()
    job.waitForFinished()
    return job.renderedImage()


def main():
    towns, outline, lines = map(layer_of, ("towns", "outline", "commuting"))
    night, midday = layer_of("zones"), layer_of("zones", "midday gain")
    panels = {
        "People at night": drawn([towns, outline, night], (24.5, 21.8, 37.6, 31.9)),
        "Midday in the Delta: red gains people, and blue loses them": drawn(
            [towns, lines, outline, midday], (29.6, 28.9, 32.9, 31.7)
        ),
    }
    image = QImage(2 * SIDE + MARGIN, SIDE + 2 * MARGIN, QImage.Format.Format_RGB32)
    image.fill(Qt.GlobalColor.white)
    painter = QPainter(image)
    painter.setFont(QFont("sans-serif", 11))
    for number, (title, panel) in enumerate(panels.items()):
        painter.drawImage(number * (SIDE + MARGIN), MARGIN, panel)
        painter.drawText(number * (SIDE + MARGIN) + 4, MARGIN - 7, title)
    painter.setFont(QFont("sans-serif", 9))
    painter.drawText(4, SIDE + 2 * MARGIN - 7, CREDIT)
    painter.end()
    image.save("docs/images/egypt.png")


if __name__ == "__main__":
    application = core.QgsApplication([], False)
    application.initQgis()
    main()
