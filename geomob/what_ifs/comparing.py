"""Run a baseline and a scenario side by side, in flat memory."""

from typing import Unpack, cast

import numpy as np
import pandas as pd

from geomob.cluster import in_parallel
from geomob.engine.model import Model
from geomob.engine.mover import Batch
from geomob.engine.options import Progress, RunOptions
from geomob.engine.run import run_microseconds
from geomob.errors import InputError
from geomob.files import AnyPath
from geomob.frames import takes_arrow
from geomob.maps.outlines import Cells, outline_of
from geomob.measures.population.day_and_night import Clocks
from geomob.measures.sums import add_sums
from geomob.models.daily import WEEKENDS, DailyEPR
from geomob.notices import CREDIT, credit_in, with_credits
from geomob.options import with_options
from geomob.records.calendar import slice_edges
from geomob.records.table import check_visits, microseconds_of
from geomob.resources import require_memory, stage
from geomob.scenarios.mover import ChangedMover
from geomob.scenarios.scenario import Scenario
from geomob.simulation.record import run_record
from geomob.simulation.simulation import Simulation
from geomob.territory.territory import Zones
from geomob.traffic.driving import Driving
from geomob.traffic.periods import Clock
from geomob.what_ifs.amounts import Scope
from geomob.what_ifs.pairing import (
    RESIDENTS,
    Pairs,
    add_pairs,
    pair_newcomers,
    pair_up,
    pair_users,
)
from geomob.what_ifs.result import WhatIf, tables_of
from geomob.what_ifs.roads import Futures, count_cars, road_changes

_BYTES_PER_AGENT_AND_SLICE = 150


@takes_arrow
@with_options
def what_if(
    tessellation: Zones,
    model: Model | str,
    scenario: Scenario | AnyPath,
    *,
    every: str = "1D",
    progress: Progress | None = None,
    **options: Unpack[RunOptions],
) -> WhatIf:
    """Let the same people live with and without a scenario, and measure what differs.

    Parameters
    ----------
    tessellation, model
        As for ``simulate``. The model must be a daily one.
    scenario : Scenario or path
        The changes, or their TOML file.
    every : str
        The slices of ``over_time``, as pandas spells them: "1h", "1D", "7D".
    progress
        As for ``simulate_to_files``.

    Returns
    -------
    WhatIf
        The differences with their 95% intervals: in all, by zone, by flow and over time.

    Examples
    --------
    >>> result = geomob.what_if(zones, "daily", "sample_data/factory.toml", agents=500, seed=1)
    >>> list(result.totals.index[:5])
    ['home_share', 'trips_per_day', 'km_per_day', 'hours_per_day', 'walk_trips_per_day']
    """
    run = Simulation.of(tessellation, model, {**options, "scenario": scenario, "steps": None})
    if run.placed is None:
        raise InputError("Give a `scenario` to set against the baseline.")
    scope, scenario = _scope_of(run, every), run.placed.scenario
    roads, driving, cars = run.region.inputs.get("roads"), None, Futures(add_sums([]), add_sums([]))
    if roads:
        clock = Clock(run.region.clocks[0][0], WEEKENDS[cast(DailyEPR, run.model).weekend])
        junctions = cast(ChangedMover, run.mover).junctions
        driving = Driving(run.road_system, clock.for_span(scope.period), junctions)
    job = run, scope, driving
    pairs: Pairs = {}
    newcomers: Pairs = {}
    agents = run.run.agents
    compared = in_parallel(_compare, job, run.batches(), run.workers, options["client"])
    with stage("Simulating both futures") as simulating:
        for done, more, trips in compared:
            if done <= agents:
                pairs = add_pairs(pairs, more)
            else:
                newcomers = add_pairs(newcomers, more)
            cars = cars.plus(trips) if trips else cars
            simulating.share = done / run.agents
            if progress:
                progress(done, run.agents)
    fixed = {
        name: own.of_fixed_number(run.agents - agents, agents) for name, own in newcomers.items()
    }
    pairs, added = add_pairs(pairs, fixed), sum(own.total for own in run.placed.estates)

    residents, has_changes = cast(ChangedMover, run.mover).residents.by_zone, bool(scenario.changes)
    zones, outline = run.territory.frame, outline_of(run.region)
    if scope.cells:
        cells, people = pairs[RESIDENTS].baseline
        residents = np.bincount(cells, people, len(scope.cells)).astype(np.float64)
        zones = scope.cells.frame.assign(relevance=residents)
    tables = tables_of(pairs, scope, zones.index, residents, agents, has_changes, added)
    attrs = with_credits(run.attrs, zones.attrs.get(CREDIT))
    for table in tables.values():
        table.attrs = credit_in(attrs)
    first, last, end = scope.local(np.append(scope.period, scope.edges[-1]))
    loaded = None
    if roads and driving:
        lump = run.territory.relevance.sum() / agents
        loaded, totals = road_changes(driving, cars, run.roadworks, scope.period, lump, run.workers)
        totals = totals.assign(agents=tables["totals"]["agents"].max())
        tables["totals"] = pd.concat([tables["totals"], totals]).rename_axis(
            tables["totals"].index.name
        )
        tables["totals"].attrs = credit_in(attrs)
    return WhatIf(
        **tables, period=(first, last), end=end, scenario=scenario,
        tessellation=zones, agents=agents, seed=run.seed, roads=loaded,
        record=run_record(attrs, run.territory), outline=outline.frame if outline else None,
        is_estimated=run.run.is_estimated, built=run.built,
    )  # fmt: skip


def _scope_of(run: Simulation, every: str) -> Scope:
    start = run.mover.start_microseconds
    end = start + run_microseconds(cast(float, run.hours))
    moments = [moment for period in run.change_periods for moment in period]
    times = microseconds_of(pd.Series(moments)).clip(start, end) if moments else [start, end]
    edges = slice_edges(start, end - 1, every, run.clock).asi8.clip(start, end)
    at_once = min(run.agents, run.workers * next(run.batches()).agents.stop)
    require_memory(
        _BYTES_PER_AGENT_AND_SLICE * at_once * len(edges), "So many slices", "Raise `every`."
    )
    period = int(min(times)), int(max(times))
    # One polygon has no "where". Several are kept, as the scenario may name them.
    if len(run.territory) == 1 and outline_of(run.region) and (cells := Cells.of(run.region)):
        return Scope(cells.clocks(run.region), period, edges, cells.territory)
    return Scope(Clocks(*run.region.clocks), period, edges)


def _compare(
    job: tuple[Simulation, Scope, Driving | None], batch: Batch
) -> tuple[int, Pairs, Futures | None]:
    """Let one batch's residents live twice, and say how many agents are done with it."""
    run, scope, driving = job
    mover = cast(ChangedMover, run.mover)
    residents = mover.residents_of(batch)
    changed, baseline = check_visits(mover.visits_of(residents)), None
    if batch.agents.start < run.run.agents:
        baseline = check_visits(mover.baseline_of(residents))
        pairs = pair_up(baseline, changed, run.territory, scope)
    else:
        pairs = pair_newcomers(changed, run.territory, scope)
    for name, trips in mover.on_what_is_new(changed, residents).items():
        pairs |= pair_users(name, trips, scope)
    on_roads = driving and count_cars(
        driving, baseline, changed, run.roadworks.states, scope.period
    )
    return batch.agents.stop, pairs, on_roads
