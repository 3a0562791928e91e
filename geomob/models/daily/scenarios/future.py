"""A scenario, prepared for one run's residents."""

import numpy as np
import pandas as pd

from geomob.compiled import Flags, Floats, Ints
from geomob.engine.randomness import CHANGES, stream_key, uniforms
from geomob.engine.run import Run
from geomob.engine.scenario import Change, Scenario, naming
from geomob.errors import InputError
from geomob.geo.sphere import squared_chords, unit_vectors
from geomob.models.daily.destinations import new_scratch
from geomob.models.daily.living import HOME, OTHER, People, Rows, World
from geomob.models.daily.residents import Residents
from geomob.models.daily.scenarios.amending import amend
from geomob.models.daily.scenarios.placing import Placement
from geomob.models.daily.scenarios.sites import NO_SITE, Sites
from geomob.models.daily.scenarios.weighing import ATTRACT, KINDS, SITE, Changes, Setting
from geomob.models.daily.week import WORK_DAY
from geomob.records.table import ACTIVITIES
from geomob.territory.tessellation import Territory
from geomob.travel.closures import Timetable


class Future:
    """Amends plans. ``lon``, ``lat`` and ``zone`` are the addresses', with any new sites last."""

    def __init__(
        self,
        scenario: Scenario,
        zones: Flags,
        minutes: Floats,
        roads: Timetable,
        territory: Territory,
        residents: Residents,
        seed: int,
    ) -> None:
        """``zones`` and ``minutes`` say where each change holds, and its start and end."""
        entries, addresses = scenario.changes, residents.addresses
        kind = np.array([KINDS.index(_kind(change)) for change in entries], np.int64)
        self._changes = Changes(
            kind=kind,
            start=minutes[:, 0].copy(),
            end=minutes[:, 1].copy(),
            share=np.array([1 if own.share is None else own.share for own in entries], np.float64),
            zones=zones,
            activities=np.array([_activities(change) for change in entries]),
            amount=np.array([_amount(change) for change in entries], np.float64),
            site=len(addresses.zone) + np.cumsum(kind == SITE) - 1,
        )
        self._site_changes = np.flatnonzero(kind == SITE)
        sites, site_zones = (
            [entries[at] for at in self._site_changes.tolist()],
            zones[kind == SITE].argmax(1),
        )
        lon, lat = _site_points(sites, site_zones, territory)
        self.lon, self.lat = np.append(addresses.lon, lon), np.append(addresses.lat, lat)
        self.zone, vectors = np.append(addresses.zone, site_zones), unit_vectors(lon, lat)
        nearest = [(addresses.blocks.vectors @ vector).argmax() for vector in vectors]
        stand_in = np.append(np.arange(len(addresses.zone)), nearest).astype(np.int64)
        group = self.zone if addresses.blocks.ways.are_timed else addresses.group_of(stand_in)
        jobs = np.array([own.jobs for own in sites], np.float64)
        self._sites = Sites(residents, vectors, group[len(addresses.zone) :], jobs)

        factors = np.where(zones, self._changes.amount[:, None].clip(1), 1)[kind == ATTRACT]
        for number in np.flatnonzero(kind == ATTRACT).tolist():
            if not residents.attraction[zones[number]].any():
                with naming(number, "attract"):
                    raise InputError(
                        "Its zones attract nobody, so a `factor` would change nothing."
                    )
        self._setting = Setting(
            zone=self.zone,
            vectors=np.vstack([addresses.blocks.vectors, vectors]),
            stand_in=stand_in,
            group=group,
            roads=roads,
            greatest_factor=factors.prod(axis=0),
            greatest_pull=residents.pulls[-1]._replace(
                mass=addresses.mass_of(residents.attraction * factors.prod(axis=0))
            ),
            key=stream_key(seed, CHANGES),
        )

    def amended(self, world: World, people: People, plan: Rows) -> Rows:
        """Return what some agents do in place of their plan, which has any unfinished last trip."""
        sites, workers = np.full(len(people.home), NO_SITE), np.flatnonzero(people.kind == WORK_DAY)
        if len(self._site_changes):
            shares = uniforms(self._setting.key, people.first + workers, 1)[0]
            taken = self._sites.taken_by(people.home[workers], shares)
            sites[workers] = np.append(self._site_changes, NO_SITE)[taken]
        # Each change may send each agent home once, and let them out once.
        rows = Rows.empty(len(plan.user) + 2 * len(people.home) * len(self._changes.kind))
        scratch = new_scratch(world.blocks)
        return rows.first(
            amend(world, self._changes, self._setting, people, sites, scratch, plan, rows)
        )


def future_of(placement: Placement, run: Run, residents: Residents) -> Future | None:
    """Prepare a run's scenario, if it changes anything."""
    if not (run.scenario and run.scenario.changes):
        return None
    start, minute = placement.start, pd.Timedelta(minutes=1)
    minutes = np.array([[(time - start) / minute for time in own] for own in placement.periods])
    edges, states = placement.closures.timetable
    roads = Timetable((edges - start.value // 1000) / 60e6, states)
    return Future(run.scenario, placement.zones, minutes, roads, run.territory, residents, run.seed)


def _kind(change: Change) -> str:
    return change.kind if change.jobs is None else "site"


def _activities(change: Change) -> Flags:
    """Say which trips a change weighs. None does so to the way home."""
    names = ACTIVITIES.categories
    if change.kind in ("attract", "close_roads"):
        return (names == names[OTHER]) & (change.factor is not None)
    return names.isin(change.activities or names.delete(HOME))


def _amount(change: Change) -> float:
    if change.max_km is not None:
        return float(squared_chords(change.max_km))
    return change.factor or 0


def _site_points(sites: list[Change], zones: Ints, territory: Territory) -> tuple[Floats, Floats]:
    """A site with no point of its own stands at its zone's anchor."""
    given = pd.DataFrame([(own.lon, own.lat) for own in sites], columns=["lon", "lat"], dtype=float)
    lon, lat = np.where(given.isna().T, np.array(territory.anchors)[:, zones], given.T)
    return lon, lat
