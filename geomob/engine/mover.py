"""A mover makes the visits of any span of a run's agents: their times and places together."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

import numpy as np
import pandas as pd

from geomob.compiled import Array
from geomob.engine.run import Run
from geomob.records.table import as_spans, as_times, microseconds_of
from geomob.resources import in_threads


class Batch(NamedTuple):
    """Consecutive agents, and what ``Mover.starts`` drew for each."""

    agents: slice
    starts: Array


class Mover(ABC):
    """A model, prepared for one run. Only ``move`` and ``mean_visits`` must be supplied."""

    # A guess at each agent's visits, which sizes the batches and the check of memory and disk.
    mean_visits: float
    # The memory that `move_all` takes, which by default holds every visit twice for a moment.
    bytes_per_visit = 96
    # Whether each agent can be moved without the others, and so on any machine.
    are_independent = True
    # The agents' clocks, the most lived by first. A model that knows only UTC has none.
    timezones: Sequence[str] = ()
    # The agents that a scenario adds, who are numbered after the run's own.
    new_agents = 0
    # What it adds to the run's record.
    record: Mapping[str, object] = MappingProxyType({})

    def __init__(self, run: Run) -> None:
        self.run = run

    @property
    def start(self) -> pd.Timestamp:
        """The time of every first visit, in UTC."""
        return pd.to_datetime(self.run.start_time, utc=True).floor("ms")

    @property
    def start_microseconds(self) -> int:
        """That time, counted from 1970."""
        return int(self.start.as_unit("us").asm8.view(np.int64))

    def starts(self, agents: slice) -> Array:
        """Draw a row for each of many agents. This alone runs in the caller's thread."""
        return np.arange(agents.start, agents.stop)

    @abstractmethod
    def move(self, batch: Batch) -> pd.DataFrame:
        """Return a visits table. An agent's rows may depend only on the seed and its number."""

    def move_residents(self, batch: Batch) -> tuple[pd.DataFrame, pd.DataFrame | None]:
        """Return the visits, and the table of the residents who make them, if the model has one."""
        return self.move(batch), None

    def move_all(self, batches: list[Batch]) -> pd.DataFrame:
        """Return the visits of the whole run."""
        return pd.concat(in_threads(self.move, batches, self.run.workers), ignore_index=True)

    def end_of(self, batch: Batch) -> int:
        """Return when the last visit of some agents ends, in microseconds since 1970."""
        visits = self.move(batch)
        return int(microseconds_of(visits["time"] + visits["duration"]).max())


def visits_frame(columns: dict[str, Array]) -> pd.DataFrame:
    """Wrap columns without copying them. ``time`` and ``duration`` are in microseconds."""
    time, duration = (np.asarray(columns[name], np.int64) for name in ("time", "duration"))
    typed = {"time": as_times(time), "duration": as_spans(duration)}
    return pd.DataFrame(columns | typed, copy=False)
