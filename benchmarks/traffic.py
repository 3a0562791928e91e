"""Modelled traffic against the counts of two regions, and what roads add to a run's time.

python benchmarks/traffic.py DATA [PICTURE]
python benchmarks/traffic.py DATA --tune

DATA holds the public files that docs/traffic.md names.
"""

import sys
import tempfile
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from harness import GEOMOB, run_process, show

import geomob


def traffic_of(folder, model, **inputs):
    zones = geomob.read_tessellation(folder / "zones.gpkg", relevance="population")
    region = geomob.Region(zones, jobs="jobs", **inputs)
    return geomob.road_traffic(geomob.simulate(region, model, hours=72, seed=1), region)


def roanoke(folder):
    """A site is a pair of nodes, with a count for each direction that it has."""
    model = geomob.DailyEPR(trips_per_day=3.6, trip_km=4.5)
    files = {"roads": folder / "roads.gpkg", "gateways": folder / "gateways.csv"}
    roads = traffic_of(folder, model, cars="vehicles", **files)
    sites = geomob.compare_traffic(roads, folder / "counts.csv").sites
    return sites.groupby("pair")[["count", "modelled", "agency_model"]].sum()


def cambridgeshire(folder):
    roads = traffic_of(folder, "daily", cars="cars", roads=folder / "roads.parquet")
    return geomob.compare_traffic(roads, folder / "counts.csv", count="all_motor_vehicles").sites


def tuned(folder):
    zones = geomob.read_tessellation(folder / "zones.gpkg", relevance="population")
    region = geomob.Region(zones, jobs="jobs", cars="cars", roads=folder / "roads.parquet")
    found = geomob.tune_to_counts(
        region, "daily", folder / "counts.csv", count="all_motor_vehicles"
    )
    print(found)
    show(
        "Cambridgeshire, on sites that the tuning did not see: R²",
        found.held_out.r_squared,
        at_least=0.75,
    )


def score(name, counted, modelled, most_rmse=None, least_r2=None):
    rmse = 100 * np.sqrt(np.mean((modelled - counted) ** 2)) / counted.mean()
    show(f"{name}, {len(counted)} sites: %RMSE", rmse, at_most=most_rmse)
    show("  R²", counted.corr(modelled) ** 2, at_least=least_r2)
    show("  modelled over counted", modelled.sum() / counted.sum())


def speed(folder):
    week = [
        *GEOMOB, "simulate", folder / "zones.gpkg", "--relevance", "population", "--jobs", "jobs",
        "--cars", "vehicles", "--model", "daily", "--overwrite",
    ]  # fmt: skip
    roads = "--roads", folder / "roads.gpkg", "--gateways", folder / "gateways.csv"
    with tempfile.TemporaryDirectory() as out:
        plain, congested = (
            min(run_process(*week, *more, "-o", f"{out}/week.gpkg")[0] for _ in range(2))
            for more in ((), roads)
        )
    show("Roanoke, from its files to a mapped and congested week: seconds", congested)
    show("  times as long as without roads", congested / plain, at_most=3)


def draw(sites, file):
    figure, axes = plt.subplots(1, len(sites), figsize=(9, 4.4), layout="constrained")
    for ax, (name, own) in zip(axes, sites.items(), strict=True):
        ax.scatter(own["count"] / 1000, own["modelled"] / 1000, s=12, alpha=0.6, linewidth=0)
        ax.axline((0, 0), slope=1, color="grey", linewidth=0.8)
        most = own[["count", "modelled"]].max(axis=None) / 950
        ax.set(title=name, xlim=(0, most), ylim=(0, most), aspect=1)
        ax.set(xlabel="Counted, in thousands of vehicles a day", ylabel="Modelled")
    figure.savefig(file, dpi=100)


if __name__ == "__main__":
    data = Path(sys.argv[1])
    if "--tune" in sys.argv:
        sys.exit(tuned(data / "traffic_cambridgeshire"))
    first, second = (
        roanoke(data / "traffic_roanoke"),
        cambridgeshire(data / "traffic_cambridgeshire"),
    )
    score("Roanoke", first["count"], first["modelled"], 36, 0.78)
    score("  its agency's model", first["count"], first["agency_model"])
    score("Cambridgeshire", second["count"], second["modelled"], least_r2=0.6)
    speed(data / "traffic_roanoke")
    for picture in sys.argv[2:]:
        draw({"Roanoke": first, "Cambridgeshire": second}, picture)
