"""Show the stages of the work: as a bar in a terminal, or as lines for the QGIS plugin."""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from geomob.resources import Stage, watched

_GLANCE, _WORTH_SHOWING, _LONGEST_SILENCE = 0.2, 0.5, 3  # in seconds
_UNNAMED = "Working"


class Status(NamedTuple):
    """What to show of the work."""

    words: str
    percent: float | None
    so_far: str = ""

    @classmethod
    def of(cls, stages: list[Stage], now: float) -> "Status":
        """Name the first and last stages that have lasted, with the share of the widest."""
        lasting = [own for own in stages if now - own.began >= _WORTH_SHOWING]
        words = dict.fromkeys(own.words for own in lasting[:1] + lasting[-1:])
        percents = (100 * own.share for own in lasting if own.share is not None)
        so_far = lasting[-1].so_far if lasting else ""
        return cls(": ".join(words) or _UNNAMED, next(percents, None), so_far)

    def __str__(self) -> str:
        return ", ".join(filter(None, [self.words, self.so_far]))


Show = Callable[[Status], object]


@contextmanager
def showing_progress() -> Iterator[None]:
    """Look at the stages from a thread, so that even a long kernel is seen to be at work."""
    is_for_plugin = bool(os.environ.get("GEOMOB_PROGRESS"))
    if not (is_for_plugin or sys.stderr.isatty()):
        yield
        return
    with watched() as stages, _as_lines() if is_for_plugin else _as_bar() as show:
        is_over = threading.Event()

        def look() -> None:
            while not is_over.wait(_GLANCE):
                show(Status.of(stages.copy(), time.perf_counter()))

        looking = threading.Thread(target=look, daemon=True)
        looking.start()
        try:
            yield
        finally:
            is_over.set()
            looking.join()


@contextmanager
def _as_lines() -> Iterator[Show]:
    """Print what changes, for the QGIS plugin. If nothing does for long, print the time."""
    shown = Status(_UNNAMED, None)
    began = said_at = time.perf_counter()

    def show(status: Status) -> None:
        nonlocal shown, said_at
        now, lines = time.perf_counter(), ""
        is_new = status.words not in (shown.words, _UNNAMED)
        if is_new or now - said_at >= _LONGEST_SILENCE:
            lines += f"doing: {status} ({now - began:.0f} s)\n"
        if status.percent != shown.percent:
            lines += f"progress: {status.percent or 0:.1f}\n"
        if lines:
            print(lines, end="", flush=True)  # In one write, so that no notice comes between.
            shown, said_at = status, now

    yield show
    print("progress: 100", flush=True)


@contextmanager
def _as_bar() -> Iterator[Show]:
    import rich.console
    import rich.progress as bars

    console = rich.console.Console(stderr=True, soft_wrap=True, markup=False, highlight=False)
    columns = *bars.Progress.get_default_columns()[:3], bars.TimeElapsedColumn()
    with bars.Progress(
        *columns, console=console, transient=True, redirect_stdout=sys.stdout.isatty()
    ) as bar:
        task = bar.add_task(_UNNAMED, total=None)

        def show(status: Status) -> None:
            # With no total the bar pulses. It stays short of the end, which would stop its clock.
            bar.tasks[0].total = None if status.percent is None else 100
            bar.update(task, description=str(status), completed=min(status.percent or 0, 99))

        yield show
