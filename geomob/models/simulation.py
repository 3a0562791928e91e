"""One run of a model: its checked settings, and the visits of any span of its agents."""

import json
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from geomob.compiled import Array, Ints, kernel
from geomob.engine.clock import Clock
from geomob.engine.randomness import checked_seed
from geomob.engine.starts import (
    LocationStarts,
    PointStarts,
    is_one_start,
    parse_starts,
    require_overlap,
    within,
)
from geomob.engine.walk import Explorer, Sites, new_cohort
from geomob.errors import InputError, log, require_whole
from geomob.models.collective.mover import CollectiveExplorer
from geomob.models.density.mover import DensityExplorer, GravityExplorer
from geomob.models.jumps.mover import JumpExplorer
from geomob.models.mixed.mover import MixedExplorer
from geomob.models.parameters import (
    CollectiveEPR,
    DensityEPR,
    GravityModel,
    JumpModel,
    MixedEPR,
    Model,
    SpatialEPR,
    make_model,
)
from geomob.records.table import as_times
from geomob.resources import require_memory, spans, worker_count
from geomob.territory.tessellation import Territory, as_boundary

DEFAULT_AGENTS = 1000
MOST_AGENTS = 9 * 10**9
BYTES_PER_VISIT = 48
VISITS_PER_BATCH = 250_000

_STARTS_AT_ONCE = 20_000


class Batch(NamedTuple):
    """Consecutive agents and their starts."""

    agents: slice
    starts: Array


