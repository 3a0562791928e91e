"""Run a model, into one table or a batch at a time."""

from collections.abc import Iterator
from typing import Unpack

import pandas as pd

from geomob.cluster import in_parallel
from geomob.engine.model import Model
from geomob.frames import takes_arrow
from geomob.options import with_options
from geomob.resources import require_memory
from geomob.simulation.options import SimulationOptions
from geomob.simulation.simulation import Simulation
from geomob.territory.territory import Zones


@takes_arrow
@with_options
def simulate(
    tessellation: Zones, model: Model | str, **options: Unpack[SimulationOptions]
) -> pd.DataFrame:
    """Simulate people moving in a territory.

    The options from ``boundary`` to ``travel_times`` are the short way to make a ``Region``. Only
    the daily model takes any but the first. From a cluster every visit travels back, which
    ``simulate_to_files`` avoids.

    Parameters
    ----------
    tessellation : GeoDataFrame or Region
        Zones or places, in any CRS. d-EPR needs a ``relevance`` column, and so does the daily
        model, for which it is the residents.
    model : Model or str
        Such as ``DensityEPR()``, ``DailyEPR()`` or ``EPR()``, or a name such as "d-epr".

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
    simulation = Simulation.of(tessellation, model, options)
    require_memory(
        simulation.expected_visits * simulation.mover.bytes_per_visit + simulation.agents * 32,
        f"About {simulation.expected_visits:,.0f} visits",
        "Ask for fewer `agents`, or take them a batch at a time from simulate_batches.",
    )
    if options["client"] is None:
        return simulation.all_visits()
    return pd.concat(_batches_of(simulation, options), ignore_index=True)


@takes_arrow
@with_options
def simulate_batches(
    tessellation: Zones, model: Model | str, **options: Unpack[SimulationOptions]
) -> Iterator[pd.DataFrame]:
    """Simulate as ``simulate`` does, but yield whole agents a batch at a time.

    Memory stays flat if each batch is let go. Joined, the batches equal ``simulate``'s table.

    Parameters
    ----------
    tessellation, model
        As for ``simulate``. All arguments are checked at once, before a batch is asked for.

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
    return _batches_of(Simulation.of(tessellation, model, options), options)


def _batches_of(run: Simulation, options: SimulationOptions) -> Iterator[pd.DataFrame]:
    return in_parallel(Simulation.visits, run, run.batches(), run.workers, options["client"])
