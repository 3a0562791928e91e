import json
from pathlib import Path
from xml.etree.ElementTree import parse

import pandas as pd
import pyarrow.parquet as pq
import pyogrio
import pytest

import geomob
from geomob.notices import NOT_FOR_SHARING, WARNING_KEY
from geomob.settlement.towns import GEONAMES

pytestmark = pytest.mark.rough

DESCRIBE = Path(__file__).parent / "maps" / "describe_in_qgis.py"
VALIDATE = ["-m", "osgeo_utils.samples.validate_gpkg", "-k", "--extra", "--warning-as-error"]
CREDIT = "© Somebody & friends"

WRITERS = {
    "a.gpkg": lambda file, visits, zones: geomob.export(file, visits, zones),
    "b.gpkg": lambda file, visits, _: geomob.analyze_to_files(visits, output=file).written[0],
    "c.gpkg": lambda file, visits, _: geomob.write_tessellation(
        file, geomob.visited_places(visits, min_people=1)
    ),
    "d.parquet": lambda file, visits, _: geomob.export(file, visits),
    "e.parquet": lambda file, visits, _: geomob.write_table(file, geomob.profile(visits)),
    "g.parquet": lambda file, visits, _: geomob.write_table(file, geomob.location_totals(visits)),
    "h.parquet": lambda file, visits, _: geomob.write_table(file, geomob.occupancy(visits)),
    "f.parquet": lambda file, visits, _: geomob.analyze_to_files(visits, output=file).written[0],
}


@pytest.fixture
def records(visits):
    """The same visits, with nothing to say that they were simulated."""
    records = visits.copy()
    records.attrs = {}
    return records


def warning_in(file):
    if file.endswith(".parquet"):
        return pq.read_schema(file).metadata.get(WARNING_KEY.encode(), b"").decode()
    return pyogrio.read_info(file, layer=0)["dataset_metadata"].get(WARNING_KEY, "")


@pytest.mark.parametrize("file", WRITERS)
def test_only_a_file_of_real_people_says_not_to_share_it(file, visits, records, tuscany):
    assert WRITERS[file](file, records, tuscany).notes.count(NOT_FOR_SHARING) == 1
    assert warning_in(file) == NOT_FOR_SHARING
    assert NOT_FOR_SHARING not in WRITERS[file](f"made_{file}", visits, tuscany).notes
    assert not warning_in(f"made_{file}")


def test_one_real_batch_among_simulated_ones_marks_the_map(visits, records):
    batches = [visits[visits["user"] < 50], records[records["user"] >= 50]]
    assert NOT_FOR_SHARING in geomob.export("both.gpkg", batches).notes


def test_a_run_among_real_places_is_marked(records):
    for least, notice in {1: NOT_FOR_SHARING, 5: ""}.items():
        places, file = geomob.visited_places(records, min_people=least), f"{least}.gpkg"
        geomob.simulate_to_files(places, "d-epr", output=file, agents=5, steps=5, seed=1)
        assert warning_in(file) == notice


def test_flows_and_residuals_of_real_people_are_marked(visits, records, tuscany):
    for name, (people, notice) in {"a": (records, NOT_FOR_SHARING), "b": (visits, "")}.items():
        geomob.write_flows(f"{name}_flows.gpkg", geomob.count_flows(people, tuscany), tuscany)
        geomob.write_comparison(f"{name}.gpkg", geomob.compare(people, "d-epr", tuscany, runs=1))
        assert warning_in(f"{name}_flows.gpkg") == warning_in(f"{name}.gpkg") == notice
    modelled = geomob.generate_flows(tuscany, geomob.Radiation())
    assert NOT_FOR_SHARING not in geomob.write_flows("modelled.gpkg", modelled, tuscany).notes


