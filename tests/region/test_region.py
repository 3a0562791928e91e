"""A region prepares each part once, and stands wherever zones do."""

import hashlib
import inspect
import logging
import pickle
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import geomob
from geomob.models.daily import residents
from geomob.region.input import Input
from geomob.roads import routes

pytestmark = pytest.mark.rough

ROADS = "sample_data/invented_roads.geojson"
RUN = {"agents": 40, "hours": 30, "seed": 1}
CLOSURE = geomob.Scenario([geomob.Change(kind="close_roads", where="class = 'ferry'")])


@pytest.fixture
def calls(monkeypatch):
    counts = Counter()

    def count(module, name):
        function = getattr(module, name)

        def counted(*arguments, **options):
            counts[name] += 1
            return function(*arguments, **options)

        monkeypatch.setattr(module, name, counted)

    count(routes, "read_roads")
    count(routes.Routes, "matrix")
    count(residents, "Addresses")
    return counts


def test_a_region_gives_what_its_keywords_give(tuscany):
    known = {"roads": ROADS, "attraction": "population", "timezone": "Asia/Tokyo"}
    found = geomob.simulate(geomob.Region(tuscany, **known), "daily", **RUN)
    expected = geomob.simulate(tuscany, "daily", **RUN, **known)
    assert_frame_equal(found, expected)
    assert found.attrs == expected.attrs


def test_its_roads_are_read_and_routed_once(tuscany, calls):
    region = geomob.Region(tuscany, roads=ROADS)
    assert not calls
    for seed in range(3):
        visits = geomob.simulate(region, "daily", **RUN | {"seed": seed})
    geomob.simulate_to_files(region, "daily", output="run.gpkg", **RUN)
    geomob.export("again.gpkg", visits, region)
    geomob.model_flows(region, "radiation")
    assert calls == {"read_roads": 1, "matrix": 1, "Addresses": 1}

    geomob.simulate(region, "daily", timezone="UTC", **RUN)
    geomob.what_if(region, "daily", CLOSURE, **RUN)
    geomob.simulate(region, "daily", scenario=CLOSURE, **RUN)
    assert (calls["read_roads"], calls["matrix"]) == (1, 2)


def test_what_one_run_prepares_changes_no_other(tuscany):
    region = geomob.Region(tuscany, jobs="population")
    for model, options in [
        (geomob.DailyEPR(trip_km=2, sea_km=5), {}),
        (geomob.DailyEPR(), {"starts": [3] * 40}),
        (geomob.DailyEPR(), {"attraction": "population"}),
        (geomob.DailyEPR(), {}),
    ]:
        assert_frame_equal(
            geomob.simulate(region, model, **RUN, **options),
            geomob.simulate(tuscany, model, jobs="population", **RUN, **options),
        )


def test_later_edits_of_the_zones_leave_it_as_it_was(tuscany):
    zones = tuscany.copy()
    region = geomob.Region(zones)
    zones.loc[zones.index[1:], "relevance"] = 0
    assert_frame_equal(region.zones, tuscany)


def test_it_survives_pickling(tuscany):
    region = geomob.Region(tuscany, roads=ROADS)
    expected = geomob.simulate(region, "daily", scenario=CLOSURE, **RUN)
    twin = pickle.loads(pickle.dumps(region))
    assert_frame_equal(geomob.simulate(twin, "daily", scenario=CLOSURE, **RUN), expected)


def test_a_model_says_which_of_its_inputs_it_does_not_use(tuscany, calls, caplog):
    caplog.set_level(logging.INFO, "geomob")
    region = geomob.Region(tuscany, roads=ROADS, timezone="Asia/Tokyo")
    found, expected = (geomob.simulate(zones, "d-epr", **RUN) for zones in (region, tuscany))
    assert_frame_equal(found, expected)
    assert found.attrs == expected.attrs and not calls
    assert "d-epr does not use the region's 'timezone', 'roads'" in caplog.text


def test_inputs_that_clash_are_refused(tuscany):
    with pytest.raises(geomob.InputError, match="`roads` or `travel_times`, not both"):
        geomob.Region(tuscany, roads=ROADS, travel_times="times.csv")
    with pytest.raises(TypeError, match="road"):
        geomob.Region(tuscany, road=ROADS)


