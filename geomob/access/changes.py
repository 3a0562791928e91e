"""Which of a scenario's changes bear on access, when they hold, and where they put jobs."""

import datetime as dt
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np

from geomob.access.destinations import Destinations
from geomob.compiled import Floats
from geomob.errors import InputError, log
from geomob.geo.sphere import unit_vectors
from geomob.region.region import Region
from geomob.scenarios.homes import people_by_zone
from geomob.scenarios.kinds.new_homes import NewHomes
from geomob.scenarios.scenario import Change, Scenario, naming
from geomob.scenarios.zones import zones_picked

_OF_ROADS = ("close_roads", "change_roads", "new_roads")
# Buses keep to their timetable, so the roads matter to their riders only on foot.
_NETWORK = {"passenger": "car", "transit": "walk"}


class IdleScenarioError(InputError):
    """None of a scenario's changes can alter the access that was asked for."""


class Travelling(NamedTuple):
    """How the trips are timed, which decides what can change them."""

    mode: str
    has_roads: bool
    is_by_table: bool
    meets_traffic: bool

    def heeds(self, change: Change) -> bool:
        """Say whether a change can alter these times."""
        network = _NETWORK.get(self.mode, self.mode)
        if self.is_by_table:
            return False
        if change.kind == "new_line":
            return self.mode == "transit"
        if change.kind == "change_roads":
            return network == "car" and (self.meets_traffic or change.kmh is not None)
        if change.kind in _OF_ROADS:
            return self.has_roads and network in (change.modes or [network])
        return self.meets_traffic and (change.kind == "new_homes" or change.jobs is not None)


def is_timed(change: Change) -> bool:
    """Say whether a change holds only at some times."""
    return bool(change.given().keys() & {"start", "end", "daily"})


def bearing(scenario: Scenario, travelling: Travelling, to: Destinations) -> dict[int, Change]:
    """Return the changes that can make a difference, by their numbers, and name the others."""
    kept, idle = {}, []
    for number, change in enumerate(scenario.changes):
        moves_jobs = to.are_jobs and change.jobs is not None
        if moves_jobs or change.kind == "new_homes" or travelling.heeds(change):
            kept[number] = change
        else:
            idle.append(
                f"Change {number + 1} ({change.kind}) cannot alter this access, as "
                f"{_why_idle(change, travelling)}."
            )
    if idle and not kept:
        raise IdleScenarioError(f"{' '.join(idle[:3])} Choose another `scenario`, `mode` or `to`.")
    for sentence in idle:
        log.warning(sentence)
    return kept


def _why_idle(change: Change, travelling: Travelling) -> str:
    if change.jobs is not None:
        return "`to` is not the zones' `jobs`"
    if change.kind not in (*_OF_ROADS, "new_line"):
        return "it changes what people do, and not what they could reach"
    if travelling.is_by_table:
        return "the `travel_times` are given"
    if change.kind in _OF_ROADS and not travelling.has_roads:
        return "there are no `roads`"
    if change.kind == "change_roads" and travelling.mode in ("car", "passenger"):
        return "lanes matter only in traffic, which a car meets if it is given `depart`"
    return f"`mode` is {travelling.mode}"


def in_force(
    changes: dict[int, Change], depart: dt.datetime | dt.time | None, region: Region
) -> dict[int, Change]:
    """Keep the changes that hold at `depart`, and all that it says too little to judge."""
    if depart is None or not any(map(is_timed, changes.values())):
        return changes
    clock = ZoneInfo(region.clocks[0][0])

    def local(time: dt.datetime) -> dt.datetime:
        return time.astimezone(clock).replace(tzinfo=None) if time.tzinfo else time

    def holds(change: Change) -> bool:
        if not isinstance(depart, dt.datetime):
            return change.meaning().holds_at(depart)
        now = local(depart)
        has_begun = change.start is None or local(change.start) <= now
        has_ended = change.end is not None and local(change.end) <= now
        return has_begun and not has_ended and change.meaning().holds_at(now.time())

    return {number: change for number, change in changes.items() if holds(change)}


@contextmanager
def numbered(changes: dict[int, Change]) -> Iterator[list[Change]]:
    """Hand some changes on as a list, and let an error give the number that the scenario has."""
    try:
        yield list(changes.values())
    except InputError as error:
        numbers = list(changes)
        text = re.sub(
            r"(?<=^Change )\d+", lambda own: str(numbers[int(own[0]) - 1] + 1), str(error)
        )
        raise type(error)(text) from None


def newcomers(changes: dict[int, Change], region: Region) -> Floats:
    """Return how many people the changes add to each zone."""
    people = np.zeros(len(region.territory))
    for number, change in changes.items():
        if isinstance(homes := change.meaning(), NewHomes):
            with naming(number, change.kind):
                people += people_by_zone(homes, region.territory)
    return people


class Sites:
    """Where changes put jobs or people: at the destinations, or at more ``vectors`` after them."""

    def __init__(
        self, changes: dict[int, Change], to: Destinations, region: Region, by_zone: bool
    ) -> None:
        self._to, self._region, self._territory = to, region, region.territory
        self._column: dict[int, int] = {}
        points: list[tuple[float, float]] = []
        for number, change in changes.items():
            if not (to.are_jobs and (site := change.meaning().site)):
                continue
            with naming(number, change.kind):
                picked = zones_picked(self._territory, change.zones, change.where)
                zones = change.meaning().zones_in(self._territory, picked)
            lon, lat, zone = site.point_in(zones, self._territory)
            # A table has times only to zones. A site with no point stands at its zone's.
            if to.points is None and (by_zone or change.lon is None):
                self._column[number] = zone
                continue
            self._column[number] = len(to.amounts) + len(points)
            points.append((lon, lat))
        self.vectors = unit_vectors(*np.reshape(points, (-1, 2)).T)

    def amounts(self, changes: dict[int, Change]) -> Floats:
        """Return how much each destination has while some of the changes hold."""
        amounts = np.append(self._to.amounts, np.zeros(len(self.vectors)))
        if self._to.are_people and not self._to.are_jobs:
            amounts += newcomers(changes, self._region)
        for number in sorted(changes.keys() & self._column.keys()):
            change = changes[number]
            if change.kind == "move_jobs":
                with naming(number, change.kind):
                    self._take(amounts, change)
            amounts[self._column[number]] += change.jobs
        return amounts

    def _take(self, amounts: Floats, change: Change) -> None:
        """Take the jobs that move from where they were, in proportion."""
        leaving = zones_picked(self._territory, change.from_zones, None)
        if (points := self._to.points) is not None:
            zones = self._territory.index.find(points.geometry.x.values, points.geometry.y.values)
            leaving = np.append(leaving, False)[zones]
        rows = np.flatnonzero(leaving)
        if change.jobs > (there := amounts[rows].sum()) * (1 + 1e-9):
            raise InputError(
                f"Its `from_zones` have {there:,.0f} jobs, so {change.jobs:,.0f} cannot leave."
            )
        amounts[rows] *= max(1 - change.jobs / there, 0) if there else 1
