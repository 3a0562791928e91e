"""Run a scenario through the plugin, and print what happened as JSON."""

import json

from use_in_qgis import in_qgis, run


def main():
    given = {"INPUT": "towns.gpkg", "SCENARIO": "s.toml", "AGENTS": 500, "HOURS": 24, "SEED": 1}
    outcomes = [
        run("whatif", "difference.gpkg", **given),
        run("simulate", "lockdown.gpkg", MODEL="daily", **given),
    ]
    print(json.dumps(outcomes))


if __name__ == "__main__":
    in_qgis(main)
