"""Assemble a result's GeoPackage from batches of people."""

from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from geomob.compiled import Floats
from geomob.digits import in_km, in_percent
from geomob.errors import InputError, counted, listing
from geomob.files import AnyPath
from geomob.geo.index import NOWHERE
from geomob.maps import styles
from geomob.maps.built import add_built
from geomob.maps.day_and_night import DayAndNight
from geomob.maps.layers import (
    DEFAULT_FLOW_LINES,
    DEFAULT_TRACK_VISITS,
    MapFile,
    TrackWriter,
    parse_limit,
)
from geomob.maps.modes import ByMode, offer_shares, residents_shares
from geomob.maps.outlines import Cells, add_outline, outline_of, shade_by_people
from geomob.maps.traffic import add_traffic
from geomob.measures.by_mode import driven, has_modes, without_modes
from geomob.measures.options import Classing
from geomob.measures.people.profiles import classed_by
from geomob.measures.population.day_and_night import Clocks
from geomob.measures.population.totals import Tally, Totals, Zoned, add_tallies, tally
from geomob.measures.sums import KEYS_IN_MEMORY, RunningSums, Sums, add_sums, sums_of
from geomob.measures.weighting import median_of, returner_share
from geomob.notices import credit_in, realness
from geomob.options import picked
from geomob.outputs.capacity import is_small
from geomob.outputs.output import FileOutput
from geomob.outputs.source import Batch, Recorded, Simulated, Source
from geomob.outputs.traffic import driving_of, traffic_of
from geomob.records.table import Tracks
from geomob.records.trips.from_visits import Trips
from geomob.resources import require_memory
from geomob.simulation.simulation import Simulation
from geomob.territory.territory import Territory
from geomob.traffic.driving import Driving
from geomob.written import Written

_BYTES_PER_PERSON, _BYTES_PER_TRACK_VISIT, _MEMORY_PER_PERSON = 220, 420, 400


class Drawn(NamedTuple):
    """How much a map draws, and how it classes people."""

    tracks: int | str | None
    flow_lines: int | str
    k: int
    weight: str
    method: str

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> Self:
        """Check a function's options. A simulation's people are classed in the usual way."""
        tracks, lines = options["tracks"], options["flow_lines"]
        return cls(
            None if tracks is None else parse_limit("tracks", tracks),
            parse_limit("flow_lines", DEFAULT_FLOW_LINES if lines is None else lines),
            **picked(Classing, options),
        )


class MapPart(NamedTuple):
    """What some people add to a map's totals. It is small, so a cluster's worker can send it."""

    tally: Tally
    flows: Sums
    day_and_night: DayAndNight | None
    road_trips: Sums  # between zones or, if there is traffic, as its system keys them
    by_mode: ByMode | None


