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


@dataclass(frozen=True, repr=False)
class Survey:
    """What ``read_survey`` returns, for ``fit`` and ``compare``.

    Attributes
    ----------
    trips : DataFrame
        ``person``, ``depart`` (the local clock, as a time span), ``minutes``, ``from_activity``,
        ``to_activity`` and ``km``, and any ``origin`` and ``destination``, by person and time.
    people : DataFrame
        Indexed by ``person``: ``weight``, ``day``, ``starts_at_home``, and any other columns.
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
        return Survey(self.trips[self.trips["person"].isin(kept.index)], kept)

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


def sound_diaries(survey: Survey, ledger: Ledger) -> Survey:
    """Leave out the people whose days cannot be followed from start to end."""
    trips, people = survey.trips, survey.people
    left, minutes = survey.departures, trips["minutes"].to_numpy(np.float64)
    overlaps = ~survey.is_first & (left < np.roll(left + minutes, 1) - 1e-6)
    faults = {
        "no weight or day": people["day"].isna().to_numpy() | ~(people["weight"] > 0).to_numpy(),
        "a trip with no time or activity": np.isnan(left + minutes) | trips["to_activity"].isna(),
        "trips that overlap": overlaps,
    }
    keep = np.ones(len(people), np.bool_)
    for number, (reason, fault) in enumerate(faults.items()):
        failed = np.bincount(survey.person_of_trip, fault, len(people)) > 0 if number else fault
        lost = np.sum(keep & failed)
        ledger.count(f"Left out the diaries of {{people}} with {reason}.", lost, is_warning=True)
        keep &= ~failed
    return survey.of(people.index[keep])
