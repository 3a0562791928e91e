"""Do a planner's jobs through the plugin, and print what happened as JSON."""

import json

from qgis import core
from use_in_qgis import FOLDER, in_qgis, run

TRIPS, PEOPLE = "sample_data/simulated_trips.csv.gz", "sample_data/simulated_people.csv.gz"


def first_row(name):
    (table,) = core.QgsProject.instance().mapLayersByName(name)
    row = next(table.getFeatures())
    return {own: row[own] for own in table.fields().names() if own != "time"}


def main():
    towns = core.QgsVectorLayer("towns.gpkg|layername=zones", "towns", "ogr")
    roads = core.QgsVectorLayer("roads.geojson", "roads", "ogr")
    given = {"INPUT": towns, "AGENTS": 500, "HOURS": 24, "SEED": 1, "SCENARIO": "s.toml"}
    counts = {name: str(FOLDER / f"{name.lower()} è.csv") for name in ("PRESENCE", "OD", "MIXING")}
    outcomes = {
        "times": run("traveltimes", "times.csv", INPUT=towns, ROADS=roads, SPEED="pace"),
        "transit": run(
            "traveltimes", "transit.csv", INPUT="served.gpkg", MODE="transit",
            TRANSIT=["one feed.zip", "another feed.zip"], DEPART="2025-03-03 08:00",
        ),
        "fit": run("fit", "week.json", INPUT_FILE=TRIPS, PEOPLE=PEOPLE),
        "compare": run(
            "compare", None, INPUT_FILE=TRIPS, PEOPLE=PEOPLE, EXTRA="--agents 100",
            OUTPUT="TEMPORARY_OUTPUT",
        ),
        "simulate": run(
            "simulate", "day.gpkg", MODEL_FILE=str(FOLDER / "week.json"), JOBS="posts",
            ATTRACTION="posts", ROADS=roads, SPEED="pace", TIMEZONE="Asia/Tokyo",
            START_TIME="2025-02-03", EVERY="6h", WITHIN_ZONES=True, BY_MODE=True, CARS="posts",
            CARS_PER_PERSON=0.5, MODE_SHARES="car=0.3", **counts, **given,
        ),
        "what if": run(
            "whatif", "difference.gpkg", COMMUTING="flows.csv",
            TRAVEL_TIMES=str(FOLDER / "times.csv"), **given,
        ),
        "flows": run("flows", "gravity.gpkg", ZONES=towns, MODEL="gravity", DECAY="power"),
        "nothing to count": run("flows", "failed.gpkg", ZONES=towns),
    }  # fmt: skip
    errors = {name: outcome["error"] for name, outcome in outcomes.items() if "error" in outcome}
    assert list(errors) == ["nothing to count"], errors
    rows = {name: first_row(name) for name in ("presence è", "times", "Compare")}
    print(json.dumps(outcomes | rows, default=str))


if __name__ == "__main__":
    in_qgis(main)
