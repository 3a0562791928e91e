import shutil
from dataclasses import replace
from pathlib import Path

import geopandas as gpd
import pandas as pd
import pyogrio
import pytest
import shapely

import geomob
from geomob.calibration.days import fitting, lengths

FOLDER = Path("città e più")


def write_inputs(tuscany):
    towns = tuscany[tuscany["name"].isin(["Pisa", "Lucca"])].assign(posts=[1, 3])
    towns = towns.set_axis(pd.Index(["007", "008"], name="zone"))
    geomob.write_tessellation("towns.gpkg", towns)
    road = shapely.LineString(list(towns.representative_point()))
    roads = gpd.GeoDataFrame({"pace": [30]}, geometry=[road], crs=towns.crs)
    roads.to_crs(4326).to_file("roads.geojson")
    Path("flows.csv").write_text("origin,destination,flow\n007,008,5\n008,008,5\n")
    Path("s.toml").write_text('[[change]]\nkind = "stay_home"\nzones = ["007"]\n')
    geomob.write_tessellation("served.gpkg", tuscany[tuscany["name"].isin(["Prato", "Firenze"])])
    for name in ("one feed", "another feed"):
        shutil.make_archive(name, "zip", "sample_data/invented_gtfs")
    return towns


def test_a_planners_jobs_in_real_qgis(use_plugin, tuscany, monkeypatch):
    monkeypatch.setattr(fitting, "_TRIAL_AGENTS", 1000)  # A rough fit is enough here.
    monkeypatch.setattr(lengths, "_HOMES", 30)
    towns = write_inputs(tuscany)
    seen = use_plugin("daily_in_qgis.py")

    roads = geomob.read_roads("roads.geojson", speed="pace")
    minutes = geomob.travel_times(towns, roads)["minutes"]
    assert list(pd.read_csv(FOLDER / "times.csv")["minutes"]) == pytest.approx(list(minutes))
    assert seen["times"]["origin"] == "007"
    feeds, depart = ["one feed.zip", "another feed.zip"], "2025-03-03 08:00"
    served = geomob.read_tessellation("served.gpkg")
    minutes = geomob.travel_times(served, mode="transit", transit=feeds, depart=depart)["minutes"]
    assert list(pd.read_csv(FOLDER / "transit.csv")["minutes"]) == pytest.approx(list(minutes))

    model = geomob.load_model(FOLDER / "week.json")
    model = replace(model, cars_per_person=0.5, mode_shares={"car": 0.3})
    visits = geomob.simulate(
        towns, model, agents=500, hours=24, seed=1, jobs="posts", cars="posts",
        attraction="posts", roads=roads, timezone="Asia/Tokyo", start_time="2025-02-03",
        scenario="s.toml",
    )  # fmt: skip
    assert list(geomob.read_visits(FOLDER / "day.gpkg")["time"]) == list(visits["time"])
    assert ["commuting", True, 2, "graduatedSymbol"] in seen["simulate"]["layers"]
    shown = {name for name, is_shown, *_ in seen["simulate"]["layers"] if is_shown}
    assert shown == {"commuting", "roads", "zones"}
    assert list(seen["simulate"]["results"]) == ["MIXING", "OD", "OUTPUT", "PRESENCE"]
    assert pd.read_csv(FOLDER / "mixing è.csv")["time"].nunique() == 4
    trips = pd.read_csv(FOLDER / "od è.csv")
    assert (trips["origin"] == trips["destination"]).any() and "mode" in trips
    assert seen["presence è"]["zone"] == "007"
    assert float(seen["presence è"]["people"]) > 0

    scores = pd.read_csv(seen["compare"]["results"]["OUTPUT"], index_col=0)
    assert list(scores) == ["observed", "floor", "daily"]
    assert seen["Compare"]["measure"] == "home_error_points"

    assert seen["what if"]["layers"] == [
        ["flows", True, 2, "RuleRenderer"],
        ["zones", True, 2, "RuleRenderer"],
    ]
    settings = pyogrio.read_dataframe(FOLDER / "difference.gpkg", layer="run").dropna(axis=1)
    assert {"commuting_sha256", "travel_times"} <= set(settings)

    assert seen["flows"]["layers"][0] == ["flows", True, 2, "graduatedSymbol"]
    assert "zones and a model" in seen["nothing to count"]["error"]
