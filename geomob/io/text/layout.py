"""Find a table in lines of text: its delimiter, any header below a title, and any notes."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

from geomob.errors import InputError
from geomob.io.text.values import MISSING

SAMPLE_ROWS = 300

Row = list[str]

_SHAPE = r"(?i:(srid=\d+;)?(multi)?(point|linestring|polygon)[ zm]*\()"
_WHOLE_SHAPE = re.compile(rf"\s*{_SHAPE}[-+\d.,()eE\s]*\)\s*")
_VALUE = re.compile(
    r"[-+−(\[ ]*\.?\d[-+\d.,:;/ TZeE()\[\]°'’\u00a0\u202f]*"  # numbers, dates and pairs
    r"|.{0,30}\d:\d\d.{0,30}"  # anything with a clock in it
    r"|\d\d?[-. ]+[^\W\d]{3,9}[-., ]+\d{2,4}|[^\W\d]{3,9}\.? \d\d?\w*,? \d{4}"
    rf"|{_SHAPE}.*"
)

# Commas and spaces also occur inside cells, so they must do clearly better.
_DELIMITERS = {"\t": 1, ";": 1, "|": 1, ",": 0.9, " ": 0.3}

# The source and the footnotes that publishers print below a table.
_NOTE_HEADING = re.compile(
    r"\W*(sources?|fontes?|fonti|fuentes?|quellen?|bron|källa|kilde|lähde|źródło|zdroj|"
    r"not(es?|as?)|footnotes?|anmerkung(en)?|copyright)\s*(:|$)|\s*©",
    re.IGNORECASE,
)
_NOTE_MARK = re.compile(r"\s*(\*|# |___|---|```)")
_WORDS = re.compile(r"[^\W\d]{2}\S* +\S|\S +[^\W\d]{2}")


class EmptyTableError(InputError):
    """A file has no rows, which is no fault in one part of a folder."""


class Layout(NamedTuple):
    """How a table of text is laid out. By default, it is a plain CSV file."""

    names: Sequence[str] = ()
    first_data_row: int = 1
    has_header: bool = True
    value_columns: Sequence[int] = ()  # those of numbers, times or coordinates
    title_rows: int = 0
    header_may_be_data: bool = False
    footer: tuple[str, ...] = ()  # the lines of notes below the table
    delimiter: str = ","

    def looks_like_data(self, row: Row) -> bool:
        """Say whether cells have the shape of this table's rows."""
        return len(row) == len(self.names) and self.has_values(row)

    def has_values(self, row: Row) -> bool:
        """Say whether cells hold numbers or times where this table's rows do."""
        if not self.value_columns:
            return len(row) == len(self.names)
        return _is_data(row, self.value_columns)


def filled(row: Row) -> int:
    """Count the cells with something in them."""
    return sum(bool(cell.strip()) for cell in row)


def _is_value(cell: str) -> bool:
    return bool(_VALUE.fullmatch(cell.strip()[:200]))


def _cells_in(row: Row, columns: Sequence[int]) -> Row:
    return [row[i] for i in columns if i < len(row) and row[i].strip().lower() not in MISSING]


def _is_data(row: Row, value_columns: Sequence[int]) -> bool:
    cells = _cells_in(row, value_columns)
    return 2 * sum(map(_is_value, cells)) >= max(len(cells), 1)


def find_layout(rows: list[Row], name: str) -> Layout:
    """Lay out the first rows of the file ``name``. Columns without a header are named 0, 1, …"""
    if _are_only_shapes(rows):
        return _layout_of_shapes(rows)
    widths = Counter(len(row) for row in reversed(rows) if filled(row) > 1)
    if not widths:
        lines = [i for i, row in enumerate(rows) if filled(row)]
        if len(lines) > 1 and all(
            len(" ".join(rows[i]).split()) == 1 == len(rows[i]) for i in lines[1:]
        ):
            # A list of ids under its name.
            return Layout(distinct_names(rows[lines[0]][:1]), lines[0] + 1, True, [], 0, True)
        kind = InputError if lines else EmptyTableError
        raise kind(f"{name} holds no table: no line has two or more columns.")
    width = widths.most_common(1)[0][0]
    body = [row for row in rows if len(row) == width and filled(row) > 1]
    valued = [i for i in range(width) if 2 * sum(_is_value(row[i]) for row in body) >= len(body)]
    header, is_sure = _find_header(rows, body, valued)
    if header is None:
        first = next(
            i
            for i, row in enumerate(rows)
            if _is_data(row, valued) or (len(row) == width and filled(row) > 1)
        )
        titles = sum(filled(row) > 0 for row in rows[:first])
        return Layout([str(column) for column in range(width)], first, False, valued, titles)
    if not any(map(filled, rows[header + 1 :])):
        raise EmptyTableError(f"{name} has a header and no rows.")
    cells = [*rows[header], ""]
    # A delimiter at the end of the header alone, or of every row but the header, adds no column.
    if filled(cells[width:]) or (len(cells) == width and any(row[-1].strip() for row in body)):
        raise InputError(
            f"The header on line {header + 1} of {name} has {len(cells) - 1} fields, and the "
            f"rows have {width}. Mend it."
        )
    titles = sum(filled(row) > 0 for row in rows[:header])
    return Layout(distinct_names(cells[:width]), header + 1, True, valued, titles, not is_sure)


