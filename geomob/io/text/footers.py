"""Find the source and the footnotes that publishers print below a table."""

import re
from itertools import zip_longest

from geomob.io.text.layout import Layout, Row, filled

_HEADING = re.compile(
    r"\W*(sources?|fontes?|fonti|fuentes?|quellen?|bron|källa|kilde|lähde|źródło|zdroj|"
    r"not(es?|as?)|footnotes?|anmerkung(en)?|copyright)\s*(:|$)|\s*©",
    re.IGNORECASE,
)
_MARK = re.compile(r"\s*(\*|# |___|---|```)")
_WORDS = re.compile(r"[^\W\d]{2}\S* +\S|\S +[^\W\d]{2}")


def footer_start(rows: list[Row], layout: Layout) -> int:
    """Return where the notes begin among a table's last rows, or else the number of rows.

    No data follows a note. A last row that was cut short is none, so that it is still refused.
    """
    start = len(rows)
    upwards = [number for number, row in enumerate(rows) if filled(row)][::-1]
    for number, above in zip_longest(upwards, upwards[1:], fillvalue=-1):
        row = rows[number]
        is_headed = bool(_HEADING.match(" ".join(row)))
        # 'Source: ONS, 2021' has two cells, and one is a number.
        if filled(row) > 1 + is_headed and layout.has_values(row):
            return start
        if is_headed or _is_prose(row, layout, is_set_apart=number > above + 1):
            start = above + 1
    return len(rows)


def _is_prose(row: Row, layout: Layout, *, is_set_apart: bool) -> bool:
    if is_set_apart or _MARK.match(row[0]):
        return filled(row) == 1 or len(row) != len(layout.names)
    # 'New York,' is a row with a blank in it.
    is_sentence = len(row) < len(layout.names) and len(row[0].split()) >= 4
    return (len(row) == 1 or is_sentence) and bool(_WORDS.search(row[0]))
