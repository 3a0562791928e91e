"""Layers of lines, read by the names of their columns. Every road is 10 km long."""

import numpy as np
import pytest
from support import drivable, lines, saved, towns

import geomob

ROAD = [(0, 0), (10, 0)]


def driven(roads, **options):
    found = drivable(roads, **options)
    return list(zip(found["kmh"].round(1), found["drive_direction"], strict=True))


def test_own_speeds_overrule_a_column_and_minutes_give_a_speed(caplog):
    kinds = ["primary", "['track', 'residential']", "local"]
    lines(*[ROAD] * 3, highway=kinds, speed=[70, None, None], minutes=[5, None, 30]).to_file(
        "r.gpkg"
    )
    caplog.set_level("INFO", "geomob")
    roads = geomob.read_roads("r.gpkg", speeds={"primary": 10})
    assert roads["kmh"].tolist() == pytest.approx([10, 25, 20])
    assert "speed from 'speed', class from 'highway'. With no `oneway`" in caplog.text
    assert "For 1 road with no speed or time, the limit or class gives one" in caplog.text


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
    roads = geomob.read_roads(lines(ROAD, highway="track"), speeds={"track": 20})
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


@pytest.mark.parametrize(
    ("codes", "option", "directions"),
    [
        (["", "N", "FT", "TF"], None, ["both", "forward", "backward"]),
        (["B", "F", "T", "N"], None, ["both", "forward", "backward"]),
        (["Y", "N", None], None, ["forward", "both", "both"]),
        (["N", "N"], None, ["both", "both"]),
        ([True, False], None, ["forward", "both"]),
        (["", "T", "F", "N"], "esri", ["both", "backward", "forward"]),
        (["", "T", "F", "N"], "yes-no", ["both", "forward", "both", "both"]),
    ],
)
def test_codes_of_one_way_streets(codes, option, directions):
    roads = lines(*[ROAD] * len(codes), speed=60, Oneway=codes)
    assert [way for _, way in driven(roads, oneway_codes=option)] == directions


@pytest.mark.parametrize(
    "codes", [["", "T", "F"], ["T", "F"], ["", "N"], ["Y", "N", "FT"], ["N", "N", "FT"]]
)
def test_letters_with_two_meanings_are_asked_about(codes):
    with pytest.raises(geomob.InputError, match="`oneway_codes` esri if"):
        geomob.read_roads(lines(*[ROAD] * len(codes), speed=60, Oneway=codes))


def test_esri_times_for_each_direction():
    roads = lines(*[ROAD] * 3, FT_Minutes=[10, 10, -1], TF_Minutes=[10, 20, 5])
    assert driven(roads) == [(60, "both"), (60, "forward"), (30, "backward"), (120, "backward")]


@pytest.mark.parametrize(
    ("columns", "unit", "kmh"),
    [
        ({"speed": 50}, "mph", 80.5),
        ({"speed": 10}, "m/s", 36),
        ({"speed": "50 km/h"}, "mph", 50),
        ({"speed": "50,5"}, None, 50.5),
        ({"Speed (mph)": 50}, None, 80.5),
        ({"speed_limit": 35}, "mph", 45.1),
        ({"speed_limit": 35}, "kph", 28),
        ({"seconds": 600}, None, 60),
    ],
)
def test_units(columns, unit, kmh):
    assert driven(lines(ROAD, **columns), speed_unit=unit) == [(kmh, "both")]


def test_a_unit_that_is_not_stated_is_said_or_asked_for(caplog):
    caplog.set_level("INFO", "geomob")
    geomob.read_roads(lines(ROAD, speed=50))
    assert "'speed' is taken as km/h. If it is not, give its `speed_unit`" in caplog.text
    geomob.read_roads(lines(ROAD, speed=45))
    assert "as road signs in mph do" in caplog.text
    in_feet = lines(ROAD, speed_limit=30).set_crs(2263, allow_override=True)
    for roads in (lines(*[ROAD] * 3, SPEED_LIMIT=[25, 35, 40]), in_feet):
        with pytest.raises(geomob.InputError, match="Give the `speed_unit`"):
            geomob.read_roads(roads)


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"minutes": 600}, {}, "makes cars go at 1 km/h"),
        ({"speed": "quick"}, {}, "'speed' is 'quick'"),
        ({"speed_mph": 50}, {"speed_unit": "km/h"}, "`speed_unit` needs"),
        ({"highway": "primary"}, {"speed_unit": "mph"}, "`speed_unit` needs"),
        ({"speed": 50}, {"speed_unit": "furlongs"}, "must be one of"),
        ({"speed": 50}, {"oneway_codes": "esri"}, "`oneway_codes` needs"),
        ({"speed": 50}, {"layer": "roads"}, "does not apply"),
    ],
)
def test_what_makes_no_sense_is_refused(columns, options, message):
    with pytest.raises(geomob.InputError, match=message):
        geomob.read_roads(lines(ROAD, **columns), **options)


