"""Modes, fitted to diaries that a known model kept."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from support import districts

import geomob
from geomob.calibration.days.diaries import simulated_survey
from geomob.calibration.days.modes import fit_habits
from geomob.models.daily.modes.habits import URBANITY, Pace
from geomob.models.daily.week import week_of
from geomob.modes import BIKE, CAR, TRANSIT, WALK
from geomob.surveys.survey import WEEKDAYS
from geomob.territory.territory import Territory

TOWN = districts(500_000.0, A=(0, 0, 20, 20))
USUAL = week_of(None)
A_MONDAY = pd.DataFrame({"day": pd.Categorical(["mon"], dtype=WEEKDAYS), "weight": 1.0})


@pytest.fixture(scope="module")
def diaries():
    """People who love their bikes, and whose cars crawl in the morning."""
    appeal, by_period = USUAL.habits.appeal.copy(), np.ones((5, 4))
    appeal[:, URBANITY] = 0
    appeal[BIKE, :3] += 3
    by_period[CAR, 1] = 1.5
    paces = list(USUAL.habits.paces)
    paces[TRANSIT] = Pace(30, 0.3, 0.2)
    habits = replace(USUAL.habits, appeal=appeal, by_period=by_period, paces=tuple(paces))
    model = geomob.DailyEPR(week=replace(USUAL, habits=habits).to_dict())
    like = geomob.Survey(pd.DataFrame(), A_MONDAY)
    return simulated_survey(like, model, Territory(TOWN), 4000, 1, None)


def test_each_modes_pace_and_periods_are_found(diaries):
    habits = fit_habits(diaries, USUAL, USUAL, None, None)
    assert habits.paces[TRANSIT] == pytest.approx((30, 0.3, 0.2), rel=0.12)
    assert habits.by_period[CAR, 1] / habits.by_period[CAR, 2] == pytest.approx(1.5, rel=0.07)


def test_the_liking_for_bikes_is_found(diaries):
    appeal = fit_habits(diaries, USUAL, USUAL, None, None).appeal
    gained = (appeal - USUAL.habits.appeal)[:, :3].mean(axis=1)
    assert gained[BIKE] - gained[WALK] == pytest.approx(3, abs=0.4)


def test_a_fitted_model_has_the_surveys_shares(diaries):
    model = geomob.fit(diaries, TOWN)
    scores = geomob.compare(diaries, {"fitted": model, "usual": "daily"}, TOWN, agents=4000).table
    assert (
        scores.loc["modes_overlap", "fitted"] > 0.98 > 0.85 > scores.loc["modes_overlap", "usual"]
    )
    assert scores.loc["modes_by_length_overlap", "fitted"] > 0.94


def test_walks_that_were_measured_by_their_minutes_teach_no_speed(diaries):
    is_walk = diaries.trips["mode"] == "walk"
    trips = diaries.trips.assign(
        km=diaries.trips["km"].mask(is_walk, diaries.trips["minutes"] / 30)
    )
    habits = fit_habits(replace(diaries, trips=trips), USUAL, USUAL, None, None)
    assert habits.paces[WALK] == USUAL.habits.paces[WALK]


def test_a_survey_with_no_modes_keeps_the_usual_choice(diaries):
    unknown = replace(diaries, trips=diaries.trips.drop(columns="mode"))
    habits = fit_habits(unknown, USUAL, USUAL, None, None)
    np.testing.assert_array_equal(habits.appeal, USUAL.habits.appeal)


@pytest.mark.parametrize(("given", "expected"), [(None, 0.3), (0.7, 0.7)])
def test_the_cars_are_the_surveys_unless_they_are_given(diaries, given, expected):
    survey = replace(diaries, people=diaries.people.assign(cars_per_person=0.3))
    assert fit_habits(survey, USUAL, USUAL, given, None).cars_per_person == pytest.approx(expected)
