"""The states of travel that a scenario goes through: of the roads, the lines and the queues."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple, Self

import numpy as np

from geomob.compiled import Flags, Ints
from geomob.errors import log
from geomob.roads.works.states import MOST_STATES
from geomob.scenarios.placing import Placement


class States(NamedTuple):
    """In state 0 nothing has changed."""

    after: Ints  # the state before the scenario's first moment, and after each
    layout: Ints  # by state: that of the roads
    runs: Flags  # by state and new line

    @classmethod
    def of(cls, placement: Placement, has_traffic: bool) -> Self:
        """With traffic, each set of changes in force has its own state, as far as there is room."""
        moments, spans = placement.moments, placement.spans
        layouts = placement.roads.works.states.at(moments).tolist()
        holds = np.array([span.holds_after(moments) for span in spans]).T
        # Equal changes have one number, though they were written for different times.
        timeless = [span.change.timeless for span in spans]
        numbers: dict[Hashable, int] = {}
        number = np.array(
            [
                numbers.setdefault((change, hash(span.part.tobytes())), len(numbers))
                for change, span in zip(timeless, spans, strict=True)
            ]
        )
        is_of = np.array([[own == line for own in timeless] for line in placement.lines], np.bool_)
        is_of = is_of.reshape(-1, len(spans))
        nothing = 0, (False,) * len(is_of)
        known: dict[Hashable, int] = {(nothing, ()): 0}
        latest, after = {nothing: 0}, [0]
        ways_of, is_short = [nothing], False
        for layout, holding in zip(layouts, holds, strict=True):
            ways = layout, tuple((is_of & holding).any(axis=1).tolist())
            key = ways, tuple(sorted(number[holding].tolist())) if has_traffic else ()
            if key not in known and len(ways_of) > MOST_STATES and ways in latest:
                known[key], is_short = latest[ways], True
            if key not in known:
                known[key] = len(ways_of)
                ways_of.append(ways)
            latest[ways] = known[key]
            after.append(known[key])
        if is_short:
            log.warning(
                f"Queues are found for the first {MOST_STATES} sets of changes that hold together. "
                "Under later ones, people meet those of the set before."
            )
        layout_of, runs = zip(*ways_of, strict=True)
        return cls(np.array(after), np.array(layout_of), np.array(runs, np.bool_))

    def passed(self, state: int) -> int:
        """Return how many moments have passed when a state first holds."""
        return int((self.after == state).argmax())

    def always(self, state: int) -> Self:
        """Return those of a scenario whose one moment brings a state."""
        return self._replace(after=np.array([0, state]))

    def merged(self, marks: Sequence[Hashable]) -> tuple[Self, Ints]:
        """Join the states that differ in no way, nor in their marks. Also return those kept."""
        numbers: dict[Hashable, int] = {}
        keys = zip(self.layout.tolist(), map(bytes, self.runs), marks, strict=True)
        number = np.array([numbers.setdefault(key, len(numbers)) for key in keys])
        kept = np.unique(number, return_index=True)[1]
        return type(self)(number[self.after], self.layout[kept], self.runs[kept]), kept
