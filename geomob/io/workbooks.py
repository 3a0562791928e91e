"""Read a sheet of an Excel workbook as text, just as if it were delimited."""

import zipfile
from pathlib import Path

import pandas as pd
import pyarrow as pa

from geomob.errors import InputError, listing
from geomob.io.delimited import find_layout, text_frame

_SAMPLE_ROWS = 300


def read_sheet(file: Path, sheet: str | None) -> pd.DataFrame:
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
    layout = find_layout(cells.head(_SAMPLE_ROWS).to_numpy().tolist(), file)
    body = cells.iloc[layout.first_data_row :]
    columns = [pa.array(body[position].to_list(), pa.string()) for position in body]
    table = text_frame(pa.table(columns, layout.names), layout.first_data_row + 1, layout)
    # Numbers in a workbook come out with a decimal point, as in a file with commas.
    table.attrs["delimiter"] = ","
    return table
