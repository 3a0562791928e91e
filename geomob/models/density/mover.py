"""d-EPR's walk: to any other location, or only to unvisited ones, by gravity."""

from typing import NamedTuple

import numpy as np

from geomob.compiled import Floats, Ints, inlined, kernel
from geomob.engine.alias_tables import alias_tables
from geomob.engine.gravity import Decay, distance_decay, draw_by_scan, restore_mass, set_mass
from geomob.engine.locations import LocationWalker, given_relevance
from geomob.engine.randomness import Words, open_stream
from geomob.engine.run import Run
from geomob.engine.site_tree import SiteTree
from geomob.engine.walk import NO_SITE, Cohort, Sites, by_frequency, walk
from geomob.models.density import DensityEPR
from geomob.models.density.lanes import walk_in_lanes


class DensityWalker(LocationWalker):
    """Draws from alias tables, unless each agent's visits change what it may explore."""

    def __init__(self, model: DensityEPR, run: Run) -> None:
        super().__init__(model, run, given_relevance(run.territory))
        self._decay = distance_decay(model.exponent, model.min_distance_km)
        self._tables = None
        if model.explore == "any":
            tree = self.locations.tree
            self._tables = alias_tables(tree, self.locations.mass, self._decay, run.workers)
            # The tables hold the entries again, and they are large.
            self.locations.tree = tree._replace(entries=tree.entries[:0].copy())

    def walk(self, cohort: Cohort, starts: Ints) -> Sites:
        """Fill the cohort's path, given each agent's first row of the tessellation."""
        locations = self.locations
        cohort.path[cohort.offsets[:-1]] = locations.site_of_row[starts]
        if self._tables is None:
            sums, mass = np.empty(locations.widest_row), locations.mass
            _walk_unvisited(
                _Unvisited(locations.tree, sums, mass.copy(), self._decay), mass, cohort
            )
        else:
            walk_in_lanes(self._tables, cohort)
        return locations.sites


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
        walk(
            _explore_unvisited, by_frequency, state, cohort.choices, 1.0, cohort.stream, path, 1, 1
        )
        for site in path:
            restore_mass(state.mass, full_mass, site)
