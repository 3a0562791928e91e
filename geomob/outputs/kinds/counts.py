"""Count a run's presence, flows and mixing a part at a time, and write them in pieces.

Partial sums are kept on disk beside the output. With ``steps``, the slices depend on when the run
ends, so the agents' times are drawn first. Only for a mixed model with a fitted clock does that
take a run of its own.
"""

from abc import abstractmethod
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import pandas as pd

from geomob.errors import InputError, counted
from geomob.files import AnyPath
from geomob.flows.counting import FlowRules
from geomob.io.table_writers import TABLE_FORMATS, TableWriter, to_arrow, write_tables
from geomob.measures.by_mode import SLOTS, has_modes
from geomob.measures.population.presence import people_by_slice
from geomob.measures.slicing import Period
from geomob.measures.sums import KEYS_IN_MEMORY, RunningSums, Sums, add_sums
from geomob.outputs.capacity import trial_bytes
from geomob.outputs.output import FileOutput
from geomob.outputs.source import Batch, Simulated, extent_of
from geomob.records.calendar import parse_every, slice_edges
from geomob.resources import require_memory, spans
from geomob.scratch import room_for
from geomob.simulation.simulation import Simulation
from geomob.written import Written

_ROWS_AT_ONCE, _TRIAL_ROWS, _BYTES_PER_SUM = 500_000, 10_000, 16


class Count(NamedTuple):
    """What some agents add to a table."""

    sums: Sums
    trips_left_out: Counter[str]  # by reason


