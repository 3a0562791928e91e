"""The files that commands take beside their main input."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import geomob
from geomob.errors import InputError, listing
from geomob.files import check_output


@contextmanager
def flags_of(file_flag: str, *also: str) -> Iterator[None]:
    """Make errors about a second file name its own flag for the CRS, not the main input's."""
    try:
        yield
    except InputError as error:
        renamed = re.sub(f"`({'|'.join(['crs', *also])})`", rf"`{file_flag}_\1`", str(error))
        raise type(error)(renamed) from None


def check_outputs(
    output: Path | None,
    formats: tuple[str, ...],
    report: Path | None,
    overwrite: bool,
    inputs: list[Any],
) -> None:
    """Refuse -o or --report before any work."""
    for path, allowed in ((output, formats), (report, (".html", ".htm"))):
        if path is not None:
            check_output(path, overwrite=overwrite, inputs=inputs, formats=allowed)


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


def choose_model(name: str, parameters: dict[str, Any]) -> "geomob.Model":
    """Build a model by name, or load one and change the parameters given."""
    from geomob.models.parameters import MODELS, make_model

    if name.lower() in MODELS:
        return make_model(name.lower(), parameters)
    if not (Path(name).suffix or Path(name).exists()):
        raise InputError(f"`model` must be one of {listing(MODELS)} or a saved file, not '{name}'.")
    saved = geomob.load_model(name)
    return make_model(saved.name, saved.parameters() | parameters)
