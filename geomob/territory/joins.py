"""List the ways in which a table's columns may name zones, and weigh one against another."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd

from geomob.compiled import Ints
from geomob.geo.index import NOWHERE
from geomob.territory.matching import key_columns, matching_rows, plain_words, without_leading_zeros
from geomob.territory.territory import has_own_ids

# The US Census Bureau's GEO_ID is the kind of area, then US, and then the area's code.
_GEO_ID = r"^\d{3}[0-9A-Z]{2,4}US(\d+)$"
# A code after its country's letters or before its name, as in IT01001 or '01001 Alba'.
_DRESSED = r"^[A-Z]{2,3}[-_ ]?(\d{4,})$|^(\d+) +\D.*$"
_MOST_ZEROS = 3
_SAMPLE = 200


class Key(NamedTuple):
    """The zones' ids, or another of their columns that could be."""

    name: str
    values: pd.Index
    is_id: bool
    is_small: bool  # Small numbers are matched by any count of rows, or of anything else.
    sample: pd.Index


class Join(NamedTuple):
    """A column of the table, the key that it was matched to, and the zone of each row."""

    code: str
    key: Key
    zone: Ints
    reach: int  # how many zones get a row

    @property
    def standing(self) -> int:
        """Say what speaks for it besides the values: 2 for a shared name, and 1 for the ids."""
        return 2 if self.code.casefold() == self.key.name.casefold() else int(self.key.is_id)

    def contradicts(self, other: "Join") -> bool:
        """Say whether the two give a row to different zones, or a zone different rows."""
        same = self.zone == other.zone
        if (~same & (self.zone != NOWHERE) & (other.zone != NOWHERE)).any():
            return True
        shared = np.intersect1d(self.zone, other.zone)
        return bool(len(np.setdiff1d(shared, np.append(self.zone[same], NOWHERE))))


def keys_of(zones: gpd.GeoDataFrame) -> list[Key]:
    """Return all that tells zones apart, but for their row numbers."""
    keys = [_key(zones.index.name or "id", zones.index, True)] if has_own_ids(zones) else []
    return keys + [_key(name, ids, False) for name, ids in key_columns(zones).items()]


def _key(name: object, values: pd.Index, is_id: bool) -> Key:
    sample = _loosely(values[:: len(values) // _SAMPLE + 1])
    numbers = pd.Series(pd.to_numeric(sample, errors="coerce")).fillna(np.inf)
    return Key(str(name), values, is_id, numbers.median() <= 10 * len(values) + 100, sample)


def _loosely(codes: pd.Index) -> pd.Index:
    """Spell codes so that any two that could match are equal."""
    text = without_leading_zeros(codes)
    return plain_words(text) if text.str.contains(r"[^\d.]").any() else text


def joins_of(parts: pd.DataFrame, keys: list[Key], is_chosen: bool) -> list[Join]:
    """Match a code, in one column or cut into several, to each key that it may fit."""
    code, found = ",".join(parts), []
    for codes in _spellings(parts, is_chosen):
        distinct = pd.Index(codes.dropna().unique())
        can_reach_most = len(distinct) > len(keys[0].values) / 2 if keys else False
        spelt = pd.Series(_loosely(distinct) if can_reach_most else [])
        for key in keys:
            is_meant = (is_chosen and key.is_id) or code.casefold() == key.name.casefold()
            if is_meant or is_chosen or spelt.isin(key.sample).sum() > len(key.sample) / 4:
                zone = matching_rows(key.values, codes)
                reach = len(np.unique(zone[zone != NOWHERE]))
                # What nobody chose must reach most zones, or it is chance.
                most = min(len(key.values), len(distinct)) if is_chosen else len(key.values)
                if reach > (0 if is_meant else most / 2):
                    found.append(Join(code, key, zone, reach))
    return [
        own
        for own in found
        if not any(other.key is own.key and other.reach > own.reach for other in found)
    ]


def _spellings(parts: pd.DataFrame, is_chosen: bool) -> Iterator[pd.Series]:
    """Yield the whole codes. Later parts may have lost leading zeros, so each width is tried."""
    first, *later = (parts[name] for name in parts)
    if not later and first.head(_SAMPLE).str.match(_GEO_ID).any():
        yield first.str.replace(_GEO_ID, r"\1", regex=True)
    if is_chosen and not later and first.head(_SAMPLE).str.match(_DRESSED).any():
        bare = first.str.extract(_DRESSED)
        # Under two countries' letters, the same digits are different places.
        if first[bare[0].notna()].str.extract(r"^(\D+)")[0].nunique() <= 1:
            yield bare[0].where(bare[0].notna(), bare[1])
    for zeros in product(range(_MOST_ZEROS + 1), repeat=len(later)):
        codes = first
        for part, more in zip(later, zeros, strict=True):
            codes = codes + part.str.zfill(max(map(len, part.dropna()), default=0) + more)
        yield codes


def contenders(joins: list[Join], zones: int, has_chosen_id: bool) -> list[Join]:
    """Drop the joins that names, or the user's choice of ids, rule out."""
    # Long codes do not match by chance. Small numbers rival them only with more standing.
    sure = [own.standing for own in joins if not own.key.is_small and own.reach > zones / 2]
    joins = [own for own in joins if not own.key.is_small or own.standing > max(sure, default=-1)]

    def beats(one: Join, other: Join) -> bool:
        if has_chosen_id and one.key.is_id and (one.reach > other.reach or not other.standing):
            return True
        return one.standing > other.standing and one.reach >= other.reach

    return [own for own in joins if not any(o.code == own.code and beats(o, own) for o in joins)]
