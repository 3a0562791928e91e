import shutil
import subprocess
import sys
from pathlib import Path

import dask.dataframe
import duckdb
import pandas as pd
import pyogrio
import pytest
from pandas.testing import assert_frame_equal
from support import squares

import geomob
from geomob.outputs import source

MODEL = geomob.DensityEPR()
RUN = {"agents": 60, "steps": 99}
# It ends as a killed process does, with no tidying up, while its third part is a draft.
DYING_COMMAND = """
import os, sys
from geomob.cli import main
from geomob.outputs import source

def die(event, arguments):
    if event == "os.rename" and str(arguments[1]).endswith("2.done"):
        os._exit(9)

source.VISITS_PER_PART = 1000
sys.addaudithook(die)
main()
"""


class PowerCutError(Exception):
    pass


def stop_early(done, total):
    raise PowerCutError


@pytest.fixture
def small_parts(monkeypatch):
    monkeypatch.setattr(source, "VISITS_PER_PART", 1000)


def test_pandas_duckdb_and_dask_read_a_dataset(tuscany, small_parts):
    geomob.simulate_to_files(tuscany, MODEL, dataset="run", seed=1, **RUN)
    expected = geomob.simulate(tuscany, MODEL, seed=1, **RUN)
    assert len(list(Path("run").glob("*.parquet"))) == 6
    assert_frame_equal(pd.read_parquet("run"), expected)
    assert_frame_equal(geomob.read_visits("run"), expected)
    assert (
        duckdb.sql("SELECT sum(location) FROM 'run/*.parquet'").fetchall()[0][0]
        == expected["location"].sum()
    )
    assert len(dask.dataframe.read_parquet("run")) == 6000


@pytest.mark.parametrize("model", [MODEL, geomob.SpatialEPR(), geomob.CollectiveEPR()])
def test_a_resumed_run_makes_the_map_of_an_export(tuscany, small_parts, model):
    files = {"output": "run.gpkg", "dataset": "run", "tracks": 25}
    with pytest.raises(PowerCutError):
        geomob.simulate_to_files(tuscany, model, progress=stop_early, workers=1, **files, **RUN)
    seed = geomob.simulate_to_files(tuscany, model, **files, **RUN)[0].seed
    geomob.export(
        "whole.gpkg", geomob.simulate(tuscany, model, seed=seed, **RUN), tuscany, tracks=25
    )
    for layer in ("zones", "people", "flows", "visits", "trips", "run"):
        assert_frame_equal(
            *(pyogrio.read_dataframe(f"{name}.gpkg", layer=layer) for name in ("run", "whole"))
        )


def test_an_unfinished_dataset_is_neither_read_nor_mixed_with_another_run(tuscany, small_parts):
    with pytest.raises(PowerCutError):
        geomob.simulate_to_files(tuscany, MODEL, dataset="run", seed=1, progress=stop_early, **RUN)
    assert not Path("run").exists()
    assert not list(Path("run.unfinished").glob("*.parquet"))
    for name in ("run", "run.unfinished"):
        with pytest.raises(geomob.InputError, match="unfinished"):
            geomob.read_visits(name)
    with pytest.raises(geomob.InputError, match="another 'seed'"):
        geomob.simulate_to_files(tuscany, MODEL, dataset="run", seed=2, **RUN)
    geomob.simulate_to_files(tuscany, MODEL, dataset="run", seed=2, overwrite=True, **RUN)
    assert_frame_equal(pd.read_parquet("run"), geomob.simulate(tuscany, MODEL, seed=2, **RUN))


def test_a_killed_command_resumes_to_the_same_data(command, tuscany, small_parts):
    line = "simulate sample_data/tuscany.shp --relevance population --agents 60 --steps 99"
    line += " --workers 1 --dataset run -o run.gpkg"
    assert subprocess.run([sys.executable, "-c", DYING_COMMAND, *line.split()]).returncode == 9
    assert not Path("run").exists()
    assert list(Path().glob(".geomob-*")) and list(Path().glob("run.unfinished/.draft-*"))
    written_at = Path("run.unfinished/part-0000000.done").stat().st_mtime_ns

    seed = int(command(line).text.split("seed ")[1].split(".")[0])
    assert Path("run/part-0000000.parquet").stat().st_mtime_ns == written_at
    assert not list(Path().glob(".geomob-*")) + list(Path("run").glob(".draft-*"))
    assert_frame_equal(pd.read_parquet("run"), geomob.simulate(tuscany, MODEL, seed=seed, **RUN))


def test_the_boundarys_file_is_never_replaced():
    squares().to_file("land.gpkg")
    land = geomob.read_tessellation("land.gpkg")
    with pytest.raises(FileExistsError, match="is an input"):
        geomob.simulate_to_files(
            squares(), "s-epr", boundary=land, output="land.gpkg", overwrite=True, **RUN
        )


@pytest.mark.parametrize(
    "files", [{"dataset": "run"}, {"output": "o.csv"}, {"output": "o.gpkg", "tracks": "all"}]
)
def test_a_run_that_the_disk_cannot_hold_is_refused(tuscany, monkeypatch, files):
    usage = shutil.disk_usage(".")._replace(free=10**8)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    with pytest.raises(geomob.TooLargeError, match="GB of disk"):
        geomob.simulate_to_files(tuscany, MODEL, agents=100_000, **files)
    assert [path.name for path in Path().iterdir()] == ["sample_data"]


def test_a_dataset_takes_no_other_file_and_is_read_only_whole(tuscany, visits, small_parts):
    geomob.simulate_to_files(tuscany, MODEL, dataset="run", **RUN)
    with pytest.raises(FileExistsError, match="is a dataset"):
        geomob.export("run/more.parquet", visits)
    next(Path("run").glob("*.parquet")).unlink()
    with pytest.raises(geomob.InputError, match=r"has 5 Parquet files.*wrote 6"):
        geomob.read_visits("run")


def test_the_summary_does_not_round_rare_trips_to_none(tuscany):
    slow = geomob.DensityEPR(rho=1, gamma=0, min_wait_hours=1200, tau_hours=1)
    (written,) = geomob.simulate_to_files(tuscany, slow, output="slow.csv", agents=9, hours=2500)
    assert any("makes 0.019 trips" in note for note in written.notes)  # Two in 104 days.
