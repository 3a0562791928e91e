import json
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
    Path("typed.csvt").write_text("String,DateTime,Real,Real,String")
    points = gpd.GeoDataFrame(calls, geometry=gpd.points_from_xy(calls.lon, calls.lat), crs=4326)
    pyogrio.write_dataframe(points, "calls.gpkg", GEOMETRY_NAME="shape", VERSION="1.3")
    return calls


def rows(visits):
    times = pd.to_datetime(visits["time"], utc=True)
    return sorted(zip(visits["user"].astype(str), times, visits["lon"].round(6), strict=True))


def test_layers_reach_geomob_as_their_files_hold_them(command, qgis_python, monkeypatch):
    calls = write_calls()
    assert command("qgis-plugin -o plugin.zip").code == 0
    monkeypatch.setenv("TZ", "Europe/Rome")
    script = Path(__file__).with_name("awkward_layers_in_qgis.py")
    seen = json.loads(qgis_python(script, "plugin.zip"))
    assert not seen["errors"]

    def analysed(name):
        return rows(geomob.read_visits(FOLDER / f"{name}.gpkg"))

    for name in ("text", "typed text", "package"):
        assert analysed(name) == rows(calls), name
    for name in ("filtered text", "selected text", "filtered package", "selected package"):
        assert analysed(name) == rows(calls[calls["lon"] > 10.15]), name
    calls.loc[0, "time"] = pd.Timestamp("2025-03-29 12:00")
    assert analysed("edited") == rows(calls)

    run = pyogrio.read_dataframe(FOLDER / "seed.gpkg", layer="run")
    assert str(2**53 + 1) in run.to_csv()
    assert "is open in another program" in seen["replacing a shown file"]
