"""Delimited text as people save it: find its layout, then read every cell as text."""

import csv
import re
import zlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import charset_normalizer
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from geomob.errors import InputError

_SAMPLE_BYTES = 2**22
_SAMPLE_LINES = 300
_BLOCK_BYTES = 2**24
_NUMBER_OR_TIME = re.compile(r"[-+(\[ ]*\d[-+\d.,:/ TZeE)\]]*")

Row = list[str]


class Layout(NamedTuple):
    """Where a table's data begins, and what its columns are called."""

    names: Row
    first_data_row: int
    has_header: bool


def text_encoding(sample: bytes) -> str:
    """Tell Unicode from Windows' Western code page. Any other encoding must be named."""
    match = charset_normalizer.from_bytes(sample, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    return match.encoding if match else "utf_8"


def read_delimited(
    file: Path, encoding: str | None, preamble: re.Pattern[str] | None = None
) -> Iterator[pd.DataFrame]:
    """Yield a file's rows as text, in chunks indexed by line number, without its empty rows.

    Lines above the data that match ``preamble`` are never taken for a header or a row.
    """
    try:
        yield from _read_chunks(file, encoding, preamble)
    except (UnicodeError, LookupError):
        raise _encoding_error(file, encoding) from None
    except (pa.ArrowInvalid, OSError, csv.Error, zlib.error) as error:
        if "UTF8" in str(error):
            raise _encoding_error(file, encoding) from None
        raise InputError(f"{file.name} cannot be read as a table: {error}") from None


def _encoding_error(file: Path, encoding: str | None) -> InputError:
    return InputError(
        f"{file.name} is not {encoding or 'UTF-8'} text. Give its `encoding`, such as cp1252."
    )


def _read_chunks(
    file: Path, encoding: str | None, preamble: re.Pattern[str] | None
) -> Iterator[pd.DataFrame]:
    with pa.input_stream(file) as stream:
        sample = stream.read(_SAMPLE_BYTES)
    if len(sample) == _SAMPLE_BYTES:
        # End on a whole line, and on a whole character of UTF-16.
        sample = sample[: sample.rfind(b"\n") + 1]
        sample = sample[: len(sample) // 2 * 2]
    encoding = encoding or text_encoding(sample)
    lines = re.split(r"\r\n?|\n", sample.decode(encoding).lstrip("\ufeff"), maxsplit=_SAMPLE_LINES)
    lines = [
        "" if preamble and preamble.fullmatch(line) else line for line in lines[:_SAMPLE_LINES]
    ]
    delimiter, rows = _split(lines)
    layout = find_layout(rows, file)
    ragged: list[Any] = []

    def on_ragged_row(row: Any) -> str:
        if not row.text.strip(delimiter + ' \t"\x1a'):
            return "skip"
        ragged.append(row)
        return "error"

    line = layout.first_data_row + 1
    try:
        reader = pyarrow.csv.open_csv(
            file,
            pyarrow.csv.ReadOptions(
                use_threads=False,
                block_size=_BLOCK_BYTES,
                skip_rows=layout.first_data_row,
                column_names=layout.names,
                encoding="utf8" if encoding in ("utf_8", "ascii") else encoding,
            ),
            pyarrow.csv.ParseOptions(
                delimiter=delimiter,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=on_ragged_row,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(layout.names, pa.string())),
        )
        for batch in reader:
            chunk = text_frame(batch, line, layout)
            chunk.attrs["delimiter"] = delimiter
            yield chunk
            line += len(batch)
    except pa.ArrowInvalid:
        if not ragged:
            raise
        row = ragged[0]
        raise InputError(
            f"Line {row.number} of {file.name} has {row.actual_columns} fields, and the others "
            f"have {row.expected_columns}: {row.text[:60]!r}. Mend or remove that line."
        ) from None


def text_frame(cells: Any, first_line: int, layout: Layout) -> pd.DataFrame:
    """Trim an Arrow table of text, and drop rows that are empty or repeat the header."""
    columns = {name: pc.utf8_trim_whitespace(cells[name]) for name in layout.names}
    frame = pa.table(columns).to_pandas(types_mapper=pd.ArrowDtype)
    frame.index = pd.RangeIndex(first_line, first_line + len(frame), name="line")
    empty = repeats = pd.Series(True, index=frame.index)
    for name in layout.names:
        empty = empty & (frame[name] == "")
        repeats = repeats & (frame[name] == name)
    unwanted = (empty | (repeats & layout.has_header)).to_numpy(bool)
    frame = frame[~unwanted] if unwanted.any() else frame
    frame.attrs["has_header"] = layout.has_header
    return frame


def _split(lines: list[str]) -> tuple[str, list[Row]]:
    """Choose the delimiter that cuts most lines into the same number of cells."""

    def rows_by(delimiter: str) -> list[Row]:
        return [next(csv.reader([line], delimiter=delimiter), []) for line in lines]

    def steadiness(delimiter: str) -> float:
        widths = Counter(len(row) for row in rows_by(delimiter) if _filled(row))
        steady = max((count for width, count in widths.items() if width > 1), default=0)
        # Commas and spaces also occur inside cells, so they must do clearly better.
        return steady * {",": 0.9, " ": 0.3}.get(delimiter, 1)

    delimiter = max("\t;|, ", key=steadiness)
    return delimiter, rows_by(delimiter)


def _filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)


def find_layout(rows: list[Row], file: Path) -> Layout:
    """Find the header, if there is one, below any title. Columns without one are named 0, 1, …"""
    widths = Counter(len(row) for row in reversed(rows) if _filled(row) > 1)
    if not widths:
        raise InputError(f"{file.name} holds no table: no line has two or more columns.")
    width = widths.most_common(1)[0][0]
    body = [row for row in rows if len(row) == width and _filled(row) > 1]
    is_number = [[bool(_NUMBER_OR_TIME.fullmatch(cell.strip())) for cell in row] for row in body]
    numeric = [i for i in range(width) if 2 * sum(row[i] for row in is_number) >= len(body)]
    usual = sorted(map(_filled, body))[len(body) // 2]

    def is_data(row: Row) -> bool:
        cells = [row[i].strip() for i in numeric if i < len(row) and row[i].strip()]
        return 2 * sum(bool(_NUMBER_OR_TIME.fullmatch(cell)) for cell in cells) >= max(
            len(cells), 1
        )

    # A header is the fullest row above the data; anything else up there is a title.
    full = (i for i, row in enumerate(rows) if is_data(row) and _filled(row) >= usual)
    above = [i for i in range(next(full, len(rows))) if len(rows[i]) >= width - 1]
    header = max(
        (i for i in above if not is_data(rows[i])), key=lambda i: _filled(rows[i]), default=-1
    )
    if header < 0 or _filled(rows[header]) <= max(usual / 2, 1):
        first = next((i for i, row in enumerate(rows) if is_data(row)), 0)
        return Layout([str(column) for column in range(width)], first, False)
    if not any(map(_filled, rows[header + 1 :])):
        raise InputError(f"{file.name} has a header and no rows.")
    cells = [*rows[header], ""]
    # A delimiter at the end of the header alone, or of every row but the header, adds no column.
    if _filled(cells[width:]) or (len(cells) == width and any(row[-1].strip() for row in body)):
        raise InputError(
            f"The header on line {header + 1} of {file.name} has {len(cells) - 1} fields, and the "
            f"rows have {width}. Mend it."
        )
    return Layout(_distinct(cells[:width]), header + 1, True)


def _distinct(cells: Row) -> Row:
    names: Row = []
    for position, cell in enumerate(cells):
        name = cell.strip() or str(position)
        names.append(f"{name}_{position}" if name in names else name)
    return names
