"""Run an algorithm as a geomob command, and add its results to the map."""

from __future__ import annotations

import shlex
import tempfile
from pathlib import Path
from typing import Any

from qgis import core

from .dialog import AUTOMATIC, COUNT, DRIVING, OWN, STAND_INS, Dialog
from .layers import add_results, save_features
from .program import run_geomob
from .stored import origin_of
from .whole_files import LayerFile, whole_file


class Command(Dialog):
    """An algorithm whose work a geomob command does."""

    def reading_flags(self, name: str, parameters: Any) -> set[str]:
        """Return the options with which the command can be told how to read an input."""
        flag = "LAYER" if name == "INPUT" else f"{STAND_INS.get(name, name)}_LAYER"
        return {"layer"} if flag in self.command_flags() else set()

    def amend(self, given: dict[str, Any]) -> None:
        """Change the flags where the dialog and the command differ."""

    def prepareAlgorithm(self, parameters: Any, context: Any, feedback: Any) -> bool:
        # Only this thread may look at the project's layers.
        layers = {name: _layer(parameters.get(name), context) for name in self._named("source")}
        self._origins = {name: origin_of(layer) for name, layer in layers.items()}
        named_fields = {
            self.parameterAsString(parameters, name, context)
            for name in self._named("field")
            if name != "ID"
        }
        self._files: dict[str, LayerFile] = {}
        for name, layer in layers.items():
            file = whole_file(parameters.get(name), layer, named_fields)
            if file and file.reading.keys() <= self.reading_flags(name, parameters):
                self._files[name] = file
        # geomob cannot guard the files of layers that it sees as copies, or not at all.
        on_map = context.project().mapLayers().values() if context.project() else []
        origins = [*self._origins.values(), *map(origin_of, on_map)]
        self._in_use = {Path(origin["path"]).resolve() for origin in origins if "path" in origin}
        return True

    def processAlgorithm(self, parameters: Any, context: Any, feedback: Any) -> dict[str, str]:
        self._to_load: dict[str, str] = {}
        with tempfile.TemporaryDirectory() as folder:
            values = {
                own.name(): self._value(own, parameters, Path(folder), context, feedback)
                for own in self.parameterDefinitions()
            }
            given = _given_flags(values)
            self.amend(given)
            outputs = {own: given[own] for own in self._named("fileDestination") if own in given}
            for path in outputs.values():
                self._require_unused(Path(path))
            arguments = [self.command(), *_spelt(given, self.positional(), values["EXTRA"] or "")]
            feedback.pushCommandInfo(shlex.join(["geomob", *arguments]))
            if feedback.isCanceled() or not run_geomob(arguments, Path(folder, "stop"), feedback):
                return {}
        self._to_load = outputs if values.get("LOAD") else {}
        return outputs

    def postProcessAlgorithm(self, context: Any, feedback: Any) -> dict[str, str]:
        for name, path in reversed(self._to_load.items()) if context.project() else ():
            title = Path(path).stem
            if title == name:  # A temporary file is named after its parameter.
                label = self.parameterDefinition(name).description()
                title = self.displayName() if name == "OUTPUT" else label
            add_results(path, title, context.project())
        return {}

    def _require_unused(self, output: Path) -> None:
        if output.resolve() in self._in_use:
            raise core.QgsProcessingException(
                f"'{output}' is an input, or is on the map. Choose another name."
            )

    def _named(self, kind: str) -> list[str]:
        return [own.name() for own in self.parameterDefinitions() if own.type() == kind]

    def _value(
        self, definition: Any, parameters: Any, folder: Path, context: Any, feedback: Any
    ) -> Any:
        name, kind = definition.name(), definition.type()
        asked = parameters, name, context
        if parameters.get(name, definition.defaultValue()) in (None, ""):
            return None
        if kind == "source":
            return self._files.get(name) or save_features(
                self.parameterAsSource(*asked),
                self._origins[name],
                folder / name,
                context,
                feedback,
            )
        if kind == "number":
            return f"{self.parameterAsDouble(*asked):.15g}"
        if kind == "enum":
            chosen = self.parameterAsEnumString(*asked)
            return None if chosen in (AUTOMATIC, COUNT, DRIVING) else chosen
        readers: Any = {
            "boolean": self.parameterAsBoolean,
            "fileDestination": self.parameterAsFileOutput,
            "multilayer": self.parameterAsFileList,
        }
        return readers.get(kind, self.parameterAsString)(*asked)


def _given_flags(values: dict[str, Any]) -> dict[str, Any]:
    """Keep the values that set a flag, each under that flag's name."""
    given = {name: value for name, value in values.items() if value and name not in OWN}
    for name, usual in STAND_INS.items():
        if name in given:
            if usual in given and usual != "MODEL":
                raise core.QgsProcessingException(f"Give either {usual} or {name}, not both.")
            given[usual] = given.pop(name)
    return given


def _spelt(given: dict[str, Any], positional: list[str], extra: str) -> list[str]:
    """Return the flags, then those that the user typed, and then the main inputs."""
    if "INPUT" not in given:
        raise core.QgsProcessingException("Choose the records: a layer or a file.")
    plain = {}
    for name, value in given.items():
        plain[name] = value.path if isinstance(value, LayerFile) else value
        if isinstance(value, LayerFile):
            prefix = "" if name == "INPUT" else f"{name}_"
            plain.update({prefix + flag: setting for flag, setting in value.reading.items()})
    main = [plain.pop(name) for name in positional]
    flags = [
        "--" + name.lower().replace("_", "-") + ("" if value is True else f"={value}")
        for name, values in plain.items()
        for value in (values if isinstance(values, list) else [values])
    ]
    try:
        # Doubled, the backslashes of a Windows path stay as they were typed.
        return [*flags, *shlex.split(extra.replace("\\", "\\\\")), "--", *main]
    except ValueError as error:
        raise core.QgsProcessingException(f"The further flags cannot be read: {error}.") from None


def _layer(value: Any, context: Any) -> Any:
    if isinstance(value, core.QgsProcessingFeatureSourceDefinition):
        value = value.source.staticValue()
    if isinstance(value, str) and value:
        return core.QgsProcessingUtils.mapLayerFromString(value, context)
    return value if isinstance(value, core.QgsMapLayer) else None
