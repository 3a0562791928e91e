"""Read and check a user's table of directed links."""

import os

import numpy as np
import pandas as pd

from geomob.assignment.options import ALPHA, BETA
from geomob.errors import InputError, listing, log
from geomob.files import AnyPath, existing_file
from geomob.io.gis.layers import read_rows
from geomob.io.table import Table
from geomob.io.text.ids import to_ids, to_natural_type
from geomob.io.text.values import refuse_cells, to_numbers

NODES = ("from_node", "to_node")
_NEEDED = (*NODES, "minutes", "capacity")
_DEFAULTS = {"alpha": ALPHA, "beta": BETA, "toll_minutes": 0.0}


def read_links(
    links: pd.DataFrame | AnyPath, layer: str | None = None, encoding: str | None = None
) -> pd.DataFrame:
    """Return a frame as it is, or a file's rows with their numbers and ids typed."""
    if isinstance(links, pd.DataFrame):
        return links
    if not isinstance(links, str | os.PathLike):
        raise InputError("The links must be a file, or a table with a row for each link.")
    table = read_rows(existing_file(links), layer, encoding, own_layer="links")
    if table.form is None:
        return table.rows
    # They are checked while a message can still give the line.
    checked = {_column(table, name): column for name, column in _checked(table).items()}
    typed = {
        name: checked[name].array
        if name in checked
        else to_natural_type(table[name], table.decimal_hint()).array
        for name in table
    }
    return pd.DataFrame(typed)


def link_columns(links: pd.DataFrame) -> pd.DataFrame:
    """Return the columns that assignment uses, checked, with defaults for those not given."""
    given = _checked(Table.of(links))
    if absent := [
        f"{name} = {_DEFAULTS[name]:g}" for name in ("alpha", "beta") if name not in given
    ]:
        log.info(f"Every link takes {' and '.join(absent)}, since no column says otherwise.")
    return pd.DataFrame(_DEFAULTS | given)


def _checked(table: Table) -> dict[str, pd.Series]:
    if missing := [name for name in _NEEDED if _column(table, name) is None]:
        raise InputError(
            f"The links need the columns {listing(_NEEDED)}, and lack {listing(missing)}. "
            f"They have {listing(table)}."
        )
    if not len(table):
        raise InputError("The table of links has no rows.")
    found = {name: own for name in (*_NEEDED, *_DEFAULTS) if (own := _column(table, name))}
    return {
        name: _nodes(table, own) if name in NODES else _numbers(table, own, name)
        for name, own in found.items()
    }


def _column(table: Table, name: str) -> str | None:
    found = table.named([name])
    if len(found) > 1:
        raise InputError(f"{listing(found)} could each be the links' {name}. Keep one.")
    return found[0] if found else None


def _nodes(table: Table, own: str) -> pd.Series:
    ids = to_ids(table[own] if table.form is None else table.ids(own).to_pandas())
    refuse_cells(table[own], ids.isna().to_numpy(), ", but a link needs a node at each end.")
    return ids


def _numbers(table: Table, own: str, name: str) -> pd.Series:
    numbers = to_numbers(table[own], table.decimal_hint())
    if name == "toll_minutes":
        numbers = np.where(np.isnan(numbers), 0.0, numbers)
    if name == "capacity":
        is_valid, must = numbers > 0, "above 0. To close a link, leave out its row"
    else:
        is_valid, must = np.isfinite(numbers) & (numbers >= 0), "a number, 0 or more"
    refuse_cells(table[own], ~is_valid, f", but it must be {must}.")
    return pd.Series(numbers)
