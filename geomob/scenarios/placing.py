"""Find what a scenario's changes apply to in one run, and when they hold."""

import hashlib
import json
from collections.abc import Sequence
from functools import cache, partial
from typing import NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd

from geomob.compiled import Ints
from geomob.engine.run import Run, run_microseconds
from geomob.errors import InputError, TooLargeError
from geomob.files import AnyPath
from geomob.geo.sphere import haversine_km
from geomob.models.daily.mover import hours_of, local_start
from geomob.records.table import MICROSECONDS_PER_DAY, as_times, microseconds_of
from geomob.region.region import Region
from geomob.scenarios.built import built_by
from geomob.scenarios.distances import Distances, distances_under
from geomob.scenarios.homes import Estate, estate_of
from geomob.scenarios.kinds.kind import Kind
from geomob.scenarios.kinds.new_homes import NewHomes
from geomob.scenarios.kinds.new_line import NewLine
from geomob.scenarios.roads import ON_ROADS, ChangedRoads, changed_roads
from geomob.scenarios.scenario import Change, Scenario, naming, scenario_of
from geomob.scenarios.timing import Clocks, Span
from geomob.scenarios.zones import zones_picked
from geomob.transit.drawn import DrawnLine

MOST_SPANS = 2000


class Placement(NamedTuple):
    """A scenario, with its zones, roads and dates found in one run.

    It holds all that is needed of files and roads, so that a cluster's worker needs neither.
    """

    scenario: Scenario
    spans: list[Span]
    roads: ChangedRoads
    estates: list[Estate]
    lines: dict[Kind, DrawnLine]  # by their changes, with no times
    built: gpd.GeoDataFrame | None
    start: int  # of the run
    distances: Distances = Distances()

    @property
    def moments(self) -> Ints:
        """When anything starts or ends, in order."""
        return np.unique(np.array([(span.start, span.end) for span in self.spans], np.int64))

    @property
    def periods(self) -> list[tuple[pd.Timestamp, pd.Timestamp]]:
        """When each change starts and ends, on each clock."""
        edges = np.array([span.within for span in self.spans], np.int64)
        times = pd.DatetimeIndex(as_times(edges.ravel()))
        return list(zip(times[::2], times[1::2], strict=True))

    @property
    def record(self) -> dict[str, object]:
        """The changes, and a hash of what they resolve to, which files and columns may alter."""
        changes = json.dumps(self.scenario.as_table(), default=str, ensure_ascii=False)
        times = np.array([(span.start, span.end) for span in self.spans], np.int64)
        digest = hashlib.sha256(times.tobytes())
        for span in self.spans:
            digest.update(np.packbits(span.part).tobytes())
        drawn = [self.roads.sha256, *(line.sha256 for line in self.lines.values())]
        digest.update("".join(drawn).encode())
        for estate in self.estates:
            digest.update(np.append(estate.lon, estate.lat).tobytes())
        return {"scenario": changes, "scenario_sha256": digest.hexdigest() if self.spans else None}


def place_scenario(scenario: Scenario | AnyPath, run: Run) -> Placement:
    """Find what a scenario's changes apply to in a run."""
    scenario = scenario_of(scenario)
    first = int(microseconds_of(pd.Series([local_start(run)]))[0])
    changes = [own.meaning() for own in scenario.changes]
    placed = _placed(
        scenario, changes, run.region, (first, first + run_microseconds(hours_of(run)))
    )
    return placed._replace(distances=distances_under(placed.roads, run.region, run.workers))


def place_at_once(changes: Sequence[Change], region: Region) -> Placement:
    """Place some changes as if all were in force, whatever their times."""
    scenario = Scenario(changes)

    def placed() -> Placement:
        timeless = [own.meaning().timeless for own in changes]
        return _placed(scenario, timeless, region, (0, MICROSECONDS_PER_DAY))

    saved = [file.stat().st_mtime_ns for file in scenario.files() if file.exists()]
    return region.remembered("placed", (scenario.changes, saved), placed)


def _placed(
    scenario: Scenario, changes: list[Kind], region: Region, period: tuple[int, int]
) -> Placement:
    (timezones, clock), territory = region.clocks, region.territory
    clocks, spans, estates = Clocks(period, timezones), [], []
    lines: dict[Kind, DrawnLine] = {}
    # Many changes may name one place, a day at a time.
    picked = cache(partial(zones_picked, territory))
    on_roads: dict[int, Kind] = {}
    for number, change in enumerate(changes):
        if isinstance(change, ON_ROADS):
            on_roads[number] = change
            continue
        with naming(number, change.kind):
            whole = change.zones_in(territory, picked(change.zones, change.zone_condition))
            if isinstance(change, NewHomes):
                estate = estate_of(change, territory, whole, region)
                whole = np.isin(np.arange(len(territory)), estate.zone)
            elif isinstance(change, NewLine):
                line = lines[change.timeless] = lines.get(change.timeless) or change.line(territory)
                whole = np.arange(len(territory)) == _nearest_zone(region, line)
            own = clocks.spans_of(change, number, whole, clock)
            if isinstance(change, NewHomes):
                estates.append(estate.moving_in(own))
            spans += own
    estates.sort(key=Estate.order)
    roads, on_links = changed_roads(region, on_roads, spans, estates, clocks)
    spans = sorted(spans + on_links, key=lambda span: span.number)
    if changes and not spans:
        raise InputError("The scenario lies in an hour that the clocks skip. Change its times.")
    if len(spans) > MOST_SPANS:
        raise TooLargeError(
            f"The scenario's changes start {len(spans):,} times, and the most is {MOST_SPANS:,}. "
            "Repeat fewer of them daily, or ask for fewer `hours`."
        )
    lines = dict(sorted(lines.items(), key=lambda own: own[1].sha256))
    built = built_by(region, spans, roads, estates, lines)
    return Placement(scenario, spans, roads, estates, lines, built, period[0])


def _nearest_zone(region: Region, line: DrawnLine) -> int:
    """A line keeps the clock of the zone whose middle is nearest to its first stop."""
    return int(haversine_km(line.lon[0], line.lat[0], *region.territory.anchors).argmin())


def built_in(region: Region, changes: Sequence[Change]) -> gpd.GeoDataFrame | None:
    """Draw what some changes build."""
    return place_at_once(changes, region).built
