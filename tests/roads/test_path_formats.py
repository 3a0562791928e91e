"""Walking and cycling in each format, and in what was read, saved or edited. Lines are 10 km."""

import numpy as np
import pandas as pd
import pytest
from roads_support import BARRED, CARRY, NO, PUSH, RIDE, WALK, osm, rule, takes, walked_and_cycled
from support import districts, lines, saved, towns

import geomob
from geomob.roads.marks import PATH_MARKS
from geomob.roads.routes import Routes
from geomob.territory.territory import Territory

ROAD, ENDS = [(0, 0), (10, 0)], towns(A=(0, 0), B=(10, 0))
OPEN, ONE_WAY = (WALK, WALK, RIDE, RIDE), (WALK, WALK, RIDE, PUSH)
ON_FOOT, CLOSED = (WALK, WALK, PUSH, PUSH), (NO,) * 4
MARKS = ["kmh", "drive_direction", "is_ferry", *PATH_MARKS]

pytestmark = pytest.mark.filterwarnings("ignore:Column names longer", "ignore:Normalized/laundered")


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"osm_id": 1, "fclass": "track_grade2", "oneway": "B"}, OPEN),
        ({"osm_id": 1, "fclass": "cycleway", "oneway": "F"}, ONE_WAY),
        ({"osm_id": 1, "fclass": "trunk", "oneway": "T"}, (WALK, WALK, PUSH, RIDE)),
        ({"osm_id": 1, "fclass": "motorway_link", "oneway": "F"}, CLOSED),
        ({"osmid": 1, "highway": "['footway', 'steps']"}, (WALK, WALK, CARRY, CARRY)),
        ({"osmid": 1, "highway": "['path', 'residential']", "oneway": True}, ONE_WAY),
        ({"osmid": 1, "highway": "primary", "foot": "['yes', 'no']"}, (NO, NO, RIDE, RIDE)),
        ({"road_function": "A Road", "form_of_way": "Dual Carriageway"}, OPEN),
        ({"road_function": "Local Access Road"}, OPEN),
        ({"road_function": "Motorway", "form_of_way": "Slip Road"}, CLOSED),
        ({"road_function": "Restricted Local Access Road"}, CLOSED),
        ({"road_function": "Minor Road", "form_of_way": "Guided Busway"}, CLOSED),
        ({"FT_Minutes": 10, "TF_Minutes": 20}, OPEN),
        ({"FT_Minutes": 10, "TF_Minutes": -1}, ONE_WAY),
        ({"FT_Minutes": 5, "TF_Minutes": 5}, CLOSED),
        ({"speed": 50, "Oneway": "FT"}, ONE_WAY),
        ({"FT_Minutes": 30, "TF_Minutes": 50, "class": "ferry"}, (30, 50, 30, 50)),
        ({"cost": 1, "reverse_cost": -1, "kmh": 50}, ONE_WAY),
        ({"cost": 1, "reverse_cost": -1, "highway": "cycleway"}, ONE_WAY),
        ({"cost_s": 400, "reverse_cost_s": 400, "maxspeed_forward": 130}, CLOSED),
        ({"type": "Arterial"}, OPEN),
        ({"type": "Interstate"}, CLOSED),
        ({"type": "Sidewalk"}, ON_FOOT),
        ({"type": "avenue", "speed": 50}, OPEN),
        ({"type": "trunk", "speed": 110}, OPEN),
        ({"speed": 100}, OPEN),
        ({"speed": 110}, CLOSED),
        ({"maxspeed": 120}, CLOSED),
        ({"speed": 50, "foot": "no"}, (NO, NO, RIDE, RIDE)),
        ({"drive_direction": "closed", "walk_direction": "both"}, ON_FOOT),
    ],
    ids=str,
)
def test_columns(columns, expected):
    assert walked_and_cycled(lines(ROAD, **columns)) == takes(*expected)


def test_a_time_that_was_rounded_to_nothing_makes_no_motorway():
    roads = geomob.read_roads(lines(ROAD, [(10, 0), (10.01, 0)], minutes=[10, 0]))
    assert roads["walk_direction"].tolist() == ["both", "both"]


