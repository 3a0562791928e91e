"""Find the outputs that a call asks for, and refuse before any work what cannot be written."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple

from geomob.errors import InputError, listing
from geomob.files import AnyPath
from geomob.measures.options import Classing
from geomob.options import changed, declared
from geomob.outputs.options import MAP_ONLY, File, Setting
from geomob.outputs.output import FileOutput


class Chosen(NamedTuple):
    """An output to be."""

    option: str
    kind: type[FileOutput]
    file: Path


def chosen_outputs(
    declaration: type, options: Mapping[str, Any], inputs: Sequence[AnyPath | None]
) -> list[Chosen]:
    """Check each file that a set of options names."""
    chosen = []
    for name, paths in changed(declaration, options).items():
        if isinstance(option := declared(declaration)[name], File):
            for path in paths if isinstance(paths, list | tuple) else [paths]:
                kind = kind_for(path, option.by)
                chosen.append(Chosen(name, kind, kind.check(path, options, inputs)))
    refuse_unused(declaration, options, [own.kind for own in chosen])
    _require_apart(chosen)
    return chosen


def kind_for(path: AnyPath, by: str) -> type[FileOutput]:
    """Pick, among the classes of a ``File``, the one for a name's suffix."""
    kinds = [resolve_name(f"geomob.outputs.kinds.{name}") for name in by.split()]
    for kind in kinds:
        if not kind.formats or Path(path).name.lower().endswith(kind.formats):
            return kind
    formats = listing(suffix for kind in kinds for suffix in kind.formats)
    raise InputError(f"The name '{Path(path).name}' must end in one of {formats}.")


def refuse_unused(
    declaration: type, options: Mapping[str, Any], kinds: Iterable[type[FileOutput]]
) -> None:
    """Refuse a setting that none of the outputs would use."""
    used = {name for kind in kinds for name in kind.uses}
    for name in changed(declaration, options):
        option = declared(declaration)[name]
        if name not in used and (isinstance(option, Setting) or name in declared(Classing)):
            raise InputError(f"`{name}` {getattr(option, 'unused', MAP_ONLY)}")


def _require_apart(chosen: list[Chosen]) -> None:
    """Refuse a run with no output, or with two of one name."""
    if not chosen:
        raise InputError(
            "Give an `output` file, a `report`, a `dataset` folder, or a file for `presence`, `od` "
            "or `mixing`."
        )
    seen: dict[str, Chosen] = {}
    for own in chosen:
        # Many disks ignore the letter case.
        if (other := seen.setdefault(str(own.file.resolve()).casefold(), own)) is not own:
            both = (
                "Two files"
                if other.option == own.option
                else f"`{other.option}` and `{own.option}`"
            )
            raise InputError(f"{both} are both '{own.file}'. Give each its own.")
