"""Read a household travel survey."""

from contextlib import suppress

import pandas as pd

from geomob.errors import InputError, counted, listing
from geomob.files import AnyPath
from geomob.geo.index import NOWHERE
from geomob.io.columns.answers import ANY_WEEKDAY, Answers
from geomob.io.options import Reading
from geomob.io.sources.opening import open_source
from geomob.io.table import Table
from geomob.io.text.ids import to_natural_type
from geomob.records.ledger import Ledger
from geomob.records.surveys import Survey, sound_diaries, with_gaps_filled
from geomob.territory.matching import matching_rows

# The median of route over straight line, among the 52,000 trips of Hérault's survey (EDGT 34).
DETOUR = 1.38

_NO_ANSWERS, _CAR_KMH = [998, 999, 999.9, 9998, 9999, 99999], 150
_SLOWEST_KMH, _FASTEST_KMH = 0.5, 100
_TRIP_COLUMNS = ("person", "depart", "minutes", "to_activity")


def read_survey(
    trips: AnyPath | pd.DataFrame,
    people: AnyPath | pd.DataFrame,
    *,
    encoding: str | None = None,
    layer: str | None = None,
) -> Survey:
    """Read a household travel survey, in which each person tells of one day's trips.

    Diaries that cannot be followed, such as those whose trips overlap, are left out and counted.

    Parameters
    ----------
    trips : path or DataFrame
        ``person``, ``depart`` (the local clock, in a day that runs from 04:00), ``minutes`` and
        ``to_activity`` (``home``, ``work``, ``school`` or any other word). Optionally
        ``from_activity``, ``km`` in a straight line or ``route_km``, and the zones ``origin`` and
        ``destination``.
    people : path or DataFrame
        A row for each ``person``, with or without trips. Optionally ``weight``, ``day`` (``mon`` to
        ``sun``), ``starts_at_home`` and ``home_zone``. Other columns are kept.
    encoding, layer : str, optional
        The text's encoding, or the sheet of a workbook, in both files.

    Returns
    -------
    Survey
        For ``fit`` and ``compare``.

    Examples
    --------
    >>> geomob.read_survey(
    ...     "sample_data/simulated_trips.csv.gz", "sample_data/simulated_people.csv.gz"
    ... )
    <Survey of 2,000 people and ... trips>
    """
    options, ledger = Reading(encoding=encoding, layer=layer), Ledger()
    trip_answers = Answers(_whole_table(trips, options), "trips", _TRIP_COLUMNS)
    known = _people(Answers(_whole_table(people, options), "people", ("person",)), ledger)
    made = _of_known_people(_trips(trip_answers, ledger), known.index, ledger)
    survey = sound_diaries(with_gaps_filled(Survey(made, known)), ledger)
    if survey.trips.empty:
        raise InputError(f"No diary with a trip is usable. {ledger.losses()}")
    people_used = counted(len(survey.people), "diary", "diaries")
    ledger.note(f"Used {people_used}, with {counted(len(survey.trips), 'trip')}.")
    ledger.publish()
    return survey


def holds_survey_trips(path: AnyPath, options: Reading) -> bool:
    """Say whether a file can be opened, and has the columns of a survey's trips."""
    with suppress(InputError), open_source(path, options) as source:
        return all(source.head.named([name]) for name in _TRIP_COLUMNS)
    return False


def _whole_table(path: AnyPath | pd.DataFrame, options: Reading) -> Table:
    with open_source(path, options) as source:
        table = Table.concat(source.chunks())
    return table.with_rows(table.rows.dropna(how="all"))


