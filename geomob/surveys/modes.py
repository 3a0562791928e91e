"""Read how a survey's people travelled, and how many cars they have."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import pandas as pd

from geomob.errors import InputError, listing
from geomob.modes import MODE_NAMES
from geomob.records.table import MODES
from geomob.records.trips.mode_words import OTHER_MODE, mode_hinted, mode_meant
from geomob.surveys.codebook import NONE
from geomob.surveys.trip_amounts import refuse_codes
from geomob.surveys.values import SurveyTable

_MEANINGS = (*MODE_NAMES, OTHER_MODE)
_HOUSEHOLD = ("household_cars", "household_size")
# Planes, boats and the like make under 1% of trips, so many more are our modes in other words.
_MOST_UNEXPLAINED = 0.02
# Larger numbers of cars or of people in a household are codes, such as 99.
_LARGEST_HOUSEHOLD = 50


def trip_modes(source: SurveyTable) -> pd.Series:
    """Return each trip's mode, which is missing if it is unknown or none of ours."""
    book = source.book
    is_coded = not book.codes.keys().isdisjoint(_MEANINGS)
    if "mode" in source.columns:
        is_asked = is_coded or not book.columns.keys().isdisjoint(["mode", "driver"])
        with _unless_doubtful(source, "modes", is_asked):
            return _modes(source, is_coded)
    elif is_coded or "driver" in source.columns:
        raise InputError("The trips have no 'mode'. Add mode=COLUMN to `columns`.")
    return pd.Series(index=range(len(source.table)), dtype=MODES)


def cars_per_person(source: SurveyTable) -> pd.Series:
    """Return the cars of each person's household, shared among its members."""
    named = source.book.columns.keys() & source.columns.keys() & {*_HOUSEHOLD, "cars_per_person"}
    with _unless_doubtful(source, "cars", bool(named)):
        if "cars_per_person" in (named or source.columns):
            return _count(source, "cars_per_person")
        if "household_cars" in source.columns or named:
            cars, size = (_count(source, name) for name in _HOUSEHOLD)
            return cars / size.where(size > 0)
    return pd.Series(np.nan, range(len(source.table)))


@contextmanager
def _unless_doubtful(source: SurveyTable, what: str, is_asked: bool) -> Iterator[None]:
    """Do without what cannot be read, unless the user has asked for it: the days still serve."""
    try:
        yield
    except InputError as doubt:
        if is_asked:
            raise
        source.ledger.warn(f"Left the {what} unknown. {doubt}", f"Left the {what} unknown.")


def _count(source: SurveyTable, name: str) -> pd.Series:
    if name not in source.columns:
        raise InputError(f"The people have no '{name}'. Add {name}=COLUMN to `columns`.")
    counts = source.amounts(name)
    if counts.max() > _LARGEST_HOUSEHOLD and NONE not in source.book.missing_in(name):
        raise InputError(
            f"'{source.columns[name][0]}' goes up to {counts.max():g}. If that stands for no "
            f"answer, add {name}={counts.max():g} to `missing`, and if not, {name}={NONE}."
        )
    refuse_codes(source, name, counts)
    return counts


def _modes(source: SurveyTable, is_coded: bool) -> pd.Series:
    column, words = source.columns["mode"][0], source.words("mode")
    usual = {word: mode_meant(word) for word in words.dropna().unique()}
    meanings = words.map(usual | source.book.meanings(_MEANINGS))
    strange = words[meanings.isna()].value_counts()
    if "driver" in source.columns:
        only_rode = (meanings == "car") & ~source.flags("driver").fillna(True)
        meanings = meanings.mask(only_rode, "passenger")
    _refuse_doubtful(source, strange.index)
    if is_coded or strange.sum() > _MOST_UNEXPLAINED * words.count():
        _require_modes(source, set(meanings), strange.index, is_coded)
    if (meanings == "car").any() and not (meanings == "passenger").any():
        source.ledger.note(
            "No trip is a passenger's, so everybody in a car counts as its driver. If a column "
            "says who drove, add driver=COLUMN to `columns`."
        )
    others = words[~meanings.isin(MODE_NAMES)].value_counts()
    if len(others):
        source.ledger.quote(
            f"Took '{column}' as some other mode in {others.sum():,} of the trips, which teach "
            f"nothing about modes: {listing(others.index, 8)}."
        )
    source.ledger.count("The mode is unknown in {rows}.", words.isna().sum())
    return meanings.where(meanings.isin(MODE_NAMES)).astype(MODES)


def _refuse_doubtful(source: SurveyTable, strange: pd.Index) -> None:
    """Ask about labels such as 'Bus (private)', which may be one of our modes."""
    hints = pd.Series(strange.map(mode_hinted), strange).dropna()
    if len(hints):
        pairs = (f"{mode}={'+'.join(own.index)}" for mode, own in hints.groupby(hints))
        raise InputError(
            f"In '{source.columns['mode'][0]}', {listing(hints.index)} may be among our modes. If "
            f'so, add "{",".join(pairs)}" to `codes`. For a label that is none of '
            f"{listing(MODE_NAMES)}, add {OTHER_MODE}=LABEL."
        )


def _require_modes(source: SurveyTable, found: set[str], strange: pd.Index, is_coded: bool) -> None:
    """Refuse to take a mode as absent or rare while it may be there under another name."""
    codes = source.book.codes
    lacking = [
        name
        for name in MODE_NAMES
        if name not in found and codes.get(name) != [NONE] and (len(strange) or name in codes)
    ]
    if lacking or not is_coded:
        pairs = ",".join(f"{name}=CODE" for name in lacking or MODE_NAMES)
        raise InputError(
            f"Say which modes the values of '{source.columns['mode'][0]}' are with `codes` "
            f"{pairs}, from {listing(strange, 30)}. Join several with +, write {NONE} for a mode "
            f"that the survey lacks, and {OTHER_MODE}=CODE for any other."
        )
