"""Locks, scratch folders and room on disk. The next run tidies up after one that was killed."""

import errno
import hashlib
import os
import platform
import re
import secrets
import shutil
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from geomob.errors import OutputExistsError

_MACHINE = f"{zlib.crc32(platform.node().encode()):08x}"
# Not every shared disk shows one machine's locks to another, so each clears only its own folders.
_LOCK_NAME = re.compile(rf"\.geomob-({_MACHINE}-)?[0-9a-f]{{16}}\.lock")
# A run that is tidying up holds each free lock for a moment.
_PATIENCE_SECONDS = 0.5
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextmanager
def room_for(path: str | os.PathLike[str] | None) -> Iterator[None]:
    """Name the file or folder whose disk is full. None is the system's temporary folder."""
    try:
        yield
    except OSError as error:
        if error.errno not in _NO_ROOM:
            raise
        remedy = "write elsewhere" if path else "set TMPDIR to another folder"
        raise OSError(
            f"Could not write to '{path or tempfile.gettempdir()}'. Its disk may be full, or limit "
            f"the size of your files ({os.strerror(error.errno)}). Make room, or {remedy}."
        ) from error


@contextmanager
def reserved(output: Path) -> Iterator[None]:
    """Keep a file's or a folder's name for this run, and refuse it if another run has it."""
    digest = hashlib.sha256(os.fsencode(os.path.normcase(output.name))).hexdigest()[:16]
    with room_for(output), ExitStack() as held:
        try:
            held.enter_context(_locked(output.parent / f".geomob-{digest}.lock", _PATIENCE_SECONDS))
        except TimeoutError:
            raise OutputExistsError(
                f"Another run is writing '{output}'. Wait for it to end, or choose another name."
            ) from None
        yield


@contextmanager
def scratch_folder(parent: str | os.PathLike[str] | None, private: bool = True) -> Iterator[Path]:
    """Give a temporary folder, and clear away those that killed runs left beside it."""
    beside = Path(parent or tempfile.gettempdir()).expanduser().absolute()
    _clear_abandoned(beside)
    folder = beside / f".geomob-{_MACHINE}-{secrets.token_hex(8)}"
    with room_for(parent), _locked(folder.with_suffix(".lock"), _PATIENCE_SECONDS):
        folder.mkdir(0o700 if private else 0o777)
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def _clear_abandoned(parent: Path) -> None:
    for lock in parent.glob(".geomob-*.lock"):
        if _LOCK_NAME.fullmatch(lock.name):
            # A lock that cannot be had is a live run's, or another user's.
            with suppress(OSError), _locked(lock, 0):
                shutil.rmtree(lock.with_suffix(""), ignore_errors=True)


@contextmanager
def _locked(file: Path, seconds: float) -> Iterator[None]:
    from filelock import FileLock  # Imported late, to keep --help quick.

    with FileLock(file, timeout=seconds):
        try:
            yield
        finally:
            # While it is held, so that no run can have locked it. On Windows, filelock removes it.
            with suppress(OSError):
                file.unlink()
