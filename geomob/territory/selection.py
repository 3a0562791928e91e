"""Pick rows with an SQL condition, in one dialect whatever the format."""

import re
import sqlite3
from contextlib import closing

import pandas as pd

from geomob.errors import InputError, listing, log

_QUOTED = re.compile(r"""'(?P<text>(?:[^']|'')*)'|"(?P<name>(?:[^"]|"")*)"|\[.*?\]|`.*?`""")


def select(frame: pd.DataFrame, where: str) -> pd.DataFrame:
    """Keep the rows that meet a condition, and say how many they are."""
    rows = rows_where(frame, where)
    log.info(f"`where` keeps {len(rows):,} of {len(frame):,} rows.")
    return frame.iloc[rows]


def rows_where(frame: pd.DataFrame, where: str) -> list[int]:
    """Return the positions of the rows that meet a condition."""
    columns = frame.columns.drop("geometry", errors="ignore")
    code = _QUOTED.sub(lambda part: part[0] if part["text"] is None else "", where)
    used = [name for name in columns if str(name).lower() in code.replace('""', '"').lower()]
    advice = (
        "Write it like \"name\" = 'Toscana', with only text in single quotes. "
        f"The columns are {listing(columns, 30)}."
    )
    if not used and code != where:
        raise InputError(f"`where` names no column. {advice}")
    table = pd.DataFrame(frame[used]).reset_index(drop=True)
    try:
        with closing(sqlite3.connect(":memory:")) as database:
            table.to_sql("features", database, index_label="_row")
            query = f"SELECT _row FROM features WHERE ({_QUOTED.sub(_strictly_quoted, where)})"
            rows = database.execute(query).fetchall()
    except (sqlite3.Error, pd.errors.DatabaseError, ValueError) as error:
        raise InputError(f"`where` failed: {error}. {advice}") from None
    if not rows:
        examples = "".join(f" '{n}' holds {listing(frame[n].unique(), 5)}." for n in used[:2])
        raise InputError(f"No feature meets `where` {where}.{examples} Text goes in 'quotes'.")
    return sorted(row for (row,) in rows)


def _strictly_quoted(part: re.Match[str]) -> str:
    """SQLite takes an unknown "name" for text, but never an unknown `name`."""
    if part["name"] is None:
        return part[0]
    return "`" + part["name"].replace('""', '"').replace("`", "``") + "`"
