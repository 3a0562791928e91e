"""The settings of one run, checked once and whatever the model."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Self, TypeAlias

import geopandas as gpd
import numpy as np
import pandas as pd

from geomob.compiled import Array, Ints
from geomob.engine.model import Model
from geomob.engine.randomness import checked_seed
from geomob.engine.starts import Starts, is_one_start, parse_starts
from geomob.errors import InputError, require_between, require_whole
from geomob.files import AnyPath
from geomob.io.origins import refuse_real_totals
from geomob.resources import worker_count
from geomob.roads.reader import Roads
from geomob.scenarios.scenario import Scenario, load_scenario
from geomob.territory.territory import Boundary, Territory, as_boundary
from geomob.travel.reader import TravelTimes
from geomob.travel.times import Travel

Steps: TypeAlias = int | Sequence[int] | Ints

DEFAULT_AGENTS = 1000
DEFAULT_START = pd.Timestamp("2025-01-06")  # a Monday
MOST_AGENTS = 9 * 10**9
MOST_HOURS = 1e7
MOST_STEPS = 10**9 - 1


@dataclass(frozen=True, kw_only=True)
class Run:
    """Who is simulated, where, and for how long. It has ``hours`` or ``steps``, never both."""

    territory: Territory
    agents: int
    hours: float | None
    steps: Ints | None  # one number for all agents, or one for each
    starts: Array | None  # rows of the territory or (lon, lat): one for all agents, or one each
    start_time: pd.Timestamp  # with no zone, unless the user gave one
    boundary: Territory | None
    seed: int
    workers: int
    timezone: str | None
    jobs: str | None  # columns of the territory
    attraction: str | None
    commuting: pd.DataFrame | None
    scenario: Scenario | None
    travel: Travel | None

    @classmethod
    def checked(
        cls,
        tessellation: gpd.GeoDataFrame,
        model: Model,
        *,
        agents: int | None = None,
        hours: float | None = None,
        steps: Steps | None = None,
        starts: Starts | None = None,
        start_time: str | datetime | None = None,
        boundary: Boundary | None = None,
        seed: int | None = None,
        workers: int | None = None,
        timezone: str | None = None,
        jobs: str | None = None,
        attraction: str | None = None,
        commuting: pd.DataFrame | None = None,
        scenario: Scenario | AnyPath | None = None,
        roads: Roads | None = None,
        travel_times: TravelTimes | None = None,
    ) -> Self:
        """Take the options of ``simulate``, and fill in their defaults."""
        if isinstance(scenario, str | os.PathLike):
            scenario = load_scenario(scenario)
        if not isinstance(scenario, Scenario | None):
            raise InputError("`scenario` must be a file, or what load_scenario returns.")
        inputs: dict[str, Any] = {
            "timezone": timezone, "jobs": jobs, "attraction": attraction, "commuting": commuting,
            "scenario": scenario,
        }  # fmt: skip
        for name, value in (inputs | {"roads": roads, "travel_times": travel_times}).items():
            if value is not None and name not in model.inputs:
                raise InputError(f"`{name}` does not apply to {model.name}. Use the `model` daily.")
        territory = Territory(tessellation)
        if territory.is_points:
            refuse_real_totals(tessellation, tessellation.attrs, "The tessellation")
        given = None if starts is None else parse_starts(starts, territory)
        agents = _count_agents(agents, steps, given, is_one_start(starts))
        if hours is not None and steps is not None:
            raise InputError("Give either `hours` or `steps`, not both.")
        if steps is None:
            hours = model.default_hours if hours is None else hours
            require_between("hours", hours, 0.0001, MOST_HOURS)
        return cls(
            territory=territory,
            agents=agents,
            hours=hours,
            steps=None if steps is None else _parse_steps(steps, agents),
            starts=given,
            start_time=_parse_start(start_time),
            boundary=None if boundary is None else as_boundary(boundary, territory.crs),
            seed=checked_seed(seed),
            workers=worker_count(workers),
            travel=Travel.given(territory, roads, travel_times, workers),
            **inputs,
        )

    @property
    def start_of_each(self) -> Array | None:
        """The given starts, with one for every agent."""
        if self.starts is None or len(self.starts) > 1:
            return self.starts
        return self.starts.repeat(self.agents, axis=0)


def run_microseconds(hours: float) -> int:
    """Return how long a run of so many hours lasts. Its times are whole milliseconds."""
    return round(hours * 3_600_000) * 1000


def _count_agents(
    agents: int | None, steps: Steps | None, starts: Array | None, is_one_start: bool
) -> int:
    has_list = steps is not None and np.ndim(steps) > 0
    if agents is None and has_list and (starts is None or len(starts) == 1):
        agents = np.asarray(steps).size
    elif agents is None:
        agents = DEFAULT_AGENTS if starts is None or is_one_start else len(starts)
    require_whole("agents", agents, 1, MOST_AGENTS)
    if starts is not None and len(starts) not in (1, agents):
        raise InputError(f"`starts` has {len(starts):,} values for {agents:,} agents.")
    return int(agents)


def _parse_start(start_time: str | datetime | None) -> pd.Timestamp:
    if start_time is None:
        return DEFAULT_START
    try:
        start = pd.to_datetime(start_time, format="ISO8601")
    except (ValueError, TypeError):
        start = None
    if not isinstance(start, pd.Timestamp):
        raise InputError(f"`start_time` must be like 2025-03-31T08:00, not {start_time!r}.")
    return start


def _parse_steps(steps: Steps, agents: int) -> Ints:
    counts = np.asarray(steps)
    if counts.ndim and counts.shape != (agents,):
        raise InputError(f"`steps` has {counts.size:,} values for {agents:,} agents.")
    if counts.dtype.kind not in "iu":
        raise InputError("`steps` must be whole numbers.")
    for extreme in (counts.min(), counts.max()):
        require_whole("steps", int(extreme), 0, MOST_STEPS)
    return counts.astype(np.int64)
