"""The daily model under a scenario: its residents plan their days, and then amend them."""

import json
import os
from typing import Any, NamedTuple, Self

import pandas as pd

from geomob.engine.run import Run
from geomob.errors import InputError
from geomob.files import AnyPath
from geomob.models.daily import DailyEPR
from geomob.models.daily.mover import DailyMover, planned
from geomob.models.daily.trip_costs import TripCosts, by_time
from geomob.roads.closures import Closures
from geomob.roads.routes import require_few_zones
from geomob.scenarios.amendments import Amendments
from geomob.scenarios.placing import Placement, place_scenario
from geomob.scenarios.scenario import Scenario, load_scenario


class PlacedScenario(NamedTuple):
    """All that a scenario needs of files and roads, so that a cluster's worker needs neither."""

    scenario: Scenario
    placement: Placement
    detours: TripCosts | None  # in each state of the roads, if it closes any

    @classmethod
    def of(cls, scenario: Scenario | AnyPath, run: Run) -> Self:
        """Find its zones, roads and dates in one run."""
        if isinstance(scenario, str | os.PathLike):
            scenario = load_scenario(scenario)
        if not isinstance(scenario, Scenario):
            raise InputError("`scenario` must be a file, or what load_scenario returns.")
        placement = place_scenario(scenario, run)
        closures = placement.closures
        return cls(scenario, placement, _detours(run, closures) if closures.shut[1:] else None)

    @property
    def record(self) -> dict[str, object]:
        """What a run's record says of it."""
        changes = json.dumps(self.scenario.as_table(), default=str, ensure_ascii=False)
        return {"scenario": changes, "scenario_sha256": self.placement.sha256}

    def mover(self, model: Any, run: Run) -> "ChangedMover":
        """Prepare a daily model to live under it."""
        return ChangedMover(model, run, self)


def _detours(run: Run, closures: Closures) -> TripCosts:
    def routed() -> TripCosts:
        roads = run.region.inputs["roads"]
        require_few_zones(len(run.territory), len(closures.shut))
        closed = [roads.minutes_without(shut, run.workers) for shut in closures.shut[1:]]
        return by_time(run.territory, [roads.minutes(run.workers), *closed])

    return run.region.remembered("detours", tuple(own.tobytes() for own in closures.shut), routed)


class ChangedMover(DailyMover):
    """Lives the days that a scenario allows."""

    def __init__(self, model: DailyEPR, run: Run, placed: PlacedScenario) -> None:
        super().__init__(model, run)
        placement, self._detours = placed.placement, placed.detours
        self._amendments = Amendments(placement, run, self.residents) if placement.spans else None

    def baseline_of(self, residents: pd.DataFrame) -> pd.DataFrame:
        """Live the days as planned."""
        return super().visits_of(residents)

    def visits_of(self, residents: pd.DataFrame) -> pd.DataFrame:
        """Live the days as amended."""
        if not self._amendments:
            return self.baseline_of(residents)
        world, people = self._world(), self._people(residents)
        plan = planned(world, people, with_last_trip=True)
        if self._detours:
            world = world._replace(blocks=world.blocks._replace(costs=self._detours))
        rows = self._amendments.amended(world, people, plan)
        return self._as_visits(rows, residents, self._amendments)
