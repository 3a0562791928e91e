"""Decide whether a row is one trip or many, and read how many."""

import re

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from geomob.compiled import Floats
from geomob.errors import InputError, listing
from geomob.io.columns.end_names import end_pairs
from geomob.io.columns.ends import Ends
from geomob.io.columns.people import people_columns
from geomob.io.options import Column
from geomob.io.table import Table, plain_name
from geomob.io.text.values import as_text, describe_cell, is_missing, to_numbers

_VOLUMES = (
    r"(.*[\W_])?flows?|((n|num|no|number|total)(_of)?[\W_]*)?(trips|journeys|commuters|workers)"
    r"|trip[\W_]*count|volume"
)
TOTALS = (
    r"(?i)^((grand |sub|row |column )?tota+l(e|s|es)?( trips| flows?)?|(ins)?gesamt|ensemble|sum"
    r"|all (zones|origins|destinations))$"
)
_TOTALS_OF_GROUPS = (
    rf"{TOTALS}|^all$|^both sexes$"
    r"|^(all|total) (modes|methods|categories|persons|people|ages|purposes|workers|usual residents)"
)
_MOST_GROUPS, _FEWEST_SUMS = 50, 4
_MAYBE_VOLUMES = ("count", "weight", "n")
_NO_VOLUMES = (
    "duration|distance|length|km|miles|minutes|seconds|speed|fare|price|cost|time$|date$|id$"
    "|^(index|unnamed0|year|month|day|hour|age)$"
)
_TRIP_IDS = ("trip_id", "ride_id", "rental_id", "journey_id", "tid")


def find_volumes(head: Table, chosen: Column | None, ends: Ends) -> str | None:
    """Return the column of volumes, or None if each row is one trip. Never guess at either."""
    if head.is_none(chosen):
        return None
    if found := head.find("flow", chosen, volume_columns(head)):
        return found
    maybe = head.find("flow", usual=_MAYBE_VOLUMES)
    if _lists_single_trips(head):
        doubtful = [maybe] if maybe else []
    elif maybe:
        return maybe
    else:
        doubtful = [name for name in _beside_ends(head, ends) if _may_be_volume(name, head)]
    if doubtful:
        raise InputError(
            "The `origin` and `destination` are clear, but not whether a row is one trip or many. "
            f"Set `flow` to none if each is one, or else to the column of volumes: "
            f"{listing(doubtful)}."
        )
    return None


def _beside_ends(head: Table, ends: Ends) -> list[str]:
    """List the columns that speak of neither end."""
    paired = {name for pair in end_pairs(head) for name in pair[:2]}
    return sorted(set(head) - {*paired, *ends.columns, *(ends.ids or ())})


def volume_columns(head: Table) -> list[str]:
    """Return the columns whose names say that they count trips. One called flow comes alone."""
    found = [name for name in head if re.fullmatch(_VOLUMES, name.lower())]
    return head.named(["flow"]) or found


def read_volumes(table: Table, name: str) -> Floats:
    """Read numbers of trips, NaN where they are missing."""
    column = table[name]
    amounts = to_numbers(column, table.decimal_hint())
    if (bad := (amounts < 0) | np.isinf(amounts)).any():
        raise InputError(
            f"{describe_cell(column, bad.argmax())}. If that marks missing data, set those to 0."
        )
    return amounts


def find_totals_of_groups(head: Table, ends: Ends, flow: str) -> dict[str, str]:
    """Find columns such as a census's mode of travel, each with the word that stands for all."""
    if ends.ids is None:
        return {}
    pair = head.rows.groupby(list(ends.ids), dropna=False).ngroup().to_numpy()
    found: dict[str, str] = {}
    for name in _beside_ends(head, ends):
        if name == flow or not pd.api.types.is_string_dtype(head[name].dropna()):
            continue
        if head[name].nunique() <= _MOST_GROUPS:
            volumes = pd.Series(read_volumes(head, flow))
            by_group = volumes.groupby([pair, as_text(head[name]).to_numpy()]).sum().unstack()
            if totals := [word for word in by_group if _is_total(word, by_group)]:
                found[name] = totals[0]
    return found


def _is_total(word: str, by_group: pd.DataFrame) -> bool:
    """Say whether nearly all pairs have this group, and it is called a total or adds the rest."""
    if re.search(_TOTALS_OF_GROUPS, word):
        return bool(by_group[word].notna().mean() > 0.9)
    rest = by_group.drop(columns=word)
    is_sum = np.isclose(by_group[word], rest.sum(axis=1), rtol=0.01)
    has_parts = (rest > 0).sum(axis=1) > 1
    # A model may split every pair alike, and give one mode just half.
    is_alike = (rest.div(rest.sum(axis=1), axis=0).std().fillna(0) < 0.02).all()
    return bool(is_sum.mean() > 0.9 and (is_sum & has_parts).sum() >= _FEWEST_SUMS and not is_alike)


def _lists_single_trips(head: Table) -> bool:
    """Say whether a table shows that each row is one trip: by a person, an id or two times."""
    if people_columns(head) or head.named(_TRIP_IDS):
        return True
    names = " ".join(map(plain_name, head))
    has_times = any(
        re.search("time|^at$|^date$|^$", pair.stem) and _are_moments(head[pair.origin])
        for pair in end_pairs(head)
    )
    return has_times or "pickup" in names


def _are_moments(column: pd.Series) -> bool:
    """Tell the times of single trips from those of slices, which are whole hours or days."""
    text = as_text(column.head(1000))
    is_moment = pc.match_substring_regex(text, r"\d:(\d[1-9]|[1-5]0)|^\d{9,}")
    return bool(pc.any(is_moment).as_py())


def _holds_numbers(column: pd.Series) -> bool:
    if column.dtype.kind in "iufbmM":
        return column.dtype.kind in "iuf"
    text = as_text(column.head(1000))
    cells = text.filter(pc.invert(is_missing(text)))
    is_number = pc.match_substring_regex(cells, r"^\d+([.,' ]\d{3})*([.,]\d+)?$").to_numpy()
    return len(cells) > 0 and bool(is_number.mean() > 0.5)


def _may_be_volume(name: str, head: Table) -> bool:
    """Say whether a column holds numbers, and its name does not show them to be something else."""
    # pandas and R leave the rows' numbers in a first column with no name.
    is_index = name == "0" and head.has_header
    return not (is_index or re.search(_NO_VOLUMES, plain_name(name))) and _holds_numbers(head[name])
