"""Give the plugin layers that differ from their files, and print the commands that it would run."""

import json
import shutil
from pathlib import Path

from qgis import core
from qgis.PyQt.QtCore import QDate, QDateTime, Qt, QTime
from use_in_qgis import in_qgis, in_the_test, run


def text_layer(name, settings=""):
    address = Path(name).resolve().as_uri() + "?delimiter=;&xField=lon&yField=lat&crs=EPSG:4326"
    return core.QgsVectorLayer(address + settings, name, "delimitedtext")


def gdal_layer(address):
    return core.QgsVectorLayer(str(Path(address).resolve()), address, "ogr")


def records():
    layers = {
        "text": text_layer("calls è.csv"),
        "titled text": text_layer("titled.csv", "&skipLines=1"),
        "typed text": text_layer("typed.csv"),
        "table": gdal_layer("calls è.csv"),
        "package": gdal_layer("calls.gpkg"),
        "one of two": gdal_layer("two.gpkg|layername=calls"),
    }
    for name in ("text", "typed text", "package"):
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
    return layers


def zones():
    names = ("plain", "virtual", "joined", "moved", "recoded", "limited")
    layers = {name: gdal_layer("sample_data/tuscany.shp") for name in names}
    core.QgsProject.instance().addMapLayers(list(layers.values()))
    twice = core.QgsField(layers["plain"].fields().field("population"))
    twice.setName("twice")
    layers["virtual"].addExpressionField("2 * population", twice)
    join = core.QgsVectorLayerJoinInfo()
    join.setJoinLayer(layers["plain"])
    join.setJoinFieldName("code")
    join.setTargetFieldName("code")
    join.setPrefix("other_")
    assert layers["joined"].addJoin(join)
    layers["moved"].setCrs(core.QgsCoordinateReferenceSystem("EPSG:32633"))
    layers["recoded"].setProviderEncoding("windows-1251")
    layers["limited"] = core.QgsProcessingFeatureSourceDefinition(layers["limited"].id(), False, 5)
    return layers


def command_for(algorithm, name, **parameters):
    """Keep the arguments and any copy, for the test to run where geomob is loaded already."""
    from geomob_processing import command

    kept = []

    def keep(arguments, stop_file, feedback):
        copies = shutil.copytree(stop_file.parent, Path("copies", name))
        kept.extend(own.replace(str(stop_file.parent), str(copies)) for own in arguments)

    command.run_geomob = keep
    outcome = run(algorithm, f"{name}.gpkg", **parameters)
    assert "error" not in outcome, outcome
    return kept


def main():
    seen = {name: command_for("analyze", name, INPUT=own) for name, own in records().items()}
    seen |= {name: command_for("simulate", name, INPUT=own) for name, own in zones().items()}
    calls = gdal_layer("two.gpkg|layername=calls")
    seen["key"] = command_for("analyze", "key", INPUT=calls, LOCATION="fid")
    seen["beside"] = command_for("compare", "beside", INPUT_FILE="calls è.csv", ZONES=calls)
    seen["seed"] = command_for("simulate", "seed", INPUT=calls, SEED=2**53 + 1, ROADS_FILE="a.fgb")

    shown = gdal_layer("shown.gpkg|layername=zones")
    assert next(shown.getFeatures()).isValid()
    line = ["tessellate", "sample_data/tuscany.shp", "--overwrite", "-o", "shown.gpkg"]
    seen["replacing a shown file"] = in_the_test(line).stdout.read()
    print(json.dumps(seen))


if __name__ == "__main__":
    in_qgis(main)
