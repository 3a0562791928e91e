import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import pandas as pd
import pytest
from support import GEOMOB

import geomob

TUSCANY = "simulate sample_data/tuscany.shp --relevance population"


def test_flags_reach_the_library(command, tuscany):
    done = command(
        f"{TUSCANY} --agents 3 --steps 9 --seed 4 --exponent 1 --no-return-to-current -o o.parquet"
    )
    model = geomob.DensityEPR(exponent=1, return_to_current=False)
    expected = geomob.simulate(tuscany, model, agents=3, steps=9, seed=4)
    pd.testing.assert_frame_equal(pd.read_parquet("o.parquet"), expected)
    assert "30 visits by 3 people" in done.text


@pytest.mark.parametrize(
    ("line", "remedy"),
    [
        ("simulate nowhere.shp -o o.gpkg", "no file 'nowhere.shp'"),
        ("simulate sample_data/tuscany.shp --relevance people -o o.gpkg", "'population'"),
        ("simulate sample_data/tuscany.shp -o o.gpkg", "--relevance"),
        (f"{TUSCANY} -o o.txt", ".gpkg"),
        (f"{TUSCANY} -o nowhere/o.gpkg", "no folder"),
        (f"{TUSCANY} --rho 2 -o o.gpkg", "--rho"),
        (f"{TUSCANY} --alpha 1 -o o.gpkg", "--alpha does not apply"),
        (f"{TUSCANY} --tracks some -o o.gpkg", "--tracks"),
        (f"{TUSCANY} --model s-epr --min-jump-km 500 -o o.gpkg", "--min-jump-km"),
    ],
)
def test_a_mistake_gets_one_line_that_names_the_remedy(command, line, remedy):
    done = command(line)
    assert (done.code, done.text.count("\n")) == (1, 0)
    assert remedy in done.text
    assert not list(Path().glob("o.*"))


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_ctrl_c_leaves_nothing_behind():
    arguments = f"{TUSCANY} --agents 300000 -o o.gpkg".split()
    # A shell's background jobs ignore the signal, and their children would inherit that.
    heeded = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(
        [*GEOMOB, *arguments], stderr=subprocess.PIPE, text=True, preexec_fn=heeded
    ) as process:
        while not list(Path().glob(".geomob-*/*.gpkg")) and process.poll() is None:
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate(timeout=120)[1]
    assert process.returncode != 0
    assert [path.name for path in Path().iterdir()] == ["sample_data"]


def test_help_imports_nothing_heavy():
    run = [sys.executable, "-X", "importtime", "-m", "geomob", "--help"]
    imports = subprocess.run(run, capture_output=True, text=True, check=True).stderr
    assert not {"numpy", "pandas", "numba", "shapely"} & set(imports.split())


def test_a_folder_named_like_the_model_is_no_input_and_a_table_takes_no_tracks(command, workspace):
    (workspace / "epr").mkdir()
    line = "simulate sample_data/tuscany.shp --model epr --agents 2 --steps 2 -o epr/run.csv"
    assert "--tracks applies only to a map" in command(f"{line} --tracks 1").text
    assert command(line).code == 0
