"""Simulate and analyse human mobility, from a shapefile to a map in QGIS."""

import lazy_loader

__version__ = "0.2.0"

# The public names are listed in __init__.pyi. Each is imported on first use, so that the command
# line starts at once.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
