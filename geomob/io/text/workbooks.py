"""Read a sheet of an Excel workbook as text, just as if it were delimited."""

import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from geomob.errors import InputError, listing
from geomob.io.table import Table
from geomob.io.text.delimited import text_table
from geomob.io.text.footers import footer_start
from geomob.io.text.layout import SAMPLE_ROWS, find_layout


def read_sheet(file: Path, sheet: str | None) -> Table:
    """Read the sheet named, or the only one with anything on it."""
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
    return text_table(pa.table(columns, layout.names), lines, layout, ",")
