"""How the traffic on each road differs between two futures.

Each future is brought to equilibrium once, after all agents have lived. So the noise is judged not
agent by agent, but from how much ten groups of agents disagree on their quickest routes. The
equilibrium's own error is added to that.
"""

from typing import NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from geomob.compiled import Floats
from geomob.measures.slicing import Period
from geomob.measures.sums import Sums, add_sums
from geomob.records.table import MICROSECONDS_PER_DAY, Tracks
from geomob.resources import stage
from geomob.roads.works.states import RoadStates, Roadworks
from geomob.traffic.driving import Driving, hours_lost, measures_of
from geomob.traffic.loading import Loaded
from geomob.traffic.periods import OFF_PEAK, PEAKS
from geomob.what_ifs.intervals import FEWEST_AGENTS, RISK, measure, stand_out, within_bounds

CUT_OFF = "vehicles_cut_off_per_day"

_GROUPS = 10
_GAP = 2e-5
# An equilibrium is taken to be within so many of its last round's steps of the true one, and
# from one to ten times the root of its gap, as a share of the road's vehicles.
_STEPS, _MOST_ROOTS = 3, 10
_ROUGHLY, _NOTICED = 0.25, 0.05


class Futures(NamedTuple):
    """The cars of each future, under ``key * _GROUPS + group``."""

    baseline: Sums
    scenario: Sums

    def plus(self, other: "Futures") -> "Futures":
        """Add more agents' cars."""
        return Futures._make(map(add_sums, zip(self, other, strict=True)))


def count_cars(
    driving: Driving, baseline: Tracks | None, scenario: Tracks, states: RoadStates, period: Period
) -> Futures:
    """Count the cars that set off in a period. Newcomers have no baseline."""

    def counted(tracks: Tracks, states: RoadStates) -> Sums:
        trips, keys = driving.keyed(tracks, states)
        counts = (keys >= 0) & (period[0] <= trips.departure) & (trips.departure < period[1])
        group = trips.at_origin(tracks.frame["user"].to_numpy()) % _GROUPS
        return driving.system.counted(
            np.where(counts, keys * _GROUPS + group, -1), trips.represents
        )

    before = add_sums([]) if baseline is None else counted(baseline, RoadStates.always())
    return Futures(before, counted(scenario, states))


def _share_of_a_day(days: Floats, period: Period) -> Floats:
    """Return each period's weight in a daily rate. Changes of some hours have only their own."""
    length = (period[1] - period[0]) / MICROSECONDS_PER_DAY
    return days / length if length < 1 else np.ones(len(days))


def _future(
    driving: Driving, cars: Sums, works: Roadworks, period: Period, lump: float, workers: int
) -> tuple[Loaded, Floats]:
    """Return the equilibrium, and each group's vehicles a day on the routes of empty roads."""
    system, (keys, group) = driving.system, np.divmod(cars.keys, _GROUPS)
    loaded = driving.loaded(Sums(keys, cars.amounts), period, works, lump, workers, _GAP)
    days = driving.clock.days_in(period, works.states).sum(axis=0)
    found, groups = system.cars(keys, cars.amounts), np.zeros((len(system.ways), _GROUPS))
    found = found._replace(
        trips=found.trips * (_share_of_a_day(days, period) / days.clip(1e-9))[found.period]
    )
    for state in np.unique(found.state).tolist():
        own = found.state == state
        system.add_loads(found.only(own), group[own], works.layouts[state], groups, workers)
    return loaded, groups


