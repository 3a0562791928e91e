"""The daily model's speed, beside fastmob's Ditras, and all Tuscans on one map."""

import sys
import tempfile

import pandas as pd
from engine import visits_per_second
from harness import GEOMOB, SAMPLE_DATA, fastmob_locations, run_process, sample, seconds, show

import geomob

AGENTS, DAYS = 50_000, 90


def ditras_days_per_second(zones, agents=200):
    """Ditras learns its diaries from records, so it gets our model's visits, outside the timing."""
    import fastmob.models

    visits = geomob.simulate(zones, "daily", agents=200, hours=24 * 28, seed=1)
    records = visits.rename(columns={"user": "uid", "lon": "lng"})
    records["datetime"] = visits["time"].dt.tz_localize(None)
    diaries = fastmob.models.MarkovDiaryGenerator()
    diaries.fit(records[["uid", "datetime", "lat", "lng", "location"]], 200)
    start, locations = pd.Timestamp("2025-01-06"), fastmob_locations(zones)

    def run(count):
        end = start + pd.Timedelta(days=DAYS)
        fastmob.models.Ditras(diaries).generate(
            start, end, locations, n_agents=count, random_state=1
        )

    run(2)
    return agents * DAYS / min(seconds(lambda: run(agents)) for _ in range(3))


def speed():
    italy = sample("italy_places.csv")
    ours = visits_per_second(italy, geomob.DailyEPR(), AGENTS, hours=24 * DAYS)
    show("Daily model, Italy: visits a second", ours)
    show("  seconds of preparing", seconds(lambda: geomob.simulate_batches(italy, "daily")))
    some = geomob.simulate(italy, "daily", agents=5000, hours=24 * DAYS, seed=1)
    days = ours / (len(some) / 5000 / DAYS)
    show("Person-days a second", days)
    theirs = ditras_days_per_second(italy)
    show("  Ditras", theirs)
    show("  ratio", days / theirs, at_least=50)


def memory():
    with tempfile.TemporaryDirectory() as folder:
        whole, gigabytes = run_process(
            *GEOMOB, "simulate", SAMPLE_DATA / "tuscany.shp", "--relevance", "population",
            "--model", "daily", "--agents", "3651152", "-o", f"{folder}/tuscans.gpkg",
        )  # fmt: skip
    show("All Tuscans for a week to a GeoPackage: seconds", whole)
    show("  peak GB", gigabytes, at_most=2)


if __name__ == "__main__":
    for part in sys.argv[1:] or ("speed", "memory"):
        {"speed": speed, "memory": memory}[part]()
