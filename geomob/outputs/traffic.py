"""The traffic that some visits make on a region's roads."""

import json
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd

from geomob.engine.options import RunOptions
from geomob.engine.run import Run
from geomob.errors import InputError, log
from geomob.files import AnyPath
from geomob.measures.by_mode import has_modes
from geomob.measures.slicing import Period
from geomob.measures.sums import Sums, add_sums
from geomob.models.daily import WEEKENDS, DailyEPR
from geomob.notices import CREDIT, with_credits
from geomob.options import picked
from geomob.outputs.source import Simulated, Source, extent_of
from geomob.records.batches import Batches, Visits
from geomob.records.table import MICROSECONDS_PER_HOUR, Tracks, as_times
from geomob.region.region import Region
from geomob.scenarios.kinds import KINDS
from geomob.scenarios.placing import place_scenario
from geomob.scenarios.roads import ON_ROADS, ChangedRoads
from geomob.scenarios.scenario import Scenario
from geomob.traffic.driving import Driving, doubts_of, traffic_in_words, traffic_layer
from geomob.traffic.periods import Clock


def road_traffic(
    visits: Visits,
    region: Region,
    *,
    scenario: Scenario | AnyPath | None = None,
    workers: int | None = None,
) -> gpd.GeoDataFrame:
    """Bring some visits' driven trips, and the traffic from outside, to equilibrium on the roads.

    Parameters
    ----------
    visits : DataFrame or iterable of DataFrame
        Visits, or batches of whole people. Each trip by ``car`` is as many vehicles as its person
        ``represents``. Where trips have no modes, all are driven.
    region : Region
        It has the ``roads``, and any ``gateways``.
    scenario : Scenario or path, optional
        The one that the visits were made under, if it changes roads or builds anything.
    workers : int, optional
        Threads to use. By default, one for each core.

    Returns
    -------
    GeoDataFrame
        A line for each direction of each stretch, with ``vehicles_per_day`` on a weekday, and the
        road's own columns. Each peak, ``am`` and ``pm``, has such as ``am_vehicles_per_hour``,
        ``am_kmh`` and ``am_capacity_share``.

    Notes
    -----
    The peaks are from 07:00 to 09:00 and from 16:00 to 18:00, on the clock that most residents
    keep. ``hours_lost_per_day`` is the delay to all of a road's vehicles, and ``capacity_per_hour``
    is what was given or assumed. A run with no whole working day counts its days of rest too.

    Capacities
        A column ``capacity`` gives the vehicles an hour in each direction, or in GMNS for each
        lane. Otherwise a lane takes 2,000 on a motorway, 1,700 on a trunk road, 1,100 on a primary,
        900 on a secondary, 750 on a tertiary and 600 on others. The ``lanes`` of a two-way road are
        halved, ``lanes:forward`` and ``lanes:backward`` come first, and bus lanes are taken off.
        With none, each direction has 2 on a motorway, 1.5 on a trunk road, and else 1. A road with
        no class goes by its speed, and a ferry is never full.

    Delay
        A road at its capacity takes 1.7 times as long as when it is empty, or a motorway 1.8 times,
        by the curves of NCHRP Report 365. None takes over six times. On a network of over some
        hundreds of junctions, long trips are gathered at 300 to 700 of them.

    Gateways
        One that is given must be within 2 km of a junction. One that is found has 45,000 vehicles a
        day on a motorway, 14,000 on a trunk road (30,000 if it is dual), 8,000 on a primary, 3,500
        on a secondary and 1,200 on a tertiary. Half of a motorway's only pass through, as do 30% of
        a trunk road's, 15% of a primary's and 10% of the others'. The rest go to where people live
        and work, mostly not far, and are held to 0.8 for each resident.

    Examples
    --------
    >>> region = geomob.Region(zones, roads="sample_data/invented_roads.geojson")
    >>> days = geomob.simulate(region, "daily", agents=500, hours=48, seed=1)
    >>> roads = geomob.road_traffic(days, region)
    >>> bool((roads["am_kmh"] <= roads["kmh"] + 0.01).all())
    True
    """
    if not isinstance(region, Region) or "roads" not in region.inputs:
        raise InputError("Traffic needs a Region with `roads`, as in Region(zones, roads=...).")
    batches, region = Batches(visits), region.peopled(False)
    span, changed = extent_of(batches.first), ChangedRoads()
    if scenario is not None:
        changed = _roads_under(scenario, region, span)
    elif changes_roads(batches.attrs):
        raise InputError(
            "These visits were made with some roads closed, changed or added. Give their "
            "`scenario`."
        )
    system, works = changed.traffic(region), changed.works
    driving = Driving(system, clock_of(region, batches.attrs).for_span(span))

    def counted(tracks: Tracks) -> tuple[Sums, Period]:
        return driving.counted(tracks, works.states), extent_of(tracks)

    cars = add_sums([])
    for more, (start, end) in batches.map(counted, workers):
        cars, span = add_sums([cars, more]), (min(span[0], start), max(span[1], end))
    loaded = driving.loaded(cars, span, works, lump_of(batches.first), workers)
    for line in traffic_in_words(system, loaded, "gateways" not in region.inputs):
        log.info(line)
    for line in doubts_of(loaded):
        log.warning(line)
    roads = traffic_layer(system, loaded)
    if credit := region.inputs["roads"].routes.credit:
        roads.attrs[CREDIT] = credit
    return roads


