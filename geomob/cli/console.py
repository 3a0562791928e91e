"""What commands show while they work, and when they are done."""

import logging
import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from geomob.errors import log


def with_flags(message: str) -> str:
    """Spell the library's `size_km` as the command line's --size-km."""
    return re.sub(r"`(\w+)`", lambda match: "--" + match[1].replace("_", "-"), message)


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print(with_flags(record.getMessage()), file=sys.stderr, flush=True)


@contextmanager
def working() -> Iterator[None]:
    """Show the library's notices while a command works, and the time taken at its end."""
    began, handler, level = time.perf_counter(), _Notices(), log.level
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        yield
    except KeyboardInterrupt:
        print(
            "Stopped. No partial file was left. A --dataset resumes with the same command.",
            file=sys.stderr,
        )
        raise
    finally:
        log.removeHandler(handler)
        log.setLevel(level)
    print(f"Done in {time.perf_counter() - began:.1f} s.")


@contextmanager
def progress_bar(doing: str) -> Iterator[Callable[[int, int], None]]:
    """Give a function of the work done and in all, which moves a bar if there is a terminal."""
    from rich.console import Console
    from rich.progress import Progress

    with Progress(
        console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()
    ) as bar:
        task = bar.add_task(doing, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
