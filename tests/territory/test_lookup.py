import numpy as np
import pandas as pd
import pytest
import shapely
from support import km, places, polygons

import geomob

SIDE_BY_SIDE = polygons(shapely.box(1, 0, 2, 1), shapely.box(0, 0, 1, 1)).set_axis(["b", "a"])


@pytest.mark.parametrize("step", [1, -1])
def test_a_point_on_an_edge_has_one_zone_and_those_outside_are_counted(step, caplog):
    records = pd.DataFrame({"lon": [1, 1.5, 5, np.nan], "lat": 0.5}, index=list("wxyz"))
    zones = geomob.find_zones(records, SIDE_BY_SIDE[::step])
    assert zones.fillna("").to_dict() == {"w": "a", "x": "b", "y": "", "z": ""}
    assert "2 of 4" in caplog.text


def test_the_nearest_place_is_nearest_on_the_sphere():
    (lon, lat), (x, y) = np.random.default_rng(0).uniform([[175], [60]], [[185], [70]], (2, 2, 300))
    found = geomob.find_zones(pd.DataFrame({"lon": x, "lat": y}), places(lon, lat))
    assert list(found) == list(km(x[:, None], y[:, None], lon, lat).argmin(axis=1))


@pytest.mark.parametrize(
    "shape",
    [
        shapely.Point(10, 43).buffer(1) - shapely.Point(10.2, 43).buffer(0.9),
        shapely.box(0, 0, 1, 1) | shapely.box(5, 0, 6, 1),
        shapely.box(179, 0, 180, 1) | shapely.box(-180, 0, -179, 1),
    ],
)
def test_an_anchor_lies_inside_its_zone(shape):
    visit = geomob.simulate(polygons(shape, relevance=[1]), geomob.DensityEPR(), agents=1, steps=0)
    assert shapely.contains_xy(shape, visit["lon"], visit["lat"]).all()


def test_all_records_outside_suggest_the_cause():
    with pytest.raises(geomob.InputError, match=r"CRS.*swapped"):
        geomob.find_zones(pd.DataFrame({"lon": [0.5], "lat": [1.5]}), SIDE_BY_SIDE)


def test_a_point_in_many_zones_goes_to_the_least_id():
    nested = polygons(*(shapely.box(0, 0, size, size) for size in range(9, 1, -1)))
    assert list(geomob.find_zones(pd.DataFrame({"lon": [1, 1.5], "lat": 1}), nested)) == [0, 0]
