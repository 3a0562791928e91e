"""The words, the map, the report and the command."""

import json
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq
import pyogrio
import pytest
from support import at_sea, lines, saved, towns

import geomob
from geomob.files import VERSION_KEY

pytestmark = pytest.mark.rough

DESCRIBE = Path(__file__).parents[1] / "maps" / "describe_in_qgis.py"
# A walker at 6 km/h needs 10 minutes from A to B, 25 on to C, and 45 on to D.
ROW = towns([100, 200, 300, 400], A=(0, 0), B=(1, 0), C=(3.5, 0), D=(8, 0))
ROW = ROW.assign(jobs=[100, 200, 300, 0], cars=[0, 0, 100, 200])
STREET = lines([(0, 0), (8, 0)], highway=["residential"])
STREET.attrs["credit"] = "© Somebody"
ON_FOOT = {"mode": "walk", "walk_kmh": 6, "roads": STREET}
MARKUP = "</script><img src=x onerror=alert(1)>"


def factory(name=None):
    lon, lat = at_sea((7, 0))[0]
    return geomob.Scenario([geomob.Change(kind="attract", jobs=50, lon=lon, lat=lat)], name)


def test_headlines_weigh_zones_by_their_people():
    # A to D reach 300, 600, 500 and 0. Of their people, 100, 200, 185 and 170 have no car.
    access = geomob.accessibility(ROW, "jobs", cars="cars", **ON_FOOT)
    assert geomob.headlines(access) == [
        "The typical resident reaches 300 of the 600 jobs (50%) within 30 minutes on foot.",
        "The worst served tenth reach 0, and the best served tenth 600 or more.",
        "400 people (40%) can reach none at all.",
        "About 655 people (66%) have no car to drive, counting children. They typically reach 500. "
        "Of them, 170 people (26%) can reach none at all.",
    ]


def test_headlines_say_who_gains_with_and_without_a_car():
    access = geomob.accessibility(ROW, "jobs", cars="cars", scenario=factory(), **ON_FOOT)
    words = " ".join(geomob.headlines(access))
    assert words.startswith(
        "With the scenario, 400 people (40%) can reach more jobs within 30 minutes on foot, and "
        "nobody can reach fewer. The typical gain is 50,"
    )
    assert "Every resident can reach some. Today 400 people (40%) cannot." in words
    assert "170 people (26%) can reach more, and nobody fewer" in words
    assert "assumed" not in words


def test_by_car_those_without_one_need_a_lift():
    last = geomob.headlines(geomob.accessibility(ROW, "jobs", roads=STREET))[-1]
    assert "only if given a lift. Car ownership is assumed" in last


def test_a_table_has_the_columns_the_run_and_the_credit():
    access = geomob.accessibility(ROW, "jobs", **ON_FOOT)
    assert "Credit: © Somebody." in str(geomob.write_access("a.parquet", access))
    stored = pq.read_schema("a.parquet").metadata
    run = json.loads(stored[b"geomob_run"])
    assert (run["to"], run["mode"], run["walk_kmh"], run["within_minutes"]) == (
        "jobs",
        "walk",
        6,
        30,
    )
    assert "max_rides" not in run
    assert VERSION_KEY.encode() in stored
    geomob.write_access("a.csv", access)
    assert pd.read_csv("a.csv", index_col="zone")["reachable"].to_dict() == dict(
        zip("ABCD", [300, 600, 500, 0], strict=True)
    )


def test_no_input_is_replaced_and_no_other_frame_is_taken():
    ROW.to_file("clinics.gpkg")
    access = geomob.accessibility(ROW, "clinics.gpkg", **ON_FOOT)
    with pytest.raises(geomob.OutputExistsError, match="is an input"):
        geomob.write_access("clinics.gpkg", access, overwrite=True)
    for other in (ROW, access.drop(columns="nearest_minutes"), access.drop(columns="geometry")):
        with pytest.raises(geomob.InputError, match="the frame that accessibility returned"):
            geomob.write_access("a.gpkg", other)


