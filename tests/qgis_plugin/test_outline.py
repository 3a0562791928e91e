from pathlib import Path

import geopandas as gpd
import pyogrio
import pytest
import shapely

pytestmark = pytest.mark.rough

FOLDER = Path("città e più")


def test_a_bare_outline_in_real_qgis(use_plugin):
    points = shapely.points([(11.25, 43.77), (11.1, 43.88)])
    gpd.GeoSeries([shapely.box(10.8, 43.6, 11.5, 44.0)], crs=4326).to_file("land.gpkg")
    gpd.GeoSeries(points, crs=4326).to_file("schools.gpkg")
    gpd.GeoDataFrame({"heads": [150, 50]}, geometry=points, crs=4326).to_file("people.gpkg")
    Path("s.toml").write_text('[[change]]\nkind = "stay_home"\n')
    seen = use_plugin("outline_in_qgis.py")
    assert {name: own["error"] for name, own in seen.items() if "error" in own} == {}

    for name, lines in {"bare": "commuting", "what if": "flows"}.items():
        shown = [layer for layer, is_shown, *_ in seen[name]["layers"] if is_shown]
        assert shown == ["towns", lines, "outline", "zones"]
    assert '<figure class="map' in Path(seen["bare"]["results"]["REPORT"]).read_text("utf-8")
    known, even = (
        pyogrio.read_dataframe(FOLDER / f"{name}.gpkg", layer="run").iloc[0]
        for name in ("known", "even")
    )
    assert (known["agents"], known["homes"], even["homes"]) == (200, "population", "even")
    assert known["schools_sha256"]
    cells = pyogrio.read_dataframe(FOLDER / "cells.gpkg", layer="zones")
    assert list(cells["relevance"]) == list(cells["area_km2"])
