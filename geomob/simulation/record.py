"""The record of a run: enough to repeat it."""

import json
import platform
from importlib.metadata import version
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

import geomob
from geomob.compiled import Ints
from geomob.engine.run import run_microseconds
from geomob.files import FORMAT_VERSION
from geomob.notices import CREDIT, IS_REAL
from geomob.options import declared
from geomob.records.table import MICROSECONDS_PER_HOUR, Tracks
from geomob.records.trips.from_visits import Trips
from geomob.region.options import RegionOptions
from geomob.simulation.simulation import mark_of
from geomob.territory.territory import Territory

Record: TypeAlias = dict[str, Any]  # plain values, as JSON holds them

_SETTINGS = (
    "model", "parameters", "seed", "agents", "hours", "steps", "starts", "start_time", "boundary",
    "boundary_sha256",
)  # fmt: skip
# What a record has only if the run did.
_OWN_INPUTS = (
    *(name + end for name in (*declared(RegionOptions), "scenario") for end in ("", "_sha256")),
    "homes",
    "homes_sha256",
    "transit_times",
    "transit_days",
    "transit_hours",
    "new_agents",
    CREDIT,
    IS_REAL,
)
_INPUT = ("input", "input_options", "input_sha256")
_LONGEST_DELAY_HOURS, _SLOWEST_KMH = 4, 10
_LIBRARIES = ("numba", "numpy", "pyproj", "shapely")


def run_record(attrs: Record, territory: Territory | None) -> Record:
    """Describe the visits' origin in plain values. No folder of the user's is named."""
    record = {"format_version": FORMAT_VERSION, "geomob_version": geomob.__version__}
    record |= {name: attrs.get(name) for name in _SETTINGS} | _own_inputs(attrs)
    if territory is not None:
        record["input"] = territory.source
        record["input_options"] = territory.frame.attrs.get("options")
        record["input_sha256"] = territory.sha256()
    versions = {"python": platform.python_version()} | {name: version(name) for name in _LIBRARIES}
    record["versions"] = versions
    return _as_text(record)


def _as_text(record: Record) -> Record:
    return {
        name: json.dumps(value, ensure_ascii=False) if isinstance(value, dict) else value
        for name, value in record.items()
    }


def _run_of(attrs: Record) -> Record:
    """Return the settings of the simulation that visits say they are from, if any."""
    names = (*_SETTINGS, "input", "input_mark")
    return (
        {name: attrs[name] for name in names} | _own_inputs(attrs)
        if attrs.keys() >= set(names)
        else {}
    )


def _own_inputs(attrs: Record) -> Record:
    return {name: attrs[name] for name in _OWN_INPUTS if name in attrs}


def _are_whole_days(tracks: Tracks, end_of_run: int) -> bool:
    """Say whether only trips, and no dropped visits, can lie between the stays and after them."""
    trips, following = Trips.of(tracks), tracks.next_times(end_of_run)
    hours = (following - tracks.time - tracks.dwell()) / MICROSECONDS_PER_HOUR
    # Where a trip that the run's end cuts short was going is not known.
    longest = np.full(len(hours), trips.km.max(initial=0))
    longest[trips.rows] = trips.km
    is_possible = (hours > -1e-6) & (hours < _LONGEST_DELAY_HOURS + longest / _SLOWEST_KMH)
    return len(trips) == len(hours) - len(tracks) and bool(is_possible.all())


class RunCheck:
    """Checks visits against the run that they name, as ``attrs`` outlive edits."""

    def __init__(self, attrs: Record) -> None:
        self._run, self._people = _run_of(attrs), 0
        self._is_one_run, self._is_whole_so_far = bool(self._run), True
        self._agents = self._run.get("agents", 0) + self._run.get("new_agents", 0)
        self._steps = np.array(json.loads(self._run.get("steps") or "[]"))

    def add(self, tracks: Tracks) -> None:
        """Take the next batch."""
        first, self._people = self._people, self._people + len(tracks)
        self._is_one_run &= _run_of(tracks.frame.attrs) == self._run
        if self._is_one_run and self._is_whole_so_far and len(tracks):
            self._is_whole_so_far = self._are_whole_agents(tracks, np.arange(first, self._people))

    def _are_whole_agents(self, tracks: Tracks, numbers: Ints) -> bool:
        run, firsts = self._run, tracks.offsets[:-1]
        start = pd.Timestamp(run["start_time"]).as_unit("us").asm8.view(np.int64)
        if numbers[-1] >= self._agents or not np.array_equal(tracks.users, numbers):
            return False
        if (tracks.time[firsts] != start)[numbers < run["agents"]].any():
            return False
        if run["hours"] is None:
            steps = self._steps[numbers] if self._steps.ndim else self._steps
            return bool((np.diff(tracks.offsets) == steps + 1).all())
        stays = tracks.frame.get("duration")
        if not pd.api.types.is_timedelta64_dtype(stays):
            return False
        if run["model"] == "daily":
            return _are_whole_days(tracks, start + run_microseconds(run["hours"]))
        # An agent's stays fill the run, which is timed to the millisecond.
        filled = np.add.reduceat(stays.to_numpy("timedelta64[us]").view(np.int64), firsts)
        return bool((np.abs(filled - run["hours"] * MICROSECONDS_PER_HOUR) < 1000).all())

    def claimed_record(self, territory: Territory | None) -> Record:
        """Return the record that holds if the visits are the whole run."""
        record = run_record(self._run, territory)
        if not self._run or (territory and mark_of(territory) == self._run["input_mark"]):
            return record
        if territory is not None:
            record |= {name.replace("input", "zones"): record[name] for name in _INPUT}
        return record | dict.fromkeys(_INPUT) | {"input": self._run["input"]}

    def true_record(self, territory: Territory | None) -> Record:
        """Return the record of the batches taken. Part of a run says what it is ``taken_from``."""
        if not self._is_one_run:
            return run_record({}, territory)
        if self._is_whole_so_far and self._people == self._agents:
            return self.claimed_record(territory)
        return run_record({"agents": self._people}, territory) | _as_text({"taken_from": self._run})
