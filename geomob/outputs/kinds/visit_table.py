"""Write every visit to a table, with its zone where that says more than its location."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from geomob.compiled import Floats, Ints, kernel
from geomob.errors import InputError
from geomob.geo.index import NOWHERE
from geomob.io.table_writers import to_arrow, write_tables
from geomob.measures.population.totals import zones_of_visits
from geomob.notices import Notices, realness
from geomob.records.batches import Batches
from geomob.records.table import Tracks, as_times
from geomob.simulation.record import Record, RunCheck
from geomob.territory.territory import Territory


def write_visits(
    draft: Path,
    batches: Batches,
    territory: Territory | None,
    workers: int | None,
    has_zone: bool | None = None,
) -> RunCheck:
    """Write Parquet or CSV, and return the count of what went in.

    Unless ``has_zone`` is known, the visits get a ``zone`` if any of them needs one.
    """
    if has_zone is None and territory is not None and batches.can_repeat:
        has_zone = any(batches.map(partial(needs_zone, territory=territory), workers))
    run = RunCheck(batches.attrs)

    def tables() -> Iterator[pa.Table]:
        # Batches that come only once cannot be surveyed, so the first of them sets the columns.
        names, convert = None, partial(visit_table, territory=territory, has_zone=has_zone)
        for batch, table in batches.with_results(convert, workers):
            names = names or table.column_names
            if "zone" in table.column_names and "zone" not in names:
                raise InputError(
                    "The first visits are at the zones' own locations, and later ones are not. "
                    "Give the batches as a list, so that all get a 'zone'."
                )
            run.add(batch)
            yield table if table.column_names == names else visit_table(batch, territory, True)

    claimed, notices = run.claimed_record(territory), notices_of(batches, territory)
    write_tables(draft, tables(), claimed, notices)
    if draft.suffix == ".parquet" and (record := run.true_record(territory)) != claimed:
        _replace_record(draft, record, notices)
    return run


def notices_of(batches: Batches, territory: Territory | None) -> Notices:
    """Return what a file of these visits must say."""
    notices = Notices().including(batches.attrs | realness(batches.attrs))
    return notices if territory is None else notices.including(territory.frame.attrs)


def _replace_record(file: Path, record: Record, notices: Notices) -> None:
    """Write a Parquet file again, as its record went in before the visits could be checked."""
    with pq.ParquetFile(file.rename(file.with_stem("unchecked"))) as old:
        write_tables(file, map(old.read_row_group, range(old.num_row_groups)), record, notices)


def needs_zone(tracks: Tracks, territory: Territory) -> bool:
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


def visit_table(
    tracks: Tracks, territory: Territory | None, has_zone: bool | None = None
) -> pa.Table:
    """Convert visits for writing. By default they get zones, unless those are their locations."""
    frame = tracks.frame.assign(time=as_times(tracks.time))
    if territory is not None:
        has_zone = needs_zone(tracks, territory) if has_zone is None else has_zone
        if has_zone:
            frame["zone"] = territory.ids_at(zones_of_visits(tracks, territory))
    return to_arrow(frame)
