"""Fit how quick each mode is, and how people choose one for an outing."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import softmax

from geomob.calibration.days.lengths import FEWEST_TRIPS, LONGEST_MINUTES, fit_pace
from geomob.calibration.days.rates import plans_of
from geomob.compiled import Flags, Floats, Ints
from geomob.errors import log
from geomob.models.daily import DailyEPR
from geomob.models.daily.modes.cars import appeal_among, chances_of_a_car
from geomob.models.daily.modes.choice import LEAST_KM
from geomob.models.daily.modes.habits import (
    LOG_KM,
    LOG_TRIPS,
    MINUTES,
    PERIOD_OF_HOUR,
    PERIODS,
    TERMS,
    URBANITY,
    Habits,
    Pace,
)
from geomob.models.daily.modes.joins import LONGEST_RIDE_KM, LONGEST_WALK_KM
from geomob.models.daily.modes.laws import mean_minutes
from geomob.models.daily.modes.ways import MODE_COUNT
from geomob.models.daily.rows import OTHER, WORK
from geomob.models.daily.rules import kind_shares
from geomob.models.daily.week import PURPOSES, SCHOOL_DAY, Week, habits_at
from geomob.modes import BIKE, CAR, NO_MODE, PASSENGER, WALK
from geomob.surveys.survey import Survey

FEWEST_WITH_MODES = 100

# Without networks a survey's times follow from its lengths, so it cannot tell what a minute costs
# a driver or a rider. This is the usual size in cities' own models.
_APPEAL_OF_A_MINUTE = -0.025
# The usual habits count for as much as so many trips, or outings, of the survey.
_USUAL_TRIPS, _USUAL_OUTINGS = 100, 2
# The quartiles of real walks' speeds differ by more. Otherwise they were measured by their minutes.
_LEAST_REAL_SPREAD = 1.05
_LONGEST_STEP = 1.0


def has_modes(survey: Survey) -> bool:
    """Say whether a survey knows enough of its trips' modes to teach them."""
    return bool((_modes(survey) != NO_MODE).sum() >= FEWEST_WITH_MODES)


def _modes(survey: Survey) -> Ints:
    if "mode" not in survey.trips:
        return np.full(len(survey.trips), NO_MODE)
    return survey.trips["mode"].cat.codes.to_numpy(np.int64)


def fit_habits(
    survey: Survey, week: Week, usual: Week, cars: float | None, urbanity: Floats | None
) -> Habits:
    """Fit the habits for a week's people. ``urbanity`` is that of each one's home, or NaN."""
    habits = habits_at(week.pace, usual)
    if cars is None and "cars_per_person" in survey.people:
        known = survey.people.dropna(subset="cars_per_person")
        cars = np.average(known["cars_per_person"], weights=known["weight"]) if len(known) else None
    habits = habits if cars is None else _among_cars(habits, cars)
    if not has_modes(survey):
        log.info(
            "The survey has no modes, so people choose them as the model had it. If a column does "
            "hold them, add mode=COLUMN to `columns`."
        )
        return habits
    paces, by_period = zip(
        *(_fit_mode(survey, mode, habits) for mode in range(MODE_COUNT)), strict=True
    )
    habits = replace(habits, paces=paces, by_period=np.array(by_period))
    return replace(habits, appeal=_fit_appeal(survey, week, habits, urbanity))


def _among_cars(habits: Habits, cars_per_person: float) -> Habits:
    """Return the habits that the same people would have among more cars, or fewer."""
    before, after = appeal_among(np.array([habits.cars_per_person, cars_per_person]))
    appeal = habits.appeal.copy()
    appeal[:, : len(PURPOSES)] += (after - before)[:, None]
    return replace(habits, appeal=appeal, cars_per_person=float(cars_per_person))


