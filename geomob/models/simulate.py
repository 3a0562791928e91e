"""Run a model, into one table or a batch at a time."""

from collections.abc import Iterator
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd

from geomob.cluster import in_parallel
from geomob.models.parameters import Model
from geomob.models.simulation import BYTES_PER_VISIT, Batch, Simulation
from geomob.resources import in_threads, require_memory, run_in_threads


def simulate(
    tessellation: gpd.GeoDataFrame,
    model: Model | str,
    *,
    agents: int | None = None,
    hours: float | None = None,
    steps: Any = None,
    starts: Any = None,
    start_time: Any = None,
    boundary: Any = None,
    seed: int | None = None,
    workers: int | None = None,
    client: Any = None,
) -> pd.DataFrame:
    """Simulate people moving in a territory.

    Parameters
    ----------
    tessellation : GeoDataFrame
        Zones or places, in any CRS. d-EPR needs a ``relevance`` column.
    model : Model or str
        Such as ``DensityEPR()``, ``SpatialEPR()`` or ``EPR()``, or a name such as "d-epr".
    agents : int, optional
        By default, one for each in a list of ``steps`` or ``starts``, or else 1,000.
    hours : float, optional
        The length of the run: 2,160 (90 days) unless ``steps`` is given.
    steps : int or sequence of int, optional
        Moves for all agents, or for each. n steps make n + 1 visits.
    starts : sequence, optional
        A location id or a point for each agent, or one for all. Points are a GeoSeries in any CRS,
        or else (lon, lat) in degrees. By default, starts are drawn by relevance.
    start_time : str or datetime, optional
        The time of each first visit, UTC unless it says otherwise. Default: 2025-01-06 00:00.
    boundary : GeoDataFrame, GeoSeries or polygon, optional
        Agents start inside it and, except in EPR, stay there. For s-EPR it defaults to the zones.
        A bare polygon is taken to be in the tessellation's CRS.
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
        time. ``attrs`` records the model, its parameters and the seed.

    Examples
    --------
    >>> visits = geomob.simulate(zones, geomob.DensityEPR(), agents=10, steps=99, seed=1)
    >>> len(visits), visits.attrs["seed"]
    (1000, 1)
    """
    run = Simulation(
        tessellation, model, agents=agents, hours=hours, steps=steps, starts=starts,
        start_time=start_time, boundary=boundary, seed=seed, workers=workers,
    )  # fmt: skip
    require_memory(
        run.expected_visits * BYTES_PER_VISIT + run.agents * 32,
        f"About {run.expected_visits:,.0f} visits",
        "Ask for fewer `agents`, or take them a batch at a time from simulate_batches.",
    )
    if client is not None:
        return pd.concat(_batches_of(run, client), ignore_index=True)
    batches = list(run.batches())
    counts = in_threads(run.clock.count_visits, [batch.agents for batch in batches], workers)
    offsets = np.cumsum(np.concatenate([[0], *counts]))
    columns = run.allocate(offsets[-1])

    def fill(batch: Batch) -> None:
        rows = slice(offsets[batch.agents.start], offsets[batch.agents.stop])
        run.fill(batch, {name: column[rows] for name, column in columns.items()})

    run_in_threads(fill, batches, workers)
    return run.frame(columns)


def simulate_batches(
    tessellation: gpd.GeoDataFrame, model: Model, *, client: Any = None, **options: Any
) -> Iterator[pd.DataFrame]:
    """Simulate as ``simulate`` does, but yield whole agents a batch at a time.

    Memory stays flat if each batch is let go. Joined, the batches equal ``simulate``'s table.

    Parameters
    ----------
    tessellation, model, client, **options
        As for ``simulate``. They are checked at once, before the first batch is asked for.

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
    return _batches_of(Simulation(tessellation, model, **options), client)


def _batches_of(run: Simulation, client: Any) -> Iterator[pd.DataFrame]:
    run.require_independent(client)
    return in_parallel(Simulation.visits, run, run.batches(), run.workers, client)
