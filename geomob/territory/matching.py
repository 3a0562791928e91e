"""Match the codes in somebody else's table to zones."""

import geopandas as gpd
import numpy as np
import pandas as pd

from geomob.compiled import Flags, Ints
from geomob.errors import InputError, listing, log
from geomob.geo.index import NOWHERE
from geomob.territory.territory import Territory, has_own_ids

# The column that lists the other places that were merged into one.
MERGED_IDS = "merged_ids"

# Keys that a program made up by counting rows. As columns, they would seem to fit any small codes.
COUNTERS = ("fid", "ogc_fid", "objectid", "geomob_row")

_ACCENT = "[\u0300-\u036f]"
_STROKED = str.maketrans("ħđłøı", "hdloi")  # Unicode takes none of these apart.


def matching_rows(ids: pd.Index, wanted: pd.Series) -> Ints:
    """Find ids, where 6001 may stand for '06001', and 'POVOACAO' for 'Povoação'."""
    codes, distinct = pd.factorize(wanted)
    rows = ids.get_indexer(distinct)
    for spelling in (_as_text, without_leading_zeros, _as_name):
        missing = rows == NOWHERE
        if missing.any() and (spelt := spelling(ids)).is_unique:
            rows[missing] = spelt.get_indexer(spelling(distinct[missing]))
    return np.append(rows, NOWHERE)[codes].astype(np.int64)


def zones_named(zones: gpd.GeoDataFrame, wanted: pd.Series) -> Ints:
    """Find the row of each id, or of the place that it was merged into."""
    rows = matching_rows(zones.index, wanted)
    if MERGED_IDS in zones and (rows == NOWHERE).any():
        merged = zones[MERGED_IDS].reset_index(drop=True).dropna().astype(str).str.split("|")
        merged = merged.explode().drop_duplicates()
        into = np.append(merged.index, NOWHERE)[matching_rows(pd.Index(merged), wanted)]
        rows = np.where(rows == NOWHERE, into, rows)
    return rows


def may_name_zones(zones: gpd.GeoDataFrame, names: pd.Series) -> Flags:
    """Mark the names that are the zones' ids or, if those have none yet, in a column of keys."""
    found = zones_named(zones, names) != NOWHERE
    for ids in () if has_own_ids(zones) else key_columns(zones).values():
        found |= matching_rows(ids, names) != NOWHERE
    return found


def _as_text(ids: pd.Index | pd.Series) -> pd.Index:
    return pd.Index(ids).astype(str)


def without_leading_zeros(ids: pd.Index | pd.Series) -> pd.Index:
    """Spell ids as text, with '06001' as '6001'."""
    return _as_text(ids).str.replace(r"^0+(\d+)$", r"\1", regex=True)


def plain_words(names: pd.Index | pd.Series) -> pd.Index:
    """Spell names in one letter case, and without accents."""
    apart = _as_text(names).str.casefold().str.normalize("NFKD")
    return apart.str.replace(_ACCENT, "", regex=True).str.translate(_STROKED)


def _as_name(ids: pd.Index | pd.Series) -> pd.Index:
    """Leave codes alone, as two of them may differ only in their letter case."""
    return _as_text(ids).where(_as_text(ids).str.contains(r"\d"), plain_words(ids))


def keyed_for(tessellation: gpd.GeoDataFrame, wanted: pd.Series, what: str) -> gpd.GeoDataFrame:
    """Return zones whose ids the codes of ``what`` can be matched to, which row numbers are not.

    Zones with no ids of their own take the one column that holds the codes.
    """
    zones = Territory(tessellation).frame
    codes = pd.Series(wanted.dropna().unique())
    if not has_own_ids(zones):
        fitting = _fitting_columns(zones, codes)
        if len(fitting) == 1 and not _are_all_in(zones.index, codes):
            log.info(f"Took '{fitting[0]}' as the zones' `id`: it holds the codes of the {what}.")
            return zones.set_index(fitting[0])
    require_ids(zones, codes, what)
    return zones


def require_ids(zones: gpd.GeoDataFrame, wanted: pd.Series, what: str) -> None:
    """Refuse zones whose index is not what the codes of ``what`` mean, and name what may be."""
    codes = pd.Series(wanted.dropna().unique())
    if has_own_ids(zones):
        # A column called id is taken unasked, and may be no more than a serial number.
        if str(zones.index.name).lower() in ("id", "zone") and not _are_all_in(zones.index, codes):
            for name in _fitting_columns(zones, codes):
                if _are_all_in(pd.Index(zones[name]), codes):
                    raise InputError(
                        f"The codes of the {what} are all in the zones' '{name}', and not all in "
                        f"their '{zones.index.name}'. Give the former as `id`."
                    )
        return
    fitting = _fitting_columns(zones, codes)
    others = zones.columns.drop([zones.active_geometry_name, "relevance"], errors="ignore")
    as_rows = " If they are the zones' row numbers, set `id` to row_number."
    raise InputError(
        f"The zones have no ids, and the {what} name zones such as {listing(codes[:3])}. Give "
        f"the column of those codes as `id` ({'these fit' if fitting else 'there are'}: "
        f"{listing(fitting or others)}).{as_rows if _are_all_in(zones.index, codes) else ''}"
    )


def _are_all_in(ids: pd.Index, codes: pd.Series) -> bool:
    return bool((matching_rows(ids, codes) != NOWHERE).all())


def key_columns(zones: gpd.GeoDataFrame) -> dict[str, pd.Index]:
    """Return the columns that could serve as ids: whole numbers or text, unique and never blank."""
    keys = {}
    for name in zones.columns.drop([zones.active_geometry_name, "relevance"], errors="ignore"):
        column = zones[name]
        if column.hasnans or str(name).lower() in COUNTERS:
            continue
        if column.dtype.kind == "f" and (column % 1 == 0).all():
            column = column.astype(np.int64)
        if column.dtype.kind in "iuO" and column.astype(str).is_unique:
            keys[name] = pd.Index(column)
    return keys


def _fitting_columns(zones: gpd.GeoDataFrame, codes: pd.Series) -> list[str]:
    """Return the unique columns that hold most codes. Of those that agree, one is enough."""
    matches: dict[bytes, str] = {}
    for name, ids in key_columns(zones).items():
        rows = matching_rows(ids, codes)
        if 2 * np.count_nonzero(rows != NOWHERE) > min(len(codes), len(zones)):
            matches.setdefault(rows.tobytes(), name)
    return list(matches.values())
