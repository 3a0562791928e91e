"""Assemble a result's GeoPackage from batches of people."""

from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from geomob.errors import InputError, counted, listing, require_choice, require_whole
from geomob.io.gis.geopackage import GeoPackage
from geomob.maps import styles
from geomob.maps.day_and_night import Residents
from geomob.maps.layers import TrackWriter, write_counted_flows, write_people, write_zones
from geomob.maps.roads import Traffic
from geomob.measures.digits import in_km, in_percent
from geomob.measures.people.classes import METHODS
from geomob.measures.people.profiles import classed_by
from geomob.measures.population.day_and_night import Clocks
from geomob.measures.population.totals import Tally, Totals, Zoned, add_tallies, tally
from geomob.measures.sums import RunningSums, Sums, add_sums
from geomob.measures.weighting import median_of, returner_share
from geomob.notices import realness
from geomob.records.calendar import zone_clocks
from geomob.records.places import WEIGHTS
from geomob.records.table import Tracks
from geomob.territory.territory import Territory


class MapOptions(NamedTuple):
    """How much a map draws, and how it classes people."""

    tracks: int | str | None
    flow_lines: int | str
    k: int
    weight: str
    method: str
    clocks: Clocks | None = None  # only for visits with activities

    @classmethod
    def checked(
        cls,
        tracks: int | str | None,
        flow_lines: int | str,
        k: int,
        weight: str,
        method: str = "bisector",
    ) -> Self:
        """Refuse bad options before any work."""
        require_whole("k", k, 1)
        require_choice("weight", weight, WEIGHTS)
        require_choice("method", method, METHODS)
        tracks = None if tracks is None else parse_limit("tracks", tracks)
        return cls(tracks, parse_limit("flow_lines", flow_lines), k, weight, method)

    def for_visits(self, first: Tracks, territory: Territory, timezone: str | None) -> Self:
        """Find the zones' clocks, if these visits have activities."""
        if "activity" in first.frame:
            return self._replace(clocks=Clocks(*zone_clocks(territory, timezone)))
        if timezone is not None:
            raise InputError("`timezone` applies only to visits with an 'activity'. Leave it out.")
        return self


def parse_limit(name: str, limit: int | str) -> int | str:
    """Accept a count, or 'all'."""
    if isinstance(limit, str) and not limit.isdecimal():
        if limit.lower() != "all":
            raise InputError(f"`{name}` must be a whole number or 'all', not {limit!r}.")
        return "all"
    require_whole(name, int(limit) if isinstance(limit, str) else limit, 0)
    return int(limit)


class MapPart(NamedTuple):
    """What some people add to a map's totals. It is small, so a cluster's worker can send it."""

    tally: Tally
    flows: Sums
    residents: Residents | None
    road_trips: Sums

    @classmethod
    def of(cls, batch: Zoned, options: MapOptions, traffic: Traffic | None = None) -> Self:
        """Measure a batch."""
        residents = options.clocks and Residents.of(batch, options.clocks)
        on_roads = traffic.trips_of(batch) if traffic else add_sums([])
        return cls(tally(batch, options.k), batch.flows(), residents, on_roads)

    @classmethod
    def sum_of(cls, parts: list[Self]) -> Self:
        """Add up the parts of consecutive batches."""
        tallies, flows, residents, on_roads = zip(*parts, strict=True)
        everybody = residents[0] and Residents.sum_of(residents)
        return cls(add_tallies(tallies), add_sums(flows), everybody, add_sums(on_roads))


class ResultMap:
    """Takes tracks and totals as they come, and writes the remaining layers at the end."""

    def __init__(
        self, path: Path, territory: Territory, options: MapOptions, traffic: Traffic | None = None
    ) -> None:
        self._traffic, self._road_trips = traffic, add_sums([])
        self._package, self._options = GeoPackage(path, territory.crs), options
        self._tracks = TrackWriter(self._package, territory, options.tracks)
        self.totals, self._flows = Totals(territory), RunningSums(path.parent)
        self._residents: Residents | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self._flows.__exit__(*failure)

    def add_tracks(self, tracks: Tracks) -> bool:
        """Draw some people's tracks, and say whether more are wanted."""
        return self._tracks.add(tracks)

    def add_records(self, tracks: Tracks) -> None:
        """As ``add_tracks``, for people who may be real."""
        self._package.mark(tracks.frame.attrs | realness(tracks.frame.attrs))
        self.add_tracks(tracks)

    def add_part(self, part: MapPart) -> None:
        """Count some people in the totals."""
        self.totals.add(part.tally)
        self._flows.add(part.flows)
        self._road_trips = add_sums([self._road_trips, part.road_trips])
        if part.residents:
            self._residents = Residents.sum_of(filter(None, [self._residents, part.residents]))

    def finish(self, run: dict[str, object], measured: pd.DataFrame | None = None) -> list[str]:
        """Complete the file, with any more columns for its people, and return notes on it."""
        package, totals, options = self._package, self.totals, self._options
        totals.require_overlap()
        people = classed_by(totals.people(), options.method)
        notes = [_describe_classes(people, options.k)] if measured is None else []
        kinds = people["kind"]
        if measured is not None:
            people = _with_columns_of(people, measured)
        is_own = people["kind"].astype(object).equals(kinds.astype(object))
        classing = {
            "k": options.k,
            "weight": options.weight,
            "method": options.method if is_own else None,
        }
        is_whole = "represents" not in people
        notes += [
            write_counted_flows(
                package, totals.territory, self._flows, options.flow_lines, is_whole
            ),
            self._tracks.finish(len(people)),
        ]
        if self._residents:
            notes.append(
                self._residents.write_commuting(package, totals.territory, options.flow_lines)
            )
        self._write_zones(totals.by_zone(people))
        write_people(package, totals.territory, people, options.k)
        if self._traffic:
            hours = run.get("hours")
            days = hours / 24 if isinstance(hours, float) else None
            notes.append(self._traffic.write(package, self._road_trips, days))
        package.add_run(run | classing, "The settings and versions that made this file.")
        notices = package.finish(totals.territory.frame.total_bounds)
        if totals.share_outside:
            notes.append(f"{totals.share_outside:.1%} of visits are in no zone.")
        if self._tracks.visits_off_map:
            far = counted(self._tracks.visits_off_map, "visit")
            notes.append(f"Too far away to draw in this CRS, with lon and lat only: {far}.")
        return notes + notices

    def _write_zones(self, table: pd.DataFrame) -> None:
        """Shade the zones by what they gain at midday if that is known, or else by visits."""
        territory, clocks = self.totals.territory, self._options.clocks
        text, shade, shading = "Totals over everybody.", "visits", styles.zones_by
        if self._residents and clocks:
            table = table.join(self._residents.by_zone(territory, clocks))
            text += f" Night is 03:00 and midday 12:00, in {listing(clocks.names)}."
            if table["midday_gain"].abs().max() > 0:
                shade, shading = "midday_gain", styles.gains
        write_zones(self._package, territory, table, shade, text, shading)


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
