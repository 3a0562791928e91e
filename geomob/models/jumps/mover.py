"""The walk of EPR and s-EPR: power-law jumps along great circles."""

import math
from typing import NamedTuple

import numpy as np
import shapely

from geomob.compiled import Array, Floats, Ints, inlined, kernel
from geomob.engine.randomness import Words, open_stream, uniform
from geomob.engine.run import Run
from geomob.engine.sampling import PowerLaw, draw, power_law
from geomob.engine.starts import PointStarts, SettledStarts
from geomob.engine.walk import NO_SITE, Cohort, Sites, by_frequency, walk
from geomob.engine.walker import Walker
from geomob.errors import InputError, log
from geomob.geo.boundary import BoundaryGrid, boundary_grid, is_inside
from geomob.geo.projection import WGS84, local_projection, reproject
from geomob.geo.sphere import EARTH_RADIUS_KM, HALF_GLOBE_KM, KM_PER_DEGREE, centre_of
from geomob.models.jumps import JumpModel
from geomob.notices import CREDIT
from geomob.settlement.dots import Dots
from geomob.settlement.towns import GEONAMES

# Agent 7's third new location is 7_000_000_003, and its start is 7_000_000_000.
LOCATIONS_PER_AGENT = 10**9
MOST_TRIES = 100_000

_NO_GRID = BoundaryGrid(
    0.0, 0.0, 1.0, np.empty((0, 0), np.int16), np.empty(0, np.int32), np.empty((0, 4))
)
_STRANDED = -1.0


def _people_in(run: Run) -> Dots | None:
    """Return the built-in picture's people, if nothing else says where agents start."""
    territory = run.territory
    if (
        (territory.has_relevance and run.region.spread != "settled")
        or territory.is_points
        or run.starts is not None
        or run.region.spread == "even"
    ):
        return None
    dots = run.region.picture_inside(territory)
    return dots if dots.people.any() else None


class JumpWalker(Walker):
    """Makes a new location with every jump, inside a boundary if there is one."""

    def __init__(self, model: JumpModel, run: Run) -> None:
        super().__init__(model, run)
        boundary = run.boundary
        if model.stays_inside and boundary is None:
            if run.territory.is_points:
                raise InputError("s-EPR on points needs a `boundary`: the polygons to stay in.")
            boundary = run.territory
        if (dots := _people_in(run)) is None:
            self.draw_starts = PointStarts(run.territory, boundary, run.start_of_each, run.seed)
        else:
            self.draw_starts = SettledStarts(run.territory, run.boundary, dots, run.seed)
            self.record = {CREDIT: GEONAMES}
            log.info("With no `relevance`, agents start where the towns of GeoNames have people.")
        self._jumps = power_law(1 + model.alpha, model.min_jump_km, model.cutoff_km, HALF_GLOBE_KM)
        self._grid, self._warned = _NO_GRID, False
        if model.stays_inside and boundary is not None:
            _require_room(boundary.shapes, model.min_jump_km)
            self._grid = boundary_grid(boundary.shapes)

    def walk(self, cohort: Cohort, starts: Floats) -> Sites:
        """Fill the cohort's path, given each agent's first longitude and latitude."""
        room = len(cohort.path)
        sites = Sites(np.empty(room, np.int64), np.empty(room), np.empty(room))
        tally = np.zeros(2, np.int64)
        _walk(_Jumps(self._jumps, self._grid, sites, np.empty((room, 2)), tally), cohort, starts)
        if tally[1] and not self._warned:
            self._warned = True
            log.warning(
                f"From some points, {MOST_TRIES:,} jumps in a row all landed outside the boundary. "
                "Agents there return instead of exploring. A smaller `min_jump_km` gives them room."
            )
        return sites


def _require_room(boundary: Array, min_jump_km: float) -> None:
    _, south, _, north = shapely.total_bounds(boundary)
    if (north - south) * KM_PER_DEGREE > 2.1 * min_jump_km:
        return
    corners = shapely.get_coordinates(boundary)
    plane = local_projection("aeqd", *centre_of(*corners.T))
    flat = reproject(shapely.multipoints(corners), WGS84, plane)
    radius_km = shapely.minimum_bounding_radius(flat) / 1000
    if radius_km <= min_jump_km:
        raise InputError(
            f"The territory fits in a circle of radius {radius_km:.3g} km, which leaves no room "
            f"for the least jump of {min_jump_km:g} km. Lower `min_jump_km`."
        )


class _Jumps(NamedTuple):
    law: PowerLaw
    grid: BoundaryGrid
    sites: Sites
    sin_cos: Floats  # of each site's latitude
    tally: Ints  # sites made, and sites from which no jump lands inside


@inlined
def _add_site(state: _Jumps, location: int, lon: float, lat: float, sin: float, cos: float) -> int:
    site = state.tally[0]
    state.tally[0] += 1
    state.sites.location[site] = location
    state.sites.lon[site], state.sites.lat[site] = lon, lat
    state.sin_cos[site, 0], state.sin_cos[site, 1] = sin, cos
    return site


@inlined
def _explore(state: _Jumps, stream: Words, origin: int) -> tuple[int, bool]:
    sin_lat, cos_lat = state.sin_cos[origin, 0], state.sin_cos[origin, 1]
    if cos_lat == _STRANDED:
        return NO_SITE, False
    for _ in range(MOST_TRIES):
        arc = draw(state.law, stream) / EARTH_RADIUS_KM
        bearing = (2 * uniform(stream) - 1) * math.pi
        up, along = math.cos(arc), math.sin(arc)
        north, east = along * math.cos(bearing), along * math.sin(bearing)
        # The landing point, on a globe turned so that the origin is at longitude 0.
        x, z = cos_lat * up - sin_lat * north, sin_lat * up + cos_lat * north
        turn = math.atan(east / x) if x > 0 else math.atan2(east, x)
        lon = state.sites.lon[origin] + math.degrees(turn)
        lon += 360 * (int(lon < -180) - int(lon > 180))
        from_axis = math.sqrt(x * x + east * east)
        lat = math.degrees(math.atan(z / from_axis))
        if not state.grid.covers.size or is_inside(state.grid, lon, lat):
            location = state.sites.location[state.tally[0] - 1] + 1
            return _add_site(state, location, lon, lat, z, from_axis), True
    state.sin_cos[origin, 1] = _STRANDED
    state.tally[1] += 1
    return NO_SITE, False


@kernel
def _walk(state: _Jumps, cohort: Cohort, starts: Floats) -> None:
    for agent in range(len(starts)):
        path = cohort.path[cohort.offsets[agent] : cohort.offsets[agent + 1]]
        number, lon, lat = cohort.first_agent + agent, starts[agent, 0], starts[agent, 1]
        sin, cos = math.sin(math.radians(lat)), math.cos(math.radians(lat))
        path[0] = _add_site(state, number * LOCATIONS_PER_AGENT, lon, lat, sin, cos)
        open_stream(cohort.stream, cohort.key, number, 0)
        walk(_explore, by_frequency, state, cohort.choices, 1.0, cohort.stream, path, 1, 1)
