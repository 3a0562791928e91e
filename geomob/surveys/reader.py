"""Read a household travel survey."""

from contextlib import suppress
from itertools import chain
from typing import Unpack

import pandas as pd

from geomob.errors import InputError, counted, listing
from geomob.files import AnyPath
from geomob.geo.index import NOWHERE
from geomob.io.options import Reading
from geomob.io.sources.opening import open_source
from geomob.io.table import Table
from geomob.io.text.ids import to_natural_type
from geomob.options import with_options
from geomob.records.ledger import Ledger
from geomob.resources import stage
from geomob.surveys.codebook import NONE, Codebook
from geomob.surveys.columns import are_survey_trips, survey_columns
from geomob.surveys.modes import cars_per_person, trip_modes
from geomob.surveys.options import SurveyReading
from geomob.surveys.survey import FEWEST_DIARIES, Survey, sound_diaries, with_gaps_filled
from geomob.surveys.trip_amounts import refuse_codes, trip_lengths, trip_minutes
from geomob.surveys.values import ANY_WEEKDAY, SurveyTable
from geomob.territory.matching import matching_rows


@stage("Reading the survey")
@with_options
def read_survey(
    trips: AnyPath | pd.DataFrame,
    people: AnyPath | pd.DataFrame,
    *,
    timezone: str | None = None,
    encoding: str | None = None,
    layer: str | None = None,
    **options: Unpack[SurveyReading],
) -> Survey:
    """Read a household travel survey, in which each person tells of one day's trips.

    Diaries that cannot be followed, such as those whose trips overlap, are left out and counted.

    Parameters
    ----------
    trips : path or DataFrame
        ``person``, ``depart`` (the local clock, in a day that runs from 04:00), ``minutes`` or
        ``arrive``, and ``to_activity`` (``home``, ``work``, ``school`` or any other word).
        Optionally ``from_activity``, ``km`` in a straight line or ``route_km``, the ``mode``,
        and the zones ``origin`` and ``destination``.
    people : path or DataFrame
        A row for each ``person``, with or without trips. Optionally ``weight``, ``day`` (``mon`` to
        ``sun``), ``starts_at_home``, ``home_zone``, and ``household_cars`` with
        ``household_size``. Other columns are kept.
    timezone : str, optional
        Where the people live, if the times are in UTC, as ``2024-03-05T13:26Z`` is.
    encoding, layer : str, optional
        The text's encoding, or the sheet of a workbook, in both files.

    Returns
    -------
    Survey
        For ``fit`` and ``compare``.

    Notes
    -----
    Names
        Usual names such as ``pid``, ``start`` and ``purpose`` need no option. ``columns``,
        ``codes`` and ``missing`` take ``none`` for what the survey lacks, as in ``weight=none``. A
        ``+`` joins codes, the parts of an id, or a column of hours and one of minutes. ``driver``
        names a column that says who drove, and the others in a car become passengers.

    Values
        Times may be written as ``7:05``, ``7h05`` or ``7:05 AM``. A ``day`` may also be a full
        name, ``weekday`` or a date, and without one every day is a weekday. ``education`` and
        ``university`` count as ``school``. With no ``km``, it is ``route_km`` over 1.38, the median
        ratio in Hérault's survey if its two lengths are the route and the straight line. That ratio
        is 1.15 under a kilometre, 1.5 from 1 to 10 km and 1.3 beyond 30, so give ``km`` if you have
        it.

    Modes
        A wheelchair counts as ``walk``, a van or a motorcycle as ``car``, a taxi as ``passenger``,
        and a school bus or a ferry as ``transit``. A few words of French, German, Spanish,
        Portuguese, Italian and Dutch are known. A trip by any other mode, whose code is
        ``other_mode``, teaches nothing about modes. If a label is ambiguous, or over 2% of the
        trips have unknown ones, all modes are left unknown with a warning. That is an error if you
        named their column or gave codes, and the same goes for cars.

    Errors
        Values that cannot be read, or that make no sense in their unit, are refused with the option
        to give. So are a repeated person, an ambiguous activity such as ``Commuting``, a number
        such as 888 that looks like a code, and a survey in which most diaries are unusable.

    Repairs
        A trip is left out if its person is unknown or it repeats another. 999 minutes, or 999 km in
        too short a time, is unknown. A trip that ends up to five minutes after the next begins is
        shortened. A diary is left out for a longer overlap, for a trip with no time or activity, or
        for lacking a weight or day that others have. Busy days have more faults, so the weight of
        one that is left out for its trips passes to the people who made as many.

    The US NHTS
        It needs ``person=HOUSEID+PERSONID``, the clock ``hhmm``, lengths in ``miles``,
        ``all=negative`` as missing, and days numbered from Sunday.

    England's NTS
        Give its table of days as the people, with ``person=DayID`` and the clock ``minutes``. Join
        the weights onto the days first. Short walks are recorded on only one day of the seven, and
        geomob uses no weights of trips.

    A French EMD or EDGT
        It needs an id in three parts, ``trip_person``, the clock ``hhmm`` and lengths in ``m``.
        Give the weight of those who were asked about their trips, or the others will count as
        staying at home.

    Examples
    --------
    >>> geomob.read_survey(
    ...     "sample_data/simulated_trips.csv.gz", "sample_data/simulated_people.csv.gz"
    ... )
    <Survey of 2,000 people and ... trips>
    """
    book = Codebook(options, timezone)
    ledger = Ledger()
    trip_table = _whole_table(trips, encoding, layer, ledger)
    people_table = _whole_table(people, encoding, options["people_layer"] or layer, ledger)
    of_trips, of_people = survey_columns(trip_table, people_table, book, ledger)
    known = _people(SurveyTable(people_table, of_people, book, ledger))
    made = _trips(SurveyTable(trip_table, of_trips, book, ledger))
    made = _of_known_people(made, known.index, ledger)
    survey = sound_diaries(with_gaps_filled(Survey(made, known)), ledger)
    _require_most_diaries(survey, made, ledger)
    people_used = counted(len(survey.people), "diary", "diaries")
    ledger.note(f"Used {people_used}, with {counted(len(survey.trips), 'trip')}.")
    ledger.publish()
    return survey


