"""The scenario that the plugin writes, against a real TOML parser."""

import tomllib
from dataclasses import fields
from pathlib import Path

import pytest

from geomob.qgis_plugin.scenario_text import FILE_KEYS, OwnScenario, scenario_text
from geomob.scenarios.keys import as_file
from geomob.scenarios.kinds import KINDS

AWKWARD = 'L\'Aquila "è" \\ \x7f\t🚌\n[[change]]\nkind = "close" # """'
OWN = """\ufeff# Don't read area = "this".
'name' = \"""The "big" \\
    flood\"""
[[change]]
kind = "close_roads"  # area = 'nor this
area="maps/flood \\u00e8.gpkg"
where = '''name = 'area' OR
area = "x.gpkg" '''
start = 2025-01-08
[[change]]
"area" = '../up.gpkg'
zones = ["area = 'a'", 'name = "b"']"""


def own_scenario(text):
    Path("plans").mkdir()
    Path("plans/own.toml").write_text(text, encoding="utf-8", newline="\r\n")
    return OwnScenario(Path("plans/own.toml"))


def test_text_stays_text():
    change = {"kind": "move_jobs", "jobs": 5, "lon": -1e-07, "from_zones": [AWKWARD, "007"]}
    text = scenario_text(AWKWARD, [change | {"kmh": None}], None, Path.cwd())
    assert tomllib.loads(text) == {"name": AWKWARD, "change": [change]}


def test_the_users_file_changes_only_in_its_name_and_paths():
    own, here = own_scenario(OWN), Path.cwd().resolve()
    expected = tomllib.loads(OWN[1:])["change"]
    for folder, areas in {
        "plans": ["maps/flood è.gpkg", (here / "up.gpkg").as_posix()],
        ".": ["plans/maps/flood è.gpkg", "up.gpkg"],
    }.items():
        assert tomllib.loads(scenario_text("bypass", [{"kmh": 5}], own, Path(folder))) == {
            "name": 'The "big" flood, with bypass',
            "change": [
                *(change | {"area": area} for change, area in zip(expected, areas, strict=True)),
                {"kmh": 5},
            ],
        }


def test_a_file_with_no_name_goes_by_its_own():
    text = scenario_text("bypass", [], own_scenario(""), Path.cwd())
    assert tomllib.loads(text) == {"name": "own, with bypass"}


@pytest.mark.parametrize(
    ("text", "remedy"),
    [('change = [{kind = "close"}]', "Begin each"), ('area = "C:\\Users\\a.gpkg"', "takes /")],
)
def test_what_cannot_be_added_to_is_refused(text, remedy):
    with pytest.raises(ValueError, match=remedy):
        own_scenario(text)


def test_the_plugin_knows_every_key_that_names_a_file():
    keys = [key for kind in KINDS.values() for key in fields(kind)]
    assert {key.name for key in keys if key.metadata.get("check") is as_file} == set(FILE_KEYS)
