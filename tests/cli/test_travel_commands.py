import geopandas as gpd
import pandas as pd
import pyogrio
import pytest
from support import flow_counts, lines, saved, squares, towns

pytestmark = pytest.mark.rough

ZONES = "sample_data/tuscany.shp --relevance population"
ROADS = "--roads sample_data/invented_roads.geojson"


def test_a_table_from_travel_times_serves_the_other_commands(command):
    done = command(f"travel-times sample_data/tuscany.shp --id name {ROADS} -o t.csv")
    assert "74,529 rows of origin,destination,minutes,km" in done.text
    for name, option in {"table": "--travel-times t.csv", "roads": f"--id name {ROADS}"}.items():
        done = command(f"flows {ZONES} --model radiation {option} -o {name}.parquet")
        assert "by travel time" in done.text
    tables = (pd.read_parquet(f"{name}.parquet") for name in ("table", "roads"))
    pd.testing.assert_frame_equal(*tables)


def test_counts_share_the_ids_that_a_table_of_times_gives_the_zones(command):
    squares().reset_index(drop=True).assign(code=[1, 2, 3, 4]).to_file("z.gpkg")
    saved("origin,destination,minutes\n1,2,5\n2,3,5\n3,4,5\n", "t.csv")
    saved("user,time,lon,lat\n1,2024-01-01 08:00,10.15,43.05\n1,2024-01-01 18:00,10.25,43.05\n")
    command("flows r.csv --zones z.gpkg --model radiation --travel-times t.csv -o f.csv")
    assert flow_counts(pd.read_csv("f.csv")).keys() == {"21", "23"}


def test_a_map_of_modelled_flows_joins_the_zones_to_the_roads_once(command):
    towns(A=(0, 0), B=(10, 3)).to_file("z.gpkg")
    lines([(0, 0), (10, 0)], speed=60).to_file("r.gpkg")
    done = command("flows z.gpkg --model radiation --roads r.gpkg -o m.gpkg")
    assert done.text.count("over 2 km from any road") == 1
    assert gpd.read_file("m.gpkg", layer="roads")["trips"].tolist() == [2000]


def test_a_notice_names_the_flag_of_its_own_file(command):
    towns(A=(0, 0), B=(5, 0), C=(10, 0)).to_file("z.gpkg")
    lines(*[[(0, 0), (10, 0)]] * 2, speed=[30, 60]).to_file("r.gpkg")
    picks = "--where \"id <> 'B'\" --roads-where 'speed > 40'"
    text = command(f"travel-times z.gpkg --roads r.gpkg {picks} -o t.csv").text
    assert "--where keeps 2 of 3 rows" in text
    assert "--roads-where keeps 1 of 2 rows" in text


def test_maps_gain_roads(command):
    command(f"simulate {ZONES} --model daily --agents 200 {ROADS} --speeds primary=90 -o m.gpkg")
    assert gpd.read_file("m.gpkg", layer="roads").query("`class` == 'primary'")["kmh"].eq(90).all()
    assert pyogrio.read_dataframe("m.gpkg", layer="run")["roads"][0] == "invented_roads.geojson"
    done = command(f"what-if {ZONES} sample_data/ferry_strike.toml --agents 200 {ROADS} -o w.gpkg")
    assert "Hours of travel a day" in done.text
    assert gpd.read_file("w.gpkg", layer="roads").query("closed")["class"].tolist() == ["ferry"] * 3


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("travel-times sample_data/tuscany.shp -o t.csv", "Give the --roads"),
        (f"simulate {ZONES} {ROADS} -o m.gpkg", "--roads does not apply to d-epr"),
        (f"simulate {ZONES} --speed v -o m.gpkg", "--speed belongs to a file of --roads"),
        (f"simulate {ZONES} {ROADS} --speeds fast -o m.gpkg", "must be like"),
        (f"simulate {ZONES} {ROADS} --roads-layer x -o m.gpkg", "Choose a --roads-layer"),
        (f"simulate {ZONES} --travel-times r.csv -o m.gpkg", "--travel-times-unit"),
        (f"simulate {ZONES} --travel-times r.csv -o r.csv --overwrite", "input"),
        (f"flows r.csv {ROADS} -o f.csv", "only for a map"),
    ],
)
def test_refusals(command, line, message):
    saved("origin,destination,duration\nPisa,Lucca,90\n")
    assert message in command(line).text