def holds_survey_trips(path: AnyPath, options: Reading) -> bool:
    """Say whether a file can be opened, and has the columns of a survey's trips."""
    with suppress(InputError), open_source(path, options) as source:
        return are_survey_trips(source.head)
    return False


def _whole_table(
    path: AnyPath | pd.DataFrame, encoding: str | None, layer: str | None, ledger: Ledger
) -> Table:
    with open_source(path, {"encoding": encoding, "layer": layer}) as source:
        table = Table.concat(source.chunks())
    ledger.notes += source.ledger.remarks()
    return table.with_rows(table.rows.dropna(how="all"))


def _people(source: SurveyTable) -> pd.DataFrame:
    people = pd.DataFrame(
        {
            "person": source.ids("person"),
            "weight": source.amounts("weight"),
            "day": source.days("day"),
            "starts_at_home": source.flags("starts_at_home"),
            "home_zone": source.ids("home_zone"),
        }
    )
    refuse_codes(source, "weight", people["weight"])
    if people["weight"].isna().all():
        source.ledger.note("The people have no 'weight', so each counts once.")
        people["weight"] = 1.0
    if people["day"].isna().all():
        source.ledger.note("The people have no 'day', so every diary counts as a weekday's.")
        people["day"] = people["day"].fillna(ANY_WEEKDAY)
    _refuse_total(source, people.dropna(subset=["person", "weight", "day"]))
    people["cars_per_person"] = cars_per_person(source)
    own_names = (source.columns.get(name, []) for name in people.columns)
    used = {*source.table.named(people.columns), *chain(*own_names)}
    others = source.table.without(*used)
    for name in others:
        own = to_natural_type(others[name], others.decimal_hint()) if others.form else others[name]
        people[name] = own.array
    source.ledger.leave_out("of people with no id", people["person"].isna().sum())
    people = (
        _without_unknown(people, "home_zone", "cars_per_person")
        .dropna(subset="person")
        .set_index("person")
    )
    if len(repeated := people.index[people.index.duplicated()]):
        own = "+".join(source.columns["person"])
        raise InputError(
            f"The people repeat an id in {counted(len(repeated), 'row')} (first: {repeated[0]}). "
            "Each person's day needs one of its own. If a household or a day completes it, give "
            f"`columns` person=COLUMN+{own}."
        )
    return people.sort_index()


