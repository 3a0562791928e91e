import json
from pathlib import Path

import pyogrio

import geomob


def test_a_scenario_in_real_qgis(command, qgis_python, tuscany):
    geomob.write_tessellation("towns.gpkg", tuscany.set_index("name").loc[["Pisa", "Lucca"]])
    Path("s.toml").write_text('[[change]]\nkind = "stay_home"\n')
    assert command("qgis-plugin -o plugin.zip").code == 0
    seen, _ = json.loads(qgis_python(Path(__file__).with_name("what_if_in_qgis.py"), "plugin.zip"))

    assert seen["layers"] == [
        ["flows", True, 2, "RuleRenderer"],
        ["zones", True, 2, "RuleRenderer"],
    ]
    assert len(pyogrio.read_dataframe("città e più/lockdown.gpkg", layer="trips")) == 0
