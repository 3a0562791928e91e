"""The dialogs against the commands' flags, with a stand-in for QGIS so that it runs anywhere."""

import importlib
import json
import sys
import zipfile
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import MagicMock

import pytest

from geomob.measures.options import METHODS
from geomob.records.places import WEIGHTS
from geomob.region.options import KNOWN
from geomob.settlement.cells import SHAPES

FLAGS = Path("geomob_processing/flags.json")


class Algorithm:
    def __init__(self):
        self.boxes = {}

    def addParameter(self, box):
        assert box.name not in self.boxes
        self.boxes[box.name] = box

    def parameterDefinition(self, name):
        return self.boxes.get(name)


def box_maker(kind):
    def make(name, label, *described, **settings):
        box = MagicMock(kind=kind, label=label, described=described, settings=settings)
        box.name = name
        return box

    return MagicMock(side_effect=make)


@pytest.fixture
def dialogs(command, monkeypatch):
    """Give a function that builds each command's boxes, after any edit of the flags."""
    assert command("qgis-plugin -o plugin.zip").code == 0
    with zipfile.ZipFile("plugin.zip") as archive:
        archive.extractall()
    core = MagicMock(QgsProcessingAlgorithm=Algorithm)
    for kind in ("FeatureSource", "Field", "File", "Number", "Enum", "String", "Boolean"):
        setattr(core, f"QgsProcessingParameter{kind}", box_maker(kind))
    core.QgsProcessingParameterFileDestination = box_maker("FileDestination")
    core.QgsProcessingParameterMultipleLayers = box_maker("MultipleLayers")
    monkeypatch.setitem(sys.modules, "qgis", SimpleNamespace(core=core))
    monkeypatch.setitem(sys.modules, "qgis.core", core)
    # These talk to the running QGIS, and make no box.
    for name in ("layers", "program", "stored", "whole_files"):
        monkeypatch.setitem(sys.modules, f"geomob_processing.{name}", MagicMock())
    monkeypatch.syspath_prepend(Path.cwd())

    def build(edit=lambda flags: None):
        flags = json.loads(FLAGS.read_text(encoding="utf-8"))
        edit(flags)
        FLAGS.write_text(json.dumps(flags), encoding="utf-8")
        built = [
            own() for own in importlib.import_module("geomob_processing.algorithms").ALGORITHMS
        ]
        for dialog in built:
            dialog.initAlgorithm()
        return {dialog.command(): dialog.boxes for dialog in built}

    yield build
    for name in [name for name in sys.modules if name.startswith("geomob_processing")]:
        if not isinstance(sys.modules[name], MagicMock):
            del sys.modules[name]


def test_a_box_takes_its_kind_choices_default_and_tip_from_its_flag(dialogs):
    boxes = dialogs()
    for command, name, choices in (
        ("tessellate", "SHAPE", SHAPES),
        ("analyze", "METHOD", METHODS),
        ("compare", "WEIGHT", WEIGHTS),
        ("flows", "MODEL", ["count", "gravity", "radiation"]),
        ("flows", "DECAY", ["automatic", "power", "exponential"]),
        ("simulate", "TRAVEL_TIMES_UNIT", ["automatic", "seconds", "minutes", "hours"]),
        ("what-if", "ONEWAY_CODES", ["automatic", "esri", "yes-no"]),
    ):
        menu = boxes[command][name]
        assert (menu.described, menu.settings["defaultValue"]) == (([*choices],), choices[0])
    for command, name, default in (
        ("simulate", "AGENTS", None),
        ("what-if", "AGENTS", None),
        ("simulate", "HOURS", None),
        ("analyze", "K", 2),
    ):
        assert (boxes[command][name].kind, boxes[command][name].described[1]) == ("Number", default)
    assert boxes["travel-times"]["SPEED_UNIT"].described[0][:3] == ["automatic", "km/h", "mph"]
    kinds = {"JOBS": "Field", "COMMUTING": "File", "EVERY": "String", "WITHIN_ZONES": "Boolean"}
    kinds |= {"CARS": "Field", "MODE_SHARES": "String", "TRANSIT": "MultipleLayers"}
    assert {name: boxes["simulate"][name].kind for name in kinds} == kinds
    assert boxes["access"]["MODE"].described[0][:2] == ["automatic", "walk"]
    boxes["fit"]["ID"].setHelp.assert_called_once_with("The zones' unique ids.")


@pytest.mark.parametrize("name", ["K", "ZONES", "REPORT"])
def test_a_box_cannot_name_a_flag_that_does_not_exist(dialogs, name):
    with pytest.raises(KeyError, match=name):
        dialogs(lambda flags: flags["analyze"].pop(name))


def test_every_input_of_the_region_has_a_box_wherever_it_applies(dialogs):
    boxes, flags = dialogs(), json.loads(FLAGS.read_text(encoding="utf-8"))
    inputs = {name.upper() for name in KNOWN} | {"TRAFFIC_COUNTS", "SCENARIO", "REPORT"}
    missing = {
        command: (inputs & flags[command].keys()) - boxes[command].keys() for command in boxes
    }
    assert {command: names for command, names in missing.items() if names} == {}


def test_a_new_input_of_the_region_gets_a_box(dialogs):
    def add(flags):
        own = flags["simulate"]
        of_region = {name.lower() for name in own if own[name]["is_of_region"]}
        assert of_region | {"population"} == set(KNOWN)  # That one has boxes of its own.
        own["NEW_COLUMN"] = own["JOBS"] | {"help": "Cars. Default: none."}
        own["NEW_FILE"] = own["COMMUTING"] | {"help": "A GTFS feed."}

    boxes = dialogs(add)["simulate"]
    assert (boxes["NEW_COLUMN"].kind, boxes["NEW_COLUMN"].label) == ("Field", "Cars")
    assert (boxes["NEW_FILE"].kind, boxes["NEW_FILE"].label) == ("File", "A GTFS feed")
