"""Say what a simulation's people are like, so that nobody has to take them on trust."""

import numpy as np

from geomob.records.table import MICROSECONDS_PER_DAY, Tracks, check_visits
from geomob.records.trips.from_visits import Trips
from geomob.simulation.simulation import Simulation

_VISITS_MEASURED, _SAMPLES = 1_500_000, 6
_PAPERS_MODEL = (
    'd-EPR is the papers\' model, whose "home" is the most visited place; '
    "--model daily gives residents."
)


def describe_run(run: Simulation) -> list[str]:
    """Give the trips and kilometres a day, from agents spread over the run if it is a large one."""
    people = days = trips = km = 0.0
    for agents in _sample(run):
        for batch in run.batches(agents):
            tracks = check_visits(run.visits(batch))
            made = Trips.of(tracks)
            people, days, trips = people + len(tracks), days + _days(tracks, run), trips + len(made)
            km += made.km.sum()
    basis = "" if people == run.agents else f", in a sample of {people:,.0f}"
    trips, km = trips / (days or 1), km / (days or 1)
    lines = [f"A person makes {trips:,.1f} trips and travels {km:,.1f} km a day{basis}."]
    if tracks.represents is not None:
        each = tracks.represents.mean()
        lines.append(f"Each agent stands for {each:,.{1 if each >= 1 else 3}f} people.")
    return [*lines, _PAPERS_MODEL] if run.model.name == "d-epr" else lines


def _sample(run: Simulation) -> list[slice]:
    size = max(int(_VISITS_MEASURED / _SAMPLES / run.mean_visits), 1)
    if size * _SAMPLES >= run.agents:
        return [slice(0, run.agents)]
    firsts = np.linspace(0, run.agents - size, _SAMPLES).astype(int).tolist()
    return [slice(first, first + size) for first in firsts]


def _days(tracks: Tracks, run: Simulation) -> float:
    """Add up the days that these agents live."""
    if run.run.hours is not None:
        return len(tracks) * run.run.hours / 24
    return float(tracks.dwell().sum(dtype=np.float64) / MICROSECONDS_PER_DAY)
