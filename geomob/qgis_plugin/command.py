"""An algorithm that is a geomob command: each parameter is named after the flag that it sets."""

from __future__ import annotations

import re
import shlex
import tempfile
from pathlib import Path
from typing import Any

from qgis import core

from .layers import add_results, save_features
from .program import run_geomob
from .stored import origin_of

POLYGONS = core.QgsProcessing.SourceType.TypeVectorPolygon
POINTS = core.QgsProcessing.SourceType.TypeVectorPoint
TABLES = core.QgsProcessing.SourceType.TypeVector

# Parameters that are not flags, and those that are another way to give one.
_OWN = ("LOAD", "EXTRA")
_STAND_INS = {
    "INPUT_FILE": "INPUT",
    "MODEL_FILE": "MODEL",
    "POPULATION_FILE": "POPULATION",
    "POINTS_RELEVANCE": "RELEVANCE",
}


class Command(core.QgsProcessingAlgorithm):
    """Subclasses are named after their command, and declare its parameters."""

    help = ""
    positional: tuple[str, ...] = ("INPUT",)

    def name(self) -> str:
        return type(self).__name__.lower()

    def displayName(self) -> str:
        return re.sub("(?<=.)([A-Z])", r" \1", type(self).__name__).capitalize()

    def command(self) -> str:
        return self.displayName().lower().replace(" ", "-")

    def shortHelpString(self) -> str:
        return self.help

    def createInstance(self) -> Command:
        return type(self)()

    def layer(self, name: str, label: str, *kinds: Any, optional: bool = True) -> None:
        self.addParameter(
            core.QgsProcessingParameterFeatureSource(name, label, list(kinds), optional=optional)
        )

    def field(self, name: str, label: str, layer: str, numeric: bool = False) -> None:
        kinds = core.QgsProcessingParameterField.DataType
        kind = kinds.Numeric if numeric else kinds.Any
        self.addParameter(
            core.QgsProcessingParameterField(name, label, None, layer, kind, optional=True)
        )

    def file(self, name: str, label: str, patterns: str = "All files (*.*)") -> None:
        optional = name not in self.positional
        self.addParameter(
            core.QgsProcessingParameterFile(name, label, optional=optional, fileFilter=patterns)
        )

    def number(
        self, name: str, label: str, default: float | None = None, whole: bool = True
    ) -> None:
        kinds = core.QgsProcessingParameterNumber.Type
        kind = kinds.Integer if whole else kinds.Double
        self.addParameter(
            core.QgsProcessingParameterNumber(name, label, kind, default, default is None, 0)
        )

    def choice(self, name: str, label: str, *choices: str) -> None:
        self.addParameter(
            core.QgsProcessingParameterEnum(
                name, label, list(choices), defaultValue=choices[0], usesStaticStrings=True
            )
        )

    def advanced(self, parameter: Any) -> None:
        parameter.setFlags(
            parameter.flags() | core.QgsProcessingParameterDefinition.Flag.FlagAdvanced
        )
        self.addParameter(parameter)

    def outputs(self, label: str, report: bool = False) -> None:
        """Add what every command ends with."""
        self.advanced(
            core.QgsProcessingParameterString(
                "EXTRA", f"More flags, from geomob {self.command()} --help", optional=True
            )
        )
        self.addParameter(
            core.QgsProcessingParameterBoolean("OVERWRITE", "Replace existing files", False)
        )
        self.addParameter(
            core.QgsProcessingParameterBoolean("LOAD", "Add the result to the map", True)
        )
        self.addParameter(
            core.QgsProcessingParameterFileDestination("OUTPUT", label, "GeoPackage (*.gpkg)")
        )
        if report:
            self.addParameter(
                core.QgsProcessingParameterFileDestination(
                    "REPORT", "Report", "HTML files (*.html)", optional=True
                )
            )

    def prepareAlgorithm(self, parameters: Any, context: Any, feedback: Any) -> bool:
        sources = [own.name() for own in self.parameterDefinitions() if own.type() == "source"]
        self._origins = {name: origin_of(_layer(parameters.get(name), context)) for name in sources}
        # geomob sees only copies of the layers, so it cannot guard their files itself.
        on_map = context.project().mapLayers().values() if context.project() else []
        origins = [*self._origins.values(), *map(origin_of, on_map)]
        self._in_use = {Path(origin["path"]).resolve() for origin in origins if "path" in origin}
        return True

    def processAlgorithm(self, parameters: Any, context: Any, feedback: Any) -> dict[str, str]:
        self._to_load = None
        with tempfile.TemporaryDirectory() as folder:
            values = {
                own.name(): self._value(own, parameters, Path(folder), context, feedback)
                for own in self.parameterDefinitions()
            }
            if Path(values["OUTPUT"]).resolve() in self._in_use:
                raise core.QgsProcessingException(
                    f"'{values['OUTPUT']}' is an input, or is on the map. Choose another name."
                )
            if feedback.isCanceled() or not run_geomob(
                [self.command(), *_arguments(values, self.positional)],
                Path(folder, "stop"),
                feedback,
            ):
                return {}
        self._to_load = values["OUTPUT"] if values["LOAD"] else None
        return {name: values[name] for name in ("OUTPUT", "REPORT") if values.get(name)}

    def postProcessAlgorithm(self, context: Any, feedback: Any) -> dict[str, str]:
        if self._to_load and context.project():
            stem = Path(self._to_load).stem
            add_results(
                self._to_load, self.displayName() if stem == "OUTPUT" else stem, context.project()
            )
        return {}

    def _value(
        self, definition: Any, parameters: Any, folder: Path, context: Any, feedback: Any
    ) -> Any:
        asked, kind = (parameters, definition.name(), context), definition.type()
        if parameters.get(definition.name(), definition.defaultValue()) in (None, ""):
            return None
        if kind == "source":
            given = parameters[definition.name()]
            if isinstance(given, str) and given.lower().endswith(".gpkg") and Path(given).is_file():
                return given  # Of an earlier result's layers, geomob knows which it needs.
            return save_features(
                self.parameterAsSource(*asked),
                self._origins[definition.name()],
                folder / definition.name(),
                context,
                feedback,
            )
        if kind == "number":
            return f"{self.parameterAsDouble(*asked):.15g}"
        readers: Any = {
            "boolean": self.parameterAsBoolean,
            "enum": self.parameterAsEnumString,
            "fileDestination": self.parameterAsFileOutput,
        }
        return readers.get(kind, self.parameterAsString)(*asked)


