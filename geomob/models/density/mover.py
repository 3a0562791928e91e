"""d-EPR's explorer, and what the other gravity models take from it."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from geomob.compiled import Array, Floats, Ints, inlined, kernel
from geomob.engine.alias_tables import alias_tables
from geomob.engine.gravity import (
    Decay,
    distance_decay,
    draw_by_scan,
    restore_mass,
    set_mass,
)
from geomob.engine.randomness import Words, open_stream
from geomob.engine.site_tree import SiteTree, site_tree, up_the_tree
from geomob.engine.walk import NO_SITE, Cohort, Sites, by_frequency, walk
from geomob.models.density.lanes import walk_in_lanes
from geomob.models.parameters import DensityEPR, GravityModel
from geomob.territory.tessellation import Territory


class GravityExplorer:
    """What explorers of the tessellation's own locations share: the tree and its sites."""

    def __init__(
        self, model: GravityModel, territory: Territory, relevance: Floats, workers: int | None
    ) -> None:
        # In the order of ids, so that the order of the file's rows changes nothing.
        order = np.argsort(territory.rank)
        lon, lat = (axis[order] for axis in territory.anchors)
        relevance = relevance / relevance.max()
        self.tree = site_tree(lon, lat, relevance[order] > 0, model.min_distance_km, workers)
        self.site_of_row = self.tree.site_of_row[territory.rank]
        self.mass = up_the_tree(self.by_site(relevance), np.add)
        self.location_dtype, keys = _location_keys(territory)
        self.sites = Sites(*(self.by_site(column) for column in (keys, *territory.anchors)))
        self.widest_row = int(np.diff(self.tree.row_start).max())

    def by_site(self, values: Array) -> Array:
        """Reorder one value for each row of the tessellation into one for each site."""
        placed = np.zeros(len(self.tree.vectors), values.dtype)
        placed[self.site_of_row] = values
        return placed


def _location_keys(territory: Territory) -> tuple[Any, Array]:
    """Keep whole-number ids as they are; any others become categories, which cost no more."""
    if pd.api.types.is_integer_dtype(territory.ids):
        return np.dtype(np.int64), territory.ids.to_numpy(np.int64)
    names = pd.Index(np.asarray(territory.ids)[np.argsort(territory.rank)])
    locations = pd.Categorical.from_codes(territory.rank, names)
    return locations.dtype, locations.codes


class DensityExplorer(GravityExplorer):
    """Explores any other location, or only unvisited ones, by gravity."""

    def __init__(
        self, model: DensityEPR, territory: Territory, relevance: Floats, workers: int | None
    ) -> None:
        super().__init__(model, territory, relevance, workers)
        self._decay = distance_decay(model.exponent, model.min_distance_km)
        self._tables = None
        if model.explore == "any":
            self._tables = alias_tables(self.tree, self.mass, self._decay, workers)
            self.tree = self.tree._replace(entries=self.tree.entries[:0].copy())

    def walk(self, cohort: Cohort, starts: Ints) -> Sites:
        """Fill the cohort's path, given each agent's first row of the tessellation."""
        cohort.path[cohort.offsets[:-1]] = self.site_of_row[starts]
        if self._tables is None:
            state = _Unvisited(self.tree, np.empty(self.widest_row), self.mass.copy(), self._decay)
            _walk_unvisited(state, self.mass, cohort)
        else:
            walk_in_lanes(self._tables, cohort)
        return self.sites


class _Unvisited(NamedTuple):
    tree: SiteTree
    sums: Floats
    mass: Floats  # of the sites that the agent has not visited
    decay: Decay


@inlined
def _explore_unvisited(state: _Unvisited, stream: Words, origin: int) -> tuple[int, bool]:
    if state.mass[1] == 0:
        return NO_SITE, False
    site = draw_by_scan(state.tree, state.sums, state.mass, state.decay, stream, origin)
    if site != NO_SITE:
        set_mass(state.mass, site, 0.0)
    return site, site != NO_SITE


@kernel
def _walk_unvisited(state: _Unvisited, full_mass: Floats, cohort: Cohort) -> None:
    for agent in range(len(cohort.offsets) - 1):
        path = cohort.path[cohort.offsets[agent] : cohort.offsets[agent + 1]]
        open_stream(cohort.stream, cohort.key, cohort.first_agent + agent, 0)
        set_mass(state.mass, path[0], 0.0)
        walk(_explore_unvisited, by_frequency, state, cohort.habits, 1.0, cohort.stream, path, 1, 1)
        for site in path:
            restore_mass(state.mass, full_mass, site)
