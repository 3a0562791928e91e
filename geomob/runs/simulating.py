"""Simulate straight into files, in flat memory, on one machine or many."""

from collections.abc import Callable, Iterator
from contextlib import closing, nullcontext
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import geopandas as gpd
import pandas as pd
import pyarrow as pa

from geomob.cluster import in_parallel
from geomob.engine.model import Model
from geomob.engine.run import Run, Steps
from geomob.engine.scenario import Scenario
from geomob.engine.starts import Starts
from geomob.errors import InputError, counted, log
from geomob.files import AnyPath, check_output, staged
from geomob.maps.layers import DEFAULT_FLOW_LINES
from geomob.maps.result_map import MapOptions, MapPart, ResultMap
from geomob.measures.population.totals import Zoned
from geomob.models.simulation import Simulation
from geomob.models.table import as_model
from geomob.records.batches import Batches
from geomob.records.table import Tracks, check_visits
from geomob.resources import spans
from geomob.runs.capacity import require_room
from geomob.runs.dataset import Dataset
from geomob.runs.export import FORMATS, is_map, refuse_map_options
from geomob.runs.provenance import Record, run_record
from geomob.runs.summary import describe_run
from geomob.runs.visit_tables import needs_zone, visit_table, write_visits
from geomob.territory.tessellation import Boundary
from geomob.written import Written

if TYPE_CHECKING:
    from distributed import Client

Progress: TypeAlias = Callable[[int, int], object]

VISITS_PER_PART = 3_000_000


class _Job(NamedTuple):
    run: Simulation
    record: Record
    dataset: Dataset | None
    mapping: MapOptions | None
    has_zone: bool  # whether the dataset needs that column found


def simulate_to_files(
    tessellation: gpd.GeoDataFrame,
    model: Model | str,
    *,
    output: AnyPath | None = None,
    dataset: AnyPath | None = None,
    agents: int | None = None,
    hours: float | None = None,
    steps: Steps | None = None,
    starts: Starts | None = None,
    start_time: str | datetime | None = None,
    boundary: Boundary | None = None,
    timezone: str | None = None,
    jobs: str | None = None,
    attraction: str | None = None,
    commuting: pd.DataFrame | None = None,
    scenario: Scenario | AnyPath | None = None,
    seed: int | None = None,
    tracks: int | str | None = None,
    flow_lines: int | str = DEFAULT_FLOW_LINES,
    k: int = 2,
    overwrite: bool = False,
    workers: int | None = None,
    client: "Client | None" = None,
    progress: Progress | None = None,
) -> list[Written]:
    """Simulate any number of agents into a map, a table or a dataset, as ``geomob simulate`` does.

    A run that the disk cannot hold is refused first.

    Parameters
    ----------
    tessellation, model, agents, hours, steps, starts, start_time, boundary, seed, workers
        As for ``simulate``.
    timezone, jobs, attraction, commuting, scenario
        As for ``simulate``, with the daily model.
    output : path, optional
        A ``.gpkg``, ``.parquet`` or ``.csv`` file, as from ``export``.
    dataset : path, optional
        A folder for every visit, in Parquet parts. If the run is stopped, the same call resumes it.
    tracks, flow_lines, k, overwrite
        As for ``export``.
    client : dask.distributed.Client, optional
        A cluster to run on. Its workers must share the dataset's disk.
    progress : callable, optional
        Called with the numbers of agents done and in all.

    Returns
    -------
    list of Written
        What was written, and the ``seed``. The first one's notes give trips and kilometres a day.

    Examples
    --------
    >>> written = geomob.simulate_to_files(zones, geomob.EPR(), dataset="run", agents=9, steps=9)
    >>> len(geomob.read_visits("run"))
    90
    """
    if output is None and dataset is None:
        raise InputError("Give an `output` file, a `dataset` folder, or both.")
    inputs = [getattr(tessellation, "attrs", {}).get("source")]
    file = (
        None
        if output is None
        else check_output(output, overwrite=overwrite, inputs=inputs, formats=FORMATS)
    )
    mapping = MapOptions.checked(tracks, flow_lines, k, "visits")
    if not is_map(file):
        refuse_map_options(mapping)
    claim = nullcontext() if dataset is None else Dataset.claimed(dataset, overwrite, inputs)
    with claim as parts:
        if (
            parts
            and file
            and (not is_map(file) or file.resolve().parent in (parts.path, parts.staging))
        ):
            raise InputError("Beside a `dataset`, the `output` must be a .gpkg outside it.")
        if parts and seed is None:
            seed = parts.interrupted_run(overwrite).get("seed")
        model = as_model(model)
        settings = Run.checked(
            tessellation, model, agents=agents, hours=hours, steps=steps, starts=starts,
            start_time=start_time, boundary=boundary, timezone=timezone, jobs=jobs,
            attraction=attraction, commuting=commuting, scenario=scenario, seed=seed,
            workers=workers,
        )  # fmt: skip
        run = Simulation(model, settings)
        run.require_independent(client)
        record, drawn = run_record(run.attrs, run.territory), mapping if is_map(file) else None
        first = check_visits(run.visits(next(run.batches())))
        drawn = drawn and drawn.for_visits(first, run.territory, timezone)
        require_room(run, first, file, drawn, parts)
        report = progress or (lambda done, total: None)
        job = _Job(run, record, parts, drawn, _needs_zones(first, run))
        if file and not drawn:
            written = [_write_table(job, file, overwrite, client, report)]
        else:
            written = _write_in_parts(job, file, Path(dataset or ""), overwrite, client, report)
    written[0].notes += describe_run(run)
    return written


