"""Open records of any format as chunks of a plain table."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import geopandas as gpd
import pandas as pd
from pyproj import CRS

from geomob.errors import InputError, counted, listing
from geomob.files import MANIFEST, AnyPath, existing_file, read_manifest
from geomob.frames import as_pandas
from geomob.io.gis.layer_crs import settled_crs
from geomob.io.gis.layers import read_rows
from geomob.io.gis.parquet import parquet_chunks
from geomob.io.options import AnyReading
from geomob.io.origins import is_own_map, marks_of, require_whole_layer
from geomob.io.sources import gps_logs, timeline
from geomob.io.table import Table
from geomob.io.text.archives import files_in, unzipped
from geomob.io.text.layout import EmptyTableError
from geomob.io.text.tables import table_chunks, tables_among
from geomob.notices import realness
from geomob.options import picked, refuse
from geomob.records.ledger import Ledger

Chunks = Iterator[Table]

FILE_NAME = "file_name"  # As the `user`, it makes each table of a folder one person.

_HEAD_ROWS = 20_000
_NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"
_FIXED_BY_FORMAT = "lon lat date coordinates order origin destination locations time_format crs"


@dataclass
class Source:
    """A table that can be read more than once, with every option of reading it."""

    given: AnyPath | pd.DataFrame
    options: AnyReading
    chunks: Callable[[], Chunks] = lambda: iter(())
    ledger: Ledger = field(default_factory=Ledger)
    # A column that says why a row is no record, in formats that mix records with other things.
    fault_column: str | None = None
    marks: dict[str, Any] = field(default_factory=dict)  # for the ``attrs`` of what is read

    @cached_property
    def first_rows(self) -> Table:
        """Enough rows to tell the columns' roles by, however small the parts of a folder are."""
        held: list[Table] = []
        for chunk in self.chunks():
            held.append(chunk.with_rows(chunk.rows.head(_HEAD_ROWS)))
            if sum(map(len, held)) >= _HEAD_ROWS:
                break
        if not held:
            raise InputError("None of the files has any rows.")
        return Table.concat(held)

    @cached_property
    def geometry(self) -> gpd.GeoSeries | None:
        """The shapes of the first rows, if this is a GIS layer."""
        rows = self.first_rows.rows
        return rows.geometry if isinstance(rows, gpd.GeoDataFrame) else None

    @cached_property
    def head(self) -> Table:
        """The first rows, without their shapes."""
        if self.geometry is None:
            return self.first_rows
        return Table(pd.DataFrame(self.first_rows.rows.drop(columns=self.geometry.name)))

    def holding(self, table: Table) -> "Source":
        """Return a source of rows that are in memory, with the same options and account."""
        return replace(self, chunks=lambda: iter([table]))

    def cells(self, read: Callable[[Table], pd.Series]) -> Iterator[pd.Series]:
        """Yield a column in pieces. The first rows come at once, and again with the rest."""
        yield read(self.head)
        yield from map(read, self.chunks())

    def crs(self) -> CRS:
        """Return the CRS of the shapes."""
        assert self.geometry is not None
        return settled_crs(self.geometry, self.options["crs"])

    def publish(self) -> dict[str, Any]:
        """Log the account of the reading, and return it with the file that was read."""
        record: dict[str, Any] = self.ledger.publish() | self.marks
        if isinstance(self.given, str | os.PathLike):
            file = existing_file(self.given)
            record |= {"source": str(file.resolve())} | marks_of(file)
        elif isinstance(self.given, pd.DataFrame):
            record |= realness(self.given.attrs)
        return record


@contextmanager
def open_source(
    path: AnyPath | pd.DataFrame,
    options: Mapping[str, object],
    own_layer: str = "visits",
    scratch: AnyPath | None = None,
) -> Iterator[Source]:
    """Open a frame, a file, a zip or a folder. Of geomob's own maps, ``own_layer`` is read."""
    source = Source(path, picked(AnyReading, options))
    if isinstance(frame := as_pandas(path), pd.DataFrame):
        refuse(source.options, "layer", "a frame has no layers")
        if source.options["locations"] is None:
            refuse(source.options, "encoding", "a frame is decoded already")
        yield source.holding(Table.of(frame))
        return
    with unzipped(existing_file(path), scratch) as content:
        yield _of_files(source, content, own_layer)


