"""Join a table, such as a census, to zones by their codes, or ask where that is in doubt."""

import numpy as np
import pandas as pd

from geomob.compiled import Ints
from geomob.errors import InputError, counted, listing, log
from geomob.geo.index import NOWHERE
from geomob.territory.joins import Join, Key, contenders, joins_of, keys_of
from geomob.territory.matching import COUNTERS, matching_rows, zones_named
from geomob.territory.naming import named
from geomob.territory.selection import advice_on_repeats, groups_to_add
from geomob.territory.territory import Territory, has_own_ids

# A code that is cut into parts is sought only among the first columns, where codes stand.
_FIRST_COLUMNS = 12


def zones_of_rows(
    territory: Territory, codes: pd.DataFrame, chosen: list[str], where: str | None
) -> pd.Series:
    """Return the zone of each row that has one, by position, and say what is left on each side.

    ``codes`` holds a table as text. ``chosen`` names its column of codes, or the parts of one.
    A zone may have a row for each of the groups that ``where`` lists.
    """
    keys = keys_of(territory.frame)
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
    joins = [join for own in columns for join in joins_of(codes[own], keys, bool(chosen))]
    has_chosen_id = "id" in territory.frame.attrs.get("options", {}) or (
        str(territory.ids.name).lower() not in ("id", "zone")
    )
    joins = contenders(joins, len(territory), has_chosen_id)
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
            for join in joins_of(codes[parts], long_keys, is_chosen=False):
                if join.reach == np.count_nonzero(join.zone != NOWHERE):
                    return join
    return None
