"""Call zones what a reader would, in messages and reports."""

import pandas as pd

from geomob.compiled import Flags, Ints
from geomob.errors import listing
from geomob.territory.territory import Territory, has_own_ids

_LEAST_SHARE = 0.8
_NAME = r"\D{3,80}|\D{6,80}\d{0,2}|[^ -~]{1,2}"  # Two Latin letters are a code.


def zone_labels(zones: pd.DataFrame) -> pd.Index:
    """Return ids that are names as they are, and put any other after its zone's name."""
    ids = zones.index.astype(str)
    if holds_names(zones.index.to_series()):
        return ids
    plain = ids if zones.index.inferred_type == "string" else "zone " + ids
    names = zone_names(zones)
    labels = names + " (" + ids + ")" if has_own_ids(zones) else names
    return pd.Index(labels.mask(names.isna(), plain.to_numpy())) if names.notna().any() else plain


def zone_names(zones: pd.DataFrame) -> pd.Series:
    """Return each zone's name, from its id or a column. One that has none is missing."""
    if holds_names(zones.index.to_series()):
        return zones.index.to_series().astype("string")
    columns = [name for name in zones if holds_names(zones[name])]
    if not columns:
        return pd.Series(None, zones.index, "string")
    names = zones[max(columns, key=_is_called_name)].astype("string")
    return names.mask(names.fillna("").str.strip() == "")


def holds_names(column: pd.Series) -> bool:
    """Tell names, which seldom repeat, from codes and from groups such as provinces."""
    if pd.api.types.infer_dtype(column) != "string":
        return False
    words = column[column.fillna("").str.strip() != ""]
    is_name = (_is_called_name(column.name) | words.str.fullmatch(_NAME)) & ~words.duplicated()
    return bool(len(words) >= len(column) / 4 and is_name.mean() >= _LEAST_SHARE)


def _is_called_name(header: object) -> bool:
    return "name" in str(header).lower()


def named(territory: Territory, rows: Flags | Ints, most: int = 12) -> str:
    """List some zones for a message."""
    return listing(zone_labels(territory.frame)[rows], most)
