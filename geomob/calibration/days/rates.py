"""Fit the week's rates of leaving: departures over the time at risk, by Poisson likelihood."""

from typing import NamedTuple

import numpy as np

from geomob.compiled import Floats, Ints
from geomob.models.daily.rows import HOME, OTHER, SCHOOL, WORK
from geomob.models.daily.week import (
    AT_MAIN,
    DAYS,
    FREE_DAY,
    GOALS,
    HOME_AFTER,
    HOME_BEFORE,
    OUT_AFTER,
    OUT_BEFORE,
    PLANS,
    SCHOOL_DAY,
    SLOT_MINUTES,
    SLOTS,
    STATES,
    STAY_EDGES_MINUTES,
    TO_HOME,
    TO_MAIN,
    TO_OTHER,
    WORK_DAY,
    day_kinds,
)
from geomob.surveys.survey import DIARY_BEGINS, Survey

_DAY = SLOTS * SLOT_MINUTES
_CLASSES = len(STAY_EDGES_MINUTES) - 1
_ROWS = len(PLANS), len(DAYS), len(STATES)
# A sparse cell leans on a coarser table as if that had been seen for so many hours.
_PRIOR_HOURS, _PRIOR_DEPARTURES = 2, 2
_ROUNDS = 15
_NO_GOAL = -1


class Stays(NamedTuple):
    """Every stay in the diaries. Times are minutes from the day's beginning."""

    row: Ints  # of plan, day and state
    begin: Floats
    end: Floats
    since: Floats  # when it truly began
    goal: Ints
    weight: Floats


def plans_of(survey: Survey) -> Ints:
    """Return each person's plan: work if they went there, or else school, or else free."""
    activity, person = survey.trips["to_activity"].cat.codes.to_numpy(), survey.person_of_trip
    plan = np.full(len(survey.people), FREE_DAY)
    plan[person[activity == SCHOOL]] = SCHOOL_DAY
    plan[person[activity == WORK]] = WORK_DAY
    return plan


def kinds_of_day(survey: Survey, weekend: str = "sat-sun") -> Ints:
    """Return each diary's row of ``DAYS``."""
    return day_kinds(survey.people["day"].cat.codes.to_numpy(np.int64), weekend)


def fit_rates(survey: Survey) -> tuple[Floats, Floats, Floats]:
    """Return the plans' shares, the rates and the restlessness. A day with no diary has NaN."""
    weight = survey.people["weight"].to_numpy(np.float64)
    weight, plan = weight * weight.sum() / (weight**2).sum(), plans_of(survey)
    day = kinds_of_day(survey)
    by_plan = np.bincount(day * 3 + plan, weight, 9).reshape(3, 3)
    with np.errstate(invalid="ignore"):
        shares = (by_plan / by_plan.sum(axis=1, keepdims=True))[:, :FREE_DAY]
    hours, departures = _count(_stays(survey, plan, day, weight))

    restlessness = np.ones((len(PLANS), 1, len(STATES), _CLASSES))
    for _ in range(_ROUNDS):
        at_risk = (hours * restlessness[..., None]).sum(axis=3)[:, :, :, None]
        rates = _smoothed(departures.sum(axis=4), at_risk)
        expected = (hours * rates.sum(axis=3)[:, :, :, None]).sum(axis=(1, 4))
        seen = departures.sum(axis=(1, 3, 5))
        restlessness = ((seen + _PRIOR_DEPARTURES) / (expected + _PRIOR_DEPARTURES))[:, None]
        restlessness[..., 0] = 0
    return shares, rates, restlessness.repeat(len(DAYS), axis=1)


def _smoothed(departures: Floats, hours: Floats) -> Floats:
    """Lean each day's rates on those of all days, and those on the hours around them."""

    def leaning(counts: Floats, at_risk: Floats, prior: Floats) -> Floats:
        return (counts + _PRIOR_HOURS * prior) / (at_risk + _PRIOR_HOURS)

    counts, at_risk = (table.sum(axis=1, keepdims=True) for table in (departures, hours))
    all_day = counts.sum(axis=-1, keepdims=True) / at_risk.sum(axis=-1, keepdims=True).clip(1e-9)
    # Wherever nobody was seen, whoever is out goes home.
    all_day[:, :, [OUT_BEFORE, AT_MAIN, OUT_AFTER], TO_HOME] += 0.05
    is_near = np.abs(np.subtract.outer(np.arange(SLOTS), np.arange(SLOTS))) <= 2
    nearby = leaning(counts @ is_near, at_risk @ is_near, all_day)
    return leaning(departures, hours, leaning(counts, at_risk, nearby))


