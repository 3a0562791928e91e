"""Refuse a run that the disk cannot hold, before it starts."""

import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

from geomob.errors import TooLargeError
from geomob.outputs.output import FileOutput
from geomob.scratch import scratch_folder
from geomob.simulation.simulation import Simulation

_SURELY_FITS = 3_000_000


def require_room(run: Simulation, outputs: Sequence[FileOutput]) -> None:
    """Add up the outputs' estimates for each disk."""
    sizes = [(output.file.parent, output.size(run)) for output in outputs]
    for folder, _ in sizes:
        size = sum(own for other, own in sizes if other.stat().st_dev == folder.stat().st_dev)
        if size and size > 0.95 * (free := shutil.disk_usage(folder).free):
            remedies = dict.fromkeys(f" {own.shrinks}" for own in outputs if own.shrinks)
            raise TooLargeError(
                f"This run needs about {size / 1e9:,.1f} GB of disk, and {free / 1e9:,.1f} GB is "
                f"free in '{folder}'. Ask for fewer `agents` or `hours`, or write elsewhere."
                + "".join(remedies)
            )


def is_small(run: Simulation) -> bool:
    """Say whether a run has too few visits for their size to be worth a trial."""
    return run.expected_visits < _SURELY_FITS


def trial_bytes(file: Path, write: Callable[[Path], object]) -> int:
    """Write a sample of a file beside it, and return the size that it took."""
    with scratch_folder(file.parent) as scratch:
        write(trial := scratch / f"trial{file.suffix.lower()}")
        return trial.stat().st_size
