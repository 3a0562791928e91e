"""Find the columns of a travel survey's two tables."""

import re
from collections.abc import Iterable

import pyarrow.compute as pc

from geomob.errors import InputError, listing
from geomob.io.columns.end_names import words_of
from geomob.io.table import Table
from geomob.io.text.values import as_text, is_missing, matches
from geomob.records.ledger import Ledger
from geomob.records.trips.mode_words import MODE_COLUMNS
from geomob.surveys.codebook import EVERYWHERE, NONE, PEOPLE_COLUMNS, TRIP_COLUMNS, Codebook

Found = dict[str, list[str]]  # the file's columns, under our names

# Only columns that must be there are sought under other names, and their values are all checked.
_OTHER_NAMES = {
    "person": ("person_id", "pid", "individual_id", "respondent", "respondent_id"),
    "depart": ("departure", "departure_time", "depart_time", "start", "start_time", "strttime"),
    "arrive": ("arrival", "arrival_time", "arrive_time", "end", "end_time"),
    "to_activity": ("purpose", "destination_purpose", "d_purpose", "to_purpose", "whyto"),
}
# A survey can do without these, so of several the first is taken, and the log says which.
_EXTRAS = {
    "mode": (*MODE_COLUMNS, "trptrans", "modp"),
    "driver": (),
    "household_cars": (
        "household_cars", "household_vehicles", "hh_cars", "hh_vehicles", "hhvehcnt", "num_cars",
        "num_vehicles", "cars",
    ),
    "cars_per_person": ("cars_per_person",),
    "household_size": ("household_size", "hh_size"),
}  # fmt: skip
# What a missing column would mean, and the names that show that it may not be missing.
_ASSUMED = {
    "weight": (
        "each person counts once",
        ("person_weight", "weights", "wt", "wgt", "expansion_factor", "wtperfin", "poids"),
    ),
    "day": (
        "every diary counts as a weekday's",
        ("day", "weekday", "day_of_week", "dow", "travel_day", "travel_date", "date", "travday"),
    ),
}
# Words within a name that show the same, in the languages of the larger surveys.
_HINTS = {
    "weight": r".*weight.*|wgt|wt|.*gewicht.*|gew|peso|pond.*|poids|coe[fp].*|factor.*|fexp|waga",
    "day": r"(week|wo|wochen|vecko|uge)(day|dag|tag)|dow|dag|jour|dia|giorno|semana|datum|fecha",
}


def are_survey_trips(table: Table) -> bool:
    """Say whether a table has the usual columns of a survey's trips."""
    names = ("person", "depart", "to_activity")
    return all(table.named([name, *_OTHER_NAMES[name]]) for name in names)


def survey_columns(
    trips: Table, people: Table, book: Codebook, ledger: Ledger
) -> tuple[Found, Found]:
    """Return the columns of the trips, and those of the people."""
    chosen = dict(book.columns)
    of_people = _found(people, "people", PEOPLE_COLUMNS, chosen)
    if "trip_person" in chosen:
        chosen["person"] = chosen.pop("trip_person")
    of_trips = _found(trips, "trips", TRIP_COLUMNS, chosen)
    if "minutes" in of_trips and "arrive" not in chosen:
        of_trips.pop("arrive", None)
    lacking = [name for name in ("person", "depart", "to_activity") if name not in of_trips]
    lacking += ["minutes"] * ("minutes" not in of_trips and "arrive" not in of_trips)
    _require(trips, "trips", lacking)
    _require(people, "people", ["person"] * ("person" not in of_people))
    for name in book.missing.keys() - {EVERYWHERE, *of_trips, *of_people}:
        raise InputError(f"`missing` has codes for '{name}'. Add {name}=COLUMN to `columns`.")

    renamed = {
        f"{listing(own)} as '{name}'": name
        for table, found in ((trips, of_trips), (people, of_people))
        for name, own in found.items()
        if own != table.named([name])
    }
    if renamed:
        ledger.quote(f"Took {', '.join(renamed)}.")
    unused = people.without(*(name for own in of_people.values() for name in own))
    for name, (assumed, usual) in _ASSUMED.items():
        if name not in of_people and name not in chosen:
            # Where other columns have names of their own, this one probably has too.
            any_other = list(unused) if set(renamed.values()) - set(_EXTRAS) else []
            likely = unused.named(usual) or _may_hold(name, unused) or any_other
            _ask_for(name, assumed, likely, trips.named(usual) if name == "day" else [])
    return of_trips, of_people


def _may_hold(name: str, table: Table) -> list[str]:
    """List the columns that may be a weight or a day, to ask about and never to take."""
    named = [own for own in table if any(re.fullmatch(_HINTS[name], w) for w in words_of(str(own)))]
    if named or name != "weight":
        return named
    # Answers are whole numbers, and weights seldom are.
    return [
        own
        for own in table
        if not {"lon", "lat", "longitude", "latitude", "x", "y"} & set(words_of(str(own)))
        and pc.any(matches(as_text(table[own]), r"^\d+[.,]\d*[1-9]")).as_py()
    ]


def _found(table: Table, what: str, names: Iterable[str], chosen: Found) -> Found:
    found: Found = {}
    for name in names:
        if name not in chosen and name in _EXTRAS:
            found |= {name: [first]} if (first := table.first(*_EXTRAS[name])) else {}
        elif name not in chosen:
            own = table.named([name]) or table.named(_OTHER_NAMES.get(name, ()))
            if len(own) > 1 and name != "arrive":
                raise InputError(
                    f"{listing(own)} could each be the survey's '{name}'. Choose with `columns` "
                    f"{name}={own[0]}."
                )
            found |= {name: own} if len(own) == 1 else {}
        elif chosen[name] != [NONE]:
            found |= {name: _resolved(table, what, name, chosen[name])}
    return found


def _resolved(table: Table, what: str, name: str, columns: list[str]) -> list[str]:
    try:
        found = [table.resolve("columns", column) for column in columns]
    except InputError:
        both = (
            " If the tables name it differently, person= is the people's, and trip_person= the "
            "trips'."
        )
        raise InputError(
            f"`columns` gives {listing(columns)} as '{name}', and the survey's {what} have "
            f"{listing(table, 40)}.{both * (name == 'person')}"
        ) from None
    for column in found:
        if len(table) and pc.all(is_missing(as_text(table[column]))).as_py():
            raise InputError(f"'{column}' is empty. In `columns`, choose another '{name}'.")
    return found


def _require(table: Table, what: str, lacking: list[str]) -> None:
    if lacking:
        pairs = ",".join(f"{name}=COLUMN" for name in lacking)
        raise InputError(
            f"The survey's {what} lack {listing(lacking)}. Name them with `columns` {pairs}, "
            f"from {listing(table, 40)}."
            + " An id in several columns is person=COLUMN+COLUMN." * ("person" in lacking)
            + " A time of arrival, arrive=COLUMN, may stand for minutes." * ("minutes" in lacking)
        )


def _ask_for(name: str, assumed: str, likely: list[str], in_trips: list[str]) -> None:
    """Refuse to do without a weight or a day that the survey may well have."""
    otherwise = f"With `columns` {name}={NONE}, {assumed}."
    if likely:
        raise InputError(
            f"The survey's people have no '{name}'. If it is among {listing(likely, 40)}, add "
            f"{name}={likely[0] if len(likely) == 1 else 'COLUMN'} to `columns`. {otherwise}"
        )
    if in_trips:
        raise InputError(
            f"The trips have {listing(in_trips)}, and the people have no '{name}', which those who "
            f"made no trip need too. Give the people a row for each of their days. {otherwise}"
        )
