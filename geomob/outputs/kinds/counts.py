"""Count a run's presence, flows and mixing a part at a time, and write them in pieces."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self

import pandas as pd
import pyarrow as pa

from geomob.cluster import in_parallel
from geomob.engine.mover import Batch
from geomob.errors import InputError, counted
from geomob.files import AnyPath, check_output, staged
from geomob.flows.counting import FlowRules, flows_frame
from geomob.io.table_writers import TABLE_FORMATS, to_arrow, write_tables
from geomob.measures.population.presence import people_by_slice
from geomob.measures.population.stays import Stays
from geomob.measures.population.totals import Zoned
from geomob.measures.slicing import Period, Slicing
from geomob.measures.sums import RunningSums, Sums, add_sums
from geomob.records.calendar import parse_every, slice_edges
from geomob.records.table import Tracks, check_visits
from geomob.resources import in_threads, spans
from geomob.scratch import room_for
from geomob.simulation.period import clock_of, period_of
from geomob.simulation.record import Record
from geomob.simulation.simulation import Simulation
from geomob.territory.territory import Territory
from geomob.written import Written

if TYPE_CHECKING:
    from distributed import Client

_ROWS_AT_ONCE = 500_000


class CountOptions(NamedTuple):
    """The tables that were asked for."""

    files: dict[str, Path]  # under presence, od and mixing
    every: str | None
    within_zones: bool

    @classmethod
    def checked(
        cls,
        paths: dict[str, AnyPath | None],
        every: str | None,
        within_zones: bool,
        overwrite: bool,
        inputs: list[AnyPath | None],
    ) -> Self:
        """Refuse, before any work, what cannot be written or would not be used."""
        check = partial(check_output, overwrite=overwrite, inputs=inputs, formats=TABLE_FORMATS)
        files = {name: check(path) for name, path in paths.items() if path is not None}
        if every is not None and not files:
            raise InputError("`every` slices `presence`, `od` or `mixing`. Give one of those too.")
        if within_zones and "od" not in files:
            raise InputError("`within_zones` adds to the trips in `od`. Give that too.")
        if every is not None:
            parse_every(every)
        return cls(files, every, within_zones)


class CountPart(NamedTuple):
    """What some agents add to each table."""

    sums: dict[str, Sums]
    trips_left_out: Counter[str]  # by reason

    @classmethod
    def sum_of(cls, parts: list[Self]) -> Self:
        """Add up batches."""
        sums = {name: add_sums(part.sums[name] for part in parts) for name in parts[0].sums}
        return cls(sums, sum((part.trips_left_out for part in parts), Counter()))


@dataclass(frozen=True)
class Counting:
    """How one run's batches are counted. Its slices are known before it starts."""

    options: CountOptions
    territory: Territory
    period: Period
    edges: pd.DatetimeIndex
    rules: FlowRules
    is_weighted: bool

    @classmethod
    def for_run(
        cls, options: CountOptions, run: Simulation, sample: Tracks, period: Period | None = None
    ) -> Self:
        """Lay out the slices. Those of a run with ``steps`` reach only as far as the sample."""
        period = period or period_of(run, sample)
        zones, clock, every = len(run.territory), clock_of(run), options.every
        slicing = None if every is None else Slicing.near(sample.time, every, clock, zones**2)
        rules = FlowRules(zones, options.within_zones, slicing)
        edges = slice_edges(*period, every or "1h", clock)
        return cls(options, run.territory, period, edges, rules, sample.represents is not None)

    def to_the_end(self, run: Simulation, sample: Tracks, client: "Client | None") -> Self:
        """Cover all of a run with ``steps``, whose end is found only by making them."""
        if run.run.hours is not None:
            return self
        periods = in_parallel(_period_of_batch, run, run.batches(), run.workers, client)
        return self.for_run(self.options, run, sample, max(periods))

    def count(self, batch: Zoned) -> CountPart:
        """Count a batch, in any thread or on any machine."""
        part, names = CountPart({}, Counter()), self.options.files.keys()
        if means := names - {"od"}:
            stays = Stays.of(batch)
            for name in means:
                part.sums[name] = stays.mean_people(self.edges.asi8, self.period, name == "mixing")
        if "od" in names:
            trips = self.rules.count_visits(batch.tracks, batch.zone_of_visit())
            slicing = self.rules.slicing
            part.sums["od"] = slicing.by_slice([trips.sums], self.edges) if slicing else trips.sums
            part.trips_left_out.update(trips.left_out)
        return part

    def table(self, name: str, sums: Sums) -> pa.Table:
        """Name the keys of some of a table's rows."""
        if name != "od":
            return to_arrow(people_by_slice(sums, self.edges, self.territory, name == "mixing"))
        edges = self.edges if self.rules.slicing else None
        return to_arrow(flows_frame(sums, self.territory.ids, edges, not self.is_weighted))

    def slices(self, name: str) -> str | None:
        """Return the length of a table's slices. Flows have none unless it is given."""
        return self.options.every or (None if name == "od" else "1h")

    def most_rows(self, name: str) -> int:
        """Return the rows that a table would have if no cell were empty."""
        cells = (len(self.territory) + 1) ** (1 if name == "presence" else 2)
        return cells * len(self.edges) if self.slices(name) else cells


def _period_of_batch(run: Simulation, batch: Batch) -> Period:
    return period_of(run, check_visits(run.visits(batch)))


class CountFiles:
    """Adds up a run's parts. The files appear once ``cleanup`` ends without an error."""

    def __init__(self, counting: Counting, overwrite: bool, cleanup: ExitStack) -> None:
        self._counting, self._files = counting, counting.options.files
        self._drafts, self._totals, self._trips_left_out = {}, {}, Counter[str]()
        for name, file in self._files.items():
            self._drafts[name] = cleanup.enter_context(staged(file, overwrite=overwrite))
            self._totals[name] = cleanup.enter_context(RunningSums(self._drafts[name].parent))

    def add(self, part: CountPart) -> None:
        """Take the next part."""
        self._trips_left_out += part.trips_left_out
        for name, sums in part.sums.items():
            with room_for(self._files[name]):
                self._totals[name].add(sums)

    def finish(self, record: Record, workers: int) -> list[Written]:
        """Write every table."""
        return list(in_threads(partial(self._write, record), self._files, workers))

    def _write(self, record: Record, name: str) -> Written:
        counting, rows = self._counting, 0

        def tables() -> Iterator[pa.Table]:
            nonlocal rows
            for sums in _in_pieces(self._totals[name]):
                rows += len(sums.keys)
                yield counting.table(name, sums)

        with room_for(self._files[name]):
            write_tables(self._drafts[name], tables(), record)
        content, notes = f"{counted(rows, 'row')} of {name}", []
        if every := counting.slices(name):
            notes.append(f"Slices of {every} count from midnight in {counting.edges.tz}.")
        if name == "od":
            left_out = self._trips_left_out.items()
            notes += [f"Trips left out {reason}: {trips:,.0f}." for reason, trips in left_out]
        return Written(self._files[name], content, notes, seed=record["seed"])


def _in_pieces(totals: Iterable[Sums]) -> Iterator[Sums]:
    """Cut sums short enough to name. An empty table still gets one piece, for its header."""
    for keys, amounts in totals:
        for rows in spans(max(len(keys), 1), _ROWS_AT_ONCE):
            yield Sums(keys[rows], amounts[rows])
