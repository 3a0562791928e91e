"""Look inside folders, zips, and files that were compressed whole, such as cells.gpkg.gz."""

import bz2
import gzip
import shutil
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import Any

from geomob.errors import InputError
from geomob.files import AnyPath
from geomob.scratch import scratch_folder

ONE_FILE_LAYERS = (".gpkg", ".geojson", ".fgb", ".gml", ".kml")

_FOR_GDAL = (*ONE_FILE_LAYERS, ".shp", ".gdbtable", ".map")
_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open}


def is_visible(path: PurePath) -> bool:
    """Pass over what Spark, macOS and the like leave beside the data, as pyarrow does."""
    return not any(part.startswith((".", "_")) for part in path.parts)


def files_in(folder: Path) -> list[Path]:
    """List the files at any depth of a folder, in order."""
    found = (file for file in folder.rglob("*") if is_visible(file.relative_to(folder)))
    return sorted(file for file in found if file.is_file())


def plain_members(file: Path) -> list[str]:
    """Name the files in a zip. There are none if it is no zip, or is one for GDAL to open."""
    if file.suffix.lower() != ".zip" or not zipfile.is_zipfile(file):
        return []
    with zipfile.ZipFile(file) as archive:
        names = [own.filename for own in archive.infolist() if not own.is_dir()]
    names = [name for name in names if is_visible(PurePath(name))]
    return [] if any(name.lower().endswith(_FOR_GDAL) for name in names) else names


@contextmanager
def unzipped(file: Path, scratch: AnyPath | None = None) -> Iterator[Path]:
    """Give a zip's one file, or a folder of its files, for a while. Any other path is itself."""
    members = plain_members(file)
    if not members:
        yield file
        return
    with scratch_folder(scratch) as folder:
        try:
            with zipfile.ZipFile(file) as archive:
                paths = [Path(archive.extract(name, folder / file.stem)) for name in members]
        except (zipfile.BadZipFile, zlib.error, RuntimeError) as error:
            raise InputError(f"{file.name} cannot be unzipped: {error}.") from None
        content = folder / file.stem
        while content.is_dir() and len(inside := list(content.iterdir())) == 1:
            content = inside[0]
        # A Geolife log is named after the folders above it, which stay in its path.
        yield paths[0] if len(paths) == 1 else content


def inner_suffix(file: Path) -> str:
    """Return a file's suffix, or that of its content if it is compressed."""
    return (Path(file.stem) if file.suffix.lower() in _OPENERS else file).suffix.lower()


def is_packed_layer(file: Path) -> bool:
    """Tell a compressed layer from a compressed table."""
    return file.suffix.lower() in _OPENERS and inner_suffix(file) in (*ONE_FILE_LAYERS, ".geojsonl")


@contextmanager
def unpacked(file: Path) -> Iterator[Path]:
    """Give the content of a compressed file, as a file, for a while. Any other is itself."""
    if file.suffix.lower() not in _OPENERS:
        yield file
        return
    with scratch_folder(None) as folder:
        content = folder / file.stem
        with _OPENERS[file.suffix.lower()](file, "rb") as packed, content.open("wb") as plain:
            try:
                shutil.copyfileobj(packed, plain)
            except (EOFError, OSError, zlib.error) as error:
                if getattr(error, "errno", None):  # The disk's fault, and not the file's.
                    raise
                raise InputError(
                    f"{file.name} cannot be unpacked: {error}. Copy or download it again."
                ) from None
        yield content