class Counts(FileOutput):
    """A table of sums by slice of time and by one zone or two."""

    formats = TABLE_FORMATS
    uses: ClassVar[tuple[str, ...]] = ("every",)
    shrinks = "Counts shrink with a longer `every`, and with larger zones."
    name: ClassVar[str]
    zones_in_a_row: ClassVar[int] = 2
    every: str | None = "1h"
    parts_of_a_cell = 1
    _source: Simulated

    def __init__(self, file: Path, source: Simulated, options: Mapping[str, Any]) -> None:
        super().__init__(file, source, options)
        self.territory, self.every = source.run.territory, options["every"] or self.every
        # The end of a run with `steps` takes long to find, so until it begins the sample's serves.
        self._cover(source.period if source.run.hours else extent_of(source.first))

    @classmethod
    def check(
        cls, path: AnyPath, options: Mapping[str, Any], inputs: Iterable[AnyPath | None]
    ) -> Path:
        """Refuse slices that are malformed too."""
        if options["every"] is not None:
            parse_every(options["every"])
        return super().check(path, options, inputs)

    def _cover(self, period: Period) -> None:
        self.period = period
        self.edges = slice_edges(*period, self.every or "1h", self._source.run.clock)

    @abstractmethod
    def table(self, sums: Sums) -> pd.DataFrame:
        """Name the keys of some rows."""

    def size(self, run: Simulation) -> float:
        """Scale the sample's sums up, as far as the table has cells for them."""
        source = self._source
        keys, amounts = self.measure(source.sample).sums
        self._require_memory(run, len(keys))
        cells = (len(self.territory) + 1) ** self.zones_in_a_row * self.parts_of_a_cell
        cells *= len(self.edges) if self.every else 1
        sums = len(keys) * run.agents / len(source.first)
        if min(sums, cells) <= KEYS_IN_MEMORY // 2:
            return 0
        trial = to_arrow(self.table(Sums(keys[:_TRIAL_ROWS], amounts[:_TRIAL_ROWS])))
        row = trial_bytes(self.file, partial(write_tables, tables=[trial])) / len(trial)
        spilt = min(sums, cells * -(-run.agents // source.part_size)) * _BYTES_PER_SUM
        return min(sums, cells) * row + spilt

    def _require_memory(self, run: Simulation, sums_of_sample: int) -> None:
        at_once = min(run.agents, self._source.part_size * (2 * run.workers + 2))
        size = sums_of_sample * _BYTES_PER_SUM * max(at_once / len(self._source.first), 3)
        require_memory(size, "Those counts", self.shrinks)

    def begin(self, cleanup: ExitStack) -> None:
        """Lay out the slices of the whole run."""
        super().begin(cleanup)
        if self.every:
            self._cover(self._source.period)
        self._totals = cleanup.enter_context(RunningSums(self._draft.parent))
        self._trips_left_out = Counter[str]()

    def joined(self, measures: list[Count]) -> list[Count]:
        """Add a part's batches up."""
        sums, left_out = zip(*measures, strict=True)
        return [Count(add_sums(sums), sum(left_out, Counter()))]

    def add(self, measure: Count) -> None:
        """Add to the totals, which spill to the disk."""
        self._trips_left_out += measure.trips_left_out
        with room_for(self.file):
            self._totals.add(measure.sums)

    def finish(self) -> Written:
        """Write the table in pieces short enough to name. An empty one still gets its header."""
        record, rows = self._source.record(), 0
        with room_for(self.file), closing(TableWriter(self._draft, record)) as writer:
            for keys, amounts in self._totals:
                rows += len(keys)
                for some in spans(max(len(keys), 1), _ROWS_AT_ONCE):
                    writer.write(to_arrow(self.table(Sums(keys[some], amounts[some]))))
        notes = [f"Slices of {self.every} count from midnight in {self.edges.tz}."] * bool(
            self.every
        )
        notes += [f"Trips left out {why}: {n:,.0f}." for why, n in self._trips_left_out.items()]
        content = f"{counted(rows, 'row')} of {self.name}"
        return Written(self.file, content, notes, seed=record["seed"])


class Mixing(Counts):
    """The mean residents of each zone in each zone."""

    name = "mixing"

    def size(self, run: Simulation) -> float:
        """The sample alone may be too much to count, as each of its homes is in every slice."""
        homes = min(len(self._source.first), len(self.territory))
        self._require_memory(run, homes * len(self.edges))
        return super().size(run)

    def measure(self, batch: Batch) -> Count:
        """Average the people over each slice."""
        by_home = self.zones_in_a_row == 2
        return Count(batch.stays().mean_people(self.edges.asi8, self.period, by_home), Counter())

    def table(self, sums: Sums) -> pd.DataFrame:
        """Name the slices and the zones."""
        return people_by_slice(sums, self.edges, self.territory, self.zones_in_a_row == 2)


class Presence(Mixing):
    """The mean people in each zone, wherever they live."""

    name, zones_in_a_row = "presence", 1


class Od(Counts):
    """The trips from each zone to each."""

    name, every = "od", None
    uses = ("every", "within_zones", "by_mode")

    def __init__(self, file: Path, source: Simulated, options: Mapping[str, Any]) -> None:
        super().__init__(file, source, options)
        rules = FlowRules(len(self.territory), options["within_zones"], options["by_mode"])
        self.rules = rules.sliced(source.first.time, self.every, source.run.clock)
        self.parts_of_a_cell = SLOTS if rules.by_mode else 1
        if rules.by_mode and not has_modes(source.first.frame):
            raise InputError(
                f"`by_mode` does not apply to {source.run.model.name}, whose trips have no modes. "
                "Use the `model` daily."
            )

    def finish(self) -> Written:
        """Say what to do about a territory that has no pairs of zones."""
        written = super().finish()
        if len(self.territory) == 1:
            written.notes.append(
                "A single zone has no trips between zones. Cut it up with tessellate, and run on "
                "those cells."
            )
        return written

    def measure(self, batch: Batch) -> Count:
        """Count the trips, by the slice that they arrive in if there are slices."""
        trips = self.rules.count_visits(batch.tracks, batch.zoned().zone_of_visit())
        slicing = self.rules.slicing
        sums = slicing.by_slice([trips.sums], self.edges) if slicing else trips.sums
        return Count(sums, Counter(trips.left_out))

    def table(self, sums: Sums) -> pd.DataFrame:
        """Name the pairs, and any slices."""
        edges, is_whole = self.edges if self.every else None, self._source.first.represents is None
        return self.rules.table(sums, self.territory.ids, edges, is_whole)
