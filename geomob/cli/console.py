"""What commands show while they work, and when they are done."""

import logging
import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from geomob.cli.status import showing_progress
from geomob.errors import log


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
            print(with_flags(notice) + "\n", end="", file=sys.stderr, flush=True)


@contextmanager
def working() -> Iterator[None]:
    """Show the library's notices and its progress, and at the end the time taken."""
    began, handler, level = time.perf_counter(), _Notices(), log.level
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        with showing_progress():
            yield
    except KeyboardInterrupt:
        print("Stopped. No partial file was left, and a --dataset can resume.", file=sys.stderr)
        raise
    finally:
        log.removeHandler(handler)
        log.setLevel(level)
    print(f"Done in {time.perf_counter() - began:.1f} s.")