def test_values_that_are_not_understood_are_counted_and_named(caplog):
    columns = {"speed": ["1.2.3", None, "70"], "maxspeed": [999, 999, 0]}
    roads = lines(*[ROAD] * 3, highway=["primary", "primary", "avenue"], **columns)
    assert [kmh for kmh, _ in driven(roads)] == [60, 60, 70]
    for named in ("'highway' is 'avenue' (1)", "'speed' is '1.2.3' (1)", "is '999' (2)"):
        assert named in caplog.text


def test_a_table_with_no_lines_is_refused():
    with pytest.raises(geomob.InputError, match="has no lines"):
        geomob.read_roads(saved("name,speed\nHigh St,50\n"))


def test_uses_in_a_table_that_is_not_gmns_are_named(caplog):
    rows = [f'{n},60,walk;bike;auto,"{lines(ROAD).geometry[0]}"' for n in range(30)]
    file = saved("\n".join(["link_id,speed,allowed_uses,geometry", *rows]))
    assert driven(file) == [(60, "both")] * 30
    assert "Did not read 'allowed_uses'" in caplog.text


def test_no_limit_is_no_blank_in_a_table():
    rows = [f'motorway,{limit},"{lines(ROAD).geometry[0]}"' for limit in ("none", "100", "")]
    file = saved("\n".join(["highway,maxspeed,WKT", *rows]), "roads.csv")
    assert [kmh for kmh, _ in driven(file)] == [112, 80, 90]


@pytest.mark.filterwarnings("ignore:Column names longer", "ignore:Normalized/laundered")
def test_what_was_read_is_the_same_after_a_shapefile_and_is_reported_once(caplog):
    caplog.set_level("INFO", "geomob")
    roads = lines(ROAD, ROAD, highway=["track", "primary"], oneway=["-1", "no"], surface="moss")
    roads = geomob.read_roads(roads, speeds={"track": 20})
    assert not np.isnan(geomob.travel_times(towns(A=ROAD[0], B=ROAD[1]), roads)["minutes"]).any()
    assert (caplog.text.count("Took the roads'"), caplog.text.count("'moss' (2)")) == (1, 1)
    roads.to_file("roads.shp")
    assert driven("roads.shp") == [(20, "backward"), (60, "both")]
    assert driven("roads.shp", speeds={"primary": 0}) == [(20, "backward")]


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"FT_Minutes": [9999, 10], "TF_Minutes": 10}, [(60, "backward"), (60, "both")]),
        ({"seconds": [99_999, 999]}, [(36, "both")]),
        ({"AB_Speed": 60, "BA_Speed": 30, "Dir": [1, -1]}, [(60, "forward"), (30, "backward")]),
        ({"source": 1, "target": 2, "cost": [-1, 1], "kmh": 60}, [(60, "both")]),
        ({"cost_s": [-1, 600], "highway": "primary"}, [(60, "both")]),
        ({"speed": 50, "speed_units": ["MPH", "km/h"]}, [(80.5, "both"), (50, "both")]),
        ({"maxspeed": ["50", "50 kph"], "speed_unit": "mph"}, [(64.4, "both"), (40, "both")]),
    ],
)
def test_columns_that_close_a_road_or_qualify_its_speed(columns, expected):
    assert driven(lines(ROAD, ROAD, **columns)) == expected


@pytest.mark.parametrize("name", ["FT_TravelTime", "TF_DriveTi", "AB_Time", "travel_time"])
def test_times_with_no_unit_do_not_give_way_to_the_class(name):
    roads = lines(ROAD, highway="primary", **{name: 5})
    with pytest.raises(geomob.InputError, match=f"'{name}' need a name that is their unit"):
        geomob.read_roads(roads)
    assert driven(roads, road_class="highway") == [(60, "both")]
