"""The time that a run covers, and the clock that it keeps."""

from geomob.measures.slicing import Period
from geomob.models.simulation import Simulation
from geomob.records.calendar import zone_clocks
from geomob.records.table import MICROSECONDS_PER_HOUR, Tracks


def extent_of(tracks: Tracks) -> Period:
    """Return when the first visit begins and the last ends."""
    return int(tracks.time.min()), int((tracks.time + tracks.dwell()).max())


def period_of(run: Simulation, sample: Tracks) -> Period:
    """Return a run's start and its end. With ``steps``, that is the end of these agents only."""
    if run.run.hours is None:
        return extent_of(sample)
    start = run.mover.start_microseconds
    return start, start + round(run.run.hours * MICROSECONDS_PER_HOUR / 1000) * 1000


def clock_of(run: Simulation) -> str | None:
    """Return the time zone of most residents, or None for a model that knows only UTC."""
    if "timezone" not in run.model.inputs:
        return None
    return zone_clocks(run.territory, run.run.timezone)[0][0]
