"""Find what a scenario's changes apply to in one run, and when they hold on each clock."""

import hashlib
import json
import os
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

import numpy as np
import pandas as pd
import shapely

from geomob.compiled import Flags, Ints
from geomob.engine.run import Run, run_microseconds
from geomob.errors import InputError
from geomob.files import AnyPath
from geomob.models.daily.mover import hours_of, local_start
from geomob.models.daily.trip_costs import TripCosts, by_time
from geomob.modes import CAR
from geomob.records.calendar import on_clock
from geomob.records.table import as_times, microseconds_of
from geomob.roads.closures import Closures, by_network
from geomob.roads.routes import ALL_OPEN, Routes, require_few_zones
from geomob.scenarios.kinds.close_roads import CloseRoads
from geomob.scenarios.kinds.kind import Kind
from geomob.scenarios.scenario import Scenario, load_scenario, naming
from geomob.scenarios.zones import zones_picked


class Span(NamedTuple):
    """A change, in the part of its place that keeps one clock. Times are microseconds."""

    change: Kind
    number: int
    whole: Flags  # the change's zones or, if it closes roads, its links
    part: Flags
    start: int
    end: int


class Placement(NamedTuple):
    """A scenario, with its zones, roads and dates found in one run.

    It holds all that is needed of files and roads, so that a cluster's worker needs neither.
    """

    scenario: Scenario
    spans: list[Span]
    closures: Closures  # of the cars' network
    shut: list[dict[int, Flags]]  # in each state but the first, the links of each mode's network
    detours: TripCosts | None  # in each state of the roads, if it closes any
    start: int  # of the run

    @property
    def periods(self) -> list[tuple[pd.Timestamp, pd.Timestamp]]:
        """When each span starts and ends."""
        times = pd.DatetimeIndex(as_times(_times_of(self.spans).ravel()))
        return list(zip(times[::2], times[1::2], strict=True))

    @property
    def record(self) -> dict[str, object]:
        """The changes, and a hash of what they resolve to, which files and columns may alter."""
        changes = json.dumps(self.scenario.as_table(), default=str, ensure_ascii=False)
        digest = hashlib.sha256(_times_of(self.spans).tobytes())
        for span in self.spans:
            digest.update(np.packbits(span.part).tobytes())
        return {"scenario": changes, "scenario_sha256": digest.hexdigest() if self.spans else None}


def place_scenario(scenario: Scenario | AnyPath, run: Run) -> Placement:
    """Find what a scenario's changes apply to in a run."""
    if isinstance(scenario, str | os.PathLike):
        scenario = load_scenario(scenario)
    if not isinstance(scenario, Scenario):
        raise InputError("`scenario` must be a file, or what load_scenario returns.")
    timezones, clocks = run.region.clocks
    first = int(microseconds_of(pd.Series([local_start(run)]))[0])
    period = first, first + run_microseconds(hours_of(run))
    roads = run.region.inputs.get("roads")
    changes, spans, routes = scenario.changes, [], roads and roads.routes
    if not routes and any(isinstance(change.meaning(), CloseRoads) for change in changes):
        raise InputError("The scenario closes roads, so give the `roads`.")
    # Many changes may name one place, a day at a time.
    picked = cache(partial(zones_picked, run.territory))
    links: dict[Kind, tuple[Flags, Ints]] = {}
    for number, change in enumerate(own.meaning() for own in changes):
        with naming(number, change.kind):
            whole = change.zones_in(run.territory, picked(change.zones, change.zone_condition))
            clock = clocks
            if routes and isinstance(change, CloseRoads):
                if (timeless := replace(change, start=None, end=None)) not in links:
                    links[timeless] = _links_of(change, whole, routes, clocks)
                whole, clock = links[timeless]
            times = _times_by_clock(change, period, timezones, np.unique(clock[whole]))
        for begin, end in np.unique(times[np.unique(clock[whole])], axis=0).tolist():
            part = whole & (times == (begin, end)).all(axis=1)[clock]
            spans += [Span(change, number, whole, part, begin, end)] * (begin < end)
    if changes and not spans:
        raise InputError("The scenario lies in an hour that the clocks skip. Change its times.")
    closing = [span for span in spans if isinstance(span.change, CloseRoads)]
    closures = Closures.of([span.part for span in closing], _times_of(closing))
    states = [by_network(routes, own) for own in closures.shut[1:]] if routes else []
    closures = closures._replace(shut=[ALL_OPEN, *(state[CAR] for state in states)])
    states = [{mode: own for mode, own in state.items() if own.any()} for state in states]
    detours = _detours(run, closures) if states and run.region.travel else None
    return Placement(scenario, spans, closures, states, detours, first)


def _detours(run: Run, closures: Closures) -> TripCosts:
    def routed() -> TripCosts:
        roads = run.region.inputs["roads"]
        require_few_zones(len(run.territory), len(closures.shut))
        usual = roads.minutes(run.workers, for_doors=True)
        closed = [roads.minutes_without(shut, run.workers) for shut in closures.shut[1:]]
        return by_time(run.territory, [usual, *closed])

    return run.region.remembered("detours", tuple(own.tobytes() for own in closures.shut), routed)


def _times_of(spans: list[Span]) -> Ints:
    return np.array([(span.start, span.end) for span in spans], np.int64).reshape(-1, 2)


def _links_of(change: CloseRoads, zones: Flags, routes: Routes, clocks: Ints) -> tuple[Flags, Ints]:
    """Return the links that a change shuts, and the clock of the zone nearest to each."""
    links = change.links(routes, zones)
    clock = np.zeros(len(links), np.int64)
    if clocks.any():
        lines = [
            routes.networks[mode].lines(np.flatnonzero(own))
            for mode, own in by_network(routes, links).items()
        ]
        middles = shapely.centroid(np.concatenate(lines))
        clock[links] = clocks[shapely.STRtree(routes.territory.shapes).nearest(middles)]
    return links, clock


def _times_by_clock(change: Kind, run: tuple[int, int], timezones: list[str], own: Ints) -> Ints:
    """Return when a change starts and ends on each clock. It is kept on the ``own`` ones."""
    start, end = (
        np.full(len(timezones), edge) if given is None else _instants(given, timezones)
        for given, edge in zip((change.start, change.end), run, strict=True)
    )
    # The run begins and ends at one instant everywhere, so some clocks may overshoot it.
    for name, is_inside in (
        ("start", start.max() >= run[0] and start[own].min() < run[1]),
        ("end", end.min() <= run[1] and end[own].max() > run[0]),
    ):
        if not is_inside:
            first, last = pd.DatetimeIndex(as_times(np.array(run))).tz_convert(timezones[own[0]])
            raise InputError(
                f"Its `{name}`, {getattr(change, name):%Y-%m-%d %H:%M}, is not inside the run, "
                f"which lasts from {first:%Y-%m-%d %H:%M} to {last:%Y-%m-%d %H:%M}. Leave it out, "
                "or change the run's hours or start time."
            )
    # An hour that the clocks skip has no length either, but is no mistake among others.
    if (end < start)[own].all() or (change.start and change.start == change.end):
        raise InputError("Its `end` must come after its `start`. A date is its first midnight.")
    return np.column_stack([start, end]).clip(*run)


def _instants(given: object, timezones: list[str]) -> Ints:
    """Return when each clock shows a time. One with an offset is the same instant on all."""
    time = pd.DatetimeIndex([given]).as_unit("us")
    return np.array([(time if time.tz else on_clock(time, name)).asi8[0] for name in timezones])
