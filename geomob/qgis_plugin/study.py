"""Algorithms that take a scenario, from a file, from layers that the user has drawn, or both."""

from __future__ import annotations

import os
import shutil
import tempfile
from pathlib import Path
from typing import Any

from qgis import core

from .command import Command
from .dialog import LINES, POINTS, POLYGONS
from .drawn import as_drawn, drawn_changes
from .layers import save_features
from .scenario_text import OwnScenario, scenario_text

_TOML = "TOML (*.toml)"
_KEPT = "KEPT_SCENARIO"
# These boxes set no flag. Each but the last is a layer, or begins with the name of its layer.
_TIPS = {
    "NEW_ROADS": "Lines, which join the roads where their ends come within 100 m.",
    "NEW_ROADS_KMH": "The cars' speed on an empty road. Default: a field of speeds or classes.",
    "NEW_ROADS_LANES": "The lanes of both directions together.",
    "NEW_ROADS_PATH": "Only walkers and cyclists may use them.",
    "NEW_SITE": "Points share the residents and jobs evenly, and polygons by their area.",
    "NEW_SITE_PEOPLE": "The people who move into the region, to live at the site.",
    "NEW_SITE_JOBS": "The workers who leave their old workplaces for the site.",
    "NEW_SITE_FROM": "Ids or names, with commas between. Default: anywhere, but mostly nearby.",
    "NEW_STOPS": "Points, in the order of any field 'order', or else as they were drawn.",
    "NEW_STOPS_MINUTES": "The time from one run to the next, in each direction.",
    "NEW_STOPS_KMH": "The line's mean speed, counting its stops.",
    _KEPT: "A scenario's file to run again. Copies of the drawn layers are saved beside it.",
}
_LAYERS = ("NEW_ROADS", "NEW_SITE", "NEW_STOPS")


