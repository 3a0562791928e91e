"""The layouts that a run's roads go through, and when each holds."""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple, Self

import numpy as np

from geomob.compiled import Array, Ints
from geomob.errors import TooLargeError
from geomob.roads.layout import AS_GIVEN, Layout

MOST_STATES = 12


class RoadStates(NamedTuple):
    """The network's state between instants. In state 0, nothing has changed."""

    edges: Array  # microseconds since 1970 or, in a kernel, minutes into the run
    state: Ints  # before each edge, and after the last

    @classmethod
    def always(cls, state: int = 0) -> Self:
        """Return that of a run which has only one."""
        return cls(np.empty(0, np.int64), np.full(1, state))

    def at(self, times: Array) -> Ints:
        """Return the state at some times."""
        return self.state[np.searchsorted(self.edges, times, side="right")]


class Work(NamedTuple):
    """What one change does to some links for a time. It may also open new ones."""

    layout: Layout
    opens: Array
    start: int
    end: int


class Roadworks(NamedTuple):
    """The layout of each state, and when those hold."""

    layouts: Sequence[Layout] = (AS_GIVEN,)
    states: RoadStates = RoadStates.always()

    @classmethod
    def of(cls, works: Sequence[Work], is_new: Array) -> Self:
        """Combine any number of works. New links are shut until one opens them."""
        edges = np.unique(np.array([(own.start, own.end) for own in works], np.int64))
        layouts = [Layout(is_new)]
        numbers, state = {layouts[0].key: 0}, [0]
        for edge in edges:
            holding = [own for own in works if own.start <= edge < own.end]
            unbuilt = reduce(np.logical_and, (~own.opens for own in holding), is_new)
            now = reduce(Layout.joined, (own.layout for own in holding), Layout(unbuilt))
            state.append(numbers.setdefault(now.key, len(numbers)))
            layouts += [now] * (len(numbers) - len(layouts))
        if len(layouts) > MOST_STATES + 1:
            raise TooLargeError(
                f"The scenario has {len(layouts) - 1} different sets of changed roads, and the "
                f"most is {MOST_STATES}. Let more of those changes start and end together."
            )
        return cls(layouts, RoadStates(edges, np.array(state)))

    @property
    def undone(self) -> "Roadworks":
        """The same roads with no change."""
        return Roadworks(self.layouts[:1])
