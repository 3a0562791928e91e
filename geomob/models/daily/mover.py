"""The daily model, prepared for one run."""

from collections.abc import Callable
from functools import cache
from itertools import pairwise
from typing import Protocol

import numpy as np
import pandas as pd
from scipy.optimize import brentq

from geomob.compiled import Floats, Ints
from geomob.engine.locations import location_keys
from geomob.engine.mover import Batch, Mover, visits_frame
from geomob.engine.randomness import MOVES, stream_key
from geomob.engine.run import DEFAULT_START, Run
from geomob.errors import InputError
from geomob.geo.sphere import arcs_km
from geomob.models.daily import WEEKENDS, DailyEPR
from geomob.models.daily.day_loop import MOST_VISITS_A_DAY, NO_ROOM, World, live
from geomob.models.daily.destinations import new_scratch
from geomob.models.daily.local_days import days_of
from geomob.models.daily.memory import new_memory
from geomob.models.daily.modes.choice import Choosing, Outing
from geomob.models.daily.modes.congestion import Sample, sample_minutes
from geomob.models.daily.modes.gathering import Conditions, transit_times_of, ways_of
from geomob.models.daily.modes.laws import laws_of
from geomob.models.daily.modes.shares import Trial, shifts_for
from geomob.models.daily.modes.travelling import cut_at, travel
from geomob.models.daily.modes.ways import MODE_COUNT, Ways
from geomob.models.daily.residents import Residents
from geomob.models.daily.rows import People, Rows
from geomob.models.daily.rules import rules_of
from geomob.models.daily.week import week_of
from geomob.modes import CAR
from geomob.records.calendar import on_clock
from geomob.records.table import ACTIVITIES, MODES
from geomob.roads.layout import AS_GIVEN
from geomob.traffic.loading import RoadSystem

# From Monday's midnight to the small hours of Friday.
TRIAL_AGENTS, TRIAL_DAYS = 10_000, 4
_TRIAL_HOURS = sample_minutes(TRIAL_DAYS) / 60
_WIDEST_LOG_FACTOR = 5


class Points(Protocol):
    """Where each address is."""

    @property
    def lon(self) -> Floats: ...
    @property
    def lat(self) -> Floats: ...
    @property
    def zone(self) -> Ints: ...


