"""Roads are shut. A kind that picks them in another way extends this one."""

from collections.abc import Sequence
from pathlib import Path

from geomob.compiled import Flags
from geomob.files import AnyPath
from geomob.modes import BIKE, CAR, MODE_NAMES, WALK
from geomob.roads.closures import links_picked
from geomob.roads.routes import Routes
from geomob.scenarios.keys import as_file, as_modes, key
from geomob.scenarios.kinds.kind import Kind


class CloseRoads(Kind):
    zone_condition = None  # Its `where` is about the roads.

    area: AnyPath | None = key(as_file)
    modes: Sequence[str] | None = key(as_modes)

    def faults(self) -> dict[str, object]:
        is_picked = self.has_zones or self.area
        return {
            "Pick the roads with `where`, an `area` file or `zones`.": not is_picked,
            "Roads are closed to everybody, or to some `modes`. Leave out `share`.": self.share
            is not None,
        }

    def sentence(self) -> str:
        picks = [f"in {self.place}"] * bool(self.zones) + [f"where {self.where}"] * bool(self.where)
        picks += [f"within {Path(self.area).name}"] if self.area else []
        whom = f" to travel by {' and '.join(self.modes)}" if self.modes else ""
        return f"The roads {' '.join(picks)} are closed{whom}"

    def links(self, routes: Routes, zones: Flags) -> Flags:
        """Mark the links that it shuts."""
        modes = [MODE_NAMES.index(name) for name in self.modes or ()] or [WALK, BIKE, CAR]
        return links_picked(routes, self.where, self.area, zones if self.zones else None, modes)
