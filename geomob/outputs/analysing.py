"""Analyse visits straight into files, measuring everybody once."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Unpack

import pandas as pd

from geomob.files import AnyPath, check_output, source_of
from geomob.io.table_writers import TABLE_FORMATS, write_table
from geomob.maps.layers import parse_limit
from geomob.measures.population.analyser import Analyser
from geomob.measures.population.analysis import Analysis, Summary
from geomob.notices import realness
from geomob.options import with_options
from geomob.outputs.choosing import refuse_unused
from geomob.outputs.kinds.map import Map
from geomob.outputs.kinds.shared_map import SharedMap
from geomob.outputs.loop import feeding
from geomob.outputs.options import AnalysisFiles, Drawing, Sharing
from geomob.outputs.output import Output
from geomob.outputs.source import Batch, Recorded
from geomob.records.batches import Batches, Visits
from geomob.region.region import Region, region_of
from geomob.territory.territory import Zones
from geomob.written import Written


class Analysed(NamedTuple):
    """What ``analyze_to_files`` found, and what it wrote."""

    analysis: Analysis
    written: list[Written]


@with_options
def analyze_to_files(
    visits: Visits,
    tessellation: Zones | None = None,
    *,
    output: AnyPath | None = None,
    report: AnyPath | None = None,
    **options: Unpack[AnalysisFiles],
) -> Analysed:
    """Analyse visits into a map or a table, and a report, as ``geomob analyze`` does.

    Parameters
    ----------
    visits, tessellation
        As for ``analyze``.
    output : path, optional
        A ``.gpkg`` map whose people have every measure, or the people as ``.csv`` or ``.parquet``.
    report : path, optional
        An ``.html`` page, as from ``write_report``.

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
    batches, overwrite = Batches(visits), options["overwrite"]
    workers, client = options["workers"], options["client"]
    inputs = [source_of(batches), source_of(tessellation)]
    check = partial(check_output, overwrite=overwrite, inputs=inputs)
    file = None if output is None else check(output, formats=(*Map.formats, *TABLE_FORMATS))
    page = None if report is None else check(report, formats=(".html", ".htm"))
    check_limits(file, options)
    analyser, written = Analyser(batches, tessellation, options), []
    if file and is_map(file) and options["min_people"] > 1:
        region = None if tessellation is None else region_of(tessellation, {})
        source = Recorded(batches, region, options)
        shared = SharedMap(file, source, options)
        with feeding(source, [_Findings(analyser), shared]) as parts:
            analysis = analyser.conclude(part.measures[0][0] for part in parts)
            written.append(shared.finish())
    elif file and is_map(file):
        source = Recorded(batches, Region(analyser.territory), options)
        drawing = _AnalysedMap(file, source, options)
        drawing.analyser = analyser
        with feeding(source, [drawing]) as parts:
            analysis = analyser.conclude(part.measures[0][0][1] for part in parts)
            written.append(drawing.finish(analysis.people))
    else:
        analysis = analyser.conclude(batches.map(analyser.measure, workers, client))
        if file:
            written.append(_write_people(file, analysis.people, batches, overwrite))
    if page:
        from geomob.report.analysis_report import analysis_page  # Matplotlib is slow to import.

        written.append(analysis_page(analysis).write(page, overwrite))
    return Analysed(analysis, written)


@with_options
def summarise_to_table(
    visits: Visits, tessellation: Zones | None, file: Path | None, **options: Unpack[AnalysisFiles]
) -> tuple[Summary, list[Written]]:
    """Write the people as ``analyze_to_files`` does, without the measures of a report."""
    batches, overwrite = Batches(visits), options["overwrite"]
    workers, client = options["workers"], options["client"]
    analyser = Analyser(batches, tessellation, options)
    summary = analyser.summarise(batches.map(analyser.measure_essentials, workers, client))
    return summary, [_write_people(file, summary.people, batches, overwrite)] if file else []


def _write_people(file: Path, people: pd.DataFrame, batches: Batches, overwrite: bool) -> Written:
    people.attrs = realness(batches.attrs)
    return write_table(file, people, overwrite=overwrite)


def is_map(file: Path | None) -> bool:
    """Say whether an output is a GeoPackage."""
    return file is not None and file.suffix.lower() in Map.formats


def check_limits(file: Path | None, options: Mapping[str, Any]) -> None:
    """Refuse limits on what a map draws that are malformed, or have no map to limit."""
    for name in ("tracks", "flow_lines"):
        if options.get(name) is not None:
            parse_limit(name, options[name])
    refuse_unused(Drawing, options, [Map] * is_map(file))
    refuse_unused(Sharing, options, [SharedMap] * is_map(file))
    if options.get("min_people", 1) > 1:
        SharedMap.refuse_layers(options)


class _Findings(Output):
    """The analysis, measured in the same pass as a file."""

    def __init__(self, analyser: Analyser) -> None:
        self.analyser = analyser

    def measure(self, batch: Batch) -> Any:
        return self.analyser.measure(batch.tracks)

    def add(self, measure: Any) -> None:
        """The analyser adds the measures up itself."""


class _AnalysedMap(Map):
    """A map whose measures come with the analysis's findings, which share their work."""

    analyser: Analyser

    def measure(self, batch: Batch) -> Any:
        zoned = self.zoned(batch)
        part = self.part_of(zoned)
        return part, self.analyser.findings(zoned, part.tally)

    def add(self, measure: Any) -> None:
        super().add(measure[0])
