import shlex
from pathlib import Path

import geopandas as gpd
import pandas as pd
import pyogrio

import geomob

FOLDER = Path("città e più")


def write_calls():
    """Write calls that cross the hour which Rome skips, as text and as a GeoPackage."""
    calls = pd.DataFrame(
        {
            "user": ["007"] * 6 + ["7"] * 6,
            "time": [*pd.date_range("2025-03-30 01:00", periods=6, freq="30min")] * 2,
            "lon": [10.1, 10.2, 10.3, 10.4, 10.2, 10.5, 10.6, 10.1, 10.7, 10.6, 10.8, 10.6],
            "lat": 43.5,
            "geom": "a note",
        }
    )
    for name in ("calls è.csv", "typed.csv"):
        calls.to_csv(name, sep=";", index=False)
    Path("titled.csv").write_text("Calls\n" + Path("typed.csv").read_text())
    Path("typed.csvt").write_text("String,DateTime,Real,Real,String")
    points = gpd.GeoDataFrame(calls, geometry=gpd.points_from_xy(calls.lon, calls.lat), crs=4326)
    options = {"GEOMETRY_NAME": "shape", "VERSION": "1.3"}
    pyogrio.write_dataframe(points, "calls.gpkg", **options)
    pyogrio.write_dataframe(points[:3], "two.gpkg", layer="few", **options)
    pyogrio.write_dataframe(points, "two.gpkg", layer="calls", **options)
    return calls


def rows(visits):
    times = pd.to_datetime(visits["time"], utc=True)
    return sorted(zip(visits["user"].astype(str), times, visits["lon"].round(6), strict=True))


def test_layers_reach_geomob_as_qgis_shows_them(command, use_plugin, monkeypatch, tuscany):
    calls = write_calls()
    geomob.write_tessellation("shown.gpkg", tuscany[:2])
    monkeypatch.setenv("TZ", "Europe/Rome")
    seen = use_plugin("awkward_layers_in_qgis.py")
    assert "is open in another program" in seen.pop("replacing a shown file")

    by_path = {name for name, line in seen.items() if not line[-1].startswith("copies")}
    assert by_path == {
        "text",
        "typed text",
        "table",
        "package",
        "one of two",
        "plain",
        "beside",
        "seed",
    }
    assert "--zones-layer=calls" in seen["beside"]
    assert {f"--seed={2**53 + 1}", "--roads=a.fgb"} <= set(seen["seed"])

    def analysed(name):
        done = command(shlex.join(seen[name]))
        assert done.code == 0, done.text
        return rows(geomob.read_visits(FOLDER / f"{name}.gpkg"))

    for name in ("text", "titled text", "typed text", "table", "package", "one of two", "key"):
        assert analysed(name) == rows(calls), name
    for name in seen:
        if name.startswith(("filtered", "selected")):
            assert analysed(name) == rows(calls[calls["lon"] > 10.15]), name
    calls.loc[0, "time"] = pd.Timestamp("2025-03-29 12:00")
    assert analysed("edited") == rows(calls)

    def copied(name):
        return pyogrio.read_dataframe(seen[name][-1])

    assert list(copied("virtual")["twice"]) == list(2 * copied("joined")["other_population"])
    assert copied("moved").crs == "EPSG:32633"
    assert len(copied("limited")) == 5
