"""The mixed model with a clock: people keep their own rate, a weekly rhythm, and habits.

Times are first drawn without regard to places. Once the walk is known, a return may move to the
place's usual time of day, and a far move is delayed until it can be made.
"""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from geomob.compiled import Floats, Ints, inlined, kernel
from geomob.engine.mover import Batch, Mover
from geomob.engine.randomness import (
    CLOCK,
    TRAITS,
    Words,
    keyed_uniform,
    new_stream,
    open_stream,
    stream_key,
    uniforms,
)
from geomob.engine.run import MOST_HOURS, Run, run_microseconds
from geomob.engine.sampling import PowerLaw, draw, mean_of, power_law
from geomob.engine.walk import new_cohort
from geomob.errors import InputError
from geomob.geo.sphere import arc_km, squared_chord, vector_at
from geomob.models.mixed import MixedEPR
from geomob.models.mixed.mover import MixedWalker
from geomob.models.mixed.tempo import Tempo, week_hours
from geomob.records.calendar import zone_clocks
from geomob.records.table import MICROSECONDS_PER_HOUR

# After a shorter wait, a visit belongs to the same outing, and moves with the one before it.
OUTING_HOURS = 6
# A habit is kept to within this time on average, and at worst within a few times that.
HABIT_HOURS, _MOST_HABIT_HOURS = 0.5, 4

_WIDEST_TRAIT = 3.5  # standard deviations
_KEEPS, _STRAYS = range(2)


class _Rules(NamedTuple):
    habit: float
    hours_per_km: float
    least_hours: float
    key: Words


class TimedWalker(MixedWalker):
    """Walks as the mixed model does, and sets the times afterwards."""

    bytes_per_visit = 160
    # How many visits fall within the run is known only once they are made.
    move_all, end_of = Mover.move_all, Mover.end_of

    def __init__(self, model: MixedEPR, run: Run) -> None:
        super().__init__(model, run)
        self._rate_spread, self._tempo = model.rate_spread, Tempo.of(model)
        self._waits = power_law(1 + model.beta, model.min_wait_hours, model.tau_hours)
        self._zones, self._clock_of_zone = zone_clocks(
            run.territory, None if model.rhythm else "UTC"
        )
        hours_per_km = 1 / model.top_kmh if model.top_kmh else 0.0
        least = min(model.min_wait_hours, 1 / 60)
        self._rules = _Rules(float(model.habit), hours_per_km, least, stream_key(run.seed, CLOCK))
        self._ranked_steps = np.sort(run.steps if run.steps is not None else (), axis=None)
        if run.hours is not None:
            busy = self._tempo.busy(np.zeros(1), np.array([run.hours]))[0]
            self.mean_visits = 1 + busy / mean_of(self._waits) * np.exp(model.rate_spread**2 / 2)

    def move(self, batch: Batch) -> pd.DataFrame:
        """Walk one batch."""
        offsets, hours = self._planned_hours(batch)
        cohort = new_cohort(self._model, self.run.seed, batch.agents.start, offsets)
        sites, tree = self.walk(cohort, batch.starts), self.locations.tree
        last_visit = np.full(len(tree.vectors), -1)
        _settle(
            self._rules, tree.vectors, batch.agents.start, offsets, cohort.path, hours, last_visit
        )

        time = np.rint(hours * (MICROSECONDS_PER_HOUR / 1000)).astype(np.int64) * 1000
        end, is_last = np.roll(time, -1), np.zeros(len(time), np.bool_)
        is_last[offsets[1:] - 1] = True
        # Each agent has one time more than it has visits, which ends the last of them.
        kept = ~is_last
        if self.run.hours is not None:
            horizon = run_microseconds(self.run.hours)
            kept, end = kept & (time <= horizon), end.clip(max=horizon)
        user = np.arange(batch.agents.start, batch.agents.stop).repeat(np.diff(offsets))
        path = cohort.path[kept]
        return self._frame(
            {
                "user": user[kept],
                "time": time[kept] + self.start_microseconds,
                **{name: column[path] for name, column in sites._asdict().items()},
                "duration": (end - time)[kept],
            }
        )

    def _slowness(self, agents: Ints) -> Floats:
        """Return the factor on each agent's waits. Those given more steps are the quicker."""
        share = uniforms(stream_key(self.run.seed, TRAITS), agents, 1, turn=1)[0]
        if self.run.steps is not None and self.run.steps.ndim:
            ranked, own = self._ranked_steps, self.run.steps[agents]
            fewer, no_more = (np.searchsorted(ranked, own, side) for side in ("left", "right"))
            share = 1 - (fewer + share * (no_more - fewer)) / len(ranked)
        return np.exp(self._rate_spread * ndtri(share).clip(-_WIDEST_TRAIT, _WIDEST_TRAIT))

    def _planned_hours(self, batch: Batch) -> tuple[Ints, Floats]:
        """Return where each agent's rows begin, and their hours since the start."""
        run, agents = self.run, np.arange(batch.agents.start, batch.agents.stop)
        slowness = self._slowness(agents)
        clock, start = self._clock_of_zone[batch.starts], self.start_microseconds
        began = week_hours(np.full(len(agents), start), clock, self._zones)
        state = self._waits, new_stream(), self._rules.key, batch.agents.start
        if run.hours is None:
            counts = self.clock.count_visits(batch.agents) + 1
        else:
            # A habit may bring a visit forward by over half a day.
            limits = self._tempo.busy(began, began + run.hours + 24) / slowness
            counts = np.empty(len(agents), np.int64)
            _count_until(*state, limits, counts)
        offsets = np.append(0, np.cumsum(counts))
        busy = np.empty(offsets[-1])
        _add_up_waits(*state, offsets, busy)
        began, clock = began.repeat(counts), clock.repeat(counts)
        hours = self._tempo.real(began, busy * slowness.repeat(counts)) - began
        if hours.max() > 10 * MOST_HOURS:
            raise InputError("Some agents would take thousands of years. Lower `rate_spread`.")
        # Take off what the local clock has gained since the start, as in summer.
        instants = start + (hours * MICROSECONDS_PER_HOUR).astype(np.int64)
        return offsets, hours - (week_hours(instants, clock, self._zones) - began - hours).round(4)


