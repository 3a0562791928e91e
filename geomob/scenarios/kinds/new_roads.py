"""Roads or paths are built."""

from collections.abc import Sequence
from pathlib import Path

import geopandas as gpd
import pandas as pd

from geomob.files import AnyPath
from geomob.roads.works.drawn import drawn_roads
from geomob.scenarios.keys import as_file, as_kmh, as_lanes, as_modes, key
from geomob.scenarios.kinds.change_roads import speed_and_width
from geomob.scenarios.kinds.on_roads import modes_in
from geomob.scenarios.kinds.with_file import WithFile


class NewRoads(WithFile):
    lacks = ("zones", "where", "share")

    lines: AnyPath | None = key(as_file)
    kmh: float | None = key(as_kmh)
    lanes: float | None = key(as_lanes)
    modes: Sequence[str] | None = key(as_modes)

    @property
    def is_path(self) -> bool:
        """Whether cars may not use it."""
        return self.modes is not None and "car" not in self.modes

    @property
    def file(self) -> AnyPath | None:
        return self.lines

    def faults(self) -> dict[str, object]:
        return {
            "Give the new roads as `lines`, a GIS file.": self.lines is None,
            "`kmh` and `lanes` are those of cars, which its `modes` leave out.": (
                self.is_path and (self.kmh or self.lanes)
            ),
        }

    def sentence(self) -> str:
        text = (
            f"The {'paths' if self.is_path else 'roads'} in {Path(self.lines or '').name} are built"
        )
        text += f" for travel by {' and '.join(self.modes)}" if self.modes else ""
        details = speed_and_width(self.kmh, self.lanes)
        return f"{text}, with {details}" if details else text

    def drawn(self, like: pd.DataFrame) -> gpd.GeoDataFrame:
        """Read its lines, into the columns of other roads."""
        modes = modes_in(self.modes) if self.modes else None
        return drawn_roads(self.features("roads"), self.kmh, self.lanes, modes, like)
