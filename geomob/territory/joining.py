"""Join a table, such as a census, to zones by their codes, or ask where that is in doubt."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd

from geomob.compiled import Ints
from geomob.errors import InputError, counted, listing, log
from geomob.geo.index import NOWHERE
from geomob.territory.matching import (
    COUNTERS,
    key_columns,
    matching_rows,
    plain_words,
    without_leading_zeros,
    zones_named,
)
from geomob.territory.naming import named
from geomob.territory.selection import advice_on_repeats, groups_to_add
from geomob.territory.territory import Territory, has_own_ids

# The US Census Bureau's GEO_ID is the kind of area, then US, and then the area's code.
_GEO_ID = r"^\d{3}[0-9A-Z]{2,4}US(\d+)$"
# A code after its country's letters or before its name, as in IT01001 or '01001 Alba'.
_DRESSED = r"^[A-Z]{2,3}[-_ ]?(\d{4,})$|^(\d+) +\D.*$"
_MOST_ZEROS = 3
_SAMPLE = 200

# A code that is cut into parts is sought only among the first columns, where codes stand.
_FIRST_COLUMNS = 12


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


def _keys_of(zones: gpd.GeoDataFrame) -> list[Key]:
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


def _joins_of(parts: pd.DataFrame, keys: list[Key], is_chosen: bool) -> list[Join]:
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


def _contenders(joins: list[Join], zones: int, has_chosen_id: bool) -> list[Join]:
    """Drop the joins that names, or the user's choice of ids, rule out."""
    # Long codes do not match by chance. Small numbers rival them only with more standing.
    sure = [own.standing for own in joins if not own.key.is_small and own.reach > zones / 2]
    joins = [own for own in joins if not own.key.is_small or own.standing > max(sure, default=-1)]

    def beats(one: Join, other: Join) -> bool:
        if has_chosen_id and one.key.is_id and (one.reach > other.reach or not other.standing):
            return True
        return one.standing > other.standing and one.reach >= other.reach

    return [own for own in joins if not any(o.code == own.code and beats(o, own) for o in joins)]


def zones_of_rows(
    territory: Territory, codes: pd.DataFrame, chosen: list[str], where: str | None
) -> pd.Series:
    """Return the zone of each row that has one, by position, and say what is left on each side.

    ``codes`` holds a table as text. ``chosen`` names its column of codes, or the parts of one.
    A zone may have a row for each of the groups that ``where`` lists.
    """
    keys = _keys_of(territory.frame)
    try:
        join = _only_join(territory, codes, chosen, keys)
        _require_one_row_each(join, codes, where)
    except InputError as error:
        split = None if len(chosen) > 1 else _split_code(codes, keys)
        if split is None:
            raise
        raise InputError(
            f"The zones' '{split.key.name}' seems to be cut into several columns of the table. If "
            f"so, give `code` {split.code}. If not: {error}"
        ) from None
    zone, written = _with_merged_places(territory, join, codes), _as_written(join, codes)
    matched = pd.Series(zone)[zone != NOWHERE]
    log.info(
        f"Joined {counted(len(matched), 'row')} by '{join.code}' to the zones' '{join.key.name}'."
    )
    if len(matched) < len(zone):
        log.warning(
            f"Left out {len(zone) - len(matched):,} of {len(zone):,} rows whose '{join.code}' "
            f"matches no zone: {listing(written[zone == NOWHERE].fillna(''), 5)}."
        )
    if matched.nunique() < len(territory):
        unmatched = np.setdiff1d(np.arange(len(territory)), matched)
        log.warning(
            f"{len(unmatched):,} of {len(territory):,} zones have no row in the table: "
            f"{named(territory, unmatched, 5)}."
        )
    return matched


def _only_join(
    territory: Territory, codes: pd.DataFrame, chosen: list[str], keys: list[Key]
) -> Join:
    """Return the join that reaches most zones, unless another, or chance, could be right."""
    columns = [chosen] if chosen else [[name] for name in codes if not _is_counter(codes[name])]
    joins = [join for own in columns for join in _joins_of(codes[own], keys, bool(chosen))]
    has_chosen_id = "id" in territory.frame.attrs.get("options", {}) or (
        str(territory.ids.name).lower() not in ("id", "zone")
    )
    joins = _contenders(joins, len(territory), has_chosen_id)
    if not joins:
        raise _no_join(territory, codes[chosen] if chosen else codes, keys)
    best = max(joins, key=lambda join: (join.reach, join.standing))
    for rival in filter(best.contradicts, joins):
        if rival.code != best.code:
            raise InputError(
                f"'{best.code}' and '{rival.code}' match the rows to different zones. Choose with "
                f"`code` {best.code} or `code` {rival.code}."
            )
        raise InputError(
            f"The table's '{best.code}' fits both the zones' '{best.key.name}' and their "
            f"'{rival.key.name}'. Give the one that it means as `id`."
        )
    if all(join.key.is_small for join in joins):
        _refuse_chance(territory, best, codes, bool(chosen))
    return best