def test_a_class_that_is_shut_to_cars_is_still_walked():
    roads = geomob.read_roads(lines(ROAD, highway="primary"), speeds={"primary": 0})
    assert walked_and_cycled(roads) == takes(*OPEN)


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"highway": "primary", "oneway": "yes"}, OPEN),
        ({"highway": "primary", "oneway": "yes", "bicycle": ["yes", "dismount"]}, ONE_WAY),
        ({"highway": "footway", "osmid": 1, "oneway": False}, ON_FOOT),
        ({"highway": "primary", "osmid": 1, "oneway": False, "speed_kph": [30, 60]}, OPEN),
        ({"highway": "path", "osmid": 1, "oneway:bicycle": "yes", "reversed": [0, 1]}, ONE_WAY),
        ({"route": "ferry", "duration": "01:00", "oneway": "yes"}, [75] * 4),
    ],
    ids=str,
)
def test_a_row_for_each_direction_is_one_line(columns, expected):
    assert walked_and_cycled(lines(ROAD, ROAD[::-1], **columns)) == takes(*expected)


AGAINST = rule("denied", heading="backward")


@pytest.mark.parametrize(
    ("kind", "rules", "expected"),
    [
        ("footway", None, ON_FOOT),
        ("motorway", None, CLOSED),
        ("footway", [rule("designated", mode=["bicycle"])], OPEN),
        ("primary", [AGAINST], ONE_WAY),
        ("primary", [AGAINST, rule("allowed", mode=["bicycle"])], ONE_WAY),
        ("primary", [rule("allowed", mode=["bicycle"], heading="backward"), AGAINST], OPEN),
        ("primary", [rule("denied", mode=["motor_vehicle"], heading="backward")], OPEN),
        ("path", [rule("denied", mode=["foot"], heading="forward")], (NO, WALK, RIDE, RIDE)),
        ("trunk", [rule("denied", mode=["foot", "bicycle"])], CLOSED),
        ("trunk", [rule("denied", mode=["bicycle"])], (WALK, WALK, NO, NO)),
        ("primary", [rule("denied", mode=["vehicle"])], ON_FOOT),
        ("primary", [rule("denied"), rule("allowed", mode=["foot"])], ON_FOOT),
        ("service", [rule("allowed", recognized=["as_private"])], CLOSED),
    ],
)
def test_overture(kind, rules, expected):
    columns = {"subtype": "road", "class": kind, "access_restrictions": [rules]}
    assert walked_and_cycled(lines(ROAD, **columns)) == takes(*expected)


def test_overture_ferries_railways_and_building_sites():
    segment = lines(ROAD, subtype="road", **{"class": "unknown"})
    assert walked_and_cycled(segment.assign(subtype="water")) == takes(*[30 + 15] * 4)
    assert walked_and_cycled(segment.assign(subtype="rail")) == BARRED
    assert walked_and_cycled(segment.assign(road_flags=[[{"values": ["is_abandoned"]}]])) == BARRED


@pytest.mark.parametrize(
    ("uses", "kind", "expected"),
    [
        ("WALK, BIKE", None, ONE_WAY),
        ("active", None, ONE_WAY),
        ("walk;auto", "arterial", ON_FOOT),
        ("bike", "freeway", (NO, NO, RIDE, NO)),
        ("auto", "arterial", CLOSED),
        ("ALL", "arterial", ONE_WAY),
        ("ALL", "freeway", CLOSED),
        (None, "arterial", ONE_WAY),
    ],
)
def test_gmns(uses, kind, expected):
    saved('use_group,uses\nactive,"walk, bike"\nall,"auto, active"\n', "use_group.csv")
    link = lines(ROAD, from_node_id=1, to_node_id=2, directed=1, free_speed=60).to_wkt()
    link.assign(allowed_uses=uses, facility_type=kind).to_csv("link.csv", index=False)
    assert walked_and_cycled("link.csv") == takes(*expected)


def mixed():
    return osm(
        {"highway": "residential", "maxspeed:forward": "50", "cycleway:left": "no"},
        {"highway": "residential", "oneway": "yes", "oneway:bicycle": "no"},
        {"route": "ferry", "duration": "02:15", "motorcar": "no"},
        {"highway": "steps"},
        {"highway": "track"},
        in_a_row=True,
    )


