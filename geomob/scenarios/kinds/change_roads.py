"""Roads get another speed or width."""

import numpy as np

from geomob.compiled import Flags, Floats
from geomob.errors import log
from geomob.io.table import Table
from geomob.modes import CAR
from geomob.roads.columns.cells import each, find, words_in
from geomob.roads.columns.driving import SHARE_OF_LIMIT
from geomob.roads.columns.usual import LIMITS, SPEEDS
from geomob.roads.layout import Layout
from geomob.roads.routes import Routes
from geomob.scenarios.keys import as_kmh, as_lanes, key
from geomob.scenarios.kinds.on_roads import OnRoads


class ChangeRoads(OnRoads):
    verb, lacks = "changes", ("share",)

    kmh: float | None = key(as_kmh)
    lanes: float | None = key(as_lanes)

    def faults(self) -> dict[str, object]:
        has_nothing = self.kmh is None and self.lanes is None
        return {**super().faults(), "Give the roads' new `kmh` or `lanes`.": has_nothing}

    def sentence(self) -> str:
        return f"{self.roads} are changed to {speed_and_width(self.kmh, self.lanes)}"

    def links(self, routes: Routes, zones: Flags) -> Flags:
        links, network = self.picked(routes, zones, [CAR]), routes.network
        slowing = network.slowing(Layout(kmh=self._speeds(routes)))
        slower, faster = (
            network.km[links[: len(own)] & own].sum() for own in (slowing > 1.001, slowing < 0.999)
        )
        if slower and faster:
            log.warning(
                f"At {self.kmh:g} km/h, {slower:,.1f} km of roads get slower and {faster:,.1f} km "
                f'faster. For only the first, add "kmh > {self.kmh:g}" to its where.'
            )
        return links

    def layout(self, routes: Routes, links: Flags) -> Layout:
        kmh = np.full(len(links), np.nan)
        kmh[: len(routes.network.km)] = self._speeds(routes)
        return Layout(
            kmh=np.where(links, kmh, np.nan), lanes=np.where(links, self.lanes or np.nan, np.nan)
        )

    def _speeds(self, routes: Routes) -> Floats:
        """Where the roads' speeds follow from limits, ``kmh`` is one too.

        A road that has no limit of its own is slow for other reasons, and a new one only slows it.
        """
        roads, kmh = (
            routes.roads.drop(columns="kmh"),
            np.full(len(routes.roads), self.kmh or np.nan),
        )
        if (name := find(Table(roads), LIMITS)) and not find(Table(roads), SPEEDS):
            has_limit = each(words_in(roads[name]), lambda word: word not in ("", "0"), bool)
            kmh = np.minimum(SHARE_OF_LIMIT * kmh, np.where(has_limit, np.inf, routes.roads["kmh"]))
        return kmh[routes.network.road]


def speed_and_width(kmh: float | None, lanes: float | None) -> str:
    """Put either or both in words."""
    speed = [f"{kmh:g} km/h"] if kmh else []
    return " and ".join(speed + ([f"{lanes:g} lane{'s' * (lanes != 1)} in all"] if lanes else []))
