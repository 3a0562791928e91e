"""osmnx, Overture, OS Open Roads and pgRouting. At 60 km/h, a kilometre takes a minute."""

import json

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from roads_support import rule, takes
from support import drivable, lines, saved, towns

import geomob

ROAD, ENDS = [(0, 0), (10, 0)], towns(A=(0, 0), B=(10, 0))
THIRDS = [[(0, 0), (3, 0)], [(3, 0), (7, 0)], [(7, 0), (10, 0)]]
NONE = np.nan


def minutes(roads):
    return geomob.travel_times(ENDS, roads)["minutes"][1:3].tolist()


@pytest.mark.parametrize("ids", [{"osmid": 1}, {}])
def test_a_two_way_bridge_written_as_two_lines(ids):
    edges = [way for line in THIRDS for way in (line, line[::-1])]
    bridge = [None, None, "yes", "yes", None, None]
    roads = lines(*edges, highway="primary", oneway=False, bridge=bridge, **ids)
    assert minutes(roads) == takes(10, 10)


def test_osmnx_edges_with_lists_in_memory_and_in_files():
    columns = {
        "osmid": [[1, 2], 3, [4, 5], [6, 7]],
        "highway": [["primary", "trunk"], "primary", ["primary", "steps"], "primary"],
        "maxspeed": [np.nan, ["100", "50"], np.nan, np.nan],
        "access": [np.nan, np.nan, np.nan, ["yes", "no"]],
        "name": [["High St", "Low St"], "Mill Rd", np.nan, np.nan],
    }
    edges = lines(*[ROAD] * 4, oneway=True, **columns)
    edges.astype(dict.fromkeys(columns, str)).to_file("edges.gpkg")
    edges.index = pd.MultiIndex.from_product([[1], [2], range(4)], names=["u", "v", "key"])
    for roads in (edges, "edges.gpkg"):
        assert drivable(roads)["kmh"].tolist() == [60, 40]
    flows = pd.DataFrame({"origin": ["A"], "destination": ["B"], "flow": [9]})
    geomob.write_flows("map.gpkg", flows, ENDS, roads=edges)
    assert gpd.read_file("map.gpkg", layer="roads")["name"].tolist() == ["High St;Low St"]
    assert edges["osmid"].iloc[0] == [1, 2]


@pytest.mark.parametrize("added", [{"speed_kph": [60, 30]}, {"travel_time": [600, 1200]}])
def test_osmnx_speeds_hold_in_the_direction_of_their_edge(added):
    edges = lines(ROAD, ROAD[::-1], osmid=1, highway="trunk", oneway=False, **added)
    assert minutes(edges) == takes(10, 20)


def test_graphml_is_named_with_how_to_export_it():
    with pytest.raises(geomob.InputError, match=r"is GraphML.*save_graph_geopackage"):
        geomob.read_roads(saved("<graphml/>", "roads.graphml"))


@pytest.mark.parametrize(("subtype", "kind"), [("rail", "unknown"), ("water", None)])
def test_overture_railways_and_waterways_are_counted_and_are_no_roads(subtype, kind, caplog):
    caplog.set_level("INFO", "geomob")
    columns = {"subtype": ["road", subtype, "road"], "class": ["primary", kind, "primary"]}
    roads = geomob.read_roads(lines(*THIRDS, type="segment", **columns))
    assert minutes(roads) == takes(NONE, NONE)
    assert f"Left out 1 line that cars may not use: {subtype} (1)" in caplog.text
    assert "OpenStreetMap contributors" in roads.attrs["credit"]


def limit(value, unit="km/h", between=None, **when):
    return {"max_speed": {"value": value, "unit": unit}, "when": when or None, "between": between}


def segments(**rules):
    """Return a road with some rules, and a slow way round it that takes an hour."""
    columns = {name: [own, None] for name, own in rules.items()}
    columns |= {"subtype": "road", "class": ["primary", "service"]}
    return lines(ROAD, [(0, 0), (0, 2.5), (10, 2.5), (10, 0)], **columns)


HEAVY = [{"dimension": "weight", "comparison": "greater_than", "value": 7.5}]


