"""The settings of one run, checked once and whatever the model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Self, TypeAlias

import numpy as np
import pandas as pd

from geomob.compiled import Array, Ints
from geomob.engine.model import Model
from geomob.engine.options import RunOptions
from geomob.engine.randomness import checked_seed
from geomob.engine.starts import is_one_start, parse_starts
from geomob.errors import InputError, listing, log, require_between, require_whole
from geomob.io.origins import refuse_real_totals
from geomob.options import changed
from geomob.region.options import RegionOptions
from geomob.region.region import Region, region_of
from geomob.resources import worker_count
from geomob.settlement.counts import holds_polygons
from geomob.settlement.finer import shows_homes
from geomob.settlement.towns import holds_estimate
from geomob.territory.territory import Territory, Zones

Steps: TypeAlias = int | Sequence[int] | Ints

DEFAULT_START = pd.Timestamp("2025-01-06")  # a Monday
MOST_AGENTS = 9 * 10**9
MOST_HOURS = 1e7
MOST_STEPS = 10**9 - 1


@dataclass(frozen=True, kw_only=True)
class Run:
    """Who is simulated, where, and for how long. It has ``hours`` or ``steps``, never both."""

    region: Region  # with only the inputs that the model takes
    agents: int
    hours: float | None
    steps: Ints | None  # one number for all agents, or one for each
    starts: Array | None  # rows of the territory or (lon, lat): one for all agents, or one each
    start_time: pd.Timestamp  # with no zone, unless the user gave one
    seed: int
    workers: int

    @classmethod
    def checked(
        cls, zones: Zones, model: Model, options: RunOptions, steps: Steps | None = None
    ) -> Self:
        """Take the options of ``simulate``, and fill in their defaults."""
        for name in changed(RegionOptions, options):
            model.require_takes(name)
        region = region_of(zones, options)
        if unused := [name for name in region.inputs if name not in model.inputs]:
            log.warning(f"{model.name} does not use the region's {listing(unused)}.")
        region = region.only(model.inputs)
        for name, reason in _without_effect(model, region):
            if options.get(name) is not None:
                raise InputError(f"`{name}` would change nothing: {reason}. Leave it out.")
            log.warning(f"The region's `{name}` changes nothing: {reason}.")
        region = _with_even_spread(model, region)
        if model.needs and (model.heeds_relevance or region.is_outline):
            region = region.peopled(needs_places=model.needs == "places")
        territory, starts, hours = region.territory, options["starts"], options["hours"]
        if territory.is_points:
            refuse_real_totals(territory.frame, region.attrs, "The tessellation")
        given = None if starts is None else parse_starts(starts, territory)
        usual = model.usual_agents(territory.relevance.sum() if territory.has_relevance else np.inf)
        agents = _count_agents(options["agents"], steps, given, is_one_start(starts), usual)
        if hours is not None and steps is not None:
            raise InputError("Give either `hours` or `steps`, not both.")
        if steps is None:
            hours = model.default_hours if hours is None else hours
            require_between("hours", hours, 0.0001, MOST_HOURS)
        return cls(
            region=region,
            agents=agents,
            hours=hours,
            steps=None if steps is None else _parse_steps(steps, agents),
            starts=given,
            start_time=_parse_start(options["start_time"]),
            seed=checked_seed(options["seed"]),
            workers=worker_count(options["workers"]),
        )

    @property
    def territory(self) -> Territory:
        """The region's zones."""
        return self.region.territory

    @property
    def is_estimated(self) -> bool:
        """Whether the zones' people are an estimate, made for this run or by ``tessellate``."""
        return self.region.is_estimated or holds_estimate(self.territory.frame)

    @property
    def boundary(self) -> Territory | None:
        """The polygons that agents stay inside."""
        return self.region.boundary

    @property
    def start_of_each(self) -> Array | None:
        """The given starts, with one for every agent."""
        if self.starts is None or len(self.starts) > 1:
            return self.starts
        return self.starts.repeat(self.agents, axis=0)


def run_microseconds(hours: float) -> int:
    """Return how long a run of so many hours lasts. Its times are whole milliseconds."""
    return round(hours * 3_600_000) * 1000


def _with_even_spread(model: Model, region: Region) -> Region:
    """See to an even ``spread`` of the zones' own count, which they may lack."""
    territory = region.territory
    if region.spread != "even" or "population" in region.inputs or territory.is_points:
        return region
    if model.needs == "residents" and not territory.has_relevance:
        raise InputError(
            "The zones have no relevance, and with `spread` even their people are not estimated. "
            "Leave out `spread`, name a column with `relevance`, or give `population`: a file, or "
            "the word estimate."
        )
    if model.needs == "places" and region.is_outline and territory.has_relevance:
        # The polygon is then a population like any other, which its cells share by their area.
        return region_of(region, {"population": territory.frame})
    return region


def _without_effect(model: Model, region: Region) -> Iterator[tuple[str, str]]:
    """Name each of ``population`` and ``spread`` that this run would ignore, with the reason."""
    people, territory = region.inputs.get("population"), region.territory
    has_own_counts = region.given_zones.has_relevance
    has_homes, is_cut = model.needs == "residents", model.needs == "places" and region.is_outline
    if people and not (model.heeds_relevance or is_cut):
        yield "population", f"{model.name} makes its own relevance"
    elif people and has_own_counts:
        if not (has_homes or is_cut):
            yield "population", f"the zones have a relevance, and {model.name} needs no more"
        elif not shows_homes(people.counts):
            yield "population", "the zones have a relevance, and codes or records place no homes"
        elif has_homes and region.spread == "even":
            yield "population", "the zones have a relevance, and their people are spread evenly"
    elif people and not people.counts and not model.needs and region.spread == "even":
        yield "population", "agents start evenly"

    has_polygons = people and people.counts and holds_polygons(people.counts.table.rows)
    is_shared_out = has_polygons and (is_cut or not has_own_counts)
    is_shared_out = is_shared_out or (is_cut and has_own_counts and not people)
    if region.spread is None or has_homes or is_shared_out:
        return
    if model.needs:
        yield "spread", f"{model.name} moves between whole zones"
    elif territory.is_points:
        yield "spread", "agents start at the places themselves"
    elif region.spread == "settled" and territory.has_relevance and not region.is_outline:
        yield "spread", f"in zones with a relevance, {model.name} starts its agents evenly"


def _count_agents(
    agents: int | None, steps: Steps | None, starts: Array | None, is_one_start: bool, usual: int
) -> int:
    has_list = steps is not None and np.ndim(steps) > 0
    if agents is None and has_list and (starts is None or len(starts) == 1):
        agents = np.asarray(steps).size
    elif agents is None:
        agents = usual if starts is None or is_one_start else len(starts)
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
