"""Open a table of any format, and find its columns."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import pandas as pd

from geomob.errors import InputError, listing
from geomob.io.delimited import read_delimited
from geomob.io.workbooks import read_sheet

Column = str | int

TEXT_SUFFIXES = (".csv", ".tsv", ".txt", ".tab", ".dat", ".gz", ".bz2")
LON_NAMES = ("lon", "lng", "long", "longitude", "x", "easting")
LAT_NAMES = ("lat", "latitude", "y", "northing")


def is_table(file: Path) -> bool:
    """Say whether a file's name marks it as delimited text or a workbook."""
    return file.suffix.lower() in (*TEXT_SUFFIXES, ".xlsx")


def table_chunks(
    file: Path, encoding: str | None, sheet: str | None = None
) -> Iterator[pd.DataFrame]:
    """Yield a table's rows as text, a bounded number at a time."""
    if file.suffix.lower() == ".xlsx":
        return iter([read_sheet(file, sheet)])
    return read_delimited(file, encoding)


def read_table(file: Path, encoding: str | None, sheet: str | None = None) -> pd.DataFrame:
    """Read a whole table as text."""
    return pd.concat(table_chunks(file, encoding, sheet))


def _plain(name: object) -> str:
    return re.sub(r"[\W_]+", "", str(name).casefold())


def named_column(table: pd.DataFrame, column: Column, option: str) -> str:
    """Resolve a column that the user chose, by its name in any letter case or its position."""
    names = list(table.columns)
    if column in names:
        return str(column)
    matches = [name for name in names if _plain(name) == _plain(column)]
    if len(matches) == 1:
        return matches[0]
    if str(column).isdecimal() and int(column) < len(names):
        return names[int(column)]
    raise InputError(f"There is no column '{column}' for `{option}`. There are {listing(names)}.")


def find_column(
    table: pd.DataFrame, column: Column | None, option: str, usual: Iterable[str]
) -> str | None:
    """Resolve the user's choice, or else look for the one column with a usual name."""
    if column is not None:
        return named_column(table, column, option)
    wanted = {_plain(name) for name in usual}
    matches = [name for name in table.columns if _plain(name) in wanted]
    if len(matches) > 1:
        raise InputError(f"{listing(matches)} could each be the {option}. Choose with `{option}`.")
    return matches[0] if matches else None


def require_column(
    table: pd.DataFrame, column: Column | None, option: str, usual: Iterable[str]
) -> str:
    """As ``find_column``, for a column that must be there."""
    found = find_column(table, column, option, usual)
    if found is not None:
        return found
    if table.attrs.get("has_header", True):
        raise InputError(
            f"No column looks like the {option}. Name one of {listing(table.columns)} "
            f"with `{option}`."
        )
    first_row = ", ".join(f"{name}: {value}" for name, value in table.iloc[0].items())
    raise InputError(
        f"The table has no header, so give the position of `{option}`. Its first row is "
        f"{first_row}."
    )
