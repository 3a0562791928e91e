"""Run a baseline and a scenario side by side, in flat memory."""

from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple, cast

import geopandas as gpd
import numpy as np
import pandas as pd

from geomob.cluster import in_parallel
from geomob.engine.model import Model
from geomob.engine.mover import Batch
from geomob.engine.run import Run, run_microseconds
from geomob.engine.starts import Starts
from geomob.errors import InputError
from geomob.files import AnyPath
from geomob.frames import takes_arrow
from geomob.measures.population.day_and_night import Clocks
from geomob.measures.sums import Sums, add_sums
from geomob.models.table import as_model
from geomob.notices import credit_in
from geomob.outputs.loop import Progress
from geomob.records.calendar import slice_edges, zone_clocks
from geomob.records.table import check_visits, microseconds_of
from geomob.resources import require_memory
from geomob.roads.reader import Roads
from geomob.scenarios.scenario import Scenario
from geomob.simulation.record import run_record
from geomob.simulation.simulation import Simulation
from geomob.territory.territory import Boundary
from geomob.travel.reader import TravelTimes
from geomob.what_ifs.amounts import Scope
from geomob.what_ifs.pairing import Pairs, pair_up
from geomob.what_ifs.result import Tables, WhatIf
from geomob.what_ifs.roads import road_changes, road_pairs

if TYPE_CHECKING:
    from distributed import Client

    from geomob.models.daily.mover import DailyMover

_BYTES_PER_AGENT_AND_SLICE = 150


class _Job(NamedTuple):
    changed: Simulation
    scope: Scope


@takes_arrow
def what_if(
    tessellation: gpd.GeoDataFrame,
    model: Model | str,
    scenario: Scenario | AnyPath,
    *,
    agents: int | None = None,
    hours: float | None = None,
    starts: Starts | None = None,
    start_time: str | datetime | None = None,
    boundary: Boundary | None = None,
    timezone: str | None = None,
    jobs: str | None = None,
    attraction: str | None = None,
    commuting: pd.DataFrame | None = None,
    roads: Roads | None = None,
    travel_times: TravelTimes | None = None,
    every: str = "1D",
    seed: int | None = None,
    workers: int | None = None,
    client: "Client | None" = None,
    progress: Progress | None = None,
) -> WhatIf:
    """Let the same people live with and without a scenario, and measure what differs.

    Parameters
    ----------
    tessellation, model, agents, hours, starts, start_time, boundary, seed, workers
        As for ``simulate``. The model must be a daily one.
    scenario : Scenario or path
        The changes, or their TOML file.
    timezone, jobs, attraction, commuting, roads, travel_times
        As for ``simulate``.
    every : str
        The slices of ``over_time``, as pandas spells them: "1h", "1D", "7D".
    client, progress
        As for ``simulate_to_files``.

    Returns
    -------
    WhatIf
        The differences with their 95% intervals: in all, by zone, by flow and over time.

    Examples
    --------
    >>> result = geomob.what_if(zones, "daily", "sample_data/factory.toml", agents=500, seed=1)
    >>> list(result.totals.index)
    ['home_share', 'trips_per_day', 'km_per_day', 'people_changed']
    """
    model = as_model(model)
    run = Run.checked(
        tessellation, model, agents=agents, hours=hours, starts=starts, start_time=start_time,
        boundary=boundary, timezone=timezone, jobs=jobs, attraction=attraction,
        commuting=commuting, scenario=scenario, roads=roads, travel_times=travel_times, seed=seed,
        workers=workers,
    )  # fmt: skip
    if run.scenario is None:
        raise InputError("Give a `scenario` to set against the baseline.")
    changed = Simulation(model, run)
    scope = _scope_of(changed, every)
    job = _Job(changed, scope)

    pairs: Pairs = {}
    on_roads, routes = add_sums([]), run.travel and run.travel.routes
    for done, more, trips in in_parallel(_compare, job, changed.batches(), run.workers, client):
        pairs = {name: own.plus(more[name]) for name, own in pairs.items()} or more
        on_roads = add_sums([on_roads, trips])
        if progress:
            progress(done, run.agents)

    residents, has_changes = (
        cast("DailyMover", changed.mover).residents_by_zone,
        bool(run.scenario.changes),
    )
    tables = Tables.of(pairs, scope, run.territory.ids, residents, run.agents, has_changes)
    for table in tables:
        table.attrs = credit_in(changed.attrs)
    first, last, end = scope.local(np.append(scope.period, scope.edges[-1]))
    loaded = (
        road_changes(on_roads, routes, changed.mover.closures, scope.period) if routes else None
    )
    return WhatIf(
        **tables._asdict(), period=(first, last), end=end, scenario=run.scenario,
        tessellation=run.territory.frame, agents=run.agents, seed=run.seed, roads=loaded,
        record=run_record(changed.attrs, run.territory),
    )  # fmt: skip


def _scope_of(changed: Simulation, every: str) -> Scope:
    run, mover = changed.run, changed.mover
    start = mover.start_microseconds
    end = start + run_microseconds(cast(float, run.hours))
    moments = [moment for period in mover.periods for moment in period]
    times = microseconds_of(pd.Series(moments)).clip(start, end) if moments else [start, end]
    clocks = Clocks(*zone_clocks(run.territory, run.timezone))
    edges = slice_edges(start, end - 1, every, clocks.names[0]).asi8.clip(start, end)
    at_once = min(run.agents, run.workers * next(changed.batches()).agents.stop)
    require_memory(
        _BYTES_PER_AGENT_AND_SLICE * at_once * len(edges), "So many slices", "Raise `every`."
    )
    return Scope(clocks, (int(min(times)), int(max(times))), edges, run.travel is not None)


def _compare(job: _Job, batch: Batch) -> tuple[int, Pairs, Sums]:
    """Live one batch twice, and say how many agents are done with it."""
    mover = cast("DailyMover", job.changed.mover)  # No other takes a scenario.
    baseline, changed = check_visits(mover.move_baseline(batch)), check_visits(mover.move(batch))
    territory, travel, on_roads = job.changed.territory, job.changed.run.travel, add_sums([])
    if travel and travel.routes:
        states = mover.closures.states
        on_roads = road_pairs(baseline, changed, territory, states, job.scope.period)
    return batch.agents.stop, pair_up(baseline, changed, territory, job.scope), on_roads
