"""The walk that the papers' models share: explore, or return in proportion to past visits.

Agents move between *sites*, numbered as their model likes. A model supplies one compiled
function, ``explore(state, stream, origin)``, which returns a site and whether it is new to the
agent, or NO_SITE if there is nowhere to go. Its way to return is ``by_frequency``, or its own.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

import numpy as np

from geomob.compiled import Array, Floats, Ints, inlined, template
from geomob.engine.randomness import MOVES, Words, new_stream, stream_key, uniform
from geomob.engine.walk_models import WalkModel

NO_SITE = -1


class Choices(NamedTuple):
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
    choices: Choices


class Sites(NamedTuple):
    """What each site stands for in the visits table."""

    location: Array
    lon: Floats
    lat: Floats


def new_cohort(model: WalkModel, seed: int, first_agent: int, offsets: Ints) -> Cohort:
    """Allocate the path and the tables for agents whose numbers of visits are known."""
    distinct = np.arange(np.diff(offsets).max() + 1).clip(1).astype(np.float64)
    choices = Choices(model.rho * distinct**-model.gamma, bool(model.return_to_current))
    path = np.empty(offsets[-1], np.int32)
    return Cohort(first_agent, offsets, path, new_stream(), stream_key(seed, MOVES), choices)


@inlined
def by_frequency(state: object, stream: Words, path: Ints, step: int) -> int:
    """Pick evenly from the past, which is in proportion to visits."""
    return path[np.uint64(int(uniform(stream) * step))]


State = TypeVar("State")
Explore = Callable[[State, Words, int], tuple[int, bool]]
ComeBack = Callable[[State, Words, Ints, int], int]


@template
def return_once(
    come_back: ComeBack[State],
    state: State,
    choices: Choices,
    stream: Words,
    path: Ints,
    step: int,
    distinct: int,
) -> None:
    """Make one step a return."""
    path[step] = come_back(state, stream, path, step)
    while not choices.return_to_current and distinct > 1 and path[step] == path[step - 1]:
        path[step] = come_back(state, stream, path, step)


@template
def return_until_exploring(
    come_back: ComeBack[State],
    state: State,
    choices: Choices,
    eagerness: float,
    stream: Words,
    path: Ints,
    step: int,
    distinct: int,
) -> int:
    """Make returns from ``step`` on, and give the step that explores, or the path's length."""
    chance = eagerness * choices.explore_chance[distinct]
    if choices.return_to_current or distinct > 1:
        while step < len(path) and uniform(stream) >= chance:
            return_once(come_back, state, choices, stream, path, step, distinct)
            step += 1
    return step


@template
def walk(
    explore: Explore[State],
    come_back: ComeBack[State],
    state: State,
    choices: Choices,
    eagerness: float,
    stream: Words,
    path: Ints,
    done: int,
    distinct: int,
) -> None:
    """Complete one agent's path, whose first ``done`` visits reached ``distinct`` sites."""
    while True:
        step = return_until_exploring(
            come_back, state, choices, eagerness, stream, path, done, distinct
        )
        if step == len(path):
            break
        path[step], is_new = explore(state, stream, int(path[step - 1]))
        if path[step] == NO_SITE:
            return_once(come_back, state, choices, stream, path, step, distinct)
        done, distinct = step + 1, distinct + is_new