class Simulation:
    """Everything that is checked and prepared once for a run."""

    def __init__(
        self,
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
    ) -> None:
        model = make_model(model.lower(), {}) if isinstance(model, str) else model
        if not isinstance(model, GravityModel | JumpModel):
            raise InputError(f"`model` must be a model such as DensityEPR(), not {model!r}.")
        self.model = model
        self.territory = Territory(tessellation)
        self.workers = worker_count(workers)
        self.seed = checked_seed(seed)
        given = None if starts is None else parse_starts(starts, self.territory)
        self.agents = _count_agents(agents, steps, given, is_one_start(starts))
        self.clock = Clock(model, self.agents, hours, steps, start_time, self.seed)
        self.expected_visits = self.agents * self.clock.mean_visits
        require_memory(
            3 * BYTES_PER_VISIT * self.clock.mean_visits * min(self.agents, 2 * self.workers + 1),
            "Agents with so many visits each",
            "Ask for fewer `hours` or `steps`.",
        )
        outline = None if boundary is None else as_boundary(boundary, self.territory.crs)
        self.attrs = self._describe(given, outline)
        self._recipe = partial(
            Simulation, tessellation, model, agents=agents, hours=hours, steps=steps, starts=starts,
            start_time=start_time, boundary=boundary, seed=self.seed, workers=1,
        )  # fmt: skip
        if given is not None and len(given) == 1:
            given = given.repeat(self.agents, axis=0)
        self._starts, self.explorer = self._prepare(outline, given)

    def __reduce__(self) -> tuple[Any, ...]:
        # A cluster's worker builds the tables sooner than it could fetch them.
        return self._recipe, ()

    def require_independent(self, client: Any) -> None:
        """Refuse to spread agents who interact over a cluster."""
        if client is not None and isinstance(self.model, CollectiveEPR):
            raise InputError(
                "Collective agents interact, so they run on one machine. Leave out the `scheduler`."
            )

    def _prepare(
        self, boundary: Territory | None, given: Array | None
    ) -> tuple[Callable[[slice], Array], Explorer]:
        """Choose the model's way to start and to explore."""
        model, territory = self.model, self.territory
        if isinstance(model, JumpModel):
            fence = None
            if isinstance(model, SpatialEPR):
                if boundary is None and territory.is_points:
                    raise InputError("s-EPR on points needs a `boundary`: the polygons to stay in.")
                boundary = boundary or territory
                fence = boundary.shapes
            return PointStarts(territory, boundary, given, self.seed), JumpExplorer(model, fence)
        inside = within(boundary, *territory.anchors)
        if isinstance(model, CollectiveEPR):
            equal = require_overlap(inside.astype(np.float64))
            starts = LocationStarts(territory, equal, inside, given, self.seed)
            gravity = GravityExplorer(model, territory, equal, self.workers)
            run = self.clock, starts, self.agents, self.seed, self.workers
            return starts, CollectiveExplorer(model, gravity, *run)
        relevance = require_overlap(territory.relevance * inside)
        if len(territory) == 1 and not territory.is_points:
            log.warning("In a single zone nobody can move. Cut it into cells with tessellate.")
        elif np.array_equal(territory.relevance, territory.frame.get("area_km2")):
            log.warning("Relevance is area, so people are spread evenly. See `population`.")
        starts = LocationStarts(territory, relevance, inside, given, self.seed)
        if isinstance(model, MixedEPR):
            gravity = GravityExplorer(model, territory, relevance, self.workers)
            return starts, MixedExplorer(model, gravity, self.seed)
        assert isinstance(model, DensityEPR)
        return starts, DensityExplorer(model, territory, relevance, self.workers)

    def _describe(self, given: Array | None, boundary: Territory | None) -> dict[str, Any]:
        """Record the run. Long lists are JSON text, which pandas copies cheaply."""
        steps = self.clock.steps
        if given is not None and given.ndim == 1:
            given = self.territory.ids[given]
        return {
            "model": self.model.name,
            "parameters": self.model.parameters(),
            "seed": int(self.seed),
            "agents": self.agents,
            "hours": None if self.clock.hours is None else float(self.clock.hours),
            "steps": None if steps is None else json.dumps(steps.tolist()),
            "starts": None if given is None else json.dumps(given.tolist(), default=str),
            "start_time": self.clock.start.isoformat(),
            "boundary": boundary and boundary.source,
            "boundary_sha256": boundary and boundary.sha256(),
            "input": self.territory.source,
            "input_mark": mark_of(self.territory),
        }

    def batches(self, agents: slice | None = None) -> Iterator[Batch]:
        """Cut the agents, or a span of them, into batches small enough to recycle memory."""
        if isinstance(self.explorer, CollectiveExplorer):
            self.explorer.everybody()  # In the caller's thread, where Ctrl-C can stop it.
        agents = agents or slice(0, self.agents)
        size = max(int(VISITS_PER_BATCH / self.clock.mean_visits), 1)
        for block in spans(agents.stop, size * max(_STARTS_AT_ONCE // size, 1), agents.start):
            starts = self._starts(block)
            for span in spans(block.stop, size, block.start):
                yield Batch(span, starts[span.start - block.start : span.stop - block.start])

    def visits(self, batch: Batch) -> pd.DataFrame:
        """Simulate one batch."""
        # Counting the visits first would draw every wait twice, so guess with room to spare.
        room = int(1.03 * self.clock.mean_visits * (batch.agents.stop - batch.agents.start)) + 500
        while (columns := self.fill(batch, self.allocate(room))) is None:
            room = int(self.clock.count_visits(batch.agents).sum())
        return self.frame(columns)

    def allocate(self, rows: int) -> dict[str, Array]:
        """Make empty columns for this many visits."""
        location = self.explorer.location_dtype
        if isinstance(location, pd.CategoricalDtype):
            location = pd.Categorical([], dtype=location).codes.dtype
        types = {"user": np.int64, "time": np.int64, "location": location}
        types |= {"lon": np.float64, "lat": np.float64, "duration": np.int64}
        return {name: np.empty(rows, dtype) for name, dtype in types.items()}

    def fill(self, batch: Batch, columns: dict[str, Array]) -> dict[str, Array] | None:
        """Write a batch's visits, and return the part of the columns used, unless they overflow."""
        offsets = self.clock.fill(
            batch.agents, columns["user"], columns["time"], columns["duration"]
        )
        if offsets is None:
            return None
        cohort = new_cohort(self.model, self.seed, batch.agents.start, offsets)
        sites = self.explorer.walk(cohort, batch.starts)
        _look_up(sites, cohort.path, Sites(*(columns[name] for name in Sites._fields)))
        return {name: column[: offsets[-1]] for name, column in columns.items()}

    def frame(self, columns: dict[str, Array]) -> pd.DataFrame:
        """Wrap filled columns as a visits table, without copying them."""
        typed: dict[str, Any] = {"time": as_times(columns["time"])}
        typed["duration"] = columns["duration"].view("timedelta64[us]")
        if isinstance(self.explorer.location_dtype, pd.CategoricalDtype):
            typed["location"] = pd.Categorical.from_codes(
                columns["location"], dtype=self.explorer.location_dtype, validate=False
            )
        visits = pd.DataFrame(columns | typed, copy=False)
        visits.attrs = self.attrs
        return visits


def mark_of(territory: Territory) -> int:
    """Return a checksum that tells a run's own zones from others, far sooner than their SHA-256."""
    mark = zlib.crc32(shapely.bounds(territory.frame.geometry.to_numpy()).tobytes())
    return zlib.crc32(territory.relevance.tobytes(), mark) if territory.has_relevance else mark


def _count_agents(agents: int | None, steps: Any, starts: Array | None, is_one_start: bool) -> int:
    if agents is None and np.ndim(steps) and (starts is None or len(starts) == 1):
        agents = len(steps)
    elif agents is None:
        agents = DEFAULT_AGENTS if starts is None or is_one_start else len(starts)
    require_whole("agents", agents, 1, MOST_AGENTS)
    if starts is not None and len(starts) not in (1, agents):
        raise InputError(f"`starts` has {len(starts):,} values for {agents:,} agents.")
    return int(agents)


@kernel
def _look_up(sites: Sites, path: Ints, out: Sites) -> None:
    for row in range(np.uint64(len(path))):
        site = np.uint32(path[row])
        out.location[row], out.lon[row], out.lat[row] = (
            sites.location[site],
            sites.lon[site],
            sites.lat[site],
        )
