"""Draw points where people live."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from geomob.compiled import Flags, Floats, Ints
from geomob.geo.sphere import wrap_longitude
from geomob.geo.water import Shores
from geomob.settlement.dots import Dots
from geomob.territory.territory import Territory

# Two numbers in [0, 1) for each of some points, by their numbers and a turn.
Chance: TypeAlias = Callable[[Ints, int], Floats]
# A longitude and a latitude anywhere in each of some zones, by the points' numbers.
Evenly: TypeAlias = Callable[[Ints, Ints], Floats]

_TRIES, _FULL_TRIES, _EVEN_TRIES = 12, 6, 20
_ANOTHER = 2**40  # Added to a point's number, this makes it a fresh draw.


class Scatter:
    """Points in the zones of a territory, by dots whose people are shares of their zone's.

    Only a boundary, or a dot that ``is_trusted``, can put a point out on open water.
    """

    def __init__(
        self,
        territory: Territory,
        boundary: Territory | None,
        dots: Dots,
        chance: Chance,
        evenly: Evenly,
    ) -> None:
        self._territory, self._boundary = territory, boundary
        self._chance, self._evenly, self._shores = chance, evenly, Shores()
        if boundary is not None:
            inside = dots.only(boundary.index.find(dots.lon, dots.lat) >= 0)
            dots = inside.scaled_to(dots.by_zone(len(territory)))
        self.dots = dots.only(np.argsort(territory.rank[dots.zone], kind="stable"))
        self.held = self.dots.by_zone(len(territory))
        self._sums = np.append(0, np.cumsum(self.dots.people))
        ranks = territory.rank[self.dots.zone]
        self._first, self._stop = (
            np.searchsorted(ranks, territory.rank, side) for side in ("left", "right")
        )

    def __call__(self, zones: Ints, shares: Floats, numbers: Ints) -> Floats:
        """Return a longitude and a latitude for each zone. Its share, in [0, 1), picks the dot."""
        points = np.empty((2, len(zones)))
        is_even = shares >= self.held[zones]
        todo = np.flatnonzero(~is_even)
        first, stop = self._first[zones[todo]], self._stop[zones[todo]]
        dot = np.searchsorted(self._sums, self._sums[first] + shares[todo], "right") - 1
        dots = self.dots.only(dot.clip(first, stop - 1))
        for turn in range(_TRIES):
            if not len(todo):
                break
            # Most of a dot may lie outside its zone, so the later tries keep nearer to its middle.
            across, up = (2 * self._chance(numbers[todo], turn) - 1) * 0.5 ** max(
                turn - _FULL_TRIES, 0
            )
            lon, lat = wrap_longitude(dots.lon + across * dots.east), dots.lat + up * dots.north
            points[:, todo] = lon, lat
            failed = ~self._are_allowed(lon, lat, dots)
            todo, dots = todo[failed], dots.only(failed)
        is_even[todo] = True
        if is_even.any():
            points[:, is_even] = self._on_land(zones[is_even], numbers[is_even])
        return points

    def _are_allowed(self, lon: Floats, lat: Floats, dots: Dots) -> Flags:
        allowed = self._territory.index.find(lon, lat) == dots.zone
        if self._boundary is not None:
            return allowed & (self._boundary.index.find(lon, lat) >= 0)
        doubtful = allowed & ~dots.is_trusted
        allowed[doubtful] = self._shores.is_dry(lon[doubtful], lat[doubtful])
        return allowed

    def _on_land(self, zones: Ints, numbers: Ints) -> Floats:
        """Spread points evenly, and keep them off open water in any zone that has some land."""
        points = self._evenly(zones, numbers)
        if self._boundary is not None or self._territory.is_points:
            return points
        is_dry = self._shores.is_dry(*points)
        has_land = (self.held > 0) | (np.bincount(zones[is_dry], minlength=len(self.held)) > 0)
        todo = np.flatnonzero(~is_dry & has_land[zones])
        for turn in range(1, _EVEN_TRIES):
            if not len(todo):
                break
            # Each round tries more often for the few that are left.
            again = todo.repeat(min(2 ** (turn // 2), max(100_000 // len(todo), 1)))
            fresh = np.arange(len(again)) - np.searchsorted(again, again) + 2**16 * turn
            tried = self._evenly(zones[again], numbers[again] + _ANOTHER * fresh)
            is_dry = self._shores.is_dry(*tried)
            found, first = np.unique(again[is_dry], return_index=True)
            points[:, found] = tried[:, is_dry][:, first]
            todo = todo[~np.isin(todo, found)]
        return points
