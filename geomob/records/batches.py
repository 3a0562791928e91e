"""The door for visits: one table or many become checked batches of whole people."""

import operator
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import TYPE_CHECKING, TypeAlias, TypeVar

import pandas as pd

from geomob.cluster import in_parallel
from geomob.errors import InputError
from geomob.frames import as_pandas
from geomob.records.ledger import Ledger
from geomob.records.preparation import may_share_points, tracks_of
from geomob.records.sites import Sites
from geomob.records.table import ROWS_PER_BATCH, Tracks
from geomob.resources import in_threads

if TYPE_CHECKING:
    from distributed import Client

Visits: TypeAlias = pd.DataFrame | Iterable[pd.DataFrame]
Check: TypeAlias = Callable[[pd.DataFrame], Tracks]
Result = TypeVar("Result")


def peek(tables: Visits) -> tuple[pd.DataFrame, Iterable[pd.DataFrame]]:
    """Return the first table, and all of them. A frame alone counts as a list of one."""
    tables = as_pandas(tables)
    if isinstance(tables, pd.DataFrame | str) or not isinstance(tables, Iterable):
        return tables, [tables]
    frames = iter(tables)
    first = next(frames, None)
    if (converted := as_pandas(first)) is not first:
        rest = chain([converted], map(as_pandas, frames))
        return converted, rest if frames is tables else list(rest)
    if not isinstance(first, pd.DataFrame):
        raise InputError("There are no batches of visits. An iterator can be used only once.")
    return first, chain([first], frames) if frames is tables else tables


class Batches:
    """Visits over which a function can be run in parallel. What is in memory is checked only once.

    ``check`` turns a frame into ``Tracks``. ``first`` is the first frame's.
    """

    def __init__(self, visits: Visits | Tracks, check: Check = tracks_of) -> None:
        self._check = check
        self._stream: Iterable[pd.DataFrame] = ()
        self._sites: Sites | None = None
        self._has_counted = False
        if isinstance(visits, Tracks):
            self._held = [visits]
        else:
            first, frames = peek(visits)
            if isinstance(frames, list | tuple):
                self._held = list(in_threads(check, frames, None if len(frames) > 1 else 1))
            else:
                self._held, self._stream = [check(first)], frames
            if check is tracks_of and may_share_points(self._held[0].frame, frames):
                self._sites = Sites()
                self._held = [self._sites.merged(tracks) for tracks in self._held]
        self.first = self._held[0]
        self.attrs = self.first.frame.attrs
        self.can_repeat = not isinstance(self._stream, Iterator)

    def map(
        self,
        work: Callable[[Tracks], Result],
        workers: int | None = None,
        client: "Client | None" = None,
    ) -> Iterator[Result]:
        """Yield a result for each batch, in order. For a cluster, ``work`` must pickle."""
        return in_parallel(operator.call, work, self._batches(workers), workers, client)

    def with_results(
        self,
        work: Callable[[Tracks], Result],
        workers: int | None = None,
        client: "Client | None" = None,
    ) -> Iterator[tuple[Tracks, Result]]:
        """As ``map``, with each batch beside its result. No cluster has to send a batch back."""
        waiting: deque[Tracks] = deque()

        def remembered() -> Iterator[Tracks]:
            for batch in self._batches(workers):
                waiting.append(batch)
                yield batch

        for result in in_parallel(operator.call, work, remembered(), workers, client):
            yield waiting.popleft(), result

    def _batches(self, workers: int | None) -> Iterator[Tracks]:
        later: Iterator[Tracks] = in_threads(self._check, islice(self._stream, 1, None), workers)
        later = later if self._sites is None else map(self._sites.merged, later)
        for tracks in of_whole_people(chain(self._held, later)):
            if (tracks.represents is None) != (self.first.represents is None):
                raise InputError("Only some batches have 'represents'. Give it to all, or to none.")
            yield from tracks.batches() if len(tracks.time) > 2 * ROWS_PER_BATCH else [tracks]
        if self._sites is not None and not self._has_counted:
            ledger, self._has_counted = Ledger(), True
            self._sites.count_merges(ledger)
            if ledger.remarks():
                self.attrs = self.attrs | ledger.publish(self.attrs)


def of_whole_people(tables: Iterable[Tracks]) -> Iterator[Tracks]:
    """Pass tables on, and refuse them at the end if anybody was in two."""
    seen = []
    for tracks in tables:
        seen.append(tracks.users)
        yield tracks
    if len(seen) > 1 and not (users := seen[0].append(seen[1:])).is_unique:
        raise InputError(
            f"User {users[users.duplicated()][0]} is in more than one batch. "
            "Each batch must hold whole people."
        )
