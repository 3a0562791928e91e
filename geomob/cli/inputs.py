"""Read the files that commands take beside their main input."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import geomob
from geomob.errors import InputError


@contextmanager
def flags_of(file_flag: str) -> Iterator[None]:
    """Make errors about a second file name its own flag for the CRS, not the main input's."""
    try:
        yield
    except InputError as error:
        raise type(error)(str(error).replace("`crs`", f"`{file_flag}_crs`")) from None


def with_population(
    zones: Any,
    population: Path | None,
    column: str | None,
    relevance: str | None,
    crs: str | None,
    **coordinates: str | None,
) -> Any:
    """Apply --population, if it was given."""
    if population is None:
        if column is not None:
            raise InputError("`column` belongs to a `population` file. Did you mean `relevance`?")
        return zones
    if relevance is not None:
        raise InputError("Give `relevance` or `population`, not both. The latter takes a `column`.")
    with flags_of("population"):
        return geomob.add_relevance(zones, population, column=column, crs=crs, **coordinates)
