"""The mover of the papers' models: a clock sets the times, and an explorer then the places."""

from abc import abstractmethod
from collections.abc import Callable

import numpy as np
import pandas as pd

from geomob.compiled import Array, Ints, kernel
from geomob.engine.clock import Clock
from geomob.engine.mover import Batch, Mover, visits_frame
from geomob.engine.run import Run
from geomob.engine.walk import Cohort, Sites, new_cohort
from geomob.engine.walk_models import WalkModel
from geomob.resources import in_threads, run_in_threads


class Walker(Mover):
    """A subclass supplies ``walk`` and ``draw_starts``, and ``location_dtype`` if not int64."""

    bytes_per_visit = 48
    location_dtype: np.dtype[np.int64] | pd.CategoricalDtype = np.dtype(np.int64)
    draw_starts: Callable[[slice], Array]

    def __init__(self, model: WalkModel, run: Run) -> None:
        super().__init__(run)
        self._model = model
        self.clock = Clock(model, run.hours, run.steps, self.start, run.seed)
        self.mean_visits = self.clock.mean_visits

    @abstractmethod
    def walk(self, cohort: Cohort, starts: Array) -> Sites:
        """Fill the cohort's path with sites, and say what each stands for."""

    def starts(self, agents: slice) -> Array:
        """Return where some agents begin."""
        return self.draw_starts(agents)

    def move(self, batch: Batch) -> pd.DataFrame:
        """Walk one batch."""
        # Counting the visits first would draw every wait twice, so guess with room to spare.
        rows = int(1.03 * self.mean_visits * len(batch.starts)) + 500
        while (columns := self._fill(batch, self._allocate(rows))) is None:
            rows = self.count_visits(batch)
        return self._frame(columns)

    def move_all(self, batches: list[Batch]) -> pd.DataFrame:
        """Walk straight into one table, as the clock can tell every batch's length first."""
        workers = self.run.workers
        offsets = np.cumsum([0, *in_threads(self.count_visits, batches, workers)])
        columns = self._allocate(offsets[-1])

        def fill(number: int) -> None:
            rows = slice(*offsets[number : number + 2])
            self._fill(batches[number], {name: own[rows] for name, own in columns.items()})

        run_in_threads(fill, range(len(batches)), workers)
        return self._frame(columns)

    def count_visits(self, batch: Batch) -> int:
        """Count by the clock alone."""
        return int(self.clock.count_visits(batch.agents).sum())

    def end_of(self, batch: Batch) -> int:
        """Tell by the clock alone."""
        user, time, duration = np.empty((3, self.count_visits(batch)), np.int64)
        self.clock.fill(batch.agents, user, time, duration)
        return int((time + duration).max())

    def _allocate(self, rows: int) -> dict[str, Array]:
        location = self.location_dtype
        if isinstance(location, pd.CategoricalDtype):
            location = pd.Categorical([], dtype=location).codes.dtype
        types = {"user": np.int64, "time": np.int64, "location": location}
        types |= {"lon": np.float64, "lat": np.float64, "duration": np.int64}
        return {name: np.empty(rows, dtype) for name, dtype in types.items()}

    def _fill(self, batch: Batch, columns: dict[str, Array]) -> dict[str, Array] | None:
        """Write a batch's visits, and return the part of the columns used, unless they overflow."""
        offsets = self.clock.fill(
            batch.agents, columns["user"], columns["time"], columns["duration"]
        )
        if offsets is None:
            return None
        cohort = new_cohort(self._model, self.run.seed, batch.agents.start, offsets)
        sites = self.walk(cohort, batch.starts)
        _look_up(sites, cohort.path, Sites(*(columns[name] for name in Sites._fields)))
        return {name: column[: offsets[-1]] for name, column in columns.items()}

    def _frame(self, columns: dict[str, Array]) -> pd.DataFrame:
        if isinstance(self.location_dtype, pd.CategoricalDtype):
            codes = columns["location"]
            location = pd.Categorical.from_codes(codes, dtype=self.location_dtype, validate=False)
            columns = columns | {"location": location}
        return visits_frame(columns)


@kernel
def _look_up(sites: Sites, path: Ints, out: Sites) -> None:
    for row in range(np.uint64(len(path))):
        site = np.uint32(path[row])
        out.location[row] = sites.location[site]
        out.lon[row], out.lat[row] = sites.lon[site], sites.lat[site]
