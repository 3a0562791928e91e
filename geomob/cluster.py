"""Run tasks on this machine's threads, or on a Dask cluster, with the same results in order."""

import pickle
import threading
import uuid
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, TypeVar, cast

import geomob
from geomob.errors import GeomobError, InputError, import_extra, log
from geomob.resources import in_threads

if TYPE_CHECKING:
    from distributed import Client, Future

Shared = TypeVar("Shared")
Task = TypeVar("Task")
Result = TypeVar("Result")

_loaded: dict[str, object] = {}
_loading = threading.Lock()


@contextmanager
def connected(scheduler: str | None) -> Iterator["Client | None"]:
    """Give a client of the scheduler at an address, or None if there is no address."""
    if scheduler is None:
        yield None
        return
    try:
        client = import_extra("distributed", "dask").Client(scheduler, timeout=10)
    except (OSError, ValueError):
        raise InputError(
            f"No Dask `scheduler` answers at {scheduler}. Check the address."
        ) from None
    with client:
        yield client


def in_parallel(
    work: Callable[[Shared, Task], Result],
    shared: Shared,
    tasks: Iterable[Task],
    workers: int | None,
    client: "Client | None",
) -> Generator[Result, None, None]:
    """Yield ``work(shared, task)`` for each task. A cluster's workers unpickle ``shared`` once."""
    if client is None:
        return in_threads(partial(work, shared), tasks, workers)
    if not hasattr(client, "submit"):
        raise InputError("`client` must be a dask.distributed.Client.")
    return _on_cluster(work, shared, tasks, client)


def _on_cluster(
    work: Callable[[Shared, Task], Result], shared: Shared, tasks: Iterable[Task], client: "Client"
) -> Generator[Result, None, None]:
    def submit(function: Callable[..., object], *arguments: object) -> "Future[object]":
        with warnings.catch_warnings():
            # Dask advises scattering, but scattered data is lost for good with its worker.
            warnings.filterwarnings("ignore", "Sending large graph")
            return client.submit(function, *arguments, pure=False)

    if not client.nthreads():
        log.warning("The cluster has no workers yet. Waiting for one.")
    token, parcel = uuid.uuid4().hex, submit(bytes, pickle.dumps(shared))
    pending: deque[Future[object]] = deque()
    try:
        for task in tasks:
            call = pickle.dumps((work, task))
            pending.append(submit(_run, geomob.__version__, token, parcel, call))
            if len(pending) > 2 * sum(client.nthreads().values()):
                yield cast(Result, pending.popleft().result())
        while pending:
            yield cast(Result, pending.popleft().result())
    finally:
        client.cancel([parcel, *pending])


def _run(version: str, token: str, parcel: bytes, call: bytes) -> object:
    if version != geomob.__version__:
        raise GeomobError(
            f"A worker has geomob {geomob.__version__}, not {version}. Install the same on all."
        )
    with _loading:
        if token not in _loaded:
            _loaded.clear()
            _loaded[token] = pickle.loads(parcel)
        shared = _loaded[token]
    work, task = pickle.loads(call)
    return work(shared, task)
