"""One run of one model: its record, and the visits of any span of its agents."""

import json
import zlib
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING, Any, Self

import pandas as pd
import shapely

from geomob.engine.model import Model
from geomob.engine.mover import Batch, Mover
from geomob.engine.run import Run
from geomob.errors import InputError
from geomob.models.table import as_model
from geomob.notices import CREDIT, IS_REAL, with_credits
from geomob.resources import require_memory, spans, stage
from geomob.roads.works.states import Roadworks
from geomob.settlement.towns import say_estimate
from geomob.simulation.options import SimulationOptions
from geomob.territory.territory import Territory, Zones

if TYPE_CHECKING:
    from geomob.scenarios.placing import Placement
    from geomob.traffic.loading import RoadSystem

VISITS_PER_BATCH = 250_000

_STARTS_AT_ONCE = 20_000
_OF_EVERY_DAILY_RUN = (
    "timezone", "jobs", "jobs_sha256", "attraction", "attraction_sha256", "commuting_sha256",
)  # fmt: skip


class _Uncopied(dict[str, object]):
    """A table of parameters, which pandas would copy with ``attrs`` at every operation."""

    def __deepcopy__(self, memo: object) -> Self:
        return self


def _changed_mover(model: Any, run: Run, placed: "Placement") -> Mover:
    from geomob.scenarios.mover import ChangedMover

    return ChangedMover(model, run, placed)


class Simulation:
    """Cuts a run into batches for its model's mover, and labels what comes back."""

    def __init__(self, model: Model, run: Run, placed: "Placement | None" = None) -> None:
        self.model, self.run, self.placed = model, run, placed
        self.region, self.territory, self.agents = run.region, run.territory, run.agents
        self.hours, self.seed, self.workers = run.hours, run.seed, run.workers
        self.mover: Mover = _changed_mover(model, run, placed) if placed else model.mover(run)
        # The time zone of most residents, or None for a model that knows only UTC.
        self.clock = next(iter(self.mover.timezones), None)
        self.agents += self.mover.new_agents
        self.roadworks = placed.roads.works if placed else Roadworks()
        self.built = placed.built if placed else None
        self.change_periods = placed.periods if placed else []
        self.mean_visits = self.mover.mean_visits
        self.expected_visits = self.agents * self.mean_visits
        require_memory(
            3
            * self.mover.bytes_per_visit
            * self.mean_visits
            * min(self.agents, 2 * self.workers + 1),
            "Agents with so many visits each",
            "Ask for fewer `hours` or `steps`.",
        )
        self.attrs = self._record()

    @classmethod
    @stage("Preparing the run")
    def of(
        cls, zones: Zones, model: Model | str, options: SimulationOptions, has_summary: bool = False
    ) -> Self:
        """Take the arguments of ``simulate``. A summary of residents tells of any estimate."""
        model, scenario, placed = as_model(model), options["scenario"], None
        if scenario is not None:
            model.require_takes("scenario")
        run = Run.checked(zones, model, options, options["steps"])
        if run.is_estimated and not (has_summary and model.needs == "residents"):
            say_estimate(run.territory.relevance.sum())
        if scenario is not None:
            from geomob.scenarios.placing import place_scenario  # Its kernels are slow to import.

            placed = place_scenario(scenario, run)
        simulation = cls(model, run, placed)
        if options["client"] is not None and not simulation.mover.are_independent:
            raise InputError(
                f"The agents of {model.name} interact, so they run on one machine. Leave out the "
                "`scheduler`."
            )
        return simulation

    @property
    def road_system(self) -> "RoadSystem":
        """The roads with any new ones, ready for vehicles."""
        return self.placed.roads.traffic(self.region) if self.placed else self.region.traffic

    def __reduce__(self) -> tuple[type[Self], tuple[object, ...]]:
        # A cluster's worker builds the tables sooner than it could fetch them.
        return type(self), (self.model, replace(self.run, workers=1), self.placed)

    def _record(self) -> dict[str, object]:
        """Describe the run. Long lists are JSON text, which pandas copies cheaply."""
        run, starts = self.run, self.run.starts
        if starts is not None and starts.ndim == 1:
            starts = self.territory.ids[starts]
        record: dict[str, Any] = {
            "model": self.model.name,
            "parameters": {
                name: _Uncopied(value) if isinstance(value, dict) else value
                for name, value in self.model.parameters().items()
            },
            "seed": run.seed,
            "agents": run.agents,
            "hours": None if run.hours is None else float(run.hours),
            "steps": None if run.steps is None else json.dumps(run.steps.tolist()),
            "starts": None if starts is None else json.dumps(starts.tolist(), default=str),
            "start_time": self.mover.start.isoformat(),
            "boundary": None,
            "boundary_sha256": None,
            "input": self.territory.source,
            "input_mark": mark_of(self.territory),
        }
        if self.territory.frame.attrs.get(IS_REAL):
            record[IS_REAL] = True  # Agents give away the real people's places that they visit.
        if "jobs" in self.model.inputs:
            record |= dict.fromkeys(_OF_EVERY_DAILY_RUN)
        for own in filter(None, [*run.region.inputs.values(), self.placed, self.mover]):
            record = with_credits(record | dict(own.record), record.get(CREDIT))
        return with_credits(record, self.territory.frame.attrs.get(CREDIT))

    def batches(self, agents: slice | None = None) -> Iterator[Batch]:
        """Cut the agents, or a span of them, into batches small enough to recycle memory."""
        agents = agents or slice(0, self.agents)
        size = max(int(VISITS_PER_BATCH / self.mean_visits), 1)
        # Those whom a scenario adds have batches of their own.
        newcomer = min(max(self.run.agents, agents.start), agents.stop)
        at_once = size * max(_STARTS_AT_ONCE // size, 1)
        for block in chain(
            spans(newcomer, at_once, agents.start), spans(agents.stop, at_once, newcomer)
        ):
            starts = self.mover.starts(block)
            for span in spans(block.stop, size, block.start):
                yield Batch(span, starts[span.start - block.start : span.stop - block.start])

    def visits(self, batch: Batch) -> pd.DataFrame:
        """Simulate one batch."""
        return self._labelled(self.mover.move(batch))

    def all_visits(self) -> pd.DataFrame:
        """Simulate everybody into one table."""
        return self._labelled(self.mover.move_all(list(self.batches())))

    def _labelled(self, visits: pd.DataFrame) -> pd.DataFrame:
        visits.attrs = self.attrs
        return visits


def mark_of(territory: Territory) -> int:
    """Return a checksum that tells a run's own zones from others, far sooner than their SHA-256."""
    mark = zlib.crc32(shapely.bounds(territory.frame.geometry.to_numpy()).tobytes())
    return zlib.crc32(territory.relevance.tobytes(), mark) if territory.has_relevance else mark
