"""Italy in 1 km cells, and zone lookup beside geopandas."""

import logging
import tempfile

import geopandas as gpd
import numpy as np
import pandas as pd
from harness import GEOMOB, SAMPLE_DATA, best_seconds, run_process, sample, show

import geomob


def main():
    logging.disable()
    with tempfile.TemporaryDirectory() as folder:
        command = [*GEOMOB, "tessellate", SAMPLE_DATA / "italy_regions.shp", "--overwrite"]
        command += ["--population", SAMPLE_DATA / "italy_places.csv", "-o", f"{folder}/cells.gpkg"]
        tenth = run_process(*command, "--size-km", f"{10**0.5}")[0]
        seconds, gigabytes = run_process(*command, "--size-km", "1")
    show("Italy in 1 km cells, with population: seconds", seconds)
    show("  peak GB", gigabytes, at_most=2)
    show("  times as long as a tenth as many cells", seconds / tenth, at_most=12)

    zones, rng = sample("tuscany.shp").to_crs(4326), np.random.default_rng(1)
    distinct = rng.uniform(zones.total_bounds[:2], zones.total_bounds[2:], (50_000, 2))
    records = pd.DataFrame(rng.choice(distinct, 5_000_000), columns=["lon", "lat"])
    points = gpd.GeoDataFrame(geometry=gpd.points_from_xy(records["lon"], records["lat"]), crs=4326)
    ours = best_seconds(lambda: geomob.find_zones(records, zones))
    theirs = best_seconds(lambda: gpd.sjoin(points, zones[["geometry"]], predicate="within"), 1)
    show("Zones of 5 million records at 50,000 points: seconds", ours)
    show("  geopandas.sjoin, on points already built", theirs, at_least=ours)


if __name__ == "__main__":
    main()
