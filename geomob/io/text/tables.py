"""Open a table of any format, and find its columns."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import pandas as pd

from geomob.errors import InputError, listing
from geomob.io.text.archives import files_in, plain_members, unzipped
from geomob.io.text.delimited import read_delimited
from geomob.io.text.workbooks import read_sheet

Column = str | int

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".tab", ".dat", ".gz", ".bz2", ".xlsx")
LON_NAMES = ("lon", "lng", "long", "longitude", "x", "easting")
LAT_NAMES = ("lat", "latitude", "y", "northing")


def is_table(file: Path) -> bool:
    """Say whether a file's name marks it as delimited text or a workbook, zipped or not."""
    names = plain_members(file) or [file.name]
    return any(name.lower().endswith(TABLE_SUFFIXES) for name in names)


def tables_among(files: list[Path]) -> list[Path]:
    """Pick the tables. A .txt file counts only if there is no other, as it is often a README."""
    tables = [file for file in files if file.suffix.lower() in TABLE_SUFFIXES]
    return [file for file in tables if file.suffix.lower() != ".txt"] or tables


def table_chunks(
    file: Path, encoding: str | None, sheet: str | None = None
) -> Iterator[pd.DataFrame]:
    """Yield a table's rows as text, a bounded number at a time."""
    if file.suffix.lower() == ".xlsx":
        return iter([read_sheet(file, sheet)])
    return read_delimited(file, encoding)


def read_table(file: Path, encoding: str | None, sheet: str | None = None) -> pd.DataFrame:
    """Read a whole table as text."""
    with unzipped(file) as content:
        tables = tables_among(files_in(content)) if content.is_dir() else [content]
        if len(tables) != 1:
            found = listing(table.name for table in tables)
            raise InputError(f"{file.name} holds the tables {found}. Unzip it, and name one.")
        return pd.concat(table_chunks(tables[0], encoding, sheet))


def plain_name(name: object) -> str:
    """Spell a column's name without case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", str(name).casefold())


def is_none(option: Column | None, table: pd.DataFrame) -> bool:
    """Say whether the user has asked for no column at all."""
    return option is not None and str(option).lower() == "none" and option not in table


def named_column(table: pd.DataFrame, column: Column, option: str) -> str:
    """Resolve a column that the user chose, by its name in any letter case or its position."""
    names = list(table.columns)
    if column in names:
        return str(column)
    matches = [name for name in names if plain_name(name) == plain_name(column)]
    if len(matches) == 1:
        return matches[0]
    if str(column).isdecimal() and int(column) < len(names):
        if table.attrs.get("header_may_be_data"):
            raise InputError(
                f"The first line, {listing(names)}, may be a header or a row. If it is the header, "
                f"give `{option}` by name. If not, add one."
            )
        return names[int(column)]
    raise InputError(f"There is no column '{column}' for `{option}`. There are {listing(names)}.")


def columns_named(table: pd.DataFrame, usual: Iterable[str]) -> list[str]:
    """List the columns that have one of these names, however it is spelt."""
    wanted = {plain_name(name) for name in usual}
    return [name for name in table.columns if plain_name(name) in wanted]


def find_column(
    table: pd.DataFrame, column: Column | None, option: str, usual: Iterable[str]
) -> str | None:
    """Resolve the user's choice, or else look for the one column with a usual name."""
    if column is not None:
        return named_column(table, column, option)
    matches = columns_named(table, usual)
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