class Map(FileOutput):
    """Takes tracks and totals as they come, and writes the remaining layers at the end."""

    formats = (".gpkg",)
    uses = (*Drawn._fields, "people", "roads", "timezone")

    def __init__(self, file: Path, source: Source, options: Mapping[str, Any]) -> None:
        super().__init__(file, source, options)
        self.drawn, region, first = Drawn.of(options), source.region, source.first
        self.territory, self._routes = region.territory, region.routes
        self.road_states, self.is_routed = source.roadworks.states, bool(self._routes)
        self.clocks = Clocks(*region.clocks) if "activity" in first.frame else None
        self.has_modes = has_modes(first.frame)
        self.driving = driving_of(source)
        self.outline: Territory | None = None
        self.cells: Cells | None = None
        self.addresses: tuple[Floats, Floats] | None = None
        if isinstance(source, Simulated):
            self._see_into_outline(source.run)
        if not self.clocks and options.get("timezone") is not None:
            raise InputError("`timezone` applies only to visits with an 'activity'. Leave it out.")
        each, most = max(len(first.time), 1) / max(len(first), 1), self.drawn.tracks
        if (
            most is None
        ):  # Later people may have fewer visits, so more are watched than seem to fit.
            self.watches = 2 * DEFAULT_TRACK_VISITS / each
        else:
            self.watches = np.inf if most == "all" else max(int(most), 1)
            self.is_bulky = self.watches > 2 * len(first)

    def _see_into_outline(self, run: Simulation) -> None:
        """Total by cells where the zones would show nothing, if agents go anywhere in them."""
        self.outline = outline_of(run.region)
        if self.outline and run.model.needs != "places" and (cells := Cells.of(run.region)):
            self.cells, self.territory = cells, cells.territory
            self.clocks = self.clocks and cells.clocks(run.region)
            if residents := getattr(run.mover, "residents", None):
                self.addresses = residents.addresses.lon, residents.addresses.lat

    @classmethod
    def check(
        cls, path: AnyPath, options: Mapping[str, Any], inputs: Iterable[AnyPath | None]
    ) -> Path:
        """Refuse bad options too."""
        Drawn.of(options)
        return super().check(path, options, inputs)

    def size(self, run: Simulation) -> float:
        """Count the people, the tracks, and any flows that spill to the disk."""
        memory = run.agents * _MEMORY_PER_PERSON
        require_memory(memory, f"A map of {run.agents:,} people", "Write only a `dataset`.")
        if is_small(run):
            return 0
        drawn, spilt, first = (
            min(self.watches, run.agents) * run.mean_visits,
            0.0,
            self._source.first,
        )
        if len(self.territory) ** 2 > KEYS_IN_MEMORY // 2:
            flows = Zoned.of(first, self.territory).flows()
            spilt = sum(column.nbytes for column in flows) * run.expected_visits / len(first.time)
            spilt *= 1 + self.has_modes
        return run.agents * _BYTES_PER_PERSON + drawn * _BYTES_PER_TRACK_VISIT + spilt

    def begin(self, cleanup: ExitStack) -> None:
        """Open the GeoPackage."""
        super().begin(cleanup)
        self._package = MapFile(self._draft, self.territory)
        self._package.mark(self._source.attrs | realness(self._source.attrs))
        self._tracks = TrackWriter(self._package, self.drawn.tracks, self._source.region.territory)
        self._totals, self._road_trips = Totals(self.territory), add_sums([])
        self._flows = cleanup.enter_context(RunningSums(self._draft.parent))
        self._flows_by_mode = cleanup.enter_context(RunningSums(self._draft.parent))
        self._residents_by_mode = add_sums([])
        self._day_and_night: DayAndNight | None = None

    def measure(self, batch: Batch) -> MapPart:
        """Total a batch."""
        return self.part_of(self.zoned(batch), batch.residents)

    def zoned(self, batch: Batch) -> Zoned:
        """Find the visits' zones, unless they were simulated in them."""
        if batch.territory is not None:
            return batch.zoned()
        return Zoned.of(batch.tracks, self.territory, self.drawn.weight)

    def part_of(self, batch: Zoned, residents: pd.DataFrame | None = None) -> MapPart:
        """Total visits that are in their zones."""
        on_roads = add_sums([])
        if self.driving:
            on_roads = self.driving.counted(batch.tracks, self.road_states)
        elif self.is_routed:
            zones = batch.zone_of_visit()
            trips = Trips.between(batch.tracks, zones)
            trips = driven(trips) if self.has_modes else trips
            on_roads = sums_of(trips.pairs(zones, batch.zone_count), trips.represents)
        if self.cells:
            batch = self.cells.holding(batch)
        if self.addresses and residents is not None:
            lon, lat = (axis[residents["main"].to_numpy()] for axis in self.addresses)
            cells = np.where(residents["main"] < 0, NOWHERE, self.territory.index.find(lon, lat))
            residents = residents.assign(main_zone=cells)
        day_and_night = self.clocks and DayAndNight.of(batch, self.clocks, residents)
        totals, by_mode = tally(batch, self.drawn.k), None
        if self.has_modes:
            by_mode = ByMode.of(batch, totals.people["home_zone"].to_numpy())
        flows = without_modes(by_mode.flows) if by_mode else batch.flows()
        return MapPart(totals, flows, day_and_night, on_roads, by_mode)

    def joined(self, measures: list[MapPart]) -> list[MapPart]:
        """Add a part's batches up."""
        tallies, flows, day_and_night, on_roads, by_mode = zip(*measures, strict=True)
        everybody = day_and_night[0] and DayAndNight.sum_of(day_and_night)
        totals, modes = add_tallies(tallies), by_mode[0] and ByMode.sum_of(by_mode)
        return [MapPart(totals, add_sums(flows), everybody, add_sums(on_roads), modes)]

    def watch(self, tracks: Tracks) -> None:
        """Draw some people's tracks, as far as the limit allows."""
        if isinstance(self._source, Recorded):  # A later batch may be real, or owe a credit.
            self._package.mark(tracks.frame.attrs | realness(tracks.frame.attrs))
        self._tracks.add(tracks)

    def add(self, measure: MapPart) -> None:
        """Count some people in the totals."""
        self._totals.add(measure.tally)
        self._flows.add(measure.flows)
        self._road_trips = add_sums([self._road_trips, measure.road_trips])
        if by_mode := measure.by_mode:
            self._flows_by_mode.add(by_mode.flows)
            self._residents_by_mode = add_sums([self._residents_by_mode, by_mode.of_residents])
        if measure.day_and_night:
            so_far = filter(None, [self._day_and_night, measure.day_and_night])
            self._day_and_night = DayAndNight.sum_of(so_far)

    def finish(self, measured: pd.DataFrame | None = None) -> Written:
        """Complete the file, with any more columns for its people."""
        package, totals, drawn, territory = self._package, self._totals, self.drawn, self.territory
        source, measured = (
            self._source,
            self._options.get("people") if measured is None else measured,
        )
        totals.require_overlap()
        people = classed_by(totals.people(), drawn.method)
        notes = [_describe_classes(people, drawn.k)] if measured is None else []
        kinds = people["kind"]
        if measured is not None:
            people = _with_columns_of(people, measured)
        is_own = people["kind"].astype(object).equals(kinds.astype(object))
        classing = {
            "k": drawn.k,
            "weight": drawn.weight,
            "method": drawn.method if is_own else None,
        }
        is_whole, run = "represents" not in people, source.record(territory)
        if self.cells:
            notes.append(f"The map's zones are {self.cells}, and visits keep your own zone.")
        by_mode = self._flows_by_mode if self.has_modes else None
        notes += [
            package.add_counted_flows(self._flows, drawn.flow_lines, is_whole, by_mode),
            self._tracks.finish(len(people)),
        ]
        if self._day_and_night:
            notes.append(self._day_and_night.write_commuting(package, drawn.flow_lines))
        self._write_zones(totals.by_zone(people))
        package.add_people(people, drawn.k)
        if self.outline:
            add_outline(package, self.outline)
        if self.driving:
            notes += self._write_traffic(self.driving)
        elif self._routes:
            loads = self._routes.loads(*self._road_trips, source.workers)
            days = run["hours"] / 24 if isinstance(run.get("hours"), float) else None
            notes.append(package.add_loads(self._routes, loads, self.has_modes, days))
        add_built(package, source.built)
        package.add_run(run | classing, "The settings and versions that made this file.")
        notices = package.finish(territory.frame.total_bounds)
        if totals.share_outside:
            notes.append(f"{totals.share_outside:.1%} of visits are in no zone.")
        if self._tracks.visits_off_map:
            far = counted(self._tracks.visits_off_map, "visit")
            notes.append(f"Too far away to draw in this CRS, with lon and lat only: {far}.")
        return source.written(self.file, notes + notices)

    def _write_traffic(self, driving: Driving) -> list[str]:
        roads, notes = traffic_of(self._source, driving, self._road_trips)
        self._package.mark(credit_in(roads.attrs))
        add_traffic(self._package, roads, self._source.region.gateways)
        return notes

    def _write_zones(self, table: pd.DataFrame) -> None:
        """Shade the zones by what they gain at midday if that is known, or else by visits."""
        territory, clocks = self.territory, self.clocks
        text, shade, shading = "Totals over everybody.", "visits", styles.zones_by
        if self._day_and_night and clocks:
            table = table.join(self._day_and_night.by_zone(territory, clocks))
            text += f" Night is 03:00 and midday 12:00, in {listing(clocks.names)}."
            if table["midday_gain"].abs().max() > 0:
                shade, shading = "midday_gain", styles.gains
        if self.has_modes:
            table = table.join(residents_shares(self._residents_by_mode, territory.ids))
            offer_shares(self._package, table)
        self._package.add_shaded_zones(table, shade, text, shading)
        if self.cells and shade == "midday_gain":
            shade_by_people(self._package, table, text, self._source.people)


