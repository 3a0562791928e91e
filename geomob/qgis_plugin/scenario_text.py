"""Write the text of a scenario's file, after that of the user's own.

Python 3.9 has no TOML parser. The user's text is kept as it is, but for its name and its paths.
"""

from __future__ import annotations

import ast
import json
import re
from pathlib import Path
from typing import Any

Change = dict[str, Any]

FILE_KEYS = ("area", "lines", "stops")

_STRING = "|".join((r'"""(?:\\.|[^\\])*?"{3,5}', r"'''.*?'{3,5}", r'"(?:\\.|[^\\"])*"', "'[^']*'"))
# Comments and all other strings match too, so that nothing inside them is taken for a key.
_TOKEN = re.compile(
    rf"""(?P<lead>(?<![\w-])(?P<quote>["']?)(?P<key>[\w-]+)(?P=quote)[ \t]*=[ \t]*)"""
    rf"(?P<value>{_STRING})?|{_STRING}|#[^\n]*",
    re.DOTALL,
)
_ESCAPE = re.compile(
    r'\\(?:[btnfr"\\]|u[0-9a-fA-F]{4}|U000[0-9a-fA-F]{5}|(?P<gap>[ \t]*\n\s*)|(?P<other>.))'
)


class OwnScenario:
    """The user's file, to which changes are added. It raises a ValueError if they cannot be."""

    def __init__(self, file: Path) -> None:
        self.file, self._text = file, file.read_text(encoding="utf-8-sig")
        pairs = [own for own in _TOKEN.finditer(self._text) if own["key"]]
        if any(own["key"] == "change" for own in pairs):
            raise ValueError("Begin each of its changes with [[change]], and not with 'change ='")
        texts = [(own["key"], _read(own["value"])) for own in pairs if own["value"]]
        self.name = next((text for key, text in texts if key == "name"), file.stem)
        self.files = [self._found(text) for key, text in texts if key in FILE_KEYS]

    def _found(self, path: str) -> Path:
        return (self.file.parent / Path(path).expanduser()).resolve()

    def moved_to(self, folder: Path) -> str:
        """Return its text with no name, and with paths that work from another folder."""

        def moved(token: re.Match[str]) -> str:
            if token["value"] and token["key"] in FILE_KEYS:
                path = self._found(_read(token["value"]))
                near = path.relative_to(folder) if path.is_relative_to(folder) else path
                return token["lead"] + _written(near.as_posix())
            return "" if token["value"] and token["key"] == "name" else token[0]

        return _TOKEN.sub(moved, self._text)


def scenario_text(title: str, changes: list[Change], own: OwnScenario | None, folder: Path) -> str:
    """Return a scenario for that folder. The user's changes come first, and keep their numbers."""
    name = f"{own.name}, with {title}" if own else title
    parts = [f"name = {_written(name)}  # A geomob scenario, in format 1."]
    parts += [own.moved_to(folder.resolve()).strip()] if own else []
    for change in changes:
        keys = [f"{key} = {_written(value)}" for key, value in change.items() if value is not None]
        parts.append("\n".join(["[[change]]", *keys]))
    return "\n\n".join(parts) + "\n"


def _written(value: object) -> str:
    # JSON's strings, numbers and lists are TOML's too, but that TOML forbids a bare DEL.
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _read(string: str) -> str:
    marks = 3 if string[:3] in ('"""', "'''") else 1
    text = string[marks:-marks].removeprefix("\n")
    return text if string[0] == "'" else _ESCAPE.sub(_unescaped, text)


def _unescaped(escape: re.Match[str]) -> str:
    if escape["other"]:
        raise ValueError(f"It has {escape[0]} in its text. A path takes / and not \\")
    return "" if escape["gap"] else str(ast.literal_eval(f'"{escape[0]}"'))
