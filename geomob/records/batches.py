"""The door for visits: one table or many become checked batches of whole people."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import TYPE_CHECKING, TypeAlias, TypeVar

import pandas as pd

from geomob.cluster import in_parallel
from geomob.errors import InputError
from geomob.records.preparation import tracks_of
from geomob.records.table import ROWS_PER_BATCH, Tracks
from geomob.resources import in_threads

if TYPE_CHECKING:
    from distributed import Client

Visits: TypeAlias = pd.DataFrame | Iterable[pd.DataFrame]
Check: TypeAlias = Callable[[pd.DataFrame], Tracks]
Result = TypeVar("Result")


def peek(tables: Visits) -> tuple[pd.DataFrame, Iterable[pd.DataFrame]]:
    """Return the first table, and all of them. A frame alone counts as a list of one."""
    if isinstance(tables, pd.DataFrame | str) or not isinstance(tables, Iterable):
        return tables, [tables]
    frames = iter(tables)
    first = next(frames, None)
    if not isinstance(first, pd.DataFrame):
        raise InputError("There are no batches of visits. An iterator can be used only once.")
    return first, chain([first], frames) if frames is tables else tables


class Batches:
    """Visits over which a function can be run in parallel. What is in memory is checked only once.

    ``check`` turns a frame into ``Tracks``. ``first`` is the first frame's.
    """

    def __init__(self, visits: Visits | Tracks, check: Check = tracks_of) -> None:
        self._check = check
        self._unread: Iterable[pd.DataFrame] = ()
        if isinstance(visits, Tracks):
            self._held, self.can_repeat = [visits], True
        else:
            first, frames = peek(visits)
            self.can_repeat = not isinstance(frames, Iterator)
            if isinstance(frames, list | tuple):
                self._held = list(in_threads(check, frames, None if len(frames) > 1 else 1))
            else:
                self._held, self._unread = [check(first)], frames
        self.first = self._held[0]
        self.attrs = self.first.frame.attrs
        self._is_one_table = len(self._held) == 1 and self._unread == ()

    def map(
        self,
        work: Callable[[Tracks], Result],
        workers: int | None = None,
        client: "Client | None" = None,
    ) -> Iterator[Result]:
        """Yield a result for each batch, in order. For a cluster, ``work`` must pickle."""
        users = []
        job = self._check, work
        for own, result in in_parallel(_users_and_result, job, self._tasks(), workers, client):
            users += [] if self._is_one_table else [own]
            yield result
        if users:
            _require_whole_people(users[0].append(users[1:]))

    def _tasks(self) -> Iterator[Tracks | pd.DataFrame]:
        for tracks in self._held:
            yield from tracks.batches()
        for frame in islice(self._unread, 1, None):
            # A small batch is checked by whichever thread takes it.
            yield from self._check(frame).batches() if len(frame) > 2 * ROWS_PER_BATCH else [frame]


def _users_and_result(
    job: tuple[Check, Callable[[Tracks], Result]], batch: Tracks | pd.DataFrame
) -> tuple[pd.Index, Result]:
    check, work = job
    tracks = batch if isinstance(batch, Tracks) else check(batch)
    return tracks.users, work(tracks)


def _require_whole_people(users: pd.Index) -> None:
    if not users.is_unique:
        raise InputError(
            f"User {users[users.duplicated()][0]} is in more than one batch. "
            "Each batch must hold whole people."
        )
