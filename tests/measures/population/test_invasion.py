import numpy as np
import pandas as pd
import pytest
from support import on_equator

import geomob

# Both are returners. Degrees are 3, 2, 2 and 1, and the edges weigh 4, 1, 1 and 2.
# Both live at location 0, so N̄ is 2.
VISITS = on_equator([0, 1, 0, 1, 2, 0], [0, 3, 0, 1])


def test_the_network_is_undirected_and_has_no_loops():
    edges = geomob.mobility_network(pd.concat([VISITS, on_equator([2, 2]).assign(user=9)]))
    assert edges.to_numpy().tolist() == [[0, 1, 4, 2], [0, 2, 1, 1], [0, 3, 2, 1], [1, 2, 1, 1]]


def test_hand_worked_thresholds():
    found = geomob.invasion_threshold(VISITS, shares=[0], samples=3, constant=10).iloc[0]
    k, theta = np.array([3, 2, 2, 1]), np.polyfit(np.log([6, 3, 4]), np.log([2.5, 2, 1]), 1)[0]
    weighted = (
        20 * np.mean(k ** (2 + 2 * theta) - k ** (1 + 2 * theta)) / np.mean(k ** (1 + theta)) ** 2
    )
    assert list(found) == pytest.approx([20 * 0.625, 0, weighted, 0, theta, 2, 2, (4.5 - 2) / 4])


def test_a_sample_has_the_share_of_explorers_asked_for(visits):
    kinds = geomob.profile(visits)["kind"]
    explorers = visits[visits["user"].map(kinds) == "explorer"]
    degree = geomob.mobility_network(explorers)[["source", "target"]].stack().value_counts()
    expected = (
        explorers["user"].nunique()
        / geomob.profile(explorers)["home"].nunique()
        * (degree * (degree - 1)).mean()
        / degree.mean() ** 2
    )
    assert geomob.invasion_threshold(visits, shares=[1], samples=2)[
        "r_star"
    ].item() == pytest.approx(expected)
    with pytest.raises(geomob.InputError, match="at most"):
        geomob.invasion_threshold(visits, sample_size=99)


def test_explorers_raise_the_threshold_among_agents(tuscany):
    visits = geomob.simulate(tuscany, "d-epr", agents=2000, steps=300, seed=1)
    few, many = geomob.invasion_threshold(visits, shares=[0.1, 1], samples=50).itertuples()
    assert many.r_star > few.r_star
    assert many.r_star == pytest.approx(many.residents * many.degree_term, rel=0.01)


def test_private_locations_need_zones(tuscany):
    visits = geomob.simulate(tuscany, geomob.SpatialEPR(), agents=50, steps=30, seed=1)
    with pytest.raises(geomob.InputError, match="zones"):
        geomob.invasion_threshold(visits)
    assert (geomob.invasion_threshold(visits, tuscany, samples=5)["r_star"] > 0).all()


@pytest.mark.parametrize("measure", [geomob.mobility_network, geomob.invasion_threshold])
def test_visits_that_miss_the_zones_are_refused(tuscany, measure):
    with pytest.raises(geomob.InputError, match="CRS"):
        measure(VISITS, tuscany)


def test_theta_counts_the_edges_between_hubs():
    def star(hub, leaves):
        return [place for leaf in leaves for place in (hub, leaf)] + [hub]

    visits = on_equator(star(0, range(2, 32)) + star(1, range(32, 52)), [0, 1] * 4)
    visits["lon"] /= 1000
    visits.loc[visits["location"] == 1, "lon"] = 50.0  # So both are returners.
    found = geomob.invasion_threshold(visits, shares=[0], samples=3).iloc[0]
    theta = np.polyfit(np.log([31, 21, 31 * 21]), np.log([2, 2, 8]), 1)[0]
    assert (found["sample_size"], found["theta"]) == pytest.approx((2, theta))


def test_visits_outside_the_zones_are_counted(visits, tuscany, caplog):
    half = tuscany.iloc[:140].reset_index(drop=True)
    outside = geomob.find_zones(visits, half).isna().sum()
    caplog.clear()
    geomob.invasion_threshold(visits.assign(location=visits["location"] + 1000), half, samples=2)
    assert f"Outside every zone: {outside:,} of 20,000 visits" in caplog.text
