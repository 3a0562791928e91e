"""Write a table to Parquet or CSV, a batch at a time."""

import json
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

from geomob.errors import counted
from geomob.files import VERSION_MARK, AnyPath, check_output, staged
from geomob.frames import takes_arrow
from geomob.io.text.ids import guarded
from geomob.notices import Notices, realness
from geomob.resources import stage
from geomob.written import Written

RUN_KEY = "geomob_run"
_MOST_NAMES = 30
TABLE_FORMATS = (".parquet", ".csv")


@stage("Writing the table")
@takes_arrow
def write_table(path: AnyPath, table: pd.DataFrame, *, overwrite: bool = False) -> Written:
    """Write any table of results, with its index if that has a name.

    Parameters
    ----------
    path : path
        A ``.csv`` or ``.parquet`` file.
    table : DataFrame
        Such as the people table. Travel times gain a column for the ``mode`` in their ``attrs``.
    overwrite : bool
        Whether an existing file may be replaced.

    Returns
    -------
    Written
        The path, and a summary to print.

    Examples
    --------
    >>> print(geomob.write_table("flows.csv", geomob.count_flows(visits, zones)))
    Wrote flows.csv: ... rows of origin,destination,flow.
    """
    check_output(path, overwrite=overwrite, formats=TABLE_FORMATS)
    if "mode" in table.attrs and "minutes" in table and "mode" not in table:
        table = table.assign(mode=table.attrs["mode"])  # Or the times would be read as the car's.
    shapes = [name for name, kind in table.dtypes.items() if kind.name == "geometry"]
    table = table.drop(columns=shapes) if shapes else table
    columns = to_arrow(table.reset_index(drop=not any(table.index.names)))
    names, notices = columns.column_names, Notices.of_table(table)
    if "user" in names:
        notices = notices.including(realness(table.attrs))
    with staged(path, overwrite=overwrite) as draft:
        write_tables(draft, [columns], notices=notices)
    content = ",".join(names) if len(names) <= _MOST_NAMES else counted(len(names), "column")
    notes = ["The shapes are left out."] * bool(shapes) + notices.sentences()
    return Written(Path(path), f"{counted(len(table), 'row')} of {content}", notes)


def to_arrow(frame: pd.DataFrame) -> pa.Table:
    """Convert a frame's columns, with categories as plain values and times in UTC."""
    columns = {str(name): pa.array(frame[name]) for name in frame.columns}
    for name, column in columns.items():
        if pa.types.is_dictionary(column.type):
            columns[name] = column.cast(column.type.value_type)
        elif pa.types.is_timestamp(column.type) and column.type.tz:
            columns[name] = column.cast(pa.timestamp(column.type.unit, "UTC"))
    return pa.table(columns)


def write_tables(
    path: Path,
    tables: Iterable[pa.Table],
    run: dict[str, Any] | None = None,
    notices: Notices | None = None,
) -> None:
    """Write at least one Arrow table, all of one schema."""
    with closing(TableWriter(path, run, notices)) as writer:
        for table in tables:
            writer.write(table)


class TableWriter:
    """Writes Parquet, unless the suffix is .csv. The first table sets the schema."""

    def __init__(
        self, path: Path, run: dict[str, Any] | None = None, notices: Notices | None = None
    ) -> None:
        self._path, self._is_csv = path, path.suffix == ".csv"
        self._metadata = VERSION_MARK | {RUN_KEY: json.dumps(run or {})}
        self._metadata |= (notices or Notices()).including(run or {}).metadata()
        self._writer: pq.ParquetWriter | pyarrow.csv.CSVWriter | None = None

    def write(self, table: pa.Table) -> None:
        """Append some rows."""
        table = _for_spreadsheets(table) if self._is_csv else table
        if self._writer is None:
            self._schema = table.schema
            if self._is_csv:
                self._writer = pyarrow.csv.CSVWriter(self._path, table.schema)
            else:
                self._writer = _parquet_writer(
                    self._path, table.schema.with_metadata(self._metadata)
                )
        self._writer.write_table(table.cast(self._schema))

    def close(self) -> None:
        """Complete the file."""
        if self._writer is not None:
            self._writer.close()
            self._writer = None


def _parquet_writer(path: Path, schema: pa.Schema) -> pq.ParquetWriter:
    # Times rise and rarely repeat, so differences store them better than a dictionary does.
    rising = [field.name for field in schema if pa.types.is_temporal(field.type)]
    return pq.ParquetWriter(
        path,
        schema,
        use_dictionary=[name for name in schema.names if name not in rising],
        column_encoding=dict.fromkeys(rising, "DELTA_BINARY_PACKED"),
    )


def _for_spreadsheets(table: pa.Table) -> pa.Table:
    columns = {}
    for name, column in zip(table.column_names, table.columns, strict=True):
        if pa.types.is_duration(column.type):
            microseconds = column.cast(pa.duration("us"), safe=False).cast(pa.int64())
            name, column = f"{name}_hours", pc.divide(microseconds, 3.6e9)
        elif pa.types.is_timestamp(column.type) and column.type.tz:
            # On Windows, older pyarrow writes a zone only if a database has been downloaded.
            clock = column.cast(pa.timestamp(column.type.unit)).cast(pa.string())
            column = pc.binary_join_element_wise(clock, "Z", "")
        elif pa.types.is_string(column.type) or pa.types.is_large_string(column.type):
            column = guarded(column)
        columns[guarded(pa.array([name]))[0].as_py()] = column
    return pa.table(columns)
