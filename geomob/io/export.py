"""Write visits, and what is measured from them, to one file."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import geopandas as gpd
import pandas as pd

from geomob.errors import counted
from geomob.files import AnyPath, check_output, staged
from geomob.io.map_layers import DEFAULT_FLOW_LINES
from geomob.io.provenance import run_record
from geomob.io.result_map import MapOptions, ResultMap
from geomob.io.table_writers import TABLE_FORMATS, to_arrow, write_tables
from geomob.measures.locations import territory_for
from geomob.measures.totals import Tally, tally, zones_of_visits
from geomob.records.batches import Batches, Visits
from geomob.records.locating import as_points, lacks_locations
from geomob.records.table import Tracks, as_times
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
        locations. A table gains a ``zone`` column from them.
    people : DataFrame, optional
        Columns for a GeoPackage's people, indexed by user, such as ``Analysis.people``. Its
        ``kind`` replaces the bisector's.
    tracks : int or "all", optional
        How many people's visits and trips a GeoPackage draws. By default, as many as fit in
        50,000 visits. Zones, people and the counts on flows always cover everybody.
    flow_lines : int or "all"
        How many of the busiest flows a GeoPackage draws.
    k, weight
        As for ``profile``.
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
    options, is_map = (
        MapOptions.checked(tracks, flow_lines, k, weight),
        file.suffix.lower() == ".gpkg",
    )
    # A table keeps GPS fixes as they are; only a map needs them to be places.
    is_raw = not is_map and isinstance(visits, pd.DataFrame) and lacks_locations(visits)
    batches = Batches(as_points(visits).frame if is_raw else visits)
    result = Exported(file, seed=batches.attrs.get("seed"))

    def convert(batch: Tracks) -> tuple[int, Any]:
        batch = replace(batch, frame=batch.frame.assign(location=None)) if is_raw else batch
        return len(batch), visit_table(batch, territory)

    def tables() -> Iterator[Any]:
        for count, table in batches.map(convert, workers):
            result.people, result.visits = result.people + count, result.visits + len(table)
            yield table

    with staged(file, overwrite=overwrite, inputs=[*inputs, batches.attrs.get("source")]) as draft:
        if not is_map:
            write_tables(draft, tables(), run_record(batches.attrs, territory))
            return result
        zones = territory or territory_for(batches, None)

        def measure(batch: Tracks) -> tuple[Tracks, Tally]:
            return batch, tally(batch, zones, k, weight)

        with ResultMap(draft, zones, options) as drawing:
            for batch, measured in batches.map(measure, workers):
                drawing.add_tracks(batch)
                drawing.totals.add(measured)
            result.notes = drawing.finish(run_record(batches.attrs, zones), people)
            result.people, result.visits = len(drawing.totals.people()), drawing.totals.visits
    return result


def visit_table(tracks: Tracks, territory: Territory | None) -> Any:
    """Convert visits for writing, with their zones unless those are their locations."""
    frame = tracks.frame.assign(time=as_times(tracks.time))
    if territory is not None and not frame.attrs.get("locations_are_zones"):
        frame["zone"] = territory.ids_at(zones_of_visits(tracks, territory))
    return to_arrow(frame)
