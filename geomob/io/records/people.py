"""Find the column that says who, and read columns of ids."""

from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from geomob.compiled import Flags
from geomob.errors import InputError
from geomob.io.text.tables import Column, find_column, is_none, plain_name, require_column
from geomob.io.text.values import are_whole, id_text

_PEOPLE = ("user", "caller", "vehicle", "device", "person", "agent", "subscriber", "individual")
USER_NAMES = (*_PEOPLE, *(f"{name}_id" for name in _PEOPLE), "uid", "username", "imsi", "msisdn")
VEHICLE_NAMES = ("bike_id", "taxi_id", "car_id", "scooter_id", "card_id", "driver_id", "medallion")

Ids: TypeAlias = pa.Array | pa.ChunkedArray


def find_user(head: pd.DataFrame, chosen: Column | None) -> str | None:
    """Return the column of people, or None if the user says that there is only one."""
    if is_none(chosen, head):
        return None
    name = find_column(head, chosen, "user", USER_NAMES)
    try:
        name = name or find_column(head, None, "user", VEHICLE_NAMES)
        name = name or require_column(head, None, "user", ["id"])
    except InputError as error:
        raise InputError(f"{error} For one person's records, set `user` to none.") from None
    is_guess = chosen is None and plain_name(name) in ("id", "uid")
    if is_guess and len(head) > 1 and head[name].dropna().is_unique:
        raise InputError(
            f"'{name}' never repeats, so it numbers rows rather than people. Name the `user`, "
            "or set it to none for one person's records."
        )
    return name


class IdReader:
    """Reads columns of ids as one type in every chunk: whole numbers if typed so, or else text."""

    def __init__(self, head: pd.DataFrame, *names: str) -> None:
        self._are_whole = all(pd.api.types.is_signed_integer_dtype(head[name]) for name in names)

    def __call__(self, column: pd.Series) -> Ids:
        if self._are_whole and pd.api.types.is_signed_integer_dtype(column):
            return pa.array(column, pa.int64())
        text = id_text(column)
        if not self._are_whole:
            return text
        text = pc.if_else(pc.equal(text, ""), None, text)
        if not are_whole(text):
            raise InputError(f"'{column.name}' is a number in some files, and text in others.")
        return text.cast(pa.int64())


def is_blank(ids: Ids) -> Flags:
    """Mark the missing ids."""
    blank = pc.equal(ids, "") if pa.types.is_string(ids.type) else pc.is_null(ids)
    return np.asarray(blank.to_numpy(zero_copy_only=False))
