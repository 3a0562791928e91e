"""Run in QGIS's own Python: do each job that comes as a line of JSON, and answer with its times."""

import json
import os
import sys
import time

from qgis import core, utils


def install(folder):
    sys.path[:0] = [folder, core.QgsApplication.pkgDataPath() + "/python/plugins"]
    from processing.core.Processing import Processing

    Processing.initialize()
    utils.plugin_paths = [folder]
    utils.updateAvailablePlugins()
    (name,) = utils.available_plugins
    utils.loadPlugin(name)
    utils.startProcessingPlugin(name)


def run(command, files, options):
    """Fill in the boxes, type the rest as further flags, and add the results to the map."""
    import processing

    provider = core.QgsApplication.processingRegistry().providerById("geomob")
    algorithm = next(own for own in provider.algorithms() if own.command() == command).create()
    boxes, typed = dict(zip(algorithm.positional(), files)), []  # noqa: B905, for Python 3.9
    for name, value in options.items():
        if algorithm.parameterDefinition(name.upper()):
            boxes[name.upper()] = value
        else:
            typed.append(f"--{name.replace('_', '-')} '{value}'")
    context = core.QgsProcessingContext()
    context.setProject(core.QgsProject.instance())
    processing.run(algorithm, boxes | {"EXTRA": " ".join(typed), "LOAD": True}, context=context)


if __name__ == "__main__":
    application = core.QgsApplication([], False)
    application.initQgis()
    install(sys.argv[1])
    for line in sys.stdin:
        began, used = time.perf_counter(), sum(os.times()[:4])
        run(*json.loads(line))
        print(json.dumps([time.perf_counter() - began, sum(os.times()[:4]) - used]), flush=True)
        core.QgsProject.instance().clear()
    os._exit(0)  # QGIS may crash as Python tidies up.
