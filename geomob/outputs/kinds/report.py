"""The report of a simulation: the sums behind it, which do not grow with the agents."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import geopandas as gpd
import numpy as np

from geomob.compiled import Floats
from geomob.errors import InputError
from geomob.maps.outlines import Cells, outline_of
from geomob.measures.by_mode import SLOTS, has_modes, mode_keys, modes_of, travelled_km
from geomob.measures.population.by_hour import HOURS_A_DAY, MOST_ZONES_BY_HOUR, Hours
from geomob.measures.population.day_and_night import Clocks
from geomob.measures.population.totals import Zoned
from geomob.measures.sums import Sums, add_sums, sums_of
from geomob.notices import are_real
from geomob.outputs.kinds.report_page import Found, simulation_page
from geomob.outputs.loop import write
from geomob.outputs.output import FileOutput, Output
from geomob.outputs.source import Batch, Recorded, Source
from geomob.outputs.traffic import changes_roads, driving_of, traffic_of
from geomob.records.batches import Batches, Visits
from geomob.records.places import home_places
from geomob.records.table import MICROSECONDS_PER_DAY, MICROSECONDS_PER_MINUTE
from geomob.records.trips.from_visits import Trips
from geomob.region.region import region_of
from geomob.report.page import FORMATS, REAL_PLACES, Page
from geomob.simulation.record import run_record
from geomob.territory.territory import Zones
from geomob.written import Written


class Counted(NamedTuple):
    """What some agents add. There is one more zone, for all that lies outside."""

    agents: Sums  # by home zone, as are the next two
    residents: Sums
    days: Sums  # that those residents lived
    present: Sums  # by hour and zone
    trips: Sums  # by home zone and mode, as are their lengths and times
    km: Sums
    minutes: Sums
    cars: Sums


class Overview(Output):
    """Counts where people live, where they are at each hour, and how they travel."""

    def __init__(self, source: Source) -> None:
        if source.notices.is_real:
            raise InputError(REAL_PLACES)
        self._source, region = source, source.region
        self.has_days = "activity" in source.first.frame
        self.own_zones, self.driving = region.territory, driving_of(source)
        self.road_states = source.roadworks.states
        # An outline has no "where", unless its model has cut it into places.
        is_outline = outline_of(region) and len(region.territory) == len(region.given_zones)
        self.cells = Cells.of(region) if is_outline else None
        self.territory = self.cells.territory if self.cells else region.territory
        names, of_zone = ["UTC"], np.zeros(len(self.territory), np.int64)
        if self.has_days:
            names, of_zone = self.cells.clocks(region) if self.cells else region.clocks
        self.hours = None
        if len(self.territory) <= MOST_ZONES_BY_HOUR:
            self.hours = Hours.of(Clocks(names, np.append(of_zone, 0)), source.period)
        has_end = self.has_days or source.attrs.get("hours") is not None
        self.end = source.period[1] if has_end else None
        self._sums = Counted(*[add_sums([])] * len(Counted._fields))

    def measure(self, batch: Batch) -> Counted:
        """Total a batch. Somebody on the way is still in the zone that they left."""
        tracks, nothing = batch.tracks, add_sums([])
        zoned = Zoned.of(tracks, self.own_zones) if batch.territory is None else batch.zoned()
        zoned = self.cells.holding(zoned) if self.cells else zoned
        zones = zoned.zone_of_place % (len(self.territory) + 1)
        homes, people = zones[home_places(tracks, zoned.places)], tracks.weights
        firsts, lasts = tracks.offsets[:-1], tracks.offsets[1:] - 1
        ends, present = tracks.next_times(0), nothing
        ends[lasts] = (tracks.time + tracks.dwell())[lasts] if self.end is None else self.end
        if self.hours:
            seen = self.hours.sightings(
                tracks.person, zones[zoned.places.of_row], tracks.time, ends
            )
            present = sums_of(seen.key, seen.times * people[seen.person])
        trips = Trips.of(tracks)
        modes = modes_of(trips) if has_modes(tracks.frame) else np.full(len(trips), -1)
        keys, each = mode_keys(homes[trips.person], modes), people[trips.person]
        minutes = (trips.arrival - trips.departure) / MICROSECONDS_PER_MINUTE
        return Counted(
            sums_of(homes),
            sums_of(homes, people),
            sums_of(homes, people * (ends[lasts] - tracks.time[firsts]) / MICROSECONDS_PER_DAY),
            present,
            sums_of(keys, each),
            sums_of(keys, each * travelled_km(trips)),
            sums_of(keys, each * minutes),
            self.driving.counted(tracks, self.road_states) if self.driving else nothing,
        )

    def joined(self, measures: list[Counted]) -> list[Counted]:
        """Add a part's batches up."""
        return [Counted(*map(add_sums, zip(*measures, strict=True)))]

    def add(self, measure: Counted) -> None:
        """Count some agents in the totals."""
        (self._sums,) = self.joined([self._sums, measure])

    @property
    def is_all_outside(self) -> bool:
        """Whether no agent's home is in a zone."""
        return not (self._sums.agents.keys < len(self.territory)).any()

    def page(self) -> Page:
        """Lay out what was counted."""
        source, sums, rows = self._source, self._sums, np.arange(len(self.territory) + 1)
        slots = np.arange(len(rows) * SLOTS)
        trips, km, minutes = (
            own.at(slots).reshape(-1, SLOTS) for own in (sums.trips, sums.km, sums.minutes)
        )
        roads, notes = None, list[str]()
        if self.driving:
            roads, notes = traffic_of(source, self.driving, sums.cars)
            roads = roads.assign(link=self.driving.system.ways.link)
        found = Found(
            zones=self.territory,
            record=run_record(source.attrs, source.region.territory),
            region=source.region,
            has_days=self.has_days,
            agents=sums.agents.at(rows),
            residents=sums.residents.at(rows),
            days=sums.days.amounts.sum(),
            present=self._present(),
            trips=trips,
            km=km.sum(axis=0),
            minutes=minutes.sum(axis=0),
            roads=roads,
            road_notes=notes,
            built=source.built,
        )
        return simulation_page(found)

    def _present(self) -> Floats | None:
        if not self.hours:
            return None
        struck = self.hours.struck
        people = (self._sums.present.at(np.arange(len(struck))) / struck).reshape(HOURS_A_DAY, -1)
        if self.end is None:  # Agents who have made all their steps are nowhere.
            people *= self._sums.residents.amounts.sum() / people.sum(axis=1)[:, None].clip(1e-12)
        return people[:, :-1]