@pytest.mark.parametrize("name", ["count_flows", "occupancy", "presence", "mixing"])
def test_slices_follow_its_clock(visits, tuscany, name):
    measure, region = getattr(geomob, name), geomob.Region(tuscany, timezone="Asia/Tokyo")
    expected = measure(visits, tuscany, every="1D", timezone="Asia/Tokyo")
    assert_frame_equal(measure(visits, region, every="1D"), expected)


def test_no_output_replaces_its_files(tuscany, visits):
    geomob.read_roads(ROADS).to_file("roads.gpkg")
    region = geomob.Region(tuscany, roads="roads.gpkg")
    with pytest.raises(geomob.OutputExistsError, match="is an input"):
        geomob.export("roads.gpkg", visits, region, overwrite=True)
    with pytest.raises(geomob.OutputExistsError, match="is an input"):
        geomob.simulate_to_files(region, "d-epr", output="roads.gpkg", overwrite=True)


TAKING_ZONES = [
    name
    for name in geomob.__all__
    if inspect.isfunction(function := getattr(geomob, name))
    and "tessellation" in inspect.signature(function).parameters
]


@pytest.mark.parametrize("name", TAKING_ZONES)
def test_whatever_takes_zones_takes_a_region(visits, tuscany, name):
    function, some = getattr(geomob, name), visits[visits["user"] < 30]
    is_run = name.startswith(("simulate", "what_if"))
    arguments = dict.fromkeys(["visits", "records", "observed"], some) | {
        "model": "daily" if is_run else geomob.Radiation(),
        "simulated": some,
        "result": some,
        "scenario": geomob.Scenario(),
        "source": tuscany,
        "flows": geomob.count_flows(some, tuscany),
        "path": "sample_data/simulated_calls.csv.gz" if name.startswith("read") else "map.gpkg",
    }
    needed = inspect.signature(function).parameters.items()
    options = {
        own: arguments[own] for own, p in needed if own in arguments and p.default is p.empty
    }
    options |= (
        RUN if is_run else {"overwrite": True} if name.startswith(("write", "export")) else {}
    )
    options |= {
        "simulate_to_files": {"od": "od.csv", "overwrite": True},
        "travel_times": {"roads": ROADS},
        "invasion_threshold": {"samples": 2},
        "fit": {"model": "d-epr"},
        "add_relevance": {"column": "population"},
    }.get(name, {})

    def result(zones):
        found = function(tessellation=zones, **options)
        if name.startswith("read"):
            with found as batches:
                return pd.concat(batches).to_csv()
        found = pd.concat(found) if name == "simulate_batches" else found
        return found.to_csv() if isinstance(found, pd.DataFrame | pd.Series) else str(found)

    assert result(geomob.Region(tuscany)) == result(tuscany)


def test_it_can_be_cut_into_cells(tuscany):
    cells = geomob.tessellate(geomob.Region(tuscany), size_km=40)
    assert_frame_equal(cells, geomob.tessellate(tuscany, size_km=40))


def test_edits_of_a_frame_reach_a_keyword_but_not_the_region(tuscany):
    roads = geomob.read_roads(ROADS)
    region, before = geomob.Region(tuscany, roads=roads), geomob.travel_times(tuscany, roads)
    roads["kmh"] /= 2
    region.zones["relevance"] = 0
    assert_frame_equal(geomob.travel_times(region), before)
    assert_frame_equal(geomob.travel_times(region, roads), geomob.travel_times(tuscany, roads))
    assert_frame_equal(region.zones, tuscany)


def test_a_keyword_replaces_the_input_that_it_clashes_with(tuscany):
    pd.DataFrame({"origin": [0, 1], "destination": [0, 0], "flow": 9}).to_csv("c.csv", index=False)
    zones = tuscany.rename_axis("zone")
    region = geomob.Region(geomob.Region(zones, jobs="population"), commuting="c.csv")
    expected = geomob.simulate(zones, "daily", commuting=geomob.read_flows("c.csv"), **RUN)
    assert_frame_equal(geomob.simulate(region, "daily", **RUN), expected)


@pytest.mark.parametrize("name", ["roads", "jobs", "timezone"])
def test_a_slip_is_refused_at_once(tuscany, name):
    with pytest.raises(geomob.GeomobError, match="Nope"):
        geomob.Region(tuscany, **{name: "Nope"})


def test_any_input_of_a_file_is_recorded_by_its_hash(tuscany):
    Path("a.txt").write_text("abc")
    record = Input("commuting", "a.txt", geomob.Region(tuscany).territory).record
    assert record == {"commuting": "a.txt", "commuting_sha256": hashlib.sha256(b"abc").hexdigest()}
