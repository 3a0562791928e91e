"""Analyse visits straight into files, measuring everybody once."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import geopandas as gpd
import pandas as pd

from geomob.errors import InputError
from geomob.files import AnyPath, check_output, source_of, staged
from geomob.io.table_writers import write_table
from geomob.maps.layers import DEFAULT_FLOW_LINES
from geomob.maps.result_map import MapOptions, MapPart, ResultMap, parse_limit
from geomob.measures.population.analyser import Analyser, Findings
from geomob.measures.population.analysis import Analysis, Summary
from geomob.measures.population.totals import Zoned
from geomob.notices import realness
from geomob.outputs.export import FORMATS, is_map
from geomob.records.batches import Batches, Visits
from geomob.records.table import Tracks
from geomob.simulation.record import RunCheck
from geomob.written import Written

if TYPE_CHECKING:
    from distributed import Client


class Analysed(NamedTuple):
    """What ``analyze_to_files`` found, and what it wrote."""

    analysis: Analysis
    written: list[Written]


def analyze_to_files(
    visits: Visits,
    tessellation: gpd.GeoDataFrame | None = None,
    *,
    output: AnyPath | None = None,
    report: AnyPath | None = None,
    k: int = 2,
    method: str = "bisector",
    weight: str = "visits",
    seed: int = 0,
    tracks: int | str | None = None,
    flow_lines: int | str | None = None,
    overwrite: bool = False,
    workers: int | None = None,
    client: "Client | None" = None,
) -> Analysed:
    """Analyse visits into a map or a table, and a report, as ``geomob analyze`` does.

    Parameters
    ----------
    visits, tessellation, k, method, weight, seed, workers, client
        As for ``analyze``.
    output : path, optional
        A ``.gpkg`` map whose people have every measure, or the people as ``.csv`` or ``.parquet``.
    report : path, optional
        An ``.html`` page, as from ``write_report``.
    tracks, flow_lines, overwrite
        As for ``export``.

    Returns
    -------
    Analysed
        The ``analysis``, and the list of what was ``written``.

    Examples
    --------
    >>> analysis, written = geomob.analyze_to_files(visits, zones, output="analysed.gpkg")
    >>> len(analysis.people), written[0].people
    (100, 100)
    """
    batches = Batches(visits)
    inputs = [source_of(batches), source_of(tessellation)]
    check = partial(check_output, overwrite=overwrite, inputs=inputs)
    file = None if output is None else check(output, formats=FORMATS)
    page = None if report is None else check(report, formats=(".html", ".htm"))
    check_limits(file, tracks, flow_lines)
    analyser, written = Analyser.of(batches, tessellation, k, method, weight, seed), []
    if file and is_map(file):
        lines = DEFAULT_FLOW_LINES if flow_lines is None else flow_lines
        options, run = MapOptions.checked(tracks, lines, k, weight, method), RunCheck(batches.attrs)
        options = options.for_visits(batches.first, analyser.territory, None)
        with (
            staged(file, overwrite=overwrite) as draft,
            ResultMap(draft, analyser.territory, options) as drawing,
        ):
            measured = batches.with_results(partial(_measure, analyser, options), workers, client)
            analysis = analyser.conclude(_drawn(measured, drawing, run))
            notes = drawing.finish(run.true_record(analyser.territory), analysis.people)
        written.append(run.written(file, notes))
    else:
        analysis = analyser.conclude(batches.map(analyser.measure, workers, client))
        if file:
            written.append(_write_people(file, analysis.people, batches, overwrite))
    if page:
        from geomob.report.analysis_report import analysis_page  # Matplotlib is slow to import.

        written.append(analysis_page(analysis).write(page, overwrite))
    return Analysed(analysis, written)


def summarise_to_table(
    visits: Visits,
    tessellation: gpd.GeoDataFrame | None,
    file: Path | None,
    *,
    k: int,
    method: str,
    weight: str,
    seed: int,
    overwrite: bool,
    workers: int | None,
    client: "Client | None",
) -> tuple[Summary, list[Written]]:
    """Write the people as ``analyze_to_files`` does, without the measures of a report."""
    batches = Batches(visits)
    analyser = Analyser.of(batches, tessellation, k, method, weight, seed)
    summary = analyser.summarise(batches.map(analyser.measure_essentials, workers, client))
    return summary, [_write_people(file, summary.people, batches, overwrite)] if file else []


def _write_people(file: Path, people: pd.DataFrame, batches: Batches, overwrite: bool) -> Written:
    people.attrs = realness(batches.attrs)
    return write_table(file, people, overwrite=overwrite)


def check_limits(file: Path | None, tracks: int | str | None, flow_lines: int | str | None) -> None:
    """Refuse limits on what a map draws that are malformed, or have no map to limit."""
    for name, limit in {"tracks": tracks, "flow_lines": flow_lines}.items():
        if limit is not None:
            parse_limit(name, limit)
            if not is_map(file):
                raise InputError(f"`{name}` applies only to a map. Leave it out, or write a .gpkg.")


def _measure(analyser: Analyser, options: MapOptions, tracks: Tracks) -> tuple[MapPart, Findings]:
    zoned = Zoned.of(tracks, analyser.territory, analyser.weight)
    part = MapPart.of(zoned, options)
    return part, analyser.findings(zoned, part.tally)


def _drawn(
    measured: Iterator[tuple[Tracks, tuple[MapPart, Findings]]], drawing: ResultMap, run: RunCheck
) -> Iterator[Findings]:
    """Hand each batch to the map, and its findings on."""
    for batch, (part, findings) in measured:
        run.add(batch)
        drawing.add_records(batch)
        drawing.add_part(part)
        yield findings
