"""Long work says what it is doing, and how far it is. Only a command looks.

A stage costs next to nothing, so work need not know whether it will be long. Only the thread that
watches has stages: the threads and the workers that it hands tasks to say nothing.
"""

import time
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import TypeVar

Item = TypeVar("Item")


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
    words: str, items: Iterable[Item], total: int | None = None
) -> Generator[Item, None, None]:
    """Yield items within a stage that counts them. With no ``total``, they are listed first."""
    if total is None:
        total = len(items := list(items))
    with stage(words) as own:
        own.share = 0
        for done, item in enumerate(items, 1):
            yield item
            own.share = done / total
