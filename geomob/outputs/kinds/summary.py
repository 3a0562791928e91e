"""Say what a simulation's people are like, so that nobody has to take them on trust."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from geomob.compiled import Floats
from geomob.digits import in_km, significant
from geomob.measures.by_mode import has_modes, travelled_km
from geomob.outputs.kinds.mode_words import Travelled, how_they_travel
from geomob.outputs.kinds.residents_words import assumptions, way_to_work_km, where_they_live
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


class Sampled(NamedTuple):
    """What a batch adds. Only residents have more than the sums."""

    sums: Floats  # the people, their days, trips and kilometres, and those whom they stand for
    trips_km: list[Floats]
    residents: list[pd.DataFrame]
    by_mode: list[Travelled]


class Summary(Output):
    """Where people live and how far they go, by agents spread over the run if it is a large one."""

    def __init__(self, run: Simulation) -> None:
        self.hours, self._run, self._all = run.hours, run, Sampled(np.zeros(5), [], [], [])
        self.is_of_residents = run.model.needs == "residents"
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

    def measure(self, batch: Batch) -> Sampled:
        """Measure those of a batch who are in a sample."""
        assert batch.agents is not None
        found = Sampled(np.zeros(5), [], [], [])
        for some in self._among(batch.agents):
            tracks = batch.tracks.people(some)
            trips, represents = Trips.of(tracks), tracks.represents
            if self.hours is None:
                days = tracks.dwell().sum(dtype=np.float64) / MICROSECONDS_PER_DAY
            else:
                days = len(tracks) * self.hours / 24
            stood_for = 0 if represents is None else represents.sum()
            found.sums[:] += len(tracks), days, len(trips), travelled_km(trips).sum(), stood_for
            if batch.residents is not None:
                found.trips_km.append(trips.km)
                found.residents.append(batch.residents.iloc[some])
            if has_modes(tracks.frame):
                found.by_mode.append(Travelled.of(trips))
        return found

    def add(self, measure: Sampled) -> None:
        """Add to the totals."""
        self._all.sums[:] += measure.sums
        self._all.trips_km.extend(measure.trips_km)
        self._all.residents.extend(measure.residents)
        self._all.by_mode.extend(measure.by_mode)

    def notes(self) -> list[str]:
        """Put it in words."""
        run, (people, days, trips, km, stood_for) = self._run, self._all.sums
        basis = "" if people == run.agents else f", in a sample of {people:,.0f}"
        trips, km = trips / (days or 1), km / (days or 1)
        made = f"{significant(trips, 2):g}" if 0 < trips < 0.1 else f"{trips:,.1f}"
        lines = [f"A person makes {made} trips and travels {km:,.1f} km a day{basis}."]
        each = stood_for / people
        weight = [f"Each agent stands for {each:,.{1 if each >= 1 else 3}f} people."] * bool(each)
        if not self._all.residents:
            return lines + weight + [_PAPERS_MODEL] * (run.model.name == "d-epr")
        residents = pd.concat(self._all.residents)
        lines += self._medians(way_to_work_km(run, residents))
        if self._all.by_mode:
            lines += how_they_travel(self._all.by_mode, residents, run.attrs)
        return [*where_they_live(run, residents), *lines, *weight, *assumptions(run)]

    def _medians(self, to_work: Floats) -> list[str]:
        if not len(trips := np.concatenate(self._all.trips_km)):
            return []
        text = f"The median trip is {in_km(float(np.median(trips)), len(trips))}"
        if len(to_work):
            text += f", and the way to work {in_km(float(np.median(to_work)), len(to_work))}"
        return [f"{text}, as the crow flies."]
