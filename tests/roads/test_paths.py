"""Who may walk and cycle where, by OpenStreetMap's tags. Every way is 10 km long.

That takes 120 minutes on foot at 5 km/h, and 40 by bike. A bike is pushed for 150, or 300 on steps.
"""

import geopandas as gpd
import numpy as np
import pytest
import shapely
from roads_support import BARRED, CARRY, NO, PUSH, RIDE, WALK, osm, takes, walked_and_cycled, xml
from support import at_sea, lines, saved

import geomob

STREET, FERRY = {"highway": "residential"}, {"route": "ferry"}
ONE_WAY = STREET | {"oneway": "yes"}


def way(**tags):
    return {name.replace("_", ":"): value for name, value in tags.items()}


@pytest.mark.parametrize(
    ("tags", "walk", "bike"),
    [
        (way(highway="trunk"), WALK, RIDE),
        (way(highway="trunk_link"), WALK, RIDE),
        (way(highway="trunk", foot="no"), NO, RIDE),
        (way(highway="trunk", bicycle="no"), WALK, NO),
        (way(highway="trunk", motorroad="yes"), NO, NO),
        (way(highway="motorway"), NO, NO),
        (way(highway="motorway_link", access="yes"), NO, NO),
        (way(highway="motorway", oneway="no", bicycle="yes"), NO, RIDE),
        (way(highway="cycleway"), WALK, RIDE),
        (way(highway="cycleway", foot="no"), NO, RIDE),
        (way(highway="track"), WALK, RIDE),
        (way(highway="path"), WALK, RIDE),
        (way(highway="path") | {"sac_scale": "mountain_hiking"}, WALK, PUSH),
        (way(highway="footway"), WALK, PUSH),
        (way(highway="footway", bicycle="designated"), WALK, RIDE),
        (way(highway="pedestrian"), WALK, PUSH),
        (way(highway="steps"), WALK, CARRY),
        (way(highway="steps", bicycle="yes"), WALK, CARRY),
        ({"man_made": "pier"}, WALK, PUSH),
        (way(railway="platform"), WALK, PUSH),
        (way(highway="construction", foot="yes"), NO, NO),
        (STREET | way(impassable="yes"), NO, NO),
        (STREET | way(bicycle="dismount"), WALK, PUSH),
        (STREET | way(bicycle="dismount", foot="no"), NO, PUSH),
        (STREET | way(bicycle="use_sidepath"), WALK, PUSH),
        (STREET | way(access="private"), NO, NO),
        (STREET | way(access="private", foot="yes"), WALK, PUSH),
        (STREET | way(access="no", bicycle="yes"), NO, RIDE),
        (STREET | way(access="no", vehicle="yes"), NO, RIDE),
        (STREET | way(access="yes", foot="no"), NO, RIDE),
        (STREET | way(access="customers"), WALK, RIDE),
        (STREET | way(vehicle="no"), WALK, PUSH),
        (STREET | way(vehicle="no", bicycle="yes"), WALK, RIDE),
        (STREET | {"motor_vehicle": "no"}, WALK, RIDE),
    ],
    ids=str,
)
def test_access(tags, walk, bike):
    assert walked_and_cycled(osm(tags)) == takes(walk, walk, bike, bike)


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        (ONE_WAY, (WALK, WALK, RIDE, PUSH)),
        (STREET | way(oneway="-1"), (WALK, WALK, PUSH, RIDE)),
        (STREET | way(junction="roundabout"), (WALK, WALK, RIDE, PUSH)),
        (way(highway="cycleway", oneway="yes"), (WALK, WALK, RIDE, PUSH)),
        (ONE_WAY | way(foot="no"), (NO, NO, RIDE, NO)),
        (ONE_WAY | way(bicycle="yes"), (WALK, WALK, RIDE, PUSH)),
        (ONE_WAY | way(oneway_foot="yes"), (WALK, NO, RIDE, NO)),
        (ONE_WAY | way(oneway_bicycle="no"), (WALK, WALK, RIDE, RIDE)),
        (ONE_WAY | way(cycleway="opposite"), (WALK, WALK, RIDE, RIDE)),
        (ONE_WAY | way(cycleway_left="opposite_lane"), (WALK, WALK, RIDE, RIDE)),
        (ONE_WAY | way(cycleway_left_oneway="-1"), (WALK, WALK, RIDE, RIDE)),
        (ONE_WAY | way(cycleway_left="no"), (WALK, WALK, RIDE, PUSH)),
        (STREET | way(oneway_bicycle="yes"), (WALK, WALK, RIDE, PUSH)),
        (STREET | way(oneway_vehicle="yes"), (WALK, WALK, RIDE, PUSH)),
        (STREET | way(bicycle_forward="no"), (WALK, WALK, PUSH, RIDE)),
        (STREET | {"oneway:motor_vehicle": "yes"}, (WALK, WALK, RIDE, RIDE)),
        (STREET | {"motor_vehicle:forward": "no"}, (WALK, WALK, RIDE, RIDE)),
        (STREET | way(maxspeed_forward="50"), (WALK, WALK, RIDE, RIDE)),
        (STREET | way(maxspeed_forward="50", oneway_bicycle="-1"), (WALK, WALK, PUSH, RIDE)),
    ],
    ids=str,
)
def test_directions(tags, expected):
    assert walked_and_cycled(osm(tags)) == takes(*expected)


