"""The rules for every file: inputs exist, and outputs are written whole or not at all."""

import os
import platform
import shutil
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from geomob.errors import InputError, MissingFileError, OutputExistsError, listing

# Raise this only together with a migration for the files that users already hold.
FORMAT_VERSION = 1

UNFINISHED = ".unfinished"
MANIFEST = "_geomob.json"

AnyPath = str | os.PathLike[str]


def existing_file(path: AnyPath) -> Path:
    """Return the path of an input, which must exist."""
    file = Path(path).expanduser()
    if file.name.endswith(UNFINISHED) or (
        not file.exists() and Path(f"{file}{UNFINISHED}").exists()
    ):
        raise InputError(f"The run that writes '{path}' is unfinished. Repeat its command first.")
    if not file.exists():
        raise MissingFileError(f"There is no file '{path}'. Check the path and its spelling.")
    return file


def require_known_version(version: int, file: Path) -> None:
    """Refuse a file from a later geomob, which this one might misread."""
    if version > FORMAT_VERSION:
        raise InputError(
            f"{file.name} has format version {version}, and this geomob reads up to "
            f"{FORMAT_VERSION}. Upgrade geomob."
        )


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
    if not file.parent.is_dir():
        raise MissingFileError(f"There is no folder '{file.parent}'. Create it first.")
    if (file.parent / MANIFEST).exists():
        raise OutputExistsError(
            f"'{file.parent}' is a dataset, and takes no other file. Write elsewhere."
        )
    if not os.access(file.parent, os.W_OK):
        raise InputError(f"The folder '{file.parent}' is read-only. Write somewhere else.")
    if file.is_dir():
        raise OutputExistsError(f"'{file}' is a folder. Choose another name.")
    if file.exists():
        if any(source and Path(source).exists() and file.samefile(source) for source in inputs):
            raise OutputExistsError(f"'{file}' is an input, and stays. Choose another name.")
        if not overwrite:
            raise OutputExistsError(f"'{file}' exists. Choose another name, or use `overwrite`.")
    # SQLite would replay the old file's log into the new one and corrupt it.
    if Path(f"{file}-wal").exists():
        raise OutputExistsError(
            f"'{file}' is open in another program, such as QGIS ({file.name}-wal exists). "
            "Close it there, or choose another name."
        )
    return file


@contextmanager
def scratch_folder(parent: AnyPath | None) -> Iterator[Path]:
    """Give a private, temporary folder, and clear away those that killed runs left beside it."""
    import psutil

    machine = zlib.crc32(platform.node().encode())
    for old in Path(parent or tempfile.gettempdir()).glob(f".geomob-{machine:x}-*-*"):
        process = old.name.split("-")[2]
        if process.isdecimal() and not psutil.pid_exists(int(process)):
            shutil.rmtree(old, ignore_errors=True)
    with tempfile.TemporaryDirectory(
        prefix=f".geomob-{machine:x}-{os.getpid()}-", dir=parent
    ) as folder:
        yield Path(folder)


@contextmanager
def staged(
    path: AnyPath, *, overwrite: bool, inputs: Iterable[AnyPath | None] = ()
) -> Iterator[Path]:
    """Give a draft path in a scratch folder, and move the draft into place only on success."""
    file = check_output(path, overwrite=overwrite, inputs=inputs)
    with scratch_folder(file.parent) as scratch:
        draft = Path(scratch, "draft" + file.suffix.lower())
        yield draft
        draft.replace(check_output(file, overwrite=overwrite))
