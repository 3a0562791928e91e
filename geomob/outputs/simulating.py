"""Simulate straight into files, in flat memory, on one machine or many."""

from collections.abc import Iterator
from contextlib import nullcontext
from datetime import date, datetime
from pathlib import Path
from typing import TYPE_CHECKING

import geopandas as gpd
import pandas as pd

from geomob.cluster import in_parallel
from geomob.engine.model import Model
from geomob.engine.run import Run, Steps
from geomob.engine.starts import Starts
from geomob.errors import InputError
from geomob.files import AnyPath, source_of, staged
from geomob.frames import takes_arrow
from geomob.maps.layers import DEFAULT_FLOW_LINES
from geomob.maps.result_map import MapOptions
from geomob.models.table import as_model
from geomob.notices import Notices
from geomob.outputs.capacity import require_room
from geomob.outputs.export import check_export, is_map, refuse_day, refuse_map_options
from geomob.outputs.kinds.counts import Counting, CountOptions
from geomob.outputs.kinds.dataset import Dataset
from geomob.outputs.kinds.plans import PlanDay, is_plans, require_activities, write_plans
from geomob.outputs.kinds.summary import describe_run
from geomob.outputs.kinds.visit_table import needs_zone, write_visits
from geomob.outputs.loop import Job, Progress, write_in_parts
from geomob.records.batches import Batches
from geomob.records.table import Tracks, check_visits
from geomob.roads.reader import Roads
from geomob.scenarios.scenario import Scenario
from geomob.simulation.period import clock_of, from_first_change, period_of
from geomob.simulation.record import run_record
from geomob.simulation.simulation import Simulation
from geomob.territory.territory import Boundary
from geomob.travel.reader import TravelTimes
from geomob.written import Written

if TYPE_CHECKING:
    from distributed import Client

VISITS_PER_PART = 3_000_000


