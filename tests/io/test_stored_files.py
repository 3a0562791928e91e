"""What a release stored opens in every later one. The files in stored/ are never rewritten."""

import json
from pathlib import Path

import pandas as pd
import pytest

import geomob

FORMAT_1 = Path(__file__).parent / "stored" / "format_1"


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


def test_a_file_from_a_later_release_is_refused():
    later = (
        (FORMAT_1 / "model.json").read_text().replace('"format_version": 1', '"format_version": 99')
    )
    Path("model.json").write_text(later)
    with pytest.raises(geomob.InputError, match="Upgrade"):
        geomob.load_model("model.json")
