"""Fit the mixed model's clock: its weekly rhythm, early weeks, rates, waits and habits."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import ndtri

from geomob.calibration.likelihood import (
    Waits,
    best_least_wait,
    fit_waits,
    require_enough,
    with_estimates,
)
from geomob.calibration.observed import are_only_dates, home_rows
from geomob.compiled import Flags, Floats, Ints
from geomob.digits import significant
from geomob.engine.clock import Clock
from geomob.errors import log
from geomob.models.mixed import MixedEPR
from geomob.models.mixed.tempo import Tempo, week_hours
from geomob.models.mixed.timing import HABIT_HOURS, OUTING_HOURS
from geomob.records.calendar import HOURS_A_WEEK, zone_clocks
from geomob.records.places import rank_places
from geomob.records.table import MICROSECONDS_PER_DAY, MICROSECONDS_PER_HOUR, Tracks
from geomob.territory.territory import Territory

AIRLINER_KMH = 900

# Sparse hours lean on the day's usual course, as if it had been seen this often in each.
_PRIOR_RECORDS = 10
_FEWEST_WAITS, _FEWEST_RETURNS = 5, 30
_ON_TIME_HOURS, _HABIT_DAYS = 2, 3


def fit_clock(
    zoned: Tracks, territory: Territory, start: MixedEPR, fixed: dict[str, Any]
) -> MixedEPR:
    """Find each part of the clock in turn, on the time that those before it leave."""

    def settled(model: MixedEPR, **found: Any) -> MixedEPR:
        return replace(model, **{name: own for name, own in found.items() if name not in fixed})

    if are_only_dates(zoned):
        log.warning("The records have dates but no time of day, so no rhythm or habit is fitted.")
        fixed = dict.fromkeys(("rhythm", "habit", "top_kmh")) | fixed
        zoned = _at_any_hour(zoned)
    places = rank_places(zoned)
    timezones, clock_of_zone = zone_clocks(territory, None)
    clock = clock_of_zone[home_rows(zoned, places)][zoned.person]
    hours = week_hours(zoned.time, clock, timezones)
    elapsed = (zoned.time - zoned.time[zoned.offsets[:-1]][zoned.person]) / MICROSECONDS_PER_HOUR
    model = settled(start, rhythm=_rhythm(zoned, hours), top_kmh=start.top_kmh or AIRLINER_KMH)
    model = settled(model, **_early_weeks(zoned, elapsed))

    tempo, is_wait = Tempo.of(model), np.diff(zoned.person) == 0
    first = hours[zoned.offsets[:-1]][zoned.person]
    waits = np.diff(tempo.busy(first, hours))[is_wait].clip(0)
    require_enough("waits above a few seconds", int(np.sum(waits >= 0.001)))
    spread, slowness = _slowness(
        waits, zoned.person[1:][is_wait], len(zoned), fixed.get("rate_spread")
    )
    lasts, cut = zoned.offsets[1:] - 1, Waits.of(zoned).unfinished
    if len(cut):
        cut = tempo.busy(first[lasts], hours[lasts] + cut) - tempo.busy(first[lasts], hours[lasts])
        cut /= slowness
    own = Waits(waits / slowness[zoned.person[1:][is_wait]], cut)
    least = fixed.get("min_wait_hours") or best_least_wait(own, fixed)
    model = settled(
        model, rate_spread=spread, min_wait_hours=least, habit=_habit(zoned, places.of_row, hours)
    )
    model = with_estimates(model, fit_waits(own, least, fixed))
    if model.early_boost and "early_boost" not in fixed:
        return _with_boost_matched(model, zoned, elapsed)
    return model


def _at_any_hour(zoned: Tracks) -> Tracks:
    """Spread each day's records over it, so that those of one date still wait for each other."""
    time = zoned.time + np.random.default_rng(0).integers(
        MICROSECONDS_PER_DAY, size=len(zoned.time)
    )
    return replace(zoned, time=time[np.lexsort((time, zoned.person))])


def _rhythm(zoned: Tracks, hours: Floats) -> tuple[float, ...] | None:
    """Return the records in each hour of the week, over how long that hour was watched."""
    # The whole period counts, as a person's first and last records lie in the busy hours. Its own
    # first and last hours are watched only in part.
    opens, closes = np.array(zoned.period()) // MICROSECONDS_PER_HOUR + (1, 0)
    hour, firsts = zoned.time / MICROSECONDS_PER_HOUR, zoned.offsets[:-1]
    within = (opens <= hour) & (hour < closes)
    if not within.any():
        return None
    counts = np.bincount((hours[within] % HOURS_A_WEEK).astype(int), minlength=HOURS_A_WEEK)
    since, until = (hours[firsts] - hour[firsts] + end for end in (opens, closes))
    watched, marks = np.zeros(HOURS_A_WEEK), np.arange(HOURS_A_WEEK)
    for end, sign in ((until, 1), (since, -1)):
        weeks, rest = np.divmod(end, HOURS_A_WEEK)
        spots, people = np.unique(rest.round(2), return_counts=True)
        watched += sign * (weeks.sum() + people @ (spots[:, None] - marks).clip(0, 1))
    watched = watched.clip(0) * counts.sum() / watched.sum()
    daily = (counts.reshape(7, 24).sum(axis=0) + 1) / (watched.reshape(7, 24).sum(axis=0) + 1)
    usual = np.tile(daily, 7)
    rhythm = (counts + _PRIOR_RECORDS * usual) / (watched + _PRIOR_RECORDS)
    return tuple(significant(own, 2) for own in rhythm / rhythm.mean())


