"""Find the column that says who, and read columns of ids."""

from collections.abc import Iterable
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from geomob.compiled import Flags
from geomob.errors import InputError
from geomob.io.table import Table, plain_name
from geomob.io.text.ids import are_whole
from geomob.options import Column
from geomob.records.column_names import USER_NAMES, VEHICLE_NAMES

Ids: TypeAlias = pa.Array | pa.ChunkedArray


def find_user(head: Table, chosen: Column | None) -> str | None:
    """Return the column of people, or None if the user says that there is only one."""
    if head.is_none(chosen):
        return None
    name = head.find("user", chosen, USER_NAMES)
    try:
        name = name or head.find("user", usual=VEHICLE_NAMES)
        name = name or head.require("user", usual=["id"])
    except InputError as error:
        raise InputError(
            f"{error} For one person's records, set `user` to none. If each table in a folder is "
            "one person's, set it to file_name."
        ) from None
    is_guess = chosen is None and plain_name(name) in ("id", "uid")
    if is_guess and len(head) > 1 and head[name].dropna().is_unique:
        raise InputError(
            f"'{name}' never repeats, so it numbers rows rather than people. Name the `user`, "
            "or set it to none for one person's records."
        )
    return name


def find_trip_user(head: Table, chosen: Column | None) -> str | None:
    """Return the column of people in a table of trips, which need not have one."""
    if chosen is not None:
        return find_user(head, chosen)
    found = head.named(USER_NAMES) or head.named(VEHICLE_NAMES)
    return found[0] if len(found) == 1 else None


def people_columns(head: Table) -> list[str]:
    """List the columns that are named like people or vehicles."""
    return head.named((*USER_NAMES, *VEHICLE_NAMES))


def read_ids(head: Table, chunk: Table, name: str, alike: Iterable[str] = ()) -> Ids:
    """Read ids as one type in every chunk and in the columns ``alike``.

    They are whole numbers if the first rows are typed so, and otherwise text.
    """
    if not all(pd.api.types.is_signed_integer_dtype(head[own]) for own in (name, *alike)):
        return chunk.ids(name)
    if pd.api.types.is_signed_integer_dtype(chunk[name]):
        return pa.array(chunk[name], pa.int64())
    if not are_whole(text := with_nulls(chunk.ids(name))):
        raise InputError(f"'{name}' is a number in some files, and text in others.")
    return text.cast(pa.int64())


def with_nulls(ids: Ids) -> Ids:
    """Make the missing ids null."""
    return pc.if_else(is_blank(ids), None, ids)


def is_blank(ids: Ids) -> Flags:
    """Mark the missing ids."""
    blank = (
        pc.fill_null(pc.equal(ids, ""), True) if pa.types.is_string(ids.type) else pc.is_null(ids)
    )
    return np.asarray(blank.to_numpy(zero_copy_only=False))
