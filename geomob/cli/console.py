"""What commands show while they work, and when they are done."""

import logging
import re
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from geomob.errors import log

if TYPE_CHECKING:
    import pandas as pd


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
        print("Stopped. No partial file was left.", file=sys.stderr)
        raise
    finally:
        log.removeHandler(handler)
        log.setLevel(level)
    print(f"Done in {time.perf_counter() - began:.1f} s.")


def with_progress(batches: Iterable["pd.DataFrame"], agents: int) -> Iterator["pd.DataFrame"]:
    """Pass simulated batches through, with a progress bar if there is a terminal."""
    from rich.console import Console
    from rich.progress import Progress

    with Progress(
        console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()
    ) as progress:
        task = progress.add_task("Simulating", total=agents)
        for batch in batches:
            progress.update(task, completed=int(batch["user"].iloc[-1]) + 1)
            yield batch
