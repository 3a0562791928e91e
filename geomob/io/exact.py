"""Bring bytes into pandas as ids."""

import pandas as pd


def bytes_as_hex(column: pd.Series) -> pd.Series:
    """Spell a column of bytes as text, and return any other as it is."""
    if column.dtype == object and pd.api.types.infer_dtype(column) == "bytes":
        return column.map(bytes.hex, na_action="ignore")
    return column
