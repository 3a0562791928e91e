"""What GDAL passes over in a shapefile: missing parts, cut parts and undeclared text."""

import struct
from collections.abc import Mapping
from importlib.resources.abc import Traversable
from os import SEEK_END

import pandas as pd

from geomob.errors import InputError, MissingFileError, log
from geomob.io.text.delimited import text_encoding

_INDEX_HEADER_BYTES, _INDEX_ROW_BYTES = 100, 8


def require_whole_shapefile(parts: Mapping[str, Traversable]) -> None:
    """Check the parts, given by suffix. GDAL reads what is missing from them as blank features."""
    name = parts[".shp"].name
    if ".shx" not in parts:
        raise MissingFileError(f"{name} lacks its .shx file. Copy the .shx, .dbf and .prj too.")
    for suffix in (".shp", ".shx"):
        header, size = _header_and_size(parts[suffix])
        _require_size(parts[suffix], size, 2 * int.from_bytes(header[24:28], "big"))
    shapes = (size - _INDEX_HEADER_BYTES) // _INDEX_ROW_BYTES
    if ".dbf" not in parts:
        log.warning(f"{name} lacks its .dbf file, so it has no columns.")
        return
    header, size = _header_and_size(parts[".dbf"])
    rows, header_bytes, row_bytes = struct.unpack_from("<IHH", header, 4)
    _require_size(parts[".dbf"], size, header_bytes + rows * row_bytes)
    if rows != shapes:
        raise InputError(
            f"{name} has {shapes:,} shapes, and its .dbf file has {rows:,} rows, so they do not "
            "belong together. Copy all its files again."
        )


def _header_and_size(part: Traversable) -> tuple[bytes, int]:
    with part.open("rb") as stream:
        header, size = stream.read(32), stream.seek(0, SEEK_END)
    _require_size(part, size, 32)
    return header, size


def _require_size(part: Traversable, size: int, promised: int) -> None:
    if size < promised:
        raise InputError(
            f"{part.name} is cut short, at {size:,} bytes of at least {promised:,}. "
            "Copy or download it again."
        )


def decoded_again(frame: pd.DataFrame) -> pd.DataFrame:
    """Redo a shapefile's text, which GDAL reads as Latin-1 when no .cpg file says otherwise."""
    textual = [name for name in frame if pd.api.types.infer_dtype(frame[name]) == "string"]
    words = [*frame.columns, *(word for name in textual for word in frame[name].dropna().unique())]
    accented = [word for word in words if not word.isascii()]
    if not accented or max("".join(accented)) > "\xff":
        return frame
    encoding = text_encoding("\n".join(accented).encode("latin-1"))
    mended = {word: word.encode("latin-1").decode(encoding) for word in accented}
    for name in textual:
        frame[name] = frame[name].map(lambda word: mended.get(word, word))
    return frame.rename(columns=mended)
