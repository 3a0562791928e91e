"""Lay a placed scenario out for the kernels, and amend plans by it."""

from typing import NamedTuple, Self

import numpy as np

from geomob.compiled import Flags, Floats, Ints
from geomob.engine.randomness import Words, uniforms
from geomob.engine.site_tree import up_the_tree
from geomob.geo.sphere import squared_chords
from geomob.models.daily.day_loop import World
from geomob.models.daily.modes.choice import Choosing, Outing
from geomob.models.daily.residents import Residents
from geomob.models.daily.rows import OTHER, People, Rows
from geomob.models.daily.week import WORK_DAY
from geomob.records.table import ACTIVITIES, MICROSECONDS_PER_MINUTE
from geomob.roads.works.states import RoadStates
from geomob.scenarios.amending.addresses import Added
from geomob.scenarios.amending.days import amend
from geomob.scenarios.amending.newcomers import Newcomers
from geomob.scenarios.amending.race import Room
from geomob.scenarios.amending.shortcuts import Shortcuts
from geomob.scenarios.amending.sites import NO_TEAM, Sites, Workers
from geomob.scenarios.amending.states import States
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
from geomob.scenarios.placing import Placement
from geomob.scenarios.scenario import naming
from geomob.scenarios.timing import Span


class Changes(NamedTuple):
    """What a scenario asks of people, whatever their ways. Times are minutes into the run."""

    rules: Rules
    gains: Gains
    moments: Floats
    sites: Sites
    team_works: Flags
    addresses: Added
    first_site: int
    shortcuts: Shortcuts

    @classmethod
    def of(cls, placement: Placement, sites: Sites, addresses: Added, residents: Residents) -> Self:
        """``addresses`` are the region's, then those of the sites, and then of any new homes."""
        rules = _rules_of(placement.spans, placement.start, residents.attraction)
        moments = minutes_since(placement.moments, placement.start)
        gains, first_site = _gains_of(rules, moments, residents), len(residents.addresses.zone)
        layouts = len(placement.roads.works.layouts)
        shortcuts = Shortcuts.of(dict(placement.distances.nearer), layouts, residents.addresses)
        return cls(rules, gains, moments, sites, sites.works, addresses, first_site, shortcuts)

    def held_after(self, passed: int) -> Self:
        """Return those that hold once so many moments have passed, as if they always did."""
        rules, time = self.rules, self.moments[passed - 1]
        start = np.where((rules.start <= time) & (time < rules.end), 0, np.inf)
        return self._replace(
            rules=rules._replace(start=start, end=np.full(len(start), np.inf)),
            gains=self.gains._replace(state=self.gains.state[[0, passed]]),
            moments=np.zeros(1),
            team_works=np.ascontiguousarray(self.team_works[:, [0, passed]]),
        )


class Amendments:
    """Amends plans, in a world whose ways are those of some states."""

    def __init__(
        self, changes: Changes, states: States, world: World, choosing: Choosing, key: Words
    ) -> None:
        self._changes, self._choosing = changes, choosing
        changing = np.flatnonzero(np.diff(states.after))
        self._setting = Setting(
            world=world._replace(joins=choosing.ways.joins),
            rules=changes.rules,
            gains=changes.gains,
            stand_in=changes.addresses.stand_in,
            roads=RoadStates(changes.moments[changing], states.after[np.append(0, changing + 1)]),
            layout=states.layout,
            shortcuts=changes.shortcuts,
            moments=changes.moments,
            team_site=changes.first_site + changes.sites.site,
            team_works=changes.team_works,
            key=key,
        )

    def amended(self, people: People, plan: Rows, newcomers: Newcomers | None = None) -> Rows:
        """Return what some agents do in place of their plan, which ends at home.

        Sites are staffed from the others, so ``newcomers`` keep the jobs that they find.
        """
        setting, changes = self._setting, self._changes
        teams, own = np.full(len(people.home), NO_TEAM), np.flatnonzero(people.kind == WORK_DAY)
        if newcomers:
            people = people._replace(home=newcomers.home)
            newcomers.move(plan)
        elif len(setting.team_site):
            workers = Workers(people.home[own], changes.addresses.zone[people.main[own]])
            shares = uniforms(setting.key, people.first + own, 1)[0]
            teams[own] = changes.sites.teams_of(workers, shares)
        # Each moment may send each agent home once, and let them out once.
        rows = Rows.empty(len(plan.user) + 1 + 2 * len(people.home) * len(setting.moments))
        room, outing = Room.of(setting), Outing.of(self._choosing.ways)
        return rows.first(amend(setting, room, self._choosing, outing, people, teams, plan, rows))


def minutes_since(times: Ints | list[int], start: int) -> Floats:
    """Count some microseconds in minutes from a start."""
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
        start=minutes_since([span.start for span in owners], start),
        end=minutes_since([span.end for span in owners], start),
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
