"""Tune a week on trial agents, for what its rates and laws cannot get right one at a time.

The rates take no account of how far somebody has to travel, and the laws of distance none of chains
of trips. A few rounds of simulation close most of both gaps.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from geomob.calibration.days.lengths import Surroundings, corrected_reach
from geomob.calibration.days.rates import kinds_of_day
from geomob.calibration.days.scores import share_at_home
from geomob.compiled import Floats
from geomob.models.daily.week import (
    DAY_BEGINS_MINUTES,
    DAYS,
    HOME_AFTER,
    HOME_BEFORE,
    SLOT_MINUTES,
    SLOTS,
    TO_HOME,
    TO_OTHER,
    Week,
)
from geomob.surveys.survey import Survey

# A kind of day with fewer diaries is too noisy to follow closely.
FEWEST_TO_TUNE = 300

_EDGES = DAY_BEGINS_MINUTES + SLOT_MINUTES * np.arange(SLOTS + 1.0)
_LONGEST_STEP, _DAMPING = 0.4, 0.1


def with_tuned_rates(week: Week, survey: Survey, tried: Survey) -> Week:
    """Close each slot's gap in the share at home, and the day's in the number of trips."""
    rates = week.rates.copy()
    for day in range(len(DAYS)):
        observed, simulated = _on_day(survey, day), _on_day(tried, day)
        if len(observed.people) < FEWEST_TO_TUNE:
            continue
        leaving, returning = np.exp(_steps(observed, simulated))
        rates[:, day, [HOME_BEFORE, HOME_AFTER]] *= leaving
        rates[:, day, :, TO_HOME] *= returning
        rates[:, day, :, TO_OTHER] *= np.clip(_errands(observed) / _errands(simulated), 0.7, 1.4)
    return replace(week, rates=rates)


def _steps(observed: Survey, simulated: Survey) -> Floats:
    """Return the logarithms of each slot's factors on leaving home, and on setting off for it.

    They are a damped Gauss-Newton step, for people who are simply at home or away.
    """
    at_home, traffic = share_at_home(simulated, _EDGES), _traffic(simulated)
    during = ((at_home[1:] + at_home[:-1]) / 2).clip(0.01, 0.99)
    # A change in one slot fades as people come and go in the later ones.
    turnover = np.append(0, np.cumsum(traffic[0] / during + traffic[1] / (1 - during)))
    since = np.subtract.outer(turnover, (turnover[1:] + turnover[:-1]) / 2).clip(0)
    lasting = np.exp(-since) * np.tri(SLOTS + 1, SLOTS, -1)
    # About half of those who set off for home get there only in the next slot.
    arrived = lasting * (1 - np.eye(SLOTS + 1, SLOTS, -1) / 2)
    effects = np.hstack([-lasting, arrived]) * traffic.ravel()
    curvature = effects.T @ effects + _DAMPING * np.diag(traffic.ravel() + 0.002)
    steps = np.linalg.solve(curvature, effects.T @ (share_at_home(observed, _EDGES) - at_home))
    return steps.clip(-_LONGEST_STEP, _LONGEST_STEP).reshape(2, SLOTS)


def _on_day(survey: Survey, day: int) -> Survey:
    return survey.of(survey.people.index[kinds_of_day(survey) == day])


def _traffic(survey: Survey) -> Floats:
    """Return the shares of the people who leave home, and who set off for it, in each slot."""
    weights = survey.trip_weights / survey.people["weight"].sum()
    ends = (survey.trips[end] == "home" for end in ("from_activity", "to_activity"))
    return np.array([np.histogram(survey.departures, _EDGES, weights=weights * e)[0] for e in ends])


def _errands(survey: Survey) -> float:
    """Return a person's trips to anywhere but home, with a little more so that it is never 0."""
    outward = survey.trip_weights @ (survey.trips["to_activity"] != "home")
    return float(outward / survey.people["weight"].sum()) + 1e-3


def with_tuned_lengths(
    week: Week, survey: Survey, tried: Survey, around: Surroundings, usual: Week
) -> Week:
    """Bring each purpose's trips to their observed lengths, and the way back to the way out's."""
    gaps = around.lengths_in(survey) - around.lengths_in(tried)
    reaches = tuple(map(partial(corrected_reach, around), week.reaches, gaps, usual.reaches))
    outward, back = np.nan_to_num(_mean_log_km(survey) - _mean_log_km(tried)).clip(-0.5, 0.5)
    homeward = float(np.clip(week.homeward + 0.8 * (outward - back), 0, 0.9))
    return replace(week, reaches=reaches, homeward=homeward)


def _mean_log_km(survey: Survey) -> Floats:
    trips = survey.trips
    log_km = np.log(trips["km"].clip(0.1, 50)).to_numpy()
    is_back = (trips["from_activity"] == "other") & (trips["to_activity"] == "home")
    weights = (
        np.array([trips["to_activity"] == "other", is_back])
        * survey.trip_weights
        * ~np.isnan(log_km)
    )
    with np.errstate(invalid="ignore"):
        return weights @ np.nan_to_num(log_km) / weights.sum(axis=1)