def _people(answers: Answers, ledger: Ledger) -> pd.DataFrame:
    people = pd.DataFrame(
        {
            "person": answers.ids("person"),
            "weight": answers.amounts("weight"),
            "day": answers.days("day"),
            "starts_at_home": answers.flags("starts_at_home"),
            "home_zone": answers.ids("home_zone"),
        }
    )
    if people["weight"].isna().all():
        ledger.note("The people have no 'weight', so each counts once.")
        people["weight"] = 1.0
    if people["day"].isna().all():
        ledger.note("The people have no 'day', so every diary counts as a weekday's.")
        people["day"] = people["day"].fillna(ANY_WEEKDAY)
    others = answers.table.without(*answers.table.named(people.columns))
    for name in others:
        column = (
            to_natural_type(others[name], others.decimal_hint()) if others.form else others[name]
        )
        people[name] = column.array
    ledger.leave_out("of people with no id", people["person"].isna().sum())
    people = _without_unknown(people, "home_zone").dropna(subset="person").set_index("person")
    if len(repeated := people.index[people.index.duplicated()]):
        raise InputError(
            f"The people repeat an id in {counted(len(repeated), 'row')} (first: {repeated[0]}). "
            "Give each person's day one row, and a 'person' of its own in both tables."
        )
    return people.sort_index()


def _trips(answers: Answers, ledger: Ledger) -> pd.DataFrame:
    km, by_route = answers.amounts("km"), answers.amounts("route_km") / DETOUR
    ledger.count(
        f"Took 'km' as 'route_km' / {DETOUR} in {{rows}}.", (km.isna() & by_route.notna()).sum()
    )
    trips = pd.DataFrame(
        {
            "person": answers.ids("person"),
            "depart": answers.clocks("depart"),
            "minutes": answers.amounts("minutes"),
            "from_activity": answers.activities("from_activity", ledger),
            "to_activity": answers.activities("to_activity", ledger),
            "km": km.fillna(by_route),
            "origin": answers.ids("origin"),
            "destination": answers.ids("destination"),
        }
    )
    trips["minutes"] = trips["minutes"].mask(trips["minutes"].isin(_NO_ANSWERS))
    trips["km"] = _possible_km(trips, km.fillna(by_route * DETOUR).round(6), ledger)
    if not (trips["to_activity"] == "home").any():
        raise InputError(
            "No trip has the 'to_activity' home. Recode the survey's activities as home, work, "
            "school and other."
        )
    if trips["km"].isna().all():
        ledger.note("The trips have no 'km' or 'route_km', so their lengths are unknown.")
    kmh = (60 * trips["km"] / trips["minutes"].where(trips["minutes"] > 0)).dropna()
    if len(kmh) and not _SLOWEST_KMH <= kmh.median() <= _FASTEST_KMH:
        raise InputError(
            f"The median trip goes at {kmh.median():,.3g} km/h. Are 'km' in kilometres, and "
            "'minutes' in minutes?"
        )
    is_repeat = trips.duplicated() & trips["depart"].notna()
    ledger.leave_out("repeating another trip", is_repeat.sum())
    return _without_unknown(trips[~is_repeat], "origin", "destination")


def _possible_km(trips: pd.DataFrame, written: pd.Series, ledger: Ledger) -> pd.Series:
    """Blank a code such as 999, which stands for no answer, where nobody could drive so fast."""
    is_code = written.isin([99, *_NO_ANSWERS]) & (60 * trips["km"] > _CAR_KMH * trips["minutes"])
    ledger.count(
        "Took a length such as 999 km as unknown in {rows}.", is_code.sum(), is_warning=True
    )
    return trips["km"].mask(is_code)


def _without_unknown(table: pd.DataFrame, *optional: str) -> pd.DataFrame:
    return table.drop(columns=[name for name in optional if table[name].isna().all()])


def _of_known_people(trips: pd.DataFrame, people: pd.Index, ledger: Ledger) -> pd.DataFrame:
    """Keep the trips of the people, by person and time."""
    rows = matching_rows(people, trips["person"])
    is_known = rows != NOWHERE
    if not is_known.any():
        raise InputError(
            f"The trips are by {listing(trips['person'].unique(), 3)}, and the people are "
            f"{listing(people, 3)}. Give both tables the same 'person'."
        )
    ledger.leave_out("of trips whose person is not among the people", (~is_known).sum())
    trips = trips[is_known].assign(person=people[rows[is_known]])
    return trips.sort_values(["person", "depart", "minutes"], ignore_index=True)
