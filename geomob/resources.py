"""The cores and the memory that this process may use, and how far its work on them has come.

Long work names its stages, which only a command watches. A stage costs next to nothing. Only the
thread that watches has any: the threads and the workers that it hands tasks to say nothing.
"""

import re
import sys
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import TypeVar

import psutil

from geomob.errors import TooLargeError, require_whole

Task = TypeVar("Task")
Result = TypeVar("Result")

_OWN_GROUPS = Path("/proc/self/cgroup")
_GROUPS = Path("/sys/fs/cgroup")
# By controller, for cgroups v2 and v1: the files of limit and use, and the lines on cached files.
_MEMORY_FILES = {
    "": ("memory.max", "memory.current", "(?:in)?active_file"),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_(?:in)?active_file"),
}


@dataclass(eq=False)
class Stage:
    """A part of the work, with the share of it that is done, if that is known."""

    words: str
    share: float | None = None
    so_far: str = ""  # such as "1,200 rows", where the whole is not known
    began: float = field(default_factory=time.perf_counter)


_open: ContextVar[list[Stage]] = ContextVar("stages")


@contextmanager
def watched() -> Iterator[list[Stage]]:
    """Give a list that always holds this thread's open stages, from the outermost."""
    token = _open.set([])
    try:
        yield _open.get()
    finally:
        _open.reset(token)


@contextmanager
def stage(words: str) -> Iterator[Stage]:
    """Name the work of a block, or of a function that this decorates."""
    stages = _open.get([])
    stages.append(own := Stage(words))
    try:
        yield own
    finally:
        stages.remove(own)


def tracked(
    words: str, items: Iterable[Result], total: int | None = None
) -> Generator[Result, None, None]:
    """Yield items within a stage that counts them. With no ``total``, they are listed first."""
    if total is None:
        total = len(items := list(items))
    with stage(words) as own:
        own.share = 0
        for done, item in enumerate(items, 1):
            yield item
            own.share = done / total


def worker_count(workers: int | None) -> int:
    """Return the threads asked for, or else one for each core that this process may use."""
    if workers is not None:
        require_whole("workers", workers, 1, 1024)
        return int(workers)
    import joblib  # Imported late, to keep --help quick.

    return joblib.cpu_count()


@contextmanager
def with_serial_algebra() -> Iterator[None]:
    """Keep BLAS to one thread. On the tiny matrices of a search, more only wait for each other."""
    from threadpoolctl import threadpool_limits  # Imported late, as joblib is.

    with threadpool_limits(1, "blas"):
        yield


def in_threads(
    work: Callable[[Task], Result],
    tasks: Iterable[Task],
    workers: int | None = None,
    doing: str = "",
) -> Generator[Result, None, None]:
    """Yield results in order, working only a little ahead so that memory stays flat.

    ``doing`` names a stage whose progress counts the tasks, which are then all listed first.
    """
    if doing:
        tasks = list(tasks)
        yield from tracked(doing, in_threads(work, tasks, workers), len(tasks))
        return
    count = worker_count(workers)
    if count == 1:
        yield from map(work, tasks)
        return
    pool = ThreadPoolExecutor(count, thread_name_prefix="geomob")
    pending: deque[Future[Result]] = deque()
    try:
        for task in tasks:
            pending.append(pool.submit(work, task))
            if len(pending) > 2 * count:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def read_ahead(items: Generator[Result, None, None]) -> Generator[Result, None, None]:
    """Make each item in a thread while the last is in use. Whoever wants only one starts none."""
    with closing(items), ThreadPoolExecutor(1, thread_name_prefix="geomob") as pool:
        yield from islice(items, 1)
        coming = pool.submit(list, islice(items, 1))
        while ready := coming.result():
            coming = pool.submit(list, islice(items, 1))
            yield ready.pop()


def run_in_threads(
    work: Callable[[Task], object],
    tasks: Iterable[Task],
    workers: int | None = None,
    doing: str = "",
) -> None:
    """Do every task for its side effect."""
    deque(in_threads(work, tasks, workers, doing), maxlen=0)


def spans(total: int, size: int, first: int = 0) -> Generator[slice, None, None]:
    """Cut the numbers from ``first`` up to ``total`` into consecutive slices."""
    return (slice(start, min(start + size, total)) for start in range(first, total, size))


def free_memory() -> int:
    """Return the bytes that this process can still take, within a container's limit and ulimit."""
    room = [psutil.virtual_memory().available]
    if sys.platform == "linux":
        room += [*_room_under_ulimit(), *_room_in_control_groups()]
    return max(min(room), 0)


def _room_under_ulimit() -> Iterator[int]:
    process = psutil.Process()
    used = process.memory_info()
    for kind, taken in ((psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data)):
        limit, _ = process.rlimit(kind)
        if limit != psutil.RLIM_INFINITY:
            yield limit - taken


def _room_in_control_groups() -> Iterator[int]:
    """Yield what is left in this process's group and each above it: a container, or a batch job."""
    for line in _OWN_GROUPS.read_text().splitlines() if _OWN_GROUPS.exists() else ():
        _, controller, path = line.split(":", 2)
        if controller not in _MEMORY_FILES:
            continue
        limit_file, use_file, cache_lines = _MEMORY_FILES[controller]
        own = Path(path.lstrip("/"))
        for group in (_GROUPS / controller / name for name in (own, *own.parents)):
            # A group may be out of sight, or have "max" for its limit.
            with suppress(OSError, ValueError):
                limit, used = (int((group / name).read_text()) for name in (limit_file, use_file))
                usage = (group / "memory.stat").read_text()
                # Cached files count as use, but give way.
                cached = re.findall(rf"^{cache_lines} (\d+)", usage, re.MULTILINE)
                yield limit - used + sum(map(int, cached))


def require_memory(size: float, what: str, remedy: str) -> None:
    """Refuse, before any work, a result of ``size`` bytes that memory cannot hold."""
    free = free_memory()
    if size > 0.9 * free:
        raise TooLargeError(
            f"{what} would take about {size / 1e9:,.1f} GB of memory, "
            f"and {free / 1e9:,.1f} GB is free. {remedy}"
        )
