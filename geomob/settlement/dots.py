"""Dots: the one form that all knowledge of where people live is brought into."""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np
import shapely

from geomob.compiled import Array, Flags, Floats, Ints
from geomob.geo.index import NOWHERE
from geomob.geo.sphere import KM_PER_DEGREE
from geomob.territory.territory import Territory

_MOST_IN_GRIDS, _MOST_ACROSS = 500_000, 40


class Dots(NamedTuple):
    """Small boxes of people. Each reaches so many degrees ``east`` and ``north`` of its middle."""

    lon: Floats
    lat: Floats
    east: Floats
    north: Floats
    people: Floats
    zone: Ints  # a row of some territory, or NOWHERE
    is_trusted: Flags  # to be on land, whatever the built-in outline says

    @classmethod
    def squares(
        cls, lon: Floats, lat: Floats, km: Floats | float, people: Floats, is_trusted: bool = True
    ) -> Self:
        """Make dots that reach so far on the ground, in no zone yet."""
        north = np.broadcast_to(km / KM_PER_DEGREE, len(lon))
        east = north / np.cos(np.radians(lat)).clip(0.01)
        return cls(
            lon, lat, east, north, people, np.full(len(lon), NOWHERE), np.full(len(lon), is_trusted)
        )

    @classmethod
    def filling(cls, shapes: Array, people: Floats) -> Self:
        """Spread people evenly over polygons in degrees. A dot's ``zone`` is its polygon's row."""
        rows = np.flatnonzero((people > 0) & (shapely.area(shapes) > 0))
        parts, owner = shapely.get_parts(shapes[rows], return_index=True)
        area = shapely.area(parts)
        parts, owner, area = parts[area > 0], rows[owner[area > 0]], area[area > 0]
        across = int(np.clip(np.sqrt(_MOST_IN_GRIDS / max(len(parts), 1)), 1, _MOST_ACROSS))
        west, south, east, north = shapely.bounds(parts).T
        width, height = (east - west) / across, (north - south) / across
        part, row, column = np.indices((len(parts), across, across)).reshape(3, -1)
        lon = west[part] + (column + 0.5) * width[part]
        lat = south[part] + (row + 0.5) * height[part]
        shapely.prepare(parts)
        is_inside = shapely.contains_xy(parts[part], lon, lat)
        # A part that its grid misses gets one dot.
        missed = np.flatnonzero(np.bincount(part, is_inside, len(parts)) == 0)
        middles = shapely.get_coordinates(shapely.point_on_surface(parts[missed])).T
        lon, lat = np.hstack([[lon[is_inside], lat[is_inside]], middles])
        part = np.append(part[is_inside], missed)
        each = area / np.bincount(part, minlength=len(parts))
        half = np.sqrt(each / width / height).clip(max=1) / 2
        sides = (width * half)[part], (height * half)[part]
        dots = cls(lon, lat, *sides, each[part], owner[part], np.ones(len(part), np.bool_))
        return dots.scaled_to(people)

    @classmethod
    def joined(cls, parts: Iterable[Self]) -> Self:
        """Put dots end to end. With none, there are none."""
        nobody = cls.squares(np.empty(0), np.empty(0), 0, np.empty(0))
        return cls(*map(np.concatenate, zip(nobody, *parts, strict=True)))

    def only(self, rows: Array) -> Self:
        """Return some of the dots."""
        return self._replace(**{name: own[rows] for name, own in self._asdict().items()})

    def within(self, territory: Territory) -> Self:
        """Keep the dots that have people and whose middles lie in a zone, and say in which."""
        zone = territory.index.find(self.lon, self.lat)
        return self._replace(zone=zone).only((zone != NOWHERE) & (self.people > 0))

    def by_zone(self, zones: int) -> Floats:
        """Add up the people."""
        return np.bincount(self.zone, self.people, zones).astype(np.float64)

    def scaled_to(self, totals: Floats) -> Self:
        """Scale each zone's dots so that they hold its total."""
        now = self.by_zone(len(totals))
        scaled = self._replace(people=self.people * (totals / now.clip(1e-300))[self.zone])
        return scaled.only(scaled.people > 0)
