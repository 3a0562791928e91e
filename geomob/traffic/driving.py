"""Turn visits into the cars on the roads, and those into a table of each carriageway's traffic."""

from typing import NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd

from geomob.compiled import Floats, Ints
from geomob.errors import counted
from geomob.geo.sphere import unit_vectors
from geomob.measures.by_mode import driven, has_modes
from geomob.measures.sums import Sums
from geomob.records.table import Tracks
from geomob.records.trips.from_visits import Trips
from geomob.roads.works.states import RoadStates, Roadworks
from geomob.traffic.loading import GAP, Loaded, RoadSystem
from geomob.traffic.periods import BUSY_HOURS, HOURS, OFF_PEAK, PEAKS, WHOLE, Clock


class Driving(NamedTuple):
    """Counts cars. ``junctions`` are those of the locations, if these are a run's addresses."""

    system: RoadSystem
    clock: Clock
    junctions: Ints | None = None

    def keyed(self, tracks: Tracks, states: RoadStates) -> tuple[Trips, Ints]:
        """Return the driven trips, or all if they have no modes, and their keys."""
        trips = Trips.moves(tracks)
        trips = driven(trips) if has_modes(tracks.frame) else trips
        if self.junctions is None:
            points, point = np.unique(tracks.lon + 1j * tracks.lat, return_inverse=True)
            junction = self.system.ways.junctions_at(unit_vectors(points.real, points.imag))[point]
        else:
            junction = self.junctions[tracks.frame["location"].to_numpy()]
        when = states.at(trips.departure), self.clock.periods_at(trips.departure)
        return trips, self.system.keys(*trips.ends(junction), *when)

    def counted(self, tracks: Tracks, states: RoadStates) -> Sums:
        """Add up some people's cars."""
        trips, keys = self.keyed(tracks, states)
        return self.system.counted(keys, trips.represents)

    def loaded(
        self,
        cars: Sums,
        span: tuple[int, int],
        works: Roadworks,
        lump: float,
        workers: int | None,
        gap: float = GAP,
    ) -> Loaded:
        """Bring what was counted over a span of time to equilibrium."""
        days = self.clock.days_in(span, works.states)
        return self.system.loaded(self.system.cars(*cars), days, works.layouts, lump, workers, gap)


def measures_of(system: RoadSystem, loaded: Loaded) -> pd.DataFrame:
    """Give each carriageway its vehicles, and its speed and share of capacity at each peak."""
    ways = system.ways
    columns = {"vehicles_per_day": loaded.vehicles.sum(axis=0)}
    for period, name in enumerate(PEAKS):
        known = 1 if loaded.days[period] else np.nan
        an_hour = known * loaded.vehicles[period] / BUSY_HOURS[period]
        columns[f"{name}_vehicles_per_hour"] = an_hour
        columns[f"{name}_kmh"] = known * 60 * ways.km / loaded.minutes[period]
        columns[f"{name}_capacity_share"] = an_hour / loaded.capacity[period]
    columns["hours_lost_per_day"] = hours_lost(loaded)
    capacity = loaded.capacity[:OFF_PEAK].mean(axis=0)
    columns["capacity_per_hour"] = np.where(np.isinf(capacity), np.nan, capacity)
    return pd.DataFrame(columns).round(4)


def hours_lost(loaded: Loaded) -> Floats:
    """Return the hours a day that each carriageway's vehicles lose, against an empty road."""
    return (loaded.vehicles * (loaded.minutes - loaded.empty_minutes)).sum(axis=0).clip(0) / 60


def traffic_in_words(system: RoadSystem, loaded: Loaded, is_assumed: bool) -> list[str]:
    """Sum up a day's traffic, and say how much of it was assumed."""
    ways, vehicles = system.ways, loaded.vehicles.sum(axis=0)
    km, is_full = (
        vehicles @ ways.km,
        (loaded.vehicles[:2] / HOURS[:2, None] > loaded.capacity[:2]).any(axis=0),
    )
    lines = [
        f"In a day, vehicles travel {km:,.0f} km on the roads and lose "
        f"{hours_lost(loaded).sum():,.0f} hours in traffic. At a peak, "
        f"{ways.km[is_full].sum():,.1f} km of carriageway are over their capacity."
    ]
    if count := system.gateway_count:
        share = min(system.loads_by_gateway().sum(axis=0) @ ways.km / max(km, 1e-9), 1)
        lines.append(
            f"About {share:.0%} of the vehicles' km come through "
            f"{counted(count, 'gateway')} from outside"
            + (
                ", and are assumed by the class of road. Give `gateways` if you have counts."
                if is_assumed
                else "."
            )
        )
    return lines


def doubts_of(loaded: Loaded) -> list[str]:
    """Say what is missing from the traffic, or rough."""
    lines = []
    if loaded.days.min() < WHOLE:
        lines.append(
            "The run is no whole day, so the roads' figures are rough, and may lack a peak."
        )
    if loaded.unrouted >= 1:
        lines.append(f"{loaded.unrouted:,.0f} vehicles a day have no route, and load no road.")
    if loaded.gap > 10 * GAP:
        lines.append(
            f"The roads are so full that the equilibrium stopped at a gap of {loaded.gap:.1g}."
        )
    return lines


def traffic_layer(system: RoadSystem, loaded: Loaded) -> gpd.GeoDataFrame:
    """Draw every carriageway with its traffic."""
    return system.ways.layer(measures_of(system, loaded))
