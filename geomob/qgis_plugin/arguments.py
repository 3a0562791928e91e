"""Spell a dialog's values as the arguments of a command."""

from __future__ import annotations

import shlex
from typing import Any

from qgis.core import QgsProcessingException

from .whole_files import LayerFile

# A menu's entries that stand for leaving its flag out.
AUTOMATIC, COUNT = "automatic", "count"

# Parameters that are not flags, and those that are another way to give one.
OWN = ("LOAD", "EXTRA")
STAND_INS = {
    "INPUT_FILE": "INPUT",
    "MODEL_FILE": "MODEL",
    "POPULATION_FILE": "POPULATION",
    "POINTS_RELEVANCE": "RELEVANCE",
    "ROADS_FILE": "ROADS",
}


def given_flags(values: dict[str, Any]) -> dict[str, Any]:
    """Keep the values that set a flag, each under that flag's name."""
    given = {name: value for name, value in values.items() if value and name not in OWN}
    for name, usual in STAND_INS.items():
        if name in given:
            if usual in given and usual != "MODEL":
                raise QgsProcessingException(f"Give either {usual} or {name}, not both.")
            given[usual] = given.pop(name)
    return given


def spelt(given: dict[str, Any], positional: list[str], extra: str) -> list[str]:
    """Return the flags, then those that the user typed, and then the main inputs."""
    if "INPUT" not in given:
        raise QgsProcessingException("Choose the records: a layer or a file.")
    plain = {}
    for name, value in given.items():
        plain[name] = value.path if isinstance(value, LayerFile) else value
        if isinstance(value, LayerFile):
            prefix = "" if name == "INPUT" else f"{name}_"
            plain.update({prefix + flag: setting for flag, setting in value.reading.items()})
    main = [plain.pop(name) for name in positional]
    flags = [
        "--" + name.lower().replace("_", "-") + ("" if value is True else f"={value}")
        for name, value in plain.items()
    ]
    try:
        # Doubled, the backslashes of a Windows path stay as they were typed.
        return [*flags, *shlex.split(extra.replace("\\", "\\\\")), "--", *main]
    except ValueError as error:
        raise QgsProcessingException(f"The further flags cannot be read: {error}.") from None