@kernel
def _count_until(
    waits: PowerLaw, stream: Words, key: Words, first_agent: int, limits: Floats, counts: Ints
) -> None:
    for agent in range(len(counts)):
        open_stream(stream, key, first_agent + agent, 0)
        elapsed, counts[agent] = 0.0, 1
        while elapsed <= limits[agent]:
            elapsed += draw(waits, stream)
            counts[agent] += 1


@kernel
def _add_up_waits(
    waits: PowerLaw, stream: Words, key: Words, first_agent: int, offsets: Ints, busy: Floats
) -> None:
    for agent in range(len(offsets) - 1):
        open_stream(stream, key, first_agent + agent, 0)
        busy[offsets[agent]] = 0.0
        for row in range(offsets[agent] + 1, offsets[agent + 1]):
            busy[row] = busy[row - 1] + draw(waits, stream)


@inlined
def _straying(share: float) -> float:
    """Turn a number in [0, 1) into hours early or late, by Laplace's law."""
    hours = -HABIT_HOURS * math.log(max(1 - abs(2 * share - 1), 1e-300))
    return math.copysign(min(hours, _MOST_HABIT_HOURS), share - 0.5)


@kernel
def _settle(
    rules: _Rules,
    vectors: Floats,
    first_agent: int,
    offsets: Ints,
    path: Ints,
    hours: Floats,
    last_visit: Ints,
) -> None:
    """Move the planned ``hours`` to where habits and the top speed put them."""
    for person in range(len(offsets) - 1):
        agent, first = first_agent + person, offsets[person]
        hours[first] = before = shift = 0.0
        for row in range(first + 1, offsets[person + 1]):
            planned, site, step = hours[row], path[row], row - first
            km = arc_km(squared_chord(vector_at(vectors, path[row - 1]), vector_at(vectors, site)))
            earliest = hours[row - 1] + max(km * rules.hours_per_km, rules.least_hours)
            if planned - before >= OUTING_HOURS:
                shift = 0.0
                # The first visit is at the run's start, which is nobody's habit.
                is_known = last_visit[site] > first
                if is_known and keyed_uniform(rules.key, agent, step, 0, _KEEPS) < rules.habit:
                    stray = _straying(keyed_uniform(rules.key, agent, step, 0, _STRAYS))
                    shift = (hours[last_visit[site]] - planned + 12) % 24 - 12 + stray
                    shift += 24 * math.ceil(max(earliest - planned - shift, 0.0) / 24)
            hours[row] = max(planned + shift, earliest)
            before, shift, last_visit[site] = planned, hours[row] - planned, row
