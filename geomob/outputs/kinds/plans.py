"""Cut one local day out of visits, as plans for MATSim."""

from collections.abc import Mapping
from contextlib import ExitStack
from datetime import date, timedelta
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
import shapely
from pyproj import CRS, Proj
from pyproj.crs import ProjectedCRS
from pyproj.crs.coordinate_operation import LambertAzimuthalEqualAreaConversion

from geomob.compiled import Ints
from geomob.errors import InputError, counted, listing
from geomob.files import VERSION_MARK
from geomob.geo.projection import from_degrees
from geomob.geo.sphere import centre_of
from geomob.io.matsim import LEG_MODES, PLAN_FORMATS, Plans, population_writer
from geomob.measures.by_mode import mode_codes
from geomob.measures.slicing import Period
from geomob.modes import NO_MODE
from geomob.outputs.capacity import is_small, trial_bytes
from geomob.outputs.output import FileOutput
from geomob.outputs.source import Batch, Simulated, Source, extent_of
from geomob.records.calendar import on_clock, time_zone, wall_clock
from geomob.records.table import Tracks
from geomob.records.trips.from_visits import Trips
from geomob.simulation.simulation import Simulation
from geomob.territory.territory import Territory
from geomob.written import Written

_LONGER_THAN_A_PLAN = 2**40  # seconds
_MOST_STRETCH, _MOST_UTM_STRETCH = 0.05, 0.01


class PlanDay(NamedTuple):
    """A date on one clock, and the CRS that its places are given in."""

    local_date: date
    timezone: str
    crs: CRS

    @classmethod
    def chosen(
        cls, day: str | date | None, period: Period, timezone: str, territory: Territory
    ) -> Self:
        """Take the day given, or else the first weekday that lies wholly in the period."""
        crs = _metric_crs(territory)
        if day is not None:
            try:
                return cls(date.fromisoformat(str(day)), timezone, crs)
            except ValueError:
                raise InputError(f"`day` must be a date like 2025-01-07, not {day!r}.") from None
        first = pd.Timestamp(period[0], unit="us", tz=time_zone(timezone)).date()
        for later in range(7):
            choice = cls(first + timedelta(days=later), timezone, crs)
            if choice.local_date.weekday() < 5 and choice.lies_in(period):
                return choice
        raise InputError(
            f"There is no whole weekday {_spelled(period, timezone)}. "
            "Choose a `day`, or simulate more `hours`."
        )

    def period(self) -> Period:
        """Return the day's first midnight and its last."""
        midnights = pd.date_range(self.local_date, periods=2, unit="us")
        begin, end = on_clock(midnights, self.timezone).asi8
        return int(begin), int(end)

    def lies_in(self, period: Period) -> bool:
        """Say whether a period holds all of the day."""
        begin, end = self.period()
        return period[0] <= begin and end <= period[1]

    def require_in(self, run: Period) -> None:
        """Refuse a day that a run does not cover."""
        if not self.lies_in(run):
            raise InputError(
                f"The run lasts {_spelled(run, self.timezone)}, so it lacks some of "
                f"{self.local_date}. Choose another `day`, or change `start_time` or `hours`."
            )

    def plans(self, tracks: Tracks, residents: pd.DataFrame | None = None) -> Plans:
        """Keep the visits that touch the day, and those that its trips lead to."""
        _require_activities(tracks)
        (begin, end), legs = self.period(), Trips.legs(tracks)
        leaving = tracks.time + tracks.dwell()
        leaving[legs.rows] = left = legs.end_of_stay
        is_kept = (tracks.time < end) & ((leaving > begin) | (tracks.time >= begin))
        set_off = legs.rows[(begin <= left) & (left < end)]
        is_kept[set_off] = is_kept[set_off + 1] = True
        rows = np.flatnonzero(is_kept)
        people, firsts = np.unique(tracks.person[rows], return_index=True)
        x, y = from_degrees(tracks.lon[rows], tracks.lat[rows], self.crs)
        if np.isnan(x).any():
            raise InputError(
                f"Some visits lie beyond {self.crs.name}. Give the zones a CRS in metres that "
                "covers them all."
            )
        times = self._seconds(np.column_stack([tracks.time, leaving])[rows], tracks.person[rows])
        frame = tracks.frame
        modes = mode_codes(frame) if "mode" in frame else np.full(len(frame), NO_MODE)
        has_car = None if residents is None else residents.get("has_car")
        return Plans(
            users=[str(user) for user in tracks.users[people]],
            represents=tracks.weights[people],
            offsets=np.append(firsts, len(rows)),
            activity=[str(name) for name in tracks.values_at("activity", rows)],
            x=x,
            y=y,
            start=times[:, 0],
            end=times[:, 1],
            mode=modes[rows],
            has_car=None if has_car is None else has_car.to_numpy()[people],
        )

    def _seconds(self, times: Ints, person: Ints) -> Ints:
        """Read rows of times off the clock. Where it goes back, they wait for it to catch up."""
        midnight = np.datetime64(self.local_date, "us").astype(np.int64)
        seconds = (wall_clock(times.ravel(), self.timezone) - midnight) // 1_000_000
        apart = person.repeat(2) * _LONGER_THAN_A_PLAN
        return (np.maximum.accumulate(seconds + apart) - apart).reshape(times.shape)


def _require_activities(tracks: Tracks) -> None:
    """Refuse visits that do not say what they are for."""
    if "activity" not in tracks.frame or tracks.frame["activity"].hasnans:
        raise InputError(
            "MATSim's plans need an 'activity' for every visit. Simulate with the `model` daily, "
            "or fill in that column."
        )


