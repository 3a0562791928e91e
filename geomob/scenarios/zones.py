"""Find the zones that a change names: by ids, by a column, by a condition or by a point."""

import difflib
from collections.abc import Sequence

import numpy as np
import pandas as pd

from geomob.compiled import Flags, Floats, Ints
from geomob.errors import InputError, listing
from geomob.geo.index import NOWHERE
from geomob.geo.sphere import haversine_km
from geomob.territory.matching import plain_words, zones_named
from geomob.territory.naming import holds_names
from geomob.territory.selection import rows_where
from geomob.territory.territory import Territory, has_own_ids

_FURTHEST_SITE_KM = 25


def zones_picked(
    territory: Territory, zones: Sequence[str | int] | None, where: str | None
) -> Flags:
    """Mark the zones that are named, or that meet a condition. With neither, mark them all."""
    frame, chosen = territory.frame, np.zeros(len(territory), np.bool_)
    if where is not None:
        named = frame.index.name is not None and frame.index.name not in frame
        chosen[rows_where(frame.reset_index(drop=not named), where)] = True
    elif zones is not None:
        chosen[_rows_named(frame, pd.Series(zones))] = True
    else:
        chosen[:] = True
    return chosen


def zone_of_site(territory: Territory, lon: float, lat: float) -> int:
    """Return the row of the zone that a new site lies in."""
    point = np.array([lon], float), np.array([lat], float)
    (row,) = territory.index.find(*point)
    if row == NOWHERE:
        raise InputError(
            "The site lies in no zone. Are `lon` and `lat` swapped, or a sign missing?"
        )
    (km,) = haversine_km(*point, *(axis[row] for axis in territory.anchors))
    if territory.is_points and km > _FURTHEST_SITE_KM:
        raise InputError(
            f"The site lies {km:,.0f} km from the nearest place. Are `lon` and `lat` swapped? If "
            "not, add it to the places, with a relevance of 0."
        )
    return int(row)


def zones_holding(territory: Territory, lon: Floats, lat: Floats) -> Ints:
    """Return the zones that some points lie in or, if zones are places, near. Else NOWHERE."""
    rows = territory.index.find(lon, lat)
    km = haversine_km(lon, lat, *(axis[rows] for axis in territory.anchors))
    return np.where(territory.is_points & (km > _FURTHEST_SITE_KM), NOWHERE, rows)


def _rows_named(zones: pd.DataFrame, names: pd.Series) -> Ints:
    """Find zones by their ids, or else by the text in one of their columns, in any letter case."""
    rows = zones_named(zones, names) if has_own_ids(zones) else np.full(len(names), NOWHERE)
    if (rows != NOWHERE).all():
        return rows
    wanted = plain_words(names)
    texts = [zones.index.to_series(), *(zones[name] for name in zones)]
    texts = [own.dropna().astype(str) for own in texts if pd.api.types.is_string_dtype(own.dtype)]
    fitting = {
        tuple(zones.index.get_indexer(own.index[plain_words(own).isin(wanted)])): own
        for own in texts
        if wanted.isin(plain_words(own)).all()
    }
    if len(fitting) > 1:
        columns = listing(own.name for own in fitting.values())
        raise InputError(f"The `zones` are in each of {columns}. Use `where`.")
    if fitting:
        [(found, column)] = fitting.items()
        _refuse_namesakes(column, wanted)
        return np.array(found)
    known = pd.concat(
        [zones.index.to_series().astype(str)[: len(zones) * has_own_ids(zones)], *texts]
    )
    unknown = names[(rows == NOWHERE) & ~wanted.isin(plain_words(known))]
    if unknown.empty:
        raise InputError("Name all the `zones` in one way: by their ids, or by one column.")
    like = difflib.get_close_matches(str(unknown.iloc[0]), known.unique().tolist())
    hint = f"Did you mean {listing(like)}?" if like else f"Zones are like {listing(known[:3])}."
    if len(zones) == 1:
        hint = (
            "The territory is a single zone, and the cells of its map cannot be named. Cut it up "
            "with tessellate, and run on those cells."
        )
    raise InputError(f"There is no zone {listing(unknown)}. {hint}")


def _refuse_namesakes(column: pd.Series, wanted: pd.Index) -> None:
    """A province stands for all its zones, but two towns of one name are seldom both meant."""
    plain = plain_words(column)
    shared = plain.isin(wanted) & plain.duplicated(keep=False)
    if shared.any() and holds_names(column):
        raise InputError(
            f"{listing(column[shared].unique())} is the name of more than one zone: "
            f"{listing(column.index[shared])}. Give the id that you mean, or use `where`."
        )
