"""Join a table, such as a census, to zones by their codes."""

import geopandas as gpd
import numpy as np
import pandas as pd

from geomob.compiled import Ints
from geomob.errors import InputError, counted, listing, log
from geomob.geo.index import NOWHERE
from geomob.territory.matching import keyed_for, matching_rows, zones_named
from geomob.territory.naming import named
from geomob.territory.tessellation import Territory

# The zone of each row, by the table's column and the zones' column that it was matched to.
Joins = dict[tuple[str, str], Ints]


def zones_of_rows(territory: Territory, codes: pd.DataFrame, is_chosen: bool) -> pd.Series:
    """Return the zone of each row that has one, by position, and say what is left on each side.

    ``codes`` holds the columns that may be the code: one that the user chose, or else all.
    """
    joins = _by_shared_names(territory.frame, codes) or _by_ids(territory, codes, is_chosen)
    (code, key), zone = max(joins.items(), key=lambda join: _zones_reached(join[1]))
    for (rival, _), other in joins.items():
        both = (zone != NOWHERE) & (other != NOWHERE)
        if (zone[both] != other[both]).any():
            raise InputError(
                f"'{code}' and '{rival}' match the rows to different zones. Choose with `code`."
            )
    matched = pd.Series(zone)[zone != NOWHERE]
    if (repeated := matched.duplicated()).any():
        raise InputError(
            f"The table has more than one row for {counted(matched[repeated].nunique(), 'zone')} "
            f"(first: '{code}' {codes[code].iloc[repeated.idxmax()]}). Pick one year or group "
            "with `where`, or add the rows up first."
        )
    if key == territory.ids.name:
        zone = zones_named(territory.frame, codes[code])
        matched = pd.Series(zone)[zone != NOWHERE]
    log.info(f"Joined {counted(len(matched), 'row')} by '{code}' to the zones' '{key}'.")
    if len(matched) < len(zone):
        log.warning(
            f"Left out {len(zone) - len(matched):,} of {len(zone):,} rows whose '{code}' matches "
            f"no zone: {listing(codes[code][zone == NOWHERE].astype('string').fillna(''), 5)}."
        )
    if matched.nunique() < len(territory):
        unmatched = np.setdiff1d(np.arange(len(territory)), matched)
        log.warning(
            f"{len(unmatched):,} of {len(territory):,} zones have no row in the table: "
            f"{named(territory, unmatched, 5)}."
        )
    return matched


def _zones_reached(zone: Ints) -> int:
    return len(np.unique(zone[zone != NOWHERE]))


def _by_shared_names(zones: gpd.GeoDataFrame, codes: pd.DataFrame) -> Joins:
    """Match columns to the zones' ids, or their unique columns, of the same name."""
    keys = {zones.index.name: zones.index} if zones.index.name else {}
    keys |= {name: zones[name] for name in zones if name != zones.active_geometry_name}
    joins = {
        (code, key): matching_rows(pd.Index(ids), codes[code])
        for key, ids in keys.items()
        for code in codes
        if str(code).casefold() == str(key).casefold() and ids.is_unique and not ids.hasnans
    }
    return {pair: zone for pair, zone in joins.items() if _zones_reached(zone)}


def _by_ids(territory: Territory, codes: pd.DataFrame, is_chosen: bool) -> Joins:
    """Match columns to the ids. One that nobody chose must reach most zones, or it is chance."""
    joins, reached = {}, 0
    for code in codes:
        try:
            ids = keyed_for(territory.frame, codes[code], "table's rows").index
        except InputError:
            if codes.shape[1] == 1:
                raise
            continue
        zone = matching_rows(ids, codes[code])
        reached = max(reached, _zones_reached(zone))
        if _zones_reached(zone) > (0 if is_chosen else len(ids) / 2):
            joins[code, ids.name or "id"] = zone
    if not joins:
        raise InputError(
            f"The table's {listing(codes.columns)} can name only {reached:,} of the "
            f"{len(territory):,} zones, whose ids are like {listing(territory.ids[:3])}. Give the "
            "zones' column of codes as `id` and the table's as `code`. For a table of points, "
            "give `lon` and `lat`."
        )
    return joins
