from pathlib import Path

import geopandas as gpd
import pytest
from support import at_sea, lines, saved, towns

import geomob
from geomob.territory.tessellation import Territory
from geomob.travel.routes import Routes

ROAD = [(0, 0), (10, 0)]


def osm(*ways):
    """Write ways, each as its tags, that all run 10 km between the same two nodes."""
    nodes = [f'<node id="{i + 1}" lon="{x}" lat="{y}"/>' for i, (x, y) in enumerate(at_sea(*ROAD))]
    for number, tags in enumerate(ways, 1):
        spelt = "".join(f'<tag k="{key}" v="{value}"/>' for key, value in tags.items())
        nodes.append(f'<way id="{number}"><nd ref="1"/><nd ref="2"/>{spelt}</way>')
    return saved(f'<?xml version="1.0"?><osm version="0.6">{"".join(nodes)}</osm>', "roads.osm")


def second_way(tags):
    roads = geomob.read_roads(osm({"highway": "primary"}, tags))
    return None if len(roads) == 1 else roads.iloc[1]


@pytest.mark.parametrize(
    ("tags", "kmh"),
    [
        ({"highway": "residential"}, 25),
        ({"highway": "residential", "maxspeed": "50"}, 40),
        ({"highway": "trunk", "maxspeed": "50 mph"}, 64.37),
        ({"highway": "trunk", "maxspeed": "IT:rural"}, 80),
        ({"highway": "primary", "surface": "gravel"}, 30),
        ({"highway": "primary", "access": "destination"}, 60),
        ({"highway": "primary", "access": "no", "motor_vehicle": "yes"}, 60),
        ({"route": "ferry", "duration": "00:20", "motorcar": "yes", "foot": "yes"}, 30),
        ({"route": "ferry", "duration": "1:15:00"}, 8),
        ({"route": "ferry", "duration": "40"}, 15),
        ({"route": "ferry", "duration": "PT2H"}, 5),
        ({"route": "ferry"}, 10 / 0.75),
    ],
)
def test_speeds_of_openstreetmap(tags, kmh):
    assert second_way(tags)["kmh"] == pytest.approx(kmh, abs=0.01)


@pytest.mark.parametrize(
    "tags",
    [
        {"highway": "footway"},
        {"highway": "track", "maxspeed": "30"},
        {"highway": "elevator"},
        {"highway": "service", "access": "private"},
        {"highway": "primary", "access": "yes", "motorcar": "no"},
        {"route": "ferry", "motor_vehicle": "no"},
        {"route": "ferry", "foot": "yes"},
        {"railway": "rail"},
    ],
)
def test_ways_that_cars_may_not_use(tags):
    assert second_way(tags) is None


@pytest.mark.parametrize(
    ("tags", "direction"),
    [
        ({"oneway": "yes"}, "forward"),
        ({"oneway": "-1"}, "backward"),
        ({"oneway": "maybe"}, "both"),
        ({"junction": "roundabout"}, "forward"),
        ({"highway": "motorway"}, "forward"),
        ({"highway": "motorway", "oneway": "no"}, "both"),
    ],
)
def test_directions_of_openstreetmap(tags, direction):
    assert second_way({"highway": "primary"} | tags)["drive_direction"] == direction


def test_geofabrik_shapefile():
    columns = {"fclass": ["primary", "secondary", "tertiary", "steps"], "oneway": list("FTBB")}
    lines(*[ROAD] * 4, maxspeed=[0, 50, 0, 0], **columns).to_file("roads.shp")
    roads = geomob.read_roads("roads.shp")
    assert roads["kmh"].tolist() == [60, 40, 40]
    assert roads["drive_direction"].tolist() == ["forward", "backward", "both"]