def _are_only_shapes(rows: list[Row]) -> bool:
    """Say whether a table's one column is of WKT."""
    lines = [row for row in rows if filled(row)]
    if not lines or any(filled(row) > 1 for row in lines):
        return False
    return 2 * sum(bool(_WHOLE_SHAPE.fullmatch(row[0])) for row in lines) >= len(lines)


def _layout_of_shapes(rows: list[Row]) -> Layout:
    first = next(i for i, row in enumerate(rows) if row and re.match(rf"\s*{_SHAPE}", row[0]))
    header = [row[0] for row in rows[:first] if filled(row)][-1:]
    # A delimiter may end each row.
    names = distinct_names(header + [""] * (len(rows[first]) - len(header)))
    return Layout(names, first, bool(header), [0])


def _find_header(rows: list[Row], body: list[Row], valued: list[int]) -> tuple[int | None, bool]:
    """Return the header's row, and whether anything shows that it is not just the first row."""
    width, usual = len(body[0]), sorted(map(filled, body))[len(body) // 2]
    full = (i for i, row in enumerate(rows) if _is_data(row, valued) and filled(row) >= usual)
    above = [i for i in range(next(full, len(rows))) if len(rows[i]) >= width - 1]
    # A header is the fullest row above the data; anything else up there is a title or a comment.
    header = max(
        (i for i in above if not _is_data(rows[i], valued)),
        key=lambda i: (filled(rows[i]), not "".join(rows[i]).startswith("#")),
        default=None,
    )
    if header is None or filled(rows[header]) <= max(usual / 2, 1):
        return None, True
    names = rows[header]
    if _cells_in(names, valued):
        return header, True
    below = [row for row in rows[header + 1 :] if len(row) == width and row != names]
    for column, name in enumerate(names[:width]):
        coded = sum(bool(re.search(r"\d", row[column])) for row in below)
        if name and not re.search(r"\d", name) and coded == len(below):
            return header, True
    if set(filter(None, names)) & {cell for row in below for cell in row}:
        return None, True
    return header, False


def distinct_names(cells: Row) -> Row:
    """Name columns after a header's cells, with their positions for blanks and repeats."""
    names: Row = []
    for position, cell in enumerate(cells):
        name = " ".join(cell.split()) or str(position)
        names.append(f"{name}_{position}" if name in names else name)
    return names


def split(lines: list[str]) -> tuple[str, list[Row]]:
    """Choose the delimiter that cuts most lines, and the header, into the same number of cells."""
    tables = {delimiter: rows_by(lines, delimiter) for delimiter in _DELIMITERS}
    for delimiter, rows in tables.items():
        if _are_only_shapes(rows):  # Their own commas and spaces may cut them evenly.
            return delimiter, rows
    even = {delimiter: _even_rows(rows) for delimiter, rows in tables.items()}
    best = max(even, key=lambda delimiter: len(even[delimiter]) * _DELIMITERS[delimiter])
    # A list such as 'walk;bike' in every row cuts as evenly as the delimiter, but not the header.
    first = min(even[best], default=0)
    above = max((row for row in range(first) if filled(tables[best][row])), default=None)
    for other in "\t;|,":
        if {above, first} <= even[other] and len(even[other]) >= 0.9 * len(even[best]):
            return other, tables[other]
    return best, tables[best]


def _even_rows(rows: list[Row]) -> set[int]:
    """Return the rows that have the commonest number of cells, of two or more."""
    widths = {number: len(row) for number, row in enumerate(rows) if len(row) > 1 and filled(row)}
    counts = Counter(reversed(widths.values()))
    usual = max(counts, key=counts.__getitem__, default=0)
    return {number for number, width in widths.items() if width == usual}


def rows_by(lines: list[str], delimiter: str) -> list[Row]:
    """Return a row for each line. One that spans lines stands at its last, after empty ones."""
    rows: list[Row] = []
    reader = csv.reader((line + "\n" for line in lines), delimiter=delimiter, strict=True)
    usual_limit = csv.field_size_limit(2**31 - 1)
    try:
        for row in reader:
            rows += [*[[]] * (reader.line_num - len(rows) - 1), row]
    except csv.Error:
        rows += [next(csv.reader([line], delimiter=delimiter), []) for line in lines[len(rows) :]]
    finally:
        csv.field_size_limit(usual_limit)
    return rows


def footer_start(rows: list[Row], layout: Layout) -> int:
    """Return where the notes begin among a table's last rows, or else the number of rows.

    No data follows a note. A last row that was cut short is none, so that it is still refused.
    """
    start = len(rows)
    upwards = [number for number, row in enumerate(rows) if filled(row)][::-1]
    for number, above in zip_longest(upwards, upwards[1:], fillvalue=-1):
        row = rows[number]
        is_headed = bool(_NOTE_HEADING.match(" ".join(row)))
        # 'Source: ONS, 2021' has two cells, and one is a number.
        if filled(row) > 1 + is_headed and layout.has_values(row):
            return start
        if is_headed or _is_prose(row, layout, is_set_apart=number > above + 1):
            start = above + 1
    return len(rows)


def _is_prose(row: Row, layout: Layout, *, is_set_apart: bool) -> bool:
    if is_set_apart or _NOTE_MARK.match(row[0]):
        return filled(row) == 1 or len(row) != len(layout.names)
    # 'New York,' is a row with a blank in it.
    is_sentence = len(row) < len(layout.names) and len(row[0].split()) >= 4
    return (len(row) == 1 or is_sentence) and bool(_WORDS.search(row[0]))
