"""Pick the rows of a table of flows, and ask for that where a total may stand beside its parts.

A census often lists each pair once for every mode or sex, and once more for all of them. Nothing
in the values tells such a total from a part for certain, so the user says which rows to use.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from geomob.compiled import Flags
from geomob.errors import InputError, listing
from geomob.io.columns.ends import Ends
from geomob.io.columns.volumes import category_columns
from geomob.io.gis.table_features import with_natural_types
from geomob.io.records.reader import Columns
from geomob.io.sources.opening import Source
from geomob.io.table import Table
from geomob.io.text.layout import Layout
from geomob.io.text.values import as_text
from geomob.modes import MODE_NAMES
from geomob.records.table import MODES
from geomob.records.trips.table import ENDS
from geomob.territory.selection import columns_in, rows_where


def picks_all(where: str | None) -> bool:
    """Say whether the user has asked for every row to be added up."""
    return where is not None and where.strip().lower() == "all"


def picked_rows(source: Source) -> Source:
    """Keep the rows that meet an SQL condition, and say how many they are."""
    if (where := source.options["where"]) is None or picks_all(where):
        return source
    names = columns_in(where, source.head)
    if not names:
        raise InputError(f"`where` names none of the columns: {listing(source.head, 30)}.")

    def cells(chunk: Table) -> pd.DataFrame:
        return pd.DataFrame({name: as_text(chunk[name]).to_pandas() for name in names})

    # The condition sees the distinct values of all chunks together, so that they have one type.
    counts = pd.concat(cells(chunk).value_counts() for chunk in source.chunks())
    counts = counts.groupby(names).sum()
    distinct = counts.index.to_frame(index=False)
    form = source.head.form or Layout()
    rows = rows_where(with_natural_types(Table(distinct, form), None), where)
    wanted = pd.MultiIndex.from_frame(distinct.iloc[rows])
    source.ledger.note(f"Picked {counts.iloc[rows].sum():,} of the table's {counts.sum():,} rows.")

    def chunks() -> Iterator[Table]:
        for chunk in source.chunks():
            if (kept := pd.MultiIndex.from_frame(cells(chunk)).isin(wanted)).any():
                yield chunk.with_rows(chunk.rows[kept])

    return replace(source, chunks=chunks)


class Repeats:
    """Watches all the rows for a pair that comes under two categories which nobody chose among."""

    def __init__(self, categories: list[str], where: str | None) -> None:
        self._chosen = columns_in(where, categories)
        self._open = [name for name in categories if name not in self._chosen]
        self._keys: list[str] = []
        self._seen: list[pa.Table] = []

    def add(self, chunk: Table, ends: Columns, kept: Flags) -> None:
        """Take in a chunk, given its converted ends and the rows that are used."""
        if not self._open:
            return
        # Numbered, so that no column of the file can have an end's name.
        keys = [*ends.values(), *(as_text(chunk[name]) for name in self._chosen)]
        columns = [*keys, *(as_text(chunk[name]) for name in self._open)]
        rows = pa.table(columns, names=[str(number) for number in range(len(columns))])
        self._keys = rows.column_names[: len(keys)]
        self._seen.append(rows.filter(kept))
        # Checking only when the rows have doubled keeps the work in proportion to them.
        if sum(map(len, self._seen)) >= 2 * len(self._seen[0]):
            self.check()

    def check(self) -> None:
        """Refuse the rows so far if a pair repeats."""
        if not self._seen:
            return
        rows = pa.concat_tables(self._seen)
        self._seen = [rows := rows.group_by(rows.column_names, use_threads=False).aggregate([])]
        pairs = rows.group_by(self._keys)
        if len(pairs.aggregate([])) == len(rows):
            return
        numbers = dict(zip(self._open, rows.column_names[len(self._keys) :], strict=True))
        counts = pairs.aggregate([(number, "count_distinct") for number in numbers.values()])
        values = {
            name: pc.unique(rows[number]).to_pylist()
            for name, number in numbers.items()
            if pc.max(counts[f"{number}_count_distinct"]).as_py() > 1
        }
        # None of our own modes is a total.
        if values := {name: own for name, own in values.items() if not set(own) <= set(MODE_NAMES)}:
            raise InputError(_question(values, is_first=not self._chosen))


def without_repeats(flows: pd.DataFrame) -> pd.DataFrame:
    """Pass on a user's frame of flows, unless a file of the same rows would be asked about."""
    if not {*ENDS, "flow"} < set(flows):
        return flows
    table = Table(pd.DataFrame(flows).select_dtypes(exclude="geometry").rename(columns=str))
    names = category_columns(table, Ends(None, ENDS), "flow")
    # In a column that geomob made, a missing mode is no total either.
    if names := [name for name in names if name != "mode" or flows[name].dtype != MODES]:
        repeats, ends = Repeats(names, None), {end: as_text(table[end]) for end in ENDS}
        try:
            repeats.add(table, ends, np.ones(len(table), bool))
            repeats.check()
        except InputError as error:
            raise InputError(f"{error} To give it, pass the frame through read_flows.") from None
    return flows


def _question(values: dict[str, list[str]], is_first: bool) -> str:
    name = min(values, key=lambda name: len(values[name]))
    others = [other for other in values if other != name]
    also = f" So they do under {listing(others)}." if others else ""
    example = "\"{}\" = '{}'".format(name, values[name][-1].replace("'", "''"))
    adding = "set it to all" if is_first else f'add AND "{name}" IS NOT NULL'
    return (
        f"Pairs repeat under '{name}', which holds {listing(values[name])}.{also} A total would be "
        f"counted on top of its parts, so pick the rows to use with `where`, like {example}. If "
        f"none is a total, {adding} to add them up."
    )
