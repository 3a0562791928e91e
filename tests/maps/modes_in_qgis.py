"""Print, as JSON, the trips' legend, and whether each further style draws anything."""

import json
import sys

from describe_in_qgis import painted_pixels
from qgis import core
from qgis.PyQt.QtXml import QDomDocument


def main(path):
    trips = core.QgsVectorLayer(f"{path}|layername=trips", "trips", "ogr")
    trips.loadDefaultStyle()
    found = {"legend": [item.label() for item in trips.renderer().legendSymbolItems()]}
    for row in core.QgsVectorLayer(f"{path}|layername=layer_styles", "", "ogr").getFeatures():
        if not row["useAsDefault"]:
            layer = core.QgsVectorLayer(f"{path}|layername={row['f_table_name']}", "", "ogr")
            style = QDomDocument()
            style.setContent(row["styleQML"])
            layer.importNamedStyle(style)
            layer.setExtent(layer.extent().buffered(0.01))
            found[row["styleName"]] = painted_pixels(layer) > 0
    print(json.dumps(found))


if __name__ == "__main__":
    application = core.QgsApplication([], False)
    application.initQgis()
    main(sys.argv[1])
    application.exitQgis()
