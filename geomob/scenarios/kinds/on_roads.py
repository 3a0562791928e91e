"""What the kinds share that pick some of the roads and change them."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import ClassVar

from geomob.compiled import Flags
from geomob.files import AnyPath
from geomob.modes import BIKE, CAR, MODE_NAMES, WALK
from geomob.roads.layout import Layout
from geomob.roads.routes import Routes
from geomob.roads.works.picking import links_picked
from geomob.scenarios.keys import as_file, key
from geomob.scenarios.kinds.with_file import WithFile


class OnRoads(WithFile):
    """Its links are those of each of ``routes.networks`` in turn."""

    verb: ClassVar[str]  # for what the scenario does to them
    zone_condition = None  # Its `where` is about the roads.

    area: AnyPath | None = key(as_file)

    @property
    def file(self) -> AnyPath | None:
        return self.area

    def faults(self) -> dict[str, object]:
        is_picked = self.has_zones or self.area
        return {
            **super().faults(),
            "Pick the roads with `where`, an `area` file or `zones`.": not is_picked,
        }

    @property
    def roads(self) -> str:
        """Its roads, in words."""
        picks = [f"in {self.place}"] * bool(self.zones) + [f"where {self.where}"] * bool(self.where)
        picks += [f"within {Path(self.area).name}"] if self.area else []
        return f"The roads {' '.join(picks)}"

    def picked(self, routes: Routes, zones: Flags, modes: Collection[int]) -> Flags:
        """Mark the links that its keys pick, in the networks of some modes."""
        return links_picked(
            routes, self.where, self.polygons(), zones if self.zones else None, modes
        )

    def links(self, routes: Routes, zones: Flags) -> Flags:
        """Mark the links that it changes."""
        raise NotImplementedError

    def layout(self, routes: Routes, links: Flags) -> Layout:
        """Return what it does to some of those."""
        raise NotImplementedError


def modes_in(names: Sequence[str] | None) -> list[int]:
    """Number some modes, or else all that have a network."""
    return [MODE_NAMES.index(name) for name in names or ()] or [WALK, BIKE, CAR]