class DailyMover(Mover):
    """Lives the days of a territory's residents."""

    bytes_per_visit = 160

    def __init__(self, model: DailyEPR, run: Run) -> None:
        super().__init__(run)
        self._model, self._hours, self._week = model, hours_of(run), week_of(model.week)
        self._rules = rules_of(model, self._week)
        self.residents = Residents(run, model, self._week)
        self.timezones, self._clock_of_block = self.residents.addresses.clocks(run.region)
        self._days = days_of(self.start, self._hours, self.timezones, model.weekend)
        self.record = {
            **run.region.settlement.record,
            "transit_times": transit_times_of(run.region),
        }
        addresses, self._shifts = self.residents.addresses, np.zeros(MODE_COUNT)
        groups = addresses.blocks.group.repeat(addresses.blocks.size)
        self._points = addresses.blocks.vectors, addresses.zone, groups
        self._conditions = Conditions(WEEKENDS[model.weekend])
        self._ways = self._ways_under(self._conditions, self._points)
        self._zone_dtype, self._zone_keys = location_keys(run.territory)
        if model.trip_km is not None:
            _solve("trip_km", self._median_km_with, model.trip_km)
        if model.trips_per_day is not None:
            _solve("trips_per_day", self._trips_a_day_with, model.trips_per_day)
        if model.trip_km is not None and model.trips_per_day is not None:
            # More errands shorten the median trip.
            _solve("trip_km", self._median_km_with, model.trip_km)
        if "jobs" in run.region.inputs:
            self.residents.fill_jobs()
        if model.mode_shares:
            self._meet(model.mode_shares)
        if "roads" in run.region.inputs:
            self._congest()
        self.mean_visits = 1 + (model.trips_per_day or 4) * self._hours / 24

    @property
    def start(self) -> pd.Timestamp:
        """The run's start, on the residents' clock if it names none."""
        return local_start(self.run)

    def starts(self, agents: slice) -> Ints:
        """Return the home zones of some agents."""
        return self.residents.home_zones(agents)

    def move(self, batch: Batch) -> pd.DataFrame:
        """Live the days of one batch."""
        return self.move_residents(batch)[0]

    def move_residents(self, batch: Batch) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Draw one batch's residents, and live their days."""
        residents = self.residents_of(batch)
        return self.visits_of(residents), residents

    def residents_of(self, batch: Batch) -> pd.DataFrame:
        """Draw a table with a row for each agent."""
        return self.residents.table(batch.agents.start, batch.starts, self.run.seed)

    def visits_of(self, residents: pd.DataFrame) -> pd.DataFrame:
        """Live the days of a table of consecutive residents."""
        rows = self._travelled(self._people(residents))
        return self._as_visits(rows, residents, self.residents.addresses)

    def _travelled(self, people: People, world: World | None = None) -> Rows:
        """Plan some people's days and make their trips, to the end of any last outing."""
        world = world or self._world()
        rows = planned(world, people)
        travel(self._choosing(world), people, Outing.of(self._ways), rows)
        return rows

    def _ways_under(self, conditions: Conditions, points: tuple[Floats, Ints, Ints]) -> Ways:
        costs = self.residents.addresses.blocks.costs
        return ways_of(self.run, points, laws_of(self._week.habits), costs, conditions)

    @property
    def junctions(self) -> Ints:
        """The junction of each address on the region's roads."""
        return junctions_of(self._ways, self.run.region.traffic)

    @property
    def slowing(self) -> Floats:
        """The factor on each road's time in the residents' own traffic, by layer and direction."""
        return self._conditions.slowing[0]

    def _congest(self) -> None:
        """Slow the roads by the traffic of a fixed sample, which then keeps to any given shares."""
        region, key = self.run.region, (self.residents.addresses, repr(self._model.parameters()))

        def sampled() -> tuple[People, Rows, Floats]:
            world, people = self._trial()
            rows, junctions = (
                self._travelled(people, world),
                junctions_of(self._ways, region.traffic),
            )
            represents = np.full(TRIAL_AGENTS, self.residents.by_zone.sum() / TRIAL_AGENTS)
            sample = Sample.of(region.traffic, rows, junctions, TRIAL_DAYS, represents)
            return people, rows, sample.slowing(AS_GIVEN, self.run.workers)

        self._sampled_people, self._sampled_days, slowing = region.remembered(
            "congestion", key, sampled
        )
        self._conditions = self._conditions._replace(slowing=[slowing])
        self._ways = self._ways_under(self._conditions, self._points)
        if shares := self._model.mode_shares:
            self._shifts = np.zeros(MODE_COUNT)
            self._shifts = shifts_for(self._trial_outings(), shares)

    def _choosing(self, world: World) -> Choosing:
        return Choosing(self._ways, self._week.habits.appeal, world.days, world.key)

    def _people(self, residents: pd.DataFrame) -> People:
        """Hand the table's columns to the kernels."""
        kind = residents["role"].array.codes.astype(np.int64)
        home, main = (residents[name].to_numpy(copy=True) for name in ("home", "main"))
        clock = self._clock_of_block[home // self.residents.addresses.blocks.size]
        return People(
            residents.index.start,
            kind,
            home,
            main,
            clock,
            self.residents.leanings(residents) + self._shifts,
        )

    def _world(self) -> World:
        blocks, other_places = self.residents.addresses.blocks, self.residents.pulls[-1]
        key = stream_key(self.run.seed, MOVES)
        return World(
            self._rules, blocks, other_places, self._ways.joins, self._days, self._hours * 60.0, key
        )

    def _as_visits(self, rows: Rows, residents: pd.DataFrame, addresses: Points) -> pd.DataFrame:
        rows = rows.first(cut_at(self._hours * 60.0, rows))
        arrival, departure = (
            np.rint(minutes * 60_000).astype(np.int64) * 1000  # to the millisecond
            for minutes in (rows.arrival, rows.departure)
        )
        zone = self._zone_keys.take(addresses.zone.take(rows.address))
        if isinstance(self._zone_dtype, pd.CategoricalDtype):
            zone = pd.Categorical.from_codes(zone, dtype=self._zone_dtype, validate=False)
        activity = pd.Categorical.from_codes(rows.activity, dtype=ACTIVITIES, validate=False)
        return visits_frame(
            {
                "user": rows.user,
                "time": arrival + self.start_microseconds,
                "location": rows.address,
                "lon": addresses.lon.take(rows.address),
                "lat": addresses.lat.take(rows.address),
                "duration": departure - arrival,
                "zone": zone,
                "activity": activity,
                "represents": residents["represents"]
                .to_numpy()
                .take(rows.user - residents.index.start),
                "mode": pd.Categorical.from_codes(rows.mode, dtype=MODES, validate=False),
                "route_km": rows.route_km,
            }
        )

    def _median_km_with(self, stretch: float) -> float:
        self.residents.set_reaches(tuple(own.stretched(stretch) for own in self._week.reaches))
        return float(np.median(self._trial_trips_km()))

    def _trips_a_day_with(self, eagerness: float) -> float:
        self._rules = rules_of(self._model, self._week, eagerness)
        return len(self._trial_trips_km()) / TRIAL_AGENTS / TRIAL_DAYS

    def _meet(self, shares: dict[str, float]) -> None:
        """Bring the modes to some shares. If nothing says how many cars there are, these do."""
        model, trial = self._model, self._trial_outings()
        if (
            "car" in shares
            and model.cars_per_person is None
            and "cars" not in self.run.region.inputs
        ):
            more = shares["car"] / max(trial.shares(self._shifts)[CAR], 1e-9)
            self.residents.set_cars(min(more * self._week.habits.cars_per_person, 1.0))
            trial = self._trial_outings()
        self._shifts = shifts_for(trial, shares)

    def _trial(self) -> tuple[World, People]:
        """Return some weekdays and their agents, the same whatever the run's seed and length."""
        addresses = self.residents.addresses
        homes = addresses.zone[addresses.spread_by(self.residents.by_zone, TRIAL_AGENTS, 0)]
        people = self._people(self.residents.table(0, homes, 0))
        days = days_of(DEFAULT_START.tz_localize("UTC"), _TRIAL_HOURS, ["UTC"], self._model.weekend)
        world = self._world()._replace(
            days=days, minutes=_TRIAL_HOURS * 60.0, key=stream_key(0, MOVES)
        )
        return world, people._replace(clock=np.zeros_like(homes))

    def _trial_outings(self) -> Trial:
        world, people = self._trial()
        return Trial.of(self._choosing(world), people, planned(world, people))

    def _trial_trips_km(self) -> Floats:
        rows = planned(*self._trial())
        rows = rows.first(cut_at(_TRIAL_HOURS * 60.0, rows))
        steps = np.diff(self._ways.joins.vectors[rows.address], axis=0)
        return arcs_km((steps**2).sum(axis=1))[np.diff(rows.user) == 0]


def junctions_of(ways: Ways, traffic: RoadSystem) -> Ints:
    """Return the junction of each address."""
    assert ways.networks
    return traffic.ways.junctions_of(ways.networks.router.doors[CAR])


def hours_of(run: Run) -> float:
    """Return a run's length, or refuse one that counts steps."""
    if run.hours is None:
        raise InputError("The daily model runs by the clock. Give `hours`, not `steps`.")
    return run.hours


def local_start(run: Run) -> pd.Timestamp:
    """Return a run's start in UTC. One with no zone is on the clock that most residents have."""
    given = pd.DatetimeIndex([run.start_time])
    start = on_clock(given, run.region.clocks[0][0]) if given.tz is None else given
    return start[0].tz_convert("UTC").floor("ms")


def planned(world: World, people: People) -> Rows:
    """Plan some people's days, which have no modes yet, and go on to the end of a last outing."""
    each, count = 2 + world.minutes / 60 / 12, NO_ROOM
    while count == NO_ROOM:
        each *= 2
        rows = Rows.empty(int(each * len(people.home)) + 2 * MOST_VISITS_A_DAY)
        memory = new_memory(int(each) + 2 * MOST_VISITS_A_DAY)
        count = live(world, people, new_scratch(world.blocks), memory, rows)
    return rows.first(count)


def _solve(name: str, measure_with: Callable[[float], float], wanted: float) -> None:
    """Set a factor to where a measure that rises with it is as wanted."""

    @cache
    def excess(log_factor: float) -> float:
        return float(np.log(max(measure_with(np.exp(log_factor)), 1e-9) / wanted))

    # A trial at the widest factor has very many trips, so the search widens only as it must.
    side = -1 if excess(0) > 0 else 1
    for near, far in pairwise(side * own for own in (0, 0.5, 1.5, _WIDEST_LOG_FACTOR)):
        if side * excess(far) >= 0:
            measure_with(np.exp(brentq(excess, near, far, xtol=0.01)))
            return
    least, most = (wanted * np.exp(excess(side * _WIDEST_LOG_FACTOR)) for side in (-1, 1))
    raise InputError(
        f"`{name}` can only be from {least:.3g} to {most:.3g}. The zones' size limits the "
        "length of trips, and the week's trips to work and school limit their number."
    )
