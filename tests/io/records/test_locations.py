"""Each record is put at the place that its id, or its several columns of ids, really name."""

import gzip
import re
from pathlib import Path

import geopandas as gpd
import pandas as pd
import pytest
from support import radius, saved

import geomob

CELLS = "lac,cell_id,lon,lat\n100,1,10,45\n100,2,10.1,45\n200,1,11,45\n200,2,11.1,45\n"
KEYS, LONS = ["100,1", "100,2", "200,1", "100,1"], [10, 10.1, 11, 10]


def calls(header="lac,cell_id", keys=KEYS):
    rows = (f"a,2024-03-04 {hour:02}:00,{key}\n" for hour, key in enumerate(keys))
    return saved(f"user,time,{header}\n" + "".join(rows))


def lons(records, cells, **options):
    table = saved(cells, "cells.csv")
    return geomob.read_visits(records, locations=table, **options)["lon"].tolist()


def advice(records, cells, **options):
    with pytest.raises(geomob.InputError, match="more than one point") as raised:
        lons(records, cells, **options)
    return dict(re.findall(r"`(\w+)` to ([\w,]+?),? ", str(raised.value)))


def opencellid(*cells):
    return "".join(
        f"{radio},222,{key},0,{lon},45,1000,5,1,1459692000,1459692000,0\n"
        for radio, key, lon in cells
    )


def test_a_cell_is_known_by_its_area_too():
    visits = geomob.read_visits(calls(), locations=saved(CELLS, "cells.csv"))
    assert visits["location"].tolist() == ["100-1", "100-2", "200-1", "100-1"]
    found = geomob.profile(visits)["rg_km"].iloc[0]
    assert found == pytest.approx(33.07, abs=0.01)
    assert found == pytest.approx(radius(visits["lon"], visits["lat"], [1] * 4), rel=1e-4)


@pytest.mark.parametrize(
    ("header", "options"),
    [
        ("LAC,CI", {}),
        ("tac,cell", {}),
        ("lac,cell_id", {"location": "cell_id"}),
        ("lac,cell_id", {"location": "cell_id, lac"}),
        ("lac,cell_id", {"location_id": "0,1"}),
        ("a,b", {"location": "a,b", "location_id": "lac,cell_id"}),
    ],
)
def test_the_columns_of_an_id_are_found_or_given(header, options):
    assert lons(calls(header), CELLS, **options) == LONS


def test_a_cell_of_another_area_is_left_out_and_not_moved():
    one_area = saved(CELLS[: CELLS.index("200")], "cells.csv")
    visits = geomob.read_visits(calls(keys=[*KEYS, ",1"]), locations=one_area)
    assert visits["lon"].tolist() == [10, 10.1, 10]
    assert "Left out 2 rows whose 'lac,cell_id' has no" in str(visits.attrs["notes"])


def test_the_cells_may_be_a_layer():
    cells = pd.read_csv(saved(CELLS, "cells.csv"))
    points = gpd.points_from_xy(cells.pop("lon"), cells.pop("lat"), crs=4326)
    gpd.GeoDataFrame(cells, geometry=points).to_file("cells.gpkg")
    for options in ({}, {"location_id": "lac,cell_id"}):
        visits = geomob.read_visits(calls(), locations="cells.gpkg", **options)
        assert visits["lon"].tolist() == pytest.approx(LONS)


def test_following_the_advice_on_a_repeated_id_gives_the_right_places():
    records, sites = calls("town,site"), CELLS.replace("lac,cell_id", "Town,site")
    assert lons(records, sites, **advice(records, sites)) == LONS


def test_records_that_lack_the_area_are_refused():
    assert advice(calls("cell_id", ["1", "2"]), CELLS) == {}


def test_opencellids_file_needs_no_options():
    cells = opencellid(("GSM", "1,100,1", 10), ("GSM", "1,200,1", 11), ("LTE", "10,100,1", 12))
    records = calls("mcc,mnc,lac,cid", ["222,01,100,1", "222,10,100,1", "222,01,200,1"])
    assert lons(records, cells) == [10, 12, 11]
    by_position = {"location": "mnc,lac,cid", "location_id": "2,3,4", "lon": 6, "lat": 7}
    assert lons(records, cells, **by_position) == [10, 12, 11]


def test_an_id_at_two_points_matters_only_if_a_record_has_it():
    cells = opencellid(("GSM", "1,100,1", 10), ("UMTS", "1,100,1", 11), ("GSM", "1,100,2", 12))
    assert lons(calls(keys=["100,2"]), cells) == [12]
    records = calls("radio,lac,cell_id", ["UMTS,100,1", "GSM,100,2"])
    assert lons(records, cells, **advice(records, cells)) == [11, 12]


def test_cells_beside_their_coordinates_are_told_apart_by_area():
    rows = [f"{key},{lon},45" for key, lon in zip(KEYS, LONS, strict=True)]
    expected = ["100-1", "100-2", "200-1", "100-1"]
    assert geomob.read_visits(calls("lac,cell,lon,lat", rows))["location"].tolist() == expected
    records = calls("town,site,lon,lat", rows)
    with pytest.raises(geomob.InputError, match="kilometres apart"):
        geomob.read_visits(records)
    assert geomob.read_visits(records, location="town,site")["location"].tolist() == expected
    assert "25.00% of the first" in str(geomob.read_visits(records, location="site").attrs["notes"])


def test_a_few_shops_of_one_name_are_not_one_location():
    rows = ["Home,10,45"] * 22 + ["Cafe,10.1,45", "Cafe,11,45"]
    with pytest.raises(geomob.InputError, match="kilometres apart"):
        geomob.read_visits(calls("venue,lon,lat", rows))


def test_a_row_counter_is_not_taken_for_the_towers_id():
    towers = "id,code,lon,lat\n1,3,10,45\n2,1,11,45\n3,2,12,45\n"
    records = calls("tower", ["1", "2"])
    with pytest.raises(geomob.InputError, match="'code' matches 'tower' at least as well"):
        lons(records, towers)
    assert lons(records, towers, location_id="code") == [11, 12]
    assert lons(records, "id,code,lon,lat\n1,x,10,45\n2,y,11,45\n") == [10, 11]


def test_records_and_their_cells_may_be_compressed_layers():
    cells = pd.read_csv(saved(CELLS, "cells.csv")).assign(user=1, time="2024-03-04 08:00")
    points = gpd.points_from_xy(cells.pop("lon"), cells.pop("lat"), crs=4326)
    text = gpd.GeoDataFrame(cells, geometry=points).to_json()
    Path("cells.geojson.gz").write_bytes(gzip.compress(text.encode()))
    assert geomob.read_visits("cells.geojson.gz")["lon"].tolist() == [10, 10.1, 11, 11.1]
    visits = geomob.read_visits(calls(), locations="cells.geojson.gz")
    assert visits["lon"].tolist() == pytest.approx(LONS)
