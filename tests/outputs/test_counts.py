from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pyogrio
import pytest
from distributed import Client, LocalCluster
from pandas.testing import assert_frame_equal
from support import squares

import geomob
from geomob import resources
from geomob.measures import sums
from geomob.outputs import capacity, source
from geomob.outputs.kinds import counts
from geomob.simulation import simulation

pytestmark = pytest.mark.rough

FILES = {name: f"{name}.parquet" for name in ("presence", "od", "mixing")}
TUSCANY = "simulate sample_data/tuscany.shp --relevance population --id name --agents 50 --seed 1"


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    monkeypatch.setattr(source, "VISITS_PER_PART", 400)
    monkeypatch.setattr(simulation, "VISITS_PER_BATCH", 150)
    monkeypatch.setattr(sums, "KEYS_IN_MEMORY", 512)
    monkeypatch.setattr(counts, "_ROWS_AT_ONCE", 100)


def assert_holds(file, expected):
    found = pd.read_parquet(file)
    if "time" in expected:
        expected = expected.assign(time=expected["time"].dt.tz_convert("UTC"))
    assert_frame_equal(found, expected, check_dtype=False, rtol=1e-9)
    assert found.dtypes.iloc[-1] == expected.dtypes.iloc[-1]


@pytest.mark.parametrize(
    ("model", "length", "timezone"),
    [
        ("daily", {"hours": 70.5, "start_time": "2025-03-29T06:20"}, "Europe/Rome"),
        ("d-epr", {"hours": 30}, None),
        ("d-epr", {"steps": 15}, None),
        ("epr", {"hours": 30}, None),
        ("s-epr", {"hours": 30}, None),
        ("mixed", {"hours": 30}, None),
        ("collective", {"hours": 30}, None),
    ],
)
def test_files_hold_what_the_functions_make_of_the_visits(model, length, timezone):
    zones, run = squares(), {"agents": 80, "seed": 1} | length
    geomob.simulate_to_files(zones, model, every="3h", within_zones=True, **FILES, **run)
    visits, slices = geomob.simulate(zones, model, **run), {"every": "3h", "timezone": timezone}
    assert_holds("presence.parquet", geomob.presence(visits, zones, **slices))
    assert_holds("mixing.parquet", geomob.mixing(visits, zones, **slices))
    assert_holds("od.parquet", geomob.count_flows(visits, zones, within_zones=True, **slices))
    everybody = pd.read_parquet("mixing.parquet").groupby("time")["people"].sum()
    assert everybody.to_numpy() == pytest.approx(10_000 if model == "daily" else 80)


def test_an_agent_on_a_last_trip_is_counted_to_the_end_of_the_run():
    visits = geomob.simulate(squares(), "daily", agents=1, hours=48, seed=1)
    leaves, arrives = visits["time"][0] + visits["duration"][0], visits["time"][1]
    hours = (leaves + (arrives - leaves) * 0.99 - visits["time"][0]) / pd.Timedelta(hours=1)
    geomob.simulate_to_files(
        squares(), "daily", presence="p.csv", every="1min", agents=1, hours=hours, seed=1
    )
    table = pd.read_csv("p.csv")
    assert len(table) == int(hours * 60) + 1
    assert set(table["zone"]) == {visits["zone"][0]}
    assert table["people"].to_numpy() == pytest.approx(10_000)