def test_an_export_with_other_tags_is_read_as_the_extract_is():
    ways = [{"highway": "primary", "maxspeed": "50", "oneway": "-1"}, {"waterway": "river"}]
    ways += [{"route": "ferry", "duration": "1h15"}, {"highway": "service", "access": "private"}]
    gpd.read_file(osm(*ways), layer="lines").to_file("lines.gpkg")
    for file in ("roads.osm", "lines.gpkg"):
        roads = geomob.read_roads(file)
        assert roads["kmh"].tolist() == pytest.approx([40, 8], 1e-4)
        assert roads["drive_direction"].tolist() == ["backward", "both"]


def test_own_speeds_overrule_a_column_and_minutes_give_a_speed(caplog):
    kinds = ["primary", "['track', 'residential']", "local"]
    lines(*[ROAD] * 3, highway=kinds, speed=[70, None, None], minutes=[5, None, 30]).to_file(
        "r.gpkg"
    )
    caplog.set_level("INFO", "geomob")
    roads = geomob.read_roads("r.gpkg", speeds={"primary": 10})
    assert roads["kmh"].tolist() == pytest.approx([10, 25, 20])
    assert "speed from 'speed', class from 'highway'. With no `oneway`" in caplog.text


def test_other_columns_and_classes():
    lines(ROAD, ROAD, Kind=["A Road", "Lane"], V_MPH=[None, 10], Dir=["TF", None]).to_file("r.gpkg")
    with pytest.raises(geomob.InputError, match="speed or class"):
        geomob.read_roads("r.gpkg")
    with pytest.raises(geomob.InputError, match=r"speed of 1 road is not known.*'lane'"):
        geomob.read_roads("r.gpkg", road_class="kind")
    with pytest.raises(geomob.InputError, match="`speeds` names 'alley'"):
        geomob.read_roads("r.gpkg", road_class="kind", speeds={"alley": 5})
    roads = geomob.read_roads("r.gpkg", road_class="kind", speeds={"LANE": 5}, oneway="dir")
    assert roads[["kmh", "drive_direction"]].to_numpy().tolist() == [[60, "backward"], [5, "both"]]
    roads = geomob.read_roads("r.gpkg", road_class="kind", speed="v_mph")
    assert roads["kmh"].tolist() == [60, 16.09344]


def test_what_was_read_and_changed_is_what_is_driven():
    roads = geomob.read_roads(osm({"highway": "track"}), speeds={"track": 20})
    zones = towns(A=ROAD[0], B=ROAD[1])
    assert geomob.travel_times(zones, roads)["minutes"][1] == pytest.approx(30, abs=1e-3)
    assert geomob.travel_times(zones, roads.assign(kmh=10))["minutes"][1] == pytest.approx(60, 1e-4)


@pytest.mark.parametrize(
    ("roads", "message"),
    [
        (lines(ROAD, speed=-5), "no speed in km/h"),
        (lines(ROAD, speed=50, oneway="north"), "no direction"),
        (lines(ROAD, highway="footway"), "Cars may use none"),
        (towns(A=(0, 0)).assign(speed=50), "must be lines"),
        ([ROAD], "must be a file"),
    ],
)
def test_refusals(roads, message):
    with pytest.raises(geomob.InputError, match=message):
        geomob.travel_times(towns(A=ROAD[0], B=ROAD[1]), roads)


def test_a_damaged_extract_is_refused():
    Path("roads.osm.pbf").write_bytes(b"not a map")
    with pytest.raises(geomob.InputError, match="cannot be read as OpenStreetMap"):
        geomob.read_roads("roads.osm.pbf")


def test_roads_from_openstreetmap_carry_its_credit():
    credit = "© OpenStreetMap contributors, ODbL (openstreetmap.org/copyright)"
    assert geomob.read_roads(osm({"highway": "primary"})).attrs["credit"] == credit
    zones = Territory(towns(A=ROAD[0], B=ROAD[1]))
    assert Routes(zones, lines(ROAD, osmid=1, highway="primary")).credit == credit
    assert Routes(zones, lines(ROAD, speed=50)).credit is None
