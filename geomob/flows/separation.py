"""How far apart zones are for a model of flows: in minutes, or in kilometres with any sea added."""

from collections.abc import Iterator

import numpy as np

from geomob.compiled import Floats, Ints
from geomob.flows.options import Apart
from geomob.geo.distances import distances_km
from geomob.notices import CREDIT, with_credits
from geomob.region.region import region_of
from geomob.region.travel import sea_km_of
from geomob.resources import spans
from geomob.territory.territory import Zones
from geomob.travel.seas import lands_of

_PAIRS_PER_BLOCK = 2**18


class Separation:
    """Between a territory's zones, which are given by row. With no route, it is infinite."""

    def __init__(self, zones: Zones, options: Apart) -> None:
        region = region_of(zones, options)
        territory, travel = region.territory, region.travel
        self.territory, self.routes = territory, region.routes
        of_travel = str(travel.record.get(CREDIT) or "") if travel else None
        self.credit = with_credits(region.attrs, of_travel).get(CREDIT)
        self.is_time, self._sea_km = travel is not None, sea_km_of(options["sea_km"], travel)
        self._minutes = travel.minutes() if travel else None
        self._land = np.zeros(len(territory), np.int64)
        if self._sea_km and not travel:
            self._land = lands_of(territory).of_zone
        self._has_seas = bool(np.ptp(self._land))

    @property
    def basis(self) -> str:
        """What keeps the zones apart, in words."""
        if self._has_seas:
            return f"by distance, and by {self._sea_km:g} km more across the sea"
        if self._minutes is not None and (share := np.isinf(self._minutes).mean()) > 0.5:
            return (
                f"by travel time. {share:.0%} of the pairs have no route, which may flatter a score"
            )
        return "by travel time" if self.is_time else "by distance"

    def between(self, origin: Ints, destination: Ints) -> Floats:
        """Return the separation of some pairs."""
        if self._minutes is not None:
            return self._minutes[origin, destination].astype(np.float64)
        lon, lat = self.territory.anchors
        km = distances_km(lon[origin], lat[origin], lon[destination], lat[destination])
        if self._has_seas:
            km += self._sea_km * (self._land[origin] != self._land[destination])
        return km

    def from_each(self, origins: Ints) -> Floats:
        """Return a row for each origin, with its separation from every zone."""
        if self._minutes is not None:
            return self._minutes[origins].astype(np.float64)
        lon, lat = self.territory.anchors
        km = np.empty((len(origins), len(lon)))
        for origin, row in zip(origins, km, strict=True):
            distances_km(
                np.full_like(lon, lon[origin]), np.full_like(lat, lat[origin]), lon, lat, row
            )
        if self._has_seas:
            km += self._sea_km * (self._land[origins, None] != self._land)
        return km

    def blocks(self, origins: Ints | None = None) -> Iterator[Ints]:
        """Cut origins, by default all, into blocks whose rows fit in the processor's cache."""
        count = len(self.territory)
        rows = np.arange(count) if origins is None else origins
        return (rows[some] for some in spans(len(rows), max(_PAIRS_PER_BLOCK // count, 1)))
