"""Delimited text as people save it: find its delimiter, then read every cell as text."""

import csv
import io
import re
import zlib
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from pathlib import Path

import charset_normalizer
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from geomob.compiled import Flags, Ints
from geomob.errors import InputError
from geomob.io.table import Table
from geomob.io.text.layout import (
    SAMPLE_ROWS,
    EmptyTableError,
    Layout,
    find_layout,
    footer_start,
    rows_by,
    split,
)
from geomob.resources import read_ahead

_SAMPLE_BYTES = 2**22
_BLOCK_BYTES = 2**24
_TAIL_BYTES = 2**14
_COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2"}
_LINE_END = re.compile(r"\r\n?|\n")


def text_encoding(sample: bytes) -> str:
    """Tell Unicode from Windows' Western code page. Any other encoding must be named."""
    match = charset_normalizer.from_bytes(sample, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    return match.encoding if match else "utf_8"


def read_delimited(
    file: Path, encoding: str | None, preamble: re.Pattern[str] | None = None
) -> Iterator[Table]:
    """Yield a file's rows as text, in chunks indexed by line number, without its empty rows.

    Lines above the data that match ``preamble`` are never taken for a header or a row.
    """
    try:
        yield from read_ahead(_read_chunks(file, encoding, preamble))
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


def _open(file: Path) -> pa.NativeFile:
    return pa.input_stream(file, compression=_COMPRESSIONS.get(file.suffix.lower()))


def _sample(file: Path) -> tuple[bytes, bool]:
    """Return the first few megabytes, or as much more as three lines take, and if that is all."""
    with _open(file) as stream:
        sample = stream.read(_SAMPLE_BYTES)
        while sample.count(b"\n") + sample.count(b"\r") < 6 and (more := stream.read(len(sample))):
            sample += more
        if not stream.read(1):
            return sample, True
    # End on a whole line, and on a whole character of UTF-16.
    sample = sample[: max(sample.rfind(b"\n"), sample.rfind(b"\r")) + 1]
    return sample[: len(sample) // 2 * 2], False


def _tail(file: Path) -> bytes:
    """Return a long file's last bytes, unless all the others must be unpacked to reach them."""
    with _open(file) as stream:
        return (
            stream.read_at(_TAIL_BYTES, stream.size() - _TAIL_BYTES) if stream.seekable() else b""
        )


def _footer(tail: bytes, encoding: str, layout: Layout) -> tuple[list[str], int]:
    """Return the lines of any notes below the table, and how many bytes end the file with them."""
    lines = io.StringIO(tail.decode(encoding, "replace"), newline="").readlines()
    rows = rows_by([line.rstrip("\r\n") for line in lines], layout.delimiter)
    notes = "".join(lines[footer_start(rows, layout) :])
    if notes.count('"') % 2:  # They are the end of a cell that spans lines.
        return [], 0
    if "\ufffd" in notes:
        raise UnicodeError
    size = len(notes.encode(encoding)) - len("".encode(encoding))  # less any byte-order mark
    footer = (own.strip(f' "{layout.delimiter}') for own in notes.splitlines())
    return list(filter(None, footer)), size


@contextmanager
def _open_table(file: Path, whole: bytes | None, footer_bytes: int) -> Iterator[pa.NativeFile]:
    """Open all of a file but its footer."""
    with _open(file) if whole is None else pa.BufferReader(whole) as stream:
        yield stream.get_stream(0, stream.size() - footer_bytes) if footer_bytes else stream


def _read_chunks(
    file: Path, encoding: str | None, preamble: re.Pattern[str] | None
) -> Generator[Table, None, None]:
    sample, is_whole = _sample(file)
    encoding = encoding or text_encoding(sample)
    lines = _LINE_END.split(sample.decode(encoding).lstrip("\ufeff"), maxsplit=SAMPLE_ROWS)
    lines = ["" if preamble and preamble.fullmatch(line) else line for line in lines[:SAMPLE_ROWS]]
    delimiter, rows = split(lines)
    layout = find_layout(rows, file.name)._replace(delimiter=delimiter)
    tail = sample[-_TAIL_BYTES:] if is_whole else _tail(file)
    footer, footer_bytes = _footer(tail, encoding, layout)
    layout = layout._replace(footer=tuple(footer))
    ragged: list[pyarrow.csv.InvalidRow] = []

    def on_ragged_row(row: pyarrow.csv.InvalidRow) -> str:
        if not row.text.strip(delimiter + ' \t"\x1a'):
            return "skip"
        ragged.append(row)
        return "error"

    line = layout.first_data_row + 1
    try:
        with _open_table(file, sample if is_whole else None, footer_bytes) as stream:
            reader = pyarrow.csv.open_csv(
                stream,
                pyarrow.csv.ReadOptions(
                    use_threads=False,
                    block_size=max(_BLOCK_BYTES, 4 * max(map(len, lines))),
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
                numbers = _line_numbers(batch, line, layout, file)
                yield text_table(batch, numbers[:-1], layout)
                line = numbers[-1]
    except pa.ArrowInvalid as error:
        if "straddling" in str(error):
            raise InputError(
                f"A quote in {file.name}, on or after line {line}, is never closed. Remove it."
            ) from None
        if not ragged:
            raise
        row = ragged[0]
        if _LINE_END.search(row.text.strip()):
            raise _open_quote_error(file, row.number) from None
        raise InputError(
            f"Line {row.number} of {file.name} has {row.actual_columns} fields, and the others "
            f"have {row.expected_columns}: {row.text[:60]!r}. Mend or remove that line."
        ) from None
    if line == layout.first_data_row + 1:
        raise EmptyTableError(f"{file.name} has a header and no rows.")


def _open_quote_error(file: Path, line: int) -> InputError:
    return InputError(
        f"Line {line} of {file.name} opens a quote that runs on into the next rows. Close it or "
        "remove it."
    )


def _line_numbers(batch: pa.RecordBatch, first: int, layout: Layout, file: Path) -> Ints:
    """Return where each row begins, and the next batch. No quoted cell may hold other rows."""
    lengths, swallowing = np.ones(len(batch), np.int64), []
    for position, column in enumerate(batch.columns):
        text = np.frombuffer(column.buffers()[2] or b"", np.uint8)
        if text.min(initial=255) > ord("\r"):
            continue
        breaks = pc.count_substring_regex(column, _LINE_END.pattern).to_numpy()
        lengths += breaks
        swallowing += [
            row
            for row in np.flatnonzero(breaks)
            if _holds_rows(column[row].as_py(), position, layout)
        ]
    numbers = first + np.append(0, np.cumsum(lengths))
    if swallowing:
        raise _open_quote_error(file, numbers[min(swallowing)])
    return numbers


def _holds_rows(cell: str, position: int, layout: Layout) -> bool:
    first, *later = (line.split(layout.delimiter) for line in _LINE_END.split(cell))
    # Between two stray quotes lie the end of one row and the start of another.
    spliced = later[-1][:-1] + first if len(later[-1]) == position + 1 else []
    return any(map(layout.looks_like_data, [spliced, *later]))


def text_table(cells: pa.Table | pa.RecordBatch, lines: Ints, layout: Layout) -> Table:
    """Trim an Arrow table of text, and drop rows that are empty or repeat the header."""
    columns = {name: _trimmed(cells[name]) for name in layout.names}
    frame = pa.table(columns).to_pandas(types_mapper=pd.ArrowDtype)
    frame.index = pd.Index(lines, name="line")
    unwanted = _rows_of(frame, dict.fromkeys(layout.names, ""))
    if layout.has_header and not layout.header_may_be_data:
        unwanted |= _rows_of(frame, {name: name for name in layout.names})
    return Table(frame[~unwanted] if unwanted.any() else frame, layout)


def _trimmed(text: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """Trimming copies every cell, and most columns have no space at all."""
    if isinstance(text, pa.Array):
        # Signed, so that all that is beyond ASCII counts as lower than a space.
        letters = np.frombuffer(text.buffers()[2] or b"", np.int8)
        if letters.min(initial=127) > ord(" "):
            return text
    return pc.utf8_trim_whitespace(text)


def _rows_of(frame: pd.DataFrame, cells: dict[str, str]) -> Flags:
    """Mark the rows that hold exactly these cells."""
    matches = np.ones(len(frame), np.bool_)
    for name, cell in cells.items():
        if matches.any():
            matches &= (frame[name] == cell).to_numpy(bool)
    return matches