def _fit_mode(survey: Survey, mode: int, usual: Habits) -> tuple[Pace, Floats]:
    """Return a mode's pace, and its factor in each period of the day."""
    own = replace(survey, trips=survey.trips[_modes(survey) == mode])
    km, minutes = (own.trips[name].to_numpy(np.float64) for name in ("km", "minutes"))
    known = (km > 0) & (minutes > 0) & (minutes <= LONGEST_MINUTES)
    if known.sum() < FEWEST_TRIPS:
        return usual.paces[mode], usual.by_period[mode]
    pace, flat = fit_pace(own, usual.paces[mode]), np.ones(len(PERIODS))
    quick, slow = np.quantile(minutes[known] / km[known], [0.25, 0.75])
    if mode == WALK and slow < _LEAST_REAL_SPREAD * quick:
        log.info("The walks' lengths follow from their minutes, so walking keeps its usual speed.")
        return usual.paces[mode], flat
    if mode in (WALK, BIKE):
        return pace, flat
    period = PERIOD_OF_HOUR[(own.departures[known] // 60).astype(np.int64) % 24]
    weights = own.trip_weights[known] / own.trip_weights[known].mean()
    taken, expected = (
        np.bincount(period, weights * own_minutes, len(PERIODS))
        for own_minutes in (minutes[known], pace.at(km[known]))
    )
    usual_total = _USUAL_TRIPS * minutes[known].mean()
    return pace, (taken + usual_total) / (expected + usual_total)


def _outings(survey: Survey, habits: Habits) -> tuple[pd.DataFrame, Floats, Flags]:
    """Return the outings that teach, with their minutes by each mode, and which modes are open."""
    trips, modes = survey.trips, _modes(survey)
    km = trips["km"].to_numpy(np.float64)
    is_first = survey.is_first | (trips["from_activity"] == "home").to_numpy()
    firsts = np.flatnonzero(is_first)
    minutes = mean_minutes(habits, np.nan_to_num(km))
    minutes[km > LONGEST_WALK_KM, WALK] = minutes[km > LONGEST_RIDE_KM, BIKE] = np.inf
    is_walked = (np.arange(MODE_COUNT) >= PASSENGER) & (minutes[:, [WALK]] <= minutes)
    minutes = np.add.reduceat(np.where(is_walked, minutes[:, [WALK]], minutes), firsts)
    is_open = np.isfinite(minutes) & ~np.logical_and.reduceat(is_walked, firsts)
    # An outing's mode is that which covers the most of it, unless it needs the car.
    by_mode = np.add.reduceat((modes[:, None] == range(MODE_COUNT)) * (km[:, None] + 1e-6), firsts)
    by_mode[:, WALK] *= 1e-9
    activity = trips["to_activity"].cat.codes.to_numpy()
    outings = pd.DataFrame(
        {
            "person": survey.person_of_trip[firsts],
            "purpose": np.minimum.reduceat(np.where(activity < WORK, OTHER, activity), firsts)
            - WORK,
            "km": np.add.reduceat(km, firsts),
            "trips": np.diff(firsts, append=len(km)),
            "mode": by_mode.argmax(axis=1),
        }
    )
    is_known = outings["km"].notna().to_numpy() & (np.minimum.reduceat(modes, firsts) != NO_MODE)
    is_pupil = plans_of(survey)[outings["person"]] == SCHOOL_DAY
    teaches = is_known & (outings["trips"] > 1) & ~(is_pupil & (outings["mode"] == CAR))
    teaches &= is_open[np.arange(len(outings)), outings["mode"]]
    return outings[teaches], np.where(is_open, minutes, 0)[teaches], is_open[teaches]


def _fit_appeal(survey: Survey, week: Week, habits: Habits, urbanity: Floats | None) -> Floats:
    """Find the likeliest appeal, for people who may or may not have a car."""
    outings, minutes, is_open = _outings(survey, habits)
    usual = habits.appeal.copy()
    usual[:, URBANITY] *= urbanity is not None
    if len(outings) < FEWEST_TRIPS:
        return usual
    person, chosen = outings["person"].to_numpy(), outings["mode"].to_numpy()
    terms = np.zeros((len(outings), MODE_COUNT, len(TERMS)))
    terms[np.arange(len(outings)), :, outings["purpose"]] = 1
    terms[..., LOG_KM] = np.log(outings[["km"]].clip(LEAST_KM))
    terms[..., LOG_TRIPS], terms[..., MINUTES] = np.log(outings[["trips"]]), minutes
    if urbanity is not None:
        terms[..., URBANITY] = np.nan_to_num(urbanity, nan=float(np.nanmean(urbanity)))[
            person, None
        ]
    workers, pupils = kind_shares(DailyEPR(), week, None)
    has_car = chances_of_a_car(
        np.array(habits.cars_per_person), plans_of(survey)[person], workers, 1 - workers - pupils
    ).clip(1e-6)
    weights = survey.people["weight"].to_numpy(np.float64)[person]
    weights = weights / weights.mean()
    barred = np.where(is_open, 0, -np.inf)
    barred = np.array([barred, np.where(np.arange(MODE_COUNT) == CAR, -np.inf, barred)])
    is_chosen = chosen[:, None] == np.arange(MODE_COUNT)
    # The search takes minutes as hours, so that all its steps are of one size.
    scale = np.where(np.arange(len(TERMS)) == MINUTES, 1 / 60, 1.0)

    def misfit(point: Floats) -> tuple[float, Floats]:
        strayed = point.reshape(usual.shape)
        appeal = np.einsum("omt,mt->om", terms, usual + strayed * scale)
        chances = softmax((appeal + barred).clip(-700), axis=2)
        likely = (chances * is_chosen).sum(axis=2) * [has_car, 1 - has_car] + 1e-12
        surprise = np.einsum("co,com->om", likely / likely.sum(axis=0), chances) - is_chosen
        slope = np.einsum("om,omt->mt", surprise * weights[:, None], terms) * scale
        cost = _USUAL_OUTINGS * (strayed**2).sum() / 2 - weights @ np.log(likely.sum(axis=0))
        return cost / len(weights), (slope + _USUAL_OUTINGS * strayed).ravel() / len(weights)

    low, high = np.full(usual.shape, -np.inf), np.full(usual.shape, np.inf)
    high[:, MINUTES] = (_APPEAL_OF_A_MINUTE - usual[:, MINUTES]) / scale[MINUTES]
    low[CAR:, MINUTES] = high[CAR:, MINUTES]
    bounds = list(zip(low.ravel(), high.ravel(), strict=True))
    start = np.zeros(usual.size).clip(low.ravel(), high.ravel())
    found = minimize(misfit, start, jac=True, method="L-BFGS-B", bounds=bounds).x
    return usual + found.reshape(usual.shape) * scale


def with_tuned_shares(week: Week, survey: Survey, tried: Survey) -> Week:
    """Close the gap in each mode's share of the trips."""
    observed, simulated = _shares(survey), _shares(tried)
    steps = np.log((observed + 1e-4) / (simulated + 1e-4)).clip(-_LONGEST_STEP, _LONGEST_STEP)
    appeal = week.habits.appeal.copy()
    appeal[:, : len(PURPOSES)] += steps[:, None]
    return replace(week, habits=replace(week.habits, appeal=appeal))


def _shares(survey: Survey) -> Floats:
    modes = _modes(survey)
    trips = np.bincount(modes[modes != NO_MODE], survey.trip_weights[modes != NO_MODE], MODE_COUNT)
    return trips / trips.sum()
