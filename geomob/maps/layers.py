"""The layers of a result: zones, flows, roads, trips, visits and people."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import geopandas as gpd
import numpy as np
import pandas as pd

from geomob.compiled import Array, Floats, Ints
from geomob.errors import InputError, counted, require_whole
from geomob.geo.sphere import haversine_km
from geomob.io.gis.geopackage import ROWS_PER_WRITE, GeoPackage, storable
from geomob.io.origins import FLOW_COUNT_KEY
from geomob.maps import mode_styles, styles
from geomob.measures.by_mode import has_modes, keys_by_mode
from geomob.measures.population.totals import zones_of_visits
from geomob.measures.sums import RunningSums, Sums
from geomob.modes import MODE_NAMES
from geomob.notices import CREDIT
from geomob.records.table import MICROSECONDS_PER_HOUR, NO_TIME, SPAN_COLUMNS, Tracks, as_times
from geomob.records.trips.from_visits import CARRIED, Trips
from geomob.resources import spans
from geomob.territory.territory import Territory

if TYPE_CHECKING:
    from geomob.roads.routes import Routes

Shading = Callable[[str, Array, bool], str]

DEFAULT_TRACK_VISITS = 50_000
DEFAULT_FLOW_LINES = 20_000

_INK, _TRAVELLER = "#1b7a6e", "#111111"
_LINES = {"flows": ("flow", styles.PLUM), "commuting": ("workers", styles.SLATE)}  # field, colour


def zone_table(territory: Territory, measures: pd.DataFrame | None) -> pd.DataFrame:
    """Return each zone's id, its measures and the user's own columns."""
    frame = territory.frame
    own = pd.DataFrame(frame.drop(columns=frame.active_geometry_name))
    ids = {"zone": territory.ids}
    if territory.ids.name is not None and territory.ids.name not in ("zone", *own.columns):
        ids[territory.ids.name] = territory.ids
    return pd.concat([pd.DataFrame(ids, index=territory.ids), measures, own], axis=1)


class MapFile(GeoPackage):
    """A GeoPackage of one territory. A flow's pair is ``origin * zones + destination``, by row."""

    def __init__(self, path: Path, territory: Territory) -> None:
        super().__init__(path, territory.crs)
        self.territory = territory

    def add_zones(self, layer: str, measures: pd.DataFrame | None) -> pd.DataFrame:
        """Write a layer with the zones' own geometry, and return its table as it is stored."""
        frame, table = self.territory.frame, storable(zone_table(self.territory, measures))
        self.mark(frame.attrs)
        kind = "Point" if self.territory.is_points else "MultiPolygon"
        self.add(layer, table, frame.geometry.force_2d().to_numpy(), kind)
        return table

    def add_shaded_zones(
        self, table: pd.DataFrame | None, shade: str, text: str, shading: Shading = styles.zones_by
    ) -> None:
        """Write and describe the zones, shaded by one of their columns."""
        table, is_points = self.add_zones("zones", table), self.territory.is_points
        style = styles.plain_zones(is_points)
        if shade in table:
            style = shading(shade, table[shade].to_numpy(np.float64, na_value=np.nan), is_points)
        self.describe("zones", text, style)

    def add_flows(self, layer: str, pairs: Ints, distinct: int, volumes: dict[str, Array]) -> None:
        """Append lines between the anchors of zones, for some of ``distinct`` flows."""
        (lon, lat), ids = self.territory.anchors, self.territory.ids
        origin, destination = np.divmod(pairs, len(ids))
        table = pd.DataFrame({"origin": ids[origin], "destination": ids[destination]} | volumes)
        if self.notices.min_people > 1:  # A mode with no trips may be one that was left out.
            for mode in volumes.keys() & set(MODE_NAMES):
                table[mode] = table[mode].where(table[mode] > 0)
        lines = self.lines(lon[origin], lat[origin], lon[destination], lat[destination])
        self.add(layer, table, lines, "MultiLineString", {FLOW_COUNT_KEY: str(distinct)})

    def add_busiest(
        self,
        layer: str,
        flows: Sums,
        most: int | str,
        ending: str,
        by_mode: Sums | None = None,
        **more: Sums,
    ) -> str:
        """Write the busiest flows, or all, and return their description, with its ``ending``."""
        (pairs, amounts), (field, colour) = flows, _LINES[layer]
        drawn = np.argsort(-amounts, kind="stable")[: None if most == "all" else int(most)][::-1]
        parts = _parts_by_mode(pairs[drawn], by_mode)
        others = {name: own.at(pairs[drawn]) for name, own in more.items()}
        self.add_flows(layer, pairs[drawn], len(pairs), {field: amounts[drawn]} | parts | others)
        self._offer_modes(layer, parts)
        text = _flows_in_words(len(drawn), len(pairs)) + ending
        self.describe(layer, text, styles.flows_by(field, amounts[drawn], colour))
        return text

    def add_counted_flows(
        self, flows: RunningSums, most: int | str, is_whole: bool, by_mode: RunningSums | None
    ) -> str:
        """As ``add_busiest``, for trips that may be too many for memory."""
        busiest, trips, distinct = flows.largest(DEFAULT_FLOW_LINES if most == "all" else int(most))
        for pairs, amounts in flows if most == "all" else [(busiest, trips)]:
            for rows in spans(max(len(pairs), 1), ROWS_PER_WRITE):
                counts = {"trips": amounts[rows]} | _parts_by_mode(pairs[rows], by_mode)
                if is_whole:
                    counts = {name: own.astype(np.int64) for name, own in counts.items()}
                self.add_flows("flows", pairs[rows], distinct, counts)
        self._offer_modes("flows", _parts_by_mode(busiest, by_mode))
        text = _flows_in_words(distinct if most == "all" else len(busiest), distinct)
        text += "." if self.notices.min_people > 1 else ", counting everybody's trips."
        self.describe("flows", text, styles.flows_by("trips", trips))
        return text

    def _offer_modes(self, layer: str, parts: dict[str, Array]) -> None:
        for mode, amounts in parts.items():
            self.offer_style(layer, f"{mode} flows", mode_styles.flows(mode, amounts))

    def add_people(self, people: pd.DataFrame, k: int) -> None:
        """Write one point for each person, at home."""
        spiral = people.groupby(["home_lon", "home_lat"]).cumcount().to_numpy()
        for rows in spans(max(len(people), 1), ROWS_PER_WRITE):
            some = people.iloc[rows]
            table = some.drop(columns=["home_lon", "home_lat"]).reset_index()
            table["home_zone"] = self.territory.ids_at(some["home_zone"].to_numpy())
            table["spiral"] = spiral[rows]
            homes = self.points(some["home_lon"].to_numpy(), some["home_lat"].to_numpy())
            self.add("people", table, homes)
        text = f"All {counted(len(people), 'person', 'people')} at home, classed with k = {k}."
        self.describe("people", text, styles.people_by_kind(len(people), spiral.max(initial=0) + 1))

    def add_roads(self, roads: gpd.GeoDataFrame, text: str, style: str) -> None:
        """Write and describe stretches of road, and fade the layers that are there."""
        self.mark(roads.attrs)
        self.restyle(styles.faded)
        lines = roads.geometry.to_crs(self.crs).to_numpy()
        self.add("roads", pd.DataFrame(roads.drop(columns="geometry")), lines, "LineString")
        self.describe("roads", text, style)

    def add_loads(
        self, routes: "Routes", loads: Floats, are_cars: bool, days: float | None = None
    ) -> str:
        """Draw the links that have any trips, and return the layer's description."""
        links = np.flatnonzero(loads)
        links = links[np.argsort(loads[links], kind="stable")]
        measures = pd.DataFrame({"trips": loads[links]})
        if days:
            measures["trips_per_day"] = loads[links] / days
        self.mark({CREDIT: routes.credit})
        text = (
            f"The {counted(len(links), 'stretch', 'stretches')} of road that "
            f"{'cars' if are_cars else 'trips'} between zones use, in both directions together."
        )
        field = measures.columns[-1]
        style = styles.roads_by(field, measures[field].to_numpy())
        self.add_roads(routes.layer(links, measures), text, style)
        return text


