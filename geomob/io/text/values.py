"""Turn columns of text into numbers and ids, refusing what is ambiguous."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from geomob.compiled import Floats
from geomob.errors import InputError

MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "none", "nat", "-", "\\n")

_NUMBER = r"^[-+]?((\d+\.?\d*|\.\d+)([eE][-+]?\d+)?|(?i:inf|infinity))$"
_GROUPED = r"^[-+]?[1-9]\d{{0,2}}({mark}\d{{3}})+({decimal}\d*)?$"
_GROUPED_ID = r"[1-9]\d{0,2}(?:,\d{3})+$"
_ROUNDED_ID = r"^\d\.\d+[eE]\+\d\d$"
_NO_ID = r"(?:NULL|NaN|\\N)$"  # as databases write it
# Text that a spreadsheet would run as a formula, or that reading would trim or mend, is written
# after an apostrophe. A plain negative number is left alone.
_NEEDS_GUARD = (
    rf"'*(?:[=+@\s\p{{Z}}]|-(?s:.*)[^\d.]|\d+\.0$|{_GROUPED_ID}|{_ROUNDED_ID[1:]}|{_NO_ID})"
)
_ENDS_IN_SPACE = r"[\s\p{Z}]'*"
_WHOLE = r"^(0|-?[1-9]\d{0,17}|-?[1-8]\d{18})$"


def as_text(column: pd.Series) -> Any:
    """Return a column as an Arrow array of text, with '' for what is missing."""
    if column.dtype == object and pd.api.types.infer_dtype(column) == "bytes":
        column = column.map(bytes.hex, na_action="ignore")
    if not isinstance(column.dtype, pd.ArrowDtype):
        column = column.astype("string")
    return pc.fill_null(pa.table({"": column.array})[0].cast(pa.string()), "")


def _matches(text: Any, pattern: str) -> Any:
    return pc.match_substring_regex(text, pattern)


def is_missing(text: Any) -> Any:
    """Mark the cells that spell a missing number or time."""
    return pc.is_in(pc.utf8_lower(text), pa.array(MISSING))


def describe_cell(column: pd.Series, row: Any) -> str:
    """Point to one cell for a message."""
    where = "line" if column.index.name == "line" else "row"
    file = f" of {column.attrs['file']}" if column.attrs.get("file") else ""
    return f"'{column.name}' is {str(column.iloc[row])[:80]!r} on {where} {column.index[row]}{file}"


def decimal_mark(*columns: pd.Series) -> str | None:
    """Return the decimal mark of columns that never group thousands, such as coordinates."""
    texts = [as_text(c.head(10_000)) for c in columns if not pd.api.types.is_numeric_dtype(c)]
    used = (m for m in ",." if any(pc.any(pc.match_substring(t, m)).as_py() for t in texts))
    return next(used, None)


def to_numbers(column: pd.Series, decimal: str | None = None) -> Floats:
    """Read numbers, NaN where missing. ``decimal`` settles whether 1,234 is a thousand or one."""
    if pd.api.types.is_numeric_dtype(column):
        return column.to_numpy(np.float64, na_value=np.nan)
    text = as_text(column)
    if decimal == ".":
        try:
            return text.cast(pa.float64()).to_numpy()
        except pa.ArrowInvalid:
            pass
    text = pc.replace_substring_regex(text, r"(\d)[ \x{a0}\x{202f}'’](\d{3})", r"\1\2")
    text = pc.replace_substring_regex(text, r"(\d)[ \x{a0}\x{202f}'’](\d{3})", r"\1\2")
    text = pc.replace_substring(pc.utf8_trim(text, " \u00a0°"), "−", "-")
    text = pc.if_else(is_missing(text), None, text)

    decimal = _settle_decimal(column, text, decimal)
    thousands = "," if decimal == "." else "."
    grouped = _matches(text, _GROUPED.format(mark=f"[{thousands}]", decimal=f"[{decimal}]"))
    text = pc.if_else(grouped, pc.replace_substring(text, thousands, ""), text)
    text = pc.replace_substring(text, decimal, ".")
    valid = pc.fill_null(_matches(text, _NUMBER), True).to_numpy()
    if not valid.all():
        raise InputError(
            f"{describe_cell(column, valid.argmin())}, which is not a number. Mend it."
        )
    return pc.utf8_ltrim(text, "+").cast(pa.float64()).to_numpy()


def _settle_decimal(column: pd.Series, text: Any, hint: str | None) -> str:
    """Take the mark from the column itself where one cell allows only one reading."""
    for decimal, thousands in (".,", ",."):
        as_thousands = _matches(
            text, _GROUPED.format(mark=f"[{decimal}]", decimal=f"[{thousands}]")
        )
        ends_in_fraction = _matches(text, rf"^[^{decimal}]*[{decimal}]\d+([eE].*)?$")
        if pc.any(pc.and_not(ends_in_fraction, as_thousands)).as_py():
            return decimal
        if pc.any(_matches(text, rf"[{thousands}]\d{{3}}[{thousands}]")).as_py():
            return decimal
    marked = pc.fill_null(_matches(text, r"^[-+]?\d+[.,]\d{3}$"), False).to_numpy()
    if hint is None and marked.any():
        raise InputError(
            f"{describe_cell(column, marked.argmax())}, which may be a decimal or a thousand. "
            "Save the column without thousands separators, or with a fourth decimal."
        )
    return hint or "."


def id_text(column: pd.Series) -> Any:
    """Return ids as Arrow text. From a text file, 7.0 is 7 and a spreadsheet's 36,001 is 36001."""
    if pd.api.types.is_float_dtype(column):
        return as_text(to_ids(column))
    if not isinstance(column.dtype, pd.ArrowDtype):
        return as_text(column)
    text = as_text(column)
    if not pc.any(_matches(text, rf"[.,']|^{_NO_ID}")).as_py():
        return text
    if (rounded := _matches(text, _ROUNDED_ID).to_numpy()).any():
        raise _lost_digits(column, rounded.argmax())
    text = pc.replace_substring_regex(text, rf"^(\d+)\.0$|^{_NO_ID}", r"\1")
    text = pc.if_else(_matches(text, f"^{_GROUPED_ID}"), pc.replace_substring(text, ",", ""), text)
    text = pc.replace_substring_regex(text, f"^'({_NEEDS_GUARD})", r"\1")
    return pc.replace_substring_regex(text, f"({_ENDS_IN_SPACE})'$", r"\1")