def _refuse_chance(territory: Territory, join: Join, codes: pd.DataFrame, is_chosen: bool) -> None:
    """Refuse a match of small numbers that nothing else speaks for."""
    if has_own_ids(territory.frame) and not join.standing:
        raise InputError(
            f"The table's '{join.code}' fits the zones' '{join.key.name}', and not their ids. If "
            f"that is no chance, give `id` {join.key.name}."
        )
    leaves_none = join.reach == len(territory) and NOWHERE not in _with_merged_places(
        territory, join, codes
    )
    if not (is_chosen or leaves_none) and _counts_rows(codes[join.code]):
        raise InputError(
            f"'{join.code}' may only count the table's {len(codes):,} rows, and it names "
            f"{join.reach:,} of the {len(territory):,} zones. If it holds their codes, give "
            f"`code` {join.code}. If not, give the column that does."
        )


def _counts_rows(column: pd.Series) -> bool:
    first = column.iloc[0]
    if len(column) < 3 or pd.isna(first) or first not in ("0", "1"):
        return False
    return np.array_equal(column.fillna(""), (int(first) + np.arange(len(column))).astype(str))


def _is_counter(column: pd.Series) -> bool:
    """Tell the row numbers that programs add, under their usual names or under none."""
    name = str(column.name).lower()
    return name in COUNTERS or (name in ("0", "unnamed: 0", "index") and _counts_rows(column))


def _no_join(territory: Territory, codes: pd.DataFrame, keys: list[Key]) -> InputError:
    remedy = (
        "Give the zones' column of codes as `id` and the table's as `code`. For a table of "
        "points, give `lon` and `lat`."
    )
    if not keys or not keys[0].is_id:
        return InputError(
            f"The zones have no ids, and the table's {listing(codes)} fit none of their columns "
            f"({listing(key.name for key in keys)}). {remedy} If the codes are the zones' row "
            "numbers, give `id` row_number."
        )
    rows = (matching_rows(territory.ids, codes[name]) for name in codes)
    reached = max((len(np.unique(own[own != NOWHERE])) for own in rows), default=0)
    return InputError(
        f"The table's {listing(codes)} can name only {reached:,} of the {len(territory):,} zones, "
        f"whose ids are like {listing(territory.ids[:3])}. {remedy}"
    )


def _require_one_row_each(join: Join, codes: pd.DataFrame, where: str | None) -> None:
    matched = pd.Series(join.zone)[join.zone != NOWHERE]
    groups = [codes[name].to_numpy()[matched.index] for name in groups_to_add(where, codes)]
    rows = pd.DataFrame(dict(enumerate([matched, *groups])))
    if (repeated := rows.duplicated()).any():
        first = repeated.idxmax()
        raise InputError(
            f"The table has more than one row for {counted(matched[repeated].nunique(), 'zone')} "
            f"(first: '{join.code}' {_as_written(join, codes).iloc[first]}). "
            + advice_on_repeats(codes, join.zone == join.zone[first], can_add=True)
        )


def _with_merged_places(territory: Territory, join: Join, codes: pd.DataFrame) -> Ints:
    """Return each row's zone, also where its place was merged into another."""
    if not join.key.is_id or NOWHERE not in join.zone:
        return join.zone
    merged = zones_named(territory.frame, _as_written(join, codes))
    return np.where(join.zone == NOWHERE, merged, join.zone)


def _as_written(join: Join, codes: pd.DataFrame) -> pd.Series:
    if join.code in codes:
        return codes[join.code]
    first, *later = join.code.split(",")
    return codes[first].str.cat(codes[later], sep=",", na_rep="")


def _split_code(codes: pd.DataFrame, keys: list[Key]) -> Join | None:
    """Find neighbouring columns of digits that together name most zones, once each."""
    names = list(codes)[:_FIRST_COLUMNS]
    digits = {name for name in names if codes[name].head(100).str.isdecimal().mean() > 0.5}
    long_keys = [key for key in keys if not key.is_small]
    runs = [names[at : at + size] for size in (2, 3) for at in range(len(names) - size + 1)]
    for parts in runs if long_keys else ():
        if digits.issuperset(parts):
            for join in _joins_of(codes[parts], long_keys, is_chosen=False):
                if join.reach == np.count_nonzero(join.zone != NOWHERE):
                    return join
    return None