def test_qgis_draws_the_map(qgis_python):
    access = geomob.accessibility(
        ROW.to_crs(3857), ROW[:3], amount="jobs", scenario=factory(), **ON_FOOT
    )
    geomob.write_access("a.gpkg", access)
    zones = pyogrio.read_dataframe("a.gpkg", layer="zones")
    assert zones["reachable_difference"].tolist() == [0, 0, 0, 50]
    layers = json.loads(qgis_python(DESCRIBE, "a.gpkg"))
    assert list(layers)[-2:] == ["destinations", "zones"]
    for layer in layers.values():
        assert (layer["crs"], layer["rights"]) == ("EPSG:3857", ["© Somebody"])
        assert layer["painted"] > 0
        assert layer["missing_fields"] == []


def test_the_report_opens_with_the_answer_and_keeps_text_as_text():
    zones = ROW.assign(name=["Ash", "Birch", "Cedar", MARKUP], relevance=[100, 200, 300, 3])
    access = geomob.accessibility(zones, "jobs", scenario=factory(MARKUP), **ON_FOOT)
    page = geomob.write_report("a.html", access).path.read_text(encoding="utf-8")
    assert '<p class="answer">With the scenario, under five people can reach more' in page
    assert MARKUP not in page
    assert "<td>under 5</td>" in page
    assert '<th>Cars</th><td class="assumed">' in page
    assert '<th>Destinations</th><td class="given">' in page


@pytest.fixture
def files():
    ROW.to_file("zones.gpkg")
    STREET.to_file("roads.gpkg")
    return "access zones.gpkg --roads roads.gpkg"


def test_the_command_gives_each_mode_its_own_options_and_files(command, files):
    done = command(f"{files} --to JOBS --mode walk --mode car --walk-kmh 6 -o a.csv")
    assert done.code == 0, done.text
    assert pd.read_csv("a_walk.csv")["reachable"].tolist() == [300, 600, 500, 0]
    assert pd.read_csv("a_car.csv")["reachable"].tolist() == [600] * 4
    assert "300 of the 600 jobs (50%) within 30 minutes on foot" in done.text


def test_the_command_picks_among_points(command, files):
    rows = [
        f"{lon},{lat},{kind}" for (lon, lat), kind in zip(at_sea((1, 0), (7, 0)), "ab", strict=True)
    ]
    saved("\n".join(["east,north,kind", *rows]), "sites.csv")
    reading = "--to-lon east --to-lat north --to-where \"kind = 'b'\""
    done = command(f"{files} --to sites.csv {reading} --mode walk -o a.csv --report a.html")
    assert done.code == 0, done.text
    assert pd.read_csv("a.csv")["reachable"].tolist() == [0, 0, 0, 1]
    assert "Access to places in sites.csv" in Path("a.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--to jobs --mode car --mode passenger --walk-kmh 5", "--walk-kmh applies only"),
        ("--to jobs --mode boat", "--mode must be one of"),
        ("--to jobs --to-layer a", "--to-layer applies only if --to is a file"),
        ("--to jobs --transit sample_data/invented_gtfs", "no stop in or near the zones"),
        ("--to roads.gpkg -o roads.gpkg --overwrite", "is an input"),
    ],
)
def test_the_command_refuses_before_it_reads_the_roads(command, files, flags, message):
    done = command(f"{files} {flags}")
    assert (done.code, "Took the roads" in done.text) == (1, False)
    assert message in done.text


def test_a_mode_that_a_scenario_cannot_alter_does_not_stop_the_others(command):
    Path("s.toml").write_text(
        '[[change]]\nkind = "change_roads"\nzones = "Prato"\nkmh = 5\ndaily = "22:00-05:00"\n'
    )
    done = command(
        "access sample_data/tuscany.shp --relevance population --to population --scenario s.toml "
        "--roads sample_data/invented_roads.geojson --mode walk --mode car -o a.csv"
    )
    assert [file.name for file in Path().glob("a*.csv")] == ["a_car.csv"]
    assert "cannot alter access by walk" in done.text and "in the hours 22:00-05:00" in done.text
