import json
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq
import pytest
import shapely
from hypothesis import assume, example, given
from hypothesis import strategies as st
from support import polygons

import geomob
from geomob.io.gis.layers import read_rows

LONG = 1234567890123456789
AWKWARD = ["007", "7", "NA", "null", "-1_2", "=x", "'=x", str(LONG), "Forlì", "東京", "1.10", "[1]"]


def squares(count, **columns):
    return polygons(*(shapely.box(10 + i, 0, 11 + i, 1) for i in range(count)), **columns)


def geojson(ids, **properties):
    features = squares(len(ids), **properties).to_geo_dict(drop_id=True)
    for feature, id in zip(features["features"], ids, strict=True):
        feature["id"] = id
    Path("z.geojson").write_text(json.dumps(features))
    return "z.geojson"


def ids_of(path, **options):
    ids = geomob.read_tessellation(path, **options).index
    return ids.name, list(ids)


@pytest.mark.parametrize("name", ["z.gpkg", "z.geojson", "z.parquet", "z.fgb"])
def test_whole_numbers_beside_a_null_stay_exact(name):
    codes = {"long": [LONG, None, LONG + 1], "short": [1, None, 2]}
    zones = squares(3, **{column: pd.array(values, "Int64") for column, values in codes.items()})
    if name.endswith("parquet"):
        zones.to_parquet(name)
        table = pq.read_table(name)  # as a program other than pandas writes it
        pq.write_table(table.replace_schema_metadata({"geo": table.schema.metadata[b"geo"]}), name)
    else:
        zones.to_file(name)
    found = read_rows(Path(name), None, None).rows.sort_values("short")
    assert list(found["long"].dropna()) == [LONG, LONG + 1]
    assert list(found.dtypes[list(codes)]) == ["Int64", "Int64"]
    assert sorted(ids_of(name, id="long", where="long IS NOT NULL")[1]) == [LONG, LONG + 1]


def test_a_shapefiles_widest_numbers_stay_exact():
    squares(2, code=[LONG, LONG + 1]).to_file("z.shp")
    assert ids_of("z.shp", id="code") == ("code", [LONG, LONG + 1])


def test_ids_that_a_float_has_rounded_are_refused():
    squares(2, id=[1e18, 2e18]).to_file("z.gpkg")
    with pytest.raises(geomob.InputError, match="lose the last digits"):
        geomob.read_tessellation("z.gpkg")


def test_bytes_become_text():
    squares(2, id=[b"\xff\x00", b"\xff\x01"]).to_parquet("z.parquet")
    assert ids_of("z.parquet") == ("id", ["ff00", "ff01"])


@pytest.mark.parametrize(("key", "default"), [("id", True), ("code", False), ("fid", False)])
def test_a_primary_key_is_an_id(key, default):
    squares(2, **{key: [101, 106]}).to_file("z.gpkg", FID=key)
    assert ids_of("z.gpkg", id=key) == (key, [101, 106])
    assert ids_of("z.gpkg", id="fid") == ("fid", [101, 106])
    assert ids_of("z.gpkg") == ((key, [101, 106]) if default else (None, [0, 1]))
    assert "fid" not in geomob.read_tessellation("z.gpkg")


@pytest.mark.parametrize("ids", [[106, 101], [0, 1], ["007", "7"], [LONG, LONG + 1]])
def test_geojson_feature_ids_are_ids(ids):
    assert ids_of(geojson(ids)) == ids_of("z.geojson", id="id") == ("id", ids)
    assert ids_of("z.geojson", id="fid") == ("fid", ids)


def test_feature_ids_give_way_to_a_property_and_are_never_made_up():
    assert ids_of(geojson([101, 102], id=["a", "b"])) == ("id", ["a", "b"])
    assert ids_of("z.geojson", id="fid") == ("fid", [101, 102])
    assert ids_of(geojson([1, "a"])) == ("id", ["1", "a"])
    assert ids_of(geojson([5, 5])) == (None, [0, 1])


@pytest.mark.parametrize(("ids", "fault"), [(["a", "a"], "repeats a"), (["a", ""], "has blanks")])
def test_a_default_id_that_is_passed_over_is_said(ids, fault, caplog):
    squares(2, zone=ids).to_file("z.gpkg")
    assert ids_of("z.gpkg") == (None, [0, 1])
    assert f"'zone' {fault}" in caplog.text


def test_row_numbers_are_the_files_and_are_ids_only_on_request():
    squares(3, n=[1, 0, 1]).to_file("z.shp")
    assert ids_of("z.shp", where="n = 1") == (None, [0, 2])
    assert ids_of("z.shp", where="n = 1", id="row_number") == ("row_number", [0, 2])
    squares(2, row_number=[8, 9]).to_file("z.shp")
    assert ids_of("z.shp", id="row_number") == ("row_number", [8, 9])


@pytest.mark.parametrize("ids", [["1.1", "1.10"], ["1", "NA"], ["1e3", "1000"]])
def test_a_tables_ids_are_not_read_as_numbers(ids):
    pd.DataFrame({"code": ids, "lon": [1.5, 2.5], "lat": 3.5}).to_csv("p.csv", index=False)
    assert ids_of("p.csv", id="code") == ("code", ids)


@pytest.mark.parametrize("name", ["z.gpkg", "z.geojson", "z.parquet"])
@given(
    st.lists(st.sampled_from(AWKWARD), min_size=1, unique=True)
    | st.lists(st.text(st.characters(codec="utf-8", min_codepoint=32), min_size=1), min_size=1,
               unique=True)
    | st.lists(st.integers(1 - 2**63, 2**63 - 1), min_size=1, unique=True)
)  # fmt: skip
@example(AWKWARD)
@example([LONG, LONG + 1, -1])
@example(["2024-01-02", "2024-01-03"])
def test_ids_survive_writing_and_reading(name, ids):
    # GDAL reads a GeoJSON number of 20 characters as a float, which geomob refuses as an id.
    assume(name != "z.geojson" or isinstance(ids[0], str) or min(ids) > -(10**18))
    Path(name).unlink(missing_ok=True)  # To overwrite, geomob would ask every program about it.
    geomob.write_tessellation(name, squares(len(ids)).set_axis(ids))
    assert ids_of(name) == ("zone", ids)