@pytest.mark.parametrize(
    ("rules", "out", "back"),
    [
        ([rule("denied", heading="backward")], 10, 60),
        ([rule("designated", mode=["hov"], heading="forward")], 60, 10),
        ([rule("designated", mode=["hgv"])], 10, 10),
        ([rule("denied", heading="forward"), rule("allowed", using=["at_destination"])], 60, 10),
        ([rule("denied", mode=["motor_vehicle"])], 60, 60),
        ([rule("denied"), rule("allowed", mode=["car"])], 10, 10),
        ([rule("denied"), rule("allowed", mode=["bus"])], 60, 60),
        ([rule("allowed", recognized=["as_private"])], 60, 60),
        ([rule("denied", mode=["foot"]), rule("denied", vehicle=HEAVY)], 10, 10),
        ([rule("denied", between=[0.4, 0.6], heading="backward")], 10, 60),
    ],
)
def test_overture_access(rules, out, back):
    assert minutes(segments(access_restrictions=rules)) == takes(out, back)


@pytest.mark.parametrize("form", ["frame", "parquet", "geojson", "text"])
def test_overture_rules_hold_on_their_part_of_a_segment_in_any_file(form, caplog):
    limits = [limit(25, between=[0, 0.5]), limit(100, between=[0.5, 1], heading="forward")]
    closing = [rule("denied", during="Su 08:00-12:00", mode=["car"])]
    roads = segments(speed_limits=limits, access_restrictions=closing, names={"primary": "Rue É"})
    if form == "parquet":
        roads.to_parquet("roads.parquet")
        roads = "roads.parquet"
    elif form == "geojson":
        roads = saved(roads.to_json(), "roads.geojson")
    elif form == "text":
        roads["speed_limits"] = roads["speed_limits"].map(json.dumps)
    assert minutes(roads) == takes(15 + 3.75, 15 + 5)
    assert "'access_restrictions' is 'during su 08:00-12:00'" in caplog.text
    assert geomob.read_roads(roads)["name"][0] == "Rue É"


def test_overture_units_flags_and_car_ferries():
    assert minutes(segments(speed_limits=[limit(30, "mph")])) == takes(15.53, 15.53)
    assert minutes(segments(road_flags=[{"values": ["is_under_construction"]}])) == takes(60, 60)
    assert minutes(segments(road_surface=[{"value": "gravel"}])) == takes(20, 20)
    boat = segments(access_restrictions=[rule("allowed", mode=["motor_vehicle"])])
    assert minutes(boat.assign(subtype=["water", "road"])) == takes(45, 45)
    with pytest.raises(geomob.InputError, match="cuts them short"):
        geomob.read_roads(segments(speed_limits='[{"max_speed": {"val'))


@pytest.mark.parametrize("names", [("class", "function"), ("road_classification", "road_function")])
def test_os_open_roads(names, caplog):
    caplog.set_level("INFO", "geomob")
    classes = ["A Road", "Not Classified", "Unknown"]
    functions = ["A Road", "Local Access Road", "Restricted Local Access Road"]
    links = lines(*THIRDS, **dict(zip(names, (classes, functions), strict=True)))
    roads = geomob.read_roads(links)
    assert roads["kmh"].tolist() == [60, 15]
    assert "restricted_local_access_road (1)" in caplog.text
    assert "Crown copyright" in roads.attrs["credit"]
    forms = ["Collapsed Dual Carriageway", "Guided Busway", "Single Carriageway"]
    own = {"Restricted Local Access Road": 10}
    assert geomob.read_roads(links.assign(formOfWay=forms), speeds=own)["kmh"].tolist() == [80, 10]


@pytest.mark.filterwarnings("ignore:Column names longer", "ignore:Normalized/laundered")
def test_pgrouting_costs_in_seconds():
    columns = {"cost": 0.09, "reverse_cost": [-0.09, 0.09, 0.09], "cost_s": [600, 1200, 300]}
    columns |= {"reverse_cost_s": [-600, 1500, 300], "maxspeed_forward": 60}
    edges = lines(*[ROAD] * 3, one_way=[1, 2, 3], oneway=["YES", "NO", "REVERSIBLE"], **columns)
    edges.to_file("ways.shp")
    for roads in (edges, "ways.shp", edges.drop(columns=["cost", "reverse_cost", "oneway"])):
        assert minutes(roads) == takes(10, 25)
    assert minutes(edges[["cost_s", "one_way", "geometry"]]) == takes(10, 20)


def test_pgrouting_costs_with_no_unit_give_only_directions():
    edges = lines(ROAD, ROAD, cost=[0.2, -1], reverse_cost=[1_000_000, 0.3])
    assert minutes(edges.assign(kmh=[60, 30])) == takes(10, 20)
    with pytest.raises(geomob.InputError, match="'minutes' or 'seconds'"):
        geomob.read_roads(edges)


def test_an_unknown_overture_mode_is_named(caplog):
    geomob.read_roads(segments(access_restrictions=[rule("denied", mode=["automobile"])]))
    assert "mode automobile" in caplog.text
