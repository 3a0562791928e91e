"""Install the plugin's zip, use it as a person would, and print what happened as JSON."""

import io
import json
import os
import subprocess
import sys
import warnings
import zipfile
from multiprocessing.connection import Client
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

from qgis import core, utils

FOLDER = Path("città e più").resolve()


class Feedback(core.QgsProcessingFeedback):
    def __init__(self):
        super().__init__()
        self.said, self.steps = [], []
        self.progressChanged.connect(self.steps.append)

    def pushInfo(self, text):
        self.said.append(text)

    pushConsoleInfo = pushInfo


def install(archive):
    sys.path[:0] = [str(FOLDER / "plugins"), core.QgsApplication.pkgDataPath() + "/python/plugins"]
    with zipfile.ZipFile(archive) as packed:
        packed.extractall(FOLDER / "plugins")
    from processing.core.Processing import Processing

    Processing.initialize()
    warnings.filterwarnings("error", module="geomob_processing")
    for about_qgis_or_gdal in ("Qgs.* is deprecated", "Neither .*UseExceptions"):
        warnings.filterwarnings("error", about_qgis_or_gdal)
    utils.plugin_paths = [str(FOLDER / "plugins")]
    utils.updateAvailablePlugins()
    (name,) = utils.available_plugins
    assert utils.loadPlugin(name)
    assert utils.startProcessingPlugin(name)


def in_the_test(arguments, stop_file=None):
    """Have the test's own process run a command, and return what stands for the program."""
    with Client(sys.argv[2]) as pipe:
        pipe.send(arguments)
        code, text = pipe.recv()
    return SimpleNamespace(stdout=io.StringIO(text), wait=lambda: code)


def run(*arguments, **parameters):
    with patch("geomob_processing.program._start", in_the_test):
        return run_program(*arguments, **parameters)


def run_program(algorithm, output, feedback=None, **parameters):
    import processing

    feedback, root = feedback or Feedback(), core.QgsProject.instance().layerTreeRoot()
    if output:
        parameters["OUTPUT"] = str(FOLDER / output)
    try:
        outcome = {"results": processing.run(f"geomob:{algorithm}", parameters, feedback=feedback)}
    except core.QgsProcessingException as error:
        outcome = {"error": str(error)}
    group = output and root.findGroup(Path(output).stem)
    outcome["layers"] = [
        [node.name(), node.isVisible(), node.layer().featureCount(), node.layer().renderer().type()]
        for node in (group.findLayers() if group else [])
        if node.layer().isSpatial()
    ]
    return outcome | {"said": feedback.said, "steps": feedback.steps}


def main():
    from processing.core.ProcessingConfig import ProcessingConfig

    project = core.QgsProject.instance()
    tuscany = core.QgsVectorLayer("sample_data/tuscany.shp", "Toscana/è", "ogr")
    address = Path("calls.csv").resolve().as_uri() + "?xField=lon&yField=lat&crs=EPSG:4326"
    calls = core.QgsVectorLayer(address, "calls", "delimitedtext")
    project.addMapLayers([tuscany, calls])
    tuscany.selectByExpression("name IN ('Pisa', 'Lucca', 'Livorno')")
    selected = core.QgsProcessingFeatureSourceDefinition(tuscany.id(), True)
    cells, impatient = str(FOLDER / "celle è.gpkg"), Feedback()
    impatient.progressChanged.connect(impatient.cancel)
    # On Windows, terminating a program gives it no time to tidy up.
    subprocess.Popen.terminate = subprocess.Popen.kill
    os.environ.update(PYTHONHOME="/nowhere", PYTHONPATH="/nowhere")

    outcomes = {
        "tessellate": run(
            "tessellate", cells, INPUT=selected, SHAPE="hexagon", SIZE_KM=2, RELEVANCE="population"
        ),
        "simulate": run_program(
            "simulate", "run.gpkg", INPUT=cells, AGENTS=20, HOURS=50, SEED=0, EXTRA="--rho 0.3"
        ),
        "analyze": run("analyze", "analysis.gpkg", INPUT=calls, USER="caller"),
        "compare": run(
            "compare",
            "scores.gpkg",
            INPUT_FILE="calls.csv",
            ZONES=tuscany,
            MODEL="s-epr",
            EXTRA="--runs 1",
        ),
        "report alone": run(
            "compare", None, INPUT=calls, REPORT=str(FOLDER / "è.html"), EXTRA="--runs 1"
        ),
        "chained": run("analyze", "chained.gpkg", INPUT=str(FOLDER / "run.gpkg")),
        "zoned times": run(
            "analyze",
            "times.gpkg",
            INPUT=str(FOLDER / "run.gpkg|layername=visits"),
            TIMEZONE="Asia/Tokyo",
        ),
        "failing": run_program("simulate", "failed.gpkg", INPUT=tuscany),
        "cancelled": run_program(
            "simulate", "cancelled.gpkg", impatient, INPUT=cells, AGENTS=2_000_000
        ),
        "onto its input": run("simulate", cells, INPUT=cells, OVERWRITE=True),
    }
    ProcessingConfig.setSettingValue("GEOMOB_PROGRAM", str(FOLDER / "nothing"))
    outcomes["no program"] = run_program("simulate", "failed.gpkg", INPUT=cells)
    project.clear()
    print(json.dumps(outcomes))


def in_qgis(use):
    FOLDER.mkdir()
    application = core.QgsApplication([], False, str(Path("profile").resolve()))
    application.initQgis()
    assert Path.cwd() in Path(core.QgsSettings().fileName()).parents
    install(sys.argv[1])
    use()
    sys.stdout.flush()
    os._exit(0)  # QGIS can crash while it tears down Python's providers.


if __name__ == "__main__":
    in_qgis(main)
