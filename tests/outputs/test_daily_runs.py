import json
from pathlib import Path

import pandas as pd
import pyogrio
import pytest

import geomob
from geomob.errors import InputError
from geomob.io.records import visits as batches
from geomob.models.daily.week import week_of
from geomob.outputs import source
from geomob.outputs.kinds import summary

pytestmark = pytest.mark.rough

RUN = {"agents": 60, "hours": 42, "seed": 1}
PLACES = (
    'id,lon,lat,pop,Posts\n1,11,43,900,0\n2,11.1,43,100,"1 500"\n3,11.1,43,0,500\n4,11,43.1,0,0\n'
)


@pytest.fixture
def towns(tuscany):
    chosen = tuscany[tuscany["name"].isin(["Pisa", "Lucca", "Cascina"])].set_index("name")
    return chosen.assign(posts=[1.0, 2.0, 3.0])


@pytest.fixture
def days(towns):
    return geomob.simulate(towns, "daily", **RUN)


def layer(name, file="map.gpkg"):
    return pyogrio.read_dataframe(file, layer=name)


def assert_same(found, expected):
    pd.testing.assert_frame_equal(found.astype({"zone": object}), expected.astype({"zone": object}))


@pytest.mark.parametrize("name", ["days.csv", "days.parquet", "days.gpkg", "days"])
def test_visits_come_back_as_they_were(towns, days, name, monkeypatch):
    geomob.simulate_to_files(
        towns, "daily", **{"output" if "." in name else "dataset": name}, **RUN
    )
    assert_same(geomob.read_visits(name), days)
    for rows in (10**6, 10):
        monkeypatch.setattr(batches, "ROWS_IN_MEMORY", rows)
        with geomob.read_visit_batches(name, towns) as parts:
            assert_same(pd.concat(parts, ignore_index=True), days)


def test_zones_outside_are_missing_and_a_phones_activity_is_left_alone(towns, days):
    geomob.export("days.csv", days, towns.set_axis([5, 6, 7])[:1])
    zone = geomob.read_visits("days.csv")["zone"]
    assert list(zone.fillna(0)) == list(5 * (days["zone"] == towns.index[0]))
    assert "activity" not in geomob.read_visits(days.assign(activity="walking"))


def test_a_map_is_the_same_from_the_run_as_from_its_visits(towns, days):
    geomob.simulate_to_files(towns, "daily", output="map.gpkg", **RUN)
    geomob.export("exported.gpkg", days, towns)
    for name in ("people", "flows", "visits", "trips", "run"):
        pd.testing.assert_frame_equal(layer(name), layer(name, "exported.gpkg"))
    # Visits show only the workers who went to work.
    zones, exported = layer("zones"), layer("zones", "exported.gpkg")
    assert (zones.pop("local_workers") >= exported.pop("local_workers")).all()
    pd.testing.assert_frame_equal(zones, exported)
    assert list(layer("people")["home_zone"]) == list(days.groupby("user")["zone"].first())
    assert layer("zones")["people_night"].sum() == pytest.approx(towns["relevance"].sum())


@pytest.mark.parametrize("cut", ["activity != 'other'", "time < '2025-01-07T00:00Z'"])
def test_part_of_a_run_is_not_called_the_run(towns, days, cut):
    geomob.export("map.gpkg", days.query(cut), towns)
    assert json.loads(layer("run")["taken_from"][0])["model"] == "daily"


