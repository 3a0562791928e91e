"""The explorer of collective EPR, in which relevance is made by the other agents' visits."""

from collections.abc import Callable
from functools import cached_property, partial
from threading import Lock
from typing import NamedTuple

import numpy as np

from geomob.compiled import Array, Floats, Ints, inlined, kernel
from geomob.engine.clock import Clock
from geomob.engine.gravity import Decay, distance_decay, draw_by_scan
from geomob.engine.randomness import Words, new_stream, open_stream, uniform
from geomob.engine.site_tree import SiteTree, up_the_tree
from geomob.engine.walk import NO_SITE, Cohort, Sites, by_frequency, new_cohort, walk
from geomob.errors import InputError
from geomob.models.density.mover import GravityExplorer
from geomob.models.parameters import CollectiveEPR
from geomob.resources import in_threads, require_memory, spans

MOST_REFRESHES = 100_000
_AGENTS_PER_TASK = 2000


class CollectiveExplorer:
    """Walks everybody together, an interval at a time, and then hands out their paths."""

    def __init__(
        self,
        model: CollectiveEPR,
        gravity: GravityExplorer,
        clock: Clock,
        starts: Callable[[slice], Ints],
        agents: int,
        seed: int,
        workers: int,
    ) -> None:
        require_memory(
            agents * (4 * clock.mean_visits + 100),
            "The paths of agents who interact",
            "Ask for fewer `agents`.",
        )
        if clock.longest_hours / model.refresh_hours > MOST_REFRESHES:
            raise InputError(
                f"That would refresh over {MOST_REFRESHES:,} times. Raise `refresh_hours`."
            )
        self._model, self._gravity, self._clock, self._starts = model, gravity, clock, starts
        self._agents, self._seed, self._workers = agents, seed, workers
        self._lock = Lock()
        self.location_dtype = gravity.location_dtype

    def walk(self, cohort: Cohort, starts: Array) -> Sites:
        """Copy the cohort's part of everybody's paths."""
        everybody = self.everybody()
        first = everybody.offsets[cohort.first_agent]
        cohort.path[:] = everybody.path[first : first + len(cohort.path)]
        return self._gravity.sites

    def everybody(self) -> Cohort:
        """Return all paths, which are walked once."""
        with self._lock:
            return self._everybody

    @cached_property
    def _everybody(self) -> Cohort:
        model, gravity, everyone = self._model, self._gravity, slice(0, self._agents)
        offsets = np.append(0, np.cumsum(self._clock.count_visits(everyone)))
        cohort = new_cohort(model, self._seed, 0, offsets)
        cohort.path[:] = NO_SITE
        cohort.path[offsets[:-1]] = homes = gravity.site_of_row[self._starts(everyone)]
        leaves = len(gravity.tree.vectors)
        is_open = gravity.mass[leaves:] > 0
        visits = np.bincount(homes, minlength=leaves).astype(np.float64)
        done, distinct = np.ones((2, self._agents), np.int64)
        decay = distance_decay(model.exponent, model.min_distance_km)

        def advance(turn: int, mass: Floats, due: Ints, agents: slice) -> Ints:
            state = _Collective(
                gravity.tree,
                np.empty(gravity.widest_row),
                mass,
                decay,
                cohort.path,
                np.empty(4, np.int64),
            )
            own, added = cohort._replace(stream=new_stream()), np.zeros(leaves, np.int64)
            _advance(state, own, turn, agents.start, agents.stop, due, done, distinct, added)
            return added

        for turn, due in enumerate(self._clock.visits_due(np.diff(offsets), model.refresh_hours)):
            mass = up_the_tree((model.prior + visits) * is_open, np.add)
            tasks = spans(self._agents, max(_AGENTS_PER_TASK, self._agents // (4 * self._workers)))
            visits += sum(in_threads(partial(advance, turn, mass, due), tasks, self._workers))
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
            cohort.habits,
            1.0,
            cohort.stream,
            path,
            done[agent],
            distinct[agent],
        )
        for site in path[done[agent] :]:
            added[site] += 1
        done[agent], distinct[agent] = due[agent], state.agent[_DISTINCT]
