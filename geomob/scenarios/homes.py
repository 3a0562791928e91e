"""Where a scenario's new homes stand, and how many people each has."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import shapely

from geomob.compiled import Flags, Floats, Ints
from geomob.engine.starts import scatter_in
from geomob.errors import InputError, TooLargeError, log
from geomob.geo.polygons import area_km2
from geomob.region.region import Region
from geomob.scenarios.kinds.new_homes import NewHomes
from geomob.scenarios.timing import Span
from geomob.scenarios.zones import zones_holding, zones_picked
from geomob.settlement.layers import EVEN
from geomob.territory.territory import Territory

DOORS = 48  # of the homes in an area, or in a few zones

_MOST_GROWTH = 10  # times the zones' residents


class Estate(NamedTuple):
    """The homes of one change. The arrays are by door."""

    lon: Floats
    lat: Floats
    zone: Ints
    people: Floats
    total: float
    outline: shapely.Geometry | None = None  # of their area or zones
    start: Ints = np.empty(0, np.int64)  # when they move in, in microseconds since 1970

    def moving_in(self, spans: Sequence[Span]) -> Self:
        """Give each door the start of its zone's span."""
        start = np.full(len(self.zone), np.iinfo(np.int64).max)
        for span in spans:
            start[span.part[self.zone]] = span.start
        return self._replace(start=start.clip(max=max(span.start for span in spans)))

    def order(self) -> tuple[float, ...]:
        """Sort the earliest first, so that neither a later one nor the file's order alters it."""
        return self.start.min(), self.lon[0], self.lat[0], self.total

    @property
    def is_compact(self) -> bool:
        """Whether its doors are few enough for each to have a junction of its own."""
        return len(self.zone) <= 2 * DOORS


def estate_of(
    change: NewHomes, territory: Territory, zones: Flags, region: Region | None = None
) -> Estate:
    """Place a change's homes. In zones of a ``region``, they lie where its people already live."""
    people, outline = float(change.people or 0), None
    if territory.has_relevance and people > _MOST_GROWTH * territory.relevance.sum():
        raise TooLargeError(
            f"Its {people:,.0f} `people` are over {_MOST_GROWTH} times the zones' "
            f"{territory.relevance.sum():,.0f} residents. Is the relevance their population?"
        )
    if (area := change.polygons()) is not None:
        sizes = np.ones(len(area)) if area.is_points else area_km2(area.shapes)
        lon, lat, _, shares = _doors_in(area, sizes, None)
        zone, outline = zones_holding(territory, lon, lat), area.shapes
        if (lost := shares[zone < 0].sum()) > 0.5:
            raise InputError(f"{lost:.0%} of its `area` lies in no zone. Check the file's CRS.")
        if lost:
            log.warning(f"About {lost:.0%} of the new homes' area is in no zone, and gets none.")
        kept = zone >= 0
        lon, lat, zone, shares = lon[kept], lat[kept], zone[kept], shares[kept]
    elif change.has_point:
        lon, lat = np.array([[change.lon], [change.lat]], np.float64)
        zone, shares = np.flatnonzero(zones), np.ones(1)
    else:
        lon, lat, zone, shares = _doors_in(territory, _growth(territory, zones), region)
        outline = territory.shapes[zones]
    outline = None if outline is None else shapely.union_all(outline)
    return Estate(lon, lat, zone, people * shares / shares.sum(), people, outline)


def people_by_zone(change: NewHomes, territory: Territory) -> Floats:
    """Return how many people a change adds to each zone."""
    zones = change.zones_in(territory, zones_picked(territory, change.zones, change.where))
    estate = estate_of(change, territory, zones)
    return np.bincount(estate.zone, estate.people, len(territory)).astype(np.float64)


def _growth(territory: Territory, zones: Flags) -> Floats:
    """Zones grow in proportion to their residents. An empty one counts as an average one."""
    residents = (territory.relevance if territory.has_relevance else 1.0) * zones
    usual = residents[residents > 0].mean() if residents.any() else 1
    return np.where(residents > 0, residents, usual * zones)


def _doors_in(
    shapes: Territory, weights: Floats, region: Region | None
) -> tuple[Floats, Floats, Ints, Floats]:
    """Scatter doors over some shapes, and return their points, rows and shares of the people."""
    shares = weights / weights.sum()
    counts = (shares > 0) * 1 if shapes.is_points else np.ceil(DOORS * shares).astype(np.int64)
    order = np.argsort(shapes.rank)
    row = order.repeat(counts[order])
    lon, lat = (axis[row] for axis in shapes.anchors)
    if not shapes.is_points:
        numbers = np.arange(len(row))
        along = (numbers - np.searchsorted(shapes.rank[row], shapes.rank[row]) + 0.5) / counts[row]
        dots, boundary = (region.settlement.dots, region.boundary) if region else (EVEN.dots, None)
        lon, lat = scatter_in(shapes, boundary, dots, 0)(row, along, numbers)
    return lon, lat, row, shares[row] / counts[row]
