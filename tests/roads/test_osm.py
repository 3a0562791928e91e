import bz2
import gzip
from pathlib import Path

import geopandas as gpd
import numpy as np
import pyogrio
import pytest
from roads_support import osm, xml
from support import drivable, lines, saved, towns

import geomob
from geomob.roads.routes import Routes
from geomob.territory.territory import Territory

ROAD = [(0, 0), (10, 0)]
PRIMARY, FERRY = {"highway": "primary"}, {"route": "ferry"}


def minutes(file, km=10):
    """Return the minutes out and back."""
    return geomob.travel_times(towns(A=(0, 0), B=(km, 0)), file)["minutes"][1:3].tolist()


def crossing(*ways, routes=()):
    """Return the minutes over some ways that lie between two roads."""
    file = osm(PRIMARY, *ways, PRIMARY, in_a_row=True, routes=routes)
    return minutes(file, 10 * len(ways) + 20)[0] - 20


def second_way(tags):
    roads = drivable(osm({"highway": "primary"}, tags))
    return None if len(roads) == 1 else roads.iloc[1]


@pytest.mark.parametrize(
    ("tags", "kmh"),
    [
        ({"highway": "residential"}, 25),
        ({"highway": "residential", "maxspeed": "50"}, 40),
        ({"highway": "trunk", "maxspeed": "50 mph"}, 64.37),
        ({"highway": "trunk", "maxspeed": "IT:rural"}, 72),
        ({"highway": "unclassified", "maxspeed": "DE:rural"}, 80),
        ({"highway": "primary", "maxspeed": "GB:nsl_single"}, 77.25),
        ({"highway": "primary", "maxspeed": "DE:zone:30"}, 24),
        ({"highway": "primary", "maxspeed:type": "RU:urban"}, 48),
        ({"highway": "primary", "maxspeed": "50;30"}, 24),
        ({"highway": "primary", "maxspeed": "walk"}, 5.6),
        ({"highway": "motorway", "maxspeed": "none"}, 112),
        ({"highway": "primary", "smoothness": "very_bad"}, 20),
        ({"highway": "primary", "access": "private; yes"}, 60),
        ({"highway": "primary", "construction": "minor"}, 60),
        ({"highway": "track", "motor_vehicle": "yes"}, 10),
        ({"route": "ferry", "duration": "20 min"}, 30),
        ({"route": "ferry", "duration": "20-30"}, 30),
        ({"route": "ferry", "duration": "P1DT1H"}, 0.4),
        ({"route": "ferry", "duration": "25:00"}, 0.4),
        ({"route": "ferry", "duration": "7.5"}, 80),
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
        {"route": "ferry", "bicycle": "yes"},
        {"route": "ferry", "ferry": "footway"},
        {"highway": "primary", "motor_vehicle": "agricultural;forestry"},
        {"highway": "service", "access": "customers"},
        {"highway": "service", "service": "emergency_access"},
        {"highway": "primary", "access": "taxi"},
        {"highway": "primary", "smoothness": "impassable"},
        {"highway": "primary", "area": "yes"},
        {"highway": "primary", "oneway": "reversible"},
        {"highway": "primary", "hov": "designated"},
        {"highway": "primary", "construction": "yes"},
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
        ({"oneway": "no", "oneway:motor_vehicle": "yes"}, "forward"),
        ({"motor_vehicle:forward": "no"}, "backward"),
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
    roads = drivable("roads.shp")
    assert roads["kmh"].tolist() == [60, 40, 40]
    assert roads["drive_direction"].tolist() == ["forward", "backward", "both"]


def test_an_export_with_other_tags_is_read_as_the_extract_is():
    ways = [{"highway": "primary", "maxspeed": "50", "oneway": "-1"}, {"waterway": "river"}]
    ways += [{"route": "ferry", "duration": "1h15"}, {"highway": "service", "access": "private"}]
    ways += [{"highway": "primary", "oneway": "yes", "maxspeed:forward": "30"}]
    gpd.read_file(osm(*ways), layer="lines").to_file("lines.gpkg")
    for file in ("roads.osm", "lines.gpkg"):
        roads = geomob.read_roads(file)
        assert roads["kmh"].tolist() == pytest.approx([40, 8, 24], 1e-4)
        assert roads["drive_direction"].tolist() == ["backward", "both", "forward"]


def test_a_damaged_extract_is_refused():
    Path("roads.osm.pbf").write_bytes(b"not a map")
    with pytest.raises(geomob.InputError, match="cannot be read as OpenStreetMap"):
        geomob.read_roads("roads.osm.pbf")


def test_roads_from_openstreetmap_carry_its_credit():
    credit = "© OpenStreetMap contributors, ODbL (openstreetmap.org/copyright)"
    assert geomob.read_roads(osm({"highway": "primary"})).attrs["credit"] == credit
    zones = Territory(towns(A=ROAD[0], B=ROAD[1]))
    assert Routes(zones, lines(ROAD, osmid=1, highway="primary")).credit == credit
    assert Routes(zones, lines(ROAD, highway="primary")).credit is None


def test_limits_by_zone_and_by_direction():
    assert minutes(osm(PRIMARY | {"maxspeed": "RO:urban"})) == pytest.approx([15, 15], 1e-4)
    limits = {"maxspeed:forward": "30", "maxspeed:backward": "100"}
    assert minutes(osm(PRIMARY | limits)) == pytest.approx([25, 7.5], 1e-4)


@pytest.mark.parametrize(
    ("ways", "expected"),
    [
        ([FERRY | {"duration": "02:30;03:30"}], 150),
        ([FERRY | {"ferry": "primary", "foot": "yes"}], 45),
        ([FERRY | {"foot": "no"}], 45),
        ([FERRY, FERRY], 90),
        ([{"route": "shuttle_train", "duration": "00:15"}], 15),
        ([*[{"highway": "service", "access": "customers"}] * 2, FERRY], 40 + 40 + 45),
        ([FERRY | {"ferry": "footway", "bicycle": "yes"}], np.nan),
    ],
)
def test_crossings(ways, expected):
    assert crossing(*ways) == pytest.approx(expected, 1e-4, nan_ok=True)


def test_a_ferry_takes_the_tags_of_its_route():
    slow, barred = {"duration": "02:30"}, {"motor_vehicle": "no", "duration": "00:20"}
    assert crossing(FERRY, routes=[([2], slow)]) == pytest.approx(150, 1e-4)
    assert crossing(FERRY, FERRY, routes=[([2, 3], slow)]) == pytest.approx(150, 1e-4)
    assert crossing(FERRY, routes=[([2], barred), ([2], slow)]) == pytest.approx(150, 1e-4)
    assert np.isnan(crossing(FERRY, routes=[([2], barred)]))
    assert np.isnan(crossing(FERRY | slow, routes=[([2], barred)]))
    assert crossing(FERRY | {"access": "yes"}, routes=[([2], barred | slow)]) == pytest.approx(
        150, 1e-4
    )


def test_a_boat_to_a_beach_carries_no_cars_unless_it_says_so():
    for tags, kept in (({}, 1), ({"motorcar": "yes"}, 2)):
        file = osm(PRIMARY, FERRY | tags, {"highway": "footway"}, in_a_row=True)
        assert len(drivable(file)) == kept


def test_what_is_left_out_or_not_understood_is_counted_and_named(caplog):
    caplog.set_level("INFO", "geomob")
    odd = PRIMARY | {"maxspeed": "signals", "access": "maybe", "oneway": "yes;no"}
    ways = [odd, odd, FERRY | {"duration": "1,5"}, FERRY | {"duration": "2"}]
    ways += [{"highway": "steps"}, {"highway": "primry"}, PRIMARY | {"access": "no"}]
    roads = drivable(osm(*ways))
    assert roads["kmh"].tolist() == pytest.approx([60, 60, 10 / 0.75, 10 / 0.75], 1e-4)
    for named in ("'signals' (2)", "'maybe' (2)", "'yes;no' (2)", "'1,5' (1)", "'2' (1)"):
        assert named in caplog.text
    assert "The class of 1 road is not known: 'primry'" in caplog.text
    assert "Left out 3 lines that cars may not use: access=no (1), steps (1)" in caplog.text


@pytest.mark.parametrize("mark", ['action="delete"', 'visible="false"'])
def test_an_editors_file_with_a_new_road_and_a_deleted_one(mark):
    text = Path(osm(PRIMARY, PRIMARY, PRIMARY, in_a_row=True)).read_text()
    text = text.replace('<way id="3"', f'<way id="3" {mark}').replace('"2"', '"-2"')
    assert geomob.read_roads(saved(text, "edited.osm"))["osm_id"].tolist() == [1, -2]
    assert minutes("edited.osm", 20) == pytest.approx([20, 20], 1e-4)


def test_more_ways_before_their_nodes_than_gdal_holds_at_once():
    way = '<nd ref="1"/><nd ref="2"/>'
    ways = [
        xml("way", 1, way, PRIMARY),
        *(xml("way", n, way, {"a": "b"}) for n in range(2, 80_000)),
    ]
    nodes = '<node id="1" lon="0" lat="0"/><node id="2" lon="1" lat="0"></node>'
    file = saved(f'<?xml version="1.0"?><osm version="0.6">{"".join(ways)}{nodes}</osm>', "o.osm")
    assert geomob.read_roads(file)["osm_id"].tolist() == [1]


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("bz2", bz2)])
def test_a_packed_extract(suffix, module):
    Path(f"roads.osm.{suffix}").write_bytes(module.compress(Path(osm(PRIMARY)).read_bytes()))
    assert geomob.read_roads(f"roads.osm.{suffix}")["kmh"].tolist() == [60]


def test_gdal_spills_outside_the_working_folder(monkeypatch):
    folders, read = [], pyogrio.read_dataframe

    def watched(*arguments, **options):
        folders.append(Path(pyogrio.get_gdal_config_option("CPL_TMPDIR")))
        return read(*arguments, **options)

    monkeypatch.setattr(pyogrio, "read_dataframe", watched)
    geomob.read_roads(osm(PRIMARY))
    assert Path.cwd() not in folders[0].parents
    assert not folders[0].exists()
    assert pyogrio.get_gdal_config_option("CPL_TMPDIR") is None
