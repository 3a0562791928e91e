"""Turn figures into images, on two cores if need be: Matplotlib can use only one in a process."""

import gc
import io
import signal
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor
from contextlib import contextmanager
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from geomob.resources import free_memory, worker_count

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LEAST_FREE_BYTES = 2e9
_IDLE_SECONDS = 20  # Then the process gives its memory back to a long analysis.


class Picture(NamedTuple):
    """A function of axes. Unless margins are ``fitted`` to the labels they are fixed, and quick."""

    draw: Callable[["Axes"], object]
    caption: str = ""
    wide: bool = False
    fitted: bool = True

    def png(self) -> bytes:
        """Draw the picture."""
        from matplotlib.figure import Figure

        size, image = (9, 5.5) if self.wide else (4.4, 3.4), io.BytesIO()
        figure = Figure(size, layout="constrained" if self.fitted else None)
        self.draw(figure.subplots())
        if not self.fitted:
            figure.subplots_adjust(0.2, 0.17, 0.97, 0.94)
        figure.savefig(image, format="png", dpi=130, metadata={"Software": None})
        return image.getvalue()


@contextmanager
def second_painter(workers: int | None) -> Iterator[Executor | None]:
    """Start a process for ``painted``, if there is room. It loads its libraries meanwhile."""
    if worker_count(workers) == 1 or free_memory() < _LEAST_FREE_BYTES:
        yield None
        return
    from joblib.externals.loky import ProcessPoolExecutor

    painter = ProcessPoolExecutor(1, timeout=_IDLE_SECONDS)
    try:
        # The process inherits this, and so leaves Ctrl-C to us, with no traceback of its own.
        on_interrupt = signal.signal(signal.SIGINT, signal.SIG_IGN)
        try:
            painter.submit(_get_ready)
        finally:
            signal.signal(signal.SIGINT, on_interrupt)
        yield painter
    finally:
        painter.shutdown(kill_workers=True)


def _get_ready() -> None:
    gc.disable()  # The process is too short-lived for collections to pay.
    import_module("geomob.report.analysis_report")
    Picture(lambda ax: ax.set_xlabel("$r_g$")).png()  # This loads the fonts and the formula parser.


def painted(pictures: Sequence[Picture], painter: Executor | None = None) -> list[bytes]:
    """Return each picture's image. A ``second_painter`` draws the later ones."""
    if painter is None:
        return [picture.png() for picture in pictures]
    ours = len(pictures) // 2
    try:
        theirs = painter.submit(painted, pictures[ours:])
        return painted(pictures[:ours]) + theirs.result()
    except BrokenExecutor:
        return painted(pictures)
