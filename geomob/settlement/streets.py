"""Put people on the residential streets.

Those are of the classes ``residential``, ``living_street`` and ``local``. A scenario's closed roads
move no home, nor does a model's network whose ``facility`` or ``link_type`` names centroid
connectors.
"""

from typing import NamedTuple, Self

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from geomob.compiled import Floats
from geomob.geo.projection import WGS84
from geomob.geo.sphere import KM_PER_DEGREE, haversine_km
from geomob.io.table import Table
from geomob.roads.columns.cells import words, words_in
from geomob.roads.columns.classes import class_name
from geomob.settlement.dots import Dots
from geomob.territory.territory import Territory

RESIDENTIAL = ("residential", "living_street", "local", "local_road", "street")

_DOT_DEGREES, _BESIDE_KM, _MOST_DOTS = 0.0006, 0.035, 2_000_000
# Even rows of towers seldom hold more, so streets that are only partly mapped take only some.
_MOST_PEOPLE_PER_KM = 2000
_CELL_KM = 5
# An extract may end in the middle of a town, and a wider margin would empty a ring around it.
_MARGIN_KM = 0.2
_MOST_CORNERS, _LOOSE_SHARE = 100_000, 0.1


class Streets(NamedTuple):
    """Dots whose people are kilometres of residential street, and the land that the roads cover."""

    km: Dots
    covered: shapely.Geometry

    @classmethod
    def of(cls, roads: gpd.GeoDataFrame) -> Self | None:
        """Take them from what ``read_roads`` returned, if its lines have such a class."""
        if (column := roads.attrs.get("road_class")) not in roads or _has_connectors(roads):
            return None
        kinds = words_in(roads[column], class_name)
        residential = [own for own in kinds.unique() if set(str(own).split(";")) & {*RESIDENTIAL}]
        lines = roads.geometry[kinds.isin(residential).to_numpy()].to_crs(WGS84).to_numpy()
        if not len(lines):
            return None
        step = max(_DOT_DEGREES, shapely.length(lines).sum() / _MOST_DOTS)
        parts = shapely.segmentize(shapely.get_parts(lines), step)
        points, line = shapely.get_coordinates(parts, return_index=True)
        a, b = points[:-1][np.diff(line) == 0], points[1:][np.diff(line) == 0]
        km, (lon, lat) = haversine_km(*a.T, *b.T), ((a + b) / 2).T
        covered = _hull_of(points)
        # An extract has a few loose ends. Many roads beyond its streets show that it goes on.
        others = roads.geometry.iloc[:: len(roads) // _MOST_CORNERS + 1].to_crs(WGS84).to_numpy()
        if 1 - shapely.covers(covered, others).mean() > _LOOSE_SHARE:
            covered = _hull_of(np.vstack([points, shapely.get_coordinates(others)]))
        return cls(Dots.squares(lon, lat, np.maximum(km / 2, _BESIDE_KM), km), covered)

    def over(self, picture: Dots, territory: Territory, people: Floats) -> tuple[Dots, Dots, Dots]:
        """Move onto the streets those of each zone's people who live where the roads cover.

        ``picture`` holds some of the people, and the rest are spread evenly. Return those on
        the streets, those who stay in the picture, and those who lie evenly beyond the roads.
        """
        zones, streets = len(territory), self.km.within(territory)
        is_covered = shapely.contains_xy(self.covered, picture.lon, picture.lat)
        evenly = (people - picture.by_zone(zones)).clip(0)
        known = picture.only(is_covered)
        share = self._share_covered(territory, evenly > 0)
        covered = known.by_zone(zones) + evenly * share
        moved = np.minimum(covered, streets.by_zone(zones) * _MOST_PEOPLE_PER_KM)
        staying = 1 - (moved / covered.clip(1e-300))[picture.zone] * is_covered
        streets = streets._replace(people=streets.people * _crowding(streets, known))
        # Spread over all of their zone, these would crowd the part that has streets.
        cut = np.flatnonzero((share > 0) & (share < 1) & (moved > 0))
        beyond = Dots.filling(
            shapely.difference(territory.shapes[cut], self.covered), (evenly * (1 - share))[cut]
        )
        return (
            streets.scaled_to(moved),
            picture._replace(people=picture.people * staying),
            beyond._replace(zone=cut[beyond.zone], is_trusted=~beyond.is_trusted),
        )

    def _share_covered(self, territory: Territory, is_wanted: np.ndarray) -> Floats:
        shares = shapely.contains_properly(self.covered, territory.shapes).astype(np.float64)
        cut = np.flatnonzero(is_wanted & (shares == 0))
        shapes = territory.shapes[cut]
        shares[cut] = shapely.area(shapely.intersection(shapes, self.covered)) / shapely.area(
            shapes
        )
        return shares


def _hull_of(points: Floats) -> shapely.Geometry:
    corners = shapely.multipoints(points[:: len(points) // _MOST_CORNERS + 1])
    hull = shapely.buffer(shapely.convex_hull(corners), _MARGIN_KM / KM_PER_DEGREE)
    shapely.prepare(hull)
    return hull


def _crowding(streets: Dots, picture: Dots) -> Floats:
    """A city's street has more people on it than a village's, which the picture roughly knows."""
    lon, lat = np.append(streets.lon, picture.lon), np.append(streets.lat, picture.lat)
    row = lat * KM_PER_DEGREE // _CELL_KM
    column = lon * np.cos(np.radians(row * _CELL_KM / KM_PER_DEGREE)) * KM_PER_DEGREE // _CELL_KM
    cell, cells = pd.factorize(row + 1j * column)
    of_street, of_dot = np.split(cell, [len(streets.lon)])
    km, people = (
        np.bincount(of_street, streets.people, len(cells)),
        np.bincount(of_dot, picture.people, len(cells)),
    )
    if not people.any() or not km.any():
        return np.ones(len(of_street))
    each = people / km.clip(1e-9) * km.sum() / people.sum()
    return np.sqrt(each.clip(0.1, 10))[of_street]


def _has_connectors(roads: gpd.GeoDataFrame) -> bool:
    """Know a transport model's network, in which a few lines stand for all of a zone's streets."""
    kinds = words(Table(roads), "facility", "facility_type", "link_type", "link_type_name")
    return any("centroid" in str(kind) for kind in kinds.unique())
