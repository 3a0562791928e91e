"""Convert chunks of records to typed columns, and account for every row."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from geomob.errors import InputError
from geomob.io.record_columns import Reading, RecordColumns
from geomob.io.record_files import Source
from geomob.io.times import TimeReader
from geomob.io.values import decimal_mark, describe_cell, id_text, to_numbers
from geomob.records.ledger import Ledger
from geomob.records.table import MICROSECONDS_PER_HOUR, NO_TIME


class RecordReader:
    """Turns a source into chunks of user, time, location, lon and lat, in the file's order."""

    def __init__(self, source: Source, options: Reading, ledger: Ledger) -> None:
        options = replace(options, **source.fixed)
        self._chunks, self._ledger = source.chunks, ledger
        self._columns = columns = RecordColumns(source, options)
        self._times = TimeReader(
            options.time_format, options.timezone, lambda: map(columns.time_cells, source.chunks())
        )
        self.has_locations = columns.location is not None
        ledger.notes.append(str(columns))

    def __iter__(self) -> Iterator[Any]:
        """Yield Arrow tables. Ids are text, unless the file types them as whole numbers."""
        for chunk in self._chunks():
            self._ledger.count("Read {rows}.", len(chunk))
            lon, lat = self._columns.where.read(chunk)
            time = self._times(self._columns.time_cells(chunk), self._ledger)
            user = (
                _ids(chunk[self._columns.user])
                if self._columns.user
                else pa.array(np.zeros(len(chunk), np.int64))
            )
            columns = {"user": user, "time": time, "lon": lon, "lat": lat}
            faults = {"with no user": _is_blank(user), "with no usable time": time == NO_TIME}
            faults[self._columns.where.blank_reason] = np.isnan(lon)
            if self._columns.location:
                columns["location"] = _ids(chunk[self._columns.location])
                faults["with no location"] = _is_blank(columns["location"])
            if self._columns.origin:
                columns["origin_lon"], columns["origin_lat"] = self._columns.origin.read(chunk)
            if self._columns.origin_id:
                columns["origin"] = _ids(chunk[self._columns.origin_id])
            columns |= self._duration(chunk, time)
            keep = np.ones(len(chunk), np.bool_)
            for reason, fault in faults.items():
                self._ledger.leave_out(reason, np.sum(keep & fault))
                keep &= ~fault
            yield pa.table(columns) if keep.all() else pa.table(columns).filter(keep)

    def _duration(self, chunk: pd.DataFrame, time: Any) -> dict[str, Any]:
        """Read dwell times. A bare number called duration is more often a call's length."""
        if "duration" in chunk and chunk["duration"].dtype.kind == "m":
            return {"duration": chunk["duration"].to_numpy("timedelta64[us]").view(np.int64)}
        if "duration_hours" in chunk:
            hours = to_numbers(
                chunk["duration_hours"], decimal_mark(chunk["duration_hours"]) or "."
            )
            if (hours < 0).any():
                raise InputError(
                    f"{describe_cell(chunk['duration_hours'], (hours < 0).argmax())}, which is "
                    f"negative. Mend it."
                )
            spans = np.rint(np.nan_to_num(hours) * MICROSECONDS_PER_HOUR).astype(np.int64)
            return {"duration": np.where(np.isnan(hours), NO_TIME, spans)}
        if self._columns.leaving:
            left = self._times(chunk[self._columns.leaving], Ledger())
            return {"duration": np.where(left == NO_TIME, NO_TIME, left - time)}
        return {}


def _ids(column: pd.Series) -> Any:
    if pd.api.types.is_signed_integer_dtype(column):
        return pa.array(column, pa.int64())
    # The apostrophe that export puts before a formula is not part of the id.
    return pc.replace_substring_regex(id_text(column), r"^'('*[-=+@])", r"\1")


def _is_blank(ids: Any) -> Any:
    blank = pc.equal(ids, "") if pa.types.is_string(ids.type) else pc.is_null(ids)
    return blank.to_numpy(zero_copy_only=False)