def _stays(survey: Survey, plan: Ints, day: Ints, weight: Floats) -> Stays:
    person, activity = survey.person_of_trip, survey.trips["to_activity"].cat.codes.to_numpy()
    left = survey.departures - DIARY_BEGINS
    arrived = left + survey.trips["minutes"].to_numpy(np.float64)
    at_home = survey.people["starts_at_home"].to_numpy(np.bool_)
    state, since = np.where(at_home, HOME_BEFORE, OUT_BEFORE), np.full(len(plan), -np.inf)
    order = np.arange(len(person)) - np.searchsorted(person, person)
    found = []

    def note(who: Ints, end: Floats, goal: Ints) -> None:
        row = np.ravel_multi_index((plan[who], day[who], state[who]), _ROWS)
        # The shortest stay is a minute, and is taken out of the trip before it.
        began = np.minimum(since[who], end - STAY_EDGES_MINUTES[1] - 0.5)
        found.append(Stays(row, began.clip(0), end, began, goal, weight[who]))

    for step in range(order.max(initial=-1) + 1):
        is_out = ~np.isin(state[person], (HOME_BEFORE, HOME_AFTER))
        # A walk from home to home stops nowhere, so it is no trip of the model's.
        trips = np.flatnonzero((order == step) & (left < _DAY) & (is_out | (activity != HOME)))
        who = person[trips]
        is_main = (activity[trips] == WORK + plan[who]) & (activity[trips] != OTHER)
        goal = np.select(
            [activity[trips] == HOME, is_main & (state[who] != AT_MAIN)],
            [TO_HOME, TO_MAIN],
            TO_OTHER,
        )
        note(who, left[trips].clip(0), goal)
        is_after = (state[who] >= AT_MAIN) | ((plan[who] == FREE_DAY) & (goal == TO_OTHER))
        homes, outs = np.where(is_after, [[HOME_AFTER], [OUT_AFTER]], [[HOME_BEFORE], [OUT_BEFORE]])
        state[who], since[who] = np.choose(goal, [homes, AT_MAIN, outs]), arrived[trips]
    who = np.flatnonzero(since < _DAY)
    note(who, np.full(len(who), float(_DAY)), np.full(len(who), _NO_GOAL))
    return Stays(*map(np.concatenate, zip(*found, strict=True)))


def _count(stays: Stays) -> tuple[Floats, Floats]:
    """Return the hours at risk by row, class of stay and slot, and the departures by goal too."""
    rows = int(np.prod(_ROWS))
    edges = stays.since.clip(-1e6)[:, None] + STAY_EDGES_MINUTES
    edges = edges.clip(stays.begin[:, None], stays.end[:, None])
    minutes = np.zeros((rows, _CLASSES, SLOTS))
    for slot in range(SLOTS):
        near = (stays.begin < (slot + 1) * SLOT_MINUTES) & (stays.end > slot * SLOT_MINUTES)
        spent = np.diff(edges[near].clip(slot * SLOT_MINUTES, (slot + 1) * SLOT_MINUTES))
        np.add.at(minutes[:, :, slot], stays.row[near], spent * stays.weight[near, None])
    departures, leaves = np.zeros((rows, len(GOALS), _CLASSES, SLOTS)), stays.goal != _NO_GOAL
    stay = np.searchsorted(STAY_EDGES_MINUTES[:-1], stays.end - stays.since, side="right") - 1
    cell = stays.row, stays.goal, stay, (stays.end // SLOT_MINUTES).astype(np.int64)
    np.add.at(departures, tuple(axis[leaves] for axis in cell), stays.weight[leaves])
    hours = minutes.reshape(*_ROWS, _CLASSES, SLOTS) / 60
    return hours, departures.reshape(*_ROWS, *departures.shape[1:])
