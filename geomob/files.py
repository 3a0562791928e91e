"""The rules for every file: inputs exist, and outputs are written whole or not at all."""

import json
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from geomob.errors import InputError, MissingFileError, OutputExistsError, listing
from geomob.scratch import reserved, room_for, scratch_folder

# Raise this only together with a migration for the files that users already hold.
FORMAT_VERSION = 1
VERSION_KEY = "geomob_format_version"
VERSION_MARK = {VERSION_KEY: str(FORMAT_VERSION)}  # for a file's metadata

UNFINISHED = ".unfinished"
MANIFEST = "_geomob.json"

AnyPath = str | os.PathLike[str]

_SHAPEFILE_PARTS = (".shx", ".dbf", ".prj", ".cpg", ".qix", ".sbn", ".sbx")


def existing_file(path: AnyPath) -> Path:
    """Return the path of an input, which must exist."""
    if isinstance(path, list | tuple):
        raise InputError("Give one path. Several files of records can be read as their folder.")
    file = Path(path).expanduser()
    if file.name.endswith(UNFINISHED) or (
        not file.exists() and Path(f"{file}{UNFINISHED}").exists()
    ):
        raise InputError(f"The run that writes '{path}' is unfinished. Repeat its command first.")
    if not file.exists():
        raise MissingFileError(f"There is no file '{path}'. Check the path and its spelling.")
    return file


def source_of(given: object) -> AnyPath | None:
    """Return the file that an input is, or that it was read from."""
    if isinstance(given, str | os.PathLike):
        return given
    return getattr(given, "attrs", {}).get("source")


def require_known_version(version: int, file: Path) -> None:
    """Refuse a file from a later geomob, which this one might misread."""
    if version > FORMAT_VERSION:
        raise InputError(
            f"{file.name} has format version {version}, and this geomob reads up to "
            f"{FORMAT_VERSION}. Upgrade geomob."
        )


def read_manifest(folder: Path) -> dict[str, Any]:
    """Return the record of a dataset's run, in which ``parts`` counts its Parquet files."""
    file = folder / MANIFEST
    try:
        record = json.loads(file.read_bytes())
        is_whole = isinstance(json.loads(record["parameters"]), dict) and all(
            isinstance(record[name], int) for name in ("format_version", "parts", "seed")
        )
    except (ValueError, TypeError, KeyError):
        is_whole = False
    if not is_whole:
        raise InputError(
            f"'{file}' is damaged. Copy it again, or simulate the dataset afresh with `overwrite`."
        )
    require_known_version(record["format_version"], file)
    return record


def check_output(
    path: AnyPath,
    *,
    overwrite: bool,
    inputs: Iterable[AnyPath | None] = (),
    formats: tuple[str, ...] = (),
) -> Path:
    """Refuse, before any work, a path that cannot or must not be written."""
    file = Path(path).expanduser()
    if formats and file.suffix.lower() not in formats:
        raise InputError(f"The name '{file.name}' must end in one of {listing(formats)}.")
    check_place(file, inputs)
    if file.is_dir():
        raise OutputExistsError(f"'{file}' is a folder. Choose another name.")
    if file.exists() and not overwrite:
        raise OutputExistsError(f"'{file}' exists. Choose another name, or use `overwrite`.")
    _require_closed(file)
    return file


def check_place(output: AnyPath, inputs: Iterable[AnyPath | None]) -> None:
    """Refuse a file or a folder that has nowhere to go, or that would change an input."""
    path = Path(output).expanduser()
    if not path.parent.is_dir():
        raise MissingFileError(f"There is no folder '{path.parent}'. Create it first.")
    for source in (Path(given).expanduser() for given in inputs if given):
        if source.exists():
            _require_apart(path, source)
    if (path.parent / MANIFEST).exists():
        raise OutputExistsError(
            f"'{path.parent}' is a dataset, and takes no other file. Write elsewhere."
        )
    if not os.access(path.parent, os.W_OK):
        raise InputError(f"The folder '{path.parent}' is read-only. Write somewhere else.")


def _require_apart(output: Path, source: Path) -> None:
    if _is_within(output.parent, source):
        raise OutputExistsError(
            f"'{output}' is inside '{source}', which is an input. Write outside that folder."
        )
    if output.exists() and any(_is_within(file, output) for file in _files_of(source)):
        raise OutputExistsError(f"'{output}' is an input, and stays. Choose another name.")


def _is_within(path: Path, other: Path) -> bool:
    """Say whether a path is another or lies under it, whatever the links and the letter case."""
    real = path.resolve()
    return real.exists() and any(map(other.samefile, (real, *real.parents)))


def _files_of(source: Path) -> Iterator[Path]:
    """Yield an input, and what is read with it from elsewhere."""
    yield source
    if source.is_dir():
        yield from (file for file in source.rglob("*") if file.is_symlink())
    elif source.suffix.lower() == ".shp":
        for suffix in _SHAPEFILE_PARTS:
            yield from (source.with_suffix(suffix), source.with_suffix(suffix.upper()))


def _require_closed(file: Path) -> None:
    # SQLite would replay the old file's log into the new one and corrupt it.
    if Path(f"{file}-wal").exists():
        program: str | None = f"another program, such as QGIS ({file.name}-wal exists)"
    else:
        program = _program_holding(file) if file.exists() else None
    if program:
        raise OutputExistsError(
            f"'{file}' is open in {program}. Close it there, or choose another name."
        )


def _program_holding(file: Path) -> str | None:
    """Name another program that has a file open, among those that the system lets us see."""
    if sys.platform == "win32":
        try:
            file.rename(file)  # Windows renames no file that is open.
        except PermissionError:
            return "another program"
        return None
    import psutil

    path = str(file.resolve())
    for process in psutil.process_iter(["name", "open_files"]):
        held = (opened.path for opened in process.info["open_files"] or ())
        if process.pid != os.getpid() and path in held:
            return f"another program ({process.info['name']}, process {process.pid})"
    return None


@contextmanager
def staged(
    path: AnyPath, *, overwrite: bool, inputs: Iterable[AnyPath | None] = ()
) -> Iterator[Path]:
    """Give a draft path in a scratch folder, and move the draft into place only on success."""
    file = check_output(path, overwrite=overwrite, inputs=inputs)
    # On Windows, a file made in a private folder stays private wherever it is moved.
    with reserved(file), scratch_folder(file.parent, private=False) as scratch:
        draft = Path(scratch, "draft" + file.suffix.lower())
        with room_for(file):
            yield draft
        draft.replace(check_output(file, overwrite=overwrite))
        # GDAL leaves an earlier file's metadata here, and would show it as the new one's.
        Path(f"{file}.aux.xml").unlink(missing_ok=True)
