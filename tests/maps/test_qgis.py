import json
from pathlib import Path

import pandas as pd
import pytest

import geomob

pytestmark = pytest.mark.rough

DESCRIBE = Path(__file__).with_name("describe_in_qgis.py")
VALIDATE = ["-m", "osgeo_utils.samples.validate_gpkg", "-k", "--extra", "--warning-as-error"]


def test_roads_are_valid_and_styled(qgis_python, tuscany):
    run = {"roads": "sample_data/invented_roads.geojson", "agents": 200, "hours": 96, "seed": 1}
    geomob.simulate_to_files(tuscany, "daily", output="run.gpkg", **run)
    result = geomob.what_if(tuscany, "daily", "sample_data/ferry_strike.toml", **run)
    geomob.write_what_if("change.gpkg", result)
    for file, renderer in {"run.gpkg": "graduatedSymbol", "change.gpkg": "RuleRenderer"}.items():
        qgis_python(*VALIDATE, file)
        layer = json.loads(qgis_python(DESCRIBE, file))["roads"]
        assert (layer["renderer"], layer["crs"]) == (renderer, tuscany.crs.to_string())
        assert layer["painted"]
        assert not layer["missing_fields"]


@pytest.mark.parametrize(
    ("territory", "model"), [("tuscany", geomob.SpatialEPR()), ("italy", geomob.DensityEPR())]
)
def test_a_result_is_valid_styled_and_timed(qgis_python, request, territory, model):
    zones = request.getfixturevalue(territory)
    visits = geomob.simulate(zones, model, agents=40, hours=100, seed=1)
    geomob.export("out.gpkg", visits, zones)
    qgis_python(*VALIDATE, "out.gpkg")
    layers = json.loads(qgis_python(DESCRIBE, "out.gpkg"))
    assert {name: layer["renderer"] for name, layer in layers.items()} == {
        "people": "categorizedSymbol",
        "flows": "graduatedSymbol",
        "visits": "RuleRenderer",
        "trips": "RuleRenderer",
        "zones": "graduatedSymbol",
    }
    for layer in layers.values():
        assert layer["crs"] == zones.crs.to_string()
        assert layer["painted"]
        assert not layer["missing_fields"]
    early = visits[visits["time"] <= pd.Timestamp("2025-01-06T01:00Z")]
    assert layers["visits"]["in_first_hour"] == len(early)
    assert (
        layers["trips"]["in_first_hour"]
        == (early.groupby("user")["location"].diff().dropna() != 0).sum()
    )
