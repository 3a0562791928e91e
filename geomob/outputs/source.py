"""Where the outputs' visits come from: a simulation, or records that exist already."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from geomob.cluster import in_parallel
from geomob.engine import mover
from geomob.engine.run import run_microseconds
from geomob.measures.population.locations import territory_for
from geomob.measures.population.stays import Stays
from geomob.measures.population.totals import Zoned
from geomob.measures.slicing import Period
from geomob.notices import Notices, realness
from geomob.records.batches import Batches
from geomob.records.table import Tracks, check_visits
from geomob.region.region import Region, region_of
from geomob.roads.works.states import Roadworks
from geomob.simulation.record import Record, RunCheck, run_record
from geomob.simulation.simulation import Simulation
from geomob.territory.territory import Territory
from geomob.written import Written

if TYPE_CHECKING:
    import geopandas as gpd
    from distributed import Client

    from geomob.traffic.loading import RoadSystem

VISITS_PER_PART = 3_000_000


@dataclass
class Batch:
    """Some whole people's visits, and what several outputs need of them, worked out once."""

    tracks: Tracks
    # If they were simulated just now: where, their numbers, and any table of them as residents.
    territory: Territory | None = None
    agents: slice | None = None
    residents: pd.DataFrame | None = None
    # Not cached properties, at which the threads of Python 3.11 would take turns.
    _zoned: Zoned | None = None
    _stays: Stays | None = None

    def zoned(self) -> Zoned:
        """Return simulated visits in their zones."""
        assert self.territory is not None
        self._zoned = self._zoned or Zoned.of(self.tracks, self.territory, is_own=True)
        return self._zoned

    def stays(self) -> Stays:
        """Return which zone each of those people is in at every instant."""
        self._stays = self._stays or Stays.of(self.zoned())
        return self._stays


class Source(ABC):
    """What an output may know of all the visits."""

    first: Tracks
    attrs: Record
    given_zones: Territory | None
    region: Region  # whose zones are the visits' own locations if none were given
    workers: int | None
    client: "Client | None"
    roadworks = Roadworks()
    built: "gpd.GeoDataFrame | None" = None  # by a scenario
    people = visits = 0  # so far
    traffic: tuple[pd.DataFrame, list[str]] | None = None  # once an output has worked it out

    @abstractmethod
    def record(self, territory: Territory | None, is_final: bool = True) -> Record:
        """Describe the visits' origin. Until they are all seen, that is only what they claim."""

    @cached_property
    def period(self) -> Period:
        """When the visits begin and end, judging by the first batch."""
        return extent_of(self.first)

    @property
    def road_system(self) -> "RoadSystem":
        """The roads, ready for vehicles."""
        return self.region.traffic

    @property
    def notices(self) -> Notices:
        """What a file of these visits must say."""
        notices = Notices().including(self.attrs | realness(self.attrs))
        return notices.including(self.given_zones.frame.attrs) if self.given_zones else notices

    def written(self, file: Path, notes: list[str]) -> Written:
        """Describe a file of all the visits."""
        return Written.of_visits(file, self.people, self.visits, notes, self.attrs.get("seed"))


class Recorded(Source):
    """Visits that were handed in."""

    def __init__(self, batches: Batches, region: Region | None, options: Mapping[str, Any]) -> None:
        self.batches, self.first, self.attrs = batches, batches.first, batches.attrs
        self.given_zones, self.workers = region.territory if region else None, options["workers"]
        self.check, self.client, self._options = (
            RunCheck(batches.attrs),
            options.get("client"),
            options,
        )
        if region:
            self.region = region

    @cached_property
    def region(self) -> Region:  # type: ignore[override]
        """The visits' own locations."""
        return region_of(territory_for(self.batches, None), self._options)

    def record(self, territory: Territory | None, is_final: bool = True) -> Record:
        """``attrs`` outlive edits, so the visits are checked against the run that they name."""
        return (self.check.true_record if is_final else self.check.claimed_record)(territory)


class Simulated(Source):
    """Visits that are made as they are needed, a part of the agents at a time."""

    def __init__(self, run: Simulation, client: "Client | None") -> None:
        self.run, self.attrs, self.client = run, run.attrs, client
        self.region, self.given_zones, self.workers = run.region, run.territory, run.workers
        self.roadworks, self.built, self.people = run.roadworks, run.built, run.agents
        self.part_size = max(int(VISITS_PER_PART / run.mean_visits), 1)
        self.sample = simulated(run, next(run.batches()))
        self.first, self._record = self.sample.tracks, run_record(run.attrs, run.territory)

    def record(self, territory: Territory | None = None, is_final: bool = True) -> Record:
        """A run's record is known before it starts."""
        return self._record

    @property
    def road_system(self) -> "RoadSystem":
        """The roads with any new ones."""
        return self.run.road_system

    @cached_property
    def period(self) -> Period:
        """The run's start and its end. With ``steps``, every agent's clock is asked for that."""
        run, start = self.run, self.run.mover.start_microseconds
        if run.hours is not None:
            return start, start + run_microseconds(run.hours)
        return start, max(in_parallel(_end_of, run, run.batches(), run.workers, self.client))


def simulated(run: Simulation, batch: mover.Batch) -> Batch:
    """Simulate a batch. Its visits lack the run's record, which pandas would copy often."""
    visits, residents = run.mover.move_residents(batch)
    return Batch(check_visits(visits), run.territory, batch.agents, residents)


def _end_of(run: Simulation, batch: mover.Batch) -> int:
    return run.mover.end_of(batch)


def extent_of(tracks: Tracks) -> Period:
    """Return when the first visit begins and the last ends."""
    return int(tracks.time.min()), int((tracks.time + tracks.dwell()).max())
