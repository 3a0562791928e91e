"""The daily model under a scenario: its residents plan their days, and then amend them."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from geomob.compiled import Floats, Ints
from geomob.engine.randomness import CHANGES, stream_key, uniforms
from geomob.engine.run import Run
from geomob.engine.site_tree import up_the_tree
from geomob.geo.sphere import squared_chords
from geomob.models.daily import DailyEPR
from geomob.models.daily.day_loop import World
from geomob.models.daily.modes.choice import Choosing, Outing
from geomob.models.daily.modes.ways import Ways
from geomob.models.daily.mover import DailyMover
from geomob.models.daily.residents import Residents
from geomob.models.daily.rows import OTHER, People, Rows
from geomob.models.daily.week import WORK_DAY
from geomob.records.table import ACTIVITIES, MICROSECONDS_PER_MINUTE
from geomob.roads.closures import RoadStates
from geomob.scenarios.amending.days import amend
from geomob.scenarios.amending.race import Room
from geomob.scenarios.amending.sites import NO_TEAM, Sites
from geomob.scenarios.amending.weighing import (
    ANY_DISTANCE,
    FROM,
    LIVES,
    NOT_TO,
    TO,
    Gains,
    Nodes,
    Rules,
    Setting,
)
from geomob.scenarios.keys import AWAY_FROM_HOME
from geomob.scenarios.kinds.kind import Rule, Zones
from geomob.scenarios.placing import Placement, Span
from geomob.scenarios.scenario import naming


class ChangedMover(DailyMover):
    """Lives the days that a scenario allows."""

    def __init__(self, model: DailyEPR, run: Run, placement: Placement) -> None:
        super().__init__(model, run)
        self._amendments = None
        if placement.spans:
            world = self._world()
            self._amendments = _Amendments(
                placement, run, self.residents, world, self._choosing(world), self._changed_ways
            )

    def _changed_ways(self, sites: Sites, placement: Placement) -> Ways:
        """Add any new sites to the addresses, and send the sample's cars round any closures."""
        if not (len(sites.zone) or placement.shut):
            return self._ways
        vectors, zone, group = self._points
        points = (
            np.vstack([vectors, sites.vectors]),
            np.append(zone, sites.zone),
            np.append(group, sites.group),
        )
        conditions = self._conditions._replace(shut=[{}, *placement.shut])
        if closed := placement.closures.shut[1:]:
            usual = conditions.slowing[0]
            slowing = [
                self._sample.slowing(own, self.run.workers, usual) if own.any() else usual
                for own in closed
            ]
            conditions = conditions._replace(slowing=[usual, *slowing])
        return self._ways_under(conditions, points)

    @property
    def junctions(self) -> Ints:
        """The junction of each address, and then of each new site."""
        return self._junctions_of(self._amendments.ways if self._amendments else self._ways)

    def baseline_of(self, residents: pd.DataFrame) -> pd.DataFrame:
        """Live the days as planned."""
        return super().visits_of(residents)

    def visits_of(self, residents: pd.DataFrame) -> pd.DataFrame:
        """Live the days as amended."""
        if not self._amendments:
            return self.baseline_of(residents)
        people = self._people(residents)
        rows = self._amendments.amended(people, self._travelled(people))
        return self._as_visits(rows, residents, self._amendments)


class _Amendments:
    """Amends plans. ``lon``, ``lat`` and ``zone`` are the addresses', with any new sites last."""

    def __init__(
        self,
        placement: Placement,
        run: Run,
        residents: Residents,
        world: World,
        choosing: Choosing,
        ways_for: Callable[[Sites, Placement], Ways],
    ) -> None:
        if placement.detours:
            world = world._replace(blocks=world.blocks._replace(costs=placement.detours))
        spans, addresses = placement.spans, residents.addresses
        rules = _rules_of(spans, placement.start, residents.attraction)
        moments = np.unique([(span.start, span.end) for span in spans])
        self._sites = sites = Sites(spans, moments, run.territory, residents)
        self.lon = np.append(addresses.lon, sites.lon)
        self.lat = np.append(addresses.lat, sites.lat)
        self.zone, old = np.append(addresses.zone, sites.zone), np.arange(len(addresses.zone))
        edges, states = placement.closures.states
        minutes = _minutes(moments, placement.start)
        self.ways = ways = ways_for(sites, placement)
        self._choosing = choosing._replace(ways=ways)
        self._setting = Setting(
            world=world._replace(joins=ways.joins),
            rules=rules,
            gains=_gains_of(rules, minutes, residents),
            stand_in=np.append(old, sites.stand_in),
            roads=RoadStates(_minutes(edges, placement.start), states),
            moments=minutes,
            team_site=len(old) + sites.site,
            team_works=sites.works,
            key=stream_key(run.seed, CHANGES),
        )

    def amended(self, people: People, plan: Rows) -> Rows:
        """Return what some agents do in place of their plan, which ends at home."""
        setting = self._setting
        teams, workers = np.full(len(people.home), NO_TEAM), np.flatnonzero(people.kind == WORK_DAY)
        if len(setting.team_site):
            shares = uniforms(setting.key, people.first + workers, 1)[0]
            teams[workers] = self._sites.teams_of(people.home[workers], shares)
        # Each moment may send each agent home once, and let them out once.
        rows = Rows.empty(len(plan.user) + 1 + 2 * len(people.home) * len(setting.moments))
        count = amend(
            setting,
            Room.of(setting),
            self._choosing,
            Outing.of(self._choosing.ways),
            people,
            teams,
            plan,
            rows,
        )
        return rows.first(count)