def _of_files(source: Source, path: Path, own_layer: str) -> Source:
    """Choose the reader by the file's name, or by what a folder holds."""
    options, files = source.options, files_in(path) if path.is_dir() else [path]
    of_parts = partial(_of_parts, source, path, files)
    if path.is_dir() and (named := [file for file in files if options["layer"] == file.name]):
        return of_parts(named, partial(table_chunks, encoding=options["encoding"]))

    def ending(*suffixes: str) -> list[Path]:
        return [file for file in files if file.suffix.lower() in suffixes]

    if logs := ending(".plt", ".gpx"):
        refuse(options, f"{_FIXED_BY_FORMAT} layer", "GPX and Geolife files fix it")
        return of_parts(logs, partial(gps_logs.read_log, root=path, encoding=options["encoding"]))
    if parts := ending(".parquet", ".geoparquet", ".parq", ".pq"):
        refuse(options, "layer", "this is Parquet")
        if options["locations"] is None:
            refuse(options, "encoding", "this is Parquet")
        _require_all_parts(path, parts)
        _refuse_more_parts(parts[0], tables_among(files))
        return of_parts(parts, parquet_chunks)
    if histories := [file for file in ending(".json") if timeline.is_timeline(file)]:
        refuse(options, f"{_FIXED_BY_FORMAT} layer encoding", "a Google Timeline fixes it")
        source.fault_column = timeline.FAULT
        return of_parts(histories, partial(timeline.read_timeline, user=path.stem))
    if (tables := tables_among(files)) and not ending(".shp", ".gdbtable"):
        if not ending(".xlsx"):
            refuse(options, "layer", f"{path.name} has no layer or file of that name")
        read = partial(table_chunks, encoding=options["encoding"], sheet=options["layer"])
        if options["user"] == FILE_NAME:
            read = partial(_with_file_name, read)
        return of_parts(tables, read)
    if path.is_dir() and not ending(".shp", ".gdbtable"):
        raise InputError(f"The folder '{path}' holds no tables, GPX files or Geolife logs.")
    return source.holding(_layer(path, options, own_layer))


def _layer(file: Path, options: AnyReading, own_layer: str) -> Table:
    rows = read_rows(file, options["layer"], options["encoding"], own_layer).rows
    if is_own_map(file):
        layer = (options["layer"] or own_layer).lower()
        require_whole_layer(file, layer, rows)
        if layer == "visits":
            # Its degrees are exact, even for points that the CRS cannot show. The end of a visit
            # is only for drawing.
            rows = pd.DataFrame(rows.drop(columns=["geometry", "end"]))
    return Table.of(rows)


def _of_parts(
    source: Source,
    folder: Path,
    files: list[Path],
    parts: list[Path],
    read: Callable[[Path], Chunks],
) -> Source:
    """Read files as one table. A folder such as ``user=7`` is a column of the files in it."""
    ledger, seen = source.ledger, set[Path]()

    def chunks_of(part: Path) -> Chunks:
        for chunk in read(part):
            if chunk.form and part not in seen:  # A file is read more than once.
                seen.add(part)
                titles, notes = chunk.form.title_rows, len(chunk.form.footer)
                ledger.count("Passed over the title above the table, in {rows}.", titles)
                ledger.count("Passed over the notes below the table, in {rows}.", notes)
            yield chunk

    def chunks() -> Chunks:
        columns: pd.Index | None = None
        for part in parts:
            with suppress(EmptyTableError):
                for chunk in chunks_of(part):
                    rows = _with_partitions(chunk.rows, part.relative_to(folder))
                    columns = rows.columns if columns is None else columns
                    if set(rows.columns) != set(columns):
                        raise InputError(
                            f"{part.name} has other columns than {parts[0].name}. Name a file "
                            "or a subfolder that holds one kind of table."
                        )
                    yield chunk.with_rows(rows[columns]).in_file(part.name)

    if not folder.is_dir():
        return replace(source, chunks=partial(chunks_of, folder))
    if others := [file.name for file in sorted(set(files) - set(parts))]:
        passed = f"Passed over {counted(len(others), 'file')} of other kinds"
        ledger.quote(f"{passed}: {listing(others, 3)}.", f"{passed}.")
    return replace(source, chunks=chunks)


def _with_file_name(read: Callable[[Path], Chunks], file: Path) -> Chunks:
    name = Path(file.name.removesuffix(".gz").removesuffix(".bz2")).stem
    for chunk in read(file):
        own = chunk.rows.get(FILE_NAME, name)
        yield chunk.with_rows(chunk.rows.assign(**{FILE_NAME: own}))


def _with_partitions(rows: pd.DataFrame, part: Path) -> pd.DataFrame:
    pairs = (name.split("=", 1) for name in part.parent.parts if "=" in name)
    for name, value in {unquote(key): unquote(value) for key, value in pairs}.items():
        if name not in rows:
            rows[name] = pd.Series(None if value == _NO_PARTITION else value, rows.index, "string")
    return rows


def _refuse_more_parts(parquet: Path, tables: list[Path]) -> None:
    """A table of towers may lie beside Parquet records, but more records must not be lost."""
    for table in tables:
        try:
            columns = set(next(table_chunks(table, None)))
        except InputError:
            continue
        if columns == set(next(parquet_chunks(parquet))):
            raise InputError(
                f"{parquet.name} and {table.name} have the same columns, and a folder is read in "
                "only one format. Save them all alike, or move those that you do not want."
            )


def _require_all_parts(folder: Path, parts: list[Path]) -> None:
    if (folder / MANIFEST).is_file():
        expected = read_manifest(folder)["parts"]
        if len(parts) != expected:
            raise InputError(
                f"'{folder}' has {len(parts):,} Parquet files, and its run wrote {expected:,}. "
                f"Copy it again."
            )
