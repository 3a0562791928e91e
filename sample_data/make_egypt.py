"""Rebuild egypt.geojson from Natural Earth's 1:50m countries (public domain).

The source is in the npm package world-atlas 2.0.2:

    python sample_data/make_egypt.py countries-50m.json
"""

import sys
from pathlib import Path

import geopandas as gpd

if __name__ == "__main__":
    countries = gpd.read_file(sys.argv[1], layer="countries").set_crs(4326)
    egypt = countries.loc[countries["name"] == "Egypt", ["name", "geometry"]]
    egypt.to_file(Path(__file__).with_name("egypt.geojson"), COORDINATE_PRECISION=3)
