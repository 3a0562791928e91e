"""The one loop, which feeds every output from one pass over the people."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

from geomob.cluster import in_parallel
from geomob.engine import mover
from geomob.engine.options import Progress
from geomob.outputs.output import FileOutput, Output
from geomob.outputs.source import Batch, Recorded, Simulated, simulated
from geomob.records.table import Tracks
from geomob.resources import spans, stage
from geomob.simulation.simulation import Simulation
from geomob.written import Written


class Part(NamedTuple):
    """What comes back for some consecutive people."""

    visits: int
    watched: list[Tracks]
    measures: list[list[Any]]  # by output


def write(
    source: Recorded | Simulated, outputs: Sequence[Output], progress: Progress | None = None
) -> list[Written]:
    """Feed the outputs, and finish their files. Those appear together, or not at all."""
    with feeding(source, outputs, progress) as parts:
        for _ in parts:
            pass
        with stage("Finishing the files"):
            return [output.finish() for output in outputs if isinstance(output, FileOutput)]


@contextmanager
def feeding(
    source: Recorded | Simulated, outputs: Sequence[Output], progress: Progress | None = None
) -> Iterator[Iterator[Part]]:
    """Begin the outputs, and give each part as it is added to them."""

    def added(parts: Iterator[Part]) -> Iterator[Part]:
        for part in parts:
            source.visits += part.visits
            for output, measures in zip(outputs, part.measures, strict=True):
                for tracks in part.watched:
                    output.watch(tracks)
                for measure in measures:
                    output.add(measure)
            yield part

    with ExitStack() as cleanup:
        for output in outputs:
            output.begin(cleanup)
        if isinstance(source, Simulated):
            parts = _simulated_parts(source, outputs, progress)
        else:
            parts = _recorded_parts(source, outputs)
        # Closing waits for the threads, so that none writes once a file's lock is gone.
        with closing(parts):
            yield added(parts)


def _recorded_parts(source: Recorded, outputs: Sequence[Output]) -> Generator[Part, None, None]:
    measure = partial(_measure_records, outputs)
    for tracks, measures in source.batches.with_results(measure, source.workers, source.client):
        source.check.add(tracks)
        source.people += len(tracks)
        yield Part(len(tracks.time), [tracks], measures)


def _measure_records(outputs: Sequence[Output], tracks: Tracks) -> list[list[Any]]:
    return [[output.measure(Batch(tracks))] for output in outputs]


class _Job(NamedTuple):
    """All that a worker needs to run any part."""

    run: Simulation
    outputs: Sequence[Output]
    sample: Batch | None  # the first batch, which is made already


def _simulated_parts(
    source: Simulated, outputs: Sequence[Output], progress: Progress | None
) -> Generator[Part, None, None]:
    run, client = source.run, source.client
    job = _Job(run, outputs, None if client else source.sample)
    tasks: Iterator[slice | mover.Batch] = spans(run.agents, source.part_size)
    by_batch = any(own.is_bulky for own in outputs) and not any(own.has_parts for own in outputs)
    if by_batch:
        tasks = chain.from_iterable(map(run.batches, spans(run.agents, source.part_size)))
    waiting: list[list[Any]] = [[] for _ in outputs]
    parts = in_parallel(_run_part, job, enumerate(tasks), run.workers, client)
    with closing(parts), stage("Simulating") as simulating:
        for done, part in parts:
            simulating.share = done / run.agents
            if progress:
                progress(done, run.agents)
            # Sums are joined by part all the same, so that no output changes another's rounding.
            for number, output in enumerate(outputs if by_batch else ()):
                if not output.is_bulky:
                    waiting[number] += part.measures[number]
                    part.measures[number] = []
                if waiting[number] and (done == run.agents or done % source.part_size == 0):
                    part.measures[number], waiting[number] = output.joined(waiting[number]), []
            yield part


def _run_part(job: _Job, task: tuple[int, slice | mover.Batch]) -> tuple[int, Part]:
    """Simulate and measure a span of agents or one batch, and say how many are done with it."""
    (number, some), outputs = task, job.outputs
    agents = some if isinstance(some, slice) else some.agents
    visits, watched = 0, []
    measures: list[list[Any]] = [[] for _ in outputs]
    with ExitStack() as cleanup:
        measurers = [
            (output, cleanup.enter_context(output.measuring(number)), found)
            for output, found in zip(outputs, measures, strict=True)
            if output.wants(agents)
        ]
        if not measurers:
            return agents.stop, Part(0, [], measures)
        for starts in job.run.batches(some) if isinstance(some, slice) else [some]:
            if not (wanting := [own for own in measurers if own[0].wants(starts.agents)]):
                continue
            batch = job.sample
            if not batch or batch.agents != starts.agents:
                batch = simulated(job.run, starts)
            visits += len(batch.tracks.time)
            if any(starts.agents.start < output.watches for output in outputs):
                watched.append(batch.tracks)
            for _, measure, found in wanting:
                found.append(measure(batch))
    joined = [own and output.joined(own) for output, own in zip(outputs, measures, strict=True)]
    return agents.stop, Part(visits, watched, joined)
