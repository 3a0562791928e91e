"""Fit the daily model's week to a survey.

A weekday, Saturday or Sunday with under 30 diaries keeps the default rates, and the days on which
few go to work or school become the weekend. With no modes in the survey, people choose as by
default, at its pace. With no zones, agents live on an evenly populated plain 150 km wide.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from geomob.calibration.days.diaries import even_plain, simulated_survey, with_usual_weekend
from geomob.calibration.days.lengths import FEWEST_TRIPS, Surroundings, fit_pace
from geomob.calibration.days.modes import fit_habits, has_modes, with_tuned_shares
from geomob.calibration.days.rates import fit_rates, kinds_of_day, plans_of
from geomob.calibration.days.tuning import with_tuned_lengths, with_tuned_rates
from geomob.calibration.days.zones import with_residents
from geomob.errors import log
from geomob.models.daily import WEEKENDS, DailyEPR
from geomob.models.daily.week import DAYS, FREE_DAY, Week, day_kinds, week_of
from geomob.resources import tracked
from geomob.surveys.survey import Survey
from geomob.territory.territory import Territory

_TRIAL_AGENTS, _ROUNDS = 20_000, 6
# A day with fewer diaries says too little of what kind it is.
_FEWEST_PER_DAY = 30
# On a day of rest, under this share of a weekday's people go to work or school.
_RESTFUL = 0.6


def fit_survey(
    survey: Survey, territory: Territory | None, start: DailyEPR, seed: int, workers: int | None
) -> DailyEPR:
    """Replace whatever the survey can tell of the model's week."""
    territory = with_residents(territory, survey) if territory else even_plain()
    survey.require_enough()
    usual, weekend = week_of(start.week), _weekend_of(survey, start.weekend)
    survey = with_usual_weekend(survey, weekend)
    week = replace(with_rates_of(survey, usual), pace=fit_pace(survey, usual.pace))
    has_lengths = survey.trips["km"].count() >= FEWEST_TRIPS
    if not has_lengths:
        log.warning("The survey has no lengths of trips, so those stay as the model had them.")
    around = Surroundings(territory, workers) if has_lengths else None
    urbanity = around.urbanity_in(survey) if around else None
    week = replace(week, habits=fit_habits(survey, week, usual, start.cars_per_person, urbanity))
    week = tuned(week, survey, territory, seed, workers, around)
    return replace(start, week=week.to_dict(), weekend=weekend)


def _weekend_of(survey: Survey, usual: str) -> str:
    """Return the weekend that fits best, or the usual one if the diaries cannot tell."""
    weekday = survey.people["day"].cat.codes.to_numpy()
    days = pd.Series(plans_of(survey) != FREE_DAY).groupby(weekday)
    busy = days.mean()[days.size() >= _FEWEST_PER_DAY]
    monday_to_thursday = busy[busy.index < 4].mean()
    if not monday_to_thursday > 0:
        return usual
    rests = busy < _RESTFUL * monday_to_thursday

    def misfits(weekend: str) -> int:
        return int(np.sum(rests != (day_kinds(busy.index.to_numpy(), weekend) > 0)))

    return min([usual, *WEEKENDS], key=misfits)


def with_rates_of(survey: Survey, usual: Week) -> Week:
    """Fit the kinds of day that have enough diaries."""
    shares, rates, restlessness = fit_rates(survey)
    diaries = np.bincount(kinds_of_day(survey), minlength=len(DAYS))
    for day in np.flatnonzero(diaries < _FEWEST_PER_DAY):
        name = DAYS[day].capitalize()
        log.info(f"{name}s have under {_FEWEST_PER_DAY} diaries, so they keep the usual rates.")
        shares[day], rates[:, day] = usual.plan_shares[day], usual.rates[:, day]
        restlessness[:, day] = usual.restlessness[:, day]
    return replace(usual, plan_shares=shares, rates=rates, restlessness=restlessness)


def tuned(
    week: Week,
    survey: Survey,
    territory: Territory,
    seed: int,
    workers: int | None,
    around: Surroundings | None,
) -> Week:
    """Try the week on agents, and correct its rates, modes and lengths, a few times over."""
    usual = week
    for _ in tracked("Trying the week on agents", range(_ROUNDS)):
        model = DailyEPR(week=week.to_dict())
        tried = simulated_survey(survey, model, territory, _TRIAL_AGENTS, seed, workers)
        week = with_tuned_rates(week, survey, tried)
        week = with_tuned_lengths(week, survey, tried, around, usual) if around else week
        week = with_tuned_shares(week, survey, tried) if has_modes(survey) else week
    return week