@takes_arrow
def simulate_to_files(
    tessellation: gpd.GeoDataFrame,
    model: Model | str,
    *,
    output: AnyPath | None = None,
    dataset: AnyPath | None = None,
    presence: AnyPath | None = None,
    od: AnyPath | None = None,
    mixing: AnyPath | None = None,
    every: str | None = None,
    within_zones: bool = False,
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
    roads: Roads | None = None,
    travel_times: TravelTimes | None = None,
    scenario: Scenario | AnyPath | None = None,
    seed: int | None = None,
    day: str | date | None = None,
    tracks: int | str | None = None,
    flow_lines: int | str = DEFAULT_FLOW_LINES,
    k: int = 2,
    overwrite: bool = False,
    workers: int | None = None,
    client: "Client | None" = None,
    progress: Progress | None = None,
) -> list[Written]:
    """Simulate any number of agents into a map, tables or a dataset, as ``geomob simulate`` does.

    A run that the disk cannot hold is refused first.

    Parameters
    ----------
    tessellation, model, agents, hours, steps, starts, start_time, boundary, seed, workers
        As for ``simulate``.
    timezone, jobs, attraction, commuting, roads, travel_times, scenario
        As for ``simulate``, with the daily model.
    output : path, optional
        A ``.gpkg``, ``.parquet``, ``.csv``, ``.xml`` or ``.xml.gz`` file, as from ``export``.
    dataset : path, optional
        A folder for every visit, in Parquet parts. If the run is stopped, the same call resumes it.
    presence, od, mixing : path, optional
        ``.csv`` or ``.parquet`` files for the tables of ``presence``, ``count_flows`` and
        ``mixing``. No visit is stored to make them.
    every, within_zones
        As for those functions. The daily model's slices follow the clock of most residents.
    day, tracks, flow_lines, k, overwrite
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
    inputs = [*map(source_of, (tessellation, boundary, commuting, roads, travel_times))]
    file = None if output is None else check_export(output, overwrite, inputs)
    refuse_day(day, file)
    tables = {"presence": presence, "od": od, "mixing": mixing}
    counts = CountOptions.checked(tables, every, within_zones, overwrite, inputs)
    _require_apart({"output": output, "dataset": dataset} | tables)
    mapping = MapOptions.checked(tracks, flow_lines, k, "visits")
    if not is_map(file):
        refuse_map_options(mapping)
    claim = nullcontext() if dataset is None else Dataset.claimed(dataset, overwrite, inputs)
    with claim as parts:
        if parts:
            _require_outside(parts, file, counts)
        if parts and seed is None:
            seed = parts.interrupted_run(overwrite).get("seed")
        model = as_model(model)
        settings = Run.checked(
            tessellation, model, agents=agents, hours=hours, steps=steps, starts=starts,
            start_time=start_time, boundary=boundary, timezone=timezone, jobs=jobs,
            attraction=attraction, commuting=commuting, scenario=scenario, seed=seed,
            roads=roads, travel_times=travel_times, workers=workers,
        )  # fmt: skip
        run = Simulation(model, settings)
        run.require_independent(client)
        record = run_record(run.attrs, run.territory)
        first = check_visits(run.visits(next(run.batches())))
        drawn = mapping.for_visits(first, run.territory, timezone) if is_map(file) else None
        plan_day = _plan_day(day, run, first) if is_plans(file) else None
        counting = Counting.for_run(counts, run, first) if counts.files else None
        size = max(int(VISITS_PER_PART / run.mean_visits), 1)
        job = Job(run, record, size, parts, drawn, counting, _needs_zones(first, run))
        require_room(job, first, file, plan_day)
        job = job._replace(counting=counting and counting.to_the_end(run, first, client))
        report, written = progress or (lambda done, total: None), []
        if file and not drawn:
            written.append(_write_in_order(job, file, plan_day, overwrite, client, report))
        if drawn or parts or counting:
            written += write_in_parts(job, file, Path(dataset or ""), overwrite, client, report)
    notices = Notices().including(record).sentences()
    for own in written:
        own.notes += [notice for notice in notices if notice not in own.notes]
    written[0].notes += describe_run(run)
    return written


def _require_apart(outputs: dict[str, AnyPath | None]) -> None:
    """Refuse a run with no output, or with two of one name."""
    names: dict[str, str] = {}
    for name, path in outputs.items():
        if path is not None:
            # Many disks ignore the letter case.
            other = names.setdefault(str(Path(path).expanduser().resolve()).casefold(), name)
            if other != name:
                raise InputError(f"`{other}` and `{name}` are both '{path}'. Give each its own.")
    if not names:
        raise InputError(
            "Give an `output` file, a `dataset` folder, or a file for `presence`, `od` or `mixing`."
        )


def _require_outside(dataset: Dataset, file: Path | None, counts: CountOptions) -> None:
    folders = dataset.path, dataset.staging
    if file and (not is_map(file) or file.resolve().parent in folders):
        raise InputError("Beside a `dataset`, the `output` must be a .gpkg outside it.")
    for name, table in counts.files.items():
        if table.resolve().parent in folders:
            raise InputError(f"A `dataset` takes no other file. Write `{name}` outside it.")


def _needs_zones(first: Tracks, run: Simulation) -> bool:
    """A model's agents all state their zone, all keep to the zones' own locations, or none do."""
    return "zone" not in first.frame and needs_zone(first, run.territory)


def _plan_day(day: str | date | None, run: Simulation, first: Tracks) -> PlanDay:
    require_activities(first)
    period = period_of(run, first)
    chosen = PlanDay.chosen(
        day, from_first_change(run, period), clock_of(run) or "UTC", run.territory
    )
    chosen.require_in(period)
    return chosen


def _write_in_order(
    job: Job,
    file: Path,
    day: PlanDay | None,
    overwrite: bool,
    client: "Client | None",
    report: Progress,
) -> Written:
    """Write every visit to a table, or one day's to plans."""
    run = job.run

    def frames() -> Iterator[pd.DataFrame]:
        for frame in in_parallel(Simulation.visits, run, run.batches(), run.workers, client):
            report(int(frame["user"].iloc[-1]) + 1, run.agents)
            yield frame

    with staged(file, overwrite=overwrite) as draft:
        batches = Batches(frames(), check_visits)
        if day:
            return write_plans(draft, file, batches, day, run.workers)
        counted = write_visits(draft, batches, run.territory, run.workers, job.has_zone)
        return counted.written(file, [])
