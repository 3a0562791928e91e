"""The count itself: how much each zone reaches at one departure, with and without changes."""

import datetime as dt
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from geomob.access.changes import Sites, Travelling, numbered
from geomob.access.destinations import Destinations
from geomob.compiled import Array, Floats
from geomob.geo.sphere import unit_vectors
from geomob.modes import MODE_NAMES
from geomob.region.region import Region
from geomob.resources import require_memory, spans
from geomob.roads.routes import DECIMALS
from geomob.scenarios.scenario import Change
from geomob.simulation.door_to_door import ONLY_FOR, door_to_door

_CELLS_AT_ONCE, _BYTES_PER_PAIR = 250_000, 32


class Reach(NamedTuple):
    """By zone. The minutes are NaN where nothing has a route."""

    amount: Floats
    nearest_minutes: Floats


def reach_of(minutes: Array, amounts: Floats, within_minutes: float) -> Reach:
    """Count over the minutes as a table of travel times gives them, so that the two agree."""
    amount, nearest = np.empty((2, len(minutes)))
    columns = np.flatnonzero(amounts)
    for rows in spans(len(minutes), max(_CELLS_AT_ONCE // max(len(columns), 1), 1)):
        some = minutes[rows][:, columns].astype(np.float64).round(DECIMALS)
        amount[rows] = np.where(some <= within_minutes, amounts[columns], 0).sum(axis=1)
        nearest[rows] = some.min(axis=1, initial=np.inf)
    return Reach(amount, np.where(np.isinf(nearest), np.nan, nearest))


class Counter:
    """Counts for one region, mode and set of destinations, under any of some ``changes``."""

    def __init__(
        self,
        region: Region,
        to: Destinations,
        travelling: Travelling,
        changes: dict[int, Change],
        options: Mapping[str, Any],
        workers: int | None,
    ) -> None:
        self._region, self._to, self._travelling = region, to, travelling
        self._options, self._workers = options, workers
        self.sites = Sites(changes, to, region, travelling.is_by_table)
        self._points = self.sites.vectors
        if to.points is not None:
            own = unit_vectors(to.points.geometry.x.values, to.points.geometry.y.values)
            self._points = np.concatenate([own, self._points])
        size = _BYTES_PER_PAIR * len(region.territory) * len(self._points)
        require_memory(size, "The times to all the points", "Add them up in a column of the zones.")

    def both(
        self, depart: dt.datetime | dt.time | None, changes: dict[int, Change]
    ) -> tuple[Reach, Reach]:
        """Return the baseline's reach, and that under some of the changes."""
        within, minutes = self._options["within_minutes"], self._minutes(depart, [])
        before = reach_of(minutes, self.sites.amounts({}), within)
        if not changes:
            return before, before
        if any(map(self._travelling.heeds, changes.values())):
            del minutes
            with numbered(changes) as listed:
                minutes = self._minutes(depart, listed)
        after = reach_of(minutes, self.sites.amounts(changes), within)
        # Jobs that move within a zone's reach may add up differently in the last bit.
        is_same = np.isclose(after.amount, before.amount, rtol=1e-12, atol=0)
        return before, after._replace(amount=np.where(is_same, before.amount, after.amount))

    def _minutes(self, depart: dt.datetime | dt.time | None, changes: list[Change]) -> Array:
        mode = self._travelling.mode
        if self._travelling.is_by_table:
            return self._region.inputs["travel_times"].by_mode()[MODE_NAMES.index(mode)]
        return door_to_door(
            self._region,
            {**self._options, "depart": depart if mode in ONLY_FOR["depart"] else None},
            to_zones=self._to.points is None,
            to_points=self._points,
            changes=changes,
            workers=self._workers,
        )[0]
