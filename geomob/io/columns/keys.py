"""Ids that take several columns, as a phone cell's number is unique only within its area."""

from functools import reduce
from typing import TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

from geomob.io.table import Table, plain_name
from geomob.io.text.ids import is_placeholder
from geomob.io.text.values import as_text
from geomob.options import Column
from geomob.records.column_names import LOCATION_NAMES

Key: TypeAlias = tuple[str, ...]

# A cell's global identity: country, network, area and cell. The likeliest name of each is first.
_PARTS = {
    "mcc": ("mcc",),
    "mnc": ("mnc", "net"),
    "lac": ("lac", "lac_id", "location_area_code", "tac", "area"),
    "cell": ("cell_id", "cell", "ci", "cid", "eci", "nci"),
}
# Without one of these, 'area' or 'cid' may be anything.
_OF_PHONES = ("mcc", "mnc", "lac", "lac_id", "location_area_code")
_OPENCELLID = (
    "radio", "mcc", "net", "area", "cell", "unit", "lon", "lat", "range", "samples", "changeable",
    "created", "updated", "averageSignal",
)  # fmt: skip
_RADIOS = {"GSM", "UMTS", "CDMA", "LTE", "NR"}


def with_opencellid_names(table: Table) -> Table:
    """Name the columns of OpenCelliD's file for a country, which comes without a header."""
    if table.has_header or len(table.rows.columns) != len(_OPENCELLID):
        return table
    if not set(as_text(table["0"]).unique().to_pylist()) <= _RADIOS:
        return table
    return table.with_rows(table.rows.set_axis(_OPENCELLID, axis=1))


def chosen_key(table: Table, option: str, chosen: Column) -> Key:
    """Return the column that the user chose, or the several in 'lac,cell_id'."""
    names = [chosen] if chosen in table.rows else str(chosen).split(",")
    return tuple(table.resolve(option, str(name).strip()) for name in names)


def usual_location(table: Table) -> str | None:
    """Return the column that is named like a location, or like a cell among a phone network's."""
    return table.find("location", usual=LOCATION_NAMES) or (
        _cell_parts(table).get("cell") if table.named(_OF_PHONES) else None
    )


def _cell_parts(table: Table) -> dict[str, str]:
    return {part: own for part, names in _PARTS.items() if (own := table.first(*names))}


def with_areas(name: str, table: Table, other: Table) -> Key:
    """Put before a cell the columns of its country, network and area that both tables have."""
    is_cell = plain_name(name) in map(plain_name, _PARTS["cell"])
    if not (is_cell and (table.named(_OF_PHONES) or other.named(_OF_PHONES))):
        return (name,)
    ours, theirs = _cell_parts(table), _cell_parts(other)
    return (*(ours[part] for part in ours if part in theirs and part != "cell"), name)


def counterpart(name: str, other: Table) -> str | None:
    """Return the other table's column of the same name, or for the same part of a cell's id."""
    if name.isdecimal():
        return None
    if len(same := other.named([name])) == 1:
        return same[0]
    parts = (part for part, names in _PARTS.items() if plain_name(name) in map(plain_name, names))
    return _cell_parts(other).get(next(parts, ""))


def key_ids(table: Table, key: Key) -> pa.ChunkedArray:
    """Return ids as text, such as '100-1', or blank if any of several parts is unknown."""
    if len(key) == 1:
        return table.ids(key[0])
    parts = [_unpadded(table.ids(name)) for name in key]
    is_unknown = reduce(pc.or_, map(is_placeholder, parts))
    return pc.if_else(is_unknown, "", pc.binary_join_element_wise(*parts, "-"))


def _unpadded(ids: pa.ChunkedArray) -> pa.ChunkedArray:
    """Spell the network 01 as 1, as tables differ in this."""
    if not pc.any(pc.starts_with(ids, "0")).as_py():
        return ids
    return pc.replace_substring_regex(ids, r"^0+(\d+)$", r"\1")
