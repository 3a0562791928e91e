"""Write visits, and what is measured from them, to one file."""

import json
from collections.abc import Iterable
from dataclasses import replace
from datetime import date
from pathlib import Path

import geopandas as gpd
import pandas as pd

from geomob.errors import InputError
from geomob.files import AnyPath, check_output, source_of, staged
from geomob.frames import takes_arrow
from geomob.io.matsim import PLAN_FORMATS
from geomob.io.table_writers import TABLE_FORMATS
from geomob.maps.layers import DEFAULT_FLOW_LINES
from geomob.maps.result_map import MapOptions, MapPart, ResultMap
from geomob.maps.roads import Traffic
from geomob.measures.population.locations import territory_for
from geomob.measures.population.totals import Zoned
from geomob.outputs.kinds.plans import PlanDay, is_plans, require_activities, write_plans
from geomob.outputs.kinds.visit_table import notices_of, write_visits
from geomob.records.batches import Batches, Visits
from geomob.records.calendar import zone_clocks
from geomob.records.preparation import records_of, tracks_of
from geomob.records.table import Tracks
from geomob.roads.reader import Roads
from geomob.roads.routes import Routes
from geomob.simulation.period import extent_of
from geomob.simulation.record import RunCheck
from geomob.territory.territory import Territory
from geomob.written import Written

FORMATS = (".gpkg", *TABLE_FORMATS)


@takes_arrow
def export(
    path: AnyPath,
    visits: Visits,
    tessellation: gpd.GeoDataFrame | None = None,
    *,
    people: pd.DataFrame | None = None,
    roads: Roads | None = None,
    tracks: int | str | None = None,
    flow_lines: int | str = DEFAULT_FLOW_LINES,
    k: int = 2,
    method: str = "bisector",
    weight: str = "visits",
    timezone: str | None = None,
    day: str | date | None = None,
    overwrite: bool = False,
    workers: int | None = None,
) -> Written:
    """Write a map for QGIS, a table of every visit or plans for MATSim, whole or not at all.

    Parameters
    ----------
    path : path
        Its suffix picks the format: ``.gpkg``, ``.parquet`` or ``.csv``, or for a MATSim
        population ``.xml`` or ``.xml.gz``.
    visits : DataFrame or iterable of DataFrame
        A visits table, or batches of whole people as ``simulate_batches`` yields them.
    tessellation : GeoDataFrame, optional
        The zones to total by, which also give a GeoPackage its CRS. By default, the visits' own
        locations. A table gains a ``zone`` column from them, unless they are its locations.
    people : DataFrame, optional
        Columns for a GeoPackage's people, indexed by user, such as ``Analysis.people``. Its
        ``kind`` replaces the method's.
    roads : path or GeoDataFrame, optional
        Roads to put the trips between zones on, as a GeoPackage's layer ``roads``.
    tracks : int or "all", optional
        How many people's visits and trips a GeoPackage draws. By default, as many as fit in
        50,000 visits. Zones, people and the counts on flows always cover everybody.
    flow_lines : int or "all"
        How many of the busiest flows a GeoPackage draws.
    k, method, weight
        How a GeoPackage classes its people, as for ``profile``.
    timezone : str, optional
        The clock for a GeoPackage's people at night and at midday, which visits with an
        ``activity`` get. By default, each zone's own. Plans have one clock, by default that of
        most residents.
    day : str or date, optional
        The local date that plans are for. By default, the first whole weekday.
    overwrite : bool
        Whether an existing file may be replaced. The tessellation's own file never is.
    workers : int, optional
        Threads to use. By default, one for each core.

    Returns
    -------
    Written
        The ``path``, the numbers of ``people`` and ``visits``, and ``notes`` on the content.

    Examples
    --------
    >>> geomob.export("tuscany.gpkg", visits, zones, tracks=5).people
    100
    """
    territory = None if tessellation is None else Territory(tessellation)
    inputs = [source_of(tessellation), source_of(roads)]
    file = check_export(path, overwrite, inputs)
    refuse_day(day, file)
    options = MapOptions.checked(tracks, flow_lines, k, weight, method)
    if not is_map(file):
        refuse_map_options(
            options, people=people, roads=roads, timezone=None if is_plans(file) else timezone
        )
    # A table keeps GPS fixes as they are; only a map needs them to be places.
    batches = Batches(visits, tracks_of if is_map(file) else records_of)
    with staged(file, overwrite=overwrite, inputs=[*inputs, source_of(batches)]) as draft:
        notes = notices_of(batches, territory).sentences()
        if is_plans(file):
            chosen = _plan_day(day, batches, territory, timezone)
            plans = write_plans(draft, file, batches, chosen, workers)
            return replace(plans, notes=plans.notes + notes)
        if not is_map(file):
            return write_visits(draft, batches, territory, workers).written(file, notes)
        zones, run = territory or territory_for(batches, None), RunCheck(batches.attrs)
        options = options.for_visits(batches.first, zones, timezone)
        traffic = None
        if roads is not None:
            _refuse_closures(batches.attrs)
            traffic = Traffic(Routes(zones, roads, workers))

        def measure(batch: Tracks) -> MapPart:
            return MapPart.of(Zoned.of(batch, zones, weight), options, traffic)

        with ResultMap(draft, zones, options, traffic) as drawing:
            for batch, part in batches.with_results(measure, workers):
                run.add(batch)
                drawing.add_records(batch)
                drawing.add_part(part)
            return run.written(file, drawing.finish(run.true_record(zones), people))


def check_export(path: AnyPath, overwrite: bool, inputs: Iterable[AnyPath | None]) -> Path:
    """Refuse, before any work, a file of visits that cannot or must not be written."""
    formats = () if is_plans(path) else (*FORMATS, *PLAN_FORMATS)  # .xml.gz is two suffixes.
    return check_output(path, overwrite=overwrite, inputs=inputs, formats=formats)


def _refuse_closures(attrs: dict[str, object]) -> None:
    changes = json.loads(str(attrs.get("scenario") or "{}")).get("change", [])
    if any(change["kind"] == "close_roads" for change in changes):
        raise InputError(
            "These visits were made with some roads closed, which `roads` would show in use. Write "
            "their map with simulate_to_files."
        )


def _plan_day(
    day: str | date | None, batches: Batches, territory: Territory | None, timezone: str | None
) -> PlanDay:
    require_activities(batches.first)
    if not len(batches.first):
        raise InputError("There are no visits.")
    zones = territory or territory_for(batches, None)
    clock = zone_clocks(zones, timezone)[0][0]
    return PlanDay.chosen(day, extent_of(batches.first), clock, zones)


def is_map(file: Path | None) -> bool:
    """Say whether an output is a GeoPackage."""
    return file is not None and file.suffix.lower() == ".gpkg"


def refuse_map_options(options: MapOptions, **others: object) -> None:
    """Refuse what only a map can use."""
    usual = MapOptions(None, DEFAULT_FLOW_LINES, 2, "visits", "bisector")
    given = [name for name in usual._fields if getattr(options, name) != getattr(usual, name)]
    for name in given + [name for name, value in others.items() if value is not None]:
        raise InputError(f"`{name}` applies only to a map. Leave it out, or write a .gpkg.")


def refuse_day(day: str | date | None, file: Path | None) -> None:
    """Refuse what only plans can use."""
    if day is not None and not is_plans(file):
        raise InputError("`day` applies only to MATSim's plans. Leave it out, or write a .xml.gz.")
