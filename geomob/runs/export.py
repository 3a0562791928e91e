"""Write visits, and what is measured from them, to one file."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import geopandas as gpd
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from geomob.compiled import Floats, Ints, kernel
from geomob.errors import InputError, counted
from geomob.files import AnyPath, check_output, staged
from geomob.geo.index import NOWHERE
from geomob.io.table_writers import TABLE_FORMATS, to_arrow, write_tables
from geomob.maps.layers import DEFAULT_FLOW_LINES
from geomob.maps.result_map import MapOptions, MapPart, ResultMap
from geomob.measures.population.locations import territory_for
from geomob.measures.population.totals import zones_of_visits
from geomob.records.batches import Batches, Visits
from geomob.records.locating import as_points, lacks_locations
from geomob.records.table import Tracks, as_times
from geomob.runs.provenance import RunCheck
from geomob.territory.tessellation import Territory

FORMATS = (".gpkg", *TABLE_FORMATS)


@dataclass
class Exported:
    """What was written. Printing it gives a short summary."""

    path: Path
    people: int = 0
    visits: int = 0
    notes: list[str] = field(default_factory=list)
    seed: int | None = None

    def __str__(self) -> str:
        what = f"{counted(self.visits, 'visit')} by {counted(self.people, 'person', 'people')}"
        return "\n".join([f"Wrote {self.path}: {what}.", *(f"  {note}" for note in self.notes)])


def export(
    path: AnyPath,
    visits: Visits,
    tessellation: gpd.GeoDataFrame | None = None,
    *,
    people: pd.DataFrame | None = None,
    tracks: int | str | None = None,
    flow_lines: int | str = DEFAULT_FLOW_LINES,
    k: int = 2,
    method: str = "bisector",
    weight: str = "visits",
    overwrite: bool = False,
    workers: int | None = None,
) -> Exported:
    """Write a finished map for QGIS, or a table of every visit. It appears whole or not at all.

    Parameters
    ----------
    path : path
        Its suffix picks the format: ``.gpkg``, ``.parquet`` or ``.csv``.
    visits : DataFrame or iterable of DataFrame
        A visits table, or batches of whole people as ``simulate_batches`` yields them.
    tessellation : GeoDataFrame, optional
        The zones to total by, which also give a GeoPackage its CRS. By default, the visits' own
        locations. A table gains a ``zone`` column from them, unless they are its locations.
    people : DataFrame, optional
        Columns for a GeoPackage's people, indexed by user, such as ``Analysis.people``. Its
        ``kind`` replaces the method's.
    tracks : int or "all", optional
        How many people's visits and trips a GeoPackage draws. By default, as many as fit in
        50,000 visits. Zones, people and the counts on flows always cover everybody.
    flow_lines : int or "all"
        How many of the busiest flows a GeoPackage draws.
    k, method, weight
        How a GeoPackage classes its people, as for ``profile``.
    overwrite : bool
        Whether an existing file may be replaced. The tessellation's own file never is.
    workers : int, optional
        Threads to use. By default, one for each core.

    Returns
    -------
    Exported
        The ``path``, the numbers of ``people`` and ``visits``, and ``notes`` on the content.

    Examples
    --------
    >>> geomob.export("tuscany.gpkg", visits, zones, tracks=5).people
    100
    """
    territory = None if tessellation is None else Territory(tessellation)
    inputs = [] if tessellation is None else [tessellation.attrs.get("source")]
    file = check_output(path, overwrite=overwrite, inputs=inputs, formats=FORMATS)
    options = MapOptions.checked(tracks, flow_lines, k, weight, method)
    is_map = file.suffix.lower() == ".gpkg"
    if not is_map:
        refuse_map_options(options, people)
    # A table keeps GPS fixes as they are; only a map needs them to be places.
    is_raw = not is_map and isinstance(visits, pd.DataFrame) and lacks_locations(visits)
    batches = Batches(as_points(visits).frame if is_raw else visits)
    result, run = Exported(file, seed=batches.attrs.get("seed")), RunCheck(batches.attrs)

    with staged(file, overwrite=overwrite, inputs=[*inputs, batches.attrs.get("source")]) as draft:
        if not is_map:
            claimed = run.claimed_record(territory)
            write_tables(draft, _tables(batches, territory, is_raw, workers, run, result), claimed)
            if draft.suffix == ".parquet" and (record := run.true_record(territory)) != claimed:
                _replace_record(draft, record)
            return result
        zones = territory or territory_for(batches, None)

        def measure(batch: Tracks) -> tuple[Tracks, MapPart]:
            return batch, MapPart.of(batch, zones, options)

        with ResultMap(draft, zones, options) as drawing:
            for batch, measured in batches.map(measure, workers):
                run.add(batch)
                drawing.add_tracks(batch)
                drawing.add_part(measured)
            result.notes = drawing.finish(run.true_record(zones), people)
            result.people, result.visits = len(drawing.totals.people()), drawing.totals.visits
    return result


def refuse_map_options(options: MapOptions, people: pd.DataFrame | None = None) -> None:
    """Refuse what only a map can use."""
    usual = MapOptions(None, DEFAULT_FLOW_LINES, 2, "visits", "bisector")
    given = [name for name in usual._fields if getattr(options, name) != getattr(usual, name)]
    if given or people is not None:
        name = given[0] if given else "people"
        raise InputError(f"`{name}` applies only to a map. Leave it out, or write a .gpkg.")


def _tables(
    batches: Batches,
    territory: Territory | None,
    is_raw: bool,
    workers: int | None,
    run: RunCheck,
    result: Exported,
) -> Iterator[pa.Table]:
    """Convert each batch, with the same columns for all, and count it in the run and the result."""
    # Batches that come only once cannot be surveyed, so the first of them sets the columns.
    has_zone = None
    if territory is not None and batches.can_repeat:
        has_zone = not all(batches.map(partial(_stands_at_zones, territory=territory), workers))

    def convert(batch: Tracks) -> tuple[Tracks, pa.Table]:
        batch = replace(batch, frame=batch.frame.assign(location=None)) if is_raw else batch
        return batch, visit_table(batch, territory, has_zone)

    names = None
    for batch, table in batches.map(convert, workers):
        names = names or table.column_names
        if "zone" in table.column_names and "zone" not in names:
            raise InputError(
                "The first visits are at the zones' own locations, and later ones are not. Give "
                "the batches as a list, so that all get a 'zone'."
            )
        run.add(batch)
        result.people, result.visits = result.people + len(batch), result.visits + len(table)
        yield table if table.column_names == names else visit_table(batch, territory, True)


def _replace_record(file: Path, record: dict[str, Any]) -> None:
    """Write a Parquet file again, as its record went in before the visits could be checked."""
    with pq.ParquetFile(file.rename(file.with_stem("unchecked"))) as old:
        write_tables(file, map(old.read_row_group, range(old.num_row_groups)), record)


def _stands_at_zones(tracks: Tracks, territory: Territory) -> bool:
    """Say whether every visit names a zone as its location, and stands at that zone's anchor."""
    rows = territory.rows_of(tracks.frame["location"].array)
    return _are_anchors(rows, tracks.lon, tracks.lat, *territory.anchors)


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
        has_zone = not _stands_at_zones(tracks, territory) if has_zone is None else has_zone
        if has_zone or "zone" in frame:
            frame["zone"] = territory.ids_at(zones_of_visits(tracks, territory))
    return to_arrow(frame)
