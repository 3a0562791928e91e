"""Roads are shut."""

from collections.abc import Sequence

from geomob.compiled import Flags
from geomob.roads.layout import Layout
from geomob.roads.routes import Routes
from geomob.scenarios.keys import as_modes, key
from geomob.scenarios.kinds.on_roads import OnRoads, modes_in


class CloseRoads(OnRoads):
    verb = "closes"

    modes: Sequence[str] | None = key(as_modes)

    def faults(self) -> dict[str, object]:
        return {
            **super().faults(),
            "Roads are closed to everybody, or to some `modes`. Leave out `share`.": self.share
            is not None,
        }

    def sentence(self) -> str:
        whom = f" to travel by {' and '.join(self.modes)}" if self.modes else ""
        return f"{self.roads} are closed{whom}"

    def links(self, routes: Routes, zones: Flags) -> Flags:
        return self.picked(routes, zones, modes_in(self.modes))

    def layout(self, routes: Routes, links: Flags) -> Layout:
        return Layout(shut=links)
