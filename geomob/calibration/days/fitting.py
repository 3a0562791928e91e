"""Fit the daily model's week to a survey."""

from dataclasses import replace

import numpy as np

from geomob.calibration.days.diaries import even_plain, simulated_survey
from geomob.calibration.days.lengths import FEWEST_TRIPS, Surroundings, fit_pace
from geomob.calibration.days.rates import fit_rates, kinds_of_day
from geomob.calibration.days.tuning import with_tuned_lengths, with_tuned_rates
from geomob.calibration.days.weekends import FEWEST_PER_DAY, weekend_of, with_usual_weekend
from geomob.errors import log
from geomob.models.daily import DailyEPR
from geomob.models.daily.week import DAYS, Week, week_of
from geomob.surveys.survey import Survey
from geomob.territory.territory import Territory

_TRIAL_AGENTS, _ROUNDS = 20_000, 6


def fit_survey(
    survey: Survey, territory: Territory | None, start: DailyEPR, seed: int, workers: int | None
) -> DailyEPR:
    """Replace whatever the survey can tell of the model's week."""
    survey.require_enough()
    usual, weekend = week_of(start.week), weekend_of(survey, start.weekend)
    survey = with_usual_weekend(survey, weekend)
    week = replace(with_rates_of(survey, usual), pace=fit_pace(survey, usual.pace))
    has_lengths = survey.trips["km"].count() >= FEWEST_TRIPS
    if not has_lengths:
        log.warning("The survey has no lengths of trips, so those stay as the model had them.")
    week = tuned(week, survey, territory or even_plain(), seed, workers, lengths=has_lengths)
    return replace(start, week=week.to_dict(), weekend=weekend)


def with_rates_of(survey: Survey, usual: Week) -> Week:
    """Fit the kinds of day that have enough diaries."""
    shares, rates, restlessness = fit_rates(survey)
    diaries = np.bincount(kinds_of_day(survey), minlength=len(DAYS))
    for day in np.flatnonzero(diaries < FEWEST_PER_DAY):
        name = DAYS[day].capitalize()
        log.info(f"{name}s have under {FEWEST_PER_DAY} diaries, so they keep the usual rates.")
        shares[day], rates[:, day] = usual.plan_shares[day], usual.rates[:, day]
        restlessness[:, day] = usual.restlessness[:, day]
    return replace(usual, plan_shares=shares, rates=rates, restlessness=restlessness)


def tuned(
    week: Week, survey: Survey, territory: Territory, seed: int, workers: int | None, lengths: bool
) -> Week:
    """Try the week on agents, and correct its rates and perhaps its lengths, a few times over."""
    usual, around = week, Surroundings(territory, workers) if lengths else None
    for _ in range(_ROUNDS):
        model = DailyEPR(week=week.to_dict())
        tried = simulated_survey(survey, model, territory, _TRIAL_AGENTS, seed, workers)
        week = with_tuned_rates(week, survey, tried)
        week = with_tuned_lengths(week, survey, tried, around, usual) if around else week
    return week
