"""One run of one model: its record, and the visits of any span of its agents."""

import hashlib
import json
import re
import zlib
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Self

import pandas as pd
import shapely

from geomob.engine.model import Model
from geomob.engine.mover import Batch, Mover
from geomob.engine.run import Run
from geomob.errors import InputError
from geomob.notices import CREDIT, IS_REAL
from geomob.resources import require_memory, spans
from geomob.territory.territory import Territory

if TYPE_CHECKING:
    from distributed import Client

VISITS_PER_BATCH = 250_000

_STARTS_AT_ONCE = 20_000


class _Uncopied(dict[str, object]):
    """A table of parameters, which pandas would copy with ``attrs`` at every operation."""

    def __deepcopy__(self, memo: object) -> Self:
        return self


class Simulation:
    """Cuts a run into batches for its model's mover, and labels what comes back."""

    def __init__(self, model: Model, run: Run) -> None:
        self.model, self.run = model, run
        self.territory, self.agents = run.territory, run.agents
        self.seed, self.workers = run.seed, run.workers
        self.mover = model.mover(run)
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

    def __reduce__(self) -> tuple[Callable[[Model, Run], "Simulation"], tuple[Model, Run]]:
        # A cluster's worker builds the tables sooner than it could fetch them.
        return Simulation, (self.model, replace(self.run, workers=1))

    def require_independent(self, client: "Client | None") -> None:
        """Refuse to spread agents who interact over a cluster."""
        if client is not None and not self.mover.are_independent:
            raise InputError(
                f"The agents of {self.model.name} interact, so they run on one machine. Leave out "
                "the `scheduler`."
            )

    def _record(self) -> dict[str, object]:
        """Describe the run. Long lists are JSON text, which pandas copies cheaply."""
        run, starts = self.run, self.run.starts
        if starts is not None and starts.ndim == 1:
            starts = self.territory.ids[starts]
        record = {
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
            "boundary": run.boundary and run.boundary.source,
            "boundary_sha256": run.boundary and run.boundary.sha256(),
            "input": self.territory.source,
            "input_mark": mark_of(self.territory),
        }
        if self.territory.frame.attrs.get(IS_REAL):
            record[IS_REAL] = True  # Agents give away the real people's places that they visit.
        return record | (_own_inputs(run, self.mover) if self.model.inputs else {})

    def batches(self, agents: slice | None = None) -> Iterator[Batch]:
        """Cut the agents, or a span of them, into batches small enough to recycle memory."""
        agents = agents or slice(0, self.agents)
        size = max(int(VISITS_PER_BATCH / self.mean_visits), 1)
        for block in spans(agents.stop, size * max(_STARTS_AT_ONCE // size, 1), agents.start):
            starts = self.mover.starts(block)
            for span in spans(block.stop, size, block.start):
                yield Batch(span, starts[span.start - block.start : span.stop - block.start])

    def visits(self, batch: Batch) -> pd.DataFrame:
        """Simulate one batch."""
        return self._labelled(self.mover.move(batch))

    def all_visits(self) -> pd.DataFrame:
        """Simulate everybody into one table."""
        return self._labelled(self.mover.move_all(list(self.batches())))

    def count_visits(self, agents: slice) -> int:
        """Return how many visits some agents make."""
        return sum(map(self.mover.count_visits, self.batches(agents)))

    def _labelled(self, visits: pd.DataFrame) -> pd.DataFrame:
        visits.attrs = self.attrs
        return visits


def _own_inputs(run: Run, mover: Mover) -> dict[str, object]:
    """Describe the inputs that only some models take."""
    record: dict[str, object] = {"timezone": run.timezone}
    for option, name in (("jobs", run.jobs), ("attraction", run.attraction)):
        columns = run.territory.frame.filter(regex=f"(?i)^{re.escape(name)}$") if name else None
        record |= {option: name, f"{option}_sha256": _sha256(columns)}
    flows = None if run.commuting is None else run.commuting[["origin", "destination", "flow"]]
    if run.scenario is not None:
        record["scenario"] = json.dumps(run.scenario.as_table(), default=str, ensure_ascii=False)
        record["scenario_sha256"] = mover.scenario_sha256
    if travel := run.travel:
        record |= {travel.option: travel.source, f"{travel.option}_sha256": travel.sha256}
        if travel.credit:
            record[CREDIT] = travel.credit
    return record | {"commuting_sha256": _sha256(flows)}


def _sha256(table: pd.DataFrame | None) -> str | None:
    if table is None:
        return None
    text = table.to_csv(index=False, header=False, float_format="%.17g", lineterminator="\n")
    return hashlib.sha256(text.encode()).hexdigest()


def mark_of(territory: Territory) -> int:
    """Return a checksum that tells a run's own zones from others, far sooner than their SHA-256."""
    mark = zlib.crc32(shapely.bounds(territory.frame.geometry.to_numpy()).tobytes())
    return zlib.crc32(territory.relevance.tobytes(), mark) if territory.has_relevance else mark
