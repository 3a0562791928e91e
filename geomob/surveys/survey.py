"""A household travel survey: each person's one day, and the trips in it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from geomob.compiled import Flags, Floats, Ints
from geomob.errors import InputError, counted
from geomob.records.ledger import Ledger

WEEKDAYS = pd.CategoricalDtype(["mon", "tue", "wed", "thu", "fri", "sat", "sun"])
# A diary runs from 04:00 to 04:00, so its clock goes past 24.
DIARY_BEGINS, DIARY_ENDS = 4 * 60, 28 * 60
FEWEST_DIARIES = 100
# People round their times to this.
REPORTED_MINUTES = 5

_BUSY_TRIPS = 8
_LEFT_OUT = "Left out the diaries of {people} with "


@dataclass(frozen=True, repr=False)
class Survey:
    """What ``read_survey`` returns, for ``fit`` and ``compare``.

    Attributes
    ----------
    trips : DataFrame
        ``person``, ``depart`` (the local clock, as a time span), ``minutes``, ``from_activity``,
        ``to_activity``, ``km`` and ``mode``, and any ``route_km``, ``origin`` and ``destination``,
        by person and time. A mode that is unknown, or none of the five, is missing.
    people : DataFrame
        Indexed by ``person``: ``weight``, ``day``, ``starts_at_home``, any ``cars_per_person``
        of their household, and any other columns.
    """

    trips: pd.DataFrame
    people: pd.DataFrame

    def __repr__(self) -> str:
        people = counted(len(self.people), "person", "people")
        return f"<Survey of {people} and {counted(len(self.trips), 'trip')}>"

    def of(self, people: pd.Index | pd.Series | list[object]) -> "Survey":
        """Keep some people, given by their ids, with their trips.

        Examples
        --------
        >>> len(survey.of(survey.people.index[:10]).people)
        10
        """
        kept = self.people[self.people.index.isin(people)]
        trips = self.trips[self.trips["person"].isin(kept.index)]
        return Survey(trips.reset_index(drop=True), kept)

    @property
    def person_of_trip(self) -> Ints:
        """The row of each trip's person."""
        return self.people.index.get_indexer(self.trips["person"])

    @property
    def trip_weights(self) -> Floats:
        """The weight of each trip's person."""
        return self.people["weight"].to_numpy(np.float64)[self.person_of_trip]

    @property
    def departures(self) -> Floats:
        """When each trip leaves, in minutes from midnight."""
        return (self.trips["depart"] / pd.Timedelta(minutes=1)).to_numpy(np.float64)

    @property
    def is_first(self) -> Flags:
        """Whether each trip is the first of its day."""
        return np.diff(self.person_of_trip, prepend=-1) != 0

    def require_enough(self) -> None:
        """Refuse a survey too small to say anything of a population, or to hide its people."""
        if len(self.people) < FEWEST_DIARIES or len(self.trips) < FEWEST_DIARIES:
            raise InputError(
                f"The survey has {counted(len(self.people), 'usable diary', 'usable diaries')} and "
                f"{counted(len(self.trips), 'trip')}. It takes at least {FEWEST_DIARIES} of each, "
                "and a few thousand give a steady result."
            )


def with_gaps_filled(survey: Survey) -> Survey:
    """Work out from the order of the trips where each began, and where each day did."""
    trips, people = survey.trips, survey.people
    by_person = trips.groupby("person")
    to_activity = trips["to_activity"].fillna(by_person["from_activity"].shift(-1))
    firsts = trips.assign(to_activity=to_activity)[survey.is_first].set_index("person")
    left, reached = (firsts[end].reindex(people.index) for end in ("from_activity", "to_activity"))
    # If nothing else tells, only a first trip that leads home shows that the night was spent away.
    at_home = people["starts_at_home"].fillna(left.notna() | (reached != "home")).astype(np.bool_)
    at_home &= left.isna() | (left == "home")
    woke = np.where(at_home, "home", "other")[survey.person_of_trip]
    before = to_activity.shift().mask(survey.is_first, woke)
    return Survey(
        trips.assign(from_activity=trips["from_activity"].fillna(before), to_activity=to_activity),
        people.assign(starts_at_home=at_home),
    )


def sound_diaries(survey: Survey, ledger: Ledger) -> Survey:
    """Leave out the people whose days cannot be followed from start to end."""
    people = survey.people
    is_placed = people["day"].notna() & (people["weight"] > 0)
    ledger.count(_LEFT_OUT + "no weight or day.", (~is_placed).sum(), is_warning=True)
    survey = survey.of(people.index[is_placed])

    trips, left = survey.trips, survey.departures
    minutes = trips["minutes"].to_numpy(np.float64)
    overlap = np.where(np.roll(survey.is_first, -1), 0, left + minutes - np.roll(left, -1)).clip(0)
    faults = {
        "a trip with no time or activity.": np.isnan(left + minutes) | trips["to_activity"].isna(),
        "trips that overlap.": overlap > REPORTED_MINUTES,
    }
    is_sound = np.ones(len(survey.people), np.bool_)
    for reason, fault in faults.items():
        failed = np.bincount(survey.person_of_trip, fault, len(is_sound)) > 0
        ledger.count(_LEFT_OUT + reason, np.sum(is_sound & failed), is_warning=True)
        is_sound &= ~failed
    ledger.count(
        "Ended {number} of the trips a few minutes early, where the next begins.",
        np.sum((overlap > 0) & is_sound[survey.person_of_trip]),
    )
    people = survey.people.assign(weight=_standing_in(survey, is_sound))
    return Survey(trips.assign(minutes=minutes - overlap), people).of(people.index[is_sound])


def _standing_in(survey: Survey, is_sound: Flags) -> Floats:
    """Pass lost diaries' weights to those with as many trips, since busy days fail more often."""
    weights = survey.people["weight"].to_numpy(np.float64)
    trips = np.bincount(survey.person_of_trip, minlength=len(weights)).clip(max=_BUSY_TRIPS)
    before, after = (np.bincount(trips, own)[trips] for own in (weights, weights * is_sound))
    return weights * (before / np.where(is_sound, after, before))
