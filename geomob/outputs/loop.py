"""Run a simulation a part at a time, into its map, its dataset and its counts."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import pyarrow as pa

from geomob.cluster import in_parallel
from geomob.compiled import Ints
from geomob.errors import counted, log
from geomob.files import staged
from geomob.maps.result_map import MapOptions, MapPart, ResultMap
from geomob.maps.roads import Traffic
from geomob.measures.population.totals import Zoned
from geomob.outputs.kinds.counts import CountFiles, Counting, CountPart
from geomob.outputs.kinds.dataset import Dataset
from geomob.outputs.kinds.visit_table import visit_table
from geomob.records.table import check_visits
from geomob.resources import spans
from geomob.simulation.record import Record
from geomob.simulation.simulation import Simulation
from geomob.written import Written

if TYPE_CHECKING:
    from distributed import Client

Progress: TypeAlias = Callable[[int, int], object]


class Job(NamedTuple):
    """All that a worker needs to run any part."""

    run: Simulation
    record: Record
    part_size: int  # in agents
    dataset: Dataset | None
    mapping: MapOptions | None
    counting: Counting | None
    has_zone: bool  # whether the dataset needs that column found


class _Part(NamedTuple):
    visits: int
    measured: MapPart | None = None
    counts: CountPart | None = None


def write_in_parts(
    job: Job,
    file: Path | None,
    folder: Path,
    overwrite: bool,
    client: "Client | None",
    report: Progress,
) -> list[Written]:
    """Write the job's map to ``file``, its dataset to ``folder``, and its counts."""
    run, dataset = job.run, job.dataset
    part_count = -(-run.agents // job.part_size)
    if dataset and dataset.begin(job.record | {"parts": part_count}, overwrite):
        log.info(f"Resuming from '{dataset.staging.name}'.")

    written, visits, drawing = [], 0, None
    with ExitStack() as cleanup:
        tables = job.counting and CountFiles(job.counting, overwrite, cleanup)
        if file and job.mapping:
            draft = cleanup.enter_context(staged(file, overwrite=overwrite))
            drawing = ResultMap(draft, run.territory, job.mapping, _traffic_of(run))
            cleanup.enter_context(drawing)
        tasks = enumerate(spans(run.agents, job.part_size))
        # Closing waits for the threads, so that none writes once the dataset's lock is gone.
        with closing(in_parallel(_run_part, job, tasks, run.workers, client)) as parts:
            for agents, part in zip(spans(run.agents, job.part_size), parts, strict=True):
                report(agents.stop, run.agents)
                visits += part.visits
                if drawing and agents.start == 0:
                    _draw_tracks(drawing, run)  # Only now, so that the workers are busy meanwhile.
                if drawing and part.measured:
                    drawing.add_part(part.measured)
                if tables and part.counts:
                    tables.add(part.counts)
        if file and drawing:
            notes = drawing.finish(job.record)
            written.append(Written.of_visits(file, run.agents, visits, notes, run.seed))
        counts = tables.finish(job.record, run.workers) if tables else []
    if dataset:
        dataset.finish()
        count = counted(part_count, "Parquet file")
        written.append(Written.of_visits(folder, run.agents, visits, [f"{count}."], run.seed))
    return written + counts


def _traffic_of(run: Simulation) -> Traffic | None:
    """Return the roads that a run's trips take, if it has any."""
    routes = run.run.travel and run.run.travel.routes
    return Traffic(routes, run.mover.closures) if routes else None


def _draw_tracks(drawing: ResultMap, run: Simulation) -> None:
    """Tracks are few, and cheaper to simulate again than to send back from a cluster."""
    for batch in run.batches():
        if not drawing.add_tracks(check_visits(run.visits(batch))):
            break


def _measured(
    run: Simulation, options: MapOptions, batch: Zoned, workplaces: Ints | None
) -> MapPart:
    part = MapPart.of(batch, options, _traffic_of(run))
    if part.residents is None or workplaces is None:
        return part
    return part._replace(residents=part.residents.with_workplaces(batch, workplaces))


def _run_part(job: Job, task: tuple[int, slice]) -> _Part:
    """Simulate some agents, write their part if it is missing, and count them up."""
    (number, agents), run = task, job.run
    must_write = job.dataset is not None and not job.dataset.has(number)
    if not (must_write or job.mapping or job.counting):
        return _Part(run.count_visits(agents))
    visits, measured, counts = [], [], []

    def tables() -> Iterator[pa.Table]:
        for batch in run.batches(agents):
            # Straight from the mover, as a run's record would be copied often.
            frame, workplaces = run.mover.move_with_workplaces(batch)
            tracks = check_visits(frame)
            visits.append(len(tracks.time))
            if job.mapping or job.counting:
                zoned = Zoned.of(tracks, run.territory, is_own=True)
                if job.mapping:
                    measured.append(_measured(run, job.mapping, zoned, workplaces))
                if job.counting:
                    counts.append(job.counting.count(zoned))
            if must_write:
                yield visit_table(tracks, run.territory, job.has_zone)

    if job.dataset and must_write:
        job.dataset.write(number, tables(), job.record)
    else:
        list(tables())
    return _Part(
        sum(visits),
        MapPart.sum_of(measured) if measured else None,
        CountPart.sum_of(counts) if counts else None,
    )
