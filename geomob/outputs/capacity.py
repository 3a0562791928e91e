"""Refuse a run that memory or the disk cannot hold, before it starts."""

import shutil
from collections import Counter
from pathlib import Path

import pyarrow as pa

from geomob.errors import TooLargeError, log
from geomob.io.matsim import write_population
from geomob.io.table_writers import write_tables
from geomob.maps.layers import DEFAULT_TRACK_VISITS
from geomob.measures.population.totals import Zoned
from geomob.measures.sums import KEYS_IN_MEMORY, Sums
from geomob.outputs.kinds.counts import Counting
from geomob.outputs.kinds.plans import PlanDay
from geomob.outputs.kinds.visit_table import visit_table
from geomob.outputs.loop import Job
from geomob.records.table import Tracks
from geomob.resources import require_memory
from geomob.scratch import scratch_folder
from geomob.simulation.simulation import Simulation

_SURELY_FITS = 3_000_000
_BYTES_PER_PERSON, _BYTES_PER_TRACK_VISIT, _MEMORY_PER_PERSON = 220, 420, 400
_BYTES_PER_SUM, _TRIAL_ROWS = 16, 10_000
_COARSER = "Counts shrink with a longer `every`, and with larger zones."


def require_room(job: Job, sample: Tracks, file: Path | None, day: PlanDay | None) -> None:
    """Scale a small sample of the output up to the whole run, and check each disk."""
    run, mapping, dataset = job.run, job.mapping, job.dataset
    if mapping:
        require_memory(
            run.agents * _MEMORY_PER_PERSON,
            f"A map of {run.agents:,} people",
            "Write only a `dataset`.",
        )
    needed = _count_bytes(job, job.counting, sample) if job.counting else Counter[Path]()
    if run.expected_visits < _SURELY_FITS and not needed:
        return
    if file and mapping:
        needed[file.parent] += _map_bytes(run, sample, mapping.tracks)
    elif file and day:
        needed[file.parent] += _plan_bytes(run, sample, file, day)
    elif file:
        needed[file.parent] += _table_bytes(run, sample, file.parent, file.suffix.lower())
    if dataset:
        folder = dataset.path.parent
        needed[folder] += _table_bytes(run, sample, folder, ".parquet") - dataset.bytes_done()
    for folder in needed:
        size = sum(needed[other] for other in needed if other.stat().st_dev == folder.stat().st_dev)
        free = shutil.disk_usage(folder).free
        if size > 0.95 * free:
            raise TooLargeError(
                f"This run needs about {size / 1e9:,.1f} GB of disk, and {free / 1e9:,.1f} GB is "
                f"free in '{folder}'. "
                "Ask for fewer `agents` or `hours`, or write elsewhere."
                + (f" {_COARSER}" if job.counting else "")
            )


def _count_bytes(job: Job, counting: Counting, sample: Tracks) -> Counter[Path]:
    """Check the memory that counting takes, and return the most that it needs in each folder."""
    run, files, needed = job.run, counting.options.files, Counter[Path]()
    parts, at_once = -(-run.agents // job.part_size), job.part_size * (2 * run.workers + 2)

    def require_sums(of_sample: int) -> None:
        size = of_sample * _BYTES_PER_SUM * max(min(run.agents, at_once) / len(sample), 3)
        require_memory(size, "Those counts", _COARSER)

    # The sample alone may be too much to count, as each of its homes is in every slice.
    if files.keys() - {"od"}:
        require_sums(min(len(sample), len(run.territory)) * len(counting.edges))
    found = counting.count(Zoned.of(sample, run.territory, is_own=True)).sums
    require_sums(sum(len(sums.keys) for sums in found.values()))
    for name, (keys, amounts) in found.items():
        sums, most = len(keys) * run.agents / len(sample), counting.most_rows(name)
        if min(sums, most) > KEYS_IN_MEMORY // 2:
            trial = counting.table(name, Sums(keys[:_TRIAL_ROWS], amounts[:_TRIAL_ROWS]))
            row = _bytes_per_row(trial, files[name].parent, files[name].suffix.lower())
            spill = min(sums, most * parts) * _BYTES_PER_SUM
            needed[files[name].parent] += int(min(sums, most) * row + spill)
    return needed


def _map_bytes(run: Simulation, sample: Tracks, tracks: int | str | None) -> int:
    drawn: float = DEFAULT_TRACK_VISITS
    if tracks is not None:
        drawn = (run.agents if tracks == "all" else min(int(tracks), run.agents)) * run.mean_visits
    spill = 0.0
    if len(run.territory) ** 2 > KEYS_IN_MEMORY // 2:
        flows = Zoned.of(sample, run.territory).flows()
        spill = sum(column.nbytes for column in flows) * run.expected_visits / len(sample.time)
    return int(run.agents * _BYTES_PER_PERSON + drawn * _BYTES_PER_TRACK_VISIT + spill)


def _plan_bytes(run: Simulation, sample: Tracks, file: Path, day: PlanDay) -> int:
    with scratch_folder(file.parent) as scratch:
        trial = scratch / f"trial{file.suffix.lower()}"
        write_population(trial, [day.plans(sample)], day.crs)
        return int(trial.stat().st_size * run.agents / len(sample))


def _table_bytes(run: Simulation, sample: Tracks, folder: Path, suffix: str) -> int:
    size = _bytes_per_row(visit_table(sample, run.territory), folder, suffix) * run.expected_visits
    log.info(f"The visits will take about {size / 1e9:,.2f} GB.")
    return int(size)


def _bytes_per_row(table: pa.Table, folder: Path, suffix: str) -> float:
    with scratch_folder(folder) as scratch:
        trial = scratch / f"trial{suffix}"
        write_tables(trial, [table])
        return trial.stat().st_size / len(table)
