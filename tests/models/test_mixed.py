import numpy as np
import pytest
from support import assert_frequencies, gravity_row, km, paths, places

import geomob

ZONES = places(*np.random.default_rng(0).uniform([[10], [43], [1]], [[11], [44], [99]], (3, 60)))
ALIKE = {"rho_spread": 0, "reach_spread": 0, "far_spread": 0, "home_spread": 0}


def walks(steps, agents=50_000, **parameters):
    model = geomob.MixedEPR(**ALIKE | {"gamma": 0} | parameters)
    return paths(geomob.simulate(ZONES, model, agents=agents, steps=steps, starts=0, seed=1))


def test_explorations_mix_a_local_law_with_far_trips():
    weighted = ZONES.assign(relevance=ZONES["relevance"] ** 0.5)
    chances = 0.8 * gravity_row(weighted, 0, 3, floor=16) + 0.2 * gravity_row(weighted, 0, 0)
    assert_frequencies(
        walks(1, rho=1, reach_km=16, exponent=3, far=0.2, relevance_exponent=0.5)[:, 1], chances
    )


def test_a_return_goes_home_or_follows_visits():
    path = walks(2, rho=0.5, home=0.25, reach_km=1000)
    returned = path[(path[:, 1] != 0) & ((path[:, 2] == 0) | (path[:, 2] == path[:, 1]))]
    assert np.mean(returned[:, 2] == 0) == pytest.approx(0.25 + 0.75 / 2, abs=0.015)


def test_agents_differ_by_the_spread():
    path = walks(50, 4000, rho=0.3, rho_spread=0.4)
    rates = np.array([len(set(row)) - 1 for row in path]) / 50
    lognormal_variance = 0.09 * np.exp(0.16) * np.expm1(0.16)
    assert rates.var() == pytest.approx(lognormal_variance + 0.2 / 50, rel=0.1)


def test_far_places_draw_fewer_returns():
    zones = places([0, 0.1, 1], 0.001)
    model = geomob.MixedEPR(rho=1, gamma=0, far=1, home=0, reach_km=16, return_decay=1, **ALIKE)
    path = paths(geomob.simulate(zones, model, agents=50_000, steps=3, starts=0, seed=1))
    assert_frequencies(path[path[:, 2] == 1, 3], [1, 1, 16 / (0.9 * 111.195)])


def test_no_exploration_goes_beyond_the_range_from_home():
    x, y = ZONES.geometry.x, ZONES.geometry.y
    is_within = km(x[0], y[0], x, y) <= 40
    path = walks(3, rho=1, far=1, relevance_exponent=1, range_km=40)
    assert 5 < is_within.sum() < 40 and is_within[path].all()
    assert_frequencies(path[:, 1], gravity_row(ZONES, 0, 0) * is_within)
