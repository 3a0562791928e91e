"""GIS files: layers, rasters and GeoPackages."""
