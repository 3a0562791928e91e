"""The text tables of a GTFS feed, in a zip or a folder."""

import csv
import hashlib
import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import IO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from geomob.compiled import Array, Floats, Ints
from geomob.errors import InputError, TooLargeError, listing
from geomob.io.text.archives import files_in, is_visible
from geomob.resources import require_memory

MOST_BYTES = 2 * 10**9
SMALLER = "Cut the feed down to your area or your dates."

_USED = "agency stops trips stop_times calendar calendar_dates frequencies transfers"
_TEXT = pa.dictionary(pa.int32(), pa.string())
_MEMORY_PER_BYTE = 7
_LONGEST_HEADER = 10_000
# Every byte is a letter in Latin-1, and only ids and numbers are read, so any encoding serves.
_ENCODING, _BYTE_ORDER_MARK = "latin-1", "\xef\xbb\xbf"


class Table:
    """Some columns of one file, as text. Each distinct value is parsed once."""

    def __init__(self, name: str, columns: dict[str, pa.ChunkedArray], rows: int) -> None:
        self.name, self._rows = name, rows
        self._columns = {column: _coded(values) for column, values in columns.items()}

    def __len__(self) -> int:
        return self._rows

    def _of(self, column: str) -> tuple[Array, pd.Series]:
        """Return each row's code, and the codes' texts. A column that is absent is blank."""
        return self._columns.get(column) or (np.zeros(len(self), np.int8), pd.Series([""]))

    def text(self, column: str) -> Array:
        """Return a column as it is written."""
        codes, texts = self._of(column)
        return texts.to_numpy(object)[codes]

    def has(self, column: str) -> Array:
        """Mark the rows in which a column is not blank."""
        codes, texts = self._of(column)
        return (texts != "").to_numpy(bool)[codes]

    def rows_in(self, column: str, ids: pd.Index) -> Ints:
        """Find each value among some distinct ids, or give -1."""
        codes, texts = self._of(column)
        return ids.get_indexer(pd.Index(texts, dtype=object))[codes]

    def numbers(self, column: str) -> Floats:
        """Read numbers, with NaN for blanks."""
        return self._parsed(column, pd.to_numeric(self._of(column)[1], errors="coerce"), "a number")

    def seconds(self, column: str) -> Floats:
        """Read times such as 8:05:00 and 25:35:00, with NaN for blanks."""
        parts = self._of(column)[1].str.extract(r"^(\d{1,3}):([0-5]?\d)(?::([0-5]?\d|60))?$")
        hours, minutes, seconds = (parts[part].astype(float) for part in parts)
        values = 3600 * hours + 60 * minutes + seconds.fillna(0)
        return self._parsed(column, values, "a time such as 08:05:00")

    def days(self, column: str) -> Ints:
        """Read dates, as days since 1970."""
        parts = self._of(column)[1].str.extract(r"^(\d{4})-?(\d\d)-?(\d\d)$").fillna("")
        days = pd.Series([_day("-".join(own)) for own in parts.to_numpy()], dtype=float)
        return self._parsed(column, days, "a date such as 20240131", False).astype(np.int64)

    def _parsed(self, column: str, values: pd.Series, kind: str, may_lack: bool = True) -> Floats:
        codes, texts = self._of(column)
        numbers = values.to_numpy(np.float64, na_value=np.nan)
        is_wrong = ~np.isfinite(numbers) & ((texts != "").to_numpy(bool) | (not may_lack))
        if len(wrong := codes[is_wrong[codes]]):
            raise InputError(
                f"{self.name} has '{texts[wrong[0]]}' as its {column}, which must be {kind}. "
                "Correct it, or download the feed again."
            )
        return numbers[codes]


def _coded(values: pa.ChunkedArray) -> tuple[Array, pd.Series]:
    whole = values.combine_chunks()
    texts = pd.Series(whole.dictionary.to_pylist(), dtype=object)
    return whole.indices.to_numpy(), texts.str.strip(' \t"')


def _day(text: str) -> float:
    try:
        return float(np.datetime64(text, "D").astype(np.int64))
    except ValueError:
        return np.nan


