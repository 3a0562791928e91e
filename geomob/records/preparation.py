"""The steps from raw records to visits, in their order."""

from dataclasses import dataclass, replace
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd

from geomob.compiled import Flags
from geomob.errors import InputError, from_options, require_between, require_choice, require_whole
from geomob.geo.index import NOWHERE
from geomob.records import filters, locating
from geomob.records.ledger import Ledger
from geomob.records.other_names import with_our_names
from geomob.records.stops import find_stops, impossible_jumps
from geomob.records.table import MICROSECONDS_PER_HOUR, Tracks, check_visits
from geomob.territory.tessellation import Territory

LOG_SPEED_KMH = 500.0


def prepare(
    records: pd.DataFrame, tessellation: gpd.GeoDataFrame | None = None, **options: Any
) -> pd.DataFrame:
    """Turn records into visits to locations, and filter them.

    By default, records that have locations stay as they are. A GPS log loses its impossible jumps
    and becomes stops, and stops become locations. ``attrs["notes"]`` and the ``geomob`` log say
    what was done.

    Parameters
    ----------
    records : DataFrame
        A visits table, whose ``location`` may be absent or wholly missing.
    tessellation : GeoDataFrame, optional
        Zones or towers for stops to go to.
    stops : {"auto", "both", "stays", "gaps", "none"}
        What makes a stop: staying within a radius, a gap between trips, or either. "auto" is
        "both" for a log, and otherwise "none".
    stop_minutes, stop_radius_km : float
        The least stay or gap (20), and the radius of a stay (0.2).
    locate : {"auto", "zones", "cluster", "keep"}
        How points become locations. "auto" keeps what has a location; the rest goes to the zones
        if there are any, or else to clusters of each person's stops.
    cluster_km : float
        Stops this near to each other (0.1) are in one cluster.
    max_speed_kmh : float, optional
        Brief jumps faster than this are left out. By default 500 for a log, and otherwise none.
    filters : {"calls", "vehicles"}, optional
        The supplement's filters for call records (Note 1) or vehicle GPS (Note 2).
    min_visits : int
        People with fewer visits are left out.
    drop_duplicates : bool
        Whether to keep only one of the records with the same person, time and location.

    Returns
    -------
    DataFrame
        A visits table.

    Examples
    --------
    >>> calls = geomob.read_visits("sample_data/simulated_calls.csv.gz")
    >>> len(geomob.prepare(calls, filters="calls")) < len(calls)
    True
    """
    territory = None if tessellation is None else Territory(tessellation)
    records = with_our_names(records)
    is_bare = locating.lacks_locations(records)
    tracks = locating.as_points(records) if is_bare else check_visits(records)
    ledger = Ledger()
    period = int(np.ptp(tracks.time)) if len(tracks) else 0
    steps = from_options(Preparation, options).settled(tracks, is_bare, territory, period, ledger)
    prepared = [steps.apply(batch, ledger).frame for batch in tracks.batches()]
    visits = pd.concat(prepared, ignore_index=True)
    require_some_left(len(records), len(visits), ledger)
    visits.attrs = records.attrs | {"notes": [*records.attrs.get("notes", []), *ledger.publish()]}
    return visits


def tracks_of(visits: pd.DataFrame) -> Tracks:
    """Check visits for measuring. Bare points are prepared first, as a fix is not a place."""
    visits = with_our_names(visits)
    return check_visits(prepare(visits) if locating.lacks_locations(visits) else visits)


def require_some_left(before: int, after: int, ledger: Ledger) -> None:
    """Refuse a preparation that left nothing, and say where it all went."""
    if before and not after:
        outside = any("outside" in line or "inside" in line for line in ledger.lines())
        hint = " Is a CRS wrong, or are lon and lat swapped?" if outside else ""
        raise InputError(f"No visits are left. {' '.join(ledger.lines())}{hint}")


