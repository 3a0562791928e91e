"""The walk that every model shares: explore, or return in proportion to past visits.

Agents move between *sites*, numbered as their explorer likes. An explorer supplies one compiled
function, ``explore(state, stream, origin)``, which returns a site and whether it is new to the
agent, or NO_SITE if there is nowhere to go. Its way to return is ``by_frequency``, or its own.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np

from geomob.compiled import Array, Floats, Ints, inlined, template
from geomob.models.parameters import Model
from geomob.models.randomness import MOVES, Words, new_stream, stream_key, uniform

NO_SITE = -1


class Habits(NamedTuple):
    """How agents choose between exploring and returning."""

    explore_chance: Floats  # by the number of distinct sites visited
    return_to_current: bool


class Cohort(NamedTuple):
    """Consecutive agents, whose visits are rows ``offsets[i]`` up to ``offsets[i + 1]``."""

    first_agent: int
    offsets: Ints
    path: Ints
    stream: Words
    key: Words
    habits: Habits


class Sites(NamedTuple):
    """What each site stands for in the visits table."""

    location: Array
    lon: Floats
    lat: Floats


class Explorer(Protocol):
    """A model's way to explore, prepared for one territory."""

    location_dtype: Any

    def walk(self, cohort: Cohort, starts: Array) -> Sites:
        """Fill the cohort's path with sites."""


def new_cohort(
    model: Model, seed: int, first_agent: int, offsets: Ints, site_type: Any = np.int64
) -> Cohort:
    """Allocate the path and the tables for agents whose numbers of visits are known."""
    distinct = np.arange(np.diff(offsets).max() + 1).clip(1).astype(np.float64)
    habits = Habits(model.rho * distinct**-model.gamma, bool(model.return_to_current))
    path = np.empty(offsets[-1], site_type)
    return Cohort(first_agent, offsets, path, new_stream(), stream_key(seed, MOVES), habits)


@inlined
def by_frequency(state: Any, stream: Words, path: Ints, step: int) -> int:
    """Pick evenly from the past, which is in proportion to visits."""
    return path[np.uint64(int(uniform(stream) * step))]


@template
def walk(
    explore: Callable[[Any, Words, int], tuple[int, bool]],
    come_back: Callable[[Any, Words, Ints, int], int],
    state: Any,
    habits: Habits,
    eagerness: float,
    stream: Words,
    path: Ints,
    done: int,
    distinct: int,
) -> None:
    """Complete one agent's path, whose first ``done`` visits reached ``distinct`` sites."""
    here = path[done - 1]
    for step in range(done, len(path)):
        site = NO_SITE
        must_leave = not habits.return_to_current
        chance = eagerness * habits.explore_chance[distinct]
        if uniform(stream) < chance or (must_leave and distinct == 1):
            site, is_new = explore(state, stream, here)
            distinct += is_new
        while site == NO_SITE:
            site = come_back(state, stream, path, step)
            if must_leave and site == here and distinct > 1:
                site = NO_SITE
        path[step] = here = site