@pytest.mark.parametrize("file", ["in.parquet", "in.gpkg"])
def test_the_commands_know_a_file_of_simulated_people(command, file, visits, records, tuscany):
    for people, times in ((records, 1), (visits, 0), (visits[visits["user"] < 30], 0)):
        geomob.export(file, people, tuscany, overwrite=True)
        for line in (f"analyze {file} -o p.csv", f"flows {file} -o f.gpkg"):
            done = command(f"{line} --overwrite")
            assert (done.code, done.text.count(NOT_FOR_SHARING)) == (0, times)


@pytest.fixture
def roads():
    roads = geomob.read_roads("sample_data/invented_roads.geojson")
    roads.attrs["credit"] = CREDIT
    return roads


def test_a_map_made_with_roads_has_their_credit(visits, tuscany, roads):
    flows = geomob.count_flows(visits, tuscany)
    for written in (
        geomob.export("a.gpkg", visits, tuscany, roads=roads),
        geomob.write_flows("b.gpkg", flows, tuscany, roads=roads),
    ):
        assert f"Credit: {CREDIT}." in written.notes
        info = pyogrio.read_info(written.path, layer="roads")
        assert info["dataset_metadata"]["geomob_credit"] == CREDIT
        assert CREDIT in info["layer_metadata"]["DESCRIPTION"]
    assert pyogrio.read_dataframe("a.gpkg", layer="run")["credit"].tolist() == [CREDIT]


def test_the_credit_passes_to_all_that_is_made_from_the_roads(tuscany, roads):
    tuscany = tuscany.set_index("name")
    geomob.write_table("times.parquet", geomob.travel_times(tuscany, roads))
    run = {"agents": 20, "hours": 48, "seed": 1, "travel_times": "times.parquet"}
    changed = geomob.what_if(tuscany, "daily", "sample_data/factory.toml", **run | {"hours": None})
    modelled = geomob.generate_flows(tuscany, geomob.Gravity(), travel_times="times.parquet")
    for written in (
        *geomob.simulate_to_files(tuscany, "daily", output="plans.xml", od="od.csv", **run),
        *geomob.simulate_to_files(tuscany, "daily", output="a.gpkg", dataset="run", **run),
        geomob.export("again.xml", geomob.read_visits("run"), tuscany),
        geomob.write_flows(
            "b.gpkg", geomob.count_flows(geomob.read_visits("run"), tuscany), tuscany
        ),
        geomob.write_table("present.csv", geomob.occupancy(geomob.read_visits("run"), tuscany)),
        geomob.write_table("changed.parquet", changed.zones),
        geomob.write_table("modelled.parquet", modelled),
    ):
        assert written.notes.count(f"Credit: {CREDIT}.") == 1, written
    credits = parse("plans.xml").findtext("attributes/*[@name='geomob_credit']")
    assert credits == f"{GEONAMES}; {CREDIT}"


@pytest.mark.parametrize(("longest", "is_route"), [(999, False), (999.99, False), (1440, True)])
def test_a_time_far_above_all_others_is_pointed_out(tuscany, caplog, longest, is_route):
    zones = tuscany.iloc[:3]
    a, b, c = zones.index
    times = pd.DataFrame({"origin": [a, b, a], "destination": [b, c, c]})
    times["minutes"] = [30, 40, longest]
    flows = geomob.generate_flows(zones, geomob.Gravity(), travel_times=times)
    assert ((flows["origin"] == a) & (flows["destination"] == c)).any() == is_route
    assert f"1 travel time of {int(longest):,} minutes" in caplog.text


def test_qgis_shows_the_warning_and_the_credit(qgis_python, records, tuscany, roads):
    geomob.export("out.gpkg", records, tuscany, roads=roads, tracks=2)
    qgis_python(*VALIDATE, "out.gpkg")
    layers = json.loads(qgis_python(DESCRIBE, "out.gpkg"))
    assert len(layers) == 6
    for layer in layers.values():
        assert (layer["rights"], layer["constraints"]) == ([CREDIT], [NOT_FOR_SHARING])
