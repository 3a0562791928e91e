"""Write every visit to a table, with its zone where that says more than its location."""

from collections.abc import Mapping
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

import pyarrow as pa
import pyarrow.parquet as pq

from geomob.compiled import Floats, Ints, kernel
from geomob.errors import InputError, log
from geomob.geo.index import NOWHERE
from geomob.io.table_writers import TABLE_FORMATS, TableWriter, to_arrow, write_tables
from geomob.measures.population.totals import zones_of_visits
from geomob.notices import Notices
from geomob.outputs.capacity import is_small, trial_bytes
from geomob.outputs.output import FileOutput
from geomob.outputs.source import Batch, Recorded, Source
from geomob.records.table import Tracks, as_times
from geomob.simulation.record import Record
from geomob.simulation.simulation import Simulation
from geomob.territory.territory import Territory
from geomob.written import Written


class VisitTable(FileOutput):
    """Parquet or CSV. The visits get a ``zone`` if any of them needs one."""

    formats: ClassVar[tuple[str, ...]] = TABLE_FORMATS
    is_bulky = True

    def __init__(self, file: Path, source: Source, options: Mapping[str, Any]) -> None:
        super().__init__(file, source, options)
        self.territory, self.adds_zone, self.is_surveyed = source.given_zones, False, True
        if self.territory is None:
            return
        needs = partial(_needs_zone, territory=self.territory)
        if not isinstance(source, Recorded):
            # A model's agents all state their zone, all keep to the zones' anchors, or none do.
            self.adds_zone = "zone" not in source.first.frame and needs(source.first)
        elif source.batches.can_repeat:
            self.adds_zone = any(source.batches.map(needs, source.workers))
        else:
            self.adds_zone = self.is_surveyed = needs(source.first)

    def size(self, run: Simulation) -> float:
        """Scale the first batch up."""
        return self._bytes_as(self.file, run)

    def _bytes_as(self, file: Path, run: Simulation) -> float:
        if is_small(run):
            return 0
        sample = self.measure(Batch(self._source.first))
        written = trial_bytes(file, partial(write_tables, tables=[sample]))
        size = written / len(sample) * run.expected_visits
        log.info(f"The visits will take about {size / 1e9:,.2f} GB.")
        return size

    def begin(self, cleanup: ExitStack) -> None:
        """Open the file, with the record that the visits claim."""
        super().begin(cleanup)
        self._claimed = self._source.record(self.territory, is_final=False)
        self._writer = TableWriter(self._draft, self._claimed, self._source.notices)
        cleanup.enter_context(closing(self._writer))

    def measure(self, batch: Batch) -> pa.Table:
        """Convert the visits."""
        tracks, territory = batch.tracks, self.territory
        frame = tracks.frame.assign(time=as_times(tracks.time))
        if territory is not None and self.adds_zone:
            frame["zone"] = territory.ids_at(zones_of_visits(tracks, territory))
        elif territory is not None and not self.is_surveyed and _needs_zone(tracks, territory):
            raise InputError(
                "The first visits are at the zones' own locations, and later ones are not. "
                "Give the batches as a list, so that all get a 'zone'."
            )
        return to_arrow(frame)

    def add(self, measure: pa.Table) -> None:
        """Append them."""
        self._writer.write(measure)

    def finish(self) -> Written:
        """Close the file, with the record that is true."""
        self._writer.close()
        source, record = self._source, self._source.record(self.territory)
        if self._draft.suffix == ".parquet" and record != self._claimed:
            _replace_record(self._draft, record, source.notices)
        return source.written(self.file, source.notices.sentences())


def _replace_record(file: Path, record: Record, notices: Notices) -> None:
    """Write a Parquet file again, as its record went in before the visits could be checked."""
    with pq.ParquetFile(file.rename(file.with_stem("unchecked"))) as old:
        write_tables(file, map(old.read_row_group, range(old.num_row_groups)), record, notices)


def _needs_zone(tracks: Tracks, territory: Territory) -> bool:
    """Say whether any visit's location is not a zone, or stands away from that zone's anchor.

    A ``zone`` that the visits have already may be of another tessellation, so it is found again.
    """
    if "zone" in tracks.frame:
        return True
    rows = territory.rows_of(tracks.frame["location"].array)
    return not _are_anchors(rows, tracks.lon, tracks.lat, *territory.anchors)


@kernel
def _are_anchors(rows: Ints, lon: Floats, lat: Floats, at_lon: Floats, at_lat: Floats) -> bool:
    for visit, row in enumerate(rows):
        if row == NOWHERE or lon[visit] != at_lon[row] or lat[visit] != at_lat[row]:
            return False
    return True
