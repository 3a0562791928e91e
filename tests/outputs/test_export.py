import json
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pyogrio
import pytest
import shapely
from support import on_equator, places, polygons

import geomob


def layer(name, file="out.gpkg"):
    return pyogrio.read_dataframe(file, layer=name)


def test_totals_cover_everybody_though_tracks_and_lines_are_bounded(visits, tuscany):
    written = geomob.export("out.gpkg", visits, tuscany, tracks=3, flow_lines=40)
    zones, people = layer("zones").set_index("zone"), geomob.profile(visits)
    assert zones.crs == layer("flows").crs == tuscany.crs
    assert list(zones["name"]) == list(tuscany["name"])
    for column, expected in {
        "visits": visits["location"].value_counts(),
        "visitors": visits.groupby("location")["user"].nunique(),
        "homes": people["home"].value_counts(),
        "returner_share": (people["kind"] == "returner").groupby(people["home"]).mean(),
    }.items():
        np.testing.assert_allclose(zones[column].fillna(0), expected.reindex(zones.index).fillna(0))

    moves = visits.assign(to=visits.groupby("user")["location"].shift(-1)).dropna()
    moves = moves[moves["location"] != moves["to"]]
    flows, counts = layer("flows"), moves.value_counts(["location", "to"])
    assert list(flows["trips"]) == sorted(counts)[-40:]
    assert all(counts[flow.origin, flow.destination] == flow.trips for flow in flows.itertuples())
    assert len(layer("people")) == 100
    assert (len(layer("visits")), len(layer("trips"))) == (600, (moves["user"] < 3).sum())
    assert "first 3 of 100" in str(written)
    assert (
        "first 3 of 100"
        in pyogrio.read_info("out.gpkg", layer="trips")["layer_metadata"]["DESCRIPTION"]
    )


def test_the_run_layer_repeats_the_run_and_names_no_folder(tuscany):
    first = geomob.simulate(tuscany, geomob.DensityEPR(rho=0.3), agents=4, hours=50)
    geomob.export("out.gpkg", first, tuscany)
    run = layer("run").iloc[0]
    model = geomob.DensityEPR(**json.loads(run["parameters"]))
    again = geomob.simulate(
        tuscany, model, agents=run["agents"], hours=run["hours"], seed=run["seed"]
    )
    pd.testing.assert_frame_equal(again, first)
    assert (run["input"], run["format_version"], len(run["input_sha256"])) == ("tuscany.shp", 1, 64)
    assert b"sample_data" not in Path("out.gpkg").read_bytes()


def test_points_of_s_epr_get_the_zone_that_holds_them(tuscany):
    geomob.export(
        "out.parquet", geomob.simulate(tuscany, geomob.SpatialEPR(), agents=9, seed=1), tuscany
    )
    table = pd.read_parquet("out.parquet")
    points = gpd.GeoSeries.from_xy(table["lon"], table["lat"], crs=4326).to_crs(tuscany.crs)
    assert tuscany.geometry[table["zone"]].distance(points, align=False).max() < 0.05


def test_tables_hold_every_visit(visits):
    for name in ("out.parquet", "out.csv"):
        geomob.export(name, [visits[:4000], visits[4000:]])
    pd.testing.assert_frame_equal(pd.read_parquet("out.parquet"), visits)
    table = pd.read_csv("out.csv")
    assert (pd.to_datetime(table["time"]) == visits["time"]).all()
    np.testing.assert_allclose(table["lon"], visits["lon"], rtol=1e-15)


def test_text_is_not_a_formula_in_a_spreadsheet():
    geomob.export("out.csv", on_equator([1], [2], [3]).assign(user=["-5", "=1+1", "@a"]))
    assert list(pd.read_csv("out.csv")["user"]) == ["-5", "'=1+1", "'@a"]


def test_awkward_columns_are_kept():
    zones = places([10, 11], 0).assign(fid=[7, 7], geom="g", Name="a", name="b", visits=[8, 9])
    geomob.export("out.gpkg", on_equator([0, 1]), zones.assign(big=np.uint64(2**63 + 1)))
    kept = layer("zones").iloc[0][
        ["fid_input", "geom_input", "Name", "name_input", "visits_input", "big"]
    ]
    assert list(kept) == [7, "g", "a", "b", 8, str(2**63 + 1)]


def test_lines_across_180_do_not_span_the_map():
    zones = places([179.5, -179.5], -17)
    geomob.export(
        "out.gpkg", geomob.simulate(zones, geomob.DensityEPR(), agents=2, steps=30, seed=1), zones
    )
    np.testing.assert_allclose(shapely.length(layer("flows").geometry.to_numpy()), [1, 1])


def test_records_outside_every_zone_suggest_the_cause():
    with pytest.raises(geomob.InputError, match=r"CRS.*swapped"):
        geomob.export("out.gpkg", on_equator([0, 1]), polygons(shapely.box(0, 9, 1, 11)))


@pytest.mark.parametrize("name", ["out.gpkg", "out.parquet", "out.csv"])
def test_a_file_is_replaced_only_on_request_and_only_by_a_whole_one(visits, tuscany, name):
    def interrupted():
        yield visits
        raise KeyboardInterrupt

    Path(name).write_text("old")
    with pytest.raises(FileExistsError, match="overwrite"):
        geomob.export(name, visits, tuscany)
    with pytest.raises(KeyboardInterrupt):
        geomob.export(name, interrupted(), tuscany, overwrite=True, workers=1)
    assert Path(name).read_text() == "old"
    assert {path.name for path in Path().iterdir()} == {name, "sample_data"}


def test_an_input_is_never_replaced(visits, tuscany):
    tuscany.to_file("zones.gpkg")
    with pytest.raises(FileExistsError, match="input"):
        geomob.export("zones.gpkg", visits, geomob.read_tessellation("zones.gpkg"), overwrite=True)
