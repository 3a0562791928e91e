"""Run the daily model through the plugin, and print what happened as JSON."""

import json

from use_in_qgis import in_qgis, run


def main():
    given = {"INPUT": "towns.gpkg", "MODEL": "daily", "AGENTS": 50, "HOURS": 24, "SEED": 1}
    outcomes = [
        run("simulate", "jobs.gpkg", JOBS="posts", ATTRACTION="posts", **given),
        run("simulate", "census.gpkg", COMMUTING="flows.csv", **given),
    ]
    print(json.dumps(outcomes))


if __name__ == "__main__":
    in_qgis(main)
