import os
import signal

import pandas as pd
import pyogrio
import pytest
from distributed import Client, LocalCluster
from pandas.testing import assert_frame_equal

import geomob
from geomob.outputs import source
from geomob.records.table import Tracks


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster, set_as_default=False) as connected,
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
