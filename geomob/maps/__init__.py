"""The layers and styles of the maps that QGIS opens."""
