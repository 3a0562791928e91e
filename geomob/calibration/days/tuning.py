"""Tune a week on trial agents, for what its rates and laws cannot get right one at a time.

The rates take no account of how far somebody has to travel, and the laws of distance none of chains
of trips. A few rounds of simulation close most of both gaps.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from geomob.calibration.days.lengths import Surroundings, corrected_reach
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
    Week,
    day_kinds,
)
from geomob.records.surveys import Survey

# A kind of day with fewer diaries is too noisy to follow closely.
FEWEST_TO_TUNE = 300

_EDGES = DAY_BEGINS_MINUTES + SLOT_MINUTES * np.arange(SLOTS + 1.0)
_LONGEST_STEP = 0.4


def with_tuned_rates(week: Week, survey: Survey, tried: Survey) -> Week:
    """Speed up or slow down the leaving and the coming home in each slot, to close its gap."""
    rates = week.rates.copy()
    for day in range(len(DAYS)):
        observed, simulated = _on_day(survey, day), _on_day(tried, day)
        if len(observed.people) < FEWEST_TO_TUNE:
            continue
        excess = share_at_home(simulated, _EDGES) - share_at_home(observed, _EDGES)
        leaving, returning = _traffic(simulated)
        step = (np.diff(excess) / (leaving + returning + 0.005)).clip(-_LONGEST_STEP, _LONGEST_STEP)
        rates[:, day, [HOME_BEFORE, HOME_AFTER]] *= np.exp(step)
        # Most of those who set off for home get there in the same slot or the next.
        rates[:, day, :, TO_HOME] *= np.exp(-(step + np.roll(step, -1)) / 2)
    return replace(week, rates=rates)


def _on_day(survey: Survey, day: int) -> Survey:
    kinds = day_kinds(survey.people["day"].cat.codes.to_numpy(np.int64))
    return survey.of(survey.people.index[kinds == day])


def _traffic(survey: Survey) -> tuple[Floats, Floats]:
    """Return the shares of the people who leave home, and who set off for it, in each slot."""
    weights = survey.trip_weights / survey.people["weight"].sum()
    leaving, returning = (
        np.histogram(survey.departures, _EDGES, weights=weights * (survey.trips[end] == "home"))[0]
        for end in ("from_activity", "to_activity")
    )
    return leaving, returning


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