def _parts_by_mode(pairs: Ints, by_mode: Sums | RunningSums | None) -> dict[str, Array]:
    if by_mode is None:
        return {}
    return dict(zip(MODE_NAMES, by_mode.at(keys_by_mode(pairs)), strict=True))


def _flows_in_words(drawn: int, distinct: int) -> str:
    """Say how many of the flows have a line."""
    if drawn < distinct:
        return f"The busiest {drawn:,} of {distinct:,} flows between zones"
    return f"All {counted(distinct, 'flow')} between zones"


class TrackWriter:
    """Writes the visits and trips of the first people, up to a limit."""

    def __init__(self, package: MapFile, most: int | str | None, zones: Territory) -> None:
        self._package, self._territory = package, zones
        self._people_left = most if isinstance(most, int) else np.inf
        self._visits_left = DEFAULT_TRACK_VISITS if most is None else np.inf
        self._begun = self._trips_take_time = False
        self.people = self.visits = self.visits_off_map = 0
        self._km_by_mode = pd.Series(dtype=np.float64)

    def add(self, tracks: Tracks) -> None:
        """Write as many of these people as the limit allows."""
        fit = int(np.searchsorted(tracks.offsets[1:], self._visits_left, side="right"))
        count = int(min(max(fit, self.people == 0), self._people_left, len(tracks)))
        self._people_left = self._people_left - count if count == len(tracks) else 0
        if count == 0 and self._begun:
            return
        self._begun = True
        tracks = tracks.people(slice(0, count))
        self._visits_left -= len(tracks.time)
        self.people += count
        self.visits += len(tracks.time)
        self._write_visits(tracks)
        self._write_trips(Trips.moves(tracks))

    def _write_visits(self, tracks: Tracks) -> None:
        rows = np.arange(len(tracks.time))
        user, location = tracks.values_at("user", rows), tracks.values_at("location", rows)
        zone = self._territory.ids_at(zones_of_visits(tracks, self._territory))
        lon, lat, start = tracks.lon, tracks.lat, tracks.time
        end = start + tracks.dwell()
        visits = {"user": user, "start": as_times(start), "end": as_times(end)}
        visits |= {"location": location, "zone": zone, "lon": lon, "lat": lat}
        if "duration" in tracks.frame:
            visits["duration_hours"] = (end - start) / MICROSECONDS_PER_HOUR
        if (travel := tracks.spans("trip_duration")) is not None:
            hours = np.where(travel == NO_TIME, np.nan, travel / MICROSECONDS_PER_HOUR)
            visits["trip_duration_hours"] = hours
        carried = {name: tracks.frame[name].array for name in CARRIED if name in tracks.frame}
        points = self._package.points(lon, lat)
        self.visits_off_map += int(pd.isna(points).sum())
        self._package.add("visits", pd.DataFrame(visits | carried), points)

    def _write_trips(self, trips: Trips) -> None:
        tracks, left = trips.tracks, trips.departure
        if not set(SPAN_COLUMNS) & set(tracks.frame):
            # Bare records do not say when a trip was made, so its line shows from one to the next.
            left = trips.at_origin(tracks.time)
        table = {"user": tracks.values_at("user", trips.rows), "start": as_times(left)}
        table["end"] = as_times(trips.arrival)
        table["origin"], table["destination"] = trips.ids("location")
        table |= {"length_km": trips.km} | trips.carried()
        if has_modes(tracks.frame):
            km = pd.Series(trips.km).groupby(table["mode"].astype(object), dropna=False).sum()
            km.index = km.index.fillna("unknown")
            self._km_by_mode = self._km_by_mode.add(km, fill_value=0)
        self._trips_take_time |= "activity" in table and bool((left < trips.arrival).any())
        (lon, to_lon), (lat, to_lat) = trips.ends(tracks.lon), trips.ends(tracks.lat)
        lines = self._package.lines(lon, lat, to_lon, to_lat)
        self._package.add("trips", pd.DataFrame(table), lines, "MultiLineString")

    def finish(self, everybody: int) -> str:
        """Describe and style both layers, and return whose tracks they hold."""
        who = f"all {counted(everybody, 'person', 'people')}"
        if self.people < everybody:
            who = f"the first {self.people:,} of {everybody:,} people"
        opacity = float(np.clip(400 / max(self.visits, 1), 0.01, 0.5))
        stay, trip = styles.dot(_INK, 2.4), styles.line(_INK, 0.45, 0.9)
        if self._trips_take_time:
            stay, trip = styles.dot(_INK, 0.8, 0.6), styles.travelling(styles.dot(_TRAVELLER, 1.8))
        dots = stay, styles.dot(_INK, 0.45 + 2 * opacity, 0.25 + opacity)
        lines = trip, styles.line(_INK, 0.04 + opacity / 2, opacity)
        of_trips = self._style_by_mode() if len(self._km_by_mode) else styles.timed(*lines)
        self._package.describe("visits", f"Visits of {who}. Times are UTC.", styles.timed(*dots))
        self._package.describe("trips", f"Trips of {who}. Times are UTC.", of_trips)
        return f"Visits and trips of {who}."

    def _style_by_mode(self) -> str:
        """Return the style of all the trips, and offer one for each mode alone."""
        (lon, lat), km = self._package.territory.anchors, self._km_by_mode
        across = max(float(haversine_km(lon.min(), lat.min(), lon.max(), lat.max())), 1)
        for mode in km.index.intersection(MODE_NAMES):
            alone = mode_styles.trips(km[[mode]], across, self._trips_take_time)
            self._package.offer_style("trips", f"{mode} trips", alone)
        return mode_styles.trips(km, across, self._trips_take_time)


def parse_limit(name: str, limit: int | str) -> int | str:
    """Accept a count, or 'all'."""
    if isinstance(limit, str) and not limit.isdecimal():
        if limit.lower() != "all":
            raise InputError(f"`{name}` must be a whole number or 'all', not {limit!r}.")
        return "all"
    require_whole(name, int(limit) if isinstance(limit, str) else limit, 0)
    return int(limit)
