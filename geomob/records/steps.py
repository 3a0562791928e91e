"""The steps from raw records to visits, in their order."""

import numpy as np

from geomob.compiled import Flags, Floats
from geomob.errors import InputError, require_between, require_whole
from geomob.geo.index import NOWHERE
from geomob.geo.sphere import unit_vectors
from geomob.options import changed, require_choices
from geomob.records import filters, locating
from geomob.records.ledger import Ledger
from geomob.records.options import Preparing
from geomob.records.stops import find_stops
from geomob.records.strays import impossible_jumps, stray_fixes
from geomob.records.table import (
    LONGEST_SILENCE,
    MICROSECONDS_PER_HOUR,
    Tracks,
    as_spans,
    check_visits,
)
from geomob.records.trips.from_visits import no_shorter_than_straight, only_visits, without_noise
from geomob.territory.territory import Zones, territory_of

LOG_SPEED_KMH = 500.0
LOG_GUESSED = "log_guessed"  # in the ``attrs`` of stops, if nobody said that they are from a log


class Preparation:
    """The options of ``prepare``. Once decided, they treat any batch of whole people alike."""

    def __init__(self, options: Preparing, zones: Zones | None) -> None:
        require_choices(Preparing, options)
        require_between("stop_minutes", options["stop_minutes"], 0.01, 1e5)
        require_between("stop_radius_km", options["stop_radius_km"], 0.001, 1000)
        require_between("cluster_km", options["cluster_km"], 0, 1000)
        require_whole("min_visits", options["min_visits"], 1)
        if options["max_speed_kmh"] is not None:
            require_between("max_speed_kmh", options["max_speed_kmh"], 1, np.inf)
        if options["max_gap_hours"] is not None:
            require_between("max_gap_hours", options["max_gap_hours"], 0.1, np.inf)
        self._asked, self.filters = options, options["filters"]
        self._minutes, self._radius_km = options["stop_minutes"], options["stop_radius_km"]
        self._territory = None if zones is None else territory_of(zones).apart()

    @property
    def uses_zones(self) -> bool:
        """Whether visits outside the zones are dropped."""
        by_zone = self.locate == "zones" or self.filters == "vehicles"
        return by_zone and self._territory is not None

    @property
    def keeps_locations(self) -> bool:
        """Whether the records' locations are those of the visits."""
        return self.stops == "none" and self.locate == "keep"

    @property
    def marks(self) -> dict[str, bool]:
        """What the visits' ``attrs`` must say of the decisions."""
        is_guessed = self._asked["stops"] == "auto" and self.stops != "none"
        return {LOG_GUESSED: True} if is_guessed else {}

    @property
    def longest_silence(self) -> float:
        """The limit of ``max_gap_hours``, in microseconds."""
        if (hours := self._asked["max_gap_hours"]) is not None:
            return hours * MICROSECONDS_PER_HOUR
        return np.inf if self.filters == "vehicles" else LONGEST_SILENCE

    def decide(self, tracks: Tracks, is_bare: bool, period: int, ledger: Ledger) -> None:
        """Decide each "auto" from the first records. ``period`` is in microseconds."""
        asked = self._asked
        stops, locate, speed = asked["stops"], asked["locate"], asked["max_speed_kmh"]
        sample = locating.sample_of(tracks)
        if stops == "auto":
            is_log = is_bare and "duration" not in tracks.frame and locating.is_log(sample)
            stops = "both" if is_log else "none"
        if stops != "none":
            if "trip_duration" in tracks.frame:
                raise InputError("These are the ends of trips already, so leave out `stops`.")
            _require_clock(sample)
            speed = speed or LOG_SPEED_KMH
            stay = f"{self._minutes:g} minutes within {self._radius_km:g} km"
            gap = f"either side of a gap of over {self._minutes:g} minutes that is not travel"
            rule = {"stays": stay, "gaps": gap, "both": f"{stay}, or {gap}"}[stops]
            ledger.note(f"Took the records as a GPS log (see `stops`). A stop is {rule}.")
        if locate == "auto":
            loose = stops != "none" or (is_bare and locating.is_scattered(sample))
            locate = "keep" if not loose else "cluster" if self._territory is None else "zones"
        if locate == "zones":
            if self._territory is None:
                raise InputError("To `locate` by zone, give the `zones`.")
            where = "nearest place" if self._territory.is_points else "zone that holds it"
            ledger.note(f"Made each point a visit to the {where} (see `locate`).")
        if locate == "cluster":
            ledger.note(
                f"Made a person's stops within {asked['cluster_km']:g} km of one spot one "
                "location (see `locate`)."
            )
        self._refuse_unused(stops, locate)
        # The papers count the period in whole days.
        self._period_hours = 24.0 * max(np.ceil(period / (24 * MICROSECONDS_PER_HOUR)), 1)
        self.stops, self.locate, self.max_speed_kmh = stops, locate, speed

    def _refuse_unused(self, stops: str, locate: str) -> None:
        for option, is_used, needs in (
            ("stop_minutes", stops != "none", "`stops` to both"),
            ("stop_radius_km", stops in ("both", "stays"), "`stops` to both"),
            ("cluster_km", locate == "cluster", "`locate` to cluster"),
        ):
            if not is_used and option in changed(Preparing, self._asked):
                raise InputError(f"`{option}` has no effect on these records. Set {needs} too.")

    def apply(self, tracks: Tracks) -> tuple[Tracks, Ledger]:
        """Prepare some whole people, in any thread, and count what changed."""
        ledger = Ledger()
        if self._asked["drop_duplicates"]:
            tracks = _without(tracks, filters.repeated_rows(tracks), "repeating another", ledger)
        if self.max_speed_kmh is not None:  # as it always is for a log
            tracks, vectors = self._sound_fixes(tracks, self.max_speed_kmh, ledger)
        limit = self.longest_silence
        ledger.count(
            f"Silences of over {limit / MICROSECONDS_PER_HOUR:g} hours, which count as no stay "
            "(see `max_gap_hours`): {number}.",
            np.count_nonzero(tracks.dwell(np.inf) != tracks.dwell(limit)),
        )
        if self.stops != "none":
            tracks = self._stops(tracks, vectors, ledger)
        elif limit != LONGEST_SILENCE:
            tracks = check_visits(tracks.frame.assign(duration=as_spans(tracks.dwell(limit))))
        if self.filters == "vehicles":
            inside = np.ones(len(tracks.time), np.bool_)
            if self._territory is not None:
                inside = self._territory.index.find(tracks.lon, tracks.lat) != NOWHERE
            tracks = only_visits(
                tracks, filters.filter_vehicles(tracks, inside, self._period_hours, ledger)
            )
        if self.locate == "cluster":
            tracks = check_visits(locating.by_cluster(tracks, self._asked["cluster_km"]))
        elif self.locate == "zones" and self._territory is not None:
            tracks = check_visits(locating.by_zone(tracks, self._territory, ledger))
        # A zone's anchor may be far from the stop, and must not lengthen the way there.
        if self.stops != "none" and self.locate != "zones":
            tracks = no_shorter_than_straight(tracks)
        return self._filtered(tracks, ledger), ledger

    def _sound_fixes(self, fixes: Tracks, kmh: float, ledger: Ledger) -> tuple[Tracks, Floats]:
        """Drop the fixes that are wrong, and return the rest with their unit vectors."""
        vectors = unit_vectors(fixes.lon, fixes.lat)
        spikes, kept_jumps = impossible_jumps(fixes, vectors, kmh)
        ledger.count(
            f"Jumps at over {kmh:g} km/h that are kept, as nothing undoes them: {{number}}.",
            kept_jumps,
            is_warning=True,
        )
        fixes = _without(fixes, spikes, f"jumping at over {kmh:g} km/h", ledger)
        vectors = np.delete(vectors, spikes, axis=0) if spikes.any() else vectors
        if self.stops in ("both", "stays"):
            strays = stray_fixes(fixes, vectors, self._radius_km, self._minutes)
            fixes = _without(fixes, strays, "straying briefly", ledger)
            vectors = np.delete(vectors, strays, axis=0) if strays.any() else vectors
        return fixes, vectors

    def _stops(self, fixes: Tracks, vectors: Floats, ledger: Ledger) -> Tracks:
        found = find_stops(
            fixes, vectors, self.stops, self._radius_km, self._minutes, self.longest_silence
        )
        if fixes.represents is not None:
            found["represents"] = fixes.represents[fixes.users.get_indexer(found["user"])]
        stops = check_visits(found)
        has_none = ~fixes.users.isin(stops.users)
        filters.drop_people(fixes, np.ones(len(fixes.time), np.bool_), has_none, "no stop", ledger)
        ledger.count(
            "Made {number} stops from the fixes. From here on, a row is a stop.",
            len(stops.time),
            is_warning=True,
        )
        return stops

    def _filtered(self, tracks: Tracks, ledger: Ledger) -> Tracks:
        keep = np.ones(len(tracks.time), np.bool_)
        if self.filters == "calls":
            keep = filters.filter_calls(tracks, self._period_hours, ledger)
        elif self.filters == "vehicles":
            keep = filters.filter_movers(tracks, ledger)
        if (least := self._asked["min_visits"]) > 1:
            few = np.bincount(tracks.person[keep], minlength=len(tracks)) < least
            keep = filters.drop_people(tracks, keep, few, f"under {least} visits", ledger)
        return _kept(tracks, keep)


def _require_clock(fixes: Tracks) -> None:
    """Refuse a log in which no stay can be timed."""
    if tick := locating.coarse_tick(fixes):
        fault = "have no clock" if tick > 22 * MICROSECONDS_PER_HOUR else "are too coarse"
        raise InputError(
            f"This looks like a GPS log, but its times {fault}: many fixes share each, so no stop "
            "can be found. Export it with full times (a shapefile keeps only dates), or name the "
            "columns of the `date` and the `time`. If each row is a visit, set `stops` to none."
        )


def _without(tracks: Tracks, unwanted: Flags, reason: str, ledger: Ledger) -> Tracks:
    ledger.leave_out(reason, unwanted.sum())
    return _kept(tracks, ~unwanted)


def _kept(tracks: Tracks, keep: Flags) -> Tracks:
    return tracks if keep.all() else without_noise(tracks, keep)
