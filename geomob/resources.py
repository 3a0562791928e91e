"""The machine's cores and memory."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import psutil

from geomob.errors import TooLargeError, require_whole

Task = TypeVar("Task")
Result = TypeVar("Result")


def worker_count(workers: int | None) -> int:
    """Return the threads asked for, or else one for each core that this process may use."""
    if workers is not None:
        require_whole("workers", workers, 1, 1024)
        return int(workers)
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def in_threads(
    work: Callable[[Task], Result], tasks: Iterable[Task], workers: int | None = None
) -> Generator[Result, None, None]:
    """Yield results in order, working only a little ahead so that memory stays flat."""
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


def run_in_threads(
    work: Callable[[Task], object], tasks: Iterable[Task], workers: int | None = None
) -> None:
    """Do every task for its side effect."""
    deque(in_threads(work, tasks, workers), maxlen=0)


def spans(total: int, size: int, first: int = 0) -> Generator[slice, None, None]:
    """Cut the numbers from ``first`` up to ``total`` into consecutive slices."""
    return (slice(start, min(start + size, total)) for start in range(first, total, size))


def require_memory(size: float, what: str, remedy: str) -> None:
    """Refuse, before any work, a result of ``size`` bytes that memory cannot hold."""
    free = psutil.virtual_memory().available
    if size > 0.9 * free:
        raise TooLargeError(
            f"{what} would take about {size / 1e9:,.1f} GB of memory, "
            f"and {free / 1e9:,.1f} GB is free. {remedy}"
        )