@pytest.mark.parametrize("walk_kmh", [2, 5])
@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        (way(duration="02:15"), [135 + 15] * 4),
        (way(duration="00:10", foot="yes"), [10 + 15] * 4),
        (way(motorcar="no"), [30 + 15] * 4),
        (way(bicycle="no"), [45, 45, NO, NO]),
        (way(motorcar="yes", foot="no"), [NO, NO, 45, 45]),
        (way(oneway="yes"), [45, NO, 45, NO]),
    ],
    ids=str,
)
def test_a_ferry_takes_its_duration_and_a_wait(tags, expected, walk_kmh):
    assert walked_and_cycled(osm(FERRY | tags), walk_kmh) == takes(*expected)


def test_a_ferry_in_two_ways_has_one_wait_and_the_duration_of_its_route():
    boat = FERRY | {"motor_vehicle": "no"}
    file = osm(boat, boat, in_a_row=True, routes=[([1, 2], {"duration": "02:15"})])
    assert walked_and_cycled(file) == takes(*[135 + 15] * 4)


def test_a_car_train_takes_nobody_else():
    assert walked_and_cycled(osm({"route": "shuttle_train", "motorcar": "yes"})) == BARRED


@pytest.mark.parametrize(
    "tags",
    [
        way(highway="pedestrian", area="yes"),
        STREET | way(area="yes"),
        STREET | way(building="roof"),
    ],
)
def test_the_outline_of_a_square_is_walked_and_not_driven(tags):
    corners = at_sea((0, 0), (1, 0), (1, 1), (0, 1))
    nodes = "".join(f'<node id="{i}" lon="{x}" lat="{y}"/>' for i, (x, y) in enumerate(corners, 1))
    ring = xml("way", 1, "".join(f'<nd ref="{i}"/>' for i in (1, 2, 3, 4, 1)), tags)
    file = saved(f'<?xml version="1.0"?><osm version="0.6">{nodes}{ring}</osm>', "square.osm")
    assert walked_and_cycled(file)[:2] == takes(48, 48)
    assert geomob.read_roads(file)["drive_direction"].tolist() == ["closed"]


def test_a_square_that_a_layer_has_as_a_polygon():
    square = shapely.box(*at_sea((0, 0), (1, 1)).ravel())
    layer = gpd.GeoDataFrame({"highway": ["pedestrian", "services"]}, None, geometry=[square] * 2)
    assert walked_and_cycled(layer.set_crs(4326)) == takes(48, 48, 60, 60)
    assert layer.geom_type.tolist() == ["Polygon"] * 2


def test_the_tags_that_qgis_exports_together():
    gpd.read_file(osm(ONE_WAY | way(oneway_bicycle="no", foot="no")), layer="lines").to_file(
        "l.gpkg"
    )
    assert walked_and_cycled("l.gpkg") == takes(NO, NO, RIDE, RIDE)


def test_words_that_are_not_understood_are_named(caplog):
    roads = lines([(0, 0), (10, 0)], highway="footway", bicycle="shared", oneway_foot="up")
    assert walked_and_cycled(roads) == takes(WALK, WALK, PUSH, PUSH)
    assert "'bicycle' is 'shared' (1); 'oneway_foot' is 'up' (1)" in caplog.text
    assert np.isnan(geomob.read_roads(roads)["kmh"]).all()
