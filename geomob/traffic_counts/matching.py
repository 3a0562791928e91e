"""Find the roads, and the directions, that each site counts. No volume has a say in it."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from scipy.sparse import csr_array

from geomob.compiled import Array, Floats, Ints
from geomob.geo.projection import WGS84, local_projection, reproject
from geomob.geo.sphere import centre_of
from geomob.io.table import Table, plain_name
from geomob.roads.columns.classes import CLASS_KMH, class_kmh, class_name

REACH_METRES = 50  # from a site to its road, or twice as far to one that the site names
_WIDEST_TURN = 70  # degrees off a bearing, since "northbound" is only roughly north
_PARALLEL = 25  # degrees between two carriageways
_FORK = 40  # degrees between a slip road and the road that it leaves

# A site goes to the road with the fewest metres, after these are added for each doubt.
_OTHER_NUMBER, _NO_NUMBER, _SLIP_ROAD, _PAST_ITS_END, _RIGHT_ANGLE = 60, 40, 15, 10, 20
# And these for each halving of a class's speed: from the site's own class, or else a motorway's.
_OTHER_CLASS, _LESSER_CLASS = 25, 6

# Great Britain's counts have these in place of a number.
_UNNUMBERED = {"u": "unclassified", "c": "tertiary"}


class Matches(NamedTuple):
    """For each site, the rows of the roads whose traffic it counts."""

    rows: csr_array  # (sites, roads), 1 where a site counts a row
    nearest: Ints  # the row that the site stands on, or -1
    metres: Floats  # to that row
    carriageways: Ints


class _Passing(NamedTuple):
    """A row of the roads, where it is nearest to some point."""

    row: int
    metres: float
    at: Floats
    heading: float
    is_at_end: bool


class _Site(NamedTuple):
    point: shapely.Point
    bearing: float
    names: set[str]
    kind: str


def match_sites(roads: gpd.GeoDataFrame, sites: gpd.GeoDataFrame) -> Matches:
    """Match each of ``read_sites``' sites to its road, on either carriageway."""
    lines = roads.geometry.to_crs(WGS84).to_numpy()
    centre = centre_of(*shapely.get_coordinates(lines[:: len(lines) // 1000 + 1]).T)
    plane = local_projection("stere", *centre)  # It keeps angles.
    streets = _Streets(roads, reproject(lines, WGS84, plane))
    points = reproject(sites.geometry.to_numpy(), WGS84, plane)
    nearest, metres = np.full(len(sites), -1), np.full(len(sites), np.nan)
    carriageways, pairs = np.zeros(len(sites), np.int64), []
    for number, site in enumerate(_sites(sites, points)):
        if (own := streets.road_of(site)) is None:
            continue
        ways = streets.carriageways(own, site.bearing)
        nearest[number], metres[number], carriageways[number] = own.row, own.metres, len(ways)
        pairs += [(number, row) for way in ways for row in way]
    at = tuple(np.array(pairs, np.int64).reshape(-1, 2).T)
    rows = csr_array((np.ones(len(pairs)), at), shape=(len(sites), len(roads)))
    return Matches(rows, nearest, metres, carriageways)


def _sites(sites: gpd.GeoDataFrame, points: Array) -> Iterator[_Site]:
    roads, kinds = (
        sites[name].fillna("").str.strip().str.lower() for name in ("road", "road_class")
    )
    for point, bearing, road, kind in zip(points, sites["bearing"], roads, kinds, strict=True):
        names = set() if road in _UNNUMBERED else _names(road)
        yield _Site(point, bearing, names, class_name(kind) or _UNNUMBERED.get(road, ""))


def _names(text: str) -> set[str]:
    """Spell 'A1(M); E 15' as a1m and e15."""
    return {plain_name(part) for part in text.split(";")} - {""}


def _turn(heading: float, other: float) -> float:
    return abs((heading - other + 180) % 360 - 180)


def _heading(start: Floats, end: Floats) -> float:
    return math.degrees(math.atan2(*(end - start)))


def _is_slip(kind: str) -> bool:
    return bool(re.search("_link|ramp|slip", kind))


def _halvings(kind: str, other: str) -> float:
    """Say how far apart two classes are, by their speeds. A slip road has its parent's."""
    kmh = [class_kmh(own.removesuffix("_link")) or CLASS_KMH["road"] for own in (kind, other)]
    return abs(math.log2(kmh[0] / kmh[1]))


class _Streets:
    """The roads in metres, with what tells one from another."""

    def __init__(self, roads: gpd.GeoDataFrame, lines: Array) -> None:
        def words(*usual: str) -> Array:
            name = Table(roads).first(*usual)
            column = roads[name] if name else pd.Series("", roads.index)
            return column.astype("string").fillna("").str.lower().to_numpy(object)

        self.lines, self.lengths, self.tree = lines, shapely.length(lines), shapely.STRtree(lines)
        self.refs, self.names = words("ref", "road_number"), words("name", "road_name")
        self.kinds = words("highway", "fclass", "road_class", "class", "facility")
        self.ends = roads[["from_node", "to_node"]].to_numpy()

    def road_of(self, site: _Site) -> _Passing | None:
        """Choose the row that a site most likely stands on."""
        near = self._near(site.point, 2 * REACH_METRES)
        near = [own for own in near if own.metres <= REACH_METRES or self._is_named(own.row, site)]
        near = [own for own in near if not _turn(own.heading, site.bearing) > _WIDEST_TURN]
        return min(near, key=lambda own: own.metres + self._doubt(own, site), default=None)

    def carriageways(self, own: _Passing, bearing: float) -> list[list[int]]:
        """List the rows that are counted with one, by carriageway."""
        near = self._near(shapely.Point(own.at), 2 * REACH_METRES)
        first = self._both_ways(own, near)
        is_one_way = len(first) == 1
        # A carriageway drawn as two-way carries some of each direction, and so does its partner.
        beside = [
            other
            for other in near
            if self._is_partner(own, other, is_one_way)
            and (not is_one_way or (math.isnan(bearing) and _turn(own.heading, other.heading) > 90))
        ]
        ways = [first]
        if beside:
            partner = min(
                beside, key=lambda one: one.metres + 2 * _SLIP_ROAD * self._forks(one.row)
            )
            ways.append(self._both_ways(partner, near))
        widest = 180 if math.isnan(bearing) else 90
        rows = [
            [one.row for one in way if _turn(one.heading, own.heading) <= widest] for way in ways
        ]
        return [way for way in rows if way]

    def _near(self, point: shapely.Point, reach: float) -> list[_Passing]:
        if not np.isfinite(point.bounds).all():  # It is on the far side of the Earth.
            return []
        rows = np.sort(self.tree.query(point, "dwithin", reach))
        rows = rows[self.lengths[rows] > 0]
        lines, lengths = self.lines[rows], self.lengths[rows]
        along = shapely.line_locate_point(lines, point)
        # Just inside the line, so that no other stretch of the same carriageway passes there.
        inside = along.clip(np.minimum(1, lengths / 2), np.maximum(lengths - 1, lengths / 2))
        before, at, after = (self._along(rows, inside + step) for step in (-10, 0, 10))
        is_at_end = (along < 1e-3) | (along > lengths - 1e-3)
        headings = map(_heading, before, after)
        return list(map(_Passing, rows, shapely.distance(lines, point), at, headings, is_at_end))

    def _along(self, rows: Ints, metres: Floats) -> Floats:
        points = shapely.line_interpolate_point(self.lines[rows], metres.clip(min=0))
        return shapely.get_coordinates(points)

    def _is_named(self, row: int, site: _Site) -> bool:
        return bool(site.names & _names(f"{self.refs[row]};{self.names[row]}"))

    def _doubt(self, own: _Passing, site: _Site) -> float:
        """Weigh, in metres, all that speaks against a row but its distance."""
        kind, doubt = class_name(self.kinds[own.row]), 0.0
        if site.names and not self._is_named(own.row, site):
            # It is not ruled out, since roads are renumbered, and files leave numbers out.
            doubt += _OTHER_NUMBER if self.refs[own.row] else _NO_NUMBER
        if class_kmh(site.kind):
            doubt += _OTHER_CLASS * _halvings(kind, site.kind)
        elif not self._is_named(own.row, site):
            is_numbered = any(re.search(r"\d$", name) for name in site.names)
            doubt += (_OTHER_CLASS if is_numbered else _LESSER_CLASS) * _halvings(kind, "motorway")
        doubt += _SLIP_ROAD * ((_is_slip(kind) or self._forks(own.row)) != _is_slip(site.kind))
        if not math.isnan(site.bearing):
            doubt += _RIGHT_ANGLE * _turn(own.heading, site.bearing) / 90
        # A site that lies on a line, to the metre, was put there.
        return doubt * (0.25 if own.metres < 1 and not site.names else 1) + (
            _PAST_ITS_END * own.is_at_end
        )

    def _forks(self, row: int) -> bool:
        """Say whether a stretch peels off a straighter road of its class, as a slip road does."""
        corners = shapely.get_coordinates(self.lines[row])[[0, -1]]
        for node, corner in zip(self.ends[row], corners, strict=True):
            rows = self.tree.query(shapely.Point(corner), "dwithin", 1)
            rows = rows[(self.ends[rows] == node).any(axis=1) & (self.lengths[rows] > 0)]
            rows = rows[self.kinds[rows] == self.kinds[row]]
            away = np.where(self.ends[rows, 0] == node, 100, self.lengths[rows] - 100)
            arms = [_heading(corner, point) for point in self._along(rows, away)]
            for own in np.compress(rows == row, arms):
                for beside in (arm for arm in arms if 0.01 < _turn(arm, own) < _FORK):
                    straight = max(_turn(arm, beside) for arm in arms)
                    if straight > max(180 - _FORK, *(_turn(arm, own) for arm in arms)):
                        return True
        return False

    def _both_ways(self, own: _Passing, near: list[_Passing]) -> list[_Passing]:
        """Return a row, and its way back along the same line if there is one."""
        back = (
            other
            for other in near
            if (self.ends[other.row] == self.ends[own.row, ::-1]).all()
            and _turn(own.heading, other.heading) > 90
            and math.dist(own.at, other.at) < 1
        )
        return [own, *list(back)[:1]]

    def _is_partner(self, own: _Passing, other: _Passing, is_one_way: bool) -> bool:
        """Say whether a row may be on the other carriageway of the same road."""
        one, two = own.row, other.row
        turn = _turn(own.heading, other.heading)
        aside = _turn(own.heading, _heading(own.at, other.at))
        is_abreast = math.dist(own.at, other.at) >= 1 and abs(aside - 90) <= _PARALLEL
        if (
            self.kinds[one] != self.kinds[two]
            or min(turn, 180 - turn) > _PARALLEL
            or not is_abreast
        ):
            return False
        words = self.refs if self.refs[one] and self.refs[two] else self.names
        is_known = bool(words[one] and words[two])
        if is_known and not _names(words[one]) & _names(words[two]):
            return False
        kmh = class_kmh(class_name(self.kinds[one])) or 0
        if kmh >= CLASS_KMH["trunk"] or (is_known and (is_one_way or words is self.refs)):
            return other.metres <= (2 if is_one_way else 1.2) * REACH_METRES
        # The streets of an estate run side by side too, and may even share a name.
        return other.metres <= REACH_METRES / 2 and (is_one_way or kmh >= CLASS_KMH["tertiary"])
