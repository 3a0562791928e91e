import numpy as np
import pytest
import shapely

from geomob.geo.water import Shores
from geomob.geo.world import land

DRY = {
    "Sahara": (10, 25),
    "Valletta": (14.514, 35.899),
    "Venice": (12.335, 45.438),
    "Kampala": (32.58, 0.32),
    "Taveuni, east of 180°": (-179.95, -16.82),
    "Chukotka, on 180°": (180, 67),
    "the corner of four tiles": (12, 48),
}
WET = {
    "Atlantic": (-30, 0),
    "Tyrrhenian Sea": (12, 40),
    "Lake Victoria": (33, -1.2),
    "Lake Michigan": (-87, 43.5),
    "Caspian Sea": (51, 42),
    "Pacific, on 180°": (-180, 0),
    "North Pole": (0, 90),
}


@pytest.mark.parametrize("name", DRY | WET)
def test_known_places(name):
    lon, lat = np.array([(DRY | WET)[name]], float).T
    assert Shores().is_dry(lon, lat).tolist() == [name in DRY]


def test_water_is_open_only_a_little_way_from_the_shore():
    lon, lat = np.random.default_rng(0).uniform((7.8, 38.8), (10.2, 41.3), (5000, 2)).T
    sardinia = shapely.union_all(shapely.clip_by_rect(land(), 7, 38, 11, 42))
    out, shores = shapely.distance(sardinia, shapely.points(lon, lat)), Shores()
    is_dry = shores.is_dry(lon, lat)
    assert is_dry[out < 0.011].all() and is_dry[out > 0.013].mean() < 0.005  # but for islets
    assert shores.is_dry(lon, lat, 0)[out == 0].all()
    assert shores.is_dry(lon, lat, 0).sum() < is_dry.sum()


def test_no_points():
    assert len(Shores().is_dry(np.empty(0), np.empty(0))) == 0
