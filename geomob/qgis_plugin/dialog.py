"""The boxes of an algorithm's dialog. Each is named after the flag that it sets.

``geomob qgis-plugin`` describes every command's flags in flags.json, and the boxes draw on that.
"""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Any

from qgis import core

POLYGONS = core.QgsProcessing.SourceType.TypeVectorPolygon
LINES = core.QgsProcessing.SourceType.TypeVectorLine
POINTS = core.QgsProcessing.SourceType.TypeVectorPoint
TABLES = core.QgsProcessing.SourceType.TypeVector

MAP, TABLE, PAGE = "GeoPackage (*.gpkg)", "CSV files (*.csv)", "HTML files (*.html)"

# A menu's entries that stand for leaving its flag out.
AUTOMATIC, COUNT, DRIVING = "automatic", "count", "driving time alone"

# Parameters that are not flags, and those that are another way to give one.
OWN = ("LOAD", "EXTRA")
STAND_INS = {
    "INPUT_FILE": "INPUT",
    "MODEL_FILE": "MODEL",
    "POPULATION_FILE": "POPULATION",
    "POINTS_RELEVANCE": "RELEVANCE",
    "ROADS_FILE": "ROADS",
    "TO_POINTS": "TO",
}

_FLAGS = json.loads(Path(__file__).with_name("flags.json").read_text(encoding="utf-8"))


class Dialog(core.QgsProcessingAlgorithm):
    """Subclasses are named after their command, and declare its parameters."""

    help = ""

    def name(self) -> str:
        return type(self).__name__.lower()

    def displayName(self) -> str:
        return re.sub("(?<=.)([A-Z])", r" \1", type(self).__name__).capitalize()

    def command(self) -> str:
        return self.displayName().lower().replace(" ", "-")

    def shortHelpString(self) -> str:
        return self.help

    def createInstance(self) -> Dialog:
        return type(self)()

    def command_flags(self) -> dict[str, Any]:
        return dict(_FLAGS[self.command()])

    def positional(self) -> list[str]:
        return [name for name, flag in self.command_flags().items() if flag["is_argument"]]

    def tip(self, name: str) -> str:
        """Return a box's tip, which is the help of its flag."""
        return "" if name in OWN else str(self.command_flags()[STAND_INS.get(name, name)]["help"])

    def add(self, name: str, kind: Any, *described: Any, **settings: Any) -> None:
        parameter = kind(name, *described, **settings)
        parameter.setHelp(self.tip(name))
        self.addParameter(parameter)

    def box(self, name: str, label: str, default: Any = None, unset: str = AUTOMATIC) -> None:
        """Add the box that suits a flag. In a menu, ``unset`` stands for leaving the flag out."""
        flag = self.command_flags()[name]
        kind, default = flag["kind"], flag["default"] if default is None else default
        if flag["choices"]:
            first = default or unset
            self.menu(name, label, first, *[own for own in flag["choices"] if own != first])
        elif kind in ("int", "float"):
            self.number(name, label, kind == "int", default)
        elif kind == "bool":
            self.add(name, core.QgsProcessingParameterBoolean, label, bool(default))
        elif kind == "column":
            self.field(name, label, "INPUT")
        elif kind == "path":
            self.file(name, label)
        elif kind == "list":
            several, files = (
                core.QgsProcessingParameterMultipleLayers,
                core.QgsProcessing.SourceType.TypeFile,
            )
            self.add(name, several, label, files, optional=True)
        else:
            self.text(name, label)

    def number(self, name: str, label: str, is_whole: bool, default: Any = None) -> None:
        number = core.QgsProcessingParameterNumber
        digits = number.Type.Integer if is_whole else number.Type.Double
        self.add(name, number, label, digits, default, default is None, 0)

    def layer(self, name: str, label: str, *kinds: Any, optional: bool = True) -> None:
        self.add(
            name, core.QgsProcessingParameterFeatureSource, label, list(kinds), optional=optional
        )

    def field(self, name: str, label: str, layer: str, numeric: bool = False) -> None:
        kinds = core.QgsProcessingParameterField.DataType
        kind = kinds.Numeric if numeric else kinds.Any
        self.add(name, core.QgsProcessingParameterField, label, None, layer, kind, optional=True)

    def file(self, name: str, label: str, *usual: str) -> None:
        # Newer QGIS refuses a file that matches no pattern, though geomob may well read it.
        patterns = ";;".join([*usual, "All files (*.*)"])
        self.add(name, core.QgsProcessingParameterFile, label, optional=True, fileFilter=patterns)

    def menu(self, name: str, label: str, *choices: str) -> None:
        self.add(
            name,
            core.QgsProcessingParameterEnum,
            label,
            list(choices),
            defaultValue=choices[0],
            usesStaticStrings=True,
        )

    def text(self, name: str, label: str) -> None:
        self.add(name, core.QgsProcessingParameterString, label, optional=True)

    def advanced(self, *names: str) -> None:
        """Fold these parameters away."""
        for parameter in map(self.parameterDefinition, names):
            parameter.setFlags(
                parameter.flags() | core.QgsProcessingParameterDefinition.Flag.FlagAdvanced
            )

    def output(self, label: str, *formats: str, optional: bool = False, shown: bool = True) -> None:
        """Add what every command ends with. ``shown`` says that a map can hold the result."""
        self.text("EXTRA", f"More flags, from geomob {self.command()} --help")
        self.advanced("EXTRA")
        self.box("OVERWRITE", "Replace existing files")
        if shown:
            self.add("LOAD", core.QgsProcessingParameterBoolean, "Add the result to the map", True)
        self.destination("OUTPUT", label, ";;".join(formats), optional, by_default=True)

    def destination(
        self, name: str, label: str, patterns: str, optional: bool = True, by_default: bool = False
    ) -> None:
        kind = core.QgsProcessingParameterFileDestination
        self.add(name, kind, label, patterns, optional=optional, createByDefault=by_default)

    def map_and_report(self, label: str) -> None:
        """End with a map and a report, of which either may be skipped."""
        self.output(label, MAP, TABLE, optional=True)
        self.destination("REPORT", "Report", PAGE, by_default=True)
