"""Visits as batches of whole people, whether they came as one table or many."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Any, TypeAlias, TypeVar

import pandas as pd

from geomob.cluster import in_parallel
from geomob.errors import InputError
from geomob.records.preparation import tracks_of
from geomob.records.table import ROWS_PER_BATCH, Tracks

Visits: TypeAlias = pd.DataFrame | Iterable[pd.DataFrame]
Result = TypeVar("Result")


class Batches:
    """A visits table or its batches, over which a function can be run in parallel."""

    def __init__(self, visits: Visits) -> None:
        is_single = isinstance(visits, pd.DataFrame | str) or not isinstance(visits, Iterable)
        self._whole = tracks_of(visits) if is_single else None
        visits = visits if self._whole is None else [self._whole.frame]
        frames = iter(visits)
        first = next(frames, None)
        if not isinstance(first, pd.DataFrame):
            raise InputError("There are no batches of visits. An iterator can be used only once.")
        self.attrs = first.attrs
        self.can_repeat = frames is not visits
        self._frames = visits if self.can_repeat else chain([first], frames)

    def map(
        self, work: Callable[[Tracks], Result], workers: int | None = None, client: Any = None
    ) -> Iterator[Result]:
        """Yield a result for each batch, in order. For a cluster, ``work`` must pickle."""
        return in_parallel(_apply, work, self._tasks(), workers, client)

    def _tasks(self) -> Iterator[Tracks | pd.DataFrame]:
        if self._whole is not None:
            yield from self._whole.batches()
            return
        for frame in self._frames:
            # A small batch is checked by whichever thread takes it.
            yield from tracks_of(frame).batches() if len(frame) > 2 * ROWS_PER_BATCH else [frame]


def _apply(work: Callable[[Tracks], Result], batch: Tracks | pd.DataFrame) -> Result:
    return work(batch if isinstance(batch, Tracks) else tracks_of(batch))
