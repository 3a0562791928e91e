"""What a release stored opens in every later one. The files in stored/ are never rewritten."""

import json
import shutil
import tomllib
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest

import geomob

FORMAT_1 = Path(__file__).parent / "stored" / "format_1"
# Also of format 1, with what 0.2.0 added to it.
ADDED = FORMAT_1.with_name("0.2.0")


def test_format_1_opens():
    assert geomob.load_model(FORMAT_1 / "model.json") == geomob.DensityEPR(exponent=1.5)
    zones = geomob.read_tessellation(FORMAT_1 / "result.gpkg")
    assert (list(zones.index), list(zones["relevance"])) == (["01", "02", "03"], [1, 2, 3])
    stored = geomob.read_visits(FORMAT_1 / "visits.parquet")
    assert list(geomob.profile(stored)["visits"]) == [10, 10]
    pd.testing.assert_frame_equal(geomob.read_visits(FORMAT_1 / "result.gpkg"), stored)
    pd.testing.assert_frame_equal(
        geomob.read_visits(FORMAT_1 / "dataset").iloc[:, :2], stored.iloc[:, :2]
    )
    assert geomob.load_model(FORMAT_1 / "mixed.json").reach_km == 3


def test_a_daily_run_of_format_1_opens_whole():
    stored = geomob.read_visits(FORMAT_1 / "daily.parquet")
    assert (len(stored), set(stored["represents"])) == (21, {1000})
    assert stored.iloc[4][["zone", "activity"]].tolist() == ["01", "work"]
    assert stored["time"][4] == pd.Timestamp("2025-01-06 07:32:29.708Z")
    for other in ("daily_dataset", "daily.gpkg"):
        pd.testing.assert_frame_equal(geomob.read_visits(FORMAT_1 / other), stored)
    zones = geomob.read_tessellation(FORMAT_1 / "daily.gpkg")
    assert list(zones["relevance"]) == [3000, 2000, 1000]
    assert zones["people_night"].sum() == 6000


@pytest.mark.parametrize(
    ("file", "field", "visits"),
    [("daily.json", "week", 239), ("mixed_with_clock.json", "rhythm", 921)],
)
def test_a_fitted_model_of_format_1_makes_the_same_visits(file, field, visits):
    model = geomob.load_model(FORMAT_1 / file)
    assert getattr(model, field)
    stored = json.loads((FORMAT_1 / file).read_text())["parameters"]
    assert model.parameters() == dict.fromkeys(model.parameters()) | stored
    zones = geomob.read_tessellation(FORMAT_1 / "daily.gpkg")
    assert len(geomob.simulate(zones, model, agents=20, hours=100, seed=1)) == visits


@pytest.mark.parametrize("name", ["zones.parquet", "zones.geojson"])
def test_stored_zones_open(name):
    zones = geomob.read_tessellation(ADDED / name)
    assert zones["relevance"].to_dict() == {"A": 1000, "B": 2000, "C": 3000, "D": 4000}
    assert zones.total_bounds == pytest.approx([10, 43, 10.4, 43.1])


def test_a_stored_run_keeps_its_modes_and_its_flows():
    stored = geomob.read_visits(ADDED / "modes.parquet")
    assert (len(stored), (stored["mode"] == "car").sum()) == (37, 17)
    assert stored.iloc[1][["mode", "route_km"]].tolist() == ["walk", pytest.approx(1.379693)]
    pd.testing.assert_frame_equal(geomob.read_visits(ADDED / "modes.gpkg"), stored)
    for name in ("od.parquet", "modes.gpkg"):
        flows = geomob.read_flows(ADDED / name)
        assert (flows.iloc[0].tolist(), flows["flow"].sum()) == (["B", "C", 1000], 16_000)


def test_stored_travel_times_keep_their_mode():
    times = geomob.read_travel_times(ADDED / "times.parquet")
    assert len(times) == 16
    assert times.iloc[1].tolist() == ["A", "B", pytest.approx(33.5027), "bike"]


@pytest.mark.parametrize(
    ("name", "column", "value"),
    [
        ("what_if.gpkg", "people_difference", 442.626294),
        ("access.gpkg", "people_without_car", 367.5),
        ("release.gpkg", "relevance", 22.452156),
    ],
)
def test_the_zones_of_a_stored_result_open(name, column, value):
    zones = geomob.read_tessellation(ADDED / name)
    assert list(zones.index) == list("ABCD") and zones[column]["A"] == pytest.approx(value)


def test_a_stored_release_keeps_its_flows():
    for name in ("release.gpkg", "release_flows.csv"):
        flows = geomob.read_flows(ADDED / name)
        assert (flows.iloc[0].tolist(), flows["flow"].sum()) == (["A", "B", 282], 6959)


@pytest.mark.parametrize("name", ["release_model.json", "daily_with_modes.json"])
def test_a_stored_model_keeps_every_parameter(name):
    stored = json.loads((ADDED / name).read_text())["parameters"]
    loaded = geomob.load_model(ADDED / name).parameters()
    assert {own: loaded[own] for own in stored} == stored


def test_a_stored_scenario_keeps_every_key_of_every_kind():
    written = tomllib.loads((ADDED / "scenario.toml").read_text())["change"]
    changes = geomob.load_scenario(ADDED / "scenario.toml").changes
    assert [own.given().keys() for own in changes] == [own.keys() for own in written]
    assert (changes[0].daily, changes[4].people) == ("22:00-05:00", 500)
    assert changes[-1].files() == {"stops": ADDED / "stops.geojson"}


def test_a_dataset_that_an_earlier_release_began_is_kept_for_it():
    begun = shutil.copytree(FORMAT_1 / "dataset", Path("run.unfinished"))
    zones = geomob.read_tessellation(FORMAT_1 / "result.gpkg")
    with pytest.raises(geomob.InputError, match=r"begun by geomob 0\.1\.0.*Finish it with that"):
        geomob.simulate_to_files(zones, "d-epr", agents=2, steps=9, dataset="run")
    assert (begun / "part-0000000.parquet").exists()


def test_geojson_and_plans_record_their_format():
    geomob.write_tessellation(
        "z.geojson", zones := geomob.read_tessellation(ADDED / "zones.parquet")
    )
    assert json.loads(Path("z.geojson").read_text())["geomob_format_version"] == "1"
    geomob.export("plans.xml", geomob.read_visits(ADDED / "modes.parquet"), zones)
    mark = ElementTree.parse("plans.xml").find("*/attribute[@name='geomob_format_version']")
    assert mark.text == "1"


def test_a_file_from_a_later_release_is_refused():
    later = (
        (FORMAT_1 / "model.json").read_text().replace('"format_version": 1', '"format_version": 99')
    )
    Path("model.json").write_text(later)
    with pytest.raises(geomob.InputError, match="Upgrade"):
        geomob.load_model("model.json")