@pytest.mark.parametrize("by_mode", [False, True])
def test_workers_a_cluster_and_other_outputs_change_nothing(by_mode):
    def tables(**options):
        options["by_mode"] = by_mode
        run = {"agents": 200, "hours": 48, "seed": 1, "every": "1h", "overwrite": True}
        geomob.simulate_to_files(squares(), "daily", **FILES, **run, **options)
        return [pd.read_parquet(file) for file in FILES.values()]

    expected = tables(workers=1)
    # Workers in this process share its small batches, and so its rounding.
    options = {"dashboard_address": None, "silence_logs": 50, "protocol": "tcp://"}
    with (
        LocalCluster(host="127.0.0.1", processes=False, **options) as cluster,
        Client(cluster) as client,
    ):
        found = tables(client=client, output="cluster.gpkg")
    found += tables(workers=3, output="map.gpkg", dataset="run") + tables(output="visits.csv")
    for table, same in zip(found, expected * 3, strict=True):
        assert_frame_equal(table, same, check_exact=True)
    assert len(geomob.read_visits("run")) == len(pd.read_csv("visits.csv"))
    for layer in ("zones", "flows"):
        maps = (pyogrio.read_dataframe(file, layer=layer) for file in ("cluster.gpkg", "map.gpkg"))
        assert_frame_equal(*maps)


def test_a_stopped_run_leaves_no_table_and_resumes_with_everybody():
    def stop(done, total):
        if done > 100:
            raise KeyboardInterrupt

    run = {"agents": 200, "hours": 48, "dataset": "run", "presence": "p.csv", "workers": 1}
    with pytest.raises(KeyboardInterrupt):
        geomob.simulate_to_files(squares(), "daily", progress=stop, **run)
    assert not Path("p.csv").exists()
    geomob.simulate_to_files(squares(), "daily", **run)
    assert pd.read_csv("p.csv")["people"].sum() == pytest.approx(48 * 10_000)


def test_without_every_people_are_hourly_and_flows_are_totals(command):
    done = command(f"{TUSCANY} --model daily --hours 24 --od od.csv --mixing mixing.csv")
    assert "Slices of 1h count from midnight in Europe/Rome" in done.text
    assert "Trips left out within one zone" in done.text
    assert pd.read_csv("mixing.csv")["time"].nunique() == 24
    flows = pd.read_csv("od.csv")
    assert list(flows) == ["origin", "destination", "flow"]
    assert (flows["origin"] != flows["destination"]).all()


def test_a_run_without_trips_writes_a_header():
    geomob.simulate_to_files(squares(), "d-epr", od="od.csv", every="1h", agents=2, steps=0)
    assert list(pd.read_csv("od.csv")) == ["time", "origin", "destination", "flow"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("-o a.gpkg --every 1h", "--every slices --presence, --od or --mixing"),
        ("--mixing a.csv --within-zones", "--within-zones adds to the trips in --od"),
        ("--od a.csv --every soon", "--every must be a span"),
        ("--od a.gpkg", "must end in"),
        ("--od a.csv --mixing ./A.csv --overwrite", "--od and --mixing are both"),
        ("-o a.csv --presence a.csv", "--output and --presence are both"),
        ("--dataset a.csv --presence a.csv", "--dataset and --presence are both"),
        ("--dataset empty --od empty/a.csv", "Write --od outside it"),
        ("--od old.csv", "exists"),
        ("--model daily --commuting old.csv --od old.csv --overwrite", "is an input"),
        ("--presence a.csv --every 1ms", "Raise --every"),
    ],
)
def test_refusals_write_nothing(command, workspace, flags, message):
    Path("old.csv").write_text("kept")
    Path("empty").mkdir()
    done = command(f"{TUSCANY} {flags}")
    assert done.code and message in done.text
    assert {file.name for file in workspace.iterdir()} == {"sample_data", "old.csv", "empty"}
    assert Path("old.csv").read_text() == "kept"


def test_a_table_too_large_is_refused_before_the_run(tuscany, monkeypatch):
    def run(**options):
        geomob.simulate_to_files(tuscany, "daily", mixing="m.csv", progress=pytest.fail, **options)

    monkeypatch.setattr(capacity.shutil, "disk_usage", lambda _: SimpleNamespace(free=10**9))
    with pytest.raises(geomob.TooLargeError, match=r"of disk.*`every`"):
        run(agents=10**7)
    monkeypatch.setattr(resources, "free_memory", lambda: 10**8)
    with pytest.raises(geomob.TooLargeError, match=r"Those counts.*`every`"):
        run(every="1s")
