"""Read Eurostat's own TSV format as a plain table."""

import re
from pathlib import Path

import pandas as pd
import pyarrow as pa

from geomob.errors import InputError
from geomob.io.table import Table
from geomob.io.text.layout import Layout

# The first column joins the dimensions with commas, and names the other columns' after a backslash.
_HEADER = re.compile(rb"(\xef\xbb\xbf)?\w+(,\w+)*\\\w+ *\t")


def is_eurostat(file: Path) -> bool:
    """Tell the format by its header, in a file that may be compressed."""
    if not (file.is_file() and file.name.lower().endswith((".tsv", ".tsv.gz", ".txt"))):
        return False
    try:
        with pa.input_stream(file) as stream:
            return bool(_HEADER.match(stream.read(1000)))
    except OSError:  # The reader of plain tables says what is wrong.
        return False


def read_eurostat(file: Path, encoding: str | None) -> Table:
    """Give each dimension a column, and strip the values of their flags, as in '800 b'."""
    try:
        rows = pd.read_csv(file, sep="\t", dtype=str, na_filter=False, encoding=encoding)
        series = rows.columns[0]
        names = series.partition("\\")[0].split(",")
        dimensions = rows.pop(series).str.split(",", expand=True).set_axis(names, axis=1)
    except (ValueError, EOFError, OSError, LookupError) as error:
        raise InputError(f"{file.name} cannot be read as Eurostat's TSV: {error}") from None
    # A colon stands for a value that is not available.
    values = {name.strip(): rows[name].str.replace(r":.*| +\D*$", "", regex=True) for name in rows}
    lines = pd.RangeIndex(2, len(dimensions) + 2, name="line")
    # The form is that of a CSV file, in which the decimal mark is a point too.
    return Table(dimensions.assign(**values).set_axis(lines), Layout())
