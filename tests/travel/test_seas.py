import numpy as np
import pandas as pd
import pytest
import shapely
from support import districts, places, polygons

from geomob.territory.territory import Territory
from geomob.travel.seas import lands_of


def landmasses(zones, boundary=None):
    lands = lands_of(Territory(zones), None if boundary is None else Territory(boundary))
    return pd.factorize(lands.of_zone)[0].tolist()


@pytest.mark.parametrize(("gap_km", "expected"), [(0, 0), (0.01, 0), (1.4, 0), (1.6, 1), (30, 1)])
def test_a_river_or_a_sliver_is_no_sea(gap_km, expected):
    assert landmasses(districts(A=(0, 0, 5, 5), B=(5 + gap_km, 0, 40, 5))) == [0, expected]


def test_stepping_stones_join():
    zones = districts(A=(0, 0, 1, 1), B=(2, 0, 3, 1), C=(4, 0, 5, 1), D=(9, 0, 10, 1))
    assert landmasses(zones) == [0, 0, 0, 1]


def test_a_gap_inland_is_no_sea(tuscany):
    zones = tuscany.set_index("name").loc[["Firenze", "Siena", "Portoferraio", "Capoliveri"]]
    assert landmasses(zones) == [0, 0, 1, 1]


def test_places_lie_on_the_worlds_land():
    rome, milan, cagliari, sassari = (12.5, 41.9), (9.19, 45.46), (9.11, 39.22), (8.56, 40.73)
    assert landmasses(places(*zip(rome, milan, cagliari, sassari, strict=True))) == [0, 0, 1, 1]


def test_invented_places_at_sea_have_no_islands():
    assert landmasses(places([12.5, 9.11, 11, 11.5], [41.9, 39.22, 40, 40])) == [0, 0, 0, 0]


def test_land_goes_on_across_180_degrees():
    assert landmasses(polygons(shapely.box(179, 0, 180, 1), shapely.box(-180, 0, -179, 1))) == [
        0,
        0,
    ]


def test_a_boundary_says_where_the_land_is():
    zones = districts(A=(0, 0, 4, 5), B=(4, 0, 12, 5), C=(12, 0, 20, 5))
    shores = districts(west=(0, 0, 5, 5), east=(9, 0, 20, 5))
    assert landmasses(zones, shores) == [0, 1, 1]
    pieces = lands_of(Territory(zones), Territory(shores)).pieces
    assert pieces.zone.tolist() == [1, 1]
    assert np.sort(pieces.area_km2) == pytest.approx([5, 15], rel=1e-3)
