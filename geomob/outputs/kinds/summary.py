"""Say what a simulation's people are like, so that nobody has to take them on trust."""

import numpy as np

from geomob.compiled import Floats
from geomob.outputs.output import Output
from geomob.outputs.source import Batch
from geomob.records.table import MICROSECONDS_PER_DAY
from geomob.records.trips.from_visits import Trips
from geomob.simulation.simulation import Simulation

_VISITS_MEASURED, _SAMPLES = 1_500_000, 6
_PAPERS_MODEL = (
    'd-EPR is the papers\' model, whose "home" is the most visited place; '
    "--model daily gives residents."
)


class Summary(Output):
    """The trips and kilometres a day, of agents spread over the run if it is a large one."""

    def __init__(self, run: Simulation) -> None:
        self.hours, self._run, self._sums = run.hours, run, np.zeros(5)
        size = max(int(_VISITS_MEASURED / _SAMPLES / run.mean_visits), 1)
        firsts = np.linspace(0, run.agents - size, _SAMPLES).astype(int).tolist()
        self.samples = [slice(first, first + size) for first in firsts]
        if size * _SAMPLES >= run.agents:
            self.samples = [slice(0, run.agents)]

    def _among(self, agents: slice) -> list[slice]:
        """Return the samples' agents among some, counted from the first of those."""
        ends = [(max(own.start, agents.start), min(own.stop, agents.stop)) for own in self.samples]
        return [slice(a - agents.start, b - agents.start) for a, b in ends if a < b]

    def wants(self, agents: slice) -> bool:
        """Say whether any of them is in a sample."""
        return bool(self._among(agents))

    def measure(self, batch: Batch) -> Floats:
        """Add up the people, their days, trips and kilometres, and those whom they stand for."""
        assert batch.agents is not None
        sums = np.zeros(5)
        for tracks in map(batch.tracks.people, self._among(batch.agents)):
            trips, represents = Trips.of(tracks), tracks.represents
            if self.hours is None:
                days = tracks.dwell().sum(dtype=np.float64) / MICROSECONDS_PER_DAY
            else:
                days = len(tracks) * self.hours / 24
            stood_for = 0 if represents is None else represents.sum()
            sums += len(tracks), days, len(trips), trips.km.sum(), stood_for
        return sums

    def add(self, measure: Floats) -> None:
        """Add to the totals."""
        self._sums += measure

    def notes(self) -> list[str]:
        """Put the means in words."""
        people, days, trips, km, stood_for = self._sums
        basis = "" if people == self._run.agents else f", in a sample of {people:,.0f}"
        trips, km = trips / (days or 1), km / (days or 1)
        lines = [f"A person makes {trips:,.1f} trips and travels {km:,.1f} km a day{basis}."]
        if each := stood_for / people:
            lines.append(f"Each agent stands for {each:,.{1 if each >= 1 else 3}f} people.")
        return [*lines, _PAPERS_MODEL] if self._run.model.name == "d-epr" else lines