class Study(Command):
    """An algorithm whose command takes a scenario."""

    def tip(self, name: str) -> str:
        return _TIPS.get(name) or super().tip(name)

    def ask_for_scenario(self, label: str, folded: bool = False) -> None:
        """Add the boxes for a file, and for what is drawn, which may be folded away."""
        self.file("SCENARIO", label, _TOML)
        self.layer("NEW_ROADS", "New roads", LINES)
        self.number("NEW_ROADS_KMH", "Their speed (km/h)", False)
        self.number("NEW_ROADS_LANES", "Their lanes, both ways together", True)
        self.add(
            "NEW_ROADS_PATH",
            core.QgsProcessingParameterBoolean,
            "They are paths, for walking and cycling",
            False,
        )
        self.layer("NEW_SITE", "A new site", POINTS, POLYGONS)
        self.number("NEW_SITE_PEOPLE", "Its residents", True)
        self.number("NEW_SITE_JOBS", "Its jobs", True)
        self.text("NEW_SITE_FROM", "Zones that the jobs leave, if they move")
        self.layer("NEW_STOPS", "A new line's stops", POINTS)
        self.number("NEW_STOPS_MINUTES", "Its minutes between runs", False)
        self.number("NEW_STOPS_KMH", "Its speed (km/h)", False)
        if folded:
            self.advanced(*_TIPS.keys() - {_KEPT})

    def ask_to_keep(self) -> None:
        """Add the output that saves what is drawn."""
        self.destination(_KEPT, "The drawn scenario, to run again", _TOML)

    def processAlgorithm(self, parameters: Any, context: Any, feedback: Any) -> dict[str, str]:
        others = {name: value for name, value in parameters.items() if name not in _TIPS}
        drawn = self._drawn(parameters, context)
        if not drawn:
            if "SCENARIO" in self.positional() and not others.get("SCENARIO"):
                raise core.QgsProcessingException(
                    "Choose a scenario's file, or a layer of new roads, a site or stops."
                )
            return super().processAlgorithm(others, context, feedback)
        own, kept = self._own_scenario(parameters, context), drawn.get(_KEPT)
        *first, last = dict.fromkeys(drawn[name].sourceName() for name in _LAYERS if name in drawn)
        title = f"{', '.join(first)} and {last}" if first else last
        with tempfile.TemporaryDirectory() as temporary:
            draft = Path(temporary, kept.name if kept else "drawn.toml")

            def copied(name: str, what: str) -> str:
                layer, folder = drawn[name], draft.with_name(name)
                features = as_drawn(layer)
                path = save_features(
                    layer, self._origins[name], folder, context, feedback, features
                )
                return Path(path).rename(draft.with_name(f"{draft.stem}_{what}.gpkg")).name

            changes = drawn_changes(drawn, copied, context)
            copies = list(draft.parent.glob("*.gpkg"))
            if kept:
                self._require_free(
                    [kept.with_name(file.name) for file in (draft, *copies)], others, context
                )
            text = scenario_text(title, changes, own, draft.parent)
            draft.write_text(text, encoding="utf-8")
            for line in filter(None, text.splitlines()):
                feedback.pushConsoleInfo(line)
            results = super().processAlgorithm(others | {"SCENARIO": str(draft)}, context, feedback)
            # Only now, so that a run that fails or is cancelled leaves nothing.
            if kept and results:
                for file in copies:
                    shutil.copyfile(file, kept.with_name(file.name))
                kept.write_text(scenario_text(title, changes, own, kept.parent), encoding="utf-8")
                results = results | {_KEPT: str(kept)}
        return results

    def _drawn(self, parameters: Any, context: Any) -> dict[str, Any]:
        """Return those of the boxes above that are filled in, and refuse any that has no use."""
        readers: Any = {
            "source": self.parameterAsSource,
            "number": self.parameterAsDouble,
            "boolean": self.parameterAsBoolean,
            "string": lambda *asked: self.parameterAsString(*asked).strip(),
            "fileDestination": lambda *asked: Path(self.parameterAsFileOutput(*asked)),
        }
        drawn = {}
        for name in _TIPS:
            if parameters.get(name) not in (None, ""):
                value = readers[self.parameterDefinition(name).type()](parameters, name, context)
                if value is not False and value != "":
                    drawn[name] = (
                        int(value) if isinstance(value, float) and not value % 1 else value
                    )
        needs = {name: [own] for own in _LAYERS for name in _TIPS if name.startswith(f"{own}_")}
        needs |= {
            "NEW_SITE": ["NEW_SITE_PEOPLE", "NEW_SITE_JOBS"],
            "NEW_SITE_FROM": ["NEW_SITE_JOBS"],
            _KEPT: list(_LAYERS),
        }
        for name, any_of in needs.items():
            if name in drawn and not any(drawn.get(own) not in (None, 0) for own in any_of):
                box, *wanted = (
                    self.parameterDefinition(own).description() for own in (name, *any_of)
                )
                raise core.QgsProcessingException(
                    f"'{box}' needs {' or '.join(f'{own!r}' for own in wanted)} too."
                )
        return drawn

    def _own_scenario(self, parameters: Any, context: Any) -> OwnScenario | None:
        if not parameters.get("SCENARIO"):
            return None
        file = Path(self.parameterAsString(parameters, "SCENARIO", context))
        try:
            own = OwnScenario(file)
        except (OSError, ValueError) as error:
            reason = "Save it as UTF-8" if isinstance(error, UnicodeError) else error
            raise core.QgsProcessingException(
                f"What is drawn cannot be added to '{file.name}'. {reason}."
            ) from None
        self._in_use |= {file.resolve(), *own.files}
        return own

    def _require_free(self, files: list[Path], parameters: Any, context: Any) -> None:
        """Refuse now what would keep the scenario from being saved after the run."""
        outputs = {
            Path(self.parameterAsFileOutput(parameters, name, context)).resolve()
            for name in self._named("fileDestination")
            if parameters.get(name)
        }
        may_replace = self.parameterAsBoolean(parameters, "OVERWRITE", context)
        for file in files:
            self._require_unused(file)
            faults = {
                "is another of the outputs. Choose another name": file.resolve() in outputs,
                "exists. Choose another name, or tick Replace existing files": (
                    file.exists() and not may_replace
                ),
                "cannot be written. Choose another folder": not os.access(file.parent, os.W_OK),
            }
            for fault in filter(faults.get, faults):
                raise core.QgsProcessingException(f"'{file}' {fault}.")