class Report(Overview, FileOutput):
    """Writes the overview as a page."""

    formats = FORMATS

    def __init__(self, file: Path, source: Source, options: Mapping[str, Any]) -> None:
        FileOutput.__init__(self, file, source, options)
        Overview.__init__(self, source)

    def finish(self) -> Written:
        """Write the page."""
        self._draft.write_text(self.page().html(), encoding="utf-8")
        return Written(self.file, "a report with maps to explore")


def page_of_visits(visits: Visits, zones: Zones | None) -> Page:
    """Lay out the report of visits that were simulated already."""
    if not isinstance(visits, Iterable) or isinstance(visits, str | gpd.GeoDataFrame):
        raise InputError("Give what what_if, accessibility or simulate returned.")
    batches = Batches(visits)
    if are_real(batches.attrs) and "model" not in batches.attrs:
        raise InputError(
            "These visits are not known to be simulated, and the maps would show real people. "
            "Write the report of their analysis instead."
        )
    if zones is None:
        raise InputError("Give the zones or the region of these visits as `tessellation`.")
    region = region_of(zones, {})
    if "roads" in region.inputs and changes_roads(batches.attrs):
        raise InputError(
            "These visits were made on other roads than the region's. Give only its zones, or "
            "give simulate_to_files a `report`."
        )
    if "activity" in batches.first.frame:
        region = region.peopled(False)
    source = Recorded(batches, region, {"workers": None})
    write(source, [overview := Overview(source)])
    if overview.is_all_outside:
        raise InputError("Nobody lives in these zones. Give those that the visits were made in.")
    return overview.page()
