"""Run the plugin on layers whose values QGIS changes, and print the errors as JSON."""

import json
import subprocess
from pathlib import Path

from qgis import core
from qgis.PyQt.QtCore import QDate, QDateTime, Qt, QTime
from use_in_qgis import in_qgis, run


def text_layer(name):
    address = Path(name).resolve().as_uri() + "?delimiter=;&xField=lon&yField=lat&crs=EPSG:4326"
    return core.QgsVectorLayer(address, name, "delimitedtext")


def main():
    from processing.core.ProcessingConfig import ProcessingConfig

    layers = {
        "text": text_layer("calls è.csv"),
        "typed text": text_layer("typed.csv"),
        "package": core.QgsVectorLayer("calls.gpkg", "package", "ogr"),
    }
    for name in ("text", "package"):
        layers[f"filtered {name}"] = layers[name].clone()
        assert layers[f"filtered {name}"].setSubsetString("lon > 10.15")
    edited = layers["edited"] = layers["package"].clone()
    core.QgsProject.instance().addMapLayers(list(layers.values()))
    edited.startEditing()
    early = QDateTime(QDate(2025, 3, 29), QTime(12, 0), Qt.TimeSpec.LocalTime)
    assert edited.changeAttributeValue(1, edited.fields().indexOf("time"), early)
    for name in ("text", "package"):
        layers[name].selectByExpression("lon > 10.15")
        layers[f"selected {name}"] = core.QgsProcessingFeatureSourceDefinition(
            layers[name].id(), True
        )
    outcomes = {
        name: run("analyze", f"{name}.gpkg", INPUT=layer, LOAD=False)
        for name, layer in layers.items()
    }
    outcomes["seed"] = run(
        "simulate", "seed.gpkg", INPUT="sample_data/tuscany.shp", MODEL="epr", AGENTS=2, HOURS=9,
        SEED=2**53 + 1,
    )  # fmt: skip
    errors = {name: outcome["error"] for name, outcome in outcomes.items() if "error" in outcome}
    program = ProcessingConfig.getSetting("GEOMOB_PROGRAM")
    line = ["simulate", "sample_data/tuscany.shp", "--model=epr", "--agents=2", "--overwrite", "-o"]
    shown = outcomes["seed"]["results"]["OUTPUT"]
    done = subprocess.run([program, *line, shown], capture_output=True, text=True)
    print(json.dumps({"errors": errors, "replacing a shown file": done.stderr}))


if __name__ == "__main__":
    in_qgis(main)
