"""The daily model, prepared for one run."""

from collections.abc import Callable
from copy import copy

import numpy as np
import pandas as pd
from scipy.optimize import brentq

from geomob.compiled import Floats, Ints
from geomob.engine.locations import location_keys
from geomob.engine.mover import Batch, Mover, visits_frame
from geomob.engine.randomness import MOVES, stream_key
from geomob.engine.run import DEFAULT_START, Run
from geomob.errors import InputError
from geomob.geo.index import NOWHERE
from geomob.geo.sphere import arcs_km
from geomob.models.daily import DailyEPR
from geomob.models.daily.day_loop import MOST_VISITS_A_DAY, NO_ROOM, People, Rows, World, live
from geomob.models.daily.destinations import new_scratch
from geomob.models.daily.local_days import Days, days_of
from geomob.models.daily.memory import new_memory
from geomob.models.daily.residents import Residents
from geomob.models.daily.rules import rules_of
from geomob.models.daily.trip_costs import by_sea, by_time
from geomob.models.daily.week import WORK_DAY, week_of
from geomob.records.calendar import on_clock, zone_clocks
from geomob.records.table import ACTIVITIES
from geomob.scenarios.amendments import Amendments, amendments_of
from geomob.scenarios.placing import place_scenario
from geomob.travel.times import sea_km_of

# From Monday's midnight to the small hours of Friday.
_TRIAL_AGENTS, _TRIAL_DAYS = 10_000, 4
_TRIAL_HOURS = 4 + 24 * _TRIAL_DAYS
_WIDEST_LOG_FACTOR = 5


class DailyMover(Mover):
    """Lives the days of a territory's residents."""

    bytes_per_visit = 130

    def __init__(self, model: DailyEPR, run: Run) -> None:
        super().__init__(run)
        if run.hours is None:
            raise InputError("The daily model runs by the clock. Give `hours`, not `steps`.")
        self._model, self._hours, self._week = model, run.hours, week_of(model.week)
        self.timezones, self._clock_of_zone = zone_clocks(run.territory, run.timezone)
        self._days = days_of(self.start, run.hours, self.timezones, model.weekend)
        placement = place_scenario(run, self.start, self.timezones, self._clock_of_zone)
        self.periods, self.closures = placement.periods, placement.closures
        self.scenario_sha256 = placement.sha256
        self._rules = rules_of(model, self._week)
        sea_km = sea_km_of(model.sea_km, run.travel)
        costs = by_time(run.travel, self.closures) if run.travel else by_sea(sea_km)
        self._residents = Residents(run, model, self._week, costs)
        self.residents_by_zone = self._residents.by_zone
        self._zone_dtype, self._zone_keys = location_keys(run.territory)
        if model.trip_km is not None:
            _solve("trip_km", self._median_km_with, model.trip_km)
        if model.trips_per_day is not None:
            _solve("trips_per_day", self._trips_a_day_with, model.trips_per_day)
        if model.trip_km is not None and model.trips_per_day is not None:
            # More errands shorten the median trip.
            _solve("trip_km", self._median_km_with, model.trip_km)
        if run.jobs is not None:
            self._residents.fill_jobs()
        self._future = amendments_of(placement, run, self._residents)
        self.mean_visits = 1 + (model.trips_per_day or 4) * run.hours / 24

    @property
    def start(self) -> pd.Timestamp:
        """A start with no zone is on the clock that most residents have."""
        given = pd.DatetimeIndex([self.run.start_time])
        start = on_clock(given, self.timezones[0]) if given.tz is None else given
        return start[0].tz_convert("UTC").floor("ms")

    def starts(self, agents: slice) -> Ints:
        """Return the home zones of some agents."""
        return self._residents.home_zones(agents)

    def move(self, batch: Batch) -> pd.DataFrame:
        """Live the days of one batch."""
        return self._visits(batch, self._people(batch))

    def move_with_workplaces(self, batch: Batch) -> tuple[pd.DataFrame, Ints]:
        """Also say where each agent works, which a short run need not show."""
        people = self._people(batch)
        zones = self._residents.addresses.zone[people.main]
        return self._visits(batch, people), np.where(people.kind == WORK_DAY, zones, NOWHERE)

    def _people(self, batch: Batch) -> People:
        clocks = self._clock_of_zone[batch.starts]
        return self._residents.people(batch.agents.start, batch.starts, clocks, self.run.seed)

    def _visits(self, batch: Batch, people: People) -> pd.DataFrame:
        residents, homes = self._residents, batch.starts
        rows = self._live(people, self._days, self._hours, self.run.seed, self._future)
        addresses = self._future or residents.addresses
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
                "represents": residents.represents[homes].take(rows.user - people.first),
            }
        )

    def move_baseline(self, batch: Batch) -> pd.DataFrame:
        """Live the same days as planned, without the scenario's changes."""
        baseline = copy(self)
        baseline._future = None
        return baseline.move(batch)

    def _live(
        self, people: People, days: Days, hours: float, seed: int, future: Amendments | None = None
    ) -> Rows:
        blocks, other_places = self._residents.addresses.blocks, self._residents.pulls[-1]
        world = World(
            self._rules, blocks, other_places, days, hours * 60.0, stream_key(seed, MOVES)
        )
        each, count = 1 + hours / 12, NO_ROOM
        while count == NO_ROOM:
            each *= 2
            rows = Rows.empty(int(each * len(people.home)) + 2 * MOST_VISITS_A_DAY)
            memory = new_memory(int(each) + 2 * MOST_VISITS_A_DAY)
            count = live(world, people, new_scratch(blocks), memory, rows, future is not None)
        return future.amended(world, people, rows.first(count)) if future else rows.first(count)

    def _median_km_with(self, stretch: float) -> float:
        self._residents.set_reaches(tuple(own.stretched(stretch) for own in self._week.reaches))
        return float(np.median(self._trial_trips_km()))

    def _trips_a_day_with(self, eagerness: float) -> float:
        self._rules = rules_of(self._model, self._week, eagerness)
        return len(self._trial_trips_km()) / _TRIAL_AGENTS / _TRIAL_DAYS

    def _trial_trips_km(self) -> Floats:
        """Live some weekdays with the same agents, whatever the run's seed and length."""
        addresses = self._residents.addresses
        homes = addresses.zone[addresses.spread_by(self._residents.by_zone, _TRIAL_AGENTS, 0)]
        people = self._residents.people(0, homes, np.zeros_like(homes), 0)
        days = days_of(DEFAULT_START.tz_localize("UTC"), _TRIAL_HOURS, ["UTC"], self._model.weekend)
        rows = self._live(people, days, _TRIAL_HOURS, 0)
        steps = np.diff(addresses.blocks.vectors[rows.address], axis=0)
        return arcs_km((steps**2).sum(axis=1))[np.diff(rows.user) == 0]


def _solve(name: str, measure_with: Callable[[float], float], wanted: float) -> None:
    """Set a factor to where a measure that rises with it is as wanted."""

    def excess(log_factor: float) -> float:
        return float(np.log(max(measure_with(np.exp(log_factor)), 1e-9) / wanted))

    ends = -_WIDEST_LOG_FACTOR, _WIDEST_LOG_FACTOR
    least, most = (measure_with(np.exp(end)) for end in ends)
    if not least <= wanted <= most:
        raise InputError(
            f"`{name}` can only be from {least:.3g} to {most:.3g}. The zones' size limits the "
            "length of trips, and the week's trips to work and school limit their number."
        )
    measure_with(np.exp(brentq(excess, *ends, xtol=0.01)))