def _with_columns_of(people: pd.DataFrame, measured: pd.DataFrame) -> pd.DataFrame:
    """Add the user's columns, unless they measure the same visits with another k or weight."""
    if not people.index.isin(measured.index).all():
        raise InputError("`people` must have a row for every user in the visits.")
    extended = people.assign(**measured.drop(columns="home_zone", errors="ignore"))
    same = (extended["visits"] == people["visits"]).to_numpy()
    if not np.allclose(extended["s_k"][same], people["s_k"][same], atol=1e-4, equal_nan=True):
        raise InputError(
            "The s_k in `people` is not that of these visits. Give the `k` and `weight` that it "
            "was measured with, or drop the column."
        )
    return extended


def _describe_classes(people: pd.DataFrame, k: int) -> str:
    """Sum up a people table in a sentence."""
    kinds = people["kind"].dropna()
    if kinds.empty:
        return "Nobody moves, so there are no returners or explorers."
    share = returner_share(people)
    still = len(people) - len(kinds)
    return (
        f"{in_percent(share, len(kinds))} are {k}-returners and "
        f"{in_percent(1 - share, len(kinds))} are {k}-explorers"
        + (f", apart from {still:,} who never move" if still else "")
        + f". The median radius of gyration is {in_km(median_of(people, 'rg_km'), len(people))}."
    )