def _minutes(times: Ints | list[int], start: int) -> Floats:
    return (np.array(times, np.int64) - start) / MICROSECONDS_PER_MINUTE


def _rules_of(spans: list[Span], start: int, attraction: Floats) -> Rules:
    rules: list[Rule] = []
    owners: list[Span] = []
    for span in spans:
        with naming(span.number, span.change.kind):
            rules += span.change.rules(Zones(span.part, span.whole, attraction))
        owners += [span] * (len(rules) - len(owners))
    marks = np.empty((len(rules), len(attraction)), np.uint8)
    activities = np.empty((len(rules), len(ACTIVITIES.categories)), np.bool_)
    for row, rule in enumerate(rules):
        covered = rule.activities or AWAY_FROM_HOME
        assert rule.weight >= 0 and set(covered) <= set(AWAY_FROM_HOME), rule
        # People could otherwise be sent home after every trip, and overrun their rows.
        assert rule.origins is None or not rule.sends_home, rule
        homes, origins, ends = (
            True if own is None else own for own in (rule.homes, rule.origins, rule.destinations)
        )
        marks[row] = LIVES * homes + FROM * origins + np.where(ends, TO, NOT_TO)
        activities[row] = ACTIVITIES.categories.isin(covered)
    shares, limits = [span.change.share for span in owners], [rule.beyond_km for rule in rules]
    return Rules(
        weight=np.array([rule.weight for rule in rules], np.float64),
        start=_minutes([span.start for span in owners], start),
        end=_minutes([span.end for span in owners], start),
        share=np.array([1 if share is None else share for share in shares], np.float64),
        marks=marks,
        activities=activities,
        beyond=np.array([ANY_DISTANCE if km is None else squared_chords(km) for km in limits]),
        sends_home=np.array([rule.sends_home and not rule.weight for rule in rules], np.bool_),
        is_everywhere=np.array([(own & TO).all() for own in marks], np.bool_),
    )


def _gains_of(rules: Rules, moments: Floats, residents: Residents) -> Gains:
    rising = (rules.weight > 1) & rules.activities[:, OTHER] & (rules.share > 0)
    none = np.ones(rules.marks.shape[1])
    states, state = {none.tobytes(): 0}, [0]
    for moment in moments:
        holding = rising & (rules.start <= moment) & (moment < rules.end)
        factors = np.where(rules.marks[holding] & TO, rules.weight[holding, None], 1.0)
        state.append(states.setdefault(factors.prod(axis=0).tobytes(), len(states)))
    factor = np.array([np.frombuffer(own) for own in states])
    mass = np.array([residents.addresses.mass_of(residents.attraction * own) for own in factor])
    return Gains(np.array(state), factor, mass, _nodes_of(rules, factor.max(axis=0), residents))


def _nodes_of(rules: Rules, greatest: Floats, residents: Residents) -> Nodes:
    blocks, mass = residents.addresses.blocks, residents.pulls[-1].mass
    zone, attracts = residents.addresses.zone[:: blocks.size], mass[len(mass) // 2 :] > 0
    marks = up_the_tree((rules.marks[:, zone] * attracts).T, np.bitwise_or)
    boxes = np.empty((0, 6))
    if (rules.beyond != ANY_DISTANCE).any():
        doors = blocks.vectors.reshape(-1, blocks.size, 3)
        boxes = np.hstack([doors.min(axis=1), -doors.max(axis=1)])
        boxes = up_the_tree(np.where(attracts[:, None], boxes, np.inf), np.minimum)
    greatest = up_the_tree(greatest[zone] * attracts, np.maximum)
    return Nodes(np.ascontiguousarray(marks.T), greatest, boxes)