def _needs_zones(first: Tracks, run: Simulation) -> bool:
    """A model's agents all state their zone, all keep to the zones' own locations, or none do."""
    return "zone" not in first.frame and needs_zone(first, run.territory)


def _write_table(
    job: _Job, file: Path, overwrite: bool, client: "Client | None", report: Progress
) -> Written:
    run = job.run

    def frames() -> Iterator[pd.DataFrame]:
        for frame in in_parallel(Simulation.visits, run, run.batches(), run.workers, client):
            report(int(frame["user"].iloc[-1]) + 1, run.agents)
            yield frame

    with staged(file, overwrite=overwrite) as draft:
        batches = Batches(frames(), check_visits)
        return write_visits(draft, batches, run.territory, run.workers, job.has_zone).written(
            file, []
        )


def _write_in_parts(
    job: _Job,
    file: Path | None,
    folder: Path,
    overwrite: bool,
    client: "Client | None",
    report: Progress,
) -> list[Written]:
    """Write the job's map to ``file``, its dataset to ``folder``, or both."""
    run, parts = job.run, job.dataset
    size = max(int(VISITS_PER_PART / run.mean_visits), 1)
    part_count = -(-run.agents // size)
    if parts and parts.begin(job.record | {"parts": part_count}, overwrite):
        log.info(f"Resuming from '{parts.staging.name}'.")

    def each_part() -> Iterator[tuple[int, MapPart | None]]:
        results = in_parallel(
            _run_part, job, enumerate(spans(run.agents, size)), run.workers, client
        )
        # Closing waits for the threads, so that none writes once the dataset's lock is gone.
        with closing(results):
            for agents, result in zip(spans(run.agents, size), results, strict=True):
                report(agents.stop, run.agents)
                yield result

    written = []
    if file is None or job.mapping is None:
        visits = sum(count for count, _ in each_part())
    else:
        with (
            staged(file, overwrite=overwrite) as draft,
            ResultMap(draft, run.territory, job.mapping) as drawing,
        ):
            # Tracks are few, and cheaper to simulate again than to send back from a cluster.
            for batch in run.batches():
                if not drawing.add_tracks(check_visits(run.visits(batch))):
                    break
            for _, measured in each_part():
                drawing.add_part(measured)  # type: ignore[arg-type]
            notes, visits = drawing.finish(job.record), drawing.totals.visits
        written.append(Written.of_visits(file, run.agents, visits, notes, run.seed))
    if parts:
        parts.finish()
        count = counted(part_count, "Parquet file")
        written.append(Written.of_visits(folder, run.agents, visits, [f"{count}."], run.seed))
    return written


def _run_part(job: _Job, task: tuple[int, slice]) -> tuple[int, MapPart | None]:
    """Simulate some agents, write their part if it is missing, and count them up."""
    (number, agents), run = task, job.run
    must_write = job.dataset is not None and not job.dataset.has(number)
    if not (must_write or job.mapping):
        return run.count_visits(agents), None
    counts, measured = [], []

    def tables() -> Iterator[pa.Table]:
        for batch in run.batches(agents):
            tracks = check_visits(run.visits(batch))
            counts.append(len(tracks.time))
            if job.mapping:
                zoned = Zoned.of(tracks, run.territory, is_own=True)
                measured.append(MapPart.of(zoned, job.mapping))
            if must_write:
                yield visit_table(tracks, run.territory, job.has_zone)

    if job.dataset and must_write:
        job.dataset.write(number, tables(), job.record)
    else:
        list(tables())
    return sum(counts), MapPart.sum_of(measured) if measured else None
