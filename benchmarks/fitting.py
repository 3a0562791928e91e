"""Fitting 200,000 records over 20,000 locations, beside the paper's experiment."""

import sys

import geopandas as gpd
import numpy as np
from harness import best_seconds, run_process, sample, show

import geomob


def records():
    """Scatter venues around Italy's places, and let 2,000 varied people make 100 visits each."""
    rng = np.random.default_rng(1)
    towns = sample("italy_places.csv").sample(20_000, replace=True, random_state=1)
    lon, lat = rng.normal([towns.geometry.x, towns.geometry.y], 0.02)
    zones = gpd.GeoDataFrame(
        {"relevance": towns["relevance"].to_numpy() + 1},
        geometry=gpd.points_from_xy(lon, lat),
        crs=4326,
    )
    return geomob.simulate(
        zones, geomob.MixedEPR(reach_km=10, far=0.05), agents=2000, steps=99, seed=1
    ), zones


def main():
    italy = sample("italy_places.csv")
    experiment = best_seconds(
        lambda: sum(map(len, geomob.simulate_batches(italy, geomob.DensityEPR(), agents=50_000)))
    )
    show("The paper's experiment through simulate_batches: seconds", experiment)
    visits, zones = records()
    for model in ("mixed", "d-epr", "epr"):
        fitting = best_seconds(lambda model=model: geomob.fit(visits, zones, model=model), 1)
        show(f"fit {model}: seconds", fitting, at_most=10 * experiment)
        show("  peak GB", run_process(sys.executable, __file__, model)[1], at_most=2)


if __name__ == "__main__":
    if sys.argv[1:]:
        geomob.fit(*records(), model=sys.argv[1])
    else:
        main()