@stage("Comparing the traffic")
def road_changes(
    driving: Driving,
    futures: Futures,
    works: Roadworks,
    period: Period,
    lump: float,
    workers: int,
) -> tuple[gpd.GeoDataFrame, pd.DataFrame]:
    """Give each stretch that is used, closed or new its vehicles a day, and total them."""
    system, ways = driving.system, driving.system.ways
    before, groups_before = _future(driving, futures.baseline, works.undone, period, lump, workers)
    after, groups = before, groups_before
    is_rerouted = len({own.key for own in works.layouts}) > 1
    if is_rerouted or not all(map(np.array_equal, *futures)):
        after, groups = _future(driving, futures.scenario, works, period, lump, workers)
    groups, share = (groups - groups_before).round(6), _share_of_a_day(before.days, period)
    baseline, scenario = share @ before.vehicles, share @ after.vehicles
    root = np.sqrt(max(before.gap, after.gap)) * np.maximum(baseline, scenario)
    steps = _STEPS * share @ (before.unsettled + after.unsettled)
    unsettled = steps.clip(root, _MOST_ROOTS * root) * (after is not before)

    def by_link(values: Floats) -> Floats:
        sums = np.zeros((len(ways.network.km), *values.shape[1:]))
        np.add.at(sums, ways.link, values)
        return sums

    closed = np.zeros(len(ways.network.km), np.bool_)
    for layout in works.layouts:
        closed |= layout.shut & ~ways.network.is_new
    links = np.flatnonzero((by_link(baseline + scenario) > 0) | closed | ways.network.is_new)
    was, now, by_group, error = (
        by_link(own)[links] for own in (baseline, scenario, groups, unsettled)
    )
    rows = _compared(was, now, by_group, error, is_rerouted)
    rows["clear"] |= closed[links] & (rows["difference"] < 0)
    rows["clear"] |= ways.network.is_new[links] & (rows["difference"] > 0)
    table = rows.add_prefix("trips_per_day_").assign(closed=closed[links])
    for name, loaded in (("baseline", before), ("scenario", after)):
        peaks = measures_of(system, loaded).groupby(ways.link)
        for peak in PEAKS:
            table[f"{peak}_kmh_{name}"] = peaks[f"{peak}_kmh"].min().reindex(links).to_numpy()
            fullest = peaks[f"{peak}_capacity_share"].max().reindex(links)
            table[f"{peak}_capacity_share_{name}"] = fullest.to_numpy()

    lost = [
        hours_lost(own._replace(vehicles=share[:, None] * own.vehicles)) for own in (before, after)
    ]
    # One more vehicle also delays all the others on its road.
    delay = (1 + ways.curve[1]) * sum(lost) / (baseline + scenario).clip(1)
    each = np.array([ways.km, delay, delay + ways.minutes / 60])
    levels = [
        np.array(
            [vehicles @ ways.km, own.sum(), share @ (one.vehicles * one.minutes).sum(axis=1) / 60]
        )
        for vehicles, own, one in zip((baseline, scenario), lost, (before, after), strict=True)
    ]
    errors = np.sqrt(each**2 @ unsettled**2)
    totals = _compared(levels[0], levels[1], each @ groups, errors, is_rerouted)
    totals["clear"] = (totals["low"] > 0) | (totals["high"] < 0)
    roads = ways.routes.layer(links, table)
    roads.attrs[CUT_OFF] = float(max(after.unrouted - before.unrouted, 0) * share[OFF_PEAK])
    return roads, totals.set_axis(
        ["vehicle_km_per_day", "hours_lost_per_day", "vehicle_hours_per_day"]
    )


def _compared(
    baseline: Floats, scenario: Floats, groups: Floats, unsettled: Floats, is_rerouted: bool
) -> pd.DataFrame:
    """A change that no change to the roads explains must show in most of the groups."""
    difference, error = (
        (scenario - baseline).round(4),
        groups.std(axis=1, ddof=1) * np.sqrt(_GROUPS),
    )
    freedom, movers = _GROUPS - 1, (groups != 0).sum(axis=1)
    # What the groups' own routes do not explain is due to queues, and is known only roughly.
    unsettled = unsettled + _ROUGHLY * np.abs(difference - groups.sum(axis=1))
    reach = error * -stdtrit(freedom, RISK / 2) + unsettled
    chance = 2 * stdtr(freedom, -(np.abs(difference) - unsettled).clip(0) / error.clip(1e-9))
    is_tested = (movers >= FEWEST_AGENTS) | (
        is_rerouted & (np.abs(difference) > _NOTICED * baseline + 1)
    )
    clear = stand_out(chance, is_tested)
    rows = measure(baseline, difference, difference - reach, difference + reach, clear=clear)
    return within_bounds(rows.round({"scenario": 4}))