class Population(FileOutput):
    """MATSim's population: one day's plan for each person."""

    formats = PLAN_FORMATS
    uses = ("day", "timezone")
    is_bulky = True

    def __init__(self, file: Path, source: Source, options: Mapping[str, Any]) -> None:
        super().__init__(file, source, options)
        _require_activities(source.first)
        if not len(source.first):
            raise InputError("There are no visits.")
        clock = source.region.clocks[0][0]
        period = (
            _from_first_change(source) if isinstance(source, Simulated) else extent_of(source.first)
        )
        self.day = PlanDay.chosen(options["day"], period, clock, source.region.territory)
        if isinstance(source, Simulated):
            self.day.require_in(source.period)
        self._periods, self._types = list[Period](), set[str]()
        self._people = self._activities = self._without_mode = 0

    def size(self, run: Simulation) -> float:
        """Scale the first batch up."""
        first = self._source.first

        def write(trial: Path) -> None:
            with population_writer(trial, self.day.crs) as append:
                append(self.day.plans(first))

        return 0 if is_small(run) else trial_bytes(self.file, write) * run.agents / len(first)

    def begin(self, cleanup: ExitStack) -> None:
        """Open the file."""
        super().begin(cleanup)
        metadata = VERSION_MARK | self._source.notices.metadata()
        writer = population_writer(self._draft, self.day.crs, metadata)
        self._append = cleanup.enter_context(writer)

    def measure(self, batch: Batch) -> tuple[Plans, list[Period]]:
        """Cut the day out, and say when the visits are."""
        periods = [extent_of(batch.tracks)] if len(batch.tracks) else []
        return self.day.plans(batch.tracks, batch.residents), periods

    def add(self, measure: tuple[Plans, list[Period]]) -> None:
        """Append the plans."""
        plans, periods = measure
        self._append(plans)
        self._periods += periods
        self._types.update(plans.activity)
        self._people += len(plans.users)
        self._activities += len(plans.activity)
        self._without_mode += int((np.delete(plans.mode, plans.offsets[:-1]) == NO_MODE).sum())

    def finish(self) -> Written:
        """Say what MATSim still needs."""
        day, people, activities = self.day, self._people, self._activities
        period = int(np.min(self._periods)), int(np.max(self._periods))
        covered = f"The visits last {_spelled(period, day.timezone)}"
        if not people:
            raise InputError(f"{covered}, and none is on {day.local_date}. Choose another `day`.")
        code = day.crs.to_epsg()
        notes = [
            f"Times are in {day.timezone}, and places in {day.crs.name}"
            + (f" (EPSG:{code})." if code else "."),
            "In MATSim's configuration, set global.coordinateSystem to your network's CRS, as its "
            "default cannot take this file. Give scoring the activityParams "
            f"{listing(sorted(self._types))}.",
        ]
        if lacking := self._without_mode:
            which = "Every leg" if lacking == activities - people else f"Of the legs, {lacking:,}"
            notes.append(
                f'{which} got the mode "{LEG_MODES[NO_MODE]}", as the visits name none. Assign '
                "modes before you run MATSim."
            )
        if not day.lies_in(period):
            notes.append(f"{covered}, which is not all of that day.")
        content = f"{counted(people, 'plan')} for {day.local_date:%A %Y-%m-%d}"
        content += f", with {counted(activities - people, 'leg')}"
        notes += self._source.notices.sentences()
        return Written(
            self.file, content, notes, people, activities, self._source.attrs.get("seed")
        )


def _from_first_change(source: Simulated) -> Period:
    """Cut off the days of a run that come before any change of its scenario."""
    (begin, end), clock = source.period, source.run.clock
    if starts := [start for start, _ in source.run.change_periods]:
        midnight = min(starts).tz_convert(clock).tz_localize(None).normalize()
        begin = max(begin, int(on_clock(pd.DatetimeIndex([midnight]).as_unit("us"), clock).asi8[0]))
    return begin, end


def _metric_crs(territory: Territory) -> CRS:
    """Return a CRS in true metres: the zones' own, a UTM zone, or a plane around their middle."""
    lon, lat = centre_of(*territory.anchors)
    points = np.vstack([shapely.get_coordinates(shapely.convex_hull(territory.shapes)), (lon, lat)])
    points = points[np.unique(points.round(1) @ (1, 1j), return_index=True)[1]]

    def stretch(crs: CRS) -> float:
        # Web Mercator calls its unit the metre, but Tuscany's distances are 38% too long in it.
        if not crs.is_projected or crs.axis_info[0].unit_name != "metre":
            return np.inf
        scales = Proj(crs).get_factors(*points.T)
        return np.abs(np.array([scales.tissot_semimajor, scales.tissot_semiminor]) - 1).max()

    utm = CRS.from_epsg((32601 if lat >= 0 else 32701) + int((lon + 180) % 360 // 6))
    middle = round(lat, 1), round(lon, 1)
    plane = ProjectedCRS(LambertAzimuthalEqualAreaConversion(*middle), "a local equal-area plane")
    for crs, most in (
        (territory.crs, _MOST_STRETCH),
        (utm, _MOST_UTM_STRETCH),
        (plane, _MOST_STRETCH),
    ):
        if stretch(crs) <= most:
            return crs
    raise InputError(
        f"The territory is too wide for MATSim: a flat map of it would change distances by over "
        f"{_MOST_STRETCH:.0%}. Write plans for one part of it at a time."
    )


def _spelled(period: Period, timezone: str) -> str:
    begin, end = (pd.Timestamp(time, unit="us", tz=time_zone(timezone)) for time in period)
    return f"from {begin:%Y-%m-%d %H:%M} to {end:%Y-%m-%d %H:%M}"
