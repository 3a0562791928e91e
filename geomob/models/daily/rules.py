"""Turn a week and the model's plain parameters into the tables that agents live by."""

from typing import NamedTuple

import numpy as np

from geomob.compiled import Floats, inlined
from geomob.engine.site_tree import band_edges_km
from geomob.errors import InputError, log
from geomob.models.daily import DailyEPR
from geomob.models.daily.week import (
    FREE_DAY,
    SLOT_MINUTES,
    STAY_EDGES_MINUTES,
    TO_MAIN,
    TO_OTHER,
    Week,
)
from geomob.references import by_reference

# A one-day diary cannot tell a day off from having no job, so this much is assumed.
USUAL_ATTENDANCE = 0.75
# A change of clocks has never more than doubled a day.
LONGEST_DAY_MINUTES = 2 * 24 * 60


@by_reference
class Rules(NamedTuple):
    """The week as kernels take it. Times are in minutes."""

    attendance: Floats  # by kind of person and day: the chance of going to their main place
    urge: Floats  # by plan, day and state: the rate of leaving, added up to each slot's start
    goals: Floats  # by those and slot: for each goal, the chance of it or an earlier one
    restlessness: Floats
    stay_edges: Floats
    regularity: float
    rho: float
    gamma: float
    homeward: float
    expected_minutes: Floats  # of a trip by any mode, by band of distance


def kind_shares(model: DailyEPR, week: Week, commuters: float | None) -> Floats:
    """Return the shares of the people who are workers, and pupils. A census may give the first."""
    shares = _week_shares(week)
    given = np.array([model.worker_share, model.pupil_share], np.float64)
    if np.nansum(given) > 1:
        raise InputError("`worker_share` and `pupil_share` add up to more than 1.")
    if model.worker_share is None and commuters is not None:
        given[0] = min(commuters, 1 - np.nansum(given))
        if commuters + np.nan_to_num(given[1], nan=shares[1]) > 1:
            log.warning(
                f"`commuting` has {commuters:.0%} of the residents, which leaves too little room "
                "for pupils. Is the relevance the whole population?"
            )
    # A share that is not given makes room for one that is.
    return np.where(np.isnan(given), np.minimum(shares, 1 - np.nansum(given)), given)


def _week_shares(week: Week) -> Floats:
    busiest = week.plan_shares.max(axis=0)
    return busiest / max(USUAL_ATTENDANCE, busiest.sum())


def rules_of(model: DailyEPR, week: Week, eagerness: float = 1) -> Rules:
    """Prepare the week. ``eagerness`` multiplies the rates of going to other places."""
    slots = np.arange(LONGEST_DAY_MINUTES // SLOT_MINUTES + 2)
    by_slot = np.moveaxis(week.rates, 3, -1).take(slots, axis=3, mode="clip") * SLOT_MINUTES / 60
    by_slot[..., TO_OTHER] *= eagerness
    by_slot[FREE_DAY, ..., TO_MAIN] = 0
    leaving, goals = by_slot.sum(axis=-1), by_slot.cumsum(axis=-1)
    attendance = week.plan_shares / _week_shares(week).clip(1e-9)
    km = band_edges_km()
    return Rules(
        attendance=np.ascontiguousarray(np.vstack([attendance.T, np.zeros(len(attendance))])),
        urge=np.insert(leaving.cumsum(axis=-1), 0, 0, axis=-1),
        goals=goals / goals[..., -1:].clip(1e-300),
        restlessness=week.restlessness,
        stay_edges=STAY_EDGES_MINUTES,
        regularity=float(model.regularity),
        rho=float(model.rho),
        gamma=float(model.gamma),
        homeward=week.homeward,
        expected_minutes=week.pace.at((km[:-1] + km[1:]) / 2).clip(1),
    )


@inlined
def _urge_by(urge: Floats, time: float) -> float:
    slots = time * (1 / SLOT_MINUTES)
    slot = np.uint64(slots)
    return urge[slot] + (slots - slot) * (urge[slot + np.uint64(1)] - urge[slot])


@inlined
def _time_of(urge: Floats, level: float, earliest: float, latest: float) -> float:
    slot, last = int(earliest / SLOT_MINUTES), int(latest / SLOT_MINUTES)
    while slot < last and urge[slot + 1] <= level:
        slot += 1
    slots = slot + (level - urge[slot]) / max(urge[slot + 1] - urge[slot], 1e-300)
    return min(max(slots * SLOT_MINUTES, earliest), latest)


@inlined
def departure(
    rules: Rules, row: tuple[int, int, int], since: float, now: float, end: float, patience: float
) -> float:
    """Return when the urge to leave has used up a person's patience, or else the ``end``.

    ``row`` is the plan, day and state. Times count from the day's beginning.
    """
    urge, restlessness, edges = rules.urge[row], rules.restlessness[row], rules.stay_edges
    stay, level = 0, _urge_by(urge, now)
    while edges[stay + 1] <= now - since:
        stay += 1
    while now < end:
        until = min(max(since + edges[stay + 1], now), end)
        later = _urge_by(urge, until)
        if (later - level) * restlessness[stay] > patience:
            return _time_of(urge, level + patience / restlessness[stay], now, until)
        patience -= (later - level) * restlessness[stay]
        now, level, stay = until, later, stay + 1
    return end
