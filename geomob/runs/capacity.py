"""Refuse a run that memory or the disk cannot hold, before it starts."""

import shutil
from collections import Counter
from pathlib import Path

from geomob.errors import TooLargeError, log
from geomob.io.table_writers import write_tables
from geomob.maps.layers import DEFAULT_TRACK_VISITS
from geomob.maps.result_map import MapOptions
from geomob.measures.population.totals import Zoned
from geomob.measures.sums import KEYS_IN_MEMORY
from geomob.models.simulation import Simulation
from geomob.records.table import Tracks
from geomob.resources import require_memory
from geomob.runs.dataset import Dataset
from geomob.runs.visit_tables import visit_table
from geomob.scratch import scratch_folder

_SURELY_FITS = 3_000_000
_BYTES_PER_PERSON, _BYTES_PER_TRACK_VISIT, _MEMORY_PER_PERSON = 220, 420, 400


def require_room(
    run: Simulation,
    sample: Tracks,
    file: Path | None,
    mapping: MapOptions | None,
    dataset: Dataset | None,
) -> None:
    """Scale a small sample of the output up to the whole run, and check each disk."""
    if mapping:
        require_memory(
            run.agents * _MEMORY_PER_PERSON,
            f"A map of {run.agents:,} people",
            "Write only a `dataset`.",
        )
    if run.expected_visits < _SURELY_FITS:
        return
    needed = Counter[Path]()
    if file and mapping:
        needed[file.parent] += _map_bytes(run, sample, mapping.tracks)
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
            )


def _map_bytes(run: Simulation, sample: Tracks, tracks: int | str | None) -> int:
    drawn: float = DEFAULT_TRACK_VISITS
    if tracks is not None:
        drawn = (run.agents if tracks == "all" else min(int(tracks), run.agents)) * run.mean_visits
    spill = 0.0
    if len(run.territory) ** 2 > KEYS_IN_MEMORY // 2:
        flows = Zoned.of(sample, run.territory).flows()
        spill = sum(column.nbytes for column in flows) * run.expected_visits / len(sample.time)
    return int(run.agents * _BYTES_PER_PERSON + drawn * _BYTES_PER_TRACK_VISIT + spill)


def _table_bytes(run: Simulation, sample: Tracks, folder: Path, suffix: str) -> int:
    with scratch_folder(folder) as scratch:
        trial = scratch / f"trial{suffix}"
        write_tables(trial, [visit_table(sample, run.territory)])
        size = trial.stat().st_size * run.expected_visits / len(sample.time)
    log.info(f"The visits will take about {size / 1e9:,.2f} GB.")
    return int(size)
