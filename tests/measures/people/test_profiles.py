import numpy as np
import pandas as pd
import pytest
from support import on_equator, radius

import geomob


def test_hand_worked_radii_and_classes():
    people = geomob.profile(on_equator([0, 10, 0, 10, 5], [0, 2, 0, 2, 101], [7, 7]))
    np.testing.assert_allclose(people["rg_km"], [20**0.5, 1600.8**0.5, 0], rtol=1e-5)
    np.testing.assert_allclose(people["rgk_km"], [5, 1, 0], rtol=1e-6)
    assert list(people["kind"].astype(object).fillna("")) == ["returner", "explorer", ""]
    assert people[["visits", "locations", "home"]].to_numpy().tolist() == [
        [5, 3, 0],
        [5, 3, 0],
        [2, 1, 7],
    ]


def test_ties_go_to_the_earlier_visit_and_then_to_the_earlier_row():
    assert list(geomob.profile(on_equator([9, 3], [9, 3], hours=[0, 1, 0, 0]))["home"]) == [9, 9]


def test_dwell_weighs_by_the_time_spent():
    visits = on_equator([0, 8, 0, 4], hours=[0, 1, 7, 8])
    person = geomob.profile(visits, weight="dwell").iloc[0]
    assert (person["home"], person["rg_km"]) == (8, pytest.approx(12**0.5))


def test_visits_on_both_sides_of_180():
    visits = on_equator([0, 1]).assign(lon=[179.95, -179.95], lat=-17)
    assert geomob.profile(visits)["rg_km"].item() == pytest.approx(5.32, abs=0.005)


@pytest.mark.parametrize("k", [1, 2, 5])
def test_the_kernel_agrees_with_numpy(visits, k):
    people = geomob.profile(visits, k=k)
    for user, own in visits[visits["user"] < 20].groupby("user"):
        ranked = own.groupby(["location", "lon", "lat"], sort=False).size().reset_index(name="n")
        lon, lat, n = ranked.sort_values("n", ascending=False, kind="stable").to_numpy().T[1:]
        expected = [radius(lon, lat, n), radius(lon[:k], lat[:k], n[:k])]
        np.testing.assert_allclose(list(people.loc[user, ["rg_km", "rgk_km"]]), expected, atol=1e-8)


@pytest.mark.parametrize("rows", [0, 1, 200])
def test_few_records_give_the_same_columns_and_types(visits, rows):
    pd.testing.assert_series_equal(
        geomob.profile(visits[:rows]).dtypes, geomob.profile(visits).dtypes
    )
