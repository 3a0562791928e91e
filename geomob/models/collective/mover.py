"""The walk of collective EPR, in which relevance is made by the other agents' visits."""

from functools import cached_property, partial
from threading import Lock
from typing import NamedTuple

import numpy as np

from geomob.compiled import Array, Floats, Ints, inlined, kernel
from geomob.engine.gravity import Decay, distance_decay, draw_by_scan
from geomob.engine.locations import LocationWalker
from geomob.engine.randomness import Words, new_stream, open_stream, uniform
from geomob.engine.run import Run
from geomob.engine.site_tree import SiteTree, up_the_tree
from geomob.engine.walk import NO_SITE, Cohort, Sites, by_frequency, new_cohort, walk
from geomob.errors import InputError
from geomob.models.collective import CollectiveEPR
from geomob.resources import in_threads, require_memory, spans

MOST_REFRESHES = 100_000
_AGENTS_PER_TASK = 2000


class CollectiveWalker(LocationWalker):
    """Walks everybody together, an interval at a time, and then hands out their paths."""

    are_independent = False

    def __init__(self, model: CollectiveEPR, run: Run) -> None:
        super().__init__(model, run, np.ones(len(run.territory)))
        require_memory(
            run.agents * (4 * self.mean_visits + 100),
            "The paths of agents who interact",
            "Ask for fewer `agents`.",
        )
        if self.clock.longest_hours / model.refresh_hours > MOST_REFRESHES:
            raise InputError(
                f"That would refresh over {MOST_REFRESHES:,} times. Raise `refresh_hours`."
            )
        self._collective, self._lock = model, Lock()

    def starts(self, agents: slice) -> Array:
        """Walk everybody first, here in the caller's thread, where Ctrl-C can stop it."""
        self.everybody()
        return super().starts(agents)

    def walk(self, cohort: Cohort, starts: Array) -> Sites:
        """Copy the cohort's part of everybody's paths."""
        everybody = self.everybody()
        first = everybody.offsets[cohort.first_agent]
        cohort.path[:] = everybody.path[first : first + len(cohort.path)]
        return self.locations.sites

    def everybody(self) -> Cohort:
        """Return all paths, which are walked once."""
        with self._lock:
            return self._everybody

    @cached_property
    def _everybody(self) -> Cohort:
        model, locations, everyone = self._collective, self.locations, slice(0, self.run.agents)
        offsets = np.append(0, np.cumsum(self.clock.count_visits(everyone)))
        cohort = new_cohort(model, self.run.seed, 0, offsets)
        cohort.path[:] = NO_SITE
        cohort.path[offsets[:-1]] = homes = locations.site_of_row[self.draw_starts(everyone)]
        leaves = len(locations.tree.vectors)
        is_open = locations.mass[leaves:] > 0
        visits = np.bincount(homes, minlength=leaves).astype(np.float64)
        done, distinct = np.ones((2, self.run.agents), np.int64)
        decay = distance_decay(model.exponent, model.min_distance_km)

        def advance(turn: int, mass: Floats, due: Ints, agents: slice) -> Ints:
            state = _Collective(
                locations.tree,
                np.empty(locations.widest_row),
                mass,
                decay,
                cohort.path,
                np.empty(4, np.int64),
            )
            own, added = cohort._replace(stream=new_stream()), np.zeros(leaves, np.int64)
            _advance(state, own, turn, agents.start, agents.stop, due, done, distinct, added)
            return added

        for turn, due in enumerate(self.clock.visits_due(np.diff(offsets), model.refresh_hours)):
            mass = up_the_tree((model.prior + visits) * is_open, np.add)
            tasks = spans(
                self.run.agents, max(_AGENTS_PER_TASK, self.run.agents // (4 * self.run.workers))
            )
            visits += sum(in_threads(partial(advance, turn, mass, due), tasks, self.run.workers))
        return cohort


_FIRST, _COUNTED, _STOP, _DISTINCT = range(4)


class _Collective(NamedTuple):
    tree: SiteTree
    sums: Floats
    mass: Floats
    decay: Decay
    paths: Array
    agent: Ints  # its first row, the end of those that `mass` counts, its last, and its sites


@inlined
def _count(paths: Array, first: int, stop: int, site: int) -> int:
    count = 0
    for row in range(np.uint64(first), np.uint64(stop)):
        count += paths[row] == site
    return count


@inlined
def _explore(state: _Collective, stream: Words, origin: int) -> tuple[int, bool]:
    agent = state.agent
    while True:
        site = draw_by_scan(state.tree, state.sums, state.mass, state.decay, stream, origin)
        if site == NO_SITE:
            return site, False
        # Rejecting the agent's own share of the mass leaves exactly the others'.
        own = _count(state.paths, agent[_FIRST], agent[_COUNTED], site)
        if uniform(stream) * state.mass[len(state.tree.vectors) + site] >= own:
            is_new = own + _count(state.paths, agent[_COUNTED], agent[_STOP], site) == 0
            agent[_DISTINCT] += is_new
            return site, is_new


@kernel
def _advance(
    state: _Collective,
    cohort: Cohort,
    turn: int,
    first: int,
    stop: int,
    due: Ints,
    done: Ints,
    distinct: Ints,
    added: Ints,
) -> None:
    for agent in range(first, stop):
        if due[agent] == done[agent]:
            continue
        row = state.agent[_FIRST] = cohort.offsets[agent]
        state.agent[_COUNTED], state.agent[_STOP] = row + done[agent], row + due[agent]
        state.agent[_DISTINCT] = distinct[agent]
        path = cohort.path[row : row + due[agent]]
        open_stream(cohort.stream, cohort.key, agent, turn)
        walk(
            _explore,
            by_frequency,
            state,
            cohort.choices,
            1.0,
            cohort.stream,
            path,
            done[agent],
            distinct[agent],
        )
        for site in path[done[agent] :]:
            added[site] += 1
        done[agent], distinct[agent] = due[agent], state.agent[_DISTINCT]
