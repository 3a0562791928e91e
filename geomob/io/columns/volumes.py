"""Decide whether a row is one trip or many, and read how many."""

import re

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from geomob.compiled import Floats
from geomob.errors import InputError, listing
from geomob.io.columns.end_names import end_pairs, words_of
from geomob.io.columns.ends import Ends
from geomob.io.columns.people import people_columns
from geomob.io.columns.time_columns import holds_times
from geomob.io.table import Table, plain_name
from geomob.io.text.values import as_text, matches, mostly_match, refuse_cells, to_numbers
from geomob.options import Column

_VOLUMES = (
    r"(.*[\W_])?flows?|((n|num|no|number|total)(_of)?[\W_]*)?(trips|journeys|commuters|workers)"
    r"|trip[\W_]*count|volume"
)
TOTALS = (
    r"(?i)^((grand |sub|row |column )?tota+l(e|s|es|t)?( trips| flows?)?|(ins)?gesamt|summe|sum"
    r"|ensemble|all (zones|areas|origins|destinations)|i alt|yhteensä"
    r"|razem|ogółem|celkem|összesen|toplam|итого|всего|合計|合计|總計|总计|総数)$"
)
_MAYBE_VOLUMES = ("count", "weight", "n")
_MEASURES = (
    "duration", "distance", "length", "km", "miles", "minutes", "seconds", "speed", "fare", "price",
    "cost",
)  # fmt: skip
_OF_CLASSES = {"band", "class", "category", "group", "code"}  # as in 'distance band'
_NO_VOLUMES = "|".join(_MEASURES) + "|time$|date$|id$|^(index|unnamed0|year|month|day|hour|age)$"
_ROW_NUMBERS = ("id", "fid", "oid", "objectid", "index", "unnamed0", "row")
_PARTS_OF_A_DATE = ("year", "month", "week", "day", "weekday", "day_of_week", "hour")
_TRIP_IDS = ("trip_id", "ride_id", "rental_id", "journey_id", "tid")


def find_volumes(head: Table, chosen: Column | None, ends: Ends) -> str | None:
    """Return the column of volumes, or None if each row is one trip. Never guess at either."""
    if head.is_none(chosen):
        return None
    if found := head.find("flow", chosen, volume_columns(head) or head.named(["represents"])):
        return found
    maybe = head.find("flow", usual=_MAYBE_VOLUMES)
    if _shows_single_trips(head) or any("pickup" in plain_name(name) for name in head):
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
    is_bad = (amounts < 0) | np.isinf(amounts)
    refuse_cells(column, is_bad, ". If that marks missing data, set those to 0.")
    return amounts


def category_columns(head: Table, ends: Ends, flow: str) -> list[str]:
    """List the columns by which a table may split a pair's flow, such as its mode or its year.

    Slices of time add up, and so do single trips that have a weight.
    """
    if _shows_single_trips(head) or _are_ones(head[flow]):
        return []
    names = [name for name in _beside_ends(head, ends) if name != flow]
    times = [name for name in names if holds_times(head[name])]
    others = {*times, *head.named(_ROW_NUMBERS), *head.named(_PARTS_OF_A_DATE if times else ())}
    return [
        name
        for name in names
        if name not in others and not _is_index(name, head) and not _is_amount(name, head)
    ]


def _are_ones(column: pd.Series) -> bool:
    return bool(pc.all(matches(as_text(column), r"^1(\.0)?$")).as_py())


def _is_amount(name: str, head: Table) -> bool:
    """Say whether a column holds numbers that are named as a volume or a measure of the trip."""
    words = set(words_of(name))
    is_named = re.fullmatch(_VOLUMES, name.lower()) or words & set(_MEASURES)
    return bool(is_named and not words & _OF_CLASSES and _holds_numbers(head[name]))


def _shows_single_trips(head: Table) -> bool:
    """Say whether a table shows that each row is one trip: by a person, an id or two times."""
    return bool(people_columns(head) or head.named(_TRIP_IDS)) or any(
        re.search("time|^at$|^date$|^$", pair.stem) and _are_moments(head[pair.origin])
        for pair in end_pairs(head)
    )


def _are_moments(column: pd.Series) -> bool:
    """Tell the times of single trips from those of slices, which are whole hours or days."""
    text = as_text(column.head(1000))
    is_moment = pc.match_substring_regex(text, r"\d:(\d[1-9]|[1-5]0)|^\d{9,}")
    return bool(pc.any(is_moment).as_py())


def _holds_numbers(column: pd.Series) -> bool:
    if column.dtype.kind in "iufbmM":
        return column.dtype.kind in "iuf"
    return mostly_match(as_text(column.head(1000)), r"^\d+([.,' ]\d{3})*([.,]\d+)?$")


def _may_be_volume(name: str, head: Table) -> bool:
    """Say whether a column holds numbers, and its name does not show them to be something else."""
    is_other = _is_index(name, head) or re.search(_NO_VOLUMES, plain_name(name))
    return not is_other and _holds_numbers(head[name])


def _is_index(name: str, head: Table) -> bool:
    """pandas and R leave the rows' numbers in a first column with no name."""
    return name == "0" and head.has_header
