"""Keep the ids of a layer's features exact, and choose those that name its zones."""

import json
import re
from collections.abc import Callable, Iterable
from importlib.resources.abc import Traversable

import geopandas as gpd
import pandas as pd
import pyarrow as pa

from geomob.errors import InputError, log
from geomob.frames import exact_series
from geomob.io.table import Table
from geomob.io.text.ids import to_ids
from geomob.io.text.values import bytes_as_hex
from geomob.options import Column
from geomob.territory.matching import COUNTERS
from geomob.territory.selection import ROW_NUMBER
from geomob.territory.territory import TILE_ID

ID_NAMES = ("zone", "id", TILE_ID)
_EXACT_IN_A_FLOAT = 2**53


def exact_ids(
    frame: pd.DataFrame, whole: Iterable[str], stored: Callable[[str], pa.ChunkedArray]
) -> pd.DataFrame:
    """Restore the columns of whole numbers that a null made floats, and spell bytes as text."""
    for name in whole:
        if name not in frame or frame[name].dtype.kind != "f":
            continue
        if frame[name].abs().max() >= _EXACT_IN_A_FLOAT:
            frame[name] = exact_series(stored(name)).array
        else:
            frame[name] = frame[name].astype("Int64")
    for name in frame.columns[frame.dtypes == "object"]:
        frame[name] = bytes_as_hex(frame[name])
    return frame


def with_key(
    frame: pd.DataFrame, key: str, geojson: Traversable | None, asked: str
) -> pd.DataFrame:
    """Add the features' own ids, which GDAL gave as the index, as a last column."""
    taken = {str(name).lower() for name in frame}
    ids = frame.index.to_series()
    if geojson is not None:
        written = _feature_ids(geojson)
        if len(written) != len(frame) or written.isna().all():
            return frame
        ids, key = written, "fid" if "id" in taken else "id"
    key = key or "fid"
    words = set(re.findall(r"\w+", asked.lower()))
    names = {key} if key.lower() in words or key.lower() not in COUNTERS else set()
    if "fid" in words and key.lower() != "fid":
        names.add("fid")
    return frame.assign(**{name: ids.array for name in sorted(names) if name.lower() not in taken})


def _feature_ids(geojson: Traversable) -> pd.Series:
    """Read the ids as written, since GDAL makes up those that repeat, lack or mix in text."""

    def without_shapes(member: dict[str, object]) -> dict[str, object]:
        return {name: member[name] for name in ("id", "features") if name in member}

    text = geojson.read_bytes().decode("utf-8-sig", errors="replace")
    try:
        top = json.loads(text, object_hook=without_shapes, strict=False)
    except ValueError:  # GDAL forgives more, such as a last comma.
        return pd.Series([], dtype=object)
    ids = [(feature or {}).get("id") for feature in top.get("features", [top])]
    if all(id is None or (isinstance(id, int) and abs(id) < 2**63) for id in ids):
        return pd.Series(ids, dtype="Int64")
    return pd.Series([None if id is None else str(id) for id in ids])


def id_columns(table: Table, column: Column | None) -> list[str]:
    """Return the column that the user chose, or else those with an id's usual names, best first."""
    if column is None:
        return [name for usual in ID_NAMES for name in table if str(name).lower() == usual]
    if column == ROW_NUMBER:
        return [name for name in table if str(name).lower() == ROW_NUMBER]
    return [table.resolve("id", column)]


def indexed_by_id(features: gpd.GeoDataFrame, column: Column | None) -> gpd.GeoDataFrame:
    """Index features by their ids. With none, the row numbers stay, in an index with no name."""
    for name in id_columns(Table(features), column):
        if name == "geometry":
            raise InputError("`id` must be a column of ids, not the geometry.")
        ids = features[name]
        blank = ids.isna() | (ids.astype(str) == "")
        if column is None and (blank.any() or not ids.is_unique):
            fault = "has blanks" if blank.any() else f"repeats {ids[ids.duplicated()].iloc[0]}"
            log.warning(f"'{name}' {fault}, so it is not the zones' id. Choose one with `id`.")
            continue
        if blank.any():
            raise InputError(
                f"{blank.sum():,} of {len(ids):,} locations have no '{name}' (first: row "
                f"{blank.idxmax()}). Choose another `id`, or leave them out with `where`."
            )
        return features.drop(columns=name).set_index(pd.Index(_plain_ids(ids), name=name))
    return features.rename_axis(None if column is None else ROW_NUMBER)


def _plain_ids(ids: pd.Series) -> pd.Series:
    # A GIS file knows its types: text stays text there, even if it is all digits.
    if not pd.api.types.is_numeric_dtype(ids):
        return ids
    if ids.dtype.kind == "f" and ids.abs().max() >= _EXACT_IN_A_FLOAT:
        raise InputError(
            f"'{ids.name}' is stored as decimal numbers, which lose the last digits of ids this "
            "long. Save it as text, or choose another `id`."
        )
    return to_ids(pd.Series(ids.to_numpy(), ids.index, name=ids.name))
