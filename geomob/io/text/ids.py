"""Keep ids exact, as text or as whole numbers, through files and spreadsheets."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from geomob.errors import InputError
from geomob.io.text.values import MISSING, as_text, matches, refuse_cells, to_numbers

NO_NUMBERS = (-1, -9, -99, -999, -9999)

_PLACEHOLDERS = pa.array([*MISSING, *map(str, NO_NUMBERS), "unknown", "missing", "undefined", "?"])
_GROUPED_ID = r"[1-9]\d{0,2}(?:,\d{3})+$"
_ROUNDED_ID = r"^\d\.\d+[eE]\+\d\d$"
_NO_ID = r"(?:NULL|NaN|\\N)$"  # as databases write it
# Text that a spreadsheet would run as a formula, or that reading would trim or mend, is written
# after an apostrophe. A plain negative number is left alone.
_NEEDS_GUARD = (
    rf"'*(?:[=+@\s\p{{Z}}]|-(?s:.*)[^\d.]|\d+\.0$|{_GROUPED_ID}|{_ROUNDED_ID[1:]}|{_NO_ID})"
)
_ENDS_IN_SPACE = r"[\s\p{Z}]'*"
_LOST_DIGITS = (
    ", an id that was rounded to a number and has lost digits. Save the ids as text from their "
    "source."
)
_WHOLE = r"^(0|-?[1-9]\d{0,17}|-?[1-8]\d{18})$"


def id_text(column: pd.Series) -> pa.ChunkedArray:
    """Return typed ids as text."""
    return as_text(to_ids(column) if pd.api.types.is_float_dtype(column) else column)


def ids_as_meant(column: pd.Series) -> pa.ChunkedArray:
    """Return the ids in a text file, where 7.0 is 7 and a spreadsheet's 36,001 is 36001."""
    text = as_text(column)
    if are_digits(text):
        return text
    text = _without_na_among_numbers(text)
    if not pc.any(matches(text, rf"[.,']|^{_NO_ID}")).as_py():
        return text
    refuse_cells(column, matches(text, _ROUNDED_ID).to_numpy(), _LOST_DIGITS)
    text = pc.replace_substring_regex(text, rf"^(\d+)\.0$|^{_NO_ID}", r"\1")
    text = pc.if_else(matches(text, f"^{_GROUPED_ID}"), pc.replace_substring(text, ",", ""), text)
    text = pc.replace_substring_regex(text, f"^'({_NEEDS_GUARD})", r"\1")
    return pc.replace_substring_regex(text, f"({_ENDS_IN_SPACE})'$", r"\1")


def _without_na_among_numbers(text: pa.ChunkedArray) -> pa.ChunkedArray:
    """R writes NA for a missing number. Among other text, it may be Naples or Namibia."""
    is_na = pc.equal(text, "NA")
    if not pc.any(is_na).as_py():
        return text
    others = pc.unique(text.filter(pc.invert(is_na)))
    return pc.if_else(is_na, "", text) if len(others) >= 10 and are_digits(others) else text


def is_placeholder(text: pa.Array | pa.ChunkedArray) -> pa.ChunkedArray:
    """Mark the ids that may stand for none, such as NA, unknown and -1."""
    return pc.is_in(pc.ascii_lower(text), _PLACEHOLDERS)


def guarded(text: pa.ChunkedArray) -> pa.ChunkedArray:
    """Add the apostrophes that keep text as it is in a CSV file, for ``ids_as_meant``."""
    text = pc.replace_substring_regex(text, f"({_ENDS_IN_SPACE})$", r"\1'")
    return pc.replace_substring_regex(text, f"^({_NEEDS_GUARD})", r"'\1")


def are_whole(ids: pa.Array | pa.ChunkedArray) -> bool:
    """Say whether Arrow ids can be whole numbers without loss."""
    if pa.types.is_integer(ids.type):
        return True
    if are_digits(ids) and pc.max(pc.binary_length(ids)).as_py() <= 18:
        ids = ids.filter(pc.starts_with(ids, "0"))  # The pattern is slow, and the rest match it.
    return pc.all(matches(ids, _WHOLE)).as_py() is not False


def are_digits(text: pa.Array | pa.ChunkedArray) -> bool:
    """Say whether every cell is digits alone, which is much quicker than any pattern."""
    return bool(pc.all(pc.ascii_is_decimal(text)).as_py())


def to_ids(column: pd.Series) -> pd.Series:
    """Make ids whole numbers only if that loses nothing: 007 and NA stay text."""
    if pd.api.types.is_float_dtype(column) and (column.dropna() % 1 == 0).all():
        exact_below = 2.0 ** (24 if column.dtype.itemsize == 4 else 53)
        refuse_cells(column, np.abs(to_numbers(column)) > exact_below, _LOST_DIGITS)
        return column.astype("Int64" if column.hasnans else "int64")
    if pd.api.types.is_numeric_dtype(column):
        return column
    text = as_text(column)
    if are_whole(text):
        return pd.Series(text.cast(pa.int64()).to_numpy(), column.index, name=column.name)
    ids = pc.if_else(pc.equal(text, ""), None, text).to_pandas()
    return ids.set_axis(column.index).rename(column.name)


def to_natural_type(column: pd.Series, decimal: str | None) -> pd.Series:
    """Make a column of text numeric if it all reads as numbers and none has a leading zero."""
    text, ids = as_text(column), to_ids(column)
    if pd.api.types.is_numeric_dtype(ids) or pc.any(matches(text, r"^(0\d|\+|\d{16})")).as_py():
        return ids
    try:
        return to_ids(pd.Series(to_numbers(column, decimal), column.index, name=column.name))
    except (InputError, TypeError):
        return ids
