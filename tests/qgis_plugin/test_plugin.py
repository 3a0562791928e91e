from pathlib import Path

import pandas as pd
import pyogrio
import pytest

import geomob


def test_the_papers_jobs_in_real_qgis(use_plugin, tuscany):
    pd.read_csv("sample_data/simulated_calls.csv.gz", nrows=4000).to_csv("calls.csv", index=False)
    seen = use_plugin("use_in_qgis.py")
    folder = Path("città e più")

    cells = geomob.read_tessellation(folder / "celle è.gpkg")
    selected = tuscany[tuscany["name"].isin(["Pisa", "Lucca", "Livorno"])]
    assert cells["relevance"].sum() == pytest.approx(selected["population"].sum())
    assert seen["tessellate"]["layers"] == [["zones", True, len(cells), "graduatedSymbol"]]

    expected = geomob.simulate(cells, geomob.DensityEPR(rho=0.3), agents=20, hours=50, seed=0)
    for name in ("run.gpkg", "chained.gpkg"):
        pd.testing.assert_frame_equal(geomob.read_visits(folder / name), expected)
    # QGIS may round a time down by a millisecond, but its zone must survive.
    shift = geomob.read_visits(folder / "times.gpkg")["time"] - expected["time"]
    assert shift.abs().max() <= pd.Timedelta(milliseconds=1)
    assert [layer[:2] for layer in seen["simulate"]["layers"]] == [
        ["people", True],
        ["flows", True],
        ["visits", False],
        ["trips", False],
        ["zones", True],
    ]
    assert 100 in seen["simulate"]["steps"]

    people = pyogrio.read_dataframe(folder / "analysis.gpkg", layer="people")
    assert list(people["rg_km"]) == pytest.approx(
        list(geomob.profile(geomob.read_visits("calls.csv"))["rg_km"])
    )
    assert "no time zone as UTC" in str(seen["analyze"]["said"])
    assert seen["report alone"]["results"] == {"REPORT": str((folder / "è.html").resolve())}
    assert "d-epr" in (folder / "è.html").read_text(encoding="utf-8")
    assert seen["compare"]["layers"] == [["residuals", True, 273, "graduatedSymbol"]]
    assert any("observed\N{NO-BREAK SPACE}" in line for line in seen["compare"]["said"])

    assert "The zones have no relevance" in seen["failing"]["error"]
    assert "is an input" in seen["onto its input"]["error"]
    assert "Settings" in seen["no program"]["error"]
    assert not seen["cancelled"]["layers"]
    assert 0 < max(seen["cancelled"]["steps"]) < 50
    assert not [*folder.glob(".geomob*"), *folder.glob("cancelled*"), *folder.glob("failed*")]
