"""Visits a second, beside fastmob, and the 2016 paper's experiment as a whole command."""

import sys
import tempfile
import time

import geopandas as gpd
import numpy as np
from harness import (
    GEOMOB,
    SAMPLE_DATA,
    fastmob_visits_per_second,
    run_process,
    sample,
    seconds,
    show,
)

import geomob


def visits_per_second(zones, model, agents=50_000, repeats=3, **options):
    """Take the best of some runs, each of which prepares the territory afresh."""

    def rate(count):
        began = time.perf_counter()
        batches = geomob.simulate_batches(zones, model, agents=count, seed=1, **options)
        return sum(map(len, batches)) / (time.perf_counter() - began)

    rate(10)
    return max(rate(agents) for _ in range(repeats))


def fine_grid():
    """Return 300,000 places, spread over a box as large as Italy's, all with relevance."""
    rng = np.random.default_rng(1)
    points = gpd.points_from_xy(*rng.uniform([7, 37], [18, 47], (300_000, 2)).T)
    return gpd.GeoDataFrame(
        {"relevance": rng.lognormal(0, 1.5, 300_000)}, geometry=points, crs=4326
    )


def main():
    italy, tuscany, model = sample("italy_places.csv"), sample("tuscany.shp"), geomob.DensityEPR()
    ours, theirs = {}, {}
    for name, zones, agents, target in [("Italy", italy, 300, 400), ("Tuscany", tuscany, 3000, 40)]:
        ours[name], theirs[name] = (
            visits_per_second(zones, model),
            fastmob_visits_per_second(zones, agents),
        )
        show(f"d-EPR, {name}: visits a second", ours[name])
        show("  fastmob", theirs[name])
        show("  ratio", ours[name] / theirs[name], at_least=target)
    one, two = (visits_per_second(italy, model, workers=count) for count in (1, 2))
    show("Two workers over one", two / one, at_least=1.7)

    large = fine_grid()
    for name, rate, share in [
        (
            "s-EPR inside Italy's coastline",
            visits_per_second(sample("italy_regions.shp"), geomob.SpatialEPR()),
            0.5,
        ),
        (
            "d-EPR, unvisited",
            visits_per_second(italy, geomob.DensityEPR(explore="unvisited")),
            0.25,
        ),
        (
            "d-EPR, 300,000 locations, 500,000 agents",
            visits_per_second(large, model, 500_000, 1),
            0.5,
        ),
    ]:
        show(f"{name}: visits a second", rate)
        show("  share of Italy's d-EPR", rate / ours["Italy"], at_least=share)
    show(
        "  seconds of that spent preparing", seconds(lambda: geomob.simulate_batches(large, model))
    )
    show("  peak GB", run_process(sys.executable, __file__, "large")[1], at_most=2)

    with tempfile.TemporaryDirectory() as folder:
        command = [*GEOMOB, "simulate", SAMPLE_DATA / "italy_places.csv", "--relevance"]
        command += ["population", "-o", f"{folder}/italy.gpkg", "--overwrite", "--agents"]
        run_process(*command, "10")
        whole, gigabytes = run_process(*command, "50000")
    show(
        "50,000 agents in Italy to a GeoPackage: seconds",
        whole,
        at_most=70e6 / theirs["Italy"] / 100,
    )
    show("  peak GB", gigabytes, at_most=2)
    show("geomob --help: seconds", run_process(*GEOMOB, "--help")[0])


if __name__ == "__main__":
    if sys.argv[1:]:
        visits_per_second(fine_grid(), geomob.DensityEPR(), repeats=1)
    else:
        main()
