"""Visits a second, beside fastmob, and the 2016 paper's experiment as a whole command."""

import tempfile
import time

from harness import GEOMOB, SAMPLE_DATA, fastmob_visits_per_second, run_process, sample, show

import geomob


def visits_per_second(zones, model, agents=50_000, **options):
    """Take the best of three runs, each of which prepares the territory afresh."""

    def rate(count):
        began = time.perf_counter()
        batches = geomob.simulate_batches(zones, model, agents=count, seed=1, **options)
        return sum(map(len, batches)) / (time.perf_counter() - began)

    rate(10)
    return max(rate(agents) for _ in range(3))


def main():
    italy, tuscany = sample("italy_places.csv"), sample("tuscany.shp")
    ours = {}
    for name, zones, agents, target in [("Italy", italy, 300, 150), ("Tuscany", tuscany, 3000, 20)]:
        ours[name] = visits_per_second(zones, geomob.DensityEPR())
        theirs = fastmob_visits_per_second(zones, agents)
        show(f"d-EPR, {name}: visits a second", ours[name])
        show("  fastmob", theirs)
        show("  ratio", ours[name] / theirs, at_least=target)

    bounded = visits_per_second(sample("italy_regions.shp"), geomob.SpatialEPR())
    show("s-EPR inside Italy's coastline: visits a second", bounded)
    show("  share of d-EPR's", bounded / ours["Italy"], at_least=0.5)

    with tempfile.TemporaryDirectory() as folder:
        command = [*GEOMOB, "simulate", SAMPLE_DATA / "italy_places.csv", "--relevance"]
        command += ["population", "-o", f"{folder}/italy.gpkg", "--overwrite", "--agents"]
        run_process(*command, "10")
        seconds, gigabytes = run_process(*command, "50000")
    show("50,000 agents in Italy to a GeoPackage: seconds", seconds)
    show("  peak GB", gigabytes, at_most=2)


if __name__ == "__main__":
    main()
