"""Open delimited text or a workbook, zipped or not."""

import zipfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from geomob.errors import InputError, counted, listing, log
from geomob.io.table import Table
from geomob.io.text.archives import files_in, is_packed_layer, plain_members, unzipped
from geomob.io.text.delimited import read_delimited, text_table
from geomob.io.text.layout import SAMPLE_ROWS, find_layout, footer_start

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".tab", ".dat", ".gz", ".bz2", ".xlsx")


def is_table(file: Path) -> bool:
    """Say whether a file's name marks it as delimited text or a workbook, zipped or not."""
    names = plain_members(file) or [file.name]
    return not is_packed_layer(file) and any(
        name.lower().endswith(TABLE_SUFFIXES) for name in names
    )


def tables_among(files: list[Path]) -> list[Path]:
    """Pick the tables. A .txt file counts only if there is no other, as it is often a README."""
    tables = [
        file
        for file in files
        if file.suffix.lower() in TABLE_SUFFIXES and not is_packed_layer(file)
    ]
    return [file for file in tables if file.suffix.lower() != ".txt"] or tables


def table_chunks(file: Path, encoding: str | None, sheet: str | None = None) -> Iterator[Table]:
    """Yield a table's rows as text, a bounded number at a time."""
    if file.suffix.lower() == ".xlsx":
        return iter([_read_sheet(file, sheet)])
    return read_delimited(file, encoding)


def read_table(file: Path, encoding: str | None, sheet: str | None = None) -> Table:
    """Read a whole table as text."""
    with unzipped(file) as content:
        tables = tables_among(files_in(content)) if content.is_dir() else [content]
        if len(tables) != 1:
            found = listing(table.name for table in tables)
            raise InputError(f"{file.name} holds the tables {found}. Unzip it, and name one.")
        table = Table.concat(table_chunks(tables[0], encoding, sheet))
    if table.form and (titles := table.form.title_rows):
        log.info(f"Passed over {counted(titles, 'line')} above the table in {file.name}.")
    if table.form and (footer := table.form.footer):
        notes = f"{counted(len(footer), 'line')} of notes"
        log.info(f"Passed over {notes} below the table in {file.name}, from {footer[0][:60]!r}.")
    return table


def _read_sheet(file: Path, sheet: str | None) -> Table:
    """Read the sheet named, or the only one with anything on it, as if it were delimited text."""
    try:
        sheets = pd.read_excel(
            file, None, header=None, dtype=str, na_filter=False, engine="openpyxl"
        )
    except (zipfile.BadZipFile, KeyError, ValueError):
        raise InputError(f"{file.name} is not a whole Excel workbook.") from None
    filled = [name for name, cells in sheets.items() if not cells.empty]
    chosen = [name for name in filled if sheet is None or name.lower() == sheet.lower()]
    if len(chosen) != 1:
        raise InputError(f"Choose a sheet of {file.name} as the `layer`, from {listing(filled)}.")
    cells = sheets[chosen[0]].fillna("")
    layout = find_layout(cells.head(SAMPLE_ROWS).to_numpy().tolist(), file.name)
    body = cells.iloc[layout.first_data_row :]
    last_rows = body.tail(SAMPLE_ROWS).to_numpy().tolist()
    notes = last_rows[footer_start(last_rows, layout) :]
    layout = layout._replace(footer=tuple(" ".join(row).strip() for row in notes if any(row)))
    body = body.iloc[: len(body) - len(notes)]
    columns = [pa.array(body[position].to_list(), pa.string()) for position in body]
    lines = layout.first_data_row + 1 + np.arange(len(body))
    # Numbers in a workbook come out with a decimal point, as in a file with commas.
    return text_table(pa.table(columns, layout.names), lines, layout)
