"""Read how long and how far a survey's trips were, trusting no unit and no code for no answer."""

import pandas as pd

from geomob.errors import InputError, counted, listing
from geomob.surveys.codebook import KM_IN, NONE
from geomob.surveys.options import MINUTES_IN
from geomob.surveys.values import SurveyTable

# The median of route over straight line, among the 52,000 trips of Hérault's survey (EDGT 34).
DETOUR = 1.38

# 99, 997, 999.9 or 8888, as surveys write for no answer.
_LIKE_A_CODE, _FEWEST_REPEATS = r"(9+[5-9]|88+|77+)(\.9+)?", 5
_CAR_KMH, _FIFTEEN_HOURS = 150, 900
_SLOWEST_KMH, _FASTEST_KMH = 0.5, 100
_SHORTEST_MINUTES, _LONGEST_MINUTES = 2, 180  # of the median trip
_LENGTHS = ("km", "route_km")


def trip_minutes(source: SurveyTable, depart: pd.Series) -> pd.Series:
    """Return the minutes that each trip took, as stated or else from its arrival."""
    unit = source.book.duration_unit
    if unit and "minutes" not in source.columns:
        raise InputError("`duration_unit` needs the durations. Add minutes=COLUMN to `columns`.")
    if unit:
        source.ledger.note(f"Took the trips' durations as {unit}.")
    written = source.durations("minutes")
    scale = MINUTES_IN[unit or "minutes"]
    # 999 seconds is an ordinary trip, and 999 minutes is not.
    is_too_long = written * scale > _FIFTEEN_HOURS
    minutes = scale * _without_codes(source, "minutes", "duration", written, is_too_long)
    if "arrive" in source.columns:
        taken = source.clocks("arrive") - depart
        # A trip may run past the end of the diary's day, but it cannot end just before it began.
        minutes = minutes.fillna((taken % 1440).where(~taken.between(-720, 0, "neither")))
    if minutes.notna().any() and not _SHORTEST_MINUTES <= minutes.median() <= _LONGEST_MINUTES:
        remedy = f"Give the `duration_unit`, one of {listing(MINUTES_IN)}"
        raise InputError(
            f"The median trip takes {round(minutes.median(), 2):,g} minutes. "
            f"{remedy if 'minutes' in source.columns else 'Check the `clock`'}."
        )
    return minutes


def trip_lengths(source: SurveyTable, minutes: pd.Series) -> tuple[pd.Series, pd.Series]:
    """Return each trip's length in a straight line, and by its route."""
    scale = KM_IN[_length_unit(source)]

    def lengths(name: str) -> pd.Series:
        written = source.amounts(name)
        is_too_fast = 60 * written * scale > _CAR_KMH * minutes
        return scale * _without_codes(source, name, "length", written, is_too_fast)

    km, by_route = map(lengths, _LENGTHS)
    source.ledger.count(
        f"Took 'km' as 'route_km' / {DETOUR} in {{rows}}.", (km.isna() & by_route.notna()).sum()
    )
    km = km.fillna(by_route / DETOUR)
    if km.isna().all():
        source.ledger.note("The trips have no 'km' or 'route_km', so their lengths are unknown.")
    kmh = (60 * km / minutes.where(minutes > 0)).dropna()
    if len(kmh) and not _SLOWEST_KMH <= kmh.median() <= _FASTEST_KMH:
        raise InputError(
            f"The median trip goes at {round(kmh.median(), 2):,g} km/h. Give the `length_unit`, "
            f"one of {listing(KM_IN)}, or the `duration_unit`."
        )
    return km, by_route


def _length_unit(source: SurveyTable) -> str:
    """Take km only from a column's name: no speed could tell it from miles."""
    columns = [source.columns[name][0] for name in _LENGTHS if name in source.columns]
    unit = source.book.length_unit
    if unit and not columns:
        raise InputError("`length_unit` needs the lengths. Add route_km=COLUMN to `columns`.")
    if unit:
        source.ledger.note(f"Took the trips' lengths as {unit}.")
    elif unsaid := [name for name in columns if not name.lower().endswith("km")]:
        raise InputError(f"Give the `length_unit` of {listing(unsaid)}, one of {listing(KM_IN)}.")
    return unit or "km"


def _without_codes(
    source: SurveyTable, name: str, noun: str, written: pd.Series, is_unlikely: pd.Series
) -> pd.Series:
    """Blank the amounts that look like a code and are unlikely as well, and ask about others."""
    is_code = _is_like_a_code(written) & is_unlikely
    sentence = f"Took a {noun} such as 999 as unknown in {{rows}}."
    source.ledger.count(sentence, is_code.sum(), is_warning=True)
    refuse_codes(source, name, kept := written.mask(is_code))
    return kept


def _is_like_a_code(amounts: pd.Series) -> pd.Series:
    return amounts.map("{:.7g}".format).astype(str).str.fullmatch(_LIKE_A_CODE)


def refuse_codes(source: SurveyTable, name: str, amounts: pd.Series) -> None:
    """Refuse a large number such as 997 that comes more often than all those near it together."""
    if NONE in source.book.missing_in(name) or amounts.isna().all():
        return
    large = amounts[amounts > 3 * amounts.median()]
    for value, same in large[_is_like_a_code(large)].groupby(large):
        near = amounts.between(0.9 * same.max(), 1.1 * same.max()).sum() - len(same)
        is_far_out = value >= 9999 and value > 10 * amounts.median()
        if (len(same) >= _FEWEST_REPEATS or is_far_out) and len(same) > near:
            raise InputError(
                f"'{source.columns[name][0]}' is {value:.12g} in {counted(len(same), 'row')}, "
                f"as if that stood for no answer. If so, add {name}={value:.12g} to `missing`, "
                f"and if not, {name}={NONE}."
            )
