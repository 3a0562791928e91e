"""The daily model under a scenario: its residents plan their days, and then amend them."""

import pandas as pd

from geomob.engine.run import Run
from geomob.models.daily import DailyEPR
from geomob.models.daily.mover import DailyMover, planned
from geomob.scenarios.amendments import Amendments
from geomob.scenarios.placing import Placement


class ChangedMover(DailyMover):
    """Lives the days that a scenario allows."""

    def __init__(self, model: DailyEPR, run: Run, placement: Placement) -> None:
        super().__init__(model, run)
        self._detours = placement.detours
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
