"""Dots: the one form that all knowledge of where people live is brought into."""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np

from geomob.compiled import Array, Flags, Floats, Ints
from geomob.geo.index import NOWHERE
from geomob.geo.sphere import KM_PER_DEGREE
from geomob.territory.territory import Territory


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