def test_a_dataset_resumes_only_with_the_same_inputs(towns, monkeypatch):
    monkeypatch.setattr(source, "VISITS_PER_PART", 100)
    flows = pd.DataFrame({"origin": "Pisa", "destination": ["Pisa", "Lucca"], "flow": [1, 2]})
    given = RUN | {"attraction": "POSTS", "commuting": flows, "timezone": "UTC", "workers": 1}
    given["scenario"] = geomob.Scenario([geomob.Change(kind="stay_home", zones=["Pisa"])])

    def stop(done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        geomob.simulate_to_files(towns, "daily", dataset="run", progress=stop, **given)
    for name, zones, change in [
        ("attraction_sha256", towns.assign(posts=1.0), {}),
        ("commuting_sha256", towns, {"commuting": flows.assign(flow=1)}),
        ("timezone", towns, {"timezone": "Etc/UTC"}),
        ("scenario", towns, {"scenario": None}),
    ]:
        with pytest.raises(InputError, match=f"another '{name}'"):
            geomob.simulate_to_files(zones, "daily", dataset="run", **given | change)
    geomob.simulate_to_files(towns, "daily", dataset="run", **given)
    assert_same(geomob.read_visits("run"), geomob.simulate(towns, "daily", **given))


def test_a_cluster_gives_the_same_visits_and_map(towns, days):
    distributed = pytest.importorskip("distributed")
    with distributed.Client(processes=False, n_workers=1, dashboard_address=None) as client:
        assert_same(geomob.simulate(towns, "daily", client=client, **RUN), days)
        geomob.simulate_to_files(towns, "daily", output="map.gpkg", client=client, **RUN)
    geomob.simulate_to_files(towns, "daily", output="here.gpkg", **RUN)
    pd.testing.assert_frame_equal(layer("zones"), layer("zones", "here.gpkg"))


def test_a_fitted_week_is_recorded_and_not_copied(towns):
    model = geomob.DailyEPR(week=week_of(None).to_dict())
    days = geomob.simulate(towns, model, **RUN)
    assert days.head().attrs["parameters"]["week"] is days.attrs["parameters"]["week"]
    geomob.export("map.gpkg", days, towns)
    assert json.loads(layer("run")["parameters"][0]) == model.parameters()


@pytest.mark.parametrize("model", ["daily", "d-epr", "epr"])
def test_the_summary_gives_trips_and_kilometres_a_day(towns, model):
    visits = geomob.simulate(towns, model, **RUN)
    km = visits.get("route_km", geomob.jump_lengths(visits)).dropna()
    trips, km = (total / 60 / (42 / 24) for total in ((km > 0).sum(), km.sum()))
    text = str(geomob.simulate_to_files(towns, model, dataset="run", **RUN)[0])
    assert f"{trips:.1f} trips and travels {km:,.1f} km a day." in text
    assert ("--model daily" in text) == (model == "d-epr")
    assert (f"stands for {towns['relevance'].sum() / 60:,.1f}" in text) == (model == "daily")


def test_a_large_runs_summary_says_that_it_is_a_sample(towns, monkeypatch):
    monkeypatch.setattr(summary, "_VISITS_MEASURED", 120)
    (written,) = geomob.simulate_to_files(towns, "epr", output="run.csv", agents=99, steps=9)
    assert written.notes[0].endswith("in a sample of 12.")


def test_the_command_takes_jobs_and_commuting(command):
    Path("places.csv").write_text(PLACES)
    Path("flows.csv").write_text("origin,destination,flow\n1,1,5\n1,4,5\n2,4,1\n")
    assert list(geomob.read_tessellation("places.csv", jobs="posts")["Posts"]) == [0, 2000, 0]
    line = "simulate places.csv --relevance pop --model daily --agents 200 --hours 24 --seed 1"
    for flags, name, zones in [
        ("--jobs POSTS --attraction posts --timezone UTC", "jobs.csv", {2}),
        ("--commuting flows.csv", "census.csv", {1, 4}),
    ]:
        assert command(f"{line} {flags} -o {name}").code == 0
        assert set(geomob.read_visits(name).query("activity == 'work'")["zone"]) == zones
    assert "input" in command(f"{line} --commuting flows.csv -o flows.csv --overwrite").text

    assert command("flows census.csv --zones places.csv --occupancy -o people.csv").code == 0
    assert pd.read_csv("people.csv").groupby("time")["people"].sum().iloc[0] == 1000
    assert "stand for 1,000 people" in command("analyze census.csv -o map.gpkg").text