@pytest.mark.parametrize("suffix", ["shp", "gpkg", "geojson", "parquet", "csv"])
def test_an_extract_its_frame_and_its_file_are_the_same(suffix):
    roads, file = geomob.read_roads(mixed()), f"saved.{suffix}"
    writers = {"parquet": roads.to_parquet, "csv": roads.to_wkt(rounding_precision=-1).to_csv}
    writers.get(suffix, roads.to_file)(file)
    walk, bike = 4 * WALK + 150, 3 * RIDE + 150 + CARRY
    for own in ("roads.osm", roads, file):
        again = geomob.read_roads(own)
        pd.testing.assert_frame_equal(again[MARKS], roads[MARKS])
        assert again.attrs["road_class"] == "highway"
        assert walked_and_cycled(own) == takes(walk, walk, bike, bike)


def test_edits_hold_through_one_shapefile_after_another():
    geomob.read_roads(lines(ROAD, highway="motorway")).to_file("first.shp")
    edited = geomob.read_roads("first.shp").assign(
        walk_direction="Forward", drive_direction="closed"
    )
    edited.to_file("second.shp")
    assert walked_and_cycled("second.shp") == takes(WALK, NO, NO, NO)
    assert geomob.read_roads("second.shp")["drive_direction"].tolist() == ["closed"]
    boat = geomob.read_roads(lines(ROAD, highway="ferry")).assign(ferry_minutes=7)
    assert walked_and_cycled(boat) == takes(7, 7, 7, 7)


def test_a_path_that_is_drawn_in_is_marked_by_its_class():
    added = lines([(10, 0), (20, 0)], highway="cycleway", drive_direction="closed")
    roads = pd.concat([geomob.read_roads(lines(ROAD, highway="footway")), added])
    assert walked_and_cycled(roads) == takes(2 * WALK, 2 * WALK, PUSH + RIDE, PUSH + RIDE)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ({"bike_direction": "yes"}, "no direction"),
        ({"drive_direction": "up"}, "backward or closed"),
        ({"ferry_minutes": -5}, "no time"),
        ({"is_steps": 12}, "neither yes nor no"),
    ],
)
def test_marks_that_make_no_sense_are_refused(edit, message):
    with pytest.raises(geomob.InputError, match=message):
        geomob.read_roads(geomob.read_roads(lines(ROAD, highway="ferry")).assign(**edit))


def test_roads_that_were_saved_with_marks_for_cars_only():
    columns = {"kmh": [40, 20, 10], "drive_direction": ["forward", "backward", "both"]}
    columns |= {"is_ferry": [False, False, True], "duration": [None, None, "01:00"]}
    roads = lines(ROAD, ROAD, [(10, 0), (20, 0)], highway=["primary", "primary", None], **columns)
    roads.to_file("roads.shp")
    for own in (roads, "roads.shp"):
        assert walked_and_cycled(own) == takes(WALK + 75, WALK + 75, RIDE + 75, RIDE + 75)
        assert geomob.travel_times(ENDS, own)["minutes"][1:3].tolist() == takes(15, 30)


def test_paths_change_nothing_for_cars_or_for_homes():
    streets = lines([(0, 0), (0, 5), (10, 5), (10, 0)], highway="residential")
    paths = lines(ROAD, [(5, -9), (0, 5)], highway=["path", "residential"], motorcar="no")
    zones = districts(A=(-1, -9, 5, 6), B=(5, -9, 11, 6))
    alone, both = (
        geomob.Region(zones, roads=own) for own in (streets, pd.concat([paths, streets]))
    )
    pd.testing.assert_frame_equal(geomob.travel_times(alone), geomob.travel_times(both))
    assert "streets" in alone.settlement.sources
    np.testing.assert_equal(alone.settlement.dots, both.settlement.dots)


def test_paths_alone_are_refused_only_to_cars():
    routes = Routes(Territory(ENDS), lines(ROAD, highway="footway"))
    walk = geomob.travel_times(ENDS, routes.lines, mode="walk", walk_kmh=5)
    assert walk["minutes"][1:3].tolist() == takes(WALK, WALK)
    with pytest.raises(geomob.InputError, match="only for walking and cycling"):
        routes.matrix()
    with pytest.raises(geomob.InputError, match="Nor may walkers"):
        geomob.read_roads(lines(ROAD, highway="proposed"))


def test_a_loose_end_is_named_once(caplog):
    stubs = [[(x, 0.005), (x, 1)] for x in (3, 6)]
    roads = lines(ROAD, *stubs, highway=["primary", "primary", "path"], name=["a", "Lane", "Walk"])
    assert Routes(Territory(ENDS), roads).paths
    assert (caplog.text.count("'Lane' by 5.0 m"), caplog.text.count("'Walk' by 5.0 m")) == (1, 1)