def guarded(text: Any) -> Any:
    """Add the apostrophes that keep text as it is in a CSV file, and that ``id_text`` removes."""
    text = pc.replace_substring_regex(text, f"({_ENDS_IN_SPACE})$", r"\1'")
    return pc.replace_substring_regex(text, f"^({_NEEDS_GUARD})", r"'\1")


def _lost_digits(column: pd.Series, row: Any) -> InputError:
    return InputError(
        f"{describe_cell(column, row)}, an id that was rounded to a number and has lost digits. "
        "Save the ids as text from their source."
    )


def are_whole(ids: Any) -> bool:
    """Say whether Arrow ids can be whole numbers without loss."""
    return pa.types.is_integer(ids.type) or pc.all(_matches(ids, _WHOLE)).as_py() is not False


def to_ids(column: pd.Series) -> pd.Series:
    """Make ids whole numbers only if that loses nothing: 007 and NA stay text."""
    if pd.api.types.is_float_dtype(column) and (column.dropna() % 1 == 0).all():
        exact_below = 2.0 ** (24 if column.dtype.itemsize == 4 else 53)
        if (rounded := np.abs(to_numbers(column)) > exact_below).any():
            raise _lost_digits(column, rounded.argmax())
        return column.astype("Int64" if column.hasnans else "int64")
    if pd.api.types.is_numeric_dtype(column):
        return column
    text = id_text(column)
    if are_whole(text):
        return pd.Series(text.cast(pa.int64()).to_numpy(), column.index, name=column.name)
    ids = pc.if_else(pc.equal(text, ""), None, text).to_pandas()
    return ids.set_axis(column.index).rename(column.name)


def to_natural_type(column: pd.Series, decimal: str | None) -> pd.Series:
    """Make a column of text numeric if it all reads as numbers and none has a leading zero."""
    text = as_text(column)
    # Without its Arrow type, text is taken as it stands.
    ids = to_ids(text.to_pandas().set_axis(column.index).rename(column.name))
    if pd.api.types.is_numeric_dtype(ids) or pc.any(_matches(text, r"^(0\d|\+|\d{16})")).as_py():
        return ids
    try:
        return to_ids(pd.Series(to_numbers(column, decimal), column.index, name=column.name))
    except (InputError, TypeError):
        return ids
