"""The daily model under a scenario: its residents plan their days, and then amend them."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from geomob.compiled import Flags, Floats, Ints
from geomob.engine.mover import Batch
from geomob.engine.randomness import CHANGES, stream_key
from geomob.engine.run import Run
from geomob.measures.by_mode import modes_of
from geomob.models.daily import DailyEPR
from geomob.models.daily.day_loop import World
from geomob.models.daily.modes.congestion import Sample, empty_slowing
from geomob.models.daily.modes.ways import Ways
from geomob.models.daily.mover import TRIAL_AGENTS, TRIAL_DAYS, DailyMover, junctions_of
from geomob.models.daily.rows import Rows
from geomob.modes import BIKE, TRANSIT, WALK
from geomob.records.table import Tracks
from geomob.records.trips.from_visits import Trips
from geomob.region.transit import week_with
from geomob.routing.router import new_search
from geomob.scenarios.amending.addresses import Added
from geomob.scenarios.amending.amendments import Amendments, Changes, minutes_since
from geomob.scenarios.amending.newcomers import Newcomers, homes_of
from geomob.scenarios.amending.riders import mark_riders, mark_walkers
from geomob.scenarios.amending.sites import Sites
from geomob.scenarios.amending.states import States
from geomob.scenarios.placing import Placement
from geomob.transit.rides import NO_RIDES, Rides


class ChangedMover(DailyMover):
    """Lives the days that a scenario allows. A batch has only newcomers, or none."""

    def __init__(self, model: DailyEPR, run: Run, placement: Placement) -> None:
        super().__init__(model, run)
        self._placement, self._changed_ways = placement, self._ways
        self._amendments: Amendments | None = None
        if not placement.spans:
            return
        residents, has_traffic = self.residents, "roads" in run.region.inputs
        sites = Sites(placement.spans, placement.moments, run.territory, residents)
        homes = homes_of(placement.estates, residents)
        self._addresses = Added.after(residents.addresses, sites.addresses, homes)
        self._first_home = len(self._addresses.zone) - len(homes.zone)
        self._changes = Changes.of(placement, sites, self._addresses, residents)
        self._newcomers = self._newcomers_among(run.agents)
        self.new_agents = len(self._newcomers.home)
        if self.new_agents:
            self.record = {**self.record, "new_agents": self.new_agents}

        states, self._slowings = States.of(placement, has_traffic), []
        if has_traffic:
            key = residents.addresses, repr(model.parameters()), placement.record, run.start_time
            found = run.region.remembered("queues", key, lambda: self._queues_in(states))
            states, kept = states.merged([own.tobytes() for own in found])
            self._slowings = [found[state] for state in kept]
        self._changed_ways = self._ways_in(states, self._slowings)
        self._states = states
        self._amendments = self._amending(
            self._changes, states, self._world(), self._changed_ways, run.seed
        )

    @property
    def junctions(self) -> Ints:
        """The junction of each address, and then of each new one, on the scenario's roads."""
        return junctions_of(self._changed_ways, self._placement.roads.traffic(self.run.region))

    @property
    def slowing(self) -> Floats:
        """The factors on the scenario's roads, once its first changes hold."""
        return self._slowings[self._states.after[1]] if self._amendments else super().slowing

    def starts(self, agents: slice) -> Ints:
        """Return the home zones of some agents."""
        if agents.start < self.run.agents:
            return super().starts(agents)
        return self._addresses.zone[self._newcomers.among(agents).home]

    def residents_of(self, batch: Batch) -> pd.DataFrame:
        """Draw a table with a row for each agent."""
        if batch.agents.start < self.run.agents:
            return super().residents_of(batch)
        newcomers = self._newcomers.among(batch.agents)
        return newcomers.table(self.residents, self._addresses, self.run.seed)

    def baseline_of(self, residents: pd.DataFrame) -> pd.DataFrame:
        """Live the days as planned."""
        return super().visits_of(residents)

    def visits_of(self, residents: pd.DataFrame) -> pd.DataFrame:
        """Live the days as amended."""
        if not self._amendments:
            return self.baseline_of(residents)
        people, agents = self._people(residents), residents.index
        if agents.start < self.run.agents:
            rows = self._amendments.amended(people, self._travelled(people))
        else:
            new = self._newcomers.among(slice(agents.start, agents.stop))
            rows = self._amendments.amended(people, self._travelled(people), new)
            rows = new.moved_in(rows, minutes_since(new.start, self._placement.start))
        return self._as_visits(rows, residents, self._addresses)

    def on_what_is_new(self, amended: Tracks, residents: pd.DataFrame) -> dict[str, Trips]:
        """Pick the trips that ride a ``new_line``, and those by a ``new_path``, if there is any."""
        placement, networks, found = self._placement, self._changed_ways.networks, {}
        extended = placement.roads.extended
        has_paths = bool(extended and extended.paths and extended.paths.is_new.any())
        if not (networks and (placement.lines or has_paths)):
            return {}
        everything, clocks = Trips.of(amended), self._people(residents).clock

        def by(*modes: int) -> tuple[Trips, Ints, Flags]:
            trips = everything.only(np.isin(modes_of(everything), modes))
            passed = np.searchsorted(placement.moments, trips.departure, side="right")
            ends = trips.ends(amended.frame["location"].to_numpy())
            table = *ends, modes_of(trips), clocks[trips.person], self._states.after[passed]
            return trips, np.array(table, np.int64), np.empty(len(trips), np.bool_)

        if placement.lines:
            trips, table, is_new = by(TRANSIT)
            km = trips.at_destination(amended.frame["route_km"].to_numpy(np.float64))
            minutes = minutes_since(trips.departure, placement.start)
            mark_riders(networks.new_rides, self._days, table, minutes, km, is_new)
            found["new_line"] = trips.only(is_new)
        if has_paths:
            (trips, table, is_new), router = by(WALK, BIKE), networks.router
            mark_walkers(router, new_search(router), networks.layer[:, 0, 0].copy(), table, is_new)
            found["new_path"] = trips.only(is_new)
        return found

    def _newcomers_among(self, agents: int) -> Newcomers:
        each = self.residents.by_zone.sum() / agents
        return Newcomers.of(self._placement.estates, agents, self._first_home, each)

    def _amending(
        self, changes: Changes, states: States, world: World, ways: Ways, seed: int
    ) -> Amendments:
        if detours := self._placement.distances.further:
            world = world._replace(blocks=world.blocks._replace(costs=detours))
        choosing = self._choosing(world)._replace(ways=ways)
        return Amendments(changes, states, world, choosing, stream_key(seed, CHANGES))

    def _ways_in(self, states: States, slowing: Sequence[Floats]) -> Ways:
        """Join all the addresses to the roads and the lines, in each state."""
        roads, addresses = self._placement.roads, self._addresses
        if len(states.layout) == 1 and len(addresses.zone) == len(self._points[1]):
            return self._ways
        conditions = self._conditions._replace(
            shut=[roads.shut[layout] for layout in states.layout],
            slowing=slowing,
            routes=roads.extended,
            new_rides=self._new_rides(states),
        )
        return self._ways_under(conditions, (addresses.vectors, addresses.zone, addresses.group))

    def _new_rides(self, states: States) -> Rides:
        run, vectors, lines = self.run, self._addresses.vectors, [*self._placement.lines.values()]
        if not lines:
            return NO_RIDES

        def found() -> tuple[Rides, Ints]:
            inputs = run.region.inputs
            week, line = week_with(lines, inputs.get("transit"), run.territory)
            return week.rides(vectors, range(7), inputs.get("roads"), run.workers), line

        key = [own.sha256 for own in lines], hash(vectors.tobytes())
        rides, line = run.region.remembered("new rides", key, found)
        return rides._replace(is_idle=np.ascontiguousarray((line >= 0) & ~states.runs[:, line]))

    def _queues_in(self, states: States) -> list[Floats]:
        """Let the sample live under each state's changes, and find how that slows the roads."""
        run, roads = self.run, self._placement.roads
        traffic, layouts = (
            roads.traffic(run.region),
            [roads.works.layouts[own] for own in states.layout],
        )
        usual = roads.extended.carried(super().slowing) if roads.extended else super().slowing
        # As in the baseline, the sample chooses by the times on empty roads.
        ways = self._ways_in(states, [empty_slowing(traffic.ways.network, own) for own in layouts])
        junctions, world = junctions_of(ways, traffic), self._trial()[0]
        new = self._newcomers_among(TRIAL_AGENTS)
        lump = self.residents.by_zone.sum() / TRIAL_AGENTS

        def slowing_in(state: int) -> Floats:
            passed = states.passed(state)
            changes = self._changes.held_after(passed)
            amendments = self._amending(changes, states.always(state), world, ways, 0)
            rows = amendments.amended(self._sampled_people, self._sampled_days)
            if (has_come := new.start <= self._placement.moments[passed - 1]).any():
                people = self._people(new.table(self.residents, self._addresses, 0))
                people = people._replace(clock=0 * people.clock)
                more = amendments.amended(people, self._travelled(people, world), new)
                rows = Rows._make(map(np.concatenate, zip(rows, more, strict=True)))
            represents = np.append(np.full(TRIAL_AGENTS, lump), new.represents * has_come)
            sample = Sample.of(traffic, rows, junctions, TRIAL_DAYS, represents)
            return sample.slowing(layouts[state], run.workers, usual)

        return [usual, *map(slowing_in, range(1, len(layouts)))]