@dataclass(frozen=True, kw_only=True)
class Preparation:
    """The options of ``prepare``. Once settled, it treats any batch of whole people alike."""

    stops: str = "auto"
    stop_minutes: float = locating.STOP_MINUTES
    stop_radius_km: float = 0.2
    locate: str = "auto"
    cluster_km: float = locating.CLUSTER_KM
    max_speed_kmh: float | None = None
    filters: str | None = None
    min_visits: int = 1
    drop_duplicates: bool = False
    _territory: Territory | None = None
    _period_hours: float = 0.0

    def __post_init__(self) -> None:
        require_choice("stops", self.stops, ("auto", "both", "stays", "gaps", "none"))
        require_choice("locate", self.locate, ("auto", "zones", "cluster", "keep"))
        require_between("stop_minutes", self.stop_minutes, 0.01, 1e5)
        require_between("stop_radius_km", self.stop_radius_km, 0.001, 1000)
        require_between("cluster_km", self.cluster_km, 0, 1000)
        require_whole("min_visits", self.min_visits, 1)
        if self.max_speed_kmh is not None:
            require_between("max_speed_kmh", self.max_speed_kmh, 1, np.inf)
        if self.filters is not None:
            require_choice("filters", self.filters, ("calls", "vehicles"))

    def settled(
        self,
        tracks: Tracks,
        is_bare: bool,
        territory: Territory | None,
        period: int,
        ledger: Ledger,
    ) -> "Preparation":
        """Decide each "auto" from the first records. ``period`` is in microseconds."""
        stops, locate, speed = self.stops, self.locate, self.max_speed_kmh
        sample = locating.sample_of(tracks)
        if stops == "auto":
            is_log = is_bare and "duration" not in tracks.frame and locating.is_log(sample)
            stops = "both" if is_log else "none"
        if stops != "none":
            speed = speed or LOG_SPEED_KMH
            stay = f"{self.stop_minutes:g} minutes within {self.stop_radius_km:g} km"
            gap = f"either side of a gap of over {self.stop_minutes:g} minutes"
            rule = {"stays": stay, "gaps": gap, "both": f"{stay}, or {gap}"}[stops]
            ledger.notes.append(f"Took the records as a GPS log (see `stops`). A stop is {rule}.")
        if locate == "auto":
            loose = stops != "none" or (is_bare and locating.is_scattered(sample))
            locate = "keep" if not loose else "cluster" if territory is None else "zones"
        if locate == "zones":
            if territory is None:
                raise InputError("To `locate` by zone, give the `zones`.")
            where = "nearest place" if territory.is_points else "zone that holds it"
            ledger.notes.append(f"Made each point a visit to the {where} (see `locate`).")
        if locate == "cluster":
            ledger.notes.append(
                f"Made a person's stops within {self.cluster_km:g} km of each other one location "
                f"(see `locate`)."
            )
        # The papers count the period in whole days.
        hours = 24.0 * max(np.ceil(period / (24 * MICROSECONDS_PER_HOUR)), 1)
        return replace(
            self,
            stops=stops,
            locate=locate,
            max_speed_kmh=speed,
            _territory=territory,
            _period_hours=hours,
        )

    def apply(self, tracks: Tracks, ledger: Ledger) -> Tracks:
        """Prepare some whole people."""
        if self.drop_duplicates:
            tracks = _without(tracks, filters.repeated_rows(tracks), "repeating another", ledger)
        if self.max_speed_kmh is not None:
            spikes = impossible_jumps(tracks, self.max_speed_kmh)
            tracks = _without(
                tracks, spikes, f"jumping at over {self.max_speed_kmh:g} km/h", ledger
            )
        if self.stops != "none":
            fixes, kinds = tracks, {"stays": self.stops != "gaps", "gaps": self.stops != "stays"}
            tracks = check_visits(
                find_stops(fixes, self.stop_radius_km, self.stop_minutes, **kinds)
            )
            ledger.count("Made {number} stops from the fixes.", len(tracks.time))
            ledger.count("Left out {people} with no stop.", len(fixes) - len(tracks))
        if self.filters == "vehicles":
            inside = np.ones(len(tracks.time), np.bool_)
            if self._territory is not None:
                inside = self._territory.index.find(tracks.lon, tracks.lat) != NOWHERE
            keep = filters.filter_vehicles(tracks, inside, self._period_hours, ledger)
            tracks = check_visits(
                tracks.frame.assign(duration=tracks.dwell().view("timedelta64[us]"))[keep]
            )
        if self.locate == "cluster":
            tracks = check_visits(locating.by_cluster(tracks, self.cluster_km))
        elif self.locate == "zones" and self._territory is not None:
            tracks = check_visits(locating.by_zone(tracks, self._territory, ledger))
        return self._filtered(tracks, ledger)

    def _filtered(self, tracks: Tracks, ledger: Ledger) -> Tracks:
        keep = np.ones(len(tracks.time), np.bool_)
        if self.filters == "calls":
            keep = filters.filter_calls(tracks, self._period_hours, ledger)
        elif self.filters == "vehicles":
            keep = filters.filter_movers(tracks, ledger)
        if self.min_visits > 1:
            few = np.bincount(tracks.person[keep], minlength=len(tracks)) < self.min_visits
            keep = filters.drop_people(tracks, keep, few, f"under {self.min_visits} visits", ledger)
        return tracks if keep.all() else check_visits(tracks.frame[keep])


def _without(tracks: Tracks, unwanted: Flags, reason: str, ledger: Ledger) -> Tracks:
    ledger.leave_out(reason, unwanted.sum())
    return check_visits(tracks.frame[~unwanted]) if unwanted.any() else tracks
