"""What an output is. It measures batches anywhere, adds them up in order, and finishes."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager, ExitStack, nullcontext
from pathlib import Path
from typing import Any, ClassVar

from geomob.files import AnyPath, check_output, staged
from geomob.outputs.source import Batch, Source
from geomob.records.table import Tracks
from geomob.simulation.simulation import Simulation
from geomob.written import Written


class Output(ABC):
    """Only ``measure`` and ``add`` must be supplied.

    ``measure`` runs in any thread, or on another machine. So it changes nothing, and reads no
    attribute that begins with an underscore: those stay behind.
    """

    # Whether a measure is as large as its visits, so that few batches may wait to be added.
    is_bulky = False
    # Whether it writes each part of a run to a file of its own, so that parts must be large.
    has_parts = False
    # How many of the first people's visits it is shown, by `watch`.
    watches: float = 0

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    def begin(self, cleanup: ExitStack) -> None:
        """Open what is written to."""
        return

    def wants(self, agents: slice) -> bool:
        """Say whether it has any use for some agents. Those that no output wants are not made."""
        return True

    def measuring(self, part: int) -> AbstractContextManager[Callable[[Batch], Any]]:
        """Give the function that measures one part's batches."""
        return nullcontext(self.measure)

    @abstractmethod
    def measure(self, batch: Batch) -> Any:
        """Return what a batch adds."""

    def joined(self, measures: list[Any]) -> list[Any]:
        """Shrink one part's measures before they are sent back."""
        return measures

    def watch(self, tracks: Tracks) -> None:
        """See the next of the first people's visits."""
        return

    @abstractmethod
    def add(self, measure: Any) -> None:
        """Take the next measure, in the order of the people."""


class FileOutput(Output):
    """An output that ``finish`` writes to ``self._draft``, which appears only if all goes well."""

    formats: ClassVar[tuple[str, ...]] = ()  # its suffixes, unless any name will do
    uses: ClassVar[tuple[str, ...]] = ()  # among the options that only some outputs use
    shrinks: ClassVar[str] = ""  # how, if that is not only with fewer agents or hours

    def __init__(self, file: Path, source: Source, options: Mapping[str, Any]) -> None:
        self.file, self._source, self._options = file, source, options

    @classmethod
    def check(
        cls, path: AnyPath, options: Mapping[str, Any], inputs: Iterable[AnyPath | None]
    ) -> Path:
        """Refuse, before any work, a file that cannot be written, or a malformed option."""
        return check_output(path, overwrite=options["overwrite"], inputs=inputs)

    def size(self, run: Simulation) -> float:
        """Estimate the bytes that it takes on its disk. Refuse a run that memory cannot hold."""
        return 0

    def begin(self, cleanup: ExitStack) -> None:
        """Reserve the file."""
        self._draft = cleanup.enter_context(staged(self.file, overwrite=self._options["overwrite"]))

    @abstractmethod
    def finish(self) -> Written:
        """Complete the draft, and describe the file."""