def _layer(value: Any, context: Any) -> Any:
    if isinstance(value, core.QgsProcessingFeatureSourceDefinition):
        value = value.source.staticValue()
    if isinstance(value, str) and value:
        return core.QgsProcessingUtils.mapLayerFromString(value, context)
    return value if isinstance(value, core.QgsMapLayer) else None


def _arguments(values: dict[str, Any], positional: tuple[str, ...]) -> list[str]:
    given = {name: value for name, value in values.items() if value and name not in _OWN}
    for name, usual in _STAND_INS.items():
        if name in given:
            if usual in given and usual != "MODEL":
                raise core.QgsProcessingException(f"Give either {usual} or {name}, not both.")
            given[usual] = given.pop(name)
    if "POINTS" in given and given["SHAPE"] == "square":
        del given["SHAPE"]  # That is only the default, and points mean Voronoi cells.
    if "INPUT" not in given:
        raise core.QgsProcessingException("Choose the records: a layer or a file.")
    main = [given.pop(name) for name in positional]
    flags = [
        "--" + name.lower().replace("_", "-") + ("" if value is True else f"={value}")
        for name, value in given.items()
    ]
    try:
        # Doubled, the backslashes of a Windows path stay as they were typed.
        return [*flags, *shlex.split((values["EXTRA"] or "").replace("\\", "\\\\")), "--", *main]
    except ValueError as error:
        raise core.QgsProcessingException(f"The further flags cannot be read: {error}.") from None
