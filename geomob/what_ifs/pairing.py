"""Set each agent beside its twin in the other future, and add up their differences."""

from typing import NamedTuple, TypeAlias

import numpy as np

from geomob.compiled import Flags, Floats, Ints
from geomob.measures.by_mode import mode_codes
from geomob.measures.sums import Sums, add_sums, sums_of
from geomob.records.table import MICROSECONDS_PER_DAY, MICROSECONDS_PER_MINUTE, Tracks, check_visits
from geomob.records.trips.from_visits import Trips
from geomob.territory.territory import Territory
from geomob.what_ifs.amounts import MINUTES, Amounts, Legs, Measure, Scope, amounts_of


class Paired(NamedTuple):
    """A measure's sums by key, where d is one agent's whole difference under that key."""

    baseline: Sums
    difference: Sums  # of d
    squares: Sums  # of d²
    agents: Sums  # how many have a d that is not 0

    def plus(self, other: "Paired") -> "Paired":
        """Add another batch."""
        return Paired(*map(add_sums, zip(self, other, strict=True)))

    def of_fixed_number(self, count: int, others: int) -> "Paired":
        """Take out of so many newcomers' squares the doubt of how many they are, which is none."""
        keys, difference = self.difference
        excess = Sums(keys, difference**2 * (1 / count - 1 / others))
        return self._replace(squares=self.squares.less(excess))


Pairs: TypeAlias = dict[Measure, Paired]

RESIDENTS: Measure = "zones", "residents"  # whom the agents stand for, which is in no table


def pair_up(baseline: Tracks, scenario: Tracks, territory: Territory, scope: Scope) -> Pairs:
    """Compare the same agents in two futures. Only those who differ are measured twice."""
    touched, end_of_run = _find_touched(baseline, scenario), int(scope.edges[-1])
    people = np.asarray(baseline.represents)
    where = scope.cells or territory, end_of_run, scope.cells is None
    legs = Legs.of(baseline, *where)
    twins = Legs.of(check_visits(scenario.frame[touched[scenario.person]]), *where)
    twins = twins._replace(agent=np.flatnonzero(touched)[twins.agent])
    before, after = amounts_of(legs, scope), amounts_of(twins, scope)

    pairs, nobody = {}, add_sums([])
    for measure, own in before.items():
        was = sums_of(own.key, own.amount * people[own.agent])
        was = Sums(was.keys, was.amounts / _at(own.per, was.keys))
        lost = own.only(np.flatnonzero(touched[own.agent]))
        agent, key, d = _differences(lost, after[measure])
        pairs[measure] = _paired(was, key, d * people[agent] / _at(own.per, key))
        if measure == MINUTES:  # A minute a day is noticed, or a minute in a shorter period.
            noticed = np.maximum(own.per, MICROSECONDS_PER_MINUTE)
            travellers = {"less": agent[d <= -noticed], "more": agent[d >= noticed]}

    homes = legs.home[baseline.offsets[:-1]]
    theirs = homes[touched]
    pairs["totals", "people_changed"] = _paired(nobody, np.zeros_like(theirs), people[touched])
    for way, whose in travellers.items():
        pairs["totals", f"people_travelling_{way}"] = _paired(nobody, 0 * whose, people[whose])
    # Its baseline counts each zone's agents, of whom those who differ are a share.
    pairs["zones", "residents_changed"] = _paired(sums_of(homes), theirs, people[touched])
    pairs[RESIDENTS] = Paired(sums_of(homes, people), nobody, nobody, nobody)
    return pairs


def pair_newcomers(scenario: Tracks, territory: Territory, scope: Scope) -> Pairs:
    """Measure agents whom the baseline lacks, so that all they do is a difference."""
    legs = Legs.of(scenario, scope.cells or territory, int(scope.edges[-1]), scope.cells is None)
    people, pairs = np.asarray(scenario.represents), {}
    for measure, own in amounts_of(legs, scope).items():
        # The means are of the same people in both futures.
        if measure[1] != "home_share" and measure != MINUTES:
            agent, key, d = _differences(own.only(np.empty(0, np.int64)), own)
            pairs[measure] = _paired(add_sums([]), key, d * people[agent] / _at(own.per, key))
    return pairs


def pair_users(name: str, trips: Trips, scope: Scope) -> Pairs:
    """Count the trips that use something new, of which the baseline has none."""
    start, end = scope.period
    trips = trips.only((start <= trips.departure) & (trips.departure < end))
    agents, people = sums_of(trips.at_origin(trips.tracks.person), trips.represents)
    a_day = people * MICROSECONDS_PER_DAY / (end - start)
    return {("totals", f"{name}_trips_per_day"): _paired(add_sums([]), 0 * agents, a_day)}


def add_pairs(one: Pairs, other: Pairs) -> Pairs:
    """Add up the measures that either has."""
    return one | {name: one[name].plus(own) if name in one else own for name, own in other.items()}


def _find_touched(baseline: Tracks, scenario: Tracks) -> Flags:
    """Mark the agents whose visits differ in any way."""
    touched = np.diff(baseline.offsets) != np.diff(scenario.offsets)
    rows, twins = (np.flatnonzero(~touched[own.person]) for own in (baseline, scenario))
    for ours, theirs in (
        (baseline.time, scenario.time),
        (baseline.dwell(), scenario.dwell()),
        (baseline.lon, scenario.lon),
        (baseline.lat, scenario.lat),
        (mode_codes(baseline.frame), mode_codes(scenario.frame)),
        (np.nan_to_num(baseline.frame["route_km"]), np.nan_to_num(scenario.frame["route_km"])),
    ):
        touched[baseline.person[rows[ours[rows] != theirs[twins]]]] = True
    return touched


def _differences(before: Amounts, after: Amounts) -> tuple[Ints, Ints, Floats]:
    """Return each agent and key whose sum differs, and by how much."""
    key_count = 1 + max(before.key.max(initial=0), after.key.max(initial=0))
    lost, gained = (sums_of(own.agent * key_count + own.key, own.amount) for own in (before, after))
    both, d = gained.less(lost)
    agent, key = np.divmod(both[d != 0], key_count)
    return agent, key, d[d != 0]


def _paired(baseline: Sums, key: Ints, d: Floats) -> Paired:
    return Paired(baseline, sums_of(key, d), sums_of(key, d * d), sums_of(key))


def _at(per: float | Floats, keys: Ints) -> float | Floats:
    return per[keys] if isinstance(per, np.ndarray) else per
