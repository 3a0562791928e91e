import os
import shutil
import signal
from pathlib import Path

import pandas as pd
import pyogrio
import pytest
from distributed import Client, LocalCluster
from pandas.testing import assert_frame_equal
from rough import is_rough
from support import geotiff, outline, places

import geomob
from geomob import cluster
from geomob.outputs import source
from geomob.records.table import Tracks

pytestmark = pytest.mark.rough


@pytest.fixture(scope="module")
def client(request):
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    options["preload"] = ["rough"] if is_rough(request.node) else []
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as workers,
        Client(workers, set_as_default=False) as connected,
    ):
        yield connected


def test_a_worker_killed_mid_run_changes_nothing(client, tuscany, monkeypatch):
    monkeypatch.setattr(source, "VISITS_PER_PART", 5000)
    victims = list(client.run(os.getpid).values())

    def kill_one(done, total):
        if len(victims) == 2:
            os.kill(victims.pop(), signal.SIGKILL)

    run = {"agents": 1000, "steps": 99, "seed": 1, "tracks": 2}
    geomob.simulate_to_files(
        tuscany, geomob.SpatialEPR(), output="here.gpkg", dataset="here", **run
    )
    geomob.simulate_to_files(
        tuscany,
        geomob.SpatialEPR(),
        output="there.gpkg",
        dataset="there",
        client=client,
        progress=kill_one,
        **run,
    )
    assert len(victims) == 1
    assert_frame_equal(pd.read_parquet("there"), pd.read_parquet("here"), check_exact=True)
    for layer in ("zones", "people", "flows"):
        assert_frame_equal(
            *(pyogrio.read_dataframe(f"{name}.gpkg", layer=layer) for name in ("here", "there"))
        )


def test_simulating_and_analysing_give_the_local_results(client, tuscany, visits, monkeypatch):
    assert_frame_equal(
        geomob.simulate(tuscany, geomob.DensityEPR(), agents=100, steps=199, seed=1, client=client),
        visits,
    )
    monkeypatch.setattr(Tracks.batches, "__defaults__", (5000,))
    assert_frame_equal(geomob.profile(visits, client=client), geomob.profile(visits))
    assert_frame_equal(
        geomob.analyze(visits, tuscany, client=client).people,
        geomob.analyze(visits, tuscany).people,
    )


def test_the_command_takes_an_address_but_not_for_agents_who_interact(client, command):
    line = f"simulate sample_data/tuscany.shp --scheduler {client.scheduler.address}"
    line += " --agents 5 -o o.parquet --model"
    assert "one machine" in command(f"{line} collective").text
    assert command(f"{line} epr").code == 0


def test_roads_with_a_scenario_give_what_threads_give(client, tuscany, monkeypatch):
    monkeypatch.setattr(source, "VISITS_PER_PART", 2000)
    shutil.copy("sample_data/invented_roads.geojson", "roads.geojson")
    tuscany[tuscany["name"] == "Firenze"].to_file("flood.gpkg")
    region = geomob.Region(tuscany, roads="roads.geojson")
    changes = [
        geomob.Change(kind="close_roads", area="flood.gpkg", start="2025-01-07"),
        geomob.Change(kind="stay_home", zones="Prato", share=0.5),
        geomob.Change(kind="new_roads", lines="bypass.geojson", kmh=90),
        geomob.Change(kind="new_homes", people=8000, area="flood.gpkg"),
    ]
    shutil.copy("sample_data/invented_bypass.geojson", "bypass.geojson")
    run = {"scenario": geomob.Scenario(changes), "agents": 1000, "hours": 48, "seed": 1}

    def results(name, **where):
        files = {"output": [f"{name}.gpkg", f"{name}.parquet"], "od": f"{name}.csv"}
        geomob.simulate_to_files(region, "daily", **files, **run, **where)
        tables = [pd.read_parquet(f"{name}.parquet"), pd.read_csv(f"{name}.csv")]
        for layer in ("zones", "roads", "commuting", "trips"):
            tables.append(pyogrio.read_dataframe(f"{name}.gpkg", layer=layer))
        difference = geomob.what_if(region, "daily", **run, **where)
        return [*tables, difference.totals, difference.roads]

    expected = results("here")
    assert expected[-1]["closed"].any() and expected[-1]["trips_per_day_difference"].any()
    Path("roads.geojson").unlink()  # No worker may need it.
    for found, table in zip(results("there", client=client), expected, strict=True):
        assert_frame_equal(found, table, check_exact=True)


def test_no_worker_reads_a_feed(client):
    towns = geomob.read_tessellation(
        "sample_data/invented_gtfs/stops.txt", lon="stop_lon", lat="stop_lat"
    ).assign(relevance=1000.0)
    region = geomob.Region(towns, transit=shutil.copytree("sample_data/invented_gtfs", "feed"))
    shutil.rmtree("feed")
    for name, where in (("there", client), ("here", None)):
        run = {"agents": 500, "hours": 24, "seed": 1, "client": where}
        geomob.simulate_to_files(region, "daily", output=f"{name}.parquet", **run)
    visits = pd.read_parquet("here.parquet")
    assert (visits["mode"] == "transit").any()
    assert_frame_equal(pd.read_parquet("there.parquet"), visits, check_exact=True)


def test_a_region_is_sent_once_for_many_runs(client, tuscany, monkeypatch):
    sent, send = [], cluster._send
    monkeypatch.setattr(
        cluster, "_send", lambda *given: sent.append(type(given[0])) or send(*given)
    )
    region = geomob.Region(tuscany, jobs="population")
    for seed in range(3):
        run = {"agents": 50, "hours": 24, "seed": seed}
        found = geomob.simulate(region, "daily", client=client, **run)
        assert_frame_equal(found, geomob.simulate(region, "daily", **run))
    assert (sent.count(geomob.Region), len(sent)) == (1, 5)  # Its zones, and each run's settings.


@pytest.mark.parametrize("model", ["daily", "d-epr", "s-epr"])
def test_an_outline_gives_the_local_results(client, model):
    land, run = outline(133.5, -24, 134.3, -23.4), {"agents": 200, "hours": 24, "seed": 1}
    found = geomob.simulate(land, model, client=client, **run)
    assert_frame_equal(found, geomob.simulate(land, model, **run))


def test_no_worker_needs_the_file_of_a_population_or_of_schools(client, monkeypatch):
    bounds = 133.5, -24, 134.3, -23.4
    places([133.6, 134.2], [-23.9, -23.5]).to_file("schools.gpkg")
    files = {"population": geotiff([[900, 0], [3000, 50]], bounds), "schools": "schools.gpkg"}
    region = geomob.Region(outline(*bounds), **files)
    run = {"agents": 200, "hours": 24, "seed": 1}
    expected = geomob.simulate(region, "daily", **run)
    for file in files.values():
        Path(file).unlink()
    assert_frame_equal(geomob.simulate(region, "daily", client=client, **run), expected)
