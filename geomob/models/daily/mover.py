"""The daily model, prepared for one territory."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.optimize import brentq

from geomob.compiled import Floats, Ints
from geomob.engine.locations import location_keys
from geomob.engine.mover import Batch, Mover, visits_frame
from geomob.engine.randomness import MOVES, TRAITS, WORKPLACES, stream_key, uniforms
from geomob.engine.run import DEFAULT_START, Run
from geomob.engine.starts import LocationStarts, require_overlap, within
from geomob.errors import InputError, listing
from geomob.geo.sphere import arcs_km
from geomob.models.daily import DailyEPR
from geomob.models.daily.addresses import Addresses
from geomob.models.daily.destinations import NO_ADDRESS, draw_addresses, new_scratch, pull_of
from geomob.models.daily.living import People, Rows, live, new_rows
from geomob.models.daily.local_days import Days, days_of, on_clock
from geomob.models.daily.memory import new_memory
from geomob.models.daily.rules import kind_shares, rules_of
from geomob.models.daily.week import SCHOOL_DAY, WORK_DAY, Week, default_week
from geomob.models.daily.workplaces import Commuting, filling_the_jobs
from geomob.records.calendar import zone_clocks
from geomob.records.table import ACTIVITIES
from geomob.territory.tessellation import Territory, check_relevance

_TRIAL_AGENTS, _TRIAL_HOURS = 5000, 4 + 4 * 24


class Town(Mover):
    """Gives agents homes and main places among the territory's addresses, and lives their days."""

    bytes_per_visit = 130

    def __init__(self, model: DailyEPR, run: Run) -> None:
        super().__init__(run)
        if run.hours is None:
            raise InputError("The daily model runs by the clock. Give `hours`, not `steps`.")
        territory, self._model, self._hours = run.territory, model, run.hours
        self._week = default_week() if model.week is None else Week.from_dict(model.week)
        self._shares = kind_shares(model, self._week)
        self.timezones, self._clock_of_zone = zone_clocks(territory, run.timezone)

        inside = within(run.boundary, *territory.anchors)
        self._residents = require_overlap(territory.relevance * inside)
        self._home_zones = LocationStarts(
            territory, self._residents, inside, run.start_of_each, run.seed
        )
        self._commuting = None
        if run.commuting is not None:
            if run.jobs is not None:
                raise InputError("`commuting` says where the jobs are. Leave out `jobs`.")
            self._commuting = Commuting(run.commuting, territory, inside)
        jobs = self._commuting.jobs if self._commuting else _column(territory, "jobs", run.jobs)
        attraction = _column(territory, "attraction", run.attraction)
        self._masses = [
            require_overlap(own * inside) for own in (jobs, self._residents, attraction)
        ]
        room = np.max([own / own.sum() for own in self._masses], axis=0) * self._residents.sum()
        if run.starts is not None:
            homes = self._home_zones(slice(0, run.agents))
            room[homes] = room[homes].clip(1e-9)
        self.addresses = Addresses(territory, room, run.boundary, run.workers)
        self._zone_dtype, self._zone_keys = location_keys(territory)
        self._set_reach(1)
        self._rules = rules_of(model, self._week)
        self._meet_parameters()
        self._days = days_of(self.start, run.hours, self.timezones)
        self.mean_visits = 1 + (model.trips_per_day or 4) * run.hours / 24

    @property
    def start(self) -> pd.Timestamp:
        """A start with no zone is on the clock that most residents have."""
        given = pd.DatetimeIndex([self.run.start_time])
        start = on_clock(given, self.timezones[0]) if given.tz is None else given
        return start[0].tz_convert("UTC").floor("ms")

    def _set_reach(self, stretch: float) -> None:
        self._reaches = [reach.stretched(stretch) for reach in self._week.reaches]
        self._pulls = [
            pull_of(self.addresses.blocks, self.addresses.mass_of(mass), reach)
            for mass, reach in zip(self._masses, self._reaches, strict=True)
        ]

    def _meet_parameters(self) -> None:
        """Adjust the week until trial agents have the trips that the parameters ask for."""
        model = self._model

        def trips_per_day(eagerness: float) -> float:
            self._rules = rules_of(model, self._week, eagerness)
            return len(self._trial_trips_km()) / _TRIAL_AGENTS / (_TRIAL_HOURS // 24)

        def trip_km(stretch: float) -> float:
            self._set_reach(stretch)
            return float(np.median(self._trial_trips_km()))

        for name, measure in (("trips_per_day", trips_per_day), ("trip_km", trip_km)):
            if getattr(model, name) is not None:
                _solve(name, measure, getattr(model, name))
        if self.run.jobs is not None:
            self._pulls[WORK_DAY] = filling_the_jobs(
                self.addresses, self._pulls[WORK_DAY], self._residents, self._masses[WORK_DAY],
                self.run.workers,
            )  # fmt: skip

    def _trial_trips_km(self) -> Floats:
        """Live four weekdays with the same agents, whatever the run's seed and length."""
        agents, everywhere = slice(0, _TRIAL_AGENTS), np.ones(len(self._residents), np.bool_)
        zones = LocationStarts(self.run.territory, self._residents, everywhere, None, 0)(agents)
        people = self._people(agents, zones, 0)._replace(clock=np.zeros(_TRIAL_AGENTS, np.int64))
        days = days_of(DEFAULT_START.tz_localize("UTC"), _TRIAL_HOURS, ["UTC"])
        rows = self._live(people, days, _TRIAL_HOURS, 0)
        steps = np.diff(self.addresses.blocks.vectors[rows.address], axis=0)
        return arcs_km((steps**2).sum(axis=1))[np.diff(rows.user) == 0]

    def starts(self, agents: slice) -> Ints:
        """Return the home zones of some agents."""
        return self._home_zones(agents)

    def move(self, batch: Batch) -> pd.DataFrame:
        """Live the days of one batch."""
        people = self._people(batch.agents, batch.starts, self.run.seed)
        rows, addresses = self._live(people, self._days, self._hours, self.run.seed), self.addresses
        arrival, departure = (
            np.rint(minutes * 60_000).astype(np.int64) * 1000
            for minutes in (rows.arrival, rows.departure)
        )
        zone = self._zone_keys[addresses.zone[rows.address]]
        if isinstance(self._zone_dtype, pd.CategoricalDtype):
            zone = pd.Categorical.from_codes(zone, dtype=self._zone_dtype, validate=False)
        return visits_frame(
            {
                "user": rows.user,
                "time": arrival + self.start_microseconds,
                "location": rows.address,
                "lon": addresses.lon[rows.address],
                "lat": addresses.lat[rows.address],
                "duration": departure - arrival,
                "zone": zone,
                "activity": pd.Categorical.from_codes(
                    rows.activity, dtype=ACTIVITIES, validate=False
                ),
                "represents": np.full(len(arrival), self._residents.sum() / self.run.agents),
            }
        )

    def _people(self, span: slice, zones: Ints, seed: int) -> People:
        agents = np.arange(span.start, span.stop)
        door, lot = uniforms(stream_key(seed, TRAITS), agents, 2)
        homes = self.addresses.in_zones(zones, door)
        works = self._worker_shares()[zones]
        studies = self._shares[SCHOOL_DAY] * (1 - works) / max(1 - self._shares[WORK_DAY], 1e-9)
        kind = (lot >= works).astype(np.int64) + (lot >= works + studies)
        main, key = np.full(len(agents), NO_ADDRESS), stream_key(seed, WORKPLACES)
        for plan in (WORK_DAY, SCHOOL_DAY):
            own = key, agents[kind == plan], homes[kind == plan]
            if plan == WORK_DAY and self._commuting:
                found = self._commuting.workplaces(self.addresses, self._reaches[plan], *own)
            else:
                found = draw_addresses(self.addresses.blocks, self._pulls[plan], *own)
            main[kind == plan] = found
        return People(span.start, kind, homes, main, self._clock_of_zone[zones])

    def _worker_shares(self) -> Floats:
        """A table of commuting says which zones have more workers than others."""
        share = self._shares[WORK_DAY]
        if self._commuting is None:
            return np.broadcast_to(share, self._residents.shape)
        workers = (
            self._commuting.workers * share * self._residents.sum() / self._commuting.workers.sum()
        )
        return (workers / self._residents.clip(1e-300)).clip(max=1)

    def _live(self, people: People, days: Days, hours: float, seed: int) -> Rows:
        blocks, size = self.addresses.blocks, int(len(people.home) * (2 + hours / 5)) + 100
        while True:
            rows = new_rows(size)
            count = live(
                people, self._rules, days, hours * 60.0, blocks, self._pulls[-1],
                stream_key(seed, MOVES), new_scratch(blocks), new_memory(size), rows,
            )  # fmt: skip
            if count >= 0:
                return Rows(*(column[:count] for column in rows))
            size *= 2


def _column(territory: Territory, option: str, name: str | None) -> Floats:
    """Return a column of the zones, or else their residents."""
    if name is None:
        return territory.relevance
    found = [own for own in territory.frame if str(own).casefold() == name.casefold()]
    if not found:
        raise InputError(
            f"There is no column '{name}' for `{option}`. There are {listing(territory.frame)}."
        )
    column = territory.frame[name if name in found else found[0]]
    check_relevance(column, option=option)
    return column.to_numpy(np.float64)


def _solve(name: str, measure: Callable[[float], float], wanted: float) -> None:
    """Leave the town with the factor at which a rising measure is as wanted."""
    least, most = (measure(np.exp(end)) for end in (-5, 5))
    if not least <= wanted <= most:
        raise InputError(
            f"`{name}` can only be from {least:.3g} to {most:.3g} with these zones and parameters."
        )
    measure(
        np.exp(
            brentq(lambda log: np.log(max(measure(np.exp(log)), 1e-9) / wanted), -5, 5, xtol=0.01)
        )
    )