def _refuse_total(source: SurveyTable, people: pd.DataFrame) -> None:
    """Refuse a person who weighs as much as all the others, as a row of totals does."""
    weights = people["weight"]
    if len(people) < 10 or NONE in source.book.missing_in("weight"):
        return
    if abs(weights.sum() - 2 * weights.max()) < 0.02 * weights.max():
        raise InputError(
            f"The person '{people['person'][weights.idxmax()]}' weighs as much as all the others. "
            f"If that row is a total, add weight={weights.max():.15g} to `missing`, and if not, "
            f"weight={NONE}."
        )


def _trips(source: SurveyTable) -> pd.DataFrame:
    times = [source.columns[end] for end in ("depart", "arrive") if end in source.columns]
    if source.book.clock and min(map(len, times)) > 1:
        raise InputError("`clock` does not apply to hours and minutes in two columns.")
    depart = source.clocks("depart")
    _require_afternoons(depart)
    minutes = trip_minutes(source, depart)
    activities = {end: source.activities(end) for end in ("from_activity", "to_activity")}
    km, route_km = trip_lengths(source, minutes)
    trips = pd.DataFrame(
        {
            "person": source.ids("person"),
            "depart": pd.to_timedelta((60 * depart).round(), unit="s"),
            "minutes": minutes,
            **activities,
            "km": km,
            "origin": source.ids("origin"),
            "destination": source.ids("destination"),
        }
    )
    is_repeat = trips.duplicated() & trips["depart"].notna()
    trips = trips.assign(mode=trip_modes(source), route_km=route_km)
    source.ledger.leave_out("repeating another trip", is_repeat.sum())
    return _without_unknown(trips[~is_repeat], "origin", "destination", "route_km")


def _require_afternoons(depart: pd.Series) -> None:
    """Refuse a clock of twelve hours with no AM or PM, on which 5:00 follows 11:00."""
    hours = depart.dropna() // 60 % 24
    if len(hours) >= FEWEST_DIARIES and hours.max() < 13 and hours.between(1, 5).mean() > 0.1:
        raise InputError(
            "No trip leaves after 13:00, and many leave in the small hours. If 'depart' is a plain "
            "number, check the `clock`. If it is on a clock of twelve hours, add AM or PM to it."
        )


def _require_most_diaries(survey: Survey, trips: pd.DataFrame, ledger: Ledger) -> None:
    """Refuse a survey that loses so many diaries that it must have been misread."""
    kept, travellers = survey.trips["person"].nunique(), trips["person"].nunique()
    if 2 * kept < travellers or not kept:
        raise InputError(
            f"{'Under half of the diaries with a trip are' if kept else 'No diary with a trip is'} "
            f"usable. {ledger.losses()} If people told of several days, give `columns` "
            "person=COLUMN+COLUMN, with the day as the second. Or check the `clock` and the "
            "`duration_unit`."
        )


def _without_unknown(table: pd.DataFrame, *optional: str) -> pd.DataFrame:
    return table.drop(columns=[name for name in optional if table[name].isna().all()])


def _of_known_people(trips: pd.DataFrame, people: pd.Index, ledger: Ledger) -> pd.DataFrame:
    """Keep the trips of the people, by person and time."""
    rows = matching_rows(people, trips["person"])
    is_known = rows != NOWHERE
    if not is_known.any():
        raise InputError(
            f"The trips are by {listing(trips['person'].unique(), 3)}, and the people are "
            f"{listing(people, 3)}. Both need the same ids: name them with `columns` "
            "person=COLUMN,trip_person=COLUMN."
        )
    ledger.leave_out("of trips whose person is not among the people", (~is_known).sum())
    trips = trips[is_known].assign(person=people[rows[is_known]])
    return trips.sort_values(["person", "depart", "minutes"], ignore_index=True)