def _early_weeks(zoned: Tracks, elapsed: Floats) -> dict[str, float]:
    """Fit how records thin out, by where they lie between each person's first and last."""
    days, lasts = elapsed / 24, zoned.offsets[1:] - 1
    inner = (days > 0) & (days < days[lasts][zoned.person])
    counts = np.bincount(zoned.person[inner], minlength=len(zoned))
    spans, counts, days = days[lasts][counts > 0], counts[counts > 0], days[inner]

    def cost(point: Floats) -> float:
        boost, scale = point[0], np.exp(point[1])
        wholes = spans - boost * scale * np.expm1(-spans / scale)
        return float(counts @ np.log(wholes) - np.log1p(boost * np.exp(-days / scale)).sum())

    if not len(days) or np.median(spans) < 42:
        return {"early_boost": 0.0}
    # The boost must be over well within the records, or the later rate could not be seen.
    scales = np.log(7), np.log(np.median(spans) / 6)
    best = minimize(cost, [1, np.mean(scales)], bounds=[(0, 50), scales]).x
    return {
        "early_boost": round(float(best[0]), 2),
        "early_days": round(float(min(np.exp(best[1]), 3650)), 1),
    }


def _slowness(
    waits: Floats, person: Ints, people: int, given: float | None
) -> tuple[float, Floats]:
    """Return how people's mean waits differ beyond chance, and a cautious factor for each."""
    counts = np.bincount(person, minlength=people)
    means = np.bincount(person, waits, people) / counts.clip(1)
    known = (counts >= _FEWEST_WAITS) & (means > 0)
    if known.sum() < 2:
        return 0.0, np.ones(people)
    own = known[person]
    noise = np.log1p(np.var(waits[own] / means[person[own]]) / counts.clip(1))
    logs = np.log(means.clip(1e-9)) + noise / 2
    variance = max(logs[known].var(ddof=1) - noise[known].mean(), 0) if given is None else given**2
    trust = variance / (variance + noise + 1e-12) * (means > 0)
    return round(min(float(np.sqrt(variance)), 3), 3), np.exp(trust * (logs - logs[known].mean()))


def _with_boost_matched(model: MixedEPR, zoned: Tracks, elapsed: Floats) -> MixedEPR:
    """Uneven waits alone crowd the first days, so lower the boost to what is still missing."""
    counts, early_hours = np.sort(np.diff(zoned.offsets)), 24 * model.early_days
    user, time, duration = np.empty((3, counts.sum()), np.int64)
    clock = Clock(model, None, counts - 1, pd.Timestamp(0), 0)
    clock.fill(slice(0, len(counts)), user, time, duration)
    traits = ndtri((np.arange(len(counts))[::-1] + 0.5) / len(counts))
    busy = time / MICROSECONDS_PER_HOUR * np.exp(model.rate_spread * traits)[user]

    def typical_count(person: Ints, is_early: Flags) -> float:
        return float(np.log(np.bincount(person, is_early)).mean())

    wanted = typical_count(zoned.person, elapsed <= early_hours)
    boosts = np.linspace(0, model.early_boost, 21)
    found = [typical_count(user, busy <= early_hours * (1 - own * np.expm1(-1))) for own in boosts]
    return replace(model, early_boost=round(float(np.interp(wanted, found, boosts)), 2))


def _habit(zoned: Tracks, place: Ints, hours: Floats) -> float:
    """Return the share of outings that must keep a habit, for returns to be on time as often."""
    order = np.argsort(place, kind="stable")
    rows, earlier = order[1:], order[:-1]
    away = hours[rows] - hours[earlier]
    kept = (place[rows] == place[earlier]) & ~np.isin(earlier, zoned.offsets)
    kept &= (away >= 12) & (away < 12 + 24 * _HABIT_DAYS)
    outings = hours[rows[kept]] - hours[rows[kept] - 1] >= OUTING_HOURS
    if outings.sum() < _FEWEST_RETURNS:
        return 0.0
    now, then = hours[rows[kept]], hours[earlier[kept]]

    def on_time(a: Floats, b: Floats) -> float:
        return float(np.mean(np.abs((a - b + 12) % 24 - 12) <= _ON_TIME_HOURS))

    rng = np.random.default_rng(0)
    chance = np.mean([on_time(now, rng.permutation(then)) for _ in range(5)])
    by_habit = -np.expm1(-_ON_TIME_HOURS / HABIT_HOURS)
    share = (on_time(now, then) - chance) / max(by_habit - chance, 0.01) / outings.mean()
    return round(float(np.clip(share, 0, 1)), 3)
