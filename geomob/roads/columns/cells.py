"""Find the roads' columns, and read their cells as words. Each distinct word is read once."""

import json
import re
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from geomob.compiled import Array
from geomob.io.table import Table
from geomob.io.text.values import MISSING

_SHAPEFILE_LETTERS = 10
_BLANKS = {*MISSING, "<na>"} - {"none"}
_ITEM = re.compile(r"""'([^']*)'|"([^"]*)"|([^\s,\[\]]+)""")


def find(table: Table, names: Iterable[str]) -> str | None:
    """Return the first of some columns that there is, under its name or as a shapefile cuts it."""
    cut = {str(name).casefold(): name for name in table}
    for name in names:
        if found := table.first(name) or cut.get(name[:_SHAPEFILE_LETTERS]):
            return found
    return None


def words(table: Table, *names: str) -> pd.Series:
    """Return the words of the first of some columns that there is, or else blanks."""
    name = find(table, names)
    if name is None:
        return pd.Series(pd.Categorical.from_codes(np.zeros(len(table), np.int8), [""]))
    return words_in(table[name])


def words_in(column: pd.Series, spelt: Callable[[str], str] = str) -> pd.Series:
    """Return a column as categories in lower case, with '' for a blank and 'a;b' for a list."""
    codes, values = pd.factorize(column)
    recoded, kinds = pd.factorize(np.array([*(spelt(_word(own)) for own in values), ""], object))
    return pd.Series(pd.Categorical.from_codes(recoded[codes], kinds), name=column.name)


def each(said: pd.Series, meaning: Callable[[str], object], dtype: type = float) -> Array:
    """Give the meaning of each row's word. As a float, None is NaN."""
    return np.array([meaning(word) for word in said.cat.categories], dtype)[said.cat.codes]


def among(said: pd.Series, wanted: Iterable[str]) -> Array:
    """Mark the rows whose word is one of some."""
    return each(said, set(wanted).__contains__, bool)


def _word(value: object) -> str:
    text = " ".join(str(value).split())
    if text.startswith("[") and text.endswith("]"):
        return ";".join(filter(None, (_word("".join(item)) for item in _ITEM.findall(text))))
    # 'None' is how Python writes a blank, while 'none' is a road with no speed limit.
    if text == "None" or text.casefold() in _BLANKS:
        return ""
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", text.casefold()).replace("; ", ";")


def flattened(lines: pd.DataFrame) -> pd.DataFrame:
    """Write lists as 'a;b' and what is nested deeper as JSON, which maps and SQL can hold."""
    nested = [name for name, column in lines.items() if _is_nested(column)]
    lines = lines.copy(deep=False)
    for name in nested:
        lines[name] = pd.array([_flat(cell) for cell in lines[name].tolist()], "string")
    return lines


def _is_nested(column: pd.Series) -> bool:
    if isinstance(column.dtype, pd.ArrowDtype):
        return bool(pa.types.is_nested(column.dtype.pyarrow_dtype))
    return column.dtype == object and not {list, tuple, dict, np.ndarray}.isdisjoint(
        map(type, column.to_numpy())
    )


def _flat(cell: Any) -> str | None:
    if not isinstance(cell, list | tuple | dict | np.ndarray):
        return None if pd.isna(cell) else str(cell)
    if isinstance(cell, dict) or not all(map(pd.api.types.is_scalar, cell)):
        return json.dumps(cell, ensure_ascii=False, default=_as_json)
    return ";".join(str(item) for item in cell if not pd.isna(item))


def _as_json(value: object) -> object:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else str(value)
