import os
import subprocess
import sys
from pathlib import Path

import pytest

import geomob
from geomob.files import check_output, staged
from geomob.scratch import scratch_folder

WRITER = """
from geomob.files import staged
with staged("out.csv", overwrite=True) as draft:
    draft.write_text("theirs")
    print(flush=True)
    input()
"""


def paused(code):
    """Start a program, and return once it has printed a line and waits for one."""
    process = subprocess.Popen(
        [sys.executable, "-c", code], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    )
    assert process.stdout.readline()
    return process


def write(name, text):
    with staged(name, overwrite=True) as draft:
        draft.write_text(text)


def names():
    return sorted(path.name for path in Path().iterdir() if path.name != "sample_data")


def test_a_second_run_is_refused_the_same_file_but_not_another():
    with paused(WRITER) as first:
        with pytest.raises(FileExistsError, match="Another run is writing"):
            write(Path("out.csv").resolve(), "ours")
        write("other.csv", "ours")
        first.communicate(b"\n")
    assert Path("out.csv").read_text() == "theirs"
    assert names() == ["other.csv", "out.csv"]


@pytest.mark.parametrize("name", ["out.csv", "other.csv"])
def test_a_killed_run_blocks_nothing_and_the_next_tidies_up(name):
    with paused(WRITER) as first:
        first.kill()
    assert names()
    write(name, "ours")
    assert names() == [name]


def test_only_geomobs_own_scratch_folders_are_cleared():
    with scratch_folder(".") as scratch:
        machine = scratch.name.split("-")[1]
    kept = [Path(f".geomob-{machine}-99999999-notes"), Path(".geomob-backup")]
    for folder in kept:
        folder.mkdir()
        folder.with_suffix(".lock").touch()
    write("out.csv", "ours")
    assert all(folder.is_dir() and folder.with_suffix(".lock").exists() for folder in kept)


@pytest.mark.skipif(sys.platform == "win32", reason="reads POSIX modes")
def test_a_draft_is_made_with_ordinary_rights_and_other_scratch_is_private():
    Path("ordinary").mkdir()
    with staged("out.csv", overwrite=False) as draft, scratch_folder(".") as scratch:
        draft.touch()
        assert draft.parent.stat().st_mode == Path("ordinary").stat().st_mode
        assert scratch.stat().st_mode & 0o777 == 0o700


@pytest.mark.parametrize(
    ("output", "source"),
    [
        ("in/march.parquet", "in"),
        ("in/new.parquet", "in"),
        ("in/2024/new.csv", "~/in"),
        ("~/in/march.parquet", "in/march.parquet"),
        ("in/march.parquet", "~/in/march.parquet"),
        ("link/march.parquet", "in"),
        ("in/march.parquet", "link"),
        ("april.parquet", "in"),
        ("zones.DBF", "zones.shp"),
    ],
)
def test_an_output_in_an_input_is_refused(monkeypatch, output, source):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, os.fspath(Path.cwd()))
    Path("in/2024").mkdir(parents=True)
    for name in ("in/march.parquet", "april.parquet", "zones.shp", "zones.DBF", "zones.csv"):
        Path(name).touch()
    Path("link").symlink_to("in")
    Path("in/april.parquet").symlink_to("../april.parquet")
    with pytest.raises(FileExistsError, match="is an input"):
        check_output(output, overwrite=True, inputs=[source])
    for beside in ("zones.csv", "in.csv", "in/../flows.csv"):
        assert check_output(beside, overwrite=True, inputs=[source]) == Path(beside)


def test_flows_do_not_replace_the_records_that_they_count(command, visits):
    Path("in").mkdir()
    geomob.export("in/march.parquet", visits)
    before = Path("in/march.parquet").read_bytes()
    assert "is an input" in command("flows in -o in/march.parquet --overwrite").text
    assert Path("in/march.parquet").read_bytes() == before


def test_a_file_that_another_program_has_open_stays():
    write("out.gpkg", "shown")
    with paused("file = open('out.gpkg'); print(flush=True); input()") as viewer:
        with pytest.raises(FileExistsError, match="is open in another program"):
            write("out.gpkg", "new")
        assert Path("out.gpkg").read_text() == "shown"
        viewer.communicate(b"\n")
    write("out.gpkg", "new")
    assert Path("out.gpkg").read_text() == "new"


@pytest.mark.rough
@pytest.mark.parametrize(
    ("flags", "name"),
    [
        ("-o plans.xml", "plans.xml"),
        ("-o visits.csv", "visits.csv"),
        ("--mixing mixing.csv --od od.parquet", "mixing.csv"),
    ],
)
def test_a_full_disk_names_the_file(command, flags, name):
    resource = pytest.importorskip("resource")
    line = f"simulate sample_data/tuscany.shp --relevance population --model daily --seed 1 {flags}"
    line += " --agents 1000"
    assert command(line).code == 0
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (Path(name).stat().st_size * 9 // 10, limits[1]))
    before = {file: file.stat().st_mtime_ns for file in Path().iterdir()}
    try:
        done = command(f"{line} --overwrite")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert done.code and f"Could not write to '{name}'. Its disk may be full" in done.text
    assert {file: file.stat().st_mtime_ns for file in Path().iterdir()} == before


def test_an_earlier_maps_metadata_goes_with_it(tuscany):
    geomob.write_tessellation("zones.gpkg", tuscany)
    Path("zones.gpkg.aux.xml").write_text("<PAMDataset/>")
    geomob.write_tessellation("zones.gpkg", tuscany, overwrite=True)
    assert not Path("zones.gpkg.aux.xml").exists()
