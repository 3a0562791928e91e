"""Run a model, into one table or a batch at a time."""

from collections.abc import Iterator
from datetime import datetime
from typing import TYPE_CHECKING

import geopandas as gpd
import pandas as pd

from geomob.cluster import in_parallel
from geomob.engine.model import Model
from geomob.engine.run import Run, Steps
from geomob.engine.starts import Starts
from geomob.files import AnyPath
from geomob.frames import takes_arrow
from geomob.models.table import as_model
from geomob.resources import require_memory
from geomob.roads.reader import Roads
from geomob.scenarios.scenario import Scenario
from geomob.simulation.simulation import Simulation
from geomob.territory.territory import Boundary
from geomob.travel.reader import TravelTimes

if TYPE_CHECKING:
    from distributed import Client


@takes_arrow
def simulate(
    tessellation: gpd.GeoDataFrame,
    model: Model | str,
    *,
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
    workers: int | None = None,
    client: "Client | None" = None,
) -> pd.DataFrame:
    """Simulate people moving in a territory.

    Parameters
    ----------
    tessellation : GeoDataFrame
        Zones or places, in any CRS. d-EPR needs a ``relevance`` column, and so does the daily
        model, for which it is the residents.
    model : Model or str
        Such as ``DensityEPR()``, ``DailyEPR()`` or ``EPR()``, or a name such as "d-epr".
    agents : int, optional
        By default, one for each in a list of ``steps`` or ``starts``, or else 1,000.
    hours : float, optional
        The length of the run, unless ``steps`` is given: 2,160 (90 days), or a week for the daily
        model.
    steps : int or sequence of int, optional
        Moves for all agents, or for each. n steps make n + 1 visits.
    starts : sequence, optional
        A location id or a point for each agent, or one for all. Points are a GeoSeries in any CRS,
        or else (lon, lat) in degrees. By default, starts are drawn by relevance.
    start_time : str or datetime, optional
        The time of each first visit. Default: 2025-01-06 00:00, a Monday. Without a zone it is UTC,
        or for the daily model the time on most residents' clocks.
    boundary : GeoDataFrame, GeoSeries or polygon, optional
        Agents start inside it and, except in EPR, stay there. For s-EPR it defaults to the zones.
        A bare polygon is taken to be in the tessellation's CRS.
    timezone : str, optional
        The clock that the daily model's people live by. By default, that of each one's home.
    jobs, attraction : str, optional
        Columns of the tessellation that draw the daily model's people to work, and to other places.
        By default, the residents do. Given ``jobs``, each zone gets its share of the workers.
    commuting : DataFrame, optional
        Flows from home to work, with those within a zone, from which the daily model's workers
        draw the zone that they work in.
    roads : path or GeoDataFrame, optional
        An OpenStreetMap extract or lines, as for ``travel_times``. The daily model's people then
        choose other zones by the time that it takes to drive there, and take that time.
    travel_times : DataFrame or path, optional
        In place of ``roads``: ``origin``, ``destination`` and ``minutes``, from any router. Nobody
        travels between two zones that it gives no time for.
    scenario : Scenario or path, optional
        Changes to the daily model's world. With the same seed, only those whom they touch differ.
    seed : int, optional
        Fixes the result, whatever the number of workers. By default one is drawn.
    workers : int, optional
        Threads to use. By default, one for each core.
    client : dask.distributed.Client, optional
        A cluster to run on. Every visit travels back; ``simulate_to_files`` avoids that.

    Returns
    -------
    DataFrame
        ``user``, ``time``, ``location``, ``lon``, ``lat`` and ``duration``, sorted by user and
        time. The daily model adds ``zone``, ``activity`` and ``represents``. ``attrs`` records the
        model, its parameters and the seed.

    Examples
    --------
    >>> visits = geomob.simulate(zones, geomob.DensityEPR(), agents=10, steps=99, seed=1)
    >>> len(visits), visits.attrs["seed"]
    (1000, 1)
    """
    model = as_model(model)
    run = Run.checked(
        tessellation, model, agents=agents, hours=hours, steps=steps, starts=starts,
        start_time=start_time, boundary=boundary, timezone=timezone, jobs=jobs,
        attraction=attraction, commuting=commuting, scenario=scenario, seed=seed,
        roads=roads, travel_times=travel_times, workers=workers,
    )  # fmt: skip
    simulation = Simulation(model, run)
    require_memory(
        simulation.expected_visits * simulation.mover.bytes_per_visit + run.agents * 32,
        f"About {simulation.expected_visits:,.0f} visits",
        "Ask for fewer `agents`, or take them a batch at a time from simulate_batches.",
    )
    if client is None:
        return simulation.all_visits()
    return pd.concat(_batches_of(simulation, client), ignore_index=True)


@takes_arrow
def simulate_batches(
    tessellation: gpd.GeoDataFrame,
    model: Model | str,
    *,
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
    workers: int | None = None,
    client: "Client | None" = None,
) -> Iterator[pd.DataFrame]:
    """Simulate as ``simulate`` does, but yield whole agents a batch at a time.

    Memory stays flat if each batch is let go. Joined, the batches equal ``simulate``'s table.

    Parameters
    ----------
    tessellation, model, agents, hours, steps, starts, start_time, boundary, seed, workers, client
        As for ``simulate``. They are checked at once, before the first batch is asked for.
    timezone, jobs, attraction, commuting, roads, travel_times, scenario
        As for ``simulate``, with the daily model.

    Returns
    -------
    iterator of DataFrame
        Visits tables, in the order of agents. Each owns its memory.

    Examples
    --------
    >>> batches = geomob.simulate_batches(zones, geomob.DensityEPR(), agents=5000, steps=99)
    >>> sum(len(batch) for batch in batches)
    500000
    """
    model = as_model(model)
    run = Run.checked(
        tessellation, model, agents=agents, hours=hours, steps=steps, starts=starts,
        start_time=start_time, boundary=boundary, timezone=timezone, jobs=jobs,
        attraction=attraction, commuting=commuting, scenario=scenario, seed=seed,
        roads=roads, travel_times=travel_times, workers=workers,
    )  # fmt: skip
    return _batches_of(Simulation(model, run), client)


def _batches_of(simulation: Simulation, client: "Client | None") -> Iterator[pd.DataFrame]:
    simulation.require_independent(client)
    batches = simulation.batches()
    return in_parallel(Simulation.visits, simulation, batches, simulation.workers, client)