class FeedFiles:
    """A feed whose size is within the limit. Nothing is unpacked until it is asked for."""

    def __init__(self, path: Path) -> None:
        self.path, self.name = path, path.name
        sizes = self._sizes()
        homes = [own.parent for own in map(PurePath, sizes) if own.name.lower() == "stop_times.txt"]
        if len(homes) != 1:
            raise InputError(
                f"{self.name} holds {len(homes)} feeds. Give each as a `transit` of its own."
                if homes
                else f"{self.name} is no GTFS feed, as it has no stop_times.txt. It holds "
                f"{listing(sizes, 5)}. Give each feed's own zip or folder as `transit`."
            )
        beside = {PurePath(own).name.lower(): own for own in sizes if PurePath(own).parent in homes}
        self._members = {
            own: beside[f"{own}.txt"] for own in _USED.split() if f"{own}.txt" in beside
        }
        size = sum(sizes[member] for member in self._members.values())
        if size > MOST_BYTES:
            raise TooLargeError(
                f"A feed's timetable may be {MOST_BYTES / 1e9:g} GB of text, and that of "
                f"{self.name} is {size / 1e9:,.1f} GB. {SMALLER}"
            )
        require_memory(_MEMORY_PER_BYTE * size, f"Reading {self.name}", SMALLER)

    def _sizes(self) -> dict[str, int]:
        if self.path.is_dir():
            return {
                str(own.relative_to(self.path)): own.stat().st_size for own in files_in(self.path)
            }
        try:
            with zipfile.ZipFile(self.path) as archive:
                listed = archive.infolist()
        except zipfile.BadZipFile:
            raise InputError(
                f"{self.name} is not a whole zip. `transit` takes a GTFS feed's zip or folder."
            ) from None
        return {own.filename: own.file_size for own in listed if is_visible(PurePath(own.filename))}

    @contextmanager
    def _opened(self, table: str) -> Iterator[IO[bytes]]:
        if self.path.is_dir():
            with (self.path / self._members[table]).open("rb") as file:
                yield file
            return
        try:
            with zipfile.ZipFile(self.path) as archive, archive.open(self._members[table]) as file:
                yield file
        except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError) as error:
            raise InputError(f"{self.name} cannot be unzipped: {error}.") from None

    def sha256(self) -> str:
        """Hash the tables that are used, so that a zip and its folder are the same feed."""
        digest = hashlib.sha256()
        for table in self._members:
            with self._opened(table) as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())  # type: ignore[call-overload]
        return digest.hexdigest()

    def table(self, table: str, needed: str, optional: str = "") -> Table:
        """Read some columns, whose names spaces part. An absent or empty file has no rows."""
        name = f"{table}.txt in {self.name}"
        if table not in self._members:
            return Table(name, {}, 0)
        with self._opened(table) as file:
            is_wide = file.read(2) in (b"\xff\xfe", b"\xfe\xff")
        encoding = "utf-16" if is_wide else _ENCODING
        with self._opened(table) as file:
            header, skipped = _header(io.TextIOWrapper(file, encoding, "replace"))
        if not header:
            return Table(name, {}, 0)
        if lacking := [column for column in needed.split() if column not in header]:
            raise InputError(
                f"{name} has no column {listing(lacking)}. Its first line must name the columns, "
                f"with commas between, and has {listing(header, 5)}."
            )
        wanted = [column for column in f"{needed} {optional}".split() if column in header]
        if not wanted:
            return Table(name, {}, 0)
        with self._opened(table) as file:
            rows = _rows(file, name, header, wanted, skipped, encoding)
        return Table(name, dict(zip(wanted, rows.columns, strict=True)), len(rows))


def _header(text: IO[str]) -> tuple[list[str], int]:
    """Return the names on the first line that has any, and how many lines came before it."""
    with text:
        for skipped, line in enumerate(iter(lambda: text.readline(_LONGEST_HEADER), "")):
            names = line.removeprefix(_BYTE_ORDER_MARK).lower().split(",")
            if any(names := [name.strip(' \t\n"') for name in names]):
                return names, skipped
    return [], 0


def _rows(
    file: IO[bytes], name: str, header: list[str], wanted: list[str], skipped: int, encoding: str
) -> pa.Table:
    ragged: list[str] = []

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        ragged.append(row.text)
        return "skip"

    try:
        rows = pyarrow.csv.read_csv(
            file,
            pyarrow.csv.ReadOptions(
                use_threads=False, skip_rows=skipped, column_names=header, encoding=encoding
            ),
            pyarrow.csv.ParseOptions(newlines_in_values=True, invalid_row_handler=set_aside),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(wanted, _TEXT), include_columns=wanted
            ),
        ).slice(1)  # The header is read as a row, as pyarrow cannot skip one with no line end.
        mended = [_padded(text, name, len(header)) for text in ragged]
    except (pa.ArrowInvalid, csv.Error, UnicodeError) as error:
        raise InputError(f"{name} cannot be read: {error}.") from None
    columns = {own: pa.array([row[header.index(own)] for row in mended], _TEXT) for own in wanted}
    rows = pa.concat_tables([rows, pa.table(columns)]).combine_chunks()
    is_filled = np.zeros(len(rows), bool)
    for codes, texts in map(_coded, rows.columns):
        is_filled |= (texts != "").to_numpy(bool)[codes]
    return rows.filter(is_filled)


def _padded(text: str, name: str, width: int) -> list[str]:
    """Agencies leave out a row's last commas, or add some. Extra values shift the columns."""
    values = next(csv.reader([text], skipinitialspace=True), [])
    if any(value.strip() for value in values[width:]):
        raise InputError(
            f"{name} has more values than columns in the row '{text[:80]}'. Put quotes around any "
            "value that holds a comma."
        )
    return values + [""] * (width - len(values))
