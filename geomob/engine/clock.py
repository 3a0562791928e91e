"""When agents move. Waits have their own random stream, so they never disturb the moves."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from geomob.compiled import Ints, inlined, kernel
from geomob.engine.randomness import CLOCK, Words, new_stream, open_stream, stream_key
from geomob.engine.run import MOST_HOURS, MOST_STEPS, run_microseconds
from geomob.engine.sampling import PowerLaw, draw, mean_of, power_law
from geomob.engine.walk_models import WalkModel
from geomob.errors import InputError

_MS_PER_HOUR = 3_600_000
_NEVER = 2**62


class Clock:
    """The times of every agent's visits, in whole milliseconds, stored as microseconds."""

    def __init__(
        self,
        model: WalkModel,
        hours: float | None,
        steps: Ints | None,
        start: pd.Timestamp,
        seed: int,
    ) -> None:
        self._start, self._steps = int(start.as_unit("us").asm8.view(np.int64)), steps
        self._key = stream_key(seed, CLOCK)
        self._waits = power_law(
            1 + model.beta, model.min_wait_hours * _MS_PER_HOUR, model.tau_hours * _MS_PER_HOUR
        )
        mean_wait_hours = mean_of(self._waits) / _MS_PER_HOUR
        if steps is not None:
            self._horizon = _NEVER
            self.mean_visits = float(np.mean(steps)) + 1
            self.longest_hours = float(np.max(steps) * mean_wait_hours)
            if self.longest_hours > MOST_HOURS:
                raise InputError("These `steps` would take over a thousand years. Ask for fewer.")
        else:
            assert hours is not None
            self._horizon = run_microseconds(hours)
            self.mean_visits = hours / mean_wait_hours + 1
            self.longest_hours = hours
            if self.mean_visits > MOST_STEPS / 2:
                raise InputError("These `hours` hold too many visits for one agent. Ask for fewer.")

    def count_visits(self, agents: slice) -> Ints:
        """Return how many visits each of these agents makes."""
        counts = np.empty(agents.stop - agents.start, np.int64)
        if self._steps is None:
            _count_visits(self._waits, new_stream(), self._key, agents.start, self._horizon, counts)
        else:
            counts[:] = (self._steps[agents] if self._steps.ndim else self._steps) + 1
        return counts

    def fill(self, agents: slice, user: Ints, time: Ints, duration: Ints) -> Ints | None:
        """Write each visit's agent, time and duration. The end of the run cuts the last short.

        Returns where each agent's rows begin and end, or None if the columns are too short.
        """
        offsets = np.full(agents.stop - agents.start + 1, _NEVER)
        if self._steps is not None:
            offsets[1:] = np.cumsum(self.count_visits(agents))
        offsets[0] = 0
        fits = _fill_times(
            self._waits, new_stream(), self._key, agents.start, offsets,
            self._start, self._horizon, user, time, duration,
        )  # fmt: skip
        return offsets if fits else None

    def visits_due(self, counts: Ints, interval_hours: float) -> Iterator[Ints]:
        """Yield how many of its ``counts`` visits every agent has made, after each interval."""
        streams = np.empty((len(counts), 4), np.uint64)
        made, next_time = np.zeros((2, len(counts)), np.int64)
        until = 0
        while (made < counts).any():
            until += run_microseconds(interval_hours)
            _run_until(self._waits, streams, self._key, until, counts, made, next_time)
            yield made


@inlined
def _wait(waits: PowerLaw, stream: Words) -> int:
    return int(draw(waits, stream) + 0.5) * 1000


@kernel
def _count_visits(
    waits: PowerLaw, stream: Words, key: Words, first_agent: int, horizon: int, counts: Ints
) -> None:
    for agent in range(len(counts)):
        open_stream(stream, key, first_agent + agent, 0)
        elapsed = visits = 0
        while elapsed <= horizon:
            elapsed += _wait(waits, stream)
            visits += 1
        counts[agent] = visits


@kernel
def _fill_times(
    waits: PowerLaw,
    stream: Words,
    key: Words,
    first_agent: int,
    offsets: Ints,
    start: int,
    horizon: int,
    user: Ints,
    time: Ints,
    duration: Ints,
) -> bool:
    for agent in range(len(offsets) - 1):
        open_stream(stream, key, first_agent + agent, 0)
        row, stop, elapsed = (
            np.uint64(offsets[agent]),
            np.uint64(min(offsets[agent + 1], len(user))),
            0,
        )
        while row < stop and elapsed <= horizon:
            wait = _wait(waits, stream)
            user[row] = first_agent + agent
            time[row] = start + elapsed
            duration[row] = min(wait, horizon - elapsed)
            elapsed += wait
            row += np.uint64(1)
        if elapsed <= horizon and row < np.uint64(offsets[agent + 1]):
            return False
        offsets[agent + 1] = row
    return True


@kernel
def _run_until(
    waits: PowerLaw,
    streams: Words,
    key: Words,
    until: int,
    counts: Ints,
    made: Ints,
    next_time: Ints,
) -> None:
    for agent in range(len(counts)):
        if made[agent] == 0:
            open_stream(streams[agent], key, agent, 0)
        while next_time[agent] <= until and made[agent] < counts[agent]:
            next_time[agent] += _wait(waits, streams[agent])
            made[agent] += 1
