from pathlib import Path

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import geomob
from geomob.files import read_manifest
from geomob.outputs import source

MODEL = geomob.DensityEPR()
RUN = {"agents": 30, "steps": 99}


@pytest.fixture
def run(tuscany, monkeypatch):
    monkeypatch.setattr(source, "VISITS_PER_PART", 1000)
    return lambda **options: geomob.simulate_to_files(
        tuscany, MODEL, **{"dataset": "run", **RUN, **options}
    )


def interrupt(done, total):
    raise KeyboardInterrupt


def saving(*names):
    def save(done, total):
        for name in names:
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(name)

    return save


def assert_has_seed(tuscany, seed):
    parts = map(pd.read_parquet, sorted(Path("run").glob("part-0*.parquet")))
    expected = geomob.simulate(tuscany, MODEL, seed=seed, **RUN)
    assert_frame_equal(pd.concat(parts, ignore_index=True), expected)


@pytest.mark.parametrize("replacing", [False, True])
@pytest.mark.parametrize("folder", ["run", "run.unfinished"])
def test_files_saved_during_a_run_are_kept(run, tuscany, caplog, folder, replacing):
    if replacing:
        run(seed=1, agents=60)
    mine = ["part-time workers.xlsx", ".draft-letter", "todo.done", "figures/map.png"]
    run(seed=2, overwrite=replacing, progress=saving(*(f"{folder}/{name}" for name in mine)))
    assert [Path("run", name).read_text() for name in mine] == [f"{folder}/{n}" for n in mine]
    assert "'part-time workers.xlsx'" in caplog.text
    assert_has_seed(tuscany, 2)


def test_two_saved_files_of_one_name_are_both_kept(run, tuscany):
    mine = ["run/notes.txt", "run.unfinished/notes.txt"]
    with pytest.raises(FileExistsError, match=r"Both .* 'notes\.txt'"):
        run(seed=1, progress=saving(*mine))
    assert [Path(name).read_text() for name in mine] == mine
    for name in mine:
        Path(name).unlink()
    run()
    assert_has_seed(tuscany, 1)


@pytest.mark.parametrize("name", ["part-time workers.xlsx", "part-0.parquet", ".draft-letter"])
@pytest.mark.parametrize("folder", ["run", "run.unfinished"])
def test_overwrite_is_refused_a_folder_with_a_name_like_a_parts(run, folder, name):
    run(seed=1)
    Path("run").rename(folder)
    Path(folder, name).write_text("mine")
    with pytest.raises(FileExistsError, match=name):
        run(seed=2, overwrite=True)
    assert Path(folder, name).read_text() == "mine"


@pytest.mark.parametrize("second", [{}, {"seed": 2, "overwrite": True}])
def test_a_second_run_on_one_dataset_is_refused(run, tuscany, second):
    def intrude(done, total):
        with pytest.raises(FileExistsError, match="Another run is writing"):
            run(**second)

    run(seed=1, progress=intrude)
    assert_has_seed(tuscany, 1)
    assert sorted(path.name for path in Path().iterdir()) == ["run", "sample_data"]


@pytest.mark.parametrize("text", [b"", b'{"parts": 3', b"[]", b"{}", b"null", b"\xff\x00\xfe"])
def test_a_damaged_manifest_is_named_and_overwrite_starts_afresh(run, tuscany, text):
    with pytest.raises(KeyboardInterrupt):
        run(seed=1, progress=interrupt)
    Path("run.unfinished/_geomob.json").write_bytes(text)
    with pytest.raises(geomob.InputError, match=r"_geomob\.json' is damaged"):
        run(seed=1)
    run(seed=2, overwrite=True)
    assert_has_seed(tuscany, 2)
    assert read_manifest(Path("run"))["parts"] == 3


def test_a_dataset_does_not_replace_the_places_that_it_read(run, tuscany):
    run(seed=1)
    tuscany.to_parquet("run/part-0000000.parquet")
    places = geomob.read_tessellation("run/part-0000000.parquet")
    with pytest.raises(FileExistsError, match="is an input"):
        geomob.simulate_to_files(places, geomob.EPR(), dataset="run", overwrite=True, **RUN)
