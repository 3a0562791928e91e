"""How the cars on each road differ between two futures.

Routes are found once, after all agents have lived. So the noise is judged not agent by agent, but
from how much the differences of ten groups of agents disagree.
"""

import geopandas as gpd
import numpy as np
from scipy import stats

from geomob.measures.by_mode import driven
from geomob.measures.slicing import Period
from geomob.measures.sums import Sums, add_sums, sums_of
from geomob.records.table import MICROSECONDS_PER_DAY, Tracks
from geomob.records.trips.from_visits import Trips
from geomob.roads.closures import Closures, RoadStates
from geomob.roads.routes import Routes
from geomob.territory.territory import Territory
from geomob.what_ifs.intervals import FEWEST_AGENTS, RISK, measure, stand_out, within_bounds

_GROUPS = 10
_COLUMNS = 1 + _GROUPS  # the baseline, and each group's difference


def road_pairs(
    baseline: Tracks, scenario: Tracks, territory: Territory, states: RoadStates, period: Period
) -> Sums:
    """Count the cars that set off in a period, under ``key * _COLUMNS + column``."""

    def counted(tracks: Tracks, states: RoadStates) -> tuple[Sums, Sums]:
        zones = territory.rows_of(tracks.frame["zone"].array)
        trips = driven(Trips.between(tracks, zones))
        trips = trips.only((period[0] <= trips.departure) & (trips.departure < period[1]))
        keys = states.keys(trips, zones, len(territory)) * _COLUMNS
        group = trips.at_origin(tracks.frame["user"].to_numpy()) % _GROUPS
        return sums_of(keys, trips.represents), sums_of(keys + 1 + group, trips.represents)

    was, lost = counted(baseline, RoadStates.always_open())
    keys, amounts = add_sums([was, counted(scenario, states)[1].less(lost)])
    return Sums(keys[amounts != 0], amounts[amounts != 0])


def road_changes(
    pairs: Sums, routes: Routes, closures: Closures, period: Period, workers: int
) -> gpd.GeoDataFrame:
    """Give the trips a day on each stretch of road that either future uses, or that is closed."""
    keys, column = np.divmod(pairs.keys, _COLUMNS)
    loads = closures.loads(routes, keys, pairs.amounts, column, _COLUMNS, workers)
    # The same trips in both futures may be added up in another order.
    loads = loads.round(6) * MICROSECONDS_PER_DAY / (period[1] - period[0])
    closed = np.zeros(len(loads), np.bool_)
    for shut in closures.shut:
        closed |= shut
    links = np.flatnonzero(loads.any(axis=1) | closed)
    baseline, groups, closed = loads[links, 0], loads[links, 1:], closed[links]
    difference, error = groups.sum(axis=1), groups.std(axis=1, ddof=1) * np.sqrt(_GROUPS)
    law = stats.t(_GROUPS - 1)
    reach, chance = error * law.isf(RISK / 2), 2 * law.sf(np.abs(difference) / error.clip(1e-9))
    clear = stand_out(chance, (groups != 0).sum(axis=1) >= FEWEST_AGENTS)
    clear |= closed & (difference < 0)
    rows = measure(baseline, difference, difference - reach, difference + reach, clear=clear)
    table = within_bounds(rows.round({"scenario": 4})).add_prefix("trips_per_day_")
    return routes.layer(links, table.assign(closed=closed))
