"""Visits a second, beside fastmob and the speed of memory, and memory against agents."""

import sys
import tempfile
import time

import geopandas as gpd
import numpy as np
from harness import (
    GEOMOB,
    SAMPLE_DATA,
    best_seconds,
    fastmob_visits_per_second,
    run_process,
    sample,
    seconds,
    show,
)

import geomob
from geomob.resources import run_in_threads

AGENTS = 40_000


def visits_per_second(zones, model, agents=AGENTS, repeats=3, **options):
    """Take the best of some runs, each of which prepares the territory afresh."""

    def rate(count):
        began = time.perf_counter()
        batches = geomob.simulate_batches(zones, model, agents=count, seed=1, **options)
        return sum(map(len, batches)) / (time.perf_counter() - began)

    rate(10)
    return max(rate(agents) for _ in range(repeats))


def bare_rows_per_second(batches=224, rows=250_000):
    """The limit: allocate a batch's six columns and fill them with a constant, on every core."""

    def fill(_):
        return [np.full(rows, 1.0) for _ in range(6)]

    return batches * rows / best_seconds(lambda: run_in_threads(fill, range(batches)))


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
    for name, zones, agents, target in [
        ("Italy", italy, 300, 1200),
        ("Tuscany", tuscany, 3000, 130),
    ]:
        ours[name], theirs[name] = (
            visits_per_second(zones, model),
            max(fastmob_visits_per_second(zones, agents) for _ in range(3)),
        )
        show(f"d-EPR, {name}: visits a second", ours[name])
        show("  fastmob", theirs[name])
        show("  ratio", ours[name] / theirs[name], at_least=target)
    show("Writing the columns alone: rows a second", bare_rows_per_second())
    one, two = (visits_per_second(italy, model, workers=count) for count in (1, 2))
    show("Two workers over one", two / one, at_least=1.7)

    large = fine_grid()
    for name, zones, own, *size in [
        ("s-EPR inside Italy's coastline", sample("italy_regions.shp"), geomob.SpatialEPR()),
        ("d-EPR, unvisited", italy, geomob.DensityEPR(explore="unvisited")),
        ("d-EPR, 300,000 locations, 500,000 agents", large, model, 500_000, 1),
    ]:
        show(f"{name}: visits a second", visits_per_second(zones, own, *size))
    show(
        "  seconds of that spent preparing", seconds(lambda: geomob.simulate_batches(large, model))
    )
    show("  peak GB", run_process(sys.executable, __file__, "large")[1], at_most=2)

    with tempfile.TemporaryDirectory() as folder:
        command = [*GEOMOB, "simulate", SAMPLE_DATA / "italy_places.csv", "--relevance"]
        command += ["population", "-o", f"{folder}/italy.gpkg", "--overwrite", "--agents"]
        run_process(*command, "10")
        for agents in (50_000, 1_000_000):
            whole, gigabytes = run_process(*command, str(agents))
            show(f"{agents:,} agents in Italy to a GeoPackage: seconds", whole)
            show("  peak GB", gigabytes, at_most=2)
    show("geomob --help: seconds", run_process(*GEOMOB, "--help")[0])


if __name__ == "__main__":
    if sys.argv[1:]:
        visits_per_second(fine_grid(), geomob.DensityEPR(), repeats=1)
    else:
        main()
