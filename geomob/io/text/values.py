"""Take columns as text or as numbers, and point to the cell that cannot be read."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from geomob.compiled import Flags, Floats
from geomob.errors import InputError

MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "none", "nat", "-", "\\n")
YES, NO = ("yes", "y", "true", "t", "1"), ("no", "n", "false", "f", "0")

_NUMBER = r"^[-+]?((\d+\.?\d*|\.\d+)([eE][-+]?\d+)?|(?i:inf|infinity))$"
_GROUPED = r"^[-+]?[1-9]\d{{0,2}}({mark}\d{{3}})+({decimal}\d*)?$"


def bytes_as_hex(column: pd.Series) -> pd.Series:
    """Spell a column of bytes as text, and return any other as it is."""
    if column.dtype == object and pd.api.types.infer_dtype(column) == "bytes":
        return column.map(bytes.hex, na_action="ignore")
    return column


def as_text(column: pd.Series) -> pa.ChunkedArray:
    """Return a column as an Arrow array of text, with '' for what is missing."""
    if not isinstance(column.dtype, pd.ArrowDtype):
        column = bytes_as_hex(column).astype("string")
    return pc.fill_null(pa.table({"": column.array})[0].cast(pa.string()), "")


def matches(text: pa.ChunkedArray, pattern: str) -> pa.ChunkedArray:
    """Mark the cells in which a regular expression is found."""
    return pc.match_substring_regex(text, pattern)


def is_missing(text: pa.ChunkedArray) -> pa.ChunkedArray:
    """Mark the cells that spell a missing number or time."""
    return pc.is_in(pc.ascii_lower(text), pa.array(MISSING))


def mostly_match(text: pa.ChunkedArray, pattern: str) -> bool:
    """Say whether a pattern is found in most of the cells that are not missing."""
    return (pc.mean(matches(text.filter(pc.invert(is_missing(text))), pattern)).as_py() or 0) > 0.5


def describe_cell(column: pd.Series, row: int | np.integer) -> str:
    """Point to one cell for a message."""
    unit, place = "line" if "line" in column.index.names else "row", column.index[row]
    if column.index.names[0] == "file" and column.index.nlevels == 2:
        file, number = place
        place = f"{number} of {file}"
    return f"'{column.name}' is {str(column.iloc[row])[:80]!r} on {unit} {place}"


def refuse_cells(column: pd.Series, is_bad: Flags | pd.Series, why: str) -> None:
    """Refuse the first bad cell, if there is one. ``why`` goes on from its description."""
    if is_bad.any():
        raise InputError(describe_cell(column, is_bad.argmax()) + why)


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
    grouped = matches(text, _GROUPED.format(mark=f"[{thousands}]", decimal=f"[{decimal}]"))
    text = pc.if_else(grouped, pc.replace_substring(text, thousands, ""), text)
    text = pc.replace_substring(text, decimal, ".")
    valid = pc.fill_null(matches(text, _NUMBER), True).to_numpy()
    refuse_cells(column, ~valid, ", which is not a number. Mend it.")
    return pc.utf8_ltrim(text, "+").cast(pa.float64()).to_numpy()


def _settle_decimal(column: pd.Series, text: pa.ChunkedArray, hint: str | None) -> str:
    """Take the mark from the column itself where one cell allows only one reading."""
    for decimal, thousands in (".,", ",."):
        as_thousands = matches(text, _GROUPED.format(mark=f"[{decimal}]", decimal=f"[{thousands}]"))
        ends_in_fraction = matches(text, rf"^[^{decimal}]*[{decimal}]\d+([eE].*)?$")
        if pc.any(pc.and_not(ends_in_fraction, as_thousands)).as_py():
            return decimal
        if pc.any(matches(text, rf"[{thousands}]\d{{3}}[{thousands}]")).as_py():
            return decimal
    marked = pc.fill_null(matches(text, r"^[-+]?\d+[.,]\d{3}$"), False).to_numpy()
    if hint is None and marked.any():
        raise InputError(
            f"{describe_cell(column, marked.argmax())}, which may be a decimal or a thousand. "
            "Save the column without thousands separators, or with a fourth decimal."
        )
    return hint or "."
