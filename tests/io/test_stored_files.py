"""What a release stored opens in every later one. The files in stored/ are never rewritten."""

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


def test_a_file_from_a_later_release_is_refused():
    later = (
        (FORMAT_1 / "model.json").read_text().replace('"format_version": 1', '"format_version": 99')
    )
    Path("model.json").write_text(later)
    with pytest.raises(geomob.InputError, match="Upgrade"):
        geomob.load_model("model.json")
