import shutil
import tomllib
from pathlib import Path

import geopandas as gpd
import pandas as pd
import pyogrio
import pytest
import shapely

import geomob

FOLDER = Path("città e più")


def write_inputs(tuscany):
    towns = tuscany[tuscany["name"].isin(["Pisa", "Lucca", "San Giuliano Terme"])]
    geomob.write_tessellation("towns.gpkg", towns)
    corners = [(10.4, 43.7), (10.44, 43.76), (10.5, 43.84)]
    lines = shapely.linestrings([corners[:2], corners[1:]])
    gpd.GeoDataFrame({"speed": [30, 30]}, geometry=lines, crs=4326).to_file("roads.gpkg")
    gpd.GeoSeries([shapely.Point(10.5, 43.7)], crs=4326).to_file("one stop.gpkg")
    shutil.copytree("sample_data/invented_gtfs", "feed")
    stops = pd.read_csv("feed/stops.txt")  # Its railways move west, to these towns.
    stops.assign(stop_lon=stops["stop_lon"] - 0.7).to_csv("feed/stops.txt", index=False)
    shutil.make_archive("feed", "zip", "feed")
    Path("plans").mkdir()
    gpd.GeoSeries([shapely.Point(corners[2]).buffer(0.01)], crs=4326).to_file("plans/water.gpkg")
    Path("plans/flood.toml").write_text('[[change]]\nkind = "close_roads"\narea = "water.gpkg"')


def scenario(name):
    return tomllib.loads(Path(f"{name}.toml").read_text(encoding="utf-8"))


def shapes(name):
    return gpd.read_file(f"{name}.gpkg").to_crs(4326).geometry


def check_what_is_written():
    def place(lon, lat):
        return {"lon": pytest.approx(lon, abs=1e-3), "lat": pytest.approx(lat, abs=1e-3)}

    moved = {"kind": "move_jobs", "from_zones": ["Pisa", "Elba, east", "007"]}
    assert scenario("all") == {
        "name": 'The "new"\\ road, fields and stops',
        "change": [
            {"kind": "new_roads", "lines": "all_roads.gpkg", "kmh": 80, "lanes": 4},
            {"kind": "new_homes", "people": 8000, "area": "all_homes.gpkg"},
            moved | {"jobs": 250} | place(10.05, 43.05),
            moved | {"jobs": 750} | place(11.15, 43.05),
            {"kind": "new_line", "stops": "all_stops.gpkg", "every_minutes": 7.5, "kmh": 20},
        ],
    }
    for name in ("all_stops", "stored_stops"):
        assert list(shapes(name).x) == pytest.approx([10.5, 10.1, 10.4, 10.2, 10.6, 10.3])
    assert list(shapes("some_stops").x) == pytest.approx([10.5, 10.4, 10.2, 10.6, 10.3])
    assert list(shapes("all_homes").total_bounds) == pytest.approx([10, 43, 11.3, 43.1])
    assert list(shapes("all_roads").total_bounds[1::2]) == pytest.approx([43, 43.1], abs=1e-3)
    assert [own.get("people") for own in scenario("some")["change"]] == [20, 21, 20, 21, 20, None]
    assert scenario("path")["change"] == [
        {"kind": "new_roads", "lines": "path_roads.gpkg", "modes": ["walk", "bike"]}
    ]


def result(name, layer):
    return pyogrio.read_dataframe(FOLDER / f"{name}.gpkg", layer=layer)


def check_what_is_built(seen):
    shown = {name: count for name, is_shown, count, _ in seen["built"]["layers"] if is_shown}
    built = {"new_areas": 1, "new_lines": 2, "new_points": 4, "joins": 2}
    assert shown.items() >= built.items()
    assert result("built", "zones")["people_difference"].sum() == pytest.approx(8000, rel=0.02)

    access = result("access", "zones").set_index("name")
    towns = geomob.read_tessellation("towns.gpkg")
    today = geomob.accessibility(towns, "population", roads="roads.gpkg", within_minutes=35)
    assert list(access["reachable_baseline"]) == list(today["reachable"])
    lucca = towns.set_index("name").loc["Lucca", "population"]
    assert access.loc["Pisa", "reachable_difference"] == lucca
    assert [own[0] for own in seen["nearest"]["layers"]] == ["destinations", "zones"]
    assert result("nearest", "zones").set_index("name")["nearest_minutes"].idxmin() == "Pisa"


def test_a_study_of_what_is_drawn_in_real_qgis(use_plugin, tuscany):
    write_inputs(tuscany)
    seen = use_plugin("drawn_in_qgis.py")
    errors = {name: error for name, error in seen.pop("errors").items() if error}
    expected = {
        "again": "tick Replace existing files",
        "onto its own": "is an input",
        "no folder": "Choose another folder",
        "nothing": "Choose a scenario's file, or a layer",
        "nothing to keep": "needs 'New roads' or 'A new site' or",
        "no layer": "'Their speed (km/h)' needs 'New roads' too",
        "no people": "needs 'Its residents' or 'Its jobs'",
        "empty": "'blank' has no features",
        "no crs": "has no CRS",
    }
    assert errors.keys() == expected.keys(), errors
    for name, words in expected.items():
        assert words in errors[name]
    check_what_is_written()

    assert "The site lies in no zone" in seen.pop("refused")["error"]
    assert not [*Path().glob("failed*"), *FOLDER.glob("failed*")]
    assert {name: own["error"] for name, own in seen.items() if "error" in own} == {}
    assert scenario(FOLDER / "kept")["name"] == "flood, with factory"
    drawn, kept = result("drawn", "zones"), result("kept", "zones")
    pd.testing.assert_frame_equal(drawn, kept)
    assert drawn.set_index("name").loc["Pisa", "people_midday_difference"] > 0
    roads = result("drawn", "roads").to_crs(4326)
    assert list(roads["closed"]) == list(roads.intersects(shapes("plans/water")[0]))
    assert roads["closed"].any()
    check_what_is_built(seen)
