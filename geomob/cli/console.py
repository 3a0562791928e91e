"""What commands show while they work, and when they are done."""

import logging
import os
import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from geomob.errors import log

Progress = Callable[[int, int], None]


def with_flags(message: str) -> str:
    """Spell the library's `size_km` as the command line's --size-km."""
    return re.sub(r"`(\w+)`", lambda match: "--" + match[1].replace("_", "-"), message)


class _Notices(logging.Handler):
    """Print each notice once, though a file may serve twice, as for residents and for jobs."""

    def __init__(self) -> None:
        super().__init__()
        self._said: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if (notice := record.getMessage()) not in self._said:
            self._said.add(notice)
            print(with_flags(notice), file=sys.stderr, flush=True)


@contextmanager
def working() -> Iterator[Progress]:
    """Show the library's notices and the progress reported, and at the end the time taken."""
    began, handler, level = time.perf_counter(), _Notices(), log.level
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        with _progress_bar() as progress:
            yield progress
    except KeyboardInterrupt:
        print("Stopped. No partial file was left, and a --dataset can resume.", file=sys.stderr)
        raise
    finally:
        log.removeHandler(handler)
        log.setLevel(level)
    print(f"Done in {time.perf_counter() - began:.1f} s.")


@contextmanager
def _progress_bar() -> Iterator[Progress]:
    """Give a function of the work done and in all: for a terminal, or for the QGIS plugin."""
    if os.environ.get("GEOMOB_PROGRESS"):
        yield lambda done, total: print(f"progress: {100 * done / total:.1f}", flush=True)
    elif not sys.stderr.isatty():
        yield lambda done, total: None
    else:
        import rich.console
        import rich.progress

        console = rich.console.Console(stderr=True, soft_wrap=True, markup=False, highlight=False)
        with rich.progress.Progress(
            console=console, transient=True, redirect_stdout=sys.stdout.isatty()
        ) as bar:
            task = bar.add_task("Working", total=None)
            yield lambda done, total: bar.update(task, completed=done, total=total)
