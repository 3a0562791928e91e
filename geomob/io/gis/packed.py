"""Open GIS files that were compressed whole, such as cells.gpkg.gz."""

import bz2
import gzip
import shutil
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from geomob.errors import InputError
from geomob.scratch import scratch_folder

_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open}
_LAYERS = (".gpkg", ".geojson", ".geojsonl", ".fgb", ".gml", ".kml")


def inner_suffix(file: Path) -> str:
    """Return a file's suffix, or that of its content if it is compressed."""
    return (Path(file.stem) if file.suffix.lower() in _OPENERS else file).suffix.lower()


def is_packed_layer(file: Path) -> bool:
    """Tell a compressed layer from a compressed table."""
    return file.suffix.lower() in _OPENERS and inner_suffix(file) in _LAYERS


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
