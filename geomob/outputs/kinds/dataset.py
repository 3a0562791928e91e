"""Write every visit to a folder of Parquet parts. Each worker writes its own."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from geomob.errors import counted, log
from geomob.files import AnyPath, check_place
from geomob.outputs.dataset_folder import DatasetFolder
from geomob.outputs.kinds.visit_table import VisitTable
from geomob.outputs.source import Batch, Simulated
from geomob.simulation.simulation import Simulation
from geomob.written import Written


class Dataset(VisitTable):
    """The parts that an interrupted run lacks. Whoever claimed the folder gives it its name."""

    formats = ()
    is_bulky, has_parts = False, True

    def __init__(self, file: Path, source: Simulated, options: Mapping[str, Any]) -> None:
        super().__init__(file, source, options)
        self.folder = DatasetFolder(file.resolve())
        self.record, self.part_size = source.record(), source.part_size
        self._parts = -(-source.people // source.part_size)

    @classmethod
    def check(
        cls, path: AnyPath, options: Mapping[str, Any], inputs: Iterable[AnyPath | None]
    ) -> Path:
        """Refuse a folder that has nowhere to go."""
        check_place(Path(path).expanduser().resolve(), inputs)
        return Path(path).expanduser()

    def size(self, run: Simulation) -> float:
        """Leave out what is written already."""
        return max(
            self._bytes_as(self.folder.path.with_name("part"), run) - self.folder.bytes_done(), 0
        )

    def begin(self, cleanup: ExitStack) -> None:
        """Start, or resume the same run."""
        if self.folder.begin(self.record | {"parts": self._parts}, self._options["overwrite"]):
            log.info(f"Resuming from '{self.folder.staging.name}'.")

    def wants(self, agents: slice) -> bool:
        """Say whether their part is still to be written."""
        return not self.folder.has(agents.start // self.part_size)

    @contextmanager
    def measuring(self, part: int) -> Iterator[Callable[[Batch], None]]:
        """Write the part as its batches come."""
        with self.folder.writing(part, self.record) as writer:
            yield lambda batch: writer.write(self.measure(batch))

    def add(self, measure: None) -> None:
        """Nothing comes back."""

    def finish(self) -> Written:
        """Count what the parts hold."""
        notes = [f"{counted(self._parts, 'Parquet file')}."]
        people, seed = self._source.people, self.record["seed"]
        return Written.of_visits(self.file, people, self.folder.count_visits(), notes, seed)