def driving_of(source: Source) -> Driving | None:
    """Prepare to count an output's cars, if its visits are residents' and it has roads."""
    frame, region = source.first.frame, source.region
    if not (has_modes(frame) and "represents" in frame and "roads" in region.inputs):
        return None
    mover = source.run.mover if isinstance(source, Simulated) else None
    clock = clock_of(region, source.attrs).for_span(source.period)
    return Driving(source.road_system, clock, getattr(mover, "junctions", None))


def traffic_of(source: Source, driving: Driving, cars: Sums) -> tuple[gpd.GeoDataFrame, list[str]]:
    """Return the roads with all of a source's cars, and some notes. Its outputs share the work."""
    if source.traffic is None:
        inputs, system = source.region.inputs, driving.system
        loaded = driving.loaded(
            cars, source.period, source.roadworks, lump_of(source.first), source.workers
        )
        roads = traffic_layer(system, loaded)
        roads.attrs = with_credits(roads.attrs, inputs["roads"].routes.credit)
        notes = traffic_in_words(system, loaded, "gateways" not in inputs) + doubts_of(loaded)
        source.traffic = roads, notes
    return source.traffic


def clock_of(region: Region, attrs: dict[str, Any]) -> Clock:
    """Return the region's clock, with the days of rest of the model that a record names."""
    parameters = attrs.get("parameters")
    weekend = parameters.get("weekend") if isinstance(parameters, dict) else None
    return Clock(region.clocks[0][0], WEEKENDS[weekend or "sat-sun"])


def lump_of(tracks: Tracks) -> float:
    """Return how many people a person stands for."""
    return 1.0 if tracks.represents is None else float(np.median(tracks.represents))


def changes_roads(attrs: dict[str, Any]) -> bool:
    """Say whether a run's record names a scenario that changes the roads."""
    changes = json.loads(str(attrs.get("scenario") or "{}")).get("change", [])
    return any(issubclass(KINDS.get(change["kind"], object), ON_ROADS) for change in changes)


def _roads_under(scenario: Scenario | AnyPath, region: Region, span: Period) -> ChangedRoads:
    start, hours = (
        pd.DatetimeIndex(as_times(np.array(span)))[0],
        (span[1] - span[0]) / MICROSECONDS_PER_HOUR,
    )
    options = picked(RunOptions, {"start_time": start, "hours": hours, "agents": 1, "seed": 0})
    return place_scenario(scenario, Run.checked(region, DailyEPR(), options, None)).roads
