"""The risk of re-identification of Pellungrini et al. (2017)."""

import numpy as np
import pandas as pd

from geomob.compiled import Ints
from geomob.errors import InputError, log, require_choice, require_whole
from geomob.measures.population.locations import territory_for
from geomob.measures.population.totals import Zoned, map_in_zones
from geomob.measures.risk.traces import Traces
from geomob.notices import realness
from geomob.options import refuse
from geomob.records.batches import Batches, Visits
from geomob.records.calendar import parse_every, time_zone
from geomob.records.places import rank_places
from geomob.records.table import Tracks
from geomob.territory.territory import Zones, clock_of

KNOWLEDGE = ("location", "location_time", "home_work")


def reidentification_risk(
    visits: Visits,
    known: int = 2,
    by: str = "location",
    *,
    tessellation: Zones | None = None,
    every: str | None = None,
    timezone: str | None = None,
) -> pd.Series:
    """Measure each person's chance of being picked out by someone who knows some of their visits.

    The risk is 1 over the number of people who match, the person included, for the most telling
    combination of their visits. It is exact, and defined as in scikit-mobility: repeats count, and
    order does not. Everybody counts once, whatever they ``represent``.

    Parameters
    ----------
    visits : DataFrame or iterable of DataFrame
        Observed or simulated visits, or batches of whole people.
    known : int
        How many visits are known. Of a person with fewer, all are. A number that would take too
        long is refused, with one that would not.
    by : {"location", "location_time", "home_work"}
        What is known: the visits' locations, those with their times, or the person's home and
        work, without which is which. Those two are where the ``activity`` says, or else the two
        most visited locations.
    tessellation : GeoDataFrame or Region, optional
        Zones that stand in for the locations. Visits outside them are left out.
    every, timezone : str, optional
        For "location_time", the slices that times are known to, as in ``visits_per_time``: "1h",
        which is the default, "1D", "W-MON" or "MS".

    Returns
    -------
    Series
        The ``risk``, up to 1, indexed by ``user``. It is missing for someone with nothing known in
        any zone.

    Examples
    --------
    >>> risk = geomob.reidentification_risk(visits, known=2)
    >>> bool((risk <= geomob.reidentification_risk(visits, known=2, by="location_time")).all())
    True
    """
    _check(known, by, every, timezone)
    batches, is_timed = Batches(visits), by == "location_time"

    def reduced(tracks: Tracks) -> Traces:
        return Traces.of(tracks, rank_places(tracks, locate=False), is_timed)

    def zoned(batch: Zoned) -> tuple[Traces, Ints]:
        return Traces.of(batch.tracks, batch.places, is_timed), batch.zone_of_place

    if tessellation is None:
        traces = Traces.joined(list(batches.map(reduced)))
        if not len(cells := traces.own_cells()):
            raise InputError("There are no visits.")
        if len(traces.users) > 1 and cells.max() + 1 == len(cells):
            log.warning(
                "No two people share a location, as with GPS stops, so every risk is 1. "
                "Give a `tessellation` to match people by zone."
            )
    else:
        territory = territory_for(batches, tessellation)
        parts, zones = zip(*map_in_zones(batches, territory, zoned), strict=True)
        traces, cells = Traces.joined(parts), np.concatenate(zones)
        del parts, zones
    if by == "home_work":
        values = traces.home_and_work_risk(cells)
    else:
        clock = clock_of(tessellation, timezone)
        values = traces.risk(
            cells, known, traces.slices(every or "1h", clock) if is_timed else None
        )
    risk = pd.Series(values, traces.users, name="risk")
    risk.attrs = realness(batches.attrs)
    return risk


def _check(known: int, by: str, every: str | None, timezone: str | None) -> None:
    require_whole("known", known, 1)
    require_choice("by", by, KNOWLEDGE)
    if by == "home_work" and known != 2:
        raise InputError("`known` does not apply: home and work are always two locations.")
    if by != "location_time":
        why = "times are known only if `by` is 'location_time'"
        refuse({"every": every, "timezone": timezone}, "every timezone", why)
    if every is not None:
        parse_every(every)
    time_zone(timezone)
