"""Roads get another speed or width."""

import numpy as np

from geomob.compiled import Flags
from geomob.io.table import Table
from geomob.modes import CAR
from geomob.roads.columns.cells import find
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
        return self.picked(routes, zones, [CAR])

    def layout(self, routes: Routes, links: Flags) -> Layout:
        """Where the roads' speeds follow from limits, ``kmh`` is one too."""
        table = Table(routes.roads.drop(columns="kmh"))
        is_limit = find(table, LIMITS) and not find(table, SPEEDS)
        kmh = (self.kmh or np.nan) * (SHARE_OF_LIMIT if is_limit else 1)
        return Layout(
            kmh=np.where(links, kmh, np.nan), lanes=np.where(links, self.lanes or np.nan, np.nan)
        )


def speed_and_width(kmh: float | None, lanes: float | None) -> str:
    """Put either or both in words."""
    speed = [f"{kmh:g} km/h"] if kmh else []
    return " and ".join(speed + ([f"{lanes:g} lane{'s' * (lanes != 1)} in all"] if lanes else []))
