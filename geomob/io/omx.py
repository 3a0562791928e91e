"""Read Open Matrix (OMX) files, in which transport models keep their times and their trips.

Such a file is HDF5, with its matrices in the group ``data``, and the zones' ids in ``lookup``.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from geomob.compiled import Array
from geomob.errors import InputError, import_extra, listing
from geomob.io.table import Table
from geomob.options import Column
from geomob.resources import require_memory

_NUMBERINGS = {"from_0": 0, "from_1": 1}
_BYTES_PER_CELL = 60


def is_omx(file: Path) -> bool:
    """Say whether a file is named as an Open Matrix."""
    return file.suffix.lower() == ".omx"


def matrices_in(file: Path) -> Table:
    """Return a table with no rows, whose columns are named as the file's matrices are."""
    with _opened(file) as content:
        return Table(pd.DataFrame(columns=list(content["data"])))


def read_matrix(
    file: Path, name: str, origin: Column | None, destination: Column | None
) -> pd.DataFrame:
    """Return a matrix with its zones' ids. ``origin`` and ``destination`` name their lookups."""
    with _opened(file) as content:
        matrix, lookups = content["data"][name], content.get("lookup", {})
        if len(getattr(matrix, "shape", ())) != 2 or matrix.dtype.kind not in "iuf":
            raise InputError(f"'{name}' in {file.name} is not a matrix of numbers.")
        require_memory(_BYTES_PER_CELL * matrix.size, f"'{name}'", "Use fewer zones.")
        height, width = matrix.shape
        if destination is None and height == width:
            destination = origin
        side = _ids(lookups, "origin", origin, height)
        top = _ids(lookups, "destination", destination, width)
        cells = matrix[()]
        # The format lets each matrix have its own number for a missing value.
        is_missing = np.isin(cells, matrix.attrs.get("NA", ()))
    return pd.DataFrame(np.where(is_missing, np.nan, cells.astype(np.float64)), side, top)


def _ids(lookups: Any, end: str, chosen: Column | None, count: int) -> Array:
    fitting = [name for name in lookups if lookups[name].shape == (count,)]
    name = fitting[0] if chosen is None and len(fitting) == 1 else chosen
    if name in fitting:
        ids = lookups[name]
        return np.asarray(ids[()] if ids.dtype.kind in "iuf" else ids.asstr("utf-8")[()])
    if name in _NUMBERINGS:
        return np.arange(count) + _NUMBERINGS[str(name)]
    raise InputError(
        f"Set `{end}` to the lookup that holds the ids of the matrix's {count:,} {end}s (there "
        f"are: {listing(fitting)}), or to from_1 or from_0 if they are numbered in their order."
    )


@contextmanager
def _opened(file: Path) -> Iterator[Any]:
    h5py = import_extra("h5py", "omx")
    try:
        with h5py.File(file, "r") as content:
            if not len(content.get("data", ())):
                raise InputError(f"{file.name} has no matrices, which OMX keeps under 'data'.")
            yield content
    except OSError as error:
        raise InputError(f"{file.name} cannot be read as OMX: {error}") from None
