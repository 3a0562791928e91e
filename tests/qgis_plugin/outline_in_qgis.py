"""Start from a bare outline through the plugin, and print what happened as JSON."""

import json

from qgis import core
from use_in_qgis import in_qgis, run


def main():
    land, schools, people = (
        core.QgsVectorLayer(f"{name}.gpkg", name, "ogr") for name in ("land", "schools", "people")
    )
    given = {"INPUT": land, "HOURS": 14, "SEED": 1}
    outcomes = {
        "bare": run("simulate", "bare.gpkg", MODEL="daily", AGENTS=300, REPORT="a.html", **given),
        "known": run(
            "simulate", "known.gpkg", MODEL="daily", POPULATION=people, COLUMN="heads",
            SCHOOLS=schools, **given,
        ),
        "even": run(
            "simulate", "even.gpkg", MODEL="daily", POPULATION=people, COLUMN="heads",
            SPREAD="even", **given,
        ),
        "what if": run("whatif", "change.gpkg", SCENARIO="s.toml", AGENTS=300, **given),
        "cells": run("tessellate", "cells.gpkg", INPUT=land, SIZE_KM=10, SPREAD="even"),
    }  # fmt: skip
    print(json.dumps(outcomes, default=str))


if __name__ == "__main__":
    in_qgis(main)
