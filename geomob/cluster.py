"""Run tasks on this machine's threads, or on a Dask cluster, with the same results in order."""

import io
import pickle
import threading
import uuid
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple, TypedDict, TypeVar, cast
from weakref import WeakKeyDictionary

import geomob
from geomob.errors import GeomobError, InputError, import_extra, log
from geomob.options import Option
from geomob.resources import in_threads

if TYPE_CHECKING:
    from distributed import Client, Future

Shared = TypeVar("Shared")
Task = TypeVar("Task")
Result = TypeVar("Result")


class Threads(TypedDict, total=False):
    """How many cores a function may use."""

    workers: Annotated[int | None, Option("Threads. Default: one for each core.", int)]


class Parallel(Threads, total=False):
    """Where a function may run."""

    client: Annotated[
        "Client | None", Option("A cluster to run on.", None, takes="dask.distributed.Client")
    ]


class Lasting:
    """A large thing that does not change. Workers get it once, for as many calls as it lives."""


class _Parcel(NamedTuple):
    """An object's bytes on a cluster."""

    token: str
    content: "Future[object]"
    refers_to: dict[str, "Future[object]"]  # the parcels of the lasting things in it


_sent: WeakKeyDictionary[Lasting, _Parcel] = WeakKeyDictionary()
_loaded: dict[str, object] = {}  # in a worker, by token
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
    if not client.nthreads():
        log.warning("The cluster has no workers yet. Waiting for one.")
    parcel = _send(shared, client)
    parcels = [*parcel.refers_to.items(), (parcel.token, parcel.content)]
    pending: deque[Future[object]] = deque()
    try:
        for task in tasks:
            call = pickle.dumps((work, task))
            pending.append(client.submit(_run, geomob.__version__, parcels, call, pure=False))
            if len(pending) > 2 * sum(client.nthreads().values()):
                yield cast(Result, pending.popleft().result())
        while pending:
            yield cast(Result, pending.popleft().result())
    finally:
        client.cancel([parcel.content, *pending])


def _send(thing: object, client: "Client") -> _Parcel:
    """Put an object on a cluster, with a token in place of each lasting thing in it."""
    refers_to: dict[str, Future[object]] = {}

    class Packer(pickle.Pickler):
        def persistent_id(self, part: object) -> str | None:
            if part is thing or not isinstance(part, Lasting):
                return None
            sent = _sent.get(part)
            if not sent or sent.content.client is not client or sent.content.cancelled():
                sent = _sent[part] = _send(part, client)
            refers_to.update(sent.refers_to | {sent.token: sent.content})
            return sent.token

    Packer(packed := io.BytesIO()).dump(thing)
    with warnings.catch_warnings():
        # Dask advises scattering, but scattered data is lost for good with its worker.
        warnings.filterwarnings("ignore", "Sending large graph")
        content: Future[Any] = client.submit(bytes, packed.getvalue(), pure=False)
    return _Parcel(uuid.uuid4().hex, content, refers_to)


class _Unpacker(pickle.Unpickler):
    def persistent_load(self, token: str) -> object:
        return _loaded[token]


def _run(version: str, parcels: list[tuple[str, bytes]], call: bytes) -> object:
    """Do a task in a worker. Each parcel refers only to those before it, and the last is shared."""
    if version != geomob.__version__:
        raise GeomobError(
            f"A worker has geomob {geomob.__version__}, not {version}. Install the same on all."
        )
    with _loading:
        for token in _loaded.keys() - dict(parcels).keys():
            del _loaded[token]
        for token, content in parcels:
            if token not in _loaded:
                _loaded[token] = _Unpacker(io.BytesIO(content)).load()
        shared = _loaded[token]
    work, task = pickle.loads(call)
    return work(shared, task)
