"""A scenario, prepared for one run's residents."""

import numpy as np

from geomob.compiled import Flags, Floats, Ints
from geomob.engine.randomness import CHANGES, stream_key, uniforms
from geomob.engine.run import Run
from geomob.engine.site_tree import up_the_tree
from geomob.errors import InputError
from geomob.geo.sphere import squared_chords
from geomob.models.daily.day_loop import HOME, OTHER, People, Rows, World
from geomob.models.daily.residents import Residents
from geomob.models.daily.week import WORK_DAY
from geomob.records.table import ACTIVITIES, MICROSECONDS_PER_MINUTE
from geomob.roads.closures import RoadStates
from geomob.scenarios.amending.days import amend
from geomob.scenarios.amending.errands import Gains
from geomob.scenarios.amending.race import Nodes, Room
from geomob.scenarios.amending.sites import NO_TEAM, Sites
from geomob.scenarios.amending.weighing import (
    APPLIES,
    ATTRACT,
    EXEMPT,
    KINDS,
    LIMIT,
    NAMED,
    Changes,
    Setting,
)
from geomob.scenarios.placing import Placement, Span
from geomob.scenarios.scenario import Change, naming


class Amendments:
    """Amends plans. ``lon``, ``lat`` and ``zone`` are the addresses', with any new sites last."""

    def __init__(self, placement: Placement, run: Run, residents: Residents) -> None:
        spans, addresses = placement.spans, residents.addresses
        for span in spans:
            if span.change.factor is not None and not residents.attraction[span.whole].any():
                with naming(span.number, "attract"):
                    raise InputError(
                        "Its zones attract nobody, so a `factor` would change nothing."
                    )
        weighing = [own for own in spans if own.change.kind in KINDS and own.change.jobs is None]
        self._changes = _changes_of(weighing, placement.start, len(run.territory))

        moments = np.unique([(span.start, span.end) for span in spans])
        hiring = [span for span in spans if span.change.jobs is not None]
        self._sites = sites = Sites(hiring, moments, run.territory, residents)
        self.lon, self.lat = (
            np.append(addresses.lon, sites.lon),
            np.append(addresses.lat, sites.lat),
        )
        self.zone, old = np.append(addresses.zone, sites.zone), np.arange(len(addresses.zone))
        edges, states = placement.closures.states
        self._setting = Setting(
            zone=self.zone,
            vectors=np.vstack([addresses.blocks.vectors, sites.vectors]),
            stand_in=np.append(old, sites.stand_in),
            group=np.append(addresses.group_of(old), sites.group),
            roads=RoadStates(_minutes(edges, placement.start), states),
            moments=_minutes(moments, placement.start),
            team_site=len(old) + sites.site,
            team_works=sites.works,
            key=stream_key(run.seed, CHANGES),
        )
        self._gains = _gains_of(self._changes, self._setting.moments, residents)

    def amended(self, world: World, people: People, plan: Rows) -> Rows:
        """Return what some agents do in place of their plan, which has any unfinished last trip."""
        changes, setting = self._changes, self._setting
        teams, workers = np.full(len(people.home), NO_TEAM), np.flatnonzero(people.kind == WORK_DAY)
        if len(setting.team_site):
            shares = uniforms(setting.key, people.first + workers, 1)[0]
            teams[workers] = self._sites.teams_of(people.home[workers], shares)
        # Each moment may send each agent home once, and let them out once.
        rows = Rows.empty(len(plan.user) + 2 * len(people.home) * len(setting.moments))
        room = Room.of(world.blocks, changes)
        count = amend(world, changes, setting, self._gains, room, people, teams, plan, rows)
        return rows.first(count)


def amendments_of(placement: Placement, run: Run, residents: Residents) -> Amendments | None:
    """Prepare a run's scenario, if it changes anything."""
    return Amendments(placement, run, residents) if placement.spans else None


def _minutes(times: Ints | list[int], start: int) -> Floats:
    return (np.array(times, np.int64) - start) / MICROSECONDS_PER_MINUTE


def _changes_of(spans: list[Span], start: int, zone_count: int) -> Changes:
    entries = [span.change for span in spans]
    marks = np.empty((len(spans), zone_count), np.uint8)
    for row, span in enumerate(spans):
        marks[row] = np.where(span.part, APPLIES, EXEMPT) + NAMED * span.whole
    return Changes(
        kind=np.array([KINDS.index(change.kind) for change in entries], np.int64),
        start=_minutes([span.start for span in spans], start),
        end=_minutes([span.end for span in spans], start),
        share=np.array([1 if own.share is None else own.share for own in entries], np.float64),
        marks=marks,
        activities=np.array([*map(_activities, entries)], np.bool_).reshape(-1, OTHER + 1),
        amount=np.array([_amount(change) for change in entries], np.float64),
    )


def _activities(change: Change) -> Flags:
    """Say which trips a change weighs. None does so to the way home."""
    names = ACTIVITIES.categories
    if change.kind == "attract":
        return names == names[OTHER]
    return names.isin(change.activities or names.delete(HOME))


def _amount(change: Change) -> float:
    if change.max_km is not None:
        return float(squared_chords(change.max_km))
    return change.factor or 0


def _gains_of(changes: Changes, moments: Floats, residents: Residents) -> Gains:
    rising = (changes.kind == ATTRACT) & (changes.amount > 1) & (changes.share > 0)
    none = np.ones(changes.marks.shape[1])
    states, state = {none.tobytes(): 0}, [0]
    for moment in moments:
        holding = rising & (changes.start <= moment) & (moment < changes.end)
        factors = np.where(changes.marks[holding] & APPLIES, changes.amount[holding, None], 1.0)
        state.append(states.setdefault(factors.prod(axis=0).tobytes(), len(states)))
    factor = np.array([np.frombuffer(own) for own in states])
    mass = np.array([residents.addresses.mass_of(residents.attraction * own) for own in factor])
    return Gains(np.array(state), factor, mass, _nodes_of(changes, factor.max(axis=0), residents))


def _nodes_of(changes: Changes, greatest: Floats, residents: Residents) -> Nodes:
    blocks, mass = residents.addresses.blocks, residents.pulls[-1].mass
    zone, attracts = residents.addresses.zone[:: blocks.size], mass[len(mass) // 2 :] > 0
    marks = up_the_tree((changes.marks[:, zone] * attracts).T, np.bitwise_or)
    boxes = np.empty((0, 6))
    if (changes.kind == LIMIT).any():
        doors = blocks.vectors.reshape(-1, blocks.size, 3)
        boxes = np.hstack([doors.min(axis=1), -doors.max(axis=1)])
        boxes = up_the_tree(np.where(attracts[:, None], boxes, np.inf), np.minimum)
    greatest = up_the_tree(greatest[zone] * attracts, np.maximum)
    return Nodes(np.ascontiguousarray(marks.T), greatest, boxes)
