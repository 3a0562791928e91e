import json
from pathlib import Path

import pyogrio

import geomob


def test_the_daily_model_in_real_qgis(command, qgis_python, tuscany):
    towns = tuscany.set_index("name").loc[["Pisa", "Lucca"]].assign(posts=[1, 3])
    geomob.write_tessellation("towns.gpkg", towns)
    Path("flows.csv").write_text("origin,destination,flow\nPisa,Lucca,5\nLucca,Lucca,5\n")
    assert command("qgis-plugin -o plugin.zip").code == 0
    _, census = json.loads(qgis_python(Path(__file__).with_name("daily_in_qgis.py"), "plugin.zip"))

    run = pyogrio.read_dataframe("città e più/jobs.gpkg", layer="run")
    assert list(run.loc[0, ["model", "jobs", "attraction"]]) == ["daily", "posts", "posts"]
    assert ["commuting", True, 1, "graduatedSymbol"] in census["layers"]
    assert [name for name, is_shown, *_ in census["layers"] if is_shown] == ["commuting", "zones"]
