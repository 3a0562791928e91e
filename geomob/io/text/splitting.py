"""Find the delimiter that cuts lines of text into cells."""

import csv
from collections import Counter

from geomob.io.text.layout import Row, filled

# Commas and spaces also occur inside cells, so they must do clearly better.
_WEIGHTS = {"\t": 1, ";": 1, "|": 1, ",": 0.9, " ": 0.3}


def split(lines: list[str]) -> tuple[str, list[Row]]:
    """Choose the delimiter that cuts most lines, and the header, into the same number of cells."""
    tables = {delimiter: rows_by(lines, delimiter) for delimiter in _WEIGHTS}
    even = {delimiter: _even_rows(rows) for delimiter, rows in tables.items()}
    best = max(even, key=lambda delimiter: len(even[delimiter]) * _WEIGHTS[delimiter])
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
