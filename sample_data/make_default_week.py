"""Rebuild the daily model's default week from two surveys, which are not in this repository.

    python sample_data/make_default_week.py US_FOLDER HERAULT_FOLDER

Each folder has `trips.csv.gz` and `people.csv.gz` as docs/surveys.md lays them out. Hérault's also
has `sectors.gpkg`, with a `population`.
"""

import json
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import geomob
from geomob.calibration.days.fitting import tuned
from geomob.calibration.days.lengths import fit_pace
from geomob.calibration.days.rates import fit_rates
from geomob.models.daily.modes.habits import PERIODS, TERMS, Habits, Pace
from geomob.models.daily.week import Reach, Week
from geomob.modes import DETOUR, WALK_KMH
from geomob.territory.territory import Territory

TARGET = Path(__file__).parents[1] / "geomob/models/daily/default_week.json"
CREDIT = (
    "Fitted to the 2022 National Household Travel Survey (US Federal Highway Administration, "
    "public domain) and to the 2014 Enquête Déplacements Grand Territoire of Hérault (EDGT 34). "
    "Contains information from EDGT 34, by Montpellier Méditerranée Métropole "
    "(https://data.montpellier3m.fr/dataset/enquete-menages-deplacements-archive), which is made "
    "available here under the Open Database License, ODbL 1.0 "
    "(https://opendatacommons.org/licenses/odbl/1-0/)."
)
FIRST_REACH, FIRST_HOMEWARD, FIRST_PACE = Reach(0.3, 2, 30, 0.3), 0.5, Pace(10, 0.5, 0.5)
# Hérault's survey measures walks by their minutes, and does not ask who owns a car.
FIRST_HABITS = Habits(
    paces=(Pace(60 * DETOUR / WALK_KMH, 1, 0.12), *[FIRST_PACE] * 4),
    by_period=np.ones((5, len(PERIODS))),
    appeal=np.zeros((5, len(TERMS))),
    cars_per_person=0.55,
)


def steady(survey):
    """Weigh down the days that end away from home until they are as many as those that begin so.

    The US diaries have 2.5 times as many, which no week that repeats itself can have.
    """
    people, last = survey.people, survey.trips.groupby("person")["to_activity"].last()
    begins, weight = people["starts_at_home"], people["weight"]
    ends = (last == "home").reindex(people.index, fill_value=False)
    ends |= begins & ~people.index.isin(last.index)
    factor = min(weight[ends & ~begins].sum() / weight[begins & ~ends].sum(), 1)
    return replace(
        survey, people=people.assign(weight=weight * np.where(begins & ~ends, factor, 1))
    )


def evenly_pooled(surveys):
    """Give each survey's weekdays the same weight."""
    trips, people = [], []
    for number, survey in enumerate(surveys):
        weight = survey.people["weight"]
        weekdays = weight[~survey.people["day"].isin(["sat", "sun"])].sum()
        first = sum(map(len, people[:number]))
        trips.append(survey.trips.assign(person=first + survey.person_of_trip))
        people.append(survey.people.assign(weight=weight / weekdays))
    return geomob.Survey(pd.concat(trips), pd.concat(people, ignore_index=True))


def main(*folders):
    us, herault = (geomob.read_survey(at / "trips.csv.gz", at / "people.csv.gz") for at in folders)
    sectors = geomob.read_tessellation(folders[1] / "sectors.gpkg", relevance="population")
    both = evenly_pooled([steady(us), steady(herault)])
    week = Week(
        *fit_rates(both),
        (FIRST_REACH,) * 3,
        FIRST_HOMEWARD,
        fit_pace(both, FIRST_PACE),
        FIRST_HABITS,
    )

    # A law of distance needs to know what lay around each person, and the US survey has no places.
    local = geomob.fit(herault, sectors, model=geomob.DailyEPR(week=week.to_dict()))
    lengths = Week.from_dict(local.week)
    week = replace(week, reaches=lengths.reaches, homeward=lengths.homeward, habits=lengths.habits)
    # Weekends keep their plain rates: tuning would copy the US survey's many nights away from home.
    weekdays = both.of(both.people.index[~both.people["day"].isin(["sat", "sun"])])
    # The modes stay Hérault's, since the two places' cars differ.
    weekdays = replace(weekdays, trips=weekdays.trips.drop(columns="mode"))
    week = tuned(week, weekdays, Territory(sectors), seed=0, workers=None, around=None)
    text = json.dumps({"credit": CREDIT} | week.to_dict(), indent=1, ensure_ascii=False)
    TARGET.write_text(text + "\n", encoding="utf-8")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
