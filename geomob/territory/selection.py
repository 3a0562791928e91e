"""Pick rows with an SQL condition, in one dialect whatever the format."""

import re
import sqlite3
from collections.abc import Iterable
from contextlib import closing, suppress

import numpy as np
import pandas as pd

from geomob.compiled import Flags
from geomob.errors import InputError, listing, log

ROW_NUMBER = "row_number"

_TOTALS = ("t", "total", "all")  # Only ever offered, in a message.
_QUOTED = re.compile(r"""'(?P<text>(?:[^']|'')*)'|"(?P<name>(?:[^"]|"")*)"|\[.*?\]|`.*?`""")


def select(frame: pd.DataFrame, where: str) -> pd.DataFrame:
    """Keep the rows that meet a condition, and say how many they are."""
    rows = rows_where(frame, where)
    log.info(f"`where` keeps {len(rows):,} of {len(frame):,} rows.")
    kept = frame.iloc[rows]
    kept.attrs = frame.attrs | {"options": {"where": where}}  # Advice on `where` builds on it.
    return kept


def rows_where(frame: pd.DataFrame, where: str) -> list[int]:
    """Return the positions of the rows that meet a condition, and refuse one that none does."""
    if not (rows := rows_meeting(frame, where)):
        used = columns_in(where, frame.columns.drop("geometry", errors="ignore"))
        examples = "".join(f" '{n}' holds {listing(frame[n].unique(), 5)}." for n in used[:2])
        raise InputError(f"No feature meets `where` {where}.{examples} Text goes in 'quotes'.")
    return rows


def rows_meeting(frame: pd.DataFrame, where: str) -> list[int]:
    """Return the positions of any rows that meet a condition."""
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
    if ROW_NUMBER in code.lower() and ROW_NUMBER not in (str(name).lower() for name in used):
        table[ROW_NUMBER] = table.index
    try:
        with closing(sqlite3.connect(":memory:")) as database:
            table.to_sql("features", database, index_label="_row")
            query = f"SELECT _row FROM features WHERE ({_QUOTED.sub(_strictly_quoted, where)})"
            rows = database.execute(query).fetchall()
    except (sqlite3.Error, pd.errors.DatabaseError, ValueError) as error:
        raise InputError(f"`where` failed: {error}. {advice}") from None
    return sorted(row for (row,) in rows)


def columns_in(where: str | None, names: Iterable[str]) -> list[str]:
    """List the columns that a condition speaks of."""
    code = re.sub(r"""("[^"]*")|'[^']*'""", r"\1", where or "")
    return [name for name in names if re.search(rf"(?i)(?<!\w){re.escape(name)}(?!\w)", code)]


def has_number(where: str | None, number: str) -> bool:
    """Say whether a condition speaks of a number, which shows that the user has judged it."""
    return bool(re.search(rf"(?<!\d){re.escape(number)}(?!\d)", where or ""))


def groups_to_add(where: str | None, rows: pd.DataFrame) -> list[str]:
    """List the columns whose parts a condition spells out, as in ``sex IN ('F', 'M')``."""
    listed = r"""(?i)(?<!\w){}["\]]?\s+IN\s*\("""
    return [
        name
        for name in rows
        if re.search(listed.format(re.escape(name)), where or "") and _may_add_up(rows[name])
    ]


def _may_add_up(groups: pd.Series) -> bool:
    """Years do not add up, and nor do a total and its parts."""
    text = groups.astype(str).str.lower()
    return not (text.isin(_TOTALS) | text.str.fullmatch(r"(19|20)\d\d(-.*)?")).any()


def advice_on_repeats(rows: pd.DataFrame, repeated: Flags, can_add: bool = False) -> str:
    """Say how to pick among some ``repeated`` rows, which all stand for one place."""
    others = rows.columns.drop("geometry", errors="ignore")
    # A year or a sex comes again for other places, which a count seldom does.
    groups = [
        name
        for name in others
        if rows[name].astype(str).nunique() <= max(len(rows) / 2, repeated.sum())
    ]
    picked, conditions, choices = pd.DataFrame(rows[groups][repeated]), [], []
    lists = []
    for name in picked:
        values = sorted(picked[name].dropna().astype(str).unique())
        if len(values) > 1:
            text = next((own for own in values if own.lower() in _TOTALS), values[-1])
            picked = picked[picked[name].astype(str) == text]
            conditions.append(f"{sql_name(name)} = {sql_value(picked[name].iloc[0])}")
            parts = ", ".join(map(sql_value, sorted(rows[name].dropna().astype(str).unique())))
            all_parts = f"{sql_name(name)} IN ({parts})"
            lists.append(all_parts if _may_add_up(rows[name]) else conditions[-1])
            choices.append(f"'{name}' is {listing(values, 6)}")
    if not conditions:
        return "Pick one of each with `where`, or add the rows up first."
    if can_add and lists != conditions:
        return (
            f"There, {' and '.join(choices)}. If one row counts everybody, pick it, as with "
            f'`where` "{" AND ".join(conditions)}". If the rows are parts, list those to add up, '
            f'without any total: `where` "{" AND ".join(lists)}".'
        )
    return (
        f"There, {' and '.join(choices)}. Pick the rows that you mean, as with `where` "
        f'"{" AND ".join(conditions)}", or add them up first.'
    )


def sql_name(name: object) -> str:
    """Write a column's name for a condition that a shell will take in double quotes."""
    if str(name).isidentifier():
        with closing(sqlite3.connect(":memory:")) as database, suppress(sqlite3.Error):
            database.execute(f"SELECT 0 AS {name}")  # This fails for a keyword, such as group.
            return str(name)
    return f"[{name}]"


def sql_value(value: object) -> str:
    """Write a number or some text for a condition."""
    if isinstance(value, int | float | np.number):
        return str(value)
    return "'" + str(value).replace("'", "''") + "'"


def _strictly_quoted(part: re.Match[str]) -> str:
    """SQLite takes an unknown "name" for text, but never an unknown `name`."""
    if part["name"] is None:
        return part[0]
    return "`" + part["name"].replace('""', '"').replace("`", "``") + "`"
